//! What may be sent to the model, and how much may be spent on it.

use chrono::{NaiveDate, Utc};
use serde::{Deserialize, Serialize};
use stemma_graph::source::MOST_ID_BYTES;
use stemma_graph::{Draft, Error, Node, Records, Result, check_id};
use utoipa::ToSchema;

const POLICY: &str = "consolidation/policy";
const SPEND: &str = "consolidation/spend";

/// A few thousand chat messages: enough to try it, and too little for a surprising bill.
const DAILY_TOKENS: u64 = 1_000_000;
const MOST_COLLECTIONS: usize = 10_000;

/// An admin's choice of what the language model may read.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ModelPolicy {
    /// The collections whose text may be sent to it. None, by default.
    pub collections: Vec<String>,
    /// The most tokens, prompts and answers together, that it may use in a UTC day.
    pub daily_tokens: u64,
}

impl Default for ModelPolicy {
    fn default() -> Self {
        Self { collections: Vec::new(), daily_tokens: DAILY_TOKENS }
    }
}

impl ModelPolicy {
    pub fn of(records: &Records) -> Result<Self> {
        Ok(records.get(POLICY)?.unwrap_or_default())
    }

    pub fn store(&self, draft: &mut Draft<'_>) -> Result<()> {
        Error::check_limit("collections", self.collections.len(), MOST_COLLECTIONS, "entries")?;
        self.collections.iter().try_for_each(|name| check_id("collections", name, MOST_ID_BYTES))?;
        draft.put_record(POLICY, self)
    }

    /// A text that derives from another collection may repeat it, so every source above it must be allowed too.
    pub(super) fn may_send(&self, passage: Node) -> bool {
        let allowed =
            |node: Node| node.collection().is_some_and(|name| self.collections.iter().any(|listed| listed == name));
        allowed(passage) && passage.sources().into_iter().all(allowed)
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Spend {
    day: NaiveDate,
    pub tokens: u64,
}

impl Spend {
    pub fn today(records: &Records) -> Result<Self> {
        let day = Utc::now().date_naive();
        Ok(records.get::<Self>(SPEND)?.filter(|spend| spend.day == day).unwrap_or(Self { day, tokens: 0 }))
    }

    /// The day to which `tokens` were booked, or else the cap that they would pass.
    pub fn reserve(draft: &mut Draft<'_>, tokens: u64) -> Result<Result<NaiveDate, u64>> {
        let (spend, cap) = (Self::today(draft.records())?, ModelPolicy::of(draft.records())?.daily_tokens);
        match spend.tokens.saturating_add(tokens) {
            tokens if tokens > cap => Ok(Err(cap)),
            tokens => draft.put_record(SPEND, &Self { tokens, ..spend }).map(|()| Ok(spend.day)),
        }
    }

    /// Replaces a reservation with what was really spent.
    pub fn settle(draft: &mut Draft<'_>, day: NaiveDate, reserved: u64, spent: u64) -> Result<()> {
        let spend = Self::today(draft.records())?;
        let others = if spend.day == day { spend.tokens.saturating_sub(reserved) } else { spend.tokens };
        draft.put_record(SPEND, &Self { tokens: others.saturating_add(spent), ..spend })
    }
}
