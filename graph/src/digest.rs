//! Summaries and patterns, as consolidation stores them.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::{MemoryKind, Node, Time, View};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Digest {
    pub kind: MemoryKind,
    pub text: Box<str>,
    pub occurred_at: Time,
}

impl Digest {
    pub fn kind(&self) -> MemoryKind {
        self.kind
    }

    pub(crate) fn text<'v>(&'v self, _node: Node<'v>) -> Cow<'v, str> {
        Cow::Borrowed(&self.text)
    }

    pub(crate) fn occurred_at(&self) -> Time {
        self.occurred_at
    }

    /// Whether a reader who may see all its inputs gets it.
    pub(crate) fn is_listed(&self, _view: &View<'_>) -> bool {
        true
    }
}
