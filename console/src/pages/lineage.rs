//! Where something came from and what came of it, as a graph, with the nodes of any one kind as a list.

use maud::{Markup, html};
use serde::Deserialize;
use stemma_lineage::{Direction, Lineage};

use crate::link::Link;
use crate::visit::{Page, Result, Visit};
use crate::widgets::{self, PAGE_ROWS, Tab};
use crate::{graph, memories, text};
use stemma_service::lineage::LineageQuery;

/// On each side: those from which the graph's nodes are chosen. The rest are only counted.
const NODES_TO_CHOOSE_FROM: usize = 300;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Query {
    memory: Option<String>,
    source: Option<String>,
    manifest: Option<String>,
    /// With `kind`, which nodes to list in place of the graph.
    direction: Option<Direction>,
    kind: Option<String>,
    cursor: Option<String>,
}

pub fn show(visit: &Visit, Query { memory, source, manifest, direction, kind, cursor }: Query) -> Result<Page> {
    let root = LineageQuery { memory, source, manifest, ..LineageQuery::default() };
    let ask = |query: LineageQuery| visit.service.lineage(&visit.call, &query);
    let limit = Some(if kind.is_some() { 1 } else { NODES_TO_CHOOSE_FROM });
    let walk = |direction| ask(LineageQuery { direction: Some(direction), limit, ..root.clone() });
    let (up, down) = (walk(Direction::Up)?, walk(Direction::Down)?);
    let content = match kind.clone() {
        None => graph::draw(visit, &[&up, &down]),
        kinds => list(visit, &ask(LineageQuery { direction, kinds, cursor, limit: Some(PAGE_ROWS), ..root })?),
    };

    let whole = visit.here.clone().without(&["direction", "kind", "cursor"]);
    let counted = [&up, &down].into_iter().flat_map(|walk| walk.counts.iter().map(|count| (walk.direction, count)));
    let counted: Vec<_> = counted.map(|(side, (kind, &count))| (side, kind, count, tab_label(side, kind))).collect();
    let mut tabs = vec![Tab { label: "Graph", link: whole.clone(), count: None, is_current: kind.is_none() }];
    tabs.extend(counted.iter().map(|(side, each, count, label)| Tab {
        label,
        link: whole.clone().with("direction", text::word(side)).with("kind", each),
        count: Some(*count),
        is_current: direction == Some(*side) && kind.as_ref() == Some(each),
    }));
    let (subject, link) = up.nodes.first().map_or_else(
        || (String::new(), Link::to("")),
        |node| (text::clipped(&graph::label(visit, node), 90), graph::destination(visit, node)),
    );
    let body = html! {
        (widgets::subheading((&subject, link), "Lineage", html! {}))
        (widgets::tabs("tabs", "Kinds", &tabs))
        (content)
    };
    Ok(Page::new("Lineage", body))
}

fn tab_label(side: Direction, kind: &str) -> String {
    format!("{} {}", if side == Direction::Up { "Upstream" } else { "Downstream" }, graph::plural(kind))
}

fn list(visit: &Visit, walk: &Lineage) -> Markup {
    html! {
        .card.rows {
            @for node in walk.nodes.iter().filter(|node| node.depth > 0) {
                article {
                    a.words href=(graph::destination(visit, node)) {
                        (text::prose(&text::clipped(&graph::label(visit, node), 300)))
                    }
                    .meta {
                        @if let Some(status) = node.status { (memories::status(status)) }
                        @if let Some(by) = &node.by { (visit.person(by)) }
                        @if let Some(time) = &node.occurred_at { (text::day(time)) }
                        span { (text::count(node.depth, "step", "steps")) " away" }
                    }
                }
            }
        }
        (widgets::pager(visit, walk.next.as_deref()))
    }
}
