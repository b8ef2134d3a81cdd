//! A recall request and its answer.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use stemma_graph::{Error, Result, Status};
use stemma_knowledge::{Memory, MemoryKind, When};
use utoipa::ToSchema;

pub const MOST_RESULTS: usize = 1_000;
pub const MOST_QUERY_CHARACTERS: usize = 32_768;
const MOST_FILTER_ENTRIES: usize = 10_000;

/// A question, and what may answer it. A filter that is an empty list matches nothing.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Search {
    /// Plain text, never syntax: a question, a sentence or keywords. 32,768 characters at most.
    pub query: String,
    /// How many memories to return, from 1 to 1,000. The default is 10.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<usize>,
    /// Only these kinds. Where passages are allowed, the facts extracted from one are listed within it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kinds: Option<Vec<MemoryKind>>,
    /// Only memories that quote a source in one of these collections.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub collections: Option<Vec<String>>,
    /// Only memories about one of these entities, such as `supplier:acme`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub entities: Option<Vec<String>>,
    /// Also facts that were superseded or refuted.
    #[serde(default)]
    pub include_archived: bool,
    /// Only what had happened by this time, with each fact as it stood then.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub as_of: Option<DateTime<Utc>>,
    /// Only what the store had learned by this time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub known_at: Option<DateTime<Utc>>,
    /// The moment from which "last week" is counted. It filters nothing. The default is `as_of`, or the present.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub now: Option<DateTime<Utc>>,
    #[serde(default)]
    pub effort: Effort,
    /// Show what each score is made of.
    #[serde(default)]
    pub explain: bool,
    /// Rank without these signals, to see what they do.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub without: Vec<Signal>,
    /// The run that this read is part of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<String>,
}

/// `fast` takes milliseconds. `deep` also has a cross-encoder read the best candidates, in tenths of a second.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Effort {
    #[default]
    Fast,
    Deep,
}

/// One of the things that a score is made of.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Signal {
    /// The query's words in the memory itself, its title and its heading.
    Words,
    /// How near its embedding is to the query's.
    Meaning,
    /// The query's words in the messages or passages right beside it.
    Nearby,
    /// How much the stretch of conversation around it is about the query.
    Topic,
    /// It follows a question that matches.
    Reply,
    /// The query names who said it.
    Speaker,
    /// The query names when it was said, or asks for the latest.
    Date,
    /// Its words include another name of an entity in the query, or the name of a linked one.
    Entities,
    /// It is long enough to say something.
    Substance,
    /// It is verified, or on the contrary a guess, superseded or a mere digest.
    Standing,
    /// The cross-encoder's opinion, in deep recall.
    Reranker,
}

impl Search {
    pub fn new(query: impl Into<String>) -> Self {
        Self { query: query.into(), ..Self::default() }
    }

    pub(crate) fn check(&self) -> Result<()> {
        Error::check_limit("query", self.query.chars().count(), MOST_QUERY_CHARACTERS, "characters")?;
        for (field, list) in [("collections", &self.collections), ("entities", &self.entities)] {
            Error::check_limit(field, list.as_ref().map_or(0, Vec::len), MOST_FILTER_ENTRIES, "entries")?;
        }
        if !(1..=MOST_RESULTS).contains(&self.limit()) {
            return Err(Error::Invalid(format!("limit: must be from 1 to {MOST_RESULTS}")));
        }
        Ok(())
    }

    pub(crate) fn limit(&self) -> usize {
        self.limit.unwrap_or(10)
    }

    pub(crate) fn when(&self) -> When {
        When { as_of: self.as_of, known_at: self.known_at }
    }

    pub(crate) fn uses(&self, signal: Signal) -> bool {
        !self.without.contains(&signal)
    }

    pub(crate) fn allows(&self, kind: MemoryKind) -> bool {
        self.kinds.as_ref().is_none_or(|kinds| kinds.contains(&kind))
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Found {
    /// The best first.
    pub memories: Vec<Recalled>,
    /// Why the ranking may be worse than usual, such as a model that is not ready.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<String>,
}

/// One thing said. Where several sources say it in the same words, `sources` and `citations` have them all.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Recalled {
    #[serde(flatten)]
    pub memory: Memory,
    /// For a passage: the facts extracted from it that bear on the query.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub facts: Vec<FoldedFact>,
    /// For a passage: something that it says on the query has since been superseded or refuted.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub outdated: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub explanation: Option<Explanation>,
}

/// A fact in brief. `GET /v1/memories/{id}` has the rest.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct FoldedFact {
    pub id: String,
    pub text: String,
    pub status: Status,
    pub archived: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Explanation {
    /// What each signal added. They sum to the score.
    pub signals: BTreeMap<Signal, f32>,
    /// The query's words that it holds, and the entities that it names.
    pub matched: Vec<String>,
    /// How near its meaning is, from 0 for unrelated to 1 for the same, if it is among the nearest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub similarity: Option<f32>,
}
