//! Typed entities.

use serde::{Deserialize, Serialize};

use crate::{Derived, Input, Node, NodeId};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Change {}

/// Part of every snapshot, so it must be cheap to clone.
#[derive(Debug, Clone, Default)]
pub(crate) struct Entities {}

impl Entities {
    /// Called with each derived node, just before it joins the graph.
    pub fn index(&mut self, _node: NodeId, _derived: &Derived, _inputs: &[Input]) {}

    pub fn apply(&mut self, change: Change) {
        match change {}
    }
}

impl Node<'_> {
    /// The ids of the entities that this memory is about, for this reader.
    pub fn entities(self) -> Vec<String> {
        Vec::new()
    }
}
