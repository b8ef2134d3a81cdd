//! One atomic write in the making. It reads as a snapshot that already holds its own changes.

use std::ops::Deref;

use chrono::{DateTime, SubsecRound, TimeDelta, Utc};

use crate::graph::Gate;
use crate::ledger::stored::{Convert, TypeChange};
use crate::ledger::{Append, Content};
use crate::{
    Change, Derived, Error, Input, Label, NodeId, Reader, Records, Relation, Result, Snapshot, Store, Unfiltered, View,
};

pub struct Draft<'s> {
    pub(crate) store: &'s Store,
    snapshot: Snapshot,
    at: DateTime<Utc>,
    /// `None` until the first change.
    content: Option<Content>,
    /// New contents for earlier entries, from which erased text has been taken.
    pub(crate) restated: Vec<(u64, Content)>,
}

impl Deref for Draft<'_> {
    type Target = Snapshot;

    fn deref(&self) -> &Snapshot {
        &self.snapshot
    }
}

impl<'s> Draft<'s> {
    pub(crate) fn new(store: &'s Store, mut snapshot: Snapshot) -> Self {
        snapshot.committed = false;
        let at = Utc::now().trunc_subsecs(6).max(snapshot.time() + TimeDelta::microseconds(1));
        Self { store, snapshot, at, content: None, restated: Vec::new() }
    }

    /// The moment at which the store learns what this draft writes.
    pub fn now(&self) -> DateTime<Utc> {
        self.at
    }

    /// As `reader` would see the store after this write. It leaves no receipt, so none of it may be given out.
    pub fn view(&self, reader: &Reader) -> View<'_> {
        self.snapshot.view(&self.store.system, reader)
    }

    pub fn records(&self) -> &Records {
        &self.records
    }

    /// For this crate's own writes, which show nothing of what they find.
    pub(crate) fn everything(&self) -> Unfiltered<'_> {
        self.unfiltered(&self.store.system)
    }

    /// Declares, changes or removes an entity type. The [`crate::Projection`] gives it its meaning.
    pub fn change_type(&mut self, change: TypeChange) -> Result<()> {
        self.push(Change::Entities(change))
    }

    /// Writes a node that rests on `inputs`, whose order is kept: the quoted one goes first.
    pub fn add(&mut self, derived: Derived, mut inputs: Vec<Input>) -> Result<NodeId> {
        let stands_for_reads = matches!(derived, Derived::Reading(_) | Derived::Context);
        if !stands_for_reads {
            self.check_inputs(&inputs)?;
            // With no reader list above it, everyone would see it, guests included.
            let guarded =
                |i: &Input| i.relation != Relation::Tethered && self.graph.gate(i.node).label() != Label::OPEN;
            if !inputs.iter().any(guarded) {
                return Err(Error::Invalid(
                    "derived_from: name at least one source, memory or manifest with items".into(),
                ));
            }
        }
        if inputs.len() > 1 {
            let mut seen = foldhash::HashSet::default();
            inputs.retain(|input| seen.insert(*input));
        }
        let node = self.next_node();
        self.push(Change::Derived(derived, inputs))?;
        Ok(node)
    }

    /// Takes a replaced result of consolidation out of recall. What cites it stays visible.
    pub fn retire(&mut self, node: NodeId) -> Result<()> {
        if self.graph.gates.get(node.index()).is_none_or(|gate| gate.has(Gate::RETIRED)) {
            return Ok(());
        }
        self.push(Change::Retired(node))
    }

    /// Text that rests on something erased must not be stored again.
    pub(crate) fn check_inputs(&self, inputs: &[Input]) -> Result<()> {
        let gone = |input: &Input| self.graph.gates.get(input.node.index()).is_none_or(|gate| gate.has(Gate::ERASED));
        if inputs.iter().any(gone) {
            return Err(Error::Conflict(
                "this rests on something that has been erased; in a run, reset the context and write it afresh".into(),
            ));
        }
        Ok(())
    }

    pub(crate) fn push(&mut self, change: Change) -> Result<()> {
        let content = self.content.get_or_insert_with(|| {
            self.snapshot.begin_entry(self.at);
            Content::salted()
        });
        content.push(&change.clone().convert())?;
        self.snapshot.apply(change);
        Ok(())
    }

    /// The entry to append and the snapshot after it, unless nothing was changed.
    pub(crate) fn seal(mut self) -> Option<(Append, Snapshot)> {
        let append = Append::seal(&self.snapshot.head, self.snapshot.revision(), self.at, self.content?, self.restated);
        self.snapshot.end_entry(append.entry.hash);
        Some((append, self.snapshot))
    }
}
