//! The view past all readers, for the background jobs and for the scopes that the promise leaves out.

use std::ops::Deref;

use crate::graph::Gate;
use crate::{Input, NodeId, Records, Relation, Snapshot, System, View};

/// Every node that is not erased, withdrawn and retired ones too: [`crate::Node::is_live`] tells them apart.
pub struct Unfiltered<'s>(View<'s>);

impl Snapshot {
    pub fn unfiltered(&self, system: &System) -> Unfiltered<'_> {
        Unfiltered(View::new(system, self, None))
    }
}

impl<'s> Deref for Unfiltered<'s> {
    type Target = View<'s>;

    #[inline]
    fn deref(&self) -> &View<'s> {
        &self.0
    }
}

impl<'s> Unfiltered<'s> {
    /// As [`View::with_receipt`].
    pub fn with_receipt<T>(self, read: impl FnOnce(&Self) -> T) -> (T, Vec<NodeId>) {
        self.shown.start();
        (read(&self), self.shown.finish())
    }

    pub fn records(&self) -> &'s Records {
        &self.0.snapshot.records
    }

    /// Whether the source with this id, which may only be awaited, is revoked, itself or through an input, as opposed
    /// to deleted by its connector. `None` if no source has the id.
    pub fn is_withheld(&self, source: &str) -> Option<bool> {
        let (node, graph) = (self.snapshot.source_node(source)?, &self.snapshot.graph);
        Some(graph.is_struck(node) || (graph.gate(node).has(Gate::REVOKED) && !graph.gate(node).has(Gate::DELETED)))
    }

    /// Those to sources that have not arrived too.
    pub fn tethers(&self, node: NodeId) -> Vec<Input> {
        self.snapshot.graph.inputs(node).filter(|input| input.relation == Relation::Tethered).collect()
    }
}
