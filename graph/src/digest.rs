//! Summaries and patterns, as consolidation stores them.

use chrono::Datelike;

use crate::{Node, Time};

/// A summary or a pattern. Its inputs all have one label, and its text depends on nothing else.
#[derive(Debug, Clone, PartialEq)]
pub struct Digest {
    pub topic: Topic,
    pub text: Box<str>,
    /// That of the latest thing in it.
    pub occurred_at: Time,
}

/// What a digest is about.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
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
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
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

impl Node<'_> {
    /// Whether it is a digest of something that recurs, as opposed to a summary.
    pub fn is_pattern(self) -> bool {
        self.stored_digest().is_some_and(|digest| matches!(digest.topic, Topic::Recurrence(_)))
    }
}
