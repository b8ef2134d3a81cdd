//! The seam for an index that must be as current as the graph itself, in every snapshot and every draft.

use std::any::{Any, TypeId};

use crate::digest::Digest;
use crate::ledger::stored::TypeChange;
use crate::{Derived, Input, NodeId, Snapshot, Unfiltered, View};

/// What a higher crate keeps of the graph: the entities, or nothing. It holds what every reader's facts say, so it is
/// handed only to code that can name its type, and that type should be private.
pub trait Projection: Any + Send + Sync {
    /// A copy for the next write. It should share its memory.
    fn fork(&self) -> Box<dyn Projection>;

    /// `node` is about to join the graph. `first` is the first node of its write.
    fn add(&mut self, _node: NodeId, _derived: &Derived, _inputs: &[Input], _first: NodeId) {}

    fn define(&mut self, _change: TypeChange, _view: &Unfiltered<'_>) {}

    /// `doomed`, which ascend, are about to be erased.
    fn erase(&mut self, _doomed: &[NodeId], _view: &Unfiltered<'_>) {}

    /// Takes out of an earlier definition what the erasures from `revision` on have removed. False if none of it stays.
    fn restate(&self, _change: &mut TypeChange, _revision: u64) -> bool {
        true
    }

    /// Whether a reader who may see all of a digest's inputs gets it.
    fn lists(&self, _digest: &Digest, _view: &View<'_>) -> bool {
        true
    }
}

impl Projection for () {
    fn fork(&self) -> Box<dyn Projection> {
        Box::new(())
    }
}

/// With its type, which is compared too often to ask for each time.
pub(crate) struct Projected(pub Box<dyn Projection>, pub TypeId);

impl Projected {
    pub fn new<P: Projection>(projection: P) -> Self {
        Self(Box::new(projection), TypeId::of::<P>())
    }
}

impl Clone for Projected {
    fn clone(&self) -> Self {
        Self(self.0.fork(), self.1)
    }
}

impl Snapshot {
    pub(crate) fn project(&mut self, change: impl FnOnce(&mut dyn Projection, &Unfiltered<'_>)) {
        let mut projection = std::mem::replace(&mut self.projection.0, Box::new(()));
        change(&mut *projection, &self.unfiltered(&self.system));
        self.projection.0 = projection;
    }
}

impl<'s> View<'s> {
    /// # Panics
    ///
    /// If the store was opened with another.
    #[expect(clippy::expect_used, reason = "no request can choose a store's projection")]
    pub fn projection<P: Projection>(&self) -> &'s P {
        let projection: &dyn Any = &*self.snapshot.projection.0;
        projection.downcast_ref().expect("the store was opened with another projection")
    }

    /// What the projection has worked out for this view. It lasts as long as the view.
    #[expect(clippy::expect_used, reason = "a store has one projection, and that has one kind of memo")]
    pub fn memo<M: Any + Default + Send + Sync>(&self) -> &M {
        self.memo.get_or_init(|| Box::new(M::default())).downcast_ref().expect("the view holds another memo")
    }
}
