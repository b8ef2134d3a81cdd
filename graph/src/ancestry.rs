//! A memory's sources as the API lists them. What was written late in a long run rests on every manifest before it, so
//! a long walk up is remembered until a source, an audience or the directory changes.

use std::num::NonZeroUsize;
use std::sync::Arc;

use lru::LruCache;
use parking_lot::Mutex;

use crate::node::Body;
use crate::{Node, NodeId, PrincipalId, Reader, Snapshot};

const MOST_LISTED: usize = 100;
/// A node with fewer sources is as quick to walk as to look up.
const LEAST_REMEMBERED: usize = 32;
const MOST_REMEMBERED: NonZeroUsize = NonZeroUsize::new(4_096).unwrap();

struct Ancestry {
    parties: Vec<PrincipalId>,
    epoch: u64,
    first: Vec<NodeId>,
    count: usize,
}

/// By node: the revision at which it last held, and the walk's result.
pub(crate) struct Ancestries(Mutex<LruCache<NodeId, (u64, Arc<Ancestry>)>>);

impl Default for Ancestries {
    fn default() -> Self {
        Self(Mutex::new(LruCache::new(MOST_REMEMBERED)))
    }
}

impl Snapshot {
    /// Whether every source is readable by the same people, and has the same inputs, as at `revision`.
    fn same_sources_since(&self, revision: u64) -> bool {
        let is_derived = |node: NodeId| matches!(self.graph.bodies[node.index()], Body::Derived(_));
        revision <= self.revision() && self.changed_since(revision).is_some_and(|mut changed| changed.all(is_derived))
    }
}

impl Node<'_> {
    /// The ids of the first hundred of [`Self::sources`], and how many there are.
    pub fn listed_sources(self) -> (Vec<String>, usize) {
        let (view, snapshot) = (self.shown().view, self.view.snapshot);
        let (parties, epoch) = (view.reader().map_or(&[][..], Reader::parties), snapshot.directory.epoch());
        let known = snapshot.ancestries.0.lock().get(&self.id()).cloned();
        let known = known.filter(|(revision, known)| {
            snapshot.committed
                && known.epoch == epoch
                && known.parties == parties
                && snapshot.same_sources_since(*revision)
        });
        let ancestry = known.map(|(_, known)| known).unwrap_or_else(|| {
            let sources = self.sources();
            let first = sources.iter().take(MOST_LISTED).map(|source| source.id()).collect();
            let parties = if sources.len() < LEAST_REMEMBERED { Vec::new() } else { parties.to_vec() };
            Arc::new(Ancestry { parties, epoch, first, count: sources.len() })
        });
        if snapshot.committed && ancestry.count >= LEAST_REMEMBERED {
            snapshot.ancestries.0.lock().put(self.id(), (snapshot.revision(), ancestry.clone()));
        }
        (
            ancestry.first.iter().filter_map(|&id| Some(view.reach(id)?.source()?.id.to_string())).collect(),
            ancestry.count,
        )
    }
}
