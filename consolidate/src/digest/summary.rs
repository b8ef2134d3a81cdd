//! A month's summary: the few facts that matter most, by date, each with its speaker and its citation.

use chrono::Datelike;
use foldhash::HashSet;
use stemma_graph::digest::Month;
use stemma_graph::{Node, NodeId, Status, Time};
use stemma_text::language::{WordSlice, words};

use super::Line;

/// What can be read at a glance.
const MOST_LINES: usize = 8;
/// So that one long document does not fill the summary.
const MOST_LINES_A_SOURCE: usize = 3;
/// Fewer sources are as quickly read themselves.
const LEAST_SOURCES: usize = 3;

/// What the summary cites, in the order of its text: facts, and then any bare mentions that make up its sources.
/// `lines` are sorted, and `member` gives those that belong.
pub(super) fn pick<'v>(lines: &[Line], member: impl Fn(NodeId) -> Option<Node<'v>>) -> Option<Vec<Node<'v>>> {
    let (mut picked, sources) = best(lines, &member);
    let mut sources: HashSet<NodeId> = sources.into_iter().collect();
    // A source whose fact repeats another's, or that only asks, still counts.
    let mut others = lines.iter().filter_map(|line| member(line.node)?.quoted());
    while sources.len() < LEAST_SOURCES {
        let passage = others.next()?;
        if sources.insert(passage.source_node()?.id()) {
            picked.push(passage);
        }
    }
    Some(picked)
}

/// The facts that get a line, by date, and the source of each.
pub(super) fn best<'v>(lines: &[Line], member: impl Fn(NodeId) -> Option<Node<'v>>) -> (Vec<Node<'v>>, Vec<NodeId>) {
    let (mut facts, mut sources, mut wordings) = (Vec::new(), Vec::new(), HashSet::default());
    for (wording, id) in lines.iter().map_while(|line| Some((line.wording?, line.node))) {
        if facts.len() == MOST_LINES {
            break;
        }
        let Some(fact) = (!wordings.contains(&wording)).then(|| member(id)).flatten() else { continue };
        let Some(source) = fact.quoted().and_then(Node::source_node).map(Node::id) else { continue };
        if sources.iter().filter(|&&earlier| earlier == source).count() < MOST_LINES_A_SOURCE {
            wordings.insert(wording);
            sources.push(source);
            facts.push(fact);
        }
    }
    facts.sort_by_key(|fact| {
        let passage = fact.quoted();
        let place = (passage.and_then(Node::place), fact.fact().and_then(|fact| fact.quote).map(|quote| quote.start));
        (said_at(*fact), fact.source_id(), place)
    });
    (facts, sources)
}

pub(super) fn text(title: &str, month: Month, nodes: &[Node]) -> String {
    text_with(title, month, nodes, |node| node.fact().map(|fact| fact.status))
}

/// A footnote's number is the place of its quotation among the memory's citations.
pub(super) fn text_with(title: &str, month: Month, nodes: &[Node], status: impl Fn(Node) -> Option<Status>) -> String {
    let chinese = is_chinese(nodes);
    let day = |node: Node| match (said_at(node), chinese) {
        (at, true) => format!("{}月{}日", at.month(), at.day()),
        (at, false) => format!("{} {}", at.day(), month_name(at.month())),
    };
    let [comma, colon, guess, disputed, mentioned] = match chinese {
        true => ["，", "：", "猜测", "有争议", "另有提及"],
        false => [", ", ": ", "a guess", "disputed", "Mentioned on"],
    };
    let mut lines = vec![format!("{title}{comma}{}", period(month, month, chinese))];
    let mut mentions = Vec::new();
    for (&node, number) in nodes.iter().zip(1..) {
        let Some(fact) = node.fact() else {
            mentions.push(format!("{} [^{number}]", day(node)));
            continue;
        };
        let speaker = fact.speaker.map(|speaker| node.view().directory().get(speaker).display_name());
        let speaker = speaker.filter(|name| !node.text().strip_prefix(name).is_some_and(|rest| rest.starts_with(' ')));
        let caveat = match status(node) {
            Some(Status::Speculative) => Some(guess),
            Some(Status::Disputed) => Some(disputed),
            _ => None,
        };
        let day = day(node);
        let head: Vec<&str> = [Some(&*day), speaker, caveat].into_iter().flatten().collect();
        lines.push(format!("- {}{colon}{} [^{number}]", head.join(comma), node.text()));
    }
    if !mentions.is_empty() {
        lines.push(format!("- {mentioned} {}", mentions.join(comma)));
    }
    lines.join("\n")
}

pub(super) fn is_chinese(nodes: &[Node]) -> bool {
    2 * nodes.iter().filter(|node| words(&node.text()).is_chinese()).count() > nodes.len()
}

/// "March 2026", "March and May 2026", 2026年3月至5月.
pub(super) fn period(first: Month, last: Month, chinese: bool) -> String {
    let full = |month: Month| match chinese {
        true => format!("{}年{}月", month.year, month.number),
        false => format!("{} {}", month_name(month.number), month.year),
    };
    match (first == last, first.year == last.year, chinese) {
        (true, ..) => full(first),
        (_, true, true) => format!("{}至{}月", full(first), last.number),
        (_, false, true) => format!("{}至{}", full(first), full(last)),
        (_, true, false) => format!("{} and {}", month_name(first.number), full(last)),
        (_, false, false) => format!("{} and {}", full(first), full(last)),
    }
}

fn month_name(number: u32) -> &'static str {
    chrono::Month::try_from(number as u8).map_or("", |month| month.name())
}

/// When its source was written, which is not always when a fact held.
pub(super) fn said_at(node: Node) -> Time {
    node.quoted().unwrap_or(node).occurred_at()
}
