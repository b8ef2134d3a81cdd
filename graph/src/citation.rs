//! The sources and the words that a node rests on. The node stands for them on a receipt.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Node, NodeId, NodeKind, Relation};

const MOST_CITATIONS: usize = 100;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Citation {
    pub source: String,
    /// Words of the source, verbatim.
    pub quote: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// The heading, page or slide under which the words stand.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub heading: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
}

impl<'v> Node<'v> {
    /// The visible sources that this node rests on: the quoted one, and then the nearest first.
    pub fn sources(self) -> Vec<Node<'v>> {
        let graph = &self.view.snapshot.graph;
        let quoted = self.quoted().and_then(Node::source_node);
        let mut sources: Vec<Node<'v>> = quoted.into_iter().collect();
        // What a writer saw still counts after it was edited away, so the walk goes through such nodes.
        self.walk_up(|node, above| {
            let is_other_source = graph.source(node).is_some() && quoted.is_none_or(|quoted| quoted.id() != node);
            sources.extend(is_other_source.then(|| self.view.reach(node)).flatten());
            let shown = |i: &crate::Input| i.relation != Relation::Tethered || self.view.reach(i.node).is_some();
            above.extend(graph.inputs(node).filter(shown).map(|input| input.node));
        });
        sources
    }

    /// The nearest words of sources that this node cites.
    pub fn citations(self) -> Vec<Citation> {
        let mut citations = Vec::new();
        self.shown().walk_up(|node, above| {
            let Some(node) = self.view.reach(node).filter(|_| citations.len() < MOST_CITATIONS) else { return };
            if let Some((passage, quote)) = node.stored_fact().and_then(|fact| fact.quote(node)) {
                citations.extend(passage.citation(quote));
            } else if node.kind() == NodeKind::Passage {
                citations.extend(node.citation(node.stored_text().into_owned()));
            } else if node.kind() != NodeKind::Source {
                above.extend(node.inputs().filter(|(_, how)| how.is_citation()).map(|(input, _)| input.id()));
            }
        });
        citations
    }

    fn citation(self, quote: String) -> Option<Citation> {
        let source = self.source()?;
        Some(Citation {
            source: source.id.to_string(),
            quote,
            title: source.title.as_deref().map(Into::into),
            heading: self.stored_heading().map(Into::into),
            url: source.url.as_deref().map(Into::into),
        })
    }

    /// Breadth first from this node. `visit` is called once a node, and names the nodes to go on to.
    fn walk_up(self, mut visit: impl FnMut(NodeId, &mut Vec<NodeId>)) {
        let (mut queue, mut seen, mut next) = (vec![self.id()], foldhash::HashSet::default(), 0);
        while let Some(&node) = queue.get(next) {
            if seen.insert(node) {
                visit(node, &mut queue);
            }
            next += 1;
        }
    }
}
