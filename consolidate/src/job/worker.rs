//! One round of work, in small batches: extract from what is new, link new names, then bring digests up to date.

use foldhash::HashSet;
use stemma_graph::{Node, NodeId, NodeKind, NodeSet, Result};

use super::{Desk, Follower};
use crate::digest::Topics;
use crate::facts::{Revision, extracted};

/// A few milliseconds of work, so that a write never waits long for one of ours.
const NODES_A_BATCH: usize = 1_024;
const TOPICS_A_BATCH: usize = 64;

#[derive(Default)]
pub(super) struct Worker {
    follower: Follower,
    topics: Topics,
    /// Facts that were filed along with their passage, and need no visit of their own.
    filed: NodeSet,
    /// Names that were learned in this round, and the earlier passages that may hold them.
    new_names: HashSet<String>,
    unlinked: Vec<NodeId>,
    settled: u64,
}

impl Worker {
    pub fn settled(&self) -> u64 {
        self.settled
    }

    pub fn is_busy(&self) -> bool {
        self.settled < self.follower.revision()
    }

    pub fn unread(&self) -> (u32, usize) {
        self.follower.unread()
    }

    pub fn step(&mut self, desk: &Desk) -> Result<()> {
        let snapshot = desk.store.snapshot()?;
        let view = snapshot.unfiltered(&desk.system);
        if !self.is_busy() {
            // With nothing read yet, there is nothing to link.
            if self.settled > 0 {
                self.new_names = view.names_since(snapshot.first_node_after(self.settled)).into_iter().collect();
                self.unlinked = self.topics.may_hold(&self.new_names);
            }
            self.follower.advance(&snapshot);
        }
        if !self.follower.is_done() {
            let (nodes, changed) = self.follower.peek(NODES_A_BATCH);
            let mut passages: Vec<Node> = Vec::new();
            for &id in &nodes {
                self.topics.visit(id, view.node(id), changed);
                let unfiled = view.node(id).filter(|_| changed || !self.filed.contains(id.index()));
                passages.extend(unfiled.and_then(passage_behind));
            }
            passages.sort_by_key(|passage| passage.id());
            passages.dedup_by_key(|passage| passage.id());
            self.read(desk, &passages)?;
            self.follower.pass(nodes.len());
        } else if !self.unlinked.is_empty() {
            let batch = self.unlinked.split_off(self.unlinked.len().saturating_sub(NODES_A_BATCH));
            for passage in batch.into_iter().filter_map(|id| view.node(id)) {
                self.topics.link(passage, &self.new_names);
            }
        } else {
            self.topics.rewrite(desk, &view, TOPICS_A_BATCH)?;
        }
        if self.follower.is_done() && self.unlinked.is_empty() && self.topics.is_current() {
            self.settled = self.follower.revision();
        }
        Ok(())
    }

    /// Gives each passage its facts, and files both under their topics.
    fn read(&mut self, desk: &Desk, passages: &[Node]) -> Result<()> {
        let revisions: Vec<Revision> = passages.iter().copied().filter_map(Revision::built_in).collect();
        if !revisions.is_empty() {
            desk.write(|draft| {
                revisions.iter().try_for_each(|revision| revision.commit(draft, &desk.system).map(drop))
            })?;
        }
        let snapshot = desk.store.snapshot()?;
        let view = snapshot.unfiltered(&desk.system);
        self.filed.grow(snapshot.next_node().index());
        for passage in passages.iter().filter_map(|passage| view.node(passage.id())) {
            extracted(passage).for_each(|(fact, _)| self.filed.insert(fact.id().index()));
            self.topics.file(passage);
        }
        Ok(())
    }
}

/// The passage whose facts or digests may depend on this node.
fn passage_behind(node: Node<'_>) -> Option<Node<'_>> {
    let concerned = match node.kind() {
        NodeKind::Passage | NodeKind::Verdict => true,
        _ => node.fact().is_some_and(|fact| fact.is_extracted()),
    };
    concerned.then(|| node.quoted()).flatten().filter(|passage| passage.kind() == NodeKind::Passage)
}
