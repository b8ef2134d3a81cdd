//! One field of every entity of a type, as a column, so that a filter reads memory in order.

use std::slice;
use std::sync::Arc;

use chrono::{DateTime, Utc};

use super::Value;
use crate::NodeId;
use crate::column::Column;
use crate::fact::{Fact, Operation};

/// Rows are allotted in blocks, so that a field that few entities fill costs little.
const BLOCK: usize = 32;

/// All that was ever written to one field of one entity.
#[derive(Debug, Clone, Default)]
pub(crate) enum Cell {
    #[default]
    Empty,
    /// The common case, with enough of the fact to know the value without visiting it.
    Single { node: NodeId, since: Since, value: Value },
    /// In the order of writing.
    Several(Arc<Vec<NodeId>>),
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Since {
    Source(NodeId),
    Time(DateTime<Utc>),
}

impl Cell {
    pub fn facts(&self) -> &[NodeId] {
        match self {
            Self::Empty => &[],
            Self::Single { node, .. } => slice::from_ref(node),
            Self::Several(nodes) => nodes,
        }
    }

    pub fn push(&mut self, node: NodeId, fact: &Fact) {
        match (&mut *self, fact.field_value()) {
            (Self::Several(nodes), _) => Arc::make_mut(nodes).push(node),
            (Self::Empty, Some(write)) if write.operation == Operation::Set && write.values.len() == 1 => {
                let since = fact.occurred_at.map_or(Since::Source(write.source), |time| Since::Time(time.to_utc()));
                *self = Self::Single { node, since, value: write.values[0].clone() };
            }
            _ => *self = Self::Several(Arc::new([self.facts(), &[node]].concat())),
        }
    }

    pub fn remove(&mut self, node: NodeId) {
        let others: Vec<NodeId> = self.facts().iter().copied().filter(|other| *other != node).collect();
        *self = if others.is_empty() { Self::Empty } else { Self::Several(Arc::new(others)) };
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
        self.blocks.get(row / BLOCK).and_then(Option::as_ref).map_or(&Cell::Empty, |block| &block[row % BLOCK])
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
