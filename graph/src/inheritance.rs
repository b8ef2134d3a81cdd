//! What a write rests on: the inputs that its writer names, and in a run all that the run was given.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::ledger::ReceiptScan;
use crate::node::Body;
use crate::receipt::{Receipt, ReceiptKind};
use crate::{
    Change, Derived, Draft, Error, Input, Label, Node, NodeId, NodeKind, PrincipalId, Reader, Relation, Result,
    Snapshot,
};

const MOST_NAMED_INPUTS: usize = 100_000;

/// The inputs of a write. It is seen only by those who may see every one of them.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DerivedFrom {
    /// Sources that it cites, each with all its present passages.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<String>,
    /// Memories that it cites.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub memories: Vec<String>,
    /// Manifests that its writer had been given.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub manifests: Vec<String>,
}

impl DerivedFrom {
    pub fn is_empty(&self) -> bool {
        self.sources.is_empty() && self.memories.is_empty() && self.manifests.is_empty()
    }
}

/// The run in which something is written.
#[derive(Debug, Clone)]
pub struct InRun {
    pub id: String,
    /// Its participants, agent and room, for whom alone the write is.
    pub audience: Vec<PrincipalId>,
}

/// A read that something was written after. Its inputs are the nodes that the read showed.
#[derive(Debug, Clone)]
pub struct Reading {
    pub receipt: u64,
    pub kind: ReceiptKind,
    pub run: Option<String>,
    /// Those who may open it; ascending.
    pub parties: Vec<PrincipalId>,
}

/// The reader list that keeps one write for its run.
#[derive(Debug, Clone)]
pub struct Audience {
    pub run: String,
    pub(crate) readers: Label,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Inheritance {
    /// By receipt. A read becomes a node only once something rests on it.
    readings: imbl::HashMap<u64, NodeId>,
    /// By run: its latest context, and the last receipt that this accounts for.
    given: imbl::HashMap<String, (Option<NodeId>, u64)>,
}

impl Inheritance {
    pub fn index(&mut self, node: NodeId, derived: &Derived) {
        if let Derived::Reading(reading) = derived {
            self.readings.insert(reading.receipt, node);
        }
    }

    pub fn apply_given(&mut self, run: String, context: Option<NodeId>, through: u64) {
        self.given.insert(run, (context, through));
    }
}

impl Snapshot {
    /// The node that stands for a receipt, if anything rests on it.
    pub fn reading_of(&self, receipt: u64) -> Option<NodeId> {
        self.inheritance.readings.get(&receipt).copied()
    }

    /// The number of the last of a run's receipts that is in its context node, or was cleared by a reset.
    pub fn given_through(&self, run: &str) -> u64 {
        self.inheritance.given.get(run).map_or(0, |&(_, through)| through)
    }

    pub(crate) fn apply_audience(&mut self, node: NodeId, run: String, readers: &[PrincipalId]) {
        let audience = Body::Audience(Arc::new(Audience { run, readers: self.graph.labels.list(readers) }));
        if node == self.next_node() {
            self.graph.add(audience, &[], 0);
        } else {
            self.graph.bodies[node.index()] = audience;
            self.graph.refresh(&[node]);
        }
    }
}

impl Node<'_> {
    /// The inputs that cite this node. To cite a source is to cite all its present passages.
    pub fn cited(self) -> impl Iterator<Item = Input> {
        self.passages().chain([self]).map(|node| Relation::Cites.of(node.id()))
    }
}

impl Draft<'_> {
    /// Resolves `named` to inputs, each of which `reader` must see. For a connector, `None`, they need only exist.
    pub fn inputs(&mut self, named: &DerivedFrom, reader: Option<&Reader>) -> Result<Vec<Input>> {
        let DerivedFrom { sources, memories, manifests } = named;
        let count = sources.len() + memories.len() + manifests.len();
        Error::check_limit("derived_from", count, MOST_NAMED_INPUTS, "entries")?;
        let mut inputs = Vec::new();
        if !(sources.is_empty() && memories.is_empty()) {
            let (everything, own) = (self.everything(), reader.map(|reader| self.view(reader)));
            let view = own.as_ref().unwrap_or(&everything);
            for id in sources {
                inputs.extend(view.source(id).ok_or_else(|| Error::not_found("source", id))?.cited());
            }
            for id in memories {
                let citable = view.find(id).filter(|node| node.kind().is_memory() || node.kind() == NodeKind::Note);
                inputs.extend(citable.ok_or_else(|| Error::not_found("memory", id))?.cited());
            }
        }
        for id in manifests {
            let manifest = self.manifest(self.store.receipts(), id, reader)?;
            inputs.push(Relation::Saw.of(self.reading(manifest)?));
        }
        Ok(inputs)
    }

    /// The inputs that a write has because it is made in `run`: all that the run was given, and its audience.
    pub fn inherit(&mut self, run: &InRun) -> Result<Vec<Input>> {
        let context = self.context(&run.id)?;
        Ok(context.map(|node| Relation::Saw.of(node)).into_iter().chain([self.audience(run)?]).collect())
    }

    /// An input that keeps one write for `run`'s audience.
    pub fn audience(&mut self, run: &InRun) -> Result<Input> {
        let node = self.next_node();
        self.set_audience(node, run).map(|()| Relation::Saw.of(node))
    }

    /// Replaces the readers of an audience from [`Self::audience`], for all that rests on it.
    pub fn set_audience(&mut self, node: NodeId, run: &InRun) -> Result<()> {
        self.push(Change::Audience { node, run: run.id.clone(), readers: run.audience.clone() })
    }

    /// Ends a run's inheritance of what it has been given so far.
    pub fn reset_context(&mut self, run: &str) -> Result<()> {
        let through = self.given_through(run);
        let through = self.receipts_after(run, through)?.last().map_or(through, |receipt| receipt.number);
        self.push(Change::Given { run: run.into(), context: None, through })
    }

    /// Opens something that was written in a run to `readers` as well. What it rests on still restricts it.
    /// Returns whether it was written in a run.
    pub fn widen(&mut self, node: NodeId, readers: &[PrincipalId]) -> Result<bool> {
        let view = self.everything();
        let written = view.node(node).map(|node| node.source_node().unwrap_or(node));
        let widened = written.into_iter().flat_map(Node::inputs).filter_map(|(input, _)| {
            let (run, readers) = (input.audience()?.run.clone(), [&input.readers()?, readers].concat());
            Some(Change::Audience { node: input.id(), run, readers })
        });
        let changes: Vec<Change> = widened.collect();
        let confined = !changes.is_empty();
        changes.into_iter().try_for_each(|change| self.push(change))?;
        Ok(confined)
    }

    /// A node for all that `run` has been given. Each builds on the one before, so a write costs only what is new.
    pub fn context(&mut self, run: &str) -> Result<Option<NodeId>> {
        let (earlier, through) = self.inheritance.given.get(run).copied().unwrap_or_default();
        let receipts = self.receipts_after(run, through)?;
        let Some(through) = receipts.last().map(|receipt| receipt.number) else { return Ok(earlier) };
        let mut inputs: Vec<Input> = earlier.map(|node| Relation::Saw.of(node)).into_iter().collect();
        for receipt in receipts.into_iter().filter(|r| matches!(r.kind, ReceiptKind::Read | ReceiptKind::Manifest)) {
            inputs.push(Relation::Saw.of(self.reading(receipt)?));
        }
        let context = Some(self.add(Derived::Context, inputs)?);
        self.push(Change::Given { run: run.into(), context, through })?;
        Ok(context)
    }

    fn receipts_after(&self, run: &str, number: u64) -> Result<Vec<Receipt>> {
        Ok(self.store.receipts().scan(ReceiptScan::OfRun(run), number, usize::MAX)?)
    }

    fn reading(&mut self, receipt: Receipt) -> Result<NodeId> {
        if let Some(node) = self.reading_of(receipt.number) {
            return Ok(node);
        }
        // Another node may have served it from a later revision than this draft knows.
        if receipt.nodes.iter().any(|&node| node >= self.next_node()) {
            return Err(Error::Unavailable("the ledger has moved on; try again".into()));
        }
        let Receipt { number, kind, run, parties, nodes, .. } = receipt;
        let inputs = nodes.into_iter().map(|node| Relation::Saw.of(node)).collect();
        self.add(Derived::Reading(Arc::new(Reading { receipt: number, kind, run, parties })), inputs)
    }
}
