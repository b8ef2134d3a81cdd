//! One field of every entity of a type, as a column, so that a filter reads memory in order.

use std::slice;
use std::sync::Arc;

use chrono::{DateTime, Utc};
use stemma_graph::fact::{Fact, FieldValue, Operation};
use stemma_graph::{Column, NodeId, Value};

/// Rows are allotted in blocks, so that a field that few entities fill costs little.
const BLOCK: usize = 32;

/// All that was ever written to one field of one entity.
#[derive(Debug, Clone, Default)]
pub(crate) struct Cell {
    facts: Facts,
    /// The last write, so that a scan need not visit the facts. Kept only while each write has set one value, and all
    /// but the first came from a connector and were dated in the same way as the one before, and no earlier.
    pub latest: Option<(Since, Value)>,
}

#[derive(Debug, Clone, Default)]
enum Facts {
    #[default]
    None,
    One(NodeId),
    Several(Arc<Vec<NodeId>>),
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Since {
    Source(NodeId),
    Time(DateTime<Utc>),
}

impl Cell {
    pub const EMPTY: &Self = &Self { facts: Facts::None, latest: None };

    /// In the order of writing.
    pub fn facts(&self) -> &[NodeId] {
        match &self.facts {
            Facts::None => &[],
            Facts::One(node) => slice::from_ref(node),
            Facts::Several(nodes) => nodes,
        }
    }

    pub fn push(&mut self, node: NodeId, fact: &Fact, write: &FieldValue) {
        let since = fact.occurred_at.map_or(Since::Source(write.source), |time| Since::Time(time.to_utc()));
        let follows = match (&self.latest, since) {
            (Some((Since::Source(_), _)), Since::Source(_)) => write.by_connector,
            (Some((Since::Time(before), _)), Since::Time(time)) => write.by_connector && time > *before,
            _ => self.facts().is_empty(),
        };
        self.latest = match &write.values[..] {
            [value] if follows && write.operation == Operation::Set => Some((since, value.clone())),
            _ => None,
        };
        match &mut self.facts {
            Facts::None => self.facts = Facts::One(node),
            Facts::One(first) => self.facts = Facts::Several(Arc::new(vec![*first, node])),
            Facts::Several(nodes) => Arc::make_mut(nodes).push(node),
        }
    }

    pub fn remove(&mut self, node: NodeId) {
        let others = self.facts().iter().copied().filter(|other| *other != node).collect();
        *self = Self { facts: Facts::Several(Arc::new(others)), latest: None };
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Cells {
    blocks: Column<Option<Arc<[Cell; BLOCK]>>>,
    /// Of its values, without immediate repeats.
    pub sources: Column<NodeId>,
}

impl Cells {
    pub fn get(&self, row: usize) -> &Cell {
        self.blocks.get(row / BLOCK).and_then(Option::as_ref).map_or(Cell::EMPTY, |block| &block[row % BLOCK])
    }

    pub fn get_mut(&mut self, row: usize) -> &mut Cell {
        while self.blocks.len() <= row / BLOCK {
            self.blocks.push(None);
        }
        &mut Arc::make_mut(self.blocks[row / BLOCK].get_or_insert_default())[row % BLOCK]
    }

    pub fn facts(&self) -> impl Iterator<Item = NodeId> {
        self.blocks.iter().flatten().flat_map(|block| block.iter()).flat_map(Cell::facts).copied()
    }
}
