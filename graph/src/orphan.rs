//! Telling a writer which of their facts have been withdrawn.

use chrono::{DateTime, Utc};

use crate::fact::Origin;
use crate::node::Body;
use crate::{Derived, Node, NodeId, View};

/// A written fact that lost an input. It is hidden, so its writer is told only that it is gone, never its words.
#[derive(Debug, Clone)]
pub struct Orphan {
    /// The id that its writer was given.
    pub id: String,
    pub written_at: DateTime<Utc>,
    /// The ids of the sources that it cited and that the reader still sees.
    pub sources: Vec<String>,
}

impl View<'_> {
    /// The withdrawn facts that the reader's actor wrote, newest first. Empty if others are in the room: they were
    /// never given those facts.
    pub fn orphans(&self) -> Vec<Orphan> {
        let Some(reader) = self.reader().filter(|reader| reader.room().is_empty()) else { return Vec::new() };
        let (snapshot, graph) = (self.snapshot, &self.snapshot.graph);
        let is_own = |node: &NodeId| {
            let Body::Derived(Derived::Fact(fact)) = &graph.bodies[node.index()] else { return false };
            let is_written = matches!(fact.origin, Origin::Written { .. });
            is_written && fact.speaker == Some(reader.actor()) && self.allows(graph.gate(*node).label())
        };
        let cited = |node| graph.inputs(node).filter(|input| input.relation.is_citation()).map(|input| input.node);
        // The first citation of a passage is its source.
        let source = |node| {
            let mut upwards = std::iter::successors(Some(node), |&node| cited(node).next());
            self.node(upwards.find(|&node| graph.source(node).is_some())?)
        };
        let orphan = |fact: NodeId| {
            let mut sources: Vec<String> = cited(fact).filter_map(source).map(Node::public_id).collect();
            sources.sort_unstable();
            sources.dedup();
            let written_at = snapshot.time_of(snapshot.revision_of(fact)).unwrap_or_default();
            Orphan { id: snapshot.mint(crate::IdKind::Node, fact.0.into()), written_at, sources }
        };
        let mut orphans: Vec<Orphan> =
            self.visible().zeroes().map(|index| NodeId(index as u32)).filter(is_own).map(orphan).collect();
        orphans.reverse();
        orphans
    }
}
