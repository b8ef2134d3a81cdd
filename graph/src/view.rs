//! The one door. Content is reached only through a [`Node`], and a node only through a [`View`] that may see it.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use chrono::{DateTime, Utc};
use parking_lot::Mutex;

use crate::digest::Digest;
use crate::entities::Memo;
use crate::fact::{Fact, Verdict};
use crate::graph::Gate;
use crate::node::Body;
use crate::visibility::Sight;
use crate::{
    Audience, Derived, Directory, IdKind, Label, NodeId, NodeKind, NodeSet, Note, PrincipalId, Reader, Reading,
    Relation, Snapshot, Source, Symbol, System, Time,
};

/// A snapshot as one reader sees it, or unfiltered.
pub struct View<'s> {
    pub(crate) snapshot: &'s Snapshot,
    reader: Option<Reader>,
    sight: OnceLock<Sight>,
    visible: OnceLock<Arc<NodeSet>>,
    shown: Mutex<Vec<NodeId>>,
    pub(crate) memo: Memo,
}

impl Snapshot {
    pub fn view(&self, reader: &Reader) -> View<'_> {
        View::new(self, Some(reader.clone()))
    }

    /// Every node that is not erased, withdrawn and retired ones too: [`Node::is_live`] tells them apart.
    pub fn unfiltered(&self, _: &System) -> View<'_> {
        View::new(self, None)
    }
}

impl<'s> View<'s> {
    pub(crate) fn new(snapshot: &'s Snapshot, reader: Option<Reader>) -> Self {
        let (sight, visible, shown, memo) = Default::default();
        Self { snapshot, reader, sight, visible, shown, memo }
    }

    fn parties(&self) -> &[PrincipalId] {
        self.reader().map_or(&[], Reader::parties)
    }

    fn sight(&self) -> &Sight {
        self.sight.get_or_init(|| self.snapshot.sight(self.parties()))
    }

    pub fn snapshot(&self) -> &'s Snapshot {
        self.snapshot
    }

    pub fn directory(&self) -> &'s Directory {
        &self.snapshot.directory
    }

    /// `None` for the unfiltered view.
    pub fn reader(&self) -> Option<&Reader> {
        self.reader.as_ref()
    }

    /// The live nodes that the reader may see, for scans. It also holds digests that are not listed for this reader,
    /// so pass each of those through [`Self::node`] before it counts towards anything.
    pub fn visible(&self) -> &Arc<NodeSet> {
        self.visible.get_or_init(|| self.snapshot.visible(self.parties(), self.sight()))
    }

    /// Whether every party is on every list of `label`.
    pub fn allows(&self, label: Label) -> bool {
        self.reader.is_none() || self.sight().allowed.contains(label.index())
    }

    /// The node, if this view lists it.
    pub fn node(&self, id: NodeId) -> Option<Node<'_>> {
        self.reach(id).filter(|node| node.is_listed())
    }

    /// As [`Self::node`], but also a retired one: for following something that names it.
    pub fn reach(&self, id: NodeId) -> Option<Node<'_>> {
        let gate = *self.snapshot.graph.gates.get(id.index())?;
        let node = Node { view: self, id };
        let open = match self.reader {
            Some(_) => {
                !gate.has(Gate::REVOKED | Gate::EDITED | Gate::AWAITED)
                    && self.allows(gate.label())
                    && node.digest().is_none_or(|digest| digest.is_listed(self))
            }
            None => !gate.has(Gate::ERASED | Gate::AWAITED),
        };
        open.then_some(node)
    }

    /// The node with a minted id.
    pub fn find(&self, id: &str) -> Option<Node<'_>> {
        self.reach(NodeId(self.snapshot.number(IdKind::Node, id)?.try_into().ok()?))
    }

    pub fn source(&self, id: &str) -> Option<Node<'_>> {
        self.node(self.snapshot.source_node(id)?)
    }

    /// Every source that this view lists, in the order of writing.
    pub fn sources(&self) -> impl DoubleEndedIterator<Item = Node<'_>> {
        self.snapshot.sources.nodes.iter().filter_map(|&id| self.node(id))
    }

    /// The symbol of a collection or thread, to compare with those of visible sources. Whether there is one depends
    /// on hidden sources, so `None` must be treated exactly as a symbol that matches nothing.
    pub fn symbol(&self, name: &str) -> Option<Symbol> {
        self.snapshot.symbols.find(name).map(Symbol)
    }

    /// The nodes shown so far, in order and without repeats: the content of this read's receipt.
    pub fn take_shown(&self) -> Vec<NodeId> {
        let mut shown = std::mem::take(&mut *self.shown.lock());
        let mut seen = foldhash::HashSet::default();
        shown.retain(|node| seen.insert(*node));
        shown
    }
}

/// A node that a view may see.
#[derive(Clone, Copy)]
pub struct Node<'v> {
    pub(crate) view: &'v View<'v>,
    id: NodeId,
}

macro_rules! derived {
    ($($name:ident: $variant:ident),*) => {$(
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

    pub fn label(self) -> Label {
        self.gate().label()
    }

    /// Neither withdrawn nor retired.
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
        self.all_dependents().filter(|(node, _)| node.is_listed())
    }

    /// As [`Self::dependents`], with retired nodes too: for looking through them to what still cites them.
    pub fn all_dependents(self) -> impl Iterator<Item = (Node<'v>, Relation)> {
        let dependents = self.view.snapshot.graph.dependents(self.id);
        dependents.filter_map(move |(id, relation)| Some((self.view.reach(id)?, relation)))
    }

    /// The node of a passage's source, or a source's own.
    pub fn source_node(self) -> Option<Node<'v>> {
        match self.body() {
            Body::Source(_) => Some(self),
            Body::Passage { source, .. } => self.view.reach(*source),
            Body::FormerPassage(former) => self.view.reach(former.0),
            _ => None,
        }
    }

    /// The source that this node is, or is a passage of.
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
        Some(self.view.snapshot.symbols.get(self.source()?.collection?.0))
    }

    pub fn thread(self) -> Option<&'v str> {
        Some(self.view.snapshot.symbols.get(self.source()?.thread?.0))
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

    fn is_listed(self) -> bool {
        self.view.reader.is_none() || !self.is_retired()
    }

    fn body(self) -> &'v Body {
        &self.view.snapshot.graph.bodies[self.id.index()]
    }

    fn gate(self) -> Gate {
        self.view.snapshot.graph.gate(self.id)
    }
}
