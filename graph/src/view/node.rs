//! A node as a view shows it. Each step from it leads only to what that view may see.

use std::borrow::Cow;

use chrono::{DateTime, Utc};

use crate::digest::Digest;
use crate::fact::{Fact, Verdict};
use crate::graph::Gate;
use crate::node::Body;
use crate::{
    Audience, Derived, IdKind, Label, NodeId, NodeKind, Note, PrincipalId, Reading, Relation, Source, Time, View,
};

/// A node that a view may see.
#[derive(Clone, Copy)]
pub struct Node<'v> {
    pub(crate) view: &'v View<'v>,
    pub(super) id: NodeId,
}

macro_rules! derived {
    ($($name:ident: $variant:ident),*) => {$(
        #[inline]
        pub fn $name(self) -> Option<&'v $variant> {
            match self.body() {
                Body::Derived(Derived::$variant(content)) => Some(content),
                _ => None,
            }
        }
    )*};
}

impl<'v> Node<'v> {
    derived!(fact: Fact, verdict: Verdict, digest: Digest, note: Note, reading: Reading);

    pub fn id(self) -> NodeId {
        self.id
    }

    pub fn view(self) -> &'v View<'v> {
        self.view
    }

    #[inline]
    pub fn kind(self) -> NodeKind {
        self.body().kind()
    }

    /// A source's own id, or else the minted one.
    pub fn public_id(self) -> String {
        match self.body() {
            Body::Source(source) => source.id.to_string(),
            _ => self.view.snapshot.mint(IdKind::Node, self.id.0.into()),
        }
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

    /// Notes for the receipt that the reader is being given this node's content.
    pub fn show(self) -> Self {
        self.view.shown.lock().push(self.id);
        self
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

    /// The heading under which a passage of a document stands.
    pub fn heading(self) -> Option<&'v str> {
        let source = self.source()?;
        Some(source.spans.get(self.place()? as usize)?.heading.of(&source.text)).filter(|text| !text.is_empty())
    }

    pub fn collection(self) -> Option<&'v str> {
        Some(self.view.snapshot.symbols.get(self.source()?.collection?.number()))
    }

    pub fn thread(self) -> Option<&'v str> {
        Some(self.view.snapshot.symbols.get(self.source()?.thread?.number()))
    }

    /// The reader list of a source, or of a run's audience.
    pub fn readers(self) -> Option<Vec<PrincipalId>> {
        let list = self.audience().map(|audience| audience.readers).or_else(|| Some(self.source()?.readers))?;
        Some(self.view.snapshot.graph.labels.readers(list).collect())
    }

    pub fn audience(self) -> Option<&'v Audience> {
        match self.body() {
            Body::Audience(audience) => Some(audience),
            _ => None,
        }
    }

    /// Empty for nodes that have no words of their own.
    pub fn text(self) -> Cow<'v, str> {
        match self.body() {
            Body::Source(source) => Cow::Borrowed(&source.text),
            Body::Passage { source, place } => {
                let source = self.view.snapshot.graph.source(*source);
                source.and_then(|s| Some(s.spans.get(*place as usize)?.words.of(&s.text))).unwrap_or_default().into()
            }
            Body::FormerPassage(former) => Cow::Borrowed(&former.1),
            Body::Derived(Derived::Fact(fact)) => fact.text(self),
            Body::Derived(Derived::Digest(digest)) => digest.text(self),
            Body::Derived(Derived::Note(note)) => Cow::Borrowed(&note.text),
            Body::Derived(_) | Body::Audience(_) => Cow::Borrowed(""),
        }
    }

    /// When it was said or held. For a node with no time of its own, when the store learned it.
    pub fn occurred_at(self) -> Time {
        let own = match self.body() {
            Body::Derived(Derived::Fact(fact)) => fact.occurred_at(self),
            Body::Derived(Derived::Digest(digest)) => Some(digest.occurred_at()),
            Body::Derived(Derived::Note(note)) => Some(note.occurred_at),
            _ => self.source().map(|source| source.occurred_at),
        };
        own.unwrap_or_else(|| self.known_at().fixed_offset())
    }

    #[inline]
    fn body(self) -> &'v Body {
        &self.view.snapshot.graph.bodies[self.id.index()]
    }

    #[inline]
    fn gate(self) -> Gate {
        self.view.snapshot.graph.gate(self.id)
    }
}
