//! The terms and the text under which a node is indexed. They are the same for every reader.

use std::borrow::Cow;

use foldhash::HashSet;
use stemma_graph::{Node, NodeId, NodeKind, View};
use stemma_text::analyzer::{normalize, tokenize};

use crate::models::beginning;

/// Every passage of a source repeats its title, so a title as long as a text would multiply the index.
const MOST_CAPTION_CHARACTERS: usize = 256;

/// The passage that an extracted fact was taken from. The two are one thing said, and are ranked as one.
pub fn host(node: Node<'_>) -> Option<Node<'_>> {
    node.fact().filter(|fact| fact.is_extracted())?;
    node.inputs().next().map(|(input, _)| input).filter(|input| input.kind() == NodeKind::Passage)
}

/// What stands for a memory's meaning. For an extracted fact that is the sentence it quotes, where that is one of
/// several: a passage's vector blurs them together.
pub fn embedded_text(node: Node<'_>) -> Option<Cow<'_, str>> {
    /// Anything shorter means little alone.
    const LEAST_BYTES: usize = 20;
    let Some(host) = host(node) else { return node.kind().is_memory().then(|| node.text()) };
    let Cow::Borrowed(passage) = host.text() else { return None };
    let sentence = node.fact()?.quote?.of(passage);
    (LEAST_BYTES..passage.len() * 3 / 4).contains(&sentence.len()).then_some(sentence.into())
}

/// A passage's title and heading.
pub fn caption(node: Node<'_>) -> [&str; 2] {
    let title = node.title();
    [title, node.heading()].map(|part| beginning(part.unwrap_or_default(), MOST_CAPTION_CHARACTERS))
}

/// A memory's terms, each followed by a space. An extracted fact has only those that its passage lacks.
pub fn terms(view: &View, node: NodeId) -> String {
    let Some(node) = view.node(node).filter(|node| node.kind().is_memory()) else { return String::new() };
    let text = node.text();
    let Some(host) = host(node).map(Node::text) else {
        return joined(caption(node).into_iter().chain([&*text]), |_| true);
    };
    if host.contains(&*text) {
        return String::new();
    }
    let known = joined([&*host], |_| true);
    let known: HashSet<&str> = known.split(' ').collect();
    joined([&*text], |term| !known.contains(term))
}

fn joined<'t>(texts: impl IntoIterator<Item = &'t str>, keep: impl Fn(&str) -> bool) -> String {
    let mut terms = String::new();
    for text in texts.into_iter().filter(|text| !text.is_empty()) {
        terms.reserve(text.len() + 1);
        tokenize(&normalize(text), |token| {
            if keep(token.term) {
                terms.extend([token.term, " "]);
            }
        });
    }
    terms
}
