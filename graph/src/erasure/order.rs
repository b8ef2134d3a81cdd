//! An order to erase: checking it against the holds, carrying it out, and its receipt, which names its place in the chain.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Targets, holds};
use crate::revocation::{Impact, Withdrawal, check_reason};
use crate::{Draft, Error, IdKind, NodeKind, PrincipalId, Record, Result, Snapshot, Store, System, Unfiltered, View};

const ERASURES: &str = "erasure/";
const MOST_MEMORIES: usize = 100_000;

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

/// Who erases, and why.
#[derive(Clone, Copy)]
pub struct Order<'a> {
    /// `None` for the root key, and for a retention period that ran out.
    pub by: Option<PrincipalId>,
    pub reason: &'a str,
    pub dry_run: bool,
}

impl Withdrawal {
    pub fn targets(&self, view: &Unfiltered) -> Result<Targets> {
        let selector = self.selector(view)?;
        Ok(Targets { nodes: view.select(&selector), arrivals: Some(selector), ..Targets::default() })
    }
}

impl Redaction {
    pub fn targets(&self, view: &Unfiltered) -> Result<Targets> {
        Error::check_limit("memories", self.memories.len(), MOST_MEMORIES, "entries")?;
        let node = |id: &String| {
            let found = view.find(id).filter(|node| node.kind().is_memory() || node.kind() == NodeKind::Note);
            found.map(|node| node.id()).ok_or_else(|| Error::not_found("memory", id))
        };
        Ok(Targets { nodes: self.memories.iter().map(node).collect::<Result<_>>()?, ..Targets::default() })
    }
}

impl Store {
    /// Erases what `choose` picks, and answers when the bytes are gone. In the same write, `scrub` takes out what other
    /// crates keep of it in records. Then `purge` must call [`Self::purge`].
    pub fn erase(
        &self,
        system: &System,
        order: Order,
        choose: impl Fn(&Unfiltered) -> Result<Targets>,
        scrub: impl Fn(&mut Draft) -> Result<()>,
        purge: impl FnOnce() -> Result<()>,
    ) -> Result<Erased> {
        check_reason(order.reason)?;
        let plan = |view: Unfiltered| {
            let targets = choose(&view)?;
            holds::check(&view, &targets)?;
            let impact = Impact::of(&view, self.receipts(), &targets.nodes, order.dry_run)?;
            Ok::<_, Error>((Erased { impact, redacted: count_redacted(&view, &targets), receipt: None }, targets))
        };
        if order.dry_run {
            return Ok(plan(self.snapshot()?.unfiltered(system))?.0);
        }
        let (mut erased, key) = self.write(|draft| {
            let (erased, targets) = plan(draft.unfiltered(system))?;
            let key = record(draft, order, &erased, &targets)?;
            draft.erase(&targets)?;
            scrub(draft).map(|()| (erased, key))
        })?;
        purge()?;
        let snapshot = self.snapshot()?;
        erased.receipt =
            snapshot.records.record(&key).map(|record| self.erasure_receipt(&snapshot, record)).transpose()?;
        erased.impact.id = erased.receipt.as_ref().map(|receipt| receipt.id.clone());
        Ok(erased)
    }

    pub fn erasures(&self, system: &System) -> Result<ErasureList> {
        let snapshot = self.snapshot()?;
        let receipts = snapshot.records(system).under(ERASURES, "").map(|(_, it)| self.erasure_receipt(&snapshot, it));
        Ok(ErasureList { erasures: receipts.collect::<Result<_>>()? })
    }

    fn erasure_receipt(&self, snapshot: &Snapshot, record: &Record) -> Result<ErasureReceipt> {
        let entries = self.ledger(&self.system).read(record.revision.saturating_sub(1), 0)?;
        Ok(ErasureReceipt {
            id: snapshot.mint(IdKind::Erasure, record.revision),
            record: record.value()?,
            revision: record.revision,
            hash: entries.first().map(|entry| hex::encode(entry.hash)).unwrap_or_default(),
            complete: record.revision <= snapshot.purged_through(),
        })
    }
}

/// Stores what is known of an erasure, and returns the record's key.
fn record(draft: &mut Draft, order: Order, erased: &Erased, targets: &Targets) -> Result<String> {
    let name = |principal| draft.directory().get(principal).id.clone();
    let record = ErasureRecord {
        at: draft.now(),
        by: order.by.map(name),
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
