//! One round of work, in small batches: extract from what is new, link new names, then bring digests up to date.

use foldhash::HashSet;
use stemma_graph::{Draft, Node, NodeId, NodeKind, NodeSet, Result, Unfiltered};
use stemma_knowledge::prelude::*;

use super::{Follower, LeasedWriter};
use crate::digest::Topics;
use crate::facts::{Revision, extracted};

/// A few milliseconds of work, so that a write never waits long for one of ours.
const NODES_A_BATCH: usize = 1_024;
const TOPICS_A_BATCH: usize = 64;

/// What became of a batch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum BatchOutcome {
    Done,
    /// Another node has the lease, or the store has moved on since it was planned. It will be planned again.
    Deferred,
}

#[derive(Default)]
pub(super) struct Worker {
    follower: Follower,
    topics: Topics,
    /// Facts that were filed along with their passage, and need no visit of their own.
    filed: NodeSet,
    /// Names that were learned in this round, and the earlier passages that may hold them.
    new_names: HashSet<String>,
    unlinked: Vec<NodeId>,
    /// Digests cannot be planned until what others wrote during this round has been seen.
    behind: bool,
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

    pub fn step(&mut self, writer: &LeasedWriter) -> Result<BatchOutcome> {
        let snapshot = writer.store.snapshot()?;
        let view = snapshot.unfiltered(&writer.system);
        if !self.is_busy() || std::mem::take(&mut self.behind) {
            self.advance(&view);
        }
        let outcome = if !self.follower.is_done() {
            self.read(writer, &view)?
        } else if !self.unlinked.is_empty() {
            let batch = self.unlinked.split_off(self.unlinked.len().saturating_sub(NODES_A_BATCH));
            let _span = tracing::debug_span!("link_names", passages = batch.len()).entered();
            batch
                .into_iter()
                .filter_map(|id| view.node(id))
                .for_each(|passage| self.topics.link(&view, passage, &self.new_names));
            BatchOutcome::Done
        } else {
            let outcome = self.topics.rewrite(writer, &view, TOPICS_A_BATCH)?;
            self.behind = outcome == BatchOutcome::Deferred;
            outcome
        };
        if self.follower.is_done() && self.unlinked.is_empty() && self.topics.is_current() {
            self.settled = self.follower.revision();
        }
        Ok(outcome)
    }

    fn advance(&mut self, view: &Unfiltered) {
        // With nothing read yet, there is nothing to link.
        if self.follower.revision() > 0 {
            let watermark = view.snapshot().first_node_after(self.follower.revision());
            self.new_names = view.names_since(watermark).into_iter().collect();
            self.unlinked = self.topics.may_hold(&self.new_names);
        }
        self.follower.advance(view.snapshot());
    }

    /// Gives a batch of passages their facts, and files both under their topics.
    fn read(&mut self, writer: &LeasedWriter, view: &Unfiltered) -> Result<BatchOutcome> {
        let (nodes, changed) = self.follower.peek(NODES_A_BATCH);
        let _span = tracing::debug_span!("extract_facts", nodes = nodes.len()).entered();
        let mut passages: Vec<Node> = Vec::new();
        for &id in &nodes {
            self.topics.visit(id, view.node(id), changed);
            let unfiled = view.node(id).filter(|_| changed || !self.filed.contains(id.index()));
            passages.extend(unfiled.and_then(passage_behind));
        }
        passages.sort_by_key(|passage| passage.id());
        passages.dedup_by_key(|passage| passage.id());

        let revisions: Vec<Revision> = passages.iter().copied().filter_map(Revision::built_in).collect();
        let commit = |draft: &mut Draft| {
            revisions.iter().try_for_each(|revision| revision.commit(draft, &writer.system).map(drop))
        };
        if !revisions.is_empty() && writer.write(commit)?.is_none() {
            return Ok(BatchOutcome::Deferred);
        }
        let snapshot = writer.store.snapshot()?;
        let view = snapshot.unfiltered(&writer.system);
        self.filed.grow(snapshot.next_node().index());
        for passage in passages.iter().filter_map(|passage| view.node(passage.id())) {
            extracted(passage).for_each(|(fact, _)| self.filed.insert(fact.id().index()));
            self.topics.file(&view, passage);
        }
        self.follower.pass(nodes.len());
        Ok(BatchOutcome::Done)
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
