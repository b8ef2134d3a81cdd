//! The first page: what this reader's memory holds, and a tour of the product through one of its own facts.

use maud::{Markup, html};
use stemma_api::http::request::NoQuery;
use stemma_graph::{PrincipalKind, Scope};
use stemma_knowledge::Memory;
use stemma_service::{Call, Who};

use super::search::search_box;
use crate::assets::icon;
use crate::link::Link;
use crate::memories::MemoryRenderer;
use crate::visit::{Page, Result, Visit};
use crate::{reader, text, widgets};

/// How many people are tried in looking for one from whom the example is hidden.
const MOST_TRIED: usize = 12;
/// Of the example, to search for.
const QUERY_WORDS: usize = 3;

pub fn show(visit: &Visit, _: NoQuery) -> Result<Page> {
    let mut overview = visit.service.overview(&visit.call)?;
    overview.latest.retain(|fact| Some(fact) != overview.example.as_ref());
    let sources = text::count(overview.sources, "source", "sources");
    let lead = format!("{sources}, and what was made of them. Nothing here counts what this reader may not see.");
    let body = html! {
        (widgets::heading(&format!("The memory as seen by {}", visit.reader_name(&visit.call.who)), &lead, html! {}))
        form action=(Link::to("/search")) role="search" {
            (widgets::carried(&visit.to(""), &[])) (search_box("", false))
        }
        @if let Some(example) = &overview.example { (tour(visit, example)?) }
        @if overview.sources == 0 {
            (widgets::empty("import", "Nothing for this reader yet", html! {
                p { "Bring in chat, mail, documents or tables with " code { "stemma import PATH" } "." }
            }))
        } @else if overview.example.is_none() {
            (widgets::empty("source", "No recent facts from talk", html! {
                p { "They are drawn from sources in the background. The sources can be searched already." }
            }))
        } @else if !overview.latest.is_empty() {
            (widgets::section("Latest facts", MemoryRenderer::list(visit, &overview.latest)?))
        }
    };
    Ok(Page::new("Overview", body))
}

fn tour(visit: &Visit, example: &Memory) -> Result<Markup> {
    let source = example.sources.first().map_or("", String::as_str);
    let step = |link: Link, symbol: &str, title: &str, words: &str| {
        html! { a.step href=(link) { (icon(symbol)) strong { (title) } span { (text::prose(words)) } } }
    };
    let renderer = MemoryRenderer::new(visit, &visit.call, &[example], &[])?;
    let steps = html! {
        (step(visit.about("/source", source).with("cited_by", &example.id), "source", "Read its words",
            "A fact is tied to the very words that it came from."))
        @if let Some(outsider) = outsider(visit, example) {
            @let words: Vec<&str> = example.text.split_whitespace().take(QUERY_WORDS).collect();
            @let search = visit.to("/search").with("q", text::clipped(&words.join(" "), 30));
            (step(search.with("compare", true).with("other_asker", &outsider), "compare", "Compare two readers",
                &format!("{} gets an answer in which it never existed.", visit.name(&outsider))))
        }
        (step(visit.to("/lineage").with("source", source), "lineage", "Follow its source",
            "See every fact, summary and run that came of it."))
        @if visit.may(Scope::Admin) {
            (step(visit.to("/withdraw").with("source", source), "revoke", "Preview a revocation",
                "One write would hide all of that, from the next read."))
        }
    };
    Ok(widgets::section(
        "Follow one fact",
        html! { .card.rows.item { (renderer.row(example, html! {})) .steps { (steps) } } },
    ))
}

/// Someone from whom `memory` is hidden, if the key may view as them.
fn outsider(visit: &Visit, memory: &Memory) -> Option<String> {
    let misses_it = |user: &String| {
        let call = Call { caller: visit.caller().clone(), who: Who { asker: Some(user.clone()), ..Who::default() } };
        visit.service.unseen(&call, &[&memory.id]).is_ok_and(|unseen| !unseen.is_empty())
    };
    reader::suggestions(visit, PrincipalKind::User).into_iter().take(MOST_TRIED).map(|user| user.id).find(misses_it)
}
