//! A place in the ledger, and the nodes that are yet to be looked at.

use std::ops::Range;

use stemma_graph::{NodeId, Snapshot};

/// It starts before the first node, so after a restart every node is looked at once.
#[derive(Default)]
pub(crate) struct Follower {
    revision: u64,
    /// Nodes that had been looked at and have changed since, in descending order.
    changed: Vec<NodeId>,
    new: Range<u32>,
}

impl Follower {
    /// Takes on what `snapshot` has added or changed. If the changes are no longer known, that is every node.
    pub fn advance(&mut self, snapshot: &Snapshot) {
        let seen = NodeId(self.new.start);
        match snapshot.changed_since(self.revision) {
            Some(changed) => self.changed.extend(changed.filter(|&node| node < seen)),
            None => self.changed = (0..seen.0).map(NodeId).collect(),
        }
        self.changed.sort_unstable_by(|a, b| b.cmp(a));
        self.changed.dedup();
        (self.revision, self.new.end) = (snapshot.revision(), snapshot.next_node().0);
    }

    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// The next nodes, and whether they are changed ones. They stay until [`Self::pass`], so a failure loses none.
    pub fn peek(&self, most: usize) -> (Vec<NodeId>, bool) {
        match self.changed.is_empty() {
            true => (self.new.clone().take(most).map(NodeId).collect(), false),
            false => (self.changed.iter().rev().take(most).copied().collect(), true),
        }
    }

    pub fn pass(&mut self, count: usize) {
        match self.changed.is_empty() {
            true => self.new.start += count as u32,
            false => self.changed.truncate(self.changed.len() - count),
        }
    }

    pub fn is_done(&self) -> bool {
        self.changed.is_empty() && self.new.is_empty()
    }

    /// The first node that was never looked at, and how many others have changed.
    pub fn unread(&self) -> (u32, usize) {
        (self.new.start, self.changed.len())
    }
}
