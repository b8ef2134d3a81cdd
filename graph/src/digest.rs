//! Summaries and patterns, as consolidation stores them.

mod review;
pub mod wording;

use std::borrow::Cow;

use chrono::Datelike;
use serde::{Deserialize, Serialize};

pub use self::review::Orphan;
use crate::{MemoryKind, Node, Relation, Time, View};

/// A summary or a pattern. Its inputs all have one label, and its text depends on nothing else.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Digest {
    pub topic: Topic,
    pub text: Box<str>,
    /// That of the latest thing in it.
    pub occurred_at: Time,
}

/// What a digest is about. Stored by position: new variants go last.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Topic {
    /// What was said where these folded words appear. Which entity they name, if any, depends on the reader.
    Mention {
        words: Box<str>,
        month: Month,
    },
    Collection {
        name: Box<str>,
        month: Month,
    },
    /// Something that happens again and again, known by a hash of its subject and its kind.
    Recurrence([u8; 16]),
}

/// A calendar month.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Month {
    pub year: i32,
    /// From 1.
    pub number: u32,
}

impl Month {
    /// At the time's own offset, so it is the same on every server.
    pub fn of(time: Time) -> Self {
        Self { year: time.year(), number: time.month() }
    }
}

impl Digest {
    pub fn kind(&self) -> MemoryKind {
        match self.topic {
            Topic::Mention { .. } | Topic::Collection { .. } => MemoryKind::Summary,
            Topic::Recurrence(_) => MemoryKind::Pattern,
        }
    }

    pub(crate) fn text<'v>(&'v self, _node: Node<'v>) -> Cow<'v, str> {
        Cow::Borrowed(&self.text)
    }

    pub(crate) fn occurred_at(&self) -> Time {
        self.occurred_at
    }

    /// Whether a reader who may see all its inputs gets it. That there is a summary of some words tells that they
    /// are a name, so it is only for those who know that name.
    pub(crate) fn is_listed(&self, view: &View<'_>) -> bool {
        match &self.topic {
            Topic::Mention { words, .. } => !view.entities_named(words).is_empty(),
            Topic::Collection { .. } | Topic::Recurrence(_) => true,
        }
    }
}

impl Node<'_> {
    /// Whether this source only repeats another's words, as the quoted part of a mail does. It says nothing new.
    pub fn is_quotation(self) -> bool {
        let mut inputs = self.view.snapshot.graph.inputs(self.id());
        self.source().is_some_and(|source| source.author.is_none()) && inputs.any(|i| i.relation == Relation::Tethered)
    }
}
