//! The one door. Content is reached only through a [`Node`], and a node only through a [`View`] that may see it.

mod node;

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

pub use self::node::Node;
use crate::entities::Memo;
use crate::graph::Gate;
use crate::visibility::Sight;
use crate::{Directory, IdKind, Label, NodeId, NodeSet, PrincipalId, Reader, Snapshot, Symbol, System};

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
    #[inline]
    pub fn allows(&self, label: Label) -> bool {
        self.reader.is_none() || self.sight().allowed.contains(label.index())
    }

    /// The node, if this view lists it.
    #[inline]
    pub fn node(&self, id: NodeId) -> Option<Node<'_>> {
        self.reach(id).filter(|node| self.reader.is_none() || !node.is_retired())
    }

    /// As [`Self::node`], but also a retired one: for following something that names it.
    #[inline]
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
        self.snapshot.symbols.find(name).map(Symbol::new)
    }

    /// The nodes shown so far, in order and without repeats: the content of this read's receipt.
    pub fn take_shown(&self) -> Vec<NodeId> {
        let mut shown = std::mem::take(&mut *self.shown.lock());
        let mut seen = foldhash::HashSet::default();
        shown.retain(|node| seen.insert(*node));
        shown
    }
}
