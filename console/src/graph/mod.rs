//! Lineage as a picture: folded to a size that can be read, laid out, and drawn as SVG.

mod folding;
mod placement;

use maud::{Markup, html};
use stemma_lineage::{Lineage, LineageNode, Link as Relation};

use self::folding::{Folded, Shape};
use self::placement::{HEIGHT, WIDTH};
use super::assets::icon;
use super::link::Link;
use super::visit::Visit;
use super::{memories, text};

/// More than a node has room for. The rest is in its tooltip.
const LABEL_CHARS: usize = 100;
/// The buttons: the key that does the same, the icon, and the name.
const MOVES: [(&str, &str, &str); 3] = [("-", "minus", "Zoom out"), ("+", "plus", "Zoom in"), ("0", "fit", "Fit")];

/// The page that a node leads to.
pub fn destination(visit: &Visit, node: &LineageNode) -> Link {
    match node.kind.as_str() {
        "source" | "dataset" | "job" => visit.about("/source", &node.id),
        "passage" | "fact" | "summary" | "pattern" => visit.about("/memory", &node.id),
        "manifest" => visit.about("/manifest", &node.id),
        "run" => visit.about("/run", node.id.strip_prefix("run:").unwrap_or(&node.id)),
        _ => visit.to("/lineage").with("memory", &node.id),
    }
}

pub fn label(visit: &Visit, node: &LineageNode) -> String {
    match (node.kind.as_str(), &node.text, &node.by) {
        ("summary" | "pattern", Some(words), _) => memories::digest(words, 0).0.into(),
        ("verdict", Some(words), Some(by)) => format!("{words} by {}", visit.name(by)),
        (_, Some(words), _) => words.clone(),
        ("manifest", _, Some(asker)) => format!("Given to the model for {}", visit.name(asker)),
        ("source", _, Some(author)) => {
            let day = node.occurred_at.map(|time| time.format(", %-d %b %Y").to_string());
            format!("From {}{}", visit.name(author), day.unwrap_or_default())
        }
        ("run", ..) => node.id.strip_prefix("run:").unwrap_or(&node.id).into(),
        _ => node.id.clone(),
    }
}

pub fn plural(kind: &str) -> String {
    match kind {
        "summary" => "summaries".into(),
        "hypothesis" => "hypotheses".into(),
        _ => format!("{kind}s"),
    }
}

/// The walks up and down from one root, with inputs to the left of what was derived from them.
pub fn draw(visit: &Visit, walks: &[&Lineage]) -> Markup {
    let Folded { shapes, edges } = Folded::of(walks);
    let placed = placement::place(shapes.len(), &Vec::from_iter(edges.keys().copied()));
    html! {
        figure.card.graph tabindex="0" aria-label="Lineage. The arrow keys pan, and plus and minus zoom." {
            svg.drawing viewBox=(placed.view_box) {
                marker #arrow viewBox="0 0 8 8" refX="7" refY="4" markerWidth="6" markerHeight="6" orient="auto" {
                    path d="M0 0l8 4-8 4z" {}
                }
                @for (relation, path) in edges.values().zip(&placed.paths) {
                    path.edge.saw[*relation != Relation::Cites] d=(path) marker-end="url(#arrow)" {}
                }
                @for (place, (shape, (x, y))) in shapes.iter().zip(&placed.corners).enumerate() {
                    @let (link, kind, content) = content(visit, shape);
                    a.node.subject[place == 0] href=(link) data-kind=(kind) {
                        foreignObject x=(x) y=(y) width=(WIDTH) height=(HEIGHT) { (content) }
                    }
                }
            }
            figcaption.meta {
                span.stroke { "cites" } span.stroke.saw { "saw" }
                @for (key, symbol, name) in MOVES {
                    button.tool type="button" data-move=(key) title=(name) aria-label=(name) { (icon(symbol)) }
                }
            }
        }
    }
}

fn content<'a>(visit: &Visit, shape: &Shape<'a>) -> (Link, &'a str, Markup) {
    match *shape {
        Shape::Node(node) => {
            let words = label(visit, node);
            let markup = html! {
                div.archived[node.archived] title=(text::clipped(&words, 4 * LABEL_CHARS)) {
                    small { (node.kind) @if let Some(status) = node.status { " " (memories::status(status)) } }
                    p { (text::prose(&text::clipped(&words, LABEL_CHARS))) }
                }
            };
            (destination(visit, node), &node.kind, markup)
        }
        Shape::Fold { kind, direction, count } => {
            let list = visit.here.clone().without(&["kind", "direction", "cursor"]);
            let words = text::count(count, &format!("more {kind}"), &format!("more {}", plural(kind)));
            let link = list.with("direction", text::word(&direction)).with("kind", kind);
            (link, kind, html! { .fold { p { (words) } } })
        }
    }
}
