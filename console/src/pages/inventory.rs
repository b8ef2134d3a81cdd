//! An admin's list of every source, whoever may read it.

use maud::{Markup, html};

use super::sources::{collection_index, readers, revoke_collection};
use crate::link::Link;
use crate::text;
use crate::visit::{Page, Result, Visit};
use crate::widgets::{self, PAGE_ROWS, Tone};
use stemma_service::console::SourceState;
use stemma_service::sources::SourceQuery;

pub fn list(visit: &Visit, query: SourceQuery) -> Result<Page> {
    let (chosen, limit) = (query.collection.clone(), query.limit.or(Some(PAGE_ROWS)));
    let inventory = visit.service.inventory(visit.caller(), &SourceQuery { limit, ..query })?;
    let lead = "Every source and who may read it, withdrawn ones too. Its words are shown only to its readers.";
    let actions = html! {
        form.inline action=(Link::to("/source")) {
            (widgets::carried(&visit.to(""), &[]))
            input name="id" placeholder="Source id" aria-label="Source id" required;
            button { "Open" }
        }
        (revoke_collection(visit, chosen.as_deref()))
    };
    let rows = html! {
        @for source in &inventory.sources {
            tr {
                td { a.id href=(visit.about("/source", &source.id)) { (source.id) } }
                td { @if let Some(author) = &source.author { (visit.person(author)) } }
                td { (readers(visit, &source.readers)) }
                td { (text::day(&source.occurred_at)) }
                td { (state(source.state)) }
            }
        }
    };
    let body = html! {
        (widgets::heading("All sources", lead, actions))
        .indexed {
            (collection_index(visit, &inventory.collections, chosen.as_deref()))
            div {
                @if inventory.sources.is_empty() {
                    (widgets::empty("archive", "No sources", html! {
                        p { "Bring files in with " code { "stemma import PATH" } "." }
                    }))
                } @else {
                    (widgets::table(&["Source", "Author", "Readers", "Date", "State"], rows))
                }
                (widgets::pager(visit, inventory.next.as_deref()))
            }
        }
    };
    Ok(Page::new("All sources", body))
}

pub fn state(state: SourceState) -> Markup {
    match state {
        SourceState::Live => widgets::badge(Tone::Good, "live"),
        SourceState::Deleted => widgets::badge(Tone::Plain, "deleted"),
        SourceState::Revoked => widgets::badge(Tone::Bad, "revoked"),
        SourceState::Outdated => widgets::badge(Tone::Warning, "outdated"),
    }
}
