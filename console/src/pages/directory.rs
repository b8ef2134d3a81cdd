//! People, agents and groups.

use maud::{Markup, html};
use serde::Deserialize;
use stemma_graph::{Error, NewPrincipal, PrincipalKind, Scope};

use crate::link::Link;
use crate::text;
use crate::visit::{Page, Reply, Result, Visit};
use crate::widgets::{self, PAGE_ROWS, Tab, Tone};
use stemma_service::directory::{PrincipalBatch, PrincipalQuery};

const KINDS: [(PrincipalKind, &str); 3] =
    [(PrincipalKind::User, "People"), (PrincipalKind::Group, "Groups"), (PrincipalKind::Agent, "Agents")];

pub fn list(visit: &Visit, query: PrincipalQuery) -> Result<Page> {
    let kind = query.kind.unwrap_or(PrincipalKind::User);
    let query = PrincipalQuery { kind: Some(kind), limit: query.limit.or(Some(PAGE_ROWS)), ..query };
    let page = visit.service.principals(visit.caller(), query)?;
    let tabs = KINDS.map(|(each, label)| Tab {
        label,
        link: visit.to("/directory").with("kind", text::word(&each)),
        count: None,
        is_current: each == kind,
    });
    let actions = html! {
        form.inline action=(Link::to("/principal")) {
            (widgets::carried(&visit.to(""), &[]))
            input name="id" placeholder="Id or mail address" aria-label="Id or alias" required;
            button { "Open" }
        }
        a.button.primary href=(visit.to("/principal").with("kind", text::word(&kind))) { "Add" }
    };
    let related = match kind {
        PrincipalKind::User => "Also known as",
        PrincipalKind::Group => "Members",
        PrincipalKind::Agent => "Acts for",
    };
    let rows = html! { @for principal in &page.principals { (row(visit, kind, principal)) } };
    let body = html! {
        (widgets::heading("Directory", "A change of membership holds from the very next read.", actions))
        (widgets::tabs("tabs", "Kinds", &tabs))
        @if page.principals.is_empty() {
            (widgets::empty("people", "None yet", html! { p { "An import adds those whom it names, or choose Add." } }))
        } @else {
            (widgets::table(&["Name", "Id", related, "Roles and standing"], rows))
        }
        (widgets::pager(visit, page.next.as_deref()))
    };
    Ok(Page::new("Directory", body))
}

fn all(list: &Option<Vec<String>>) -> &[String] {
    list.as_deref().unwrap_or_default()
}

fn row(visit: &Visit, kind: PrincipalKind, principal: &NewPrincipal) -> Markup {
    html! {
        tr {
            td { a.words href=(visit.about("/principal", &principal.id)) { (visit.person(&principal.id)) } }
            td { code { (principal.id) } }
            td {
                @match kind {
                    PrincipalKind::User => small { (text::clipped(&all(&principal.aliases).join(", "), 80)) },
                    PrincipalKind::Group => (visit.people(all(&principal.members), 4)),
                    PrincipalKind::Agent => (visit.people(all(&principal.acts_for), 4)),
                }
            }
            td {
                span.chips {
                    @for role in all(&principal.roles) { (widgets::badge(Tone::Info, role)) }
                    @if principal.external == Some(true) { (widgets::badge(Tone::Warning, "external")) }
                    @if principal.active == Some(false) { (widgets::badge(Tone::Bad, "inactive")) }
                }
            }
        }
    }
}

/// An existing principal, or the kind of a new one.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Query {
    id: Option<String>,
    kind: Option<PrincipalKind>,
}

pub fn show(visit: &Visit, Query { id, kind }: Query) -> Result<Page> {
    visit.caller().require(Scope::Admin)?;
    let existing = id.map(|id| visit.service.principal(visit.caller(), &id)).transpose()?;
    let kind = existing.as_ref().map_or(kind, |it| PrincipalKind::of(&it.id).or(Some(PrincipalKind::Group)));
    let (kind, is_new) = (kind.unwrap_or(PrincipalKind::User), existing.is_none());
    let principal = existing.unwrap_or_else(|| NewPrincipal::new(format!("{}:", text::word(&kind))));
    let title = if is_new { format!("New {}", text::word(&kind)) } else { visit.name(&principal.id).into() };
    let lines = |label, name: &str, hint, list: &Option<Vec<String>>| {
        let control = html! {
            textarea name=(name) rows=(all(list).len().clamp(2, 12)) spellcheck="false" { (all(list).join("\n")) }
        };
        widgets::field(label, hint, control)
    };
    let actions = html! {
        @if !is_new && kind != PrincipalKind::Group {
            (widgets::button(visit.to("/withdraw").with("author", &principal.id), "revoke", "Revoke their sources…"))
        }
    };
    let fields = html! {
        input type="hidden" name="is_new" value=(is_new);
        (widgets::field("Id", "", html! { input name="id" value=(principal.id) required readonly[!is_new]; }))
        (widgets::field("Name", "", html! { input name="name" value=[&principal.name]; }))
        @if kind == PrincipalKind::Group {
            (lines("Members", "members", "People, agents and groups, one a line.", &principal.members))
        }
        @if kind == PrincipalKind::Agent {
            (lines("Acts for", "acts_for", "Whose rights it borrows when they ask, one a line.", &principal.acts_for))
        }
        (lines("Aliases", "aliases", "Mail addresses, Slack ids and OIDC subjects, one a line.", &principal.aliases))
        (lines("Roles", "roles", "Such as verifier, steward or releaser, one a line.", &principal.roles))
        (widgets::checkbox("active", "true", principal.active != Some(false), html! { "Active" }))
        @if kind != PrincipalKind::Group {
            (widgets::checkbox("external", "true", principal.external == Some(true), html! {
                "External" small { "A guest, who is not in everyone." }
            }))
        }
        .actions { button.primary { "Save" } }
    };
    let list = ("Directory", visit.to("/directory").with("kind", text::word(&kind)));
    let body =
        html! { (widgets::subheading(list, &title, actions)) (visit.form("/principal", "card stack narrow", fields)) };
    Ok(Page::new(title, body))
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Fields {
    is_new: bool,
    id: String,
    name: String,
    aliases: String,
    roles: String,
    members: String,
    acts_for: String,
    active: bool,
    external: bool,
}

pub fn save(visit: &Visit, fields: Fields) -> Result<Reply> {
    let lines = |text: &str| Some(text.lines().map(str::trim).filter(|it| !it.is_empty()).map(Into::into).collect());
    let (id, name) = (fields.id.trim(), fields.name.trim());
    let before = visit.service.principal(visit.caller(), id).ok();
    // A write is an upsert, so the blank form would strip whoever has this id.
    if fields.is_new && before.is_some() {
        return Err(Error::Invalid(format!("id: `{id}` is in the directory already")).into());
    }
    let kind = PrincipalKind::of(id);
    let principal = NewPrincipal {
        id: id.into(),
        name: Some(name.to_owned()).filter(|name| !name.is_empty()),
        aliases: lines(&fields.aliases),
        roles: lines(&fields.roles),
        active: Some(fields.active),
        external: Some(fields.external).filter(|_| kind != Some(PrincipalKind::Group)),
        members: lines(&fields.members).filter(|_| kind == Some(PrincipalKind::Group)),
        acts_for: lines(&fields.acts_for).filter(|_| kind == Some(PrincipalKind::Agent)),
    };
    visit.service.put_principals(visit.caller(), PrincipalBatch { principals: vec![principal] })?;
    visit.done("Saved.", visit.about("/principal", id))
}
