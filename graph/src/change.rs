//! The changes that a ledger entry holds, and what each does to a snapshot.

use crate::graph::Gate;
use crate::ledger::stored::TypeChange;
use crate::node::Body;
use crate::revocation::Selector;
use crate::source::SourceVersion;
use crate::{Data, Derived, Input, Key, NodeId, Principal, PrincipalId, Snapshot, erasure};

/// [`crate::stored`] converts it to and from the form that the ledger holds.
#[derive(Debug, Clone)]
pub(crate) enum Change {
    /// The first change of every store.
    Genesis {
        secret: [u8; 32],
    },
    Principal(PrincipalId, Principal),
    Key(Key),
    Source(Box<SourceVersion>),
    /// Reserves a node for a source that something is tethered to, before it arrives.
    Awaited {
        id: String,
    },
    Deleted(NodeId),
    Derived(Derived, Vec<Input>),
    Retired(NodeId),
    /// Creates or widens the audience of something that was written in a run.
    Audience {
        node: NodeId,
        run: String,
        readers: Vec<PrincipalId>,
    },
    /// What a run's next write inherits: `context`, and the run's receipts after `through`.
    Given {
        run: String,
        context: Option<NodeId>,
        through: u64,
    },
    Revoked {
        selector: Selector,
        reason: String,
        by: Option<PrincipalId>,
    },
    Lifted(u64),
    Record {
        key: String,
        value: Option<Data>,
    },
    Entities(TypeChange),
    Erasure(erasure::Change),
}

impl Snapshot {
    /// The only way in which a snapshot changes, for a new write and for replay alike.
    pub(crate) fn apply(&mut self, change: Change) {
        match change {
            Change::Genesis { secret } => self.set_secret(secret),
            Change::Principal(id, principal) => self.directory.apply(id, principal),
            Change::Key(key) => self.directory.apply_key(key),
            Change::Source(version) => self.apply_source(*version),
            Change::Awaited { id } => self.apply_awaited(id),
            Change::Deleted(source) => {
                self.graph.flag(source, Gate::DELETED, true);
                self.graph.withdraw(&[source]);
            }
            Change::Derived(derived, inputs) => {
                let (node, first) = (self.graph.next_id(), self.first_node_after(self.revision() - 1));
                self.projection.0.add(node, &derived, &inputs, first);
                self.inheritance.index(node, &derived);
                self.graph.add(Body::Derived(derived), &inputs, 0);
            }
            Change::Retired(node) => self.graph.flag(node, Gate::RETIRED, true),
            Change::Audience { node, run, readers } => self.apply_audience(node, run, &readers),
            Change::Given { run, context, through } => self.inheritance.apply_given(run, context, through),
            Change::Revoked { selector, reason, by } => self.apply_revocation(selector, reason, by),
            Change::Lifted(number) => self.apply_lifting(number),
            Change::Record { key, value } => self.records.apply(key, value, self.revision()),
            Change::Entities(change) => self.project(|projection, view| projection.define(change, view)),
            Change::Erasure(change) => self.apply_erasure(change),
        }
    }
}
