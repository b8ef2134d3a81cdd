//! API keys.

use chrono::{TimeDelta, Utc};
use maud::{Markup, html};
use serde::Deserialize;
use stemma_graph::Scope;

use super::Id;
use crate::visit::{Page, Reply, Result, Visit};
use crate::widgets::{self, Tone};
use crate::{reader, text};
use stemma_api::http::request::NoQuery;
use stemma_service::keys::{KeyInfo, NewKey};

fn purpose(scope: Scope) -> &'static str {
    match scope {
        Scope::Read => "Read what its holder may see.",
        Scope::Write => "Write its own sources, facts and run events.",
        Scope::Ingest => "Write any source, as a connector.",
        Scope::Delegate => "Read and act as anyone, as a run engine.",
        Scope::Audit => "See who was shown what, and earlier versions.",
        Scope::Admin => "Keep the directory and keys; revoke and erase.",
        Scope::Roster => "Keep the members of rooms.",
    }
}

pub fn list(visit: &Visit, _: NoQuery) -> Result<Page> {
    let keys = visit.service.keys(visit.caller())?.keys;
    let form = html! {
        .columns {
            (widgets::field("For", "", html! {
                input name="principal" list="users" placeholder="user:… or agent:…" required autocomplete="off";
            }))
            (widgets::field("Name", "", html! { input name="name" placeholder="What it is for"; }))
            (widgets::field("Expires", "", html! {
                select name="days" {
                    option value="30" { "in 30 days" } option value="365" { "in a year" } option value="" { "never" }
                }
            }))
        }
        fieldset.columns aria-label="Scopes" {
            @for scope in Scope::ALL {
                (widgets::checkbox("scope", scope.name(), scope == Scope::Read, html! {
                    (scope.name()) small { (purpose(scope)) }
                }))
            }
        }
        .actions { button.primary { "Issue key" } }
    };
    let body = html! {
        (widgets::heading("Keys", "Revoking a key also ends its console sessions.", html! {}))
        @if !keys.is_empty() {
            (widgets::table(&["Holder", "Name", "Scopes", "Issued", "Expires", ""], html! {
                @for key in keys.iter().rev() { (row(visit, key)) }
            }))
        }
        (widgets::section("Issue a key", visit.form("/keys", "card stack", form)))
        (reader::suggestion_lists(visit))
    };
    Ok(Page::new("Keys", body))
}

fn row(visit: &Visit, key: &KeyInfo) -> Markup {
    html! {
        tr {
            td { (visit.person(&key.principal)) }
            td { @if let Some(name) = &key.name { div { (text::prose(name)) } } small { code { (key.id) } } }
            td { span.chips { @for scope in &key.scopes { (widgets::badge(Tone::Plain, scope.name())) } } }
            td { (text::day(&key.created_at)) }
            td { @if let Some(expiry) = &key.expires_at { (text::day(expiry)) } @else { small { "never" } } }
            td.end {
                @if key.revoked {
                    (widgets::badge(Tone::Bad, "revoked"))
                } @else if key.expires_at.is_some_and(|expiry| expiry <= Utc::now()) {
                    (widgets::badge(Tone::Warning, "expired"))
                } @else {
                    (visit.form("/revoke-key", "", html! {
                        button.small name="id" value=(key.id) data-confirm="Revoke this key for good?" { "Revoke" }
                    }))
                }
            }
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fields {
    principal: String,
    name: String,
    days: Option<u16>,
    #[serde(default)]
    scope: Vec<Scope>,
}

pub fn issue(visit: &Visit, Fields { principal, name, days, scope }: Fields) -> Result<Reply> {
    let new = NewKey {
        principal: principal.trim().into(),
        scopes: scope,
        name: Some(name).filter(|name| !name.is_empty()),
        expires_at: days.map(|days| Utc::now() + TimeDelta::days(days.into())),
    };
    let issued = visit.service.issue_key(visit.caller(), new)?;
    let title = format!("A new key for {}", visit.name(&issued.principal));
    let body = html! {
        (widgets::subheading(("Keys", visit.to("/keys")), &title, html! {}))
        .card.stack {
            (widgets::field("Key", "Copy it now: it cannot be shown again.", html! {
                input.id readonly value=[issued.key] autofocus data-select;
            }))
        }
    };
    Ok(Reply::Page(Page::new("New key", body)))
}

pub fn revoke(visit: &Visit, Id { id }: Id) -> Result<Reply> {
    visit.service.revoke_key(visit.caller(), &id)?;
    visit.done("The key no longer works.", visit.to("/keys"))
}
