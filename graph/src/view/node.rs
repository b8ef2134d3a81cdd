//! A node as a view shows it. Each step from it leads only to what that view may see.

use chrono::{DateTime, Utc};

use crate::graph::Gate;
use crate::node::Body;
use crate::{Audience, Derived, Label, NodeId, NodeKind, PrincipalId, Reading, Relation, Source, Time, View};

/// A node that a view may see.
#[derive(Clone, Copy)]
pub struct Node<'v> {
    pub(crate) view: &'v View<'v>,
    pub(super) id: NodeId,
}

impl<'v> Node<'v> {
    #[inline]
    pub fn id(self) -> NodeId {
        self.id
    }

    #[inline]
    pub fn view(self) -> &'v View<'v> {
        self.view
    }

    #[inline]
    pub fn kind(self) -> NodeKind {
        self.body().kind()
    }

    #[inline]
    pub fn label(self) -> Label {
        self.gate().label()
    }

    /// Neither withdrawn nor retired.
    #[inline]
    pub fn is_live(self) -> bool {
        !self.gate().has(Gate::REVOKED | Gate::EDITED | Gate::RETIRED)
    }

    /// It or something it rests on is revoked or deleted.
    pub fn is_revoked(self) -> bool {
        self.gate().has(Gate::REVOKED)
    }

    /// It or something it cites was edited away.
    pub fn is_edited_away(self) -> bool {
        self.gate().has(Gate::EDITED)
    }

    /// A source that its connector deleted.
    pub fn is_deleted(self) -> bool {
        self.gate().has(Gate::DELETED)
    }

    #[inline]
    pub fn is_retired(self) -> bool {
        self.gate().has(Gate::RETIRED)
    }

    /// When the store learned it.
    pub fn known_at(self) -> DateTime<Utc> {
        let snapshot = self.view.snapshot;
        snapshot.time_of(snapshot.revision_of(self.id)).unwrap_or_default()
    }

    /// The inputs that the view may see, in the writer's order.
    pub fn inputs(self) -> impl Iterator<Item = (Node<'v>, Relation)> {
        let inputs = self.view.snapshot.graph.inputs(self.id);
        inputs.filter_map(move |input| Some((self.view.reach(input.node)?, input.relation)))
    }

    /// The nodes that the view lists and that have this one as an input, newest first.
    pub fn dependents(self) -> impl Iterator<Item = (Node<'v>, Relation)> {
        let dependents = self.view.snapshot.graph.dependents(self.id);
        dependents.filter_map(move |(id, relation)| Some((self.view.node(id)?, relation)))
    }

    /// As [`Self::inputs`], looking through what was edited away: the writer saw it all the same.
    pub fn all_inputs(self) -> impl Iterator<Item = (Node<'v>, Relation)> {
        let graph = &self.view.snapshot.graph;
        self.past_edits(move |node| graph.inputs(node).map(|input| (input.node, input.relation)))
    }

    /// As [`Self::dependents`], with retired nodes too, and looking through what was edited away.
    pub fn all_dependents(self) -> impl Iterator<Item = (Node<'v>, Relation)> {
        let graph = &self.view.snapshot.graph;
        self.past_edits(move |node| graph.dependents(node))
    }

    fn past_edits<I: Iterator<Item = (NodeId, Relation)>>(
        self,
        step: impl Fn(NodeId) -> I,
    ) -> impl Iterator<Item = (Node<'v>, Relation)> {
        let (view, mut open, mut seen) = (self.view, Vec::new(), foldhash::HashSet::default());
        let (mut edges, mut is_direct) = (step(self.id), true);
        std::iter::from_fn(move || {
            loop {
                let Some((id, relation)) = edges.next() else {
                    (edges, is_direct) = (step(open.pop()?), false);
                    continue;
                };
                if let Some(node) = view.reach(id) {
                    return Some((node, if is_direct || !relation.is_citation() { relation } else { Relation::Saw }));
                }
                let gate = view.snapshot.graph.gate(id);
                let is_only_edited = gate.has(Gate::EDITED) && !gate.has(Gate::REVOKED | Gate::AWAITED);
                if is_only_edited && view.allows(gate.label()) && seen.insert(id) {
                    open.push(id);
                }
            }
        })
    }

    /// The node of a passage's source, or a source's own.
    #[inline]
    pub fn source_node(self) -> Option<Node<'v>> {
        match self.body() {
            Body::Source(_) => Some(self),
            Body::Passage { source, .. } => self.view.reach(*source),
            Body::FormerPassage(former) => self.view.reach(former.0),
            _ => None,
        }
    }

    /// The source that this node is, or is a passage of.
    #[inline]
    pub fn source(self) -> Option<&'v Source> {
        self.view.snapshot.graph.source(self.source_node()?.id)
    }

    /// The source or passage that this node is or, following first citations, rests on.
    pub fn quoted(self) -> Option<Node<'v>> {
        let cited = |node: &Node<'v>| node.inputs().find(|(_, relation)| relation.is_citation()).map(|(n, _)| n);
        std::iter::successors(Some(self), cited)
            .find(|node| matches!(node.kind(), NodeKind::Source | NodeKind::Passage))
    }

    /// A source's present passages, in reading order.
    pub fn passages(self) -> impl DoubleEndedIterator<Item = Node<'v>> {
        let spans = self.view.snapshot.graph.source(self.id).map(|source| source.spans.as_slice());
        spans.unwrap_or_default().iter().filter_map(move |span| self.view.reach(span.node))
    }

    /// A present passage's place among those of its source.
    #[inline]
    pub fn place(self) -> Option<u32> {
        match self.body() {
            Body::Passage { place, .. } => Some(*place),
            _ => None,
        }
    }

    /// The reader list of a source, or of a run's audience.
    pub fn readers(self) -> Option<Vec<PrincipalId>> {
        let list = self.audience().map(|audience| audience.readers).or_else(|| Some(self.source()?.readers))?;
        Some(self.view.snapshot.graph.labels.readers(list).collect())
    }

    pub fn reading(self) -> Option<&'v Reading> {
        if let Body::Derived(Derived::Reading(reading)) = self.body() { Some(reading) } else { None }
    }

    pub fn audience(self) -> Option<&'v Audience> {
        match self.body() {
            Body::Audience(audience) => Some(audience),
            _ => None,
        }
    }

    /// When it was said or held. For a node with no time of its own, when the store learned it.
    pub fn occurred_at(self) -> Time {
        let own = match self.body() {
            Body::Derived(Derived::Fact(fact)) => fact.occurred_at(self),
            Body::Derived(Derived::Digest(digest)) => Some(digest.occurred_at),
            Body::Derived(Derived::Note(note)) => Some(note.occurred_at),
            _ => self.source().map(|source| source.occurred_at),
        };
        own.unwrap_or_else(|| self.known_at().fixed_offset())
    }

    #[inline]
    pub(super) fn body(self) -> &'v Body {
        &self.view.snapshot.graph.bodies[self.id.index()]
    }

    #[inline]
    fn gate(self) -> Gate {
        self.view.snapshot.graph.gate(self.id)
    }
}
