//! The derivation graph, and what each node inherits along it: a label, and whether it is withdrawn.
//!
//! What a node inherits is the same for every reader, so it is worked out once, when something changes.

use std::collections::BTreeSet;

use smallvec::SmallVec;

use crate::column::Column;
use crate::edges::Edges;
use crate::label::Labels;
use crate::node::Body;
use crate::source::Source;
use crate::{Input, Label, NodeId, Relation};

/// A node's label in the low bits, and above them its reasons to be hidden from everyone. So a gate that is below
/// the number of labels is open, and a scan for a reader needs one table look-up a node.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Gate(pub u32);

impl Gate {
    /// It or something it rests on is revoked, deleted or erased.
    pub const REVOKED: u32 = 1 << 31;
    /// It or something it cites was edited away.
    pub const EDITED: u32 = 1 << 30;
    pub const ERASED: u32 = 1 << 29;
    /// A source that its connector deleted.
    pub const DELETED: u32 = 1 << 28;
    /// A replaced result of consolidation. Not inherited.
    pub const RETIRED: u32 = 1 << 27;
    /// A source that something is tethered to, and that has not arrived yet. Not inherited.
    pub const AWAITED: u32 = 1 << 26;
    /// The flags that are set on a node directly, and never cleared by what it inherits.
    const KEPT: u32 = Self::ERASED | Self::DELETED | Self::RETIRED | Self::AWAITED;

    pub fn label(self) -> Label {
        Label(self.0 & (Self::AWAITED - 1))
    }

    pub fn has(self, flags: u32) -> bool {
        self.0 & flags != 0
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Graph {
    pub bodies: Column<Body>,
    pub gates: Column<Gate>,
    pub labels: Labels,
    edges: Edges,
    /// How many revocations in force cover each source.
    strikes: Column<u32>,
    /// Older nodes that the entry being applied has changed.
    pub touched: Vec<NodeId>,
    /// While a whole ledger is replayed, the nodes to refresh at its end: only the last state matters.
    postponed: Option<Vec<NodeId>>,
}

impl Graph {
    pub fn next_id(&self) -> NodeId {
        NodeId(self.bodies.len() as u32)
    }

    #[inline]
    pub fn gate(&self, node: NodeId) -> Gate {
        self.gates[node.index()]
    }

    #[inline]
    pub fn source(&self, node: NodeId) -> Option<&Source> {
        match self.bodies.get(node.index())? {
            Body::Source(source) => Some(source),
            _ => None,
        }
    }

    /// In the order in which they were given.
    pub fn inputs(&self, node: NodeId) -> impl Iterator<Item = Input> {
        self.edges.inputs(node)
    }

    /// The nodes that have `node` as an input, and how; newest first.
    pub fn dependents(&self, node: NodeId) -> impl Iterator<Item = (NodeId, Relation)> {
        self.edges.dependents(node)
    }

    /// `roots` and all that rests on them; ascending.
    pub fn descendants(&self, roots: &[NodeId]) -> Vec<NodeId> {
        self.edges.descendants(roots)
    }

    pub fn add(&mut self, body: Body, inputs: &[Input], strikes: u32) -> NodeId {
        let node = NodeId(self.bodies.push(body));
        self.edges.push(inputs);
        self.strikes.push(strikes);
        let gate = self.derive(node, Gate(0), Labels::join);
        self.gates.push(gate);
        node
    }

    /// Appends to an existing node's inputs. Call [`Self::refresh`] afterwards.
    pub fn extend(&mut self, node: NodeId, inputs: &[Input]) {
        self.edges.extend(node, inputs);
    }

    /// Counts revocations in or out. Call [`Self::refresh`] afterwards.
    pub fn strike(&mut self, source: NodeId, by: i32) {
        let strikes = &mut self.strikes[source.index()];
        *strikes = strikes.saturating_add_signed(by);
    }

    pub fn is_struck(&self, source: NodeId) -> bool {
        self.strikes[source.index()] > 0
    }

    /// Sets or clears flags of the node itself. Call [`Self::refresh`] afterwards if they are inherited.
    pub fn flag(&mut self, node: NodeId, flags: u32, set: bool) {
        let gate = &mut self.gates[node.index()].0;
        *gate = if set { *gate | flags } else { *gate & !flags };
        self.touched.push(node);
    }

    pub fn postpone_refreshing(&mut self) {
        self.postponed = Some(Vec::new());
    }

    pub fn resume_refreshing(&mut self) {
        let roots = self.postponed.take().unwrap_or_default();
        self.refresh(&roots);
    }

    /// As [`Self::refresh`], for roots that have only been revoked or deleted: no input needs to be looked at.
    /// Returns their descendants.
    pub fn withdraw(&mut self, roots: &[NodeId]) -> Vec<NodeId> {
        if let Some(postponed) = &mut self.postponed {
            postponed.extend(roots);
            return Vec::new();
        }
        let affected = self.descendants(roots);
        self.touched.reserve(affected.len());
        self.gates.update(&affected, NodeId::index, |node, gate| {
            if !gate.has(Gate::REVOKED) {
                gate.0 |= Gate::REVOKED;
                self.touched.push(node);
            }
        });
        affected
    }

    /// Works out afresh what `roots` and their descendants inherit.
    ///
    /// A source can gain inputs that are younger than it, and even ones that saw it. So everything starts from
    /// nothing inherited and rises until it rests, which takes one pass when inputs come before their dependents.
    pub fn refresh(&mut self, roots: &[NodeId]) {
        if let Some(postponed) = &mut self.postponed {
            return postponed.extend(roots);
        }
        let (affected, mut before) = (self.descendants(roots), Vec::new());
        self.gates.update(&affected, NodeId::index, |_, gate| {
            before.push(*gate);
            gate.0 &= Gate::KEPT;
        });
        let mut again = BTreeSet::new();
        for &node in &affected {
            self.gates[node.index()] = self.derive(node, self.gate(node), Labels::join);
            again.extend(self.dependents(node).map(|(dependent, _)| dependent).filter(|&older| older < node));
        }
        while let Some(node) = again.pop_first() {
            let gate = self.derive(node, self.gate(node), Labels::join_flat);
            if std::mem::replace(&mut self.gates[node.index()], gate) != gate {
                again.extend(self.dependents(node).map(|(dependent, _)| dependent));
            }
        }
        let changed = affected.into_iter().zip(before).filter(|&(node, gate)| self.gates[node.index()] != gate);
        self.touched.extend(changed.map(|(node, _)| node));
    }

    /// The table of the design's first part, as code: a node's gate from its own state and its inputs' gates.
    fn derive(&mut self, node: NodeId, own: Gate, join: fn(&mut Labels, &[Label]) -> Label) -> Gate {
        let mut flags = own.0 & Gate::KEPT;
        let mut labels = SmallVec::<[Label; 4]>::new();
        match &self.bodies[node.index()] {
            Body::Source(source) => labels.push(source.readers),
            Body::Audience(audience) => labels.push(audience.readers),
            Body::FormerPassage(_) => flags |= Gate::EDITED,
            Body::Passage { .. } | Body::Derived(_) => {}
        }
        if self.is_struck(node) || own.has(Gate::DELETED | Gate::ERASED) {
            flags |= Gate::REVOKED;
        }
        for Input { node: input, relation } in self.inputs(node) {
            let gate = self.gate(input);
            flags |= gate.0 & (Gate::REVOKED | Gate::ERASED);
            if relation.is_citation() {
                flags |= gate.0 & Gate::EDITED;
            }
            if relation == Relation::Describes && self.source(input).is_some_and(|s| node < s.described_since) {
                flags |= Gate::EDITED;
            }
            if relation != Relation::Tethered && labels.last() != Some(&gate.label()) {
                labels.push(gate.label());
            }
        }
        Gate(flags | join(&mut self.labels, &labels).0)
    }
}
