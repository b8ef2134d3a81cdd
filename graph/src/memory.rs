//! A memory as a reader is given it, with the sources that it rests on.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::fact::When;
use crate::{Node, NodeId, NodeKind, Relation, Status, Time};

const MOST_CITATIONS: usize = 100;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum MemoryKind {
    Passage,
    Fact,
    Summary,
    Pattern,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Memory {
    pub id: String,
    pub kind: MemoryKind,
    pub text: String,
    /// Facts only.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<Status>,
    /// Who said it: a fact's speaker, or the author of a passage's source.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub speaker: Option<String>,
    /// The words that make a fact a guess, such as "I think".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub qualifier: Option<String>,
    #[schema(value_type = String, format = DateTime)]
    pub occurred_at: Time,
    /// The entities that it is about, for this reader.
    pub entities: Vec<String>,
    /// The sources that it rests on, however far up: the quoted one first, 100 at most.
    pub sources: Vec<String>,
    pub source_count: usize,
    /// The words that it rests on, 100 quotations at most.
    pub citations: Vec<Citation>,
    /// Superseded or refuted, for this reader.
    pub archived: bool,
    /// How well it answers the query. Only in recall and manifests.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score: Option<f64>,
}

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
    pub fn memory_kind(self) -> Option<MemoryKind> {
        match self.kind() {
            NodeKind::Passage => Some(MemoryKind::Passage),
            NodeKind::Fact => Some(MemoryKind::Fact),
            _ => self.digest().map(|digest| digest.kind()),
        }
    }

    /// This node as the reader is given it, which goes on the read's receipt. `None` if it is not a memory.
    pub fn memory(self, when: When) -> Option<Memory> {
        let kind = self.memory_kind()?;
        let (fact, standing) = (self.fact(), self.standing(when));
        let speaker = fact.map_or_else(|| self.source()?.author, |fact| fact.speaker);
        let (sources, source_count) = self.show().listed_sources();
        Some(Memory {
            id: self.public_id(),
            kind,
            text: self.text().into_owned(),
            status: standing.map(|standing| standing.status),
            speaker: speaker.map(|speaker| self.view.directory().get(speaker).id.clone()),
            qualifier: fact.and_then(|fact| fact.qualifier.as_deref()).map(Into::into),
            occurred_at: self.occurred_at(),
            entities: self.entities(),
            sources,
            source_count,
            citations: self.citations(),
            archived: standing.is_some_and(|standing| standing.archived),
            score: None,
        })
    }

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
        self.walk_up(|node, above| {
            let Some(node) = self.view.reach(node).filter(|_| citations.len() < MOST_CITATIONS) else { return };
            if let Some((passage, quote)) = node.fact().and_then(|fact| fact.quote(node)) {
                citations.extend(passage.citation(quote));
            } else if node.kind() == NodeKind::Passage {
                citations.extend(node.citation(node.text().into_owned()));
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
            heading: self.heading().map(Into::into),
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
