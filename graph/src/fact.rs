//! Facts: written, extracted, or the value of a field.

use std::borrow::Cow;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::source::Stretch;
use crate::{Node, PrincipalId, Time};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// A guess.
    Speculative,
    /// Someone said so.
    Stated,
    /// The organization's long-term memory.
    Verified,
    /// Contradicted, and unresolved.
    Disputed,
    /// Shown false.
    Refuted,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Fact {
    pub text: Box<str>,
    /// The status that it was written with.
    pub status: Status,
    pub speaker: Option<PrincipalId>,
    pub qualifier: Option<Box<str>>,
    /// `None`: the time of the source that it quotes.
    pub occurred_at: Option<Time>,
    /// Where its verbatim quote lies in the passage that is its first input.
    pub quote: Option<Stretch>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Verdict {
    pub confirms: bool,
    pub by: PrincipalId,
}

/// The two times from which a question looks at facts. `None` is the present.
#[derive(Debug, Clone, Copy, Default)]
pub struct When {
    pub as_of: Option<DateTime<Utc>>,
    pub known_at: Option<DateTime<Utc>>,
}

/// Where a fact stands for one reader.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Standing {
    pub status: Status,
    pub archived: bool,
}

impl Fact {
    pub(crate) fn text<'v>(&'v self, _node: Node<'v>) -> Cow<'v, str> {
        Cow::Borrowed(&self.text)
    }

    pub(crate) fn occurred_at(&self, node: Node<'_>) -> Option<Time> {
        self.occurred_at.or_else(|| Some(node.quoted()?.source()?.occurred_at))
    }

    /// The passage that it quotes, and the words.
    pub(crate) fn quote<'v>(&self, node: Node<'v>) -> Option<(Node<'v>, String)> {
        let (quote, passage) = (self.quote?, node.quoted()?);
        Some((passage, quote.of(&passage.text()).to_owned()))
    }
}

impl Node<'_> {
    /// `None` unless this is a fact.
    pub fn standing(self, _when: When) -> Option<Standing> {
        self.fact().map(|fact| Standing { status: fact.status, archived: false })
    }
}
