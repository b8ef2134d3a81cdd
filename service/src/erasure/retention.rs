//! Retention periods: erasing old sources and removing old receipts.

use std::collections::BTreeMap;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use stemma_graph::erasure::Targets;
use stemma_graph::ledger::ReceiptScan;
use stemma_graph::receipt::Receipt;
use stemma_graph::{Error, NodeId, Result, Scope, Snapshot, View};
use stemma_runs::{Journal, RunStatus};
use utoipa::ToSchema;

use super::{Mandate, Order, holds};
use crate::{Caller, Service};

const RETENTION: &str = "retention";
/// A thousand years.
const MOST_DAYS: u32 = 365_000;
/// Each erasure rewrites the ledger's file and the index, so expiries are gathered for a day.
const SWEEP_EVERY: Duration = Duration::from_secs(24 * 60 * 60);
/// So that a server which is restarted daily still sweeps.
const FIRST_SWEEP_AFTER: Duration = Duration::from_secs(10 * 60);
/// How soon a file of withdrawals that could not be written is tried again.
const TICK: Duration = Duration::from_secs(10);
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

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Sweep {
    /// Only count.
    pub dry_run: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct Swept {
    /// How many sources had expired, and were erased.
    pub sources: usize,
    /// How many more stay because of a legal hold.
    pub held: usize,
    pub receipts: usize,
}

/// Proof that retention is what asks.
#[derive(Clone, Copy)]
pub(crate) struct Expiry(());

/// Its thread ends when this is dropped. It is not joined, as the thread may be the one that drops it.
#[derive(Default)]
pub(super) struct Sweeper(OnceLock<Sender<()>>);

impl Sweeper {
    pub fn start(&self, service: &Arc<Service>) -> Result<()> {
        let (service, (alive, ended)) = (Arc::downgrade(service), channel());
        self.0.get_or_init(|| alive);
        std::thread::Builder::new().name("retention".into()).spawn(move || {
            let mut due = Instant::now() + FIRST_SWEEP_AFTER;
            while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout)
                && let Some(service) = service.upgrade()
            {
                if service.backup.is_behind() {
                    service.keep_withdrawals();
                }
                if Instant::now() >= due {
                    let swept =
                        service.expire(None, false).inspect_err(|error| tracing::error!(%error, "retention failed"));
                    due = Instant::now() + if swept.is_ok() { SWEEP_EVERY } else { FIRST_SWEEP_AFTER };
                }
            }
        })?;
        Ok(())
    }
}

impl Retention {
    fn of(snapshot: &Snapshot) -> Result<Self> {
        Ok(snapshot.records().get(RETENTION)?.unwrap_or_default())
    }

    /// The sources whose time is up: those that may go, and those that a hold keeps.
    fn expired(view: &View, now: DateTime<Utc>) -> Result<(Vec<NodeId>, Vec<NodeId>)> {
        let (Self { collections, .. }, protected) = (Self::of(view.snapshot())?, holds::protected(view)?);
        let expired = view.sources().filter(|source| {
            let days = source.collection().and_then(|name| collections.get(name));
            days.is_some_and(|&days| source.occurred_at() < now - TimeDelta::days(days.into()))
        });
        Ok(expired.map(|source| source.id()).partition(|source| !protected.contains_key(source)))
    }
}

impl Service {
    pub fn retention(&self, caller: &Caller) -> Result<Retention> {
        caller.require(Scope::Admin)?;
        Retention::of(&*self.store.snapshot()?)
    }

    pub fn set_retention(&self, caller: &Caller, retention: Retention) -> Result<Retention> {
        caller.require(Scope::Admin)?;
        if !retention.collections.values().chain(&retention.receipts).all(|days| (1..=MOST_DAYS).contains(days)) {
            return Err(Error::Invalid(format!("a retention period is between 1 and {MOST_DAYS} days")));
        }
        self.store.write(|draft| draft.put_record(RETENTION, &retention)).map(|()| retention)
    }

    /// Does now what a server does once a day.
    pub fn sweep(&self, caller: &Caller, sweep: Sweep) -> Result<Swept> {
        caller.require(Scope::Admin)?;
        self.expire(Some(caller), sweep.dry_run)
    }

    fn expire(&self, caller: Option<&Caller>, dry_run: bool) -> Result<Swept> {
        let (snapshot, now) = (self.store.snapshot()?, Utc::now());
        let view = self.retention_view(Expiry(()), &snapshot);
        let (expired, held) = Retention::expired(&view, now)?;
        if !dry_run && !expired.is_empty() {
            let mandate = caller.map_or(Mandate::Retention(Expiry(())), Mandate::Admin);
            let order = Order { mandate, reason: "The retention period ran out", dry_run };
            self.carry_out(order, |view| {
                Ok(Targets { nodes: Retention::expired(view, now)?.0, ..Targets::default() })
            })?;
        }
        let receipts = match Retention::of(&snapshot)?.receipts {
            Some(days) => self.expire_receipts(&view, now - TimeDelta::days(days.into()), dry_run)?,
            None => 0,
        };
        Ok(Swept { sources: expired.len(), held: held.len(), receipts })
    }

    fn expire_receipts(&self, view: &View, before: DateTime<Utc>, dry_run: bool) -> Result<usize> {
        let (snapshot, held) = (view.snapshot(), view.descendants(&holds::held(view)?));
        let runs = Journal::summaries(snapshot, "").collect::<Result<Vec<_>>>()?;
        let open = runs.iter().filter(|run| run.status == RunStatus::Open).map(|run| run.id.as_str());
        let open: foldhash::HashSet<&str> = open.collect();
        // A run's next write inherits from its receipts.
        let is_needed = |receipt: &Receipt| {
            receipt.run.as_deref().is_some_and(|run| open.contains(run))
                || receipt.nodes.iter().any(|node| held.binary_search(node).is_ok())
        };
        let (mut after, mut removed) = (0, 0);
        loop {
            let mut page = self.store.receipts().scan(ReceiptScan::All, after, RECEIPTS_AT_ONCE)?;
            // The newest receipt always stays, so that a restored store goes on numbering from it.
            page.pop();
            let Some(last) = page.last().filter(|_| page.iter().any(|receipt| receipt.at < before)) else {
                return Ok(removed);
            };
            after = last.number;
            page.retain(|receipt| receipt.at < before && !is_needed(receipt));
            removed += page.len();
            if !dry_run {
                self.store.ledger(self.system_behind(view)?).remove_receipts(&page)?;
            }
        }
    }
}
