//! One entity: its fields and their sources, how they changed, its links, and what is said of it.

use std::cmp::Reverse;

use chrono::{DateTime, NaiveDate, Utc};
use maud::{Markup, html};
use serde::Deserialize;
use stemma_graph::Status;
use stemma_knowledge::{Direction, Entity, EntityType, EntryKind, MemoryKind, TimelineEntry, When};
use stemma_service::entities::{EntityQuery, NeighbourPage, NeighbourQuery, TimelineQuery};
use stemma_service::recall::Search;

use super::entities::{label, linked, value};
use super::search::unfolded;
use crate::link::Link;
use crate::memories::{self, MemoryRenderer};
use crate::text;
use crate::visit::{Page, Result, Visit};
use crate::widgets::{self, Tone};

const MOST_MENTIONS: usize = 6;
const MOST_VALUE_CHARS: usize = 2_000;
const TIMELINE_ROWS: usize = 20;
const MOST_LINKS: usize = 30;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Query {
    id: String,
    as_of: Option<NaiveDate>,
    /// Narrows the timeline.
    field: Option<String>,
    cursor: Option<String>,
}

pub fn show(visit: &Visit, query: Query) -> Result<Page> {
    let (service, call, as_of) = (&visit.service, &visit.call, widgets::end_of(query.as_of));
    let entity = service.entity(call, &query.id, EntityQuery { as_of, known_at: None })?;
    let (id, definition) = (entity.id.as_str(), service.types_for(call)?.take(&entity.type_name)?);
    let (field, cursor) = (query.field.clone(), query.cursor.clone());
    let timeline = service.timeline(
        call,
        id,
        &TimelineQuery { field, as_of, known_at: None, cursor, limit: Some(TIMELINE_ROWS) },
    )?;
    let links =
        service.neighbours(call, id, &NeighbourQuery { as_of, limit: Some(MOST_LINKS), ..Default::default() })?;
    let named: Vec<&str> = linked(&definition, &entity).chain([id]).collect();
    let renderer = MemoryRenderer::new(visit, call, &[], &named)?;
    let disputing = entity.fields.values().flat_map(|state| &state.disputed_by).map(String::as_str);
    let disputing: Vec<&str> = disputing.take(MOST_MENTIONS).collect();
    let objections = Vec::from_iter(service.memories(call, &disputing, When { as_of, known_at: None })?.into_values());

    let dated = html! {
        form.actions action=(Link::to("/entity")) {
            (widgets::carried(&visit.here, &["as_of", "cursor"])) (widgets::as_of(query.as_of)) button { "Show" }
        }
    };
    let list = visit.to("/entities").with("type", &entity.type_name);
    let body = html! {
        (widgets::subheading((&label(&entity.type_name), list), renderer.entity_name(id), dated))
        .with-aside {
            div {
                @if entity.fields.is_empty() {
                    (widgets::empty("entity", "No field had a value then", html! { p { "Choose a later date." } }))
                } @else {
                    (fields(visit, &renderer, &definition, &entity))
                }
                @if !objections.is_empty() {
                    (widgets::section("Said otherwise", MemoryRenderer::list(visit, &objections)?))
                }
                section #timeline {
                    .split {
                        h2 { "Timeline" @if let Some(field) = &query.field { ": " (label(field)) } }
                        @if query.field.is_some() {
                            a href=(visit.here.clone().without(&["field", "cursor"])) { "All fields" }
                        }
                    }
                    ol.card.timeline {
                        @for entry in &timeline.entries { (timeline_entry(visit, &renderer, &definition, entry)) }
                    }
                    (widgets::pager(visit, timeline.next.as_deref()))
                }
                (mentions(visit, id, renderer.entity_name(id), as_of)?)
            }
            aside.card {
                (widgets::properties(&[
                    ("Id", html! { code { (id) } }),
                    ("Merged into it", html! { @for merged in &entity.merged { div { code { (merged) } } } }),
                    ("Links to", neighbours(visit, &links, Direction::Out)),
                    ("Linked from", neighbours(visit, &links, Direction::In)),
                    ("", html! {
                        @if links.next.is_some() { small { (MOST_LINKS) " of " (text::number(links.total)) " links" } }
                    }),
                ]))
            }
        }
    };
    Ok(Page::new("Entity", body))
}

fn fields(visit: &Visit, renderer: &MemoryRenderer<'_>, definition: &EntityType, entity: &Entity) -> Markup {
    let held = definition.columns().into_iter().filter_map(|name| Some((name, entity.fields.get(name)?)));
    let rows = html! {
        @for (name, state) in held {
            tr {
                th scope="row" {
                    @let link = visit.here.clone().without(&["field", "cursor"]).with("field", name);
                    a.words href={ (link) "#timeline" } { (label(name)) }
                }
                td { (value(visit, renderer, definition.fields.get(name), &state.value, MOST_VALUE_CHARS)) }
                td {
                    span.chips {
                        a href=(visit.about("/memory", &state.fact)) { (memories::status(state.status)) }
                        @if let Some(rival) = state.disputed_by.first().filter(|_| state.status != Status::Disputed) {
                            a href=(visit.about("/memory", rival)) { (widgets::badge(Tone::Bad, "contested")) }
                        }
                    }
                }
                td.quiet { (text::day(&state.valid_from)) }
                td {
                    @if let Some(source) = state.sources.first() { (source_link(visit, source)) }
                    @if state.sources.len() > 1 { small { " +" (state.sources.len() - 1) } }
                }
            }
        }
    };
    widgets::table(&["Field", "Value", "Status", "Since", "Source"], rows)
}

/// Its summaries and patterns, and the facts from talk that name it.
fn mentions(visit: &Visit, id: &str, name: &str, as_of: Option<DateTime<Utc>>) -> Result<Markup> {
    let find = |kinds: &[MemoryKind], limit| {
        let (kinds, entities) = (Some(kinds.into()), Some(vec![id.into()]));
        let search = Search { query: name.into(), kinds, entities, as_of, limit: Some(limit), ..Search::default() };
        let found = visit.service.recall(&visit.call, &search)?.memories;
        let mut said = unfolded(visit, &visit.call, found, When { as_of, known_at: None })?;
        said.sort_by_key(|memory| Reverse(memory.occurred_at));
        said.truncate(MOST_MENTIONS);
        Result::Ok(said)
    };
    let digests = find(&[MemoryKind::Summary, MemoryKind::Pattern], MOST_MENTIONS)?;
    let facts = find(&[MemoryKind::Passage], 4 * MOST_MENTIONS)?;
    Ok(html! {
        @if !digests.is_empty() { (widgets::section("Summaries and patterns", MemoryRenderer::list(visit, &digests)?)) }
        @if !facts.is_empty() {
            section {
                .split {
                    h2 { "What people say" } a href=(visit.to("/search").with("q", name).with("entity", id)) {
                        "Search it all"
                    }
                }
                (MemoryRenderer::list(visit, &facts)?)
            }
        }
    })
}

fn source_link(visit: &Visit, source: &str) -> Markup {
    html! { a.id href=(visit.about("/source", source)) title=(source) { (text::clipped(source, 28)) } }
}

fn timeline_entry(
    visit: &Visit,
    renderer: &MemoryRenderer<'_>,
    definition: &EntityType,
    entry: &TimelineEntry,
) -> Markup {
    let field = entry.field.as_ref().and_then(|name| definition.fields.get(name));
    let change = match entry.kind {
        EntryKind::Set => "",
        EntryKind::Cleared => "cleared",
        EntryKind::Added => "added ",
        EntryKind::Removed => "removed ",
        EntryKind::Merged => "merged into ",
        EntryKind::Unmerged => "stands alone again",
    };
    html! {
        li.archived[entry.archived] {
            (text::day(&entry.valid_from))
            div {
                a.words href=(visit.about("/memory", &entry.fact)) {
                    strong { (entry.field.as_deref().map_or_else(|| entry.entity.to_string(), label)) }
                }
                " " span.value { (change) (value(visit, renderer, field, &entry.value, MOST_VALUE_CHARS)) }
            }
            .meta {
                @if entry.archived && entry.status != Status::Refuted {
                    (widgets::badge(Tone::Plain, "superseded"))
                } @else {
                    (memories::status(entry.status))
                }
                (source_link(visit, &entry.source))
            }
        }
    }
}

fn neighbours(visit: &Visit, links: &NeighbourPage, direction: Direction) -> Markup {
    html! {
        @for link in links.neighbours.iter().filter(|link| link.direction == direction) {
            @let name = text::prose(link.name.as_deref().unwrap_or(link.id.as_str()));
            div {
                @if link.known { a href=(visit.about("/entity", link.id.as_str())) { (name) } } @else { (name) }
                " " small { (link.field.replace('_', " ")) }
            }
        }
    }
}
