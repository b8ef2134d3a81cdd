//! What the graph is made of: nodes, and the inputs that tie each to what it came from.

use std::sync::Arc;

use crate::digest::Digest;
use crate::fact::{Fact, Verdict};
use crate::source::Source;
use crate::{Audience, Data, NodeId, PrincipalId, Reading, Time};

/// How a node depends on one of its inputs. Revoking or erasing the input hides the node under every relation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Relation {
    /// Hidden when the input is unreadable or edited away. A passage cites its source.
    Cites,
    /// The writer had been given the input. Hidden when it is unreadable, but not when it is edited away.
    Saw,
    /// A release or a quotation, which has readers of its own.
    Tethered,
    /// As `Cites`, on a source, and also hidden once that source's author, time or `authoritative` changes.
    Describes,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Input {
    pub node: NodeId,
    pub relation: Relation,
}

impl Relation {
    pub fn of(self, node: NodeId) -> Input {
        Input { node, relation: self }
    }

    /// Whether the node rests on the input's very words.
    pub fn is_citation(self) -> bool {
        matches!(self, Self::Cites | Self::Describes)
    }
}

/// A node that never changes once it is written.
#[derive(Debug, Clone)]
pub enum Derived {
    /// What erasure leaves of any of the others.
    Erased,
    Fact(Arc<Fact>),
    Verdict(Arc<Verdict>),
    Digest(Arc<Digest>),
    Note(Arc<Note>),
    Reading(Arc<Reading>),
    /// All that a run had been given at some moment.
    Context,
}

/// Derived text that recall does not search, such as an artifact, a run's hypothesis or a merge statement.
#[derive(Debug, Clone)]
pub struct Note {
    /// What it is, as lineage shows it: `artifact`, `hypothesis`, …
    pub kind: String,
    pub text: String,
    /// Whatever else its kind needs.
    pub data: Option<Data>,
    pub by: Option<PrincipalId>,
    pub run: Option<String>,
    pub occurred_at: Time,
}

#[derive(Debug, Clone)]
pub(crate) enum Body {
    Source(Arc<Source>),
    /// The passage at `place` in its source's present text.
    Passage {
        source: NodeId,
        place: u32,
    },
    /// A passage that was edited away, with its source. It comes back if its words do.
    FormerPassage(Arc<(NodeId, Box<str>)>),
    Audience(Arc<Audience>),
    Derived(Derived),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum NodeKind {
    Source,
    Passage,
    Fact,
    Verdict,
    /// A summary or a pattern.
    Digest,
    Note,
    /// A manifest or another read, as an input: it stands for its items.
    Reading,
    /// All that a run had been given when something was written in it.
    Context,
    /// Keeps something that was written in a run for that run's audience.
    Audience,
    Erased,
}

impl NodeKind {
    /// Whether recall can return it.
    pub fn is_memory(self) -> bool {
        matches!(self, Self::Passage | Self::Fact | Self::Digest)
    }
}

impl Body {
    #[inline]
    pub fn kind(&self) -> NodeKind {
        match self {
            Self::Source(_) => NodeKind::Source,
            Self::Passage { .. } | Self::FormerPassage(_) => NodeKind::Passage,
            Self::Audience(_) => NodeKind::Audience,
            Self::Derived(Derived::Fact(_)) => NodeKind::Fact,
            Self::Derived(Derived::Verdict(_)) => NodeKind::Verdict,
            Self::Derived(Derived::Digest(_)) => NodeKind::Digest,
            Self::Derived(Derived::Note(_)) => NodeKind::Note,
            Self::Derived(Derived::Reading(_)) => NodeKind::Reading,
            Self::Derived(Derived::Context) => NodeKind::Context,
            Self::Derived(Derived::Erased) => NodeKind::Erased,
        }
    }
}
