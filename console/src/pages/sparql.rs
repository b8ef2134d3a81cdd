//! SPARQL over the reader's view, with worked queries to start from.

use std::collections::HashMap;

use maud::{Markup, html};
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use stemma_lineage::sparql::{self, Results};

use crate::assets::icon;
use crate::link::Link;
use crate::text;
use crate::visit::{Page, Result, Visit};
use crate::widgets::{self, Tab};

const MOST_ROWS: usize = 200;
const MOST_CELL_CHARS: usize = 300;
/// Of a graph, which is shown as Turtle.
const MOST_GRAPH_BYTES: usize = 100_000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Query {
    query: Option<String>,
}

/// SPARQL 1.1 Query Results JSON.
#[derive(Deserialize)]
#[serde(untagged)]
enum Answer {
    Table { head: Head, results: Rows },
    Truth { boolean: bool },
}

#[derive(Deserialize)]
struct Head {
    vars: Vec<String>,
}

#[derive(Deserialize)]
struct Rows {
    bindings: Vec<HashMap<String, Term>>,
}

#[derive(Deserialize)]
struct Term {
    #[serde(rename = "type")]
    kind: String,
    value: String,
}

pub fn show(visit: &Visit, Query { query }: Query) -> Result<Page> {
    let ask =
        |text: &String| visit.service.sparql(&visit.call, sparql::Query { text: text.clone(), ..Default::default() });
    let outcome = query.as_ref().map(ask);
    if let Some(Err(error)) = outcome.as_ref().filter(|_| visit.asker().is_empty()) {
        return Err(error.clone().into());
    }
    let tabs = sparql::examples().map(|(label, text)| Tab {
        label,
        link: visit.to("/sparql").with("query", text),
        count: None,
        is_current: query.as_deref() == Some(text),
    });
    let draft = query.as_deref().or(sparql::examples().next().map(|(_, text)| text)).unwrap_or_default();
    let lead = "Ask anything of this reader's view. The prefixes st, prov, rdf, rdfs and xsd are declared.";
    let body = html! {
        (widgets::heading("SPARQL", lead, html! {}))
        .indexed.queries {
            (widgets::tabs("index", "Worked queries", &Vec::from_iter(tabs)))
            div {
                form.flow action=(Link::to("/sparql")) {
                    (widgets::carried(&visit.here, &["query"]))
                    textarea name="query" aria-label="Query" spellcheck="false" required
                        rows=(draft.lines().count().clamp(7, 24)) { (draft) }
                    .actions { button.primary { "Run" } small { "or Ctrl+Enter" } }
                }
                @match &outcome {
                    Some(Ok(results)) => (answer(visit, results)),
                    // Beside the query, which a page of its own would lose.
                    Some(Err(error)) => p.notice.bad role="alert" {
                        (icon("alert")) (text::message(&error.to_string()))
                    },
                    None => {},
                }
            }
        }
    };
    Ok(Page::new("SPARQL", body))
}

fn answer(visit: &Visit, Results { body, .. }: &Results) -> Markup {
    match serde_json::from_str(body) {
        Ok(Answer::Truth { boolean }) => html! { .card.statement { p { @if boolean { "Yes" } @else { "No" } } } },
        Ok(Answer::Table { head, results: Rows { bindings } }) => {
            let rows = html! {
                @for row in bindings.iter().take(MOST_ROWS) {
                    tr { @for name in &head.vars { td { @if let Some(term) = row.get(name) { (cell(visit, term)) } } } }
                }
            };
            html! {
                small {
                    (text::count(bindings.len(), "row", "rows"))
                    @if bindings.len() > MOST_ROWS { ", of which these are the first " (MOST_ROWS) }
                }
                (widgets::table(&Vec::from_iter(head.vars.iter().map(String::as_str)), rows))
            }
        }
        Err(_) => html! {
            pre.card.verbatim {
                (body[..body.floor_char_boundary(MOST_GRAPH_BYTES)])
                @if body.len() > MOST_GRAPH_BYTES { "\n…" }
            }
        },
    }
}

/// One of the store's own IRIs leads to its page. No other becomes a link.
fn cell(visit: &Visit, term: &Term) -> Markup {
    let own = term.value.strip_prefix("urn:stemma:").filter(|_| term.kind == "uri").and_then(|it| it.split_once(':'));
    match own.map(|(space, id)| (space, percent_decode_str(id).decode_utf8_lossy())) {
        Some(("principal", id)) => visit.person(&id),
        Some((space @ ("source" | "memory" | "entity" | "run"), id)) => {
            html! { a.id href=(visit.about(&format!("/{space}"), &id)) { (id) } }
        }
        Some((_, id)) => html! { code { (id) } },
        None if term.kind == "uri" => html! { code { (term.value) } },
        None => text::prose(&text::clipped(&term.value, MOST_CELL_CHARS)),
    }
}
