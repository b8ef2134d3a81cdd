//! Retention periods: erasing old sources and removing old receipts.

use std::collections::{BTreeMap, HashSet};

use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::holds;
use crate::ledger::ReceiptScan;
use crate::receipt::Receipt;
use crate::{Draft, Error, NodeId, Records, Result, Store, System, Unfiltered};

const RETENTION: &str = "retention";
/// A thousand years.
const MOST_DAYS: u32 = 365_000;
const RECEIPTS_AT_ONCE: usize = 10_000;

/// How long things are kept, in days. What is not named is kept for ever.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Retention {
    /// By collection, counted from a source's `occurred_at`.
    pub collections: BTreeMap<String, u32>,
    /// For receipts and manifests.
    pub receipts: Option<u32>,
}

impl Retention {
    pub fn of(records: &Records) -> Result<Self> {
        Ok(records.get(RETENTION)?.unwrap_or_default())
    }

    pub fn put(&self, draft: &mut Draft) -> Result<()> {
        if !self.collections.values().chain(&self.receipts).all(|days| (1..=MOST_DAYS).contains(days)) {
            return Err(Error::Invalid(format!("a retention period is between 1 and {MOST_DAYS} days")));
        }
        draft.put_record(RETENTION, self)
    }

    /// The sources whose time is up: those that may go, and those that a hold keeps.
    pub fn expired(view: &Unfiltered, now: DateTime<Utc>) -> Result<(Vec<NodeId>, Vec<NodeId>)> {
        let (Self { collections, .. }, protected) = (Self::of(view.records())?, holds::protected(view)?);
        let expired = view.sources().filter(|source| {
            let days = source.collection().and_then(|name| collections.get(name));
            days.is_some_and(|&days| source.occurred_at() < now - TimeDelta::days(days.into()))
        });
        Ok(expired.map(|source| source.id()).partition(|source| !protected.contains_key(source)))
    }
}

impl Store {
    /// Removes the receipts whose time is up, but for those of `open` runs and of what is held. Returns how many.
    pub fn expire_receipts(&self, system: &System, open: &HashSet<String>, dry_run: bool) -> Result<usize> {
        let snapshot = self.snapshot()?;
        let view = snapshot.unfiltered(system);
        let Some(days) = Retention::of(view.records())?.receipts else { return Ok(0) };
        let (before, held) = (Utc::now() - TimeDelta::days(days.into()), view.descendants(&holds::held(&view)?));
        // A run's next write inherits from its receipts.
        let is_needed = |receipt: &Receipt| {
            receipt.run.as_deref().is_some_and(|run| open.contains(run))
                || receipt.nodes.iter().any(|node| held.binary_search(node).is_ok())
        };
        let (mut after, mut removed) = (0, 0);
        loop {
            let mut page = self.receipts().scan(ReceiptScan::All, after, RECEIPTS_AT_ONCE)?;
            // The newest receipt always stays, so that a restored store goes on numbering from it.
            page.pop();
            let Some(last) = page.last().filter(|_| page.iter().any(|receipt| receipt.time() < before)) else {
                return Ok(removed);
            };
            after = last.number;
            page.retain(|receipt| receipt.time() < before && !is_needed(receipt));
            removed += page.len();
            if !dry_run {
                self.ledger(system).remove_receipts(&page)?;
            }
        }
    }
}
