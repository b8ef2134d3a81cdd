//! The one door. Content is reached only through a [`Node`], and a node only through a [`View`] that may see it.

mod node;
mod provenance;
mod shown;
mod unfiltered;
mod words;

use std::any::Any;
use std::sync::{Arc, OnceLock};

pub use self::node::Node;
use self::shown::Shown;
pub use self::shown::Wordless;
pub use self::unfiltered::Unfiltered;
use crate::graph::Gate;
use crate::visibility::Sight;
use crate::{Directory, IdKind, Label, NodeId, NodeSet, PrincipalId, Reader, Snapshot, Symbol, System};

/// A snapshot as one reader sees it, or unfiltered.
pub struct View<'s> {
    pub(crate) snapshot: &'s Snapshot,
    reader: Option<Reader>,
    sight: OnceLock<Sight>,
    visible: OnceLock<Arc<NodeSet>>,
    shown: Shown,
    pub(crate) memo: OnceLock<Box<dyn Any + Send + Sync>>,
}

impl Snapshot {
    pub fn view(&self, system: &System, reader: &Reader) -> View<'_> {
        system.check(&reader.system);
        View::new(system, self, Some(reader.clone()))
    }
}

impl<'s> View<'s> {
    fn new(system: &System, snapshot: &'s Snapshot, reader: Option<Reader>) -> Self {
        system.check(&snapshot.system);
        let (sight, visible, shown, memo) = Default::default();
        Self { snapshot, reader, sight, visible, shown, memo }
    }

    fn parties(&self) -> &[PrincipalId] {
        self.reader().map_or(&[], Reader::parties)
    }

    fn sight(&self) -> &Sight {
        self.sight.get_or_init(|| self.snapshot.sight(self.parties()))
    }

    /// For revisions, times and ids. It leads to no other view.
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
                    && node.stored_digest().is_none_or(|digest| self.snapshot.projection.0.lists(digest, self))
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
}
