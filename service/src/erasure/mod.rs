//! Erasing sources and redacting passages, with a receipt that can be checked against the chain.

mod holds;
mod person;
mod retention;

use std::sync::Arc;

use chrono::{DateTime, Utc};
use parking_lot::{Mutex, MutexGuard};
use serde::{Deserialize, Serialize};
use stemma_graph::erasure::{Reapplied, Targets, Withdrawals};
use stemma_graph::{Draft, Error, IdKind, NodeKind, Record, Result, Scope, Snapshot, View};
use utoipa::ToSchema;

pub use self::holds::{Hold, HoldList, NewHold};
pub use self::person::{PersonData, PersonErasure, PersonItem, PersonQuery};
pub(crate) use self::retention::Expiry;
pub use self::retention::{Retention, Sweep, Swept};
use super::oversight::Overseer;
use super::revocations::{Impact, Withdrawal, check_reason};
use super::{Caller, Parts, Service, runs};

const ERASURES: &str = "erasure/";
const MOST_MEMORIES: usize = 100_000;

pub(crate) struct State {
    purging: Mutex<()>,
    sweeper: retention::Sweeper,
}

impl State {
    pub fn start(_: &Parts) -> Result<Self> {
        Ok(Self { purging: Mutex::default(), sweeper: retention::Sweeper::default() })
    }
}

/// Called once the service is assembled, before it answers anything.
pub(crate) fn resume(service: &Arc<Service>) -> Result<()> {
    service.store.write(stemma_lineage::note_version)?;
    if service.store.snapshot().map(|snapshot| snapshot.purged_through() < snapshot.latest_erasure())? {
        tracing::info!("finishing an erasure that was interrupted");
        drop(service.finish_erasures()?);
    }
    service.catch_up_withdrawals()?;
    if service.config.serving {
        service.erasure.sweeper.start(service)?;
    }
    Ok(())
}

/// Passages and other memories to erase. A passage's source stays, with `[redacted]` in its place.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Redaction {
    pub memories: Vec<String>,
    #[serde(default)]
    pub reason: String,
    /// Only report what it would touch.
    #[serde(default)]
    pub dry_run: bool,
}

/// An erasure, as the ledger keeps it.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ErasureRecord {
    pub at: DateTime<Utc>,
    /// None for the root key, and for a retention period that ran out.
    pub by: Option<String>,
    pub reason: String,
    /// The person whose data it was.
    pub person: Option<String>,
    pub sources: usize,
    /// How many sources stayed, with words taken out.
    pub redacted: usize,
    pub memories: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ErasureReceipt {
    pub id: String,
    #[serde(flatten)]
    pub record: ErasureRecord,
    /// The ledger entry that made it.
    pub revision: u64,
    /// That entry's hash in the chain.
    pub hash: String,
    /// Whether the bytes are gone.
    pub complete: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Erased {
    #[serde(flatten)]
    pub impact: Impact,
    /// How many sources stay, with words taken out.
    pub redacted: usize,
    /// None in a dry run.
    pub receipt: Option<ErasureReceipt>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ErasureList {
    /// Oldest first.
    pub erasures: Vec<ErasureReceipt>,
}

#[derive(Clone, Copy)]
enum Mandate<'a> {
    Admin(&'a Caller),
    Retention(Expiry),
}

/// Who erases, and why.
#[derive(Clone, Copy)]
struct Order<'a> {
    mandate: Mandate<'a>,
    reason: &'a str,
    dry_run: bool,
}

impl Service {
    /// Answers when the bytes are gone.
    pub fn erase(&self, caller: &Caller, withdrawal: Withdrawal) -> Result<Erased> {
        let order = Order { mandate: Mandate::Admin(caller), reason: &withdrawal.reason, dry_run: withdrawal.dry_run };
        self.carry_out(order, |view| {
            let selector = withdrawal.selector(view)?;
            Ok(Targets { nodes: view.select(&selector), arrivals: Some(selector), ..Targets::default() })
        })
    }

    pub fn redact(&self, caller: &Caller, redaction: Redaction) -> Result<Erased> {
        let order = Order { mandate: Mandate::Admin(caller), reason: &redaction.reason, dry_run: redaction.dry_run };
        self.carry_out(order, |view| {
            Error::check_limit("memories", redaction.memories.len(), MOST_MEMORIES, "entries")?;
            let node = |id: &String| {
                let found = view.find(id).filter(|node| node.kind().is_memory() || node.kind() == NodeKind::Note);
                found.map(|node| node.id()).ok_or_else(|| Error::not_found("memory", id))
            };
            Ok(Targets { nodes: redaction.memories.iter().map(node).collect::<Result<_>>()?, ..Targets::default() })
        })
    }

    pub fn erasures(&self, caller: &Caller) -> Result<ErasureList> {
        caller.require_any(&[Scope::Admin, Scope::Audit])?;
        let snapshot = self.store.snapshot()?;
        let receipts =
            snapshot.records().under(ERASURES, "").map(|(_, record)| self.erasure_receipt(&snapshot, record));
        Ok(ErasureList { erasures: receipts.collect::<Result<_>>()? })
    }

    /// Completes every erasure so far. No other starts its purge on this node until the guard is dropped.
    pub(crate) fn finish_erasures(&self) -> Result<MutexGuard<'_, ()>> {
        let purging = self.erasure.purging.lock();
        self.purge()?;
        Ok(purging)
    }

    fn carry_out(&self, order: Order, choose: impl Fn(&View) -> Result<Targets>) -> Result<Erased> {
        let plan = |snapshot: &Snapshot| {
            let view = match order.mandate {
                Mandate::Admin(caller) => self.oversee(caller, Overseer::Admin, snapshot)?,
                Mandate::Retention(expiry) => self.retention_view(expiry, snapshot),
            };
            check_reason(order.reason)?;
            let targets = choose(&view)?;
            holds::check(&view, &targets)?;
            let impact = self.impact(&view, &targets.nodes, order.dry_run)?;
            Ok::<_, Error>((Erased { impact, redacted: count_redacted(&view, &targets), receipt: None }, targets))
        };
        if order.dry_run {
            return Ok(plan(&*self.store.snapshot()?)?.0);
        }
        let (mut erased, key) = self.store.write(|draft| {
            let (erased, targets) = plan(draft)?;
            let key = record(draft, order, &erased, &targets)?;
            draft.erase(&targets)?;
            runs::scrub(draft).map(|()| (erased, key))
        })?;
        self.keep_withdrawals();
        drop(self.finish_erasures()?);
        let snapshot = self.store.snapshot()?;
        let receipt = snapshot.records().record(&key).map(|record| self.erasure_receipt(&snapshot, record));
        erased.receipt = receipt.transpose()?;
        erased.impact.id = erased.receipt.as_ref().map(|receipt| receipt.id.clone());
        Ok(erased)
    }

    fn erasure_receipt(&self, snapshot: &Snapshot, record: &Record) -> Result<ErasureReceipt> {
        Ok(ErasureReceipt {
            id: snapshot.mint(IdKind::Erasure, record.revision),
            record: record.value()?,
            revision: record.revision,
            hash: self.entry_hash(record.revision)?,
            complete: record.revision <= snapshot.purged_through(),
        })
    }
}

/// Withdraws again what `withdrawals` lists. The purge is the caller's to run.
pub(crate) fn reapply(draft: &mut Draft, withdrawals: &Withdrawals) -> Result<Reapplied> {
    let reapplied = draft.reapply(withdrawals, person::records_of)?;
    runs::scrub(draft).map(|()| reapplied)
}

/// Stores what is known of an erasure, and returns the record's key.
fn record(draft: &mut Draft, order: Order, erased: &Erased, targets: &Targets) -> Result<String> {
    let name = |principal| draft.directory().get(principal).id.clone();
    let record = ErasureRecord {
        at: draft.now(),
        by: match order.mandate {
            Mandate::Admin(caller) => caller.principal.map(name),
            Mandate::Retention(_) => None,
        },
        reason: order.reason.into(),
        person: targets.person.as_ref().map(|(person, _)| name(*person)),
        sources: erased.impact.sources,
        redacted: erased.redacted,
        memories: erased.impact.memories,
    };
    let key = format!("{ERASURES}{:020}", draft.revision());
    draft.put_record(&key, &record).map(|()| key)
}

fn count_redacted(view: &View, targets: &Targets) -> usize {
    let passages = targets.nodes.iter().filter_map(|&id| view.node(id)).filter(|n| n.kind() == NodeKind::Passage);
    let sources = passages.filter_map(|passage| Some(passage.source_node()?.id()));
    sources.chain(targets.words.iter().map(|(source, _)| *source)).collect::<foldhash::HashSet<_>>().len()
}
