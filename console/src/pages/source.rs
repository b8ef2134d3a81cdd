//! One source: its words and readers or, for an admin, why this reader does not see it.

use axum::http::StatusCode;
use maud::{Markup, html};
use serde::Deserialize;
use stemma_graph::{Error, Scope};

use super::inventory;
use super::sources::is_heading;
use crate::assets::icon;
use crate::link::{Link, web_address};
use crate::text;
use crate::visit::{Page, Result, Visit};
use crate::widgets::{self, Tone};
use stemma_service::sources::{HiddenCause, HiddenReason, SourceDetail};
use stemma_service::{Call, Who};

const MOST_READERS: usize = 50;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Query {
    id: String,
    /// A memory, whose quotes are marked in the text.
    cited_by: Option<String>,
    /// Someone about whom an admin asks why they do not see it.
    why: Option<String>,
}

pub fn show(visit: &Visit, Query { id, cited_by, why }: Query) -> Result<Page> {
    if why.is_some() {
        return explained(visit, &id, Who { asker: why, ..Who::default() });
    }
    let citing = cited_by.and_then(|memory| visit.service.memory_detail(&visit.call, &memory).ok());
    let citations = citing.iter().flat_map(|detail| &detail.memory.citations);
    let quotes: Vec<&str> = citations.filter(|cited| cited.source == id).map(|cited| cited.quote.as_str()).collect();
    match visit.service.source(&visit.call, &id) {
        Ok(source) => Ok(visible(visit, &source, &quotes)),
        Err(Error::NotFound(_)) if visit.may(Scope::Admin) => {
            let who = Who { asker: Some(visit.asker().into()), ..visit.call.who.clone() };
            Ok(Page { status: StatusCode::NOT_FOUND, ..explained(visit, &id, who)? })
        }
        Err(error) => Err(error.into()),
    }
}

fn visible(visit: &Visit, source: &SourceDetail, quotes: &[&str]) -> Page {
    let kind = text::word(&source.kind);
    let title = match (&source.title, &source.author) {
        (Some(title), _) => text::clipped(title, 200),
        (None, Some(author)) => format!("A {kind} from {}", visit.name(author)).replace("A event", "An event"),
        (None, None) => source.id.clone(),
    };
    let list = visit.to("/sources").with_each("collection", &source.collection);
    let body = html! {
            (widgets::subheading((source.collection.as_deref().unwrap_or("Sources"), list), &title, html! {
                (widgets::button(visit.to("/lineage").with("source", &source.id), "lineage", "What came of it"))
                (actions(visit, &source.id))
            }))
            .with-aside {
                div { article.card.document dir="auto" lang=[text::language(&source.text)] {
    (words(source, quotes))
     } }
                aside.card {
                    (widgets::properties(&[
                        ("Readers", visit.people(&source.readers, MOST_READERS)),
                        ("Author", html! { @if let Some(author) = &source.author { (visit.person(author)) } }),
                        ("Date", text::moment(&source.occurred_at)),
                        ("Kind", html! {
                            (kind) ", version " (source.version) " "
                            @if source.authoritative { (widgets::badge(Tone::Good, "authoritative")) }
                        }),
                        ("Thread", html! { @if let Some(thread) = &source.thread { code { (thread) } } }),
                        ("Original", html! { @if let Some(url) = &source.url { (original(url)) } }),
                        ("Id", html! { code { (source.id) } }),
                    ("Is it hidden from someone?", why_form(visit, &source.id)),
                    ]))
                }
            }
        };
    Page::new("Source", body)
}

/// Verbatim, with its headings in bold and the quotes marked.
fn words(source: &SourceDetail, quotes: &[&str]) -> Markup {
    let found = quotes.iter().filter_map(|quote| source.text.find(quote).map(|at| at..at + quote.len()));
    let (quoted, mut start): (Vec<_>, _) = (found.collect(), 0);
    let line = |line: &str| {
        let within = |at: usize| at.saturating_sub(start).min(line.len());
        let stretches = quoted.iter().map(|quote| within(quote.start)..within(quote.end));
        let marked = text::marked(line, stretches.filter(|stretch| !stretch.is_empty()).collect());
        start += line.len();
        if is_heading(source, line) {
            html! { strong { (marked) } }
        } else {
            marked
        }
    };
    html! { @for line in source.text.split_inclusive('\n').map(line) { (line) } }
}

fn original(url: &str) -> Markup {
    html! {
        @if let Some(address) = web_address(url) {
            a href=(address) rel="noreferrer" { (text::clipped(url, 80)) }
        } @else {
            code { (url) }
        }
    }
}

fn actions(visit: &Visit, id: &str) -> Markup {
    html! {
        @if visit.may(Scope::Admin) {
            (widgets::button(visit.to("/withdraw").with("source", id), "revoke", "Revoke…"))
        }
    }
}

fn why_form(visit: &Visit, id: &str) -> Markup {
    html! {
        @if visit.may(Scope::Admin) {
            form.inline action=(Link::to("/source")) {
                (widgets::carried(&visit.about("/source", id), &[]))
                input name="why" list="users" placeholder="A person" aria-label="Person" required autocomplete="off";
                button { "Ask" }
            }
        }
    }
}

/// It holds none of the source's words, so an admin may ask it of anyone.
fn explained(visit: &Visit, id: &str, who: Who) -> Result<Page> {
    let reader = text::prose(&visit.reader_name(&who));
    let why = visit.service.why_hidden(&Call { caller: visit.caller().clone(), who }, id)?;
    // An erased source has reasons, but no entry.
    let entry = visit.service.source_entry(visit.caller(), id).ok();
    let body = html! {
        (widgets::subheading(("All sources", visit.to("/inventory")), id, html! {
            @if entry.is_some() { (actions(visit, id)) }
        }))
        .with-aside {
            div {
                @if why.visible {
                    p.notice.good { (icon("eye")) span { (reader) " may see it." } }
                } @else {
                    p.notice.warning { (icon("lock")) span { "Hidden from " (reader) ", for these reasons:" } }
                    .card.rows { @for reason in &why.reasons { (reason_row(visit, reason)) } }
                }
            }
            @if let Some(entry) = &entry {
                aside.card {
                    (widgets::properties(&[
                        ("State", inventory::state(entry.state)),
                        ("Readers", visit.people(&entry.readers, MOST_READERS)),
                        ("Author", html! { @if let Some(author) = &entry.author { (visit.person(author)) } }),
                        ("Date", text::moment(&entry.occurred_at)),
                        ("Kind", html! { (text::word(&entry.kind)) }),
                        ("Collection", html! { @if let Some(name) = &entry.collection { (text::prose(name)) } }),
                        ("Is it hidden from someone?", why_form(visit, id)),
                    ]))
                }
            }
        }
    };
    Ok(Page::new("Who may see a source", body))
}

fn reason_row(visit: &Visit, reason: &HiddenReason) -> Markup {
    let tone = if reason.cause == HiddenCause::Unreadable { Tone::Warning } else { Tone::Bad };
    html! {
        article.split {
            div { .meta { (widgets::badge(tone, &text::word(&reason.cause))) } p { (text::message(&reason.detail)) } }
            @if let Some(revocation) = &reason.revocation { (super::withdrawal::lift_button(visit, revocation)) }
        }
    }
}
