//! The whole memory at one revision. Immutable and cheap to hold, so a slow reader never delays a writer.

use std::num::NonZeroU32;
use std::sync::Arc;

use chrono::{DateTime, TimeDelta, Utc};

use crate::ancestry::Ancestries;
use crate::column::Column;
use crate::erasure::Erasures;
use crate::graph::Graph;
use crate::id::Mint;
use crate::inheritance::Inheritance;
use crate::ledger::Hash;
use crate::lookup::Interner;
use crate::projection::{Projected, Projection};
use crate::revocation::Revocations;
use crate::source::Sources;
use crate::visibility::Cache;
use crate::{Directory, IdKind, NodeId, Records, System};

/// [`Snapshot::changed_since`] remembers this many changed nodes, or in a larger store as many as it has: whoever is
/// further behind starts afresh, which is then no more work.
const TOUCHED_KEPT: usize = 1 << 20;

/// 20,000 sources a second: more than people write, and near what the background work can keep up with.
const FLOOD: (usize, TimeDelta) = (2_000, TimeDelta::milliseconds(100));

/// A collection's or thread's name as a number. Symbols are numbered anew at each start.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol(NonZeroU32);

impl Symbol {
    // Counted from 1, so that an absent symbol takes no room of its own.
    pub(crate) fn new(number: u32) -> Self {
        Self(NonZeroU32::MIN.saturating_add(number))
    }

    pub(crate) fn number(self) -> u32 {
        self.0.get() - 1
    }
}

#[derive(Debug, Clone, Copy)]
struct Revision {
    at: DateTime<Utc>,
    first_node: NodeId,
    /// The start of the entry's hash: enough for a projection to tell that it was built from this very ledger.
    mark: u64,
}

/// By itself it tells only revisions, times, ids and the directory. Content and records take the store's [`System`].
#[derive(Clone)]
pub struct Snapshot {
    pub(crate) system: System,
    pub(crate) graph: Graph,
    pub(crate) directory: Directory,
    pub(crate) sources: Sources,
    pub(crate) symbols: Interner<str>,
    pub(crate) revocations: Revocations,
    pub(crate) inheritance: Inheritance,
    pub(crate) records: Records,
    pub(crate) projection: Projected,
    pub(crate) erasures: Erasures,
    pub(crate) cache: Arc<Cache>,
    pub(crate) ancestries: Arc<Ancestries>,
    /// False while a write may still be rolled back: nothing that is learned from it may be cached.
    pub(crate) committed: bool,
    pub(crate) head: Hash,
    mint: Arc<Mint>,
    revisions: Column<Revision>,
    touched: imbl::Vector<(u64, Arc<Vec<NodeId>>)>,
    touched_count: usize,
    /// Changes up to this revision have been dropped from `touched`.
    forgotten: u64,
}

impl Snapshot {
    pub(crate) fn empty(system: System, projection: impl Projection) -> Self {
        Self {
            system,
            graph: Graph::default(),
            directory: Directory::default(),
            sources: Sources::default(),
            symbols: Interner::default(),
            revocations: Revocations::default(),
            inheritance: Inheritance::default(),
            records: Records::default(),
            projection: Projected::new(projection),
            erasures: Erasures::default(),
            cache: Arc::default(),
            ancestries: Arc::default(),
            committed: true,
            head: Hash::default(),
            mint: Arc::new(Mint::new([0; 32])),
            revisions: Column::default(),
            touched: imbl::Vector::new(),
            touched_count: 0,
            forgotten: 0,
        }
    }

    /// The number of ledger entries applied. In a draft, that includes the one being written.
    pub fn revision(&self) -> u64 {
        self.revisions.len() as u64
    }

    /// When the latest entry was written. Each is later than the one before, whatever the clock does.
    pub fn time(&self) -> DateTime<Utc> {
        self.time_of(self.revision()).unwrap_or_default()
    }

    pub fn time_of(&self, revision: u64) -> Option<DateTime<Utc>> {
        self.entry(revision).map(|entry| entry.at)
    }

    /// Identifies the ledger up to `revision`. A projection on disk stores it, and is rebuilt if it differs.
    pub fn mark_of(&self, revision: u64) -> Option<u64> {
        self.entry(revision).map(|entry| entry.mark)
    }

    /// The latest revision that was written at or before `moment`.
    pub fn revision_at(&self, moment: DateTime<Utc>) -> u64 {
        self.revisions.partition_point(|entry| entry.at <= moment) as u64
    }

    /// The revision that created `node`.
    pub fn revision_of(&self, node: NodeId) -> u64 {
        self.revisions.partition_point(|entry| entry.first_node <= node) as u64
    }

    /// The id of the next node to be written; all those below it exist.
    pub fn next_node(&self) -> NodeId {
        self.graph.next_id()
    }

    /// The first node that was written after `revision`.
    pub fn first_node_after(&self, revision: u64) -> NodeId {
        self.entry(revision.saturating_add(1)).map_or(self.next_node(), |entry| entry.first_node)
    }

    /// The nodes that changed after `revision` other than by being created: in label, in being withdrawn or retired,
    /// or, for a source and its passages, in any way. It may repeat nodes. `None` if that is no longer known.
    pub fn changed_since(&self, revision: u64) -> Option<impl Iterator<Item = NodeId>> {
        let earlier = self.touched.iter().rev().take_while(move |(at, _)| *at > revision);
        let nodes = earlier.flat_map(|(_, nodes)| nodes.iter()).chain(&self.graph.touched).copied();
        (revision >= self.forgotten).then_some(nodes)
    }

    /// Whether sources are pouring in at `now`, as in a large import. Background work then gives way.
    pub fn is_flooded(&self, now: DateTime<Utc>) -> bool {
        let ((least, span), sources) = (FLOOD, &self.sources.nodes);
        let first = self.first_node_after(self.revision_at(now - span));
        self.time() <= now && sources.len() - sources.partition_point(|&node| node < first) >= least
    }

    pub fn directory(&self) -> &Directory {
        &self.directory
    }

    pub fn records(&self, system: &System) -> &Records {
        system.check(&self.system);
        &self.records
    }

    pub fn mint(&self, kind: IdKind, number: u64) -> String {
        self.mint.mint(kind, number)
    }

    /// The number behind an id that this store minted.
    pub fn number(&self, kind: IdKind, id: &str) -> Option<u64> {
        self.mint.number(kind, id)
    }

    /// A hash keyed with the store's secret, for remembering something without keeping it.
    pub fn fingerprint(&self, bytes: &[u8]) -> [u8; 32] {
        self.mint.fingerprint(bytes)
    }

    pub(crate) fn set_secret(&mut self, secret: [u8; 32]) {
        self.mint = Arc::new(Mint::new(secret));
    }

    fn entry(&self, revision: u64) -> Option<&Revision> {
        self.revisions.get(usize::try_from(revision.checked_sub(1)?).ok()?)
    }

    /// Ends the replay of a whole ledger. Nothing has looked at it yet, so what changed on the way is of no interest.
    pub(crate) fn end_replay(&mut self) {
        self.graph.resume_refreshing();
        (self.graph.touched, self.touched, self.touched_count) = Default::default();
        self.forgotten = self.revision();
    }

    pub(crate) fn begin_entry(&mut self, at: DateTime<Utc>) {
        self.revisions.push(Revision { at, first_node: self.next_node(), mark: 0 });
    }

    pub(crate) fn end_entry(&mut self, hash: Hash) {
        self.head = hash;
        let revision = self.revision();
        self.revisions[revision as usize - 1].mark = hash.first_chunk().copied().map_or(0, u64::from_le_bytes);
        let mut touched = std::mem::take(&mut self.graph.touched);
        if !touched.is_empty() {
            self.touched_count += touched.len();
            touched.shrink_to_fit();
            self.touched.push_back((revision, Arc::new(touched)));
        }
        while self.touched_count > TOUCHED_KEPT.max(self.next_node().index())
            && let Some((revision, nodes)) = self.touched.pop_front()
        {
            self.touched_count -= nodes.len();
            self.forgotten = revision;
        }
    }
}
