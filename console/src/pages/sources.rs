//! Browsing the sources that the reader sees, by collection.

use maud::{Markup, html};
use stemma_graph::{Scope, SourceKind};

use crate::link::Link;
use crate::visit::{Page, Result, Visit};
use crate::widgets::{self, PAGE_ROWS, Tab};
use crate::{assets::icon, text};
use stemma_service::sources::{Collection, SourceDetail, SourceQuery};

/// Past this only the largest collections are listed. The others are reached from their sources.
const MOST_COLLECTIONS: usize = 200;

pub fn list(visit: &Visit, query: SourceQuery) -> Result<Page> {
    let chosen = query.collection.clone();
    let page =
        visit.service.catalogue(&visit.call, &SourceQuery { limit: query.limit.or(Some(PAGE_ROWS)), ..query })?;
    let lead = "The messages, documents and events that this reader may see, the last one written first.";
    let body = html! {
        (widgets::heading("Sources", lead, revoke_collection(visit, chosen.as_deref())))
        .indexed {
            (collection_index(visit, &page.collections, chosen.as_deref()))
            div {
                @if page.sources.is_empty() {
                    (widgets::empty("source", "No sources for this reader", html! {
                        p { "Nothing is public by default. Bring files in with " code { "stemma import PATH" } "." }
                    }))
                } @else {
                    .card.rows { @for source in &page.sources { (row(visit, source)) } }
                }
                (widgets::pager(visit, page.next.as_deref()))
            }
        }
    };
    Ok(Page::new("Sources", body))
}

fn row(visit: &Visit, source: &SourceDetail) -> Markup {
    html! {
        article {
            a.words href=(visit.about("/source", &source.id)) {
                @if let Some(title) = &source.title { strong.title { (text::prose(&text::clipped(title, 120))) } }
                (text::prose(&opening(source)))
                @if source.text.trim().is_empty() { code { (source.id) } }
            }
            .meta {
                @if let Some(author) = &source.author { (visit.person(author)) }
                (text::day(&source.occurred_at))
                @if let Some(collection) = &source.collection { span { (icon("folder")) (text::prose(collection)) } }
                span.readers title="Readers" { (icon("lock")) (readers(visit, &source.readers)) }
            }
        }
    }
}

/// Whether a line of a document is one of its headings.
pub fn is_heading(source: &SourceDetail, line: &str) -> bool {
    source.kind == SourceKind::Document && line.starts_with('#') && line.trim_start_matches('#').starts_with(' ')
}

fn opening(source: &SourceDetail) -> String {
    let lines: Vec<&str> = source.text.lines().filter(|line| !is_heading(source, line)).collect();
    text::clipped(&lines.join(" "), 200)
}

/// A reader list in a few words.
pub fn readers(visit: &Visit, readers: &[String]) -> Markup {
    let names: Vec<&str> = readers.iter().take(2).map(|reader| visit.name(reader)).collect();
    match readers.len() {
        0 => html! { "nobody" },
        1 | 2 => text::prose(&names.join(", ")),
        all => text::prose(&format!("{} and {} more", names.join(", "), all - 2)),
    }
}

pub fn revoke_collection(visit: &Visit, collection: Option<&str>) -> Markup {
    html! {
        @if let Some(name) = collection.filter(|_| visit.may(Scope::Admin)) {
            (widgets::button(visit.to("/withdraw").with("collection", name), "revoke", "Revoke this collection…"))
        }
    }
}

pub fn collection_index(visit: &Visit, collections: &[Collection], chosen: Option<&str>) -> Markup {
    let mut collections = Vec::from_iter(collections);
    collections.sort_by_key(|it| (Some(it.name.as_str()) != chosen, std::cmp::Reverse(it.sources), &it.name));
    collections.truncate(MOST_COLLECTIONS);
    collections.sort_by_key(|it| &it.name);
    let all: Link = visit.here.clone().without(&["collection", "cursor"]);
    let mut tabs = vec![Tab { label: "All collections", link: all.clone(), count: None, is_current: chosen.is_none() }];
    tabs.extend(collections.into_iter().map(|Collection { name, sources }| Tab {
        label: name,
        link: all.clone().with("collection", name),
        count: Some(*sources),
        is_current: Some(name.as_str()) == chosen,
    }));
    widgets::tabs("index", "Collections", &tabs)
}
