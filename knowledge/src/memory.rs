//! A memory as a reader is given it, with the sources that it rests on.

use easy_ext::ext;
use serde::{Deserialize, Serialize};
use stemma_graph::{Citation, Node, NodeKind, Status, Time};
use utoipa::ToSchema;

use crate::When;
use crate::prelude::*;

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

#[ext(NodeMemory)]
pub impl Node<'_> {
    fn memory_kind(self) -> Option<MemoryKind> {
        match self.kind() {
            NodeKind::Passage => Some(MemoryKind::Passage),
            NodeKind::Fact => Some(MemoryKind::Fact),
            NodeKind::Digest if self.is_pattern() => Some(MemoryKind::Pattern),
            NodeKind::Digest => Some(MemoryKind::Summary),
            _ => None,
        }
    }

    /// This node as the reader is given it, which goes on the read's receipt. `None` if it is not a memory.
    fn memory(self, when: When) -> Option<Memory> {
        let kind = self.memory_kind()?;
        let (fact, standing) = (self.fact(), self.standing(when));
        let speaker = fact.map_or_else(|| self.source()?.author, |fact| fact.speaker);
        let (sources, source_count) = self.listed_sources();
        Some(Memory {
            id: self.public_id(),
            kind,
            text: self.text().into_owned(),
            status: standing.map(|standing| standing.status),
            speaker: speaker.map(|speaker| self.view().directory().get(speaker).id.clone()),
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
}
