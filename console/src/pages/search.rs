//! Searching, for one reader or for two side by side.

use chrono::NaiveDate;
use maud::{Markup, html};
use serde::Deserialize;
use stemma_graph::{PrincipalKind, Scope};
use stemma_knowledge::{Memory, MemoryKind, When};
use stemma_service::recall::{Recalled, Search};
use stemma_service::{Call, Who};

use crate::assets::icon;
use crate::link::Link;
use crate::memories::MemoryRenderer;
use crate::visit::{Page, Result, Visit};
use crate::widgets::{self, Tone};
use crate::{reader, text};

const USUAL_RESULTS: usize = 15;
const MOST_RESULTS: usize = 100;
/// Of one passage. Each is shown among the words around it, so more would repeat them.
const MOST_FACTS: usize = 2;
/// The parameters that name the second reader.
const COMPARING: [&str; 4] = ["compare", "other_asker", "other_agent", "other_room"];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Query {
    q: String,
    kind: Option<MemoryKind>,
    collection: Option<String>,
    entity: Option<String>,
    as_of: Option<NaiveDate>,
    archived: bool,
    more: bool,
    compare: bool,
    other_asker: Option<String>,
    other_agent: Option<String>,
    other_room: Vec<String>,
}

pub fn search_box(words: &str, is_first: bool) -> Markup {
    html! {
        .search {
            (icon("search"))
            input type="search" name="q" value=(words) aria-label="Search" autofocus[is_first] autocomplete="off"
                placeholder="Ask a question, or type a few words";
            button.primary { "Search" }
        }
    }
}

pub fn show(visit: &Visit, query: Query) -> Result<Page> {
    let someone_else = || {
        let users = reader::suggestions(visit, PrincipalKind::User).into_iter().map(|user| user.id);
        users.filter(|_| visit.may(Scope::Delegate)).find(|user| user != visit.asker())
    };
    let other = Who {
        asker: query.other_asker.clone().or_else(|| query.compare.then(someone_else)?).or(visit.call.who.asker.clone()),
        agent: query.other_agent.clone(),
        room: query.other_room.clone(),
        run: None,
    };
    let other = Call { caller: visit.caller().clone(), who: other };
    let body = html! {
        h1.unseen { "Search" }
        (form(visit, &query, &other.who))
        @if query.q.trim().is_empty() {
            (widgets::empty("search", "Search this reader's memory", html! {
                p { "Each result says who said it and when, how sure it is, and which words it rests on." }
            }))
        } @else if query.compare {
            .columns.compared {
                @for (call, against) in [(&visit.call, &other), (&other, &visit.call)] {
                    section {
                        h2 { (icon("eye")) (text::prose(&visit.reader_name(&call.who))) }
                        (results(visit, &query, call, Some(against))?)
                    }
                }
            }
        } @else {
            (results(visit, &query, &visit.call, None)?)
        }
    };
    Ok(Page::new("Search", body))
}

fn form(visit: &Visit, query: &Query, other: &Who) -> Markup {
    let kinds = [
        ("", "All kinds"),
        ("fact", "Facts"),
        ("passage", "Passages"),
        ("summary", "Summaries"),
        ("pattern", "Patterns"),
    ];
    let kept = visit.to("").with_each("entity", &query.entity).with_each("compare", query.compare.then_some(true));
    html! {
        form.flow action=(Link::to("/search")) role="search" {
            (widgets::carried(&kept, &[]))
            (search_box(&query.q, query.q.is_empty()))
            .actions.filters {
                (widgets::choice("kind", kinds, query.kind.as_ref().map(text::word).as_deref()))
                input name="collection" value=[&query.collection] placeholder="Any collection" aria-label="Collection";
                (widgets::as_of(query.as_of))
                label.check {
                    input type="checkbox" name="archived" value="true" checked[query.archived] data-applies;
                    "Superseded too"
                }
                @if let Some(entity) = &query.entity {
                    a.badge href=(visit.here.clone().without(&["entity"])) title="Remove this filter" {
                        "about " (entity) " ×"
                    }
                }
                @if query.compare {
                    a.button.small.last href=(visit.here.clone().without(&COMPARING)) { "One reader" }
                } @else if visit.may(Scope::Delegate) {
                    button.small.last name="compare" value="true" { (icon("compare")) "Compare two readers" }
                }
            }
            @if query.compare {
                .viewer.card { (icon("compare")) (reader::fields("other_", "Beside", other)) button.small { "Apply" } }
            }
        }
    }
}

fn results(visit: &Visit, query: &Query, call: &Call, against: Option<&Call>) -> Result<Markup> {
    let (as_of, limit) = (widgets::end_of(query.as_of), if query.more { MOST_RESULTS } else { USUAL_RESULTS });
    let search = Search {
        query: query.q.clone(),
        limit: Some(limit),
        kinds: query.kind.map(|kind| vec![kind]),
        collections: query.collection.clone().map(|name| vec![name]),
        entities: query.entity.clone().map(|id| vec![id]),
        include_archived: query.archived,
        as_of,
        ..Search::default()
    };
    let found = visit.service.recall(call, &search)?;
    let has_more = found.memories.len() == limit && !query.more;
    let memories = match query.kind {
        None => unfolded(visit, call, found.memories, When { as_of, known_at: None })?,
        Some(_) => found.memories.into_iter().map(|found| found.memory).collect(),
    };
    let ids: Vec<&str> = memories.iter().map(|memory| memory.id.as_str()).collect();
    let unseen = against.map(|other| visit.service.unseen(other, &ids)).transpose()?.unwrap_or_default();
    let exclusive = |memory: &Memory| {
        html! {
            @if let Some(other) = against.filter(|_| unseen.contains(&memory.id)) {
                p.exclusive { (icon("lock")) span { "Hidden from " (text::prose(&visit.reader_name(&other.who))) } }
            }
        }
    };
    let renderer = MemoryRenderer::new(visit, call, &Vec::from_iter(&memories), &[])?;
    Ok(html! {
        @if memories.is_empty() {
            (widgets::empty("search", "Nothing found", html! {
                p { "Nothing that this reader may see matches. Try other words, or fewer filters." }
            }))
        } @else {
            .card.rows { @for memory in &memories { (renderer.row(memory, exclusive(memory))) } }
        }
        @if has_more { .actions { a.button href=(visit.here.clone().with("more", true)) { "More results" } } }
        @for notice in &found.notices { p { (widgets::badge(Tone::Plain, "note")) " " small { (notice) } } }
    })
}

/// Puts the facts that recall lists within a passage in its place, so that each shows its status and its quote.
pub fn unfolded(visit: &Visit, call: &Call, found: Vec<Recalled>, when: When) -> Result<Vec<Memory>> {
    let within = found.iter().flat_map(|found| found.facts.iter().take(MOST_FACTS));
    let mut facts = visit.service.memories(call, &Vec::from_iter(within.map(|fact| fact.id.as_str())), when)?;
    let unfold = |found: Recalled| {
        let own: Vec<Memory> = found.facts.iter().filter_map(|fact| facts.remove(&fact.id)).collect();
        if own.is_empty() { vec![found.memory] } else { own }
    };
    Ok(found.into_iter().flat_map(unfold).collect())
}
