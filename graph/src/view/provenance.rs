//! What a node is, and who wrote it where. None of it is the node's words, so none of it goes on the receipt.

use crate::fact::Fact;
use crate::node::Body;
use crate::source::{DATASETS, JOBS};
use crate::{Derived, Node, NodeKind, Note, PrincipalId, SourceKind};

impl<'v> Node<'v> {
    /// What lineage and audits call it. Empty for the nodes that only tie others together.
    pub fn kind_name(self) -> &'v str {
        match self.kind() {
            NodeKind::Source => match self.source().filter(|source| source.kind == SourceKind::Event) {
                Some(source) if source.id.starts_with(DATASETS) => "dataset",
                Some(source) if source.id.starts_with(JOBS) => "job",
                _ => "source",
            },
            NodeKind::Passage => "passage",
            NodeKind::Fact => "fact",
            NodeKind::Verdict => "verdict",
            NodeKind::Digest if self.is_pattern() => "pattern",
            NodeKind::Digest => "summary",
            NodeKind::Note => self.stored_note().map_or("note", |note| &note.kind),
            NodeKind::Reading | NodeKind::Context | NodeKind::Audience | NodeKind::Erased => "",
        }
    }

    /// Its author, speaker or verifier.
    pub fn speaker(self) -> Option<PrincipalId> {
        (self.source().and_then(|source| source.author))
            .or_else(|| self.stored_fact()?.speaker)
            .or_else(|| self.stored_note()?.by)
            .or_else(|| Some(self.stored_verdict()?.by))
    }

    /// The run in which it was written.
    pub fn run(self) -> Option<&'v str> {
        let confined = || self.inputs().find_map(|(input, _)| input.audience()).map(|audience| audience.run.as_str());
        self.stored_note().and_then(|note| note.run.as_deref()).or_else(confined)
    }

    /// Whether it is a fact in someone's words, as opposed to a field value or a merge.
    pub fn is_spoken_fact(self) -> bool {
        self.stored_fact().is_some_and(Fact::is_spoken)
    }

    pub(super) fn stored_note(self) -> Option<&'v Note> {
        if let Body::Derived(Derived::Note(note)) = self.body() { Some(note) } else { None }
    }
}
