//! Which labels admit a reader, and so which nodes it sees. Both are cached, and patched as the ledger grows.

use std::array::from_fn;
use std::sync::Arc;

use fixedbitset::{Block, FixedBitSet};
use lru::LruCache;
use parking_lot::Mutex;

use crate::column::CHUNK;
use crate::graph::Gate;
use crate::{Directory, NodeSet, PrincipalId, Snapshot};

/// The cache holds the sets of about 80 readers, and in a store under three million nodes of more. Working one out again
/// takes a millisecond for every million nodes.
const CACHE_BYTES_A_NODE: usize = 12;
const LEAST_CACHE_BYTES: usize = 32 << 20;

/// What some parties may see.
#[derive(Debug, Clone)]
pub(crate) struct Sight {
    revision: u64,
    epoch: u64,
    /// By label.
    pub allowed: Arc<FixedBitSet>,
    /// The visible nodes as of some revision. Only scans need them, so they are brought up to date on demand.
    nodes: Option<(u64, Arc<NodeSet>)>,
}

impl Sight {
    fn bytes(&self, parties: &[PrincipalId]) -> usize {
        256 + size_of_val(parties) + (self.allowed.len() + self.nodes.as_ref().map_or(0, |(_, set)| set.len())) / 8
    }
}

pub(crate) struct Cache(Mutex<(LruCache<Vec<PrincipalId>, Sight>, usize)>);

impl Default for Cache {
    fn default() -> Self {
        Self(Mutex::new((LruCache::unbounded(), 0)))
    }
}

impl Cache {
    fn get(&self, parties: &[PrincipalId], snapshot: &Snapshot) -> Option<Sight> {
        self.0.lock().0.get(parties).filter(|sight| sight.revision <= snapshot.revision()).cloned()
    }

    fn put(&self, parties: &[PrincipalId], sight: &Sight, snapshot: &Snapshot) {
        let (sights, bytes) = &mut *self.0.lock();
        if !snapshot.committed || sights.peek(parties).is_some_and(|newer| newer.revision > sight.revision) {
            return;
        }
        *bytes += sight.bytes(parties);
        *bytes -= sights.put(parties.to_vec(), sight.clone()).map_or(0, |old| old.bytes(parties));
        while *bytes > LEAST_CACHE_BYTES.max(CACHE_BYTES_A_NODE * snapshot.next_node().index())
            && let Some((parties, old)) = sights.pop_lru()
        {
            *bytes -= old.bytes(&parties);
        }
    }
}

impl Snapshot {
    /// With no parties, every label is allowed.
    pub(crate) fn sight(&self, parties: &[PrincipalId]) -> Sight {
        let (revision, epoch, labels) = (self.revision(), self.directory.epoch(), &self.graph.labels);
        let cached = self.cache.get(parties, self);
        let current = cached.as_ref().filter(|sight| sight.epoch == epoch);
        if let Some(sight) = current.filter(|sight| sight.allowed.len() == labels.len()) {
            return Sight { revision, ..sight.clone() };
        }
        let mut allowed = current.map(|sight| FixedBitSet::clone(&sight.allowed)).unwrap_or_default();
        if let Some(&party) = parties.first() {
            let mut admission = Admission::new(&self.directory, parties);
            let with_reach = |principal| (principal, admission.is_enough(principal));
            let candidates: Vec<_> = self.directory.memberships(party).into_iter().map(with_reach).collect();
            labels.judge(&mut allowed, &candidates, |list| admission.admits(list));
        } else {
            allowed.grow(labels.len());
            allowed.insert_range(..);
        }
        // Most changes to the directory are about other people, and leave the old set of nodes good.
        let agrees = |old: &Sight| {
            let words = allowed.as_slice().iter().zip(old.allowed.as_slice()).map(|(new, old)| new ^ old);
            old.epoch == epoch || FixedBitSet::with_capacity_and_blocks(old.allowed.len(), words).is_clear()
        };
        let nodes = cached.filter(agrees).and_then(|old| old.nodes);
        let sight = Sight { revision, epoch, allowed: Arc::new(allowed), nodes };
        self.cache.put(parties, &sight, self);
        sight
    }

    pub(crate) fn visible(&self, parties: &[PrincipalId], sight: &Sight) -> Arc<NodeSet> {
        let nodes = match &sight.nodes {
            Some((revision, nodes)) if *revision == self.revision() => return nodes.clone(),
            Some((revision, nodes)) => self.patched(nodes, *revision, &sight.allowed),
            None => None,
        };
        let nodes = Arc::new(nodes.unwrap_or_else(|| self.scan(&sight.allowed)));
        self.cache.put(parties, &Sight { nodes: Some((self.revision(), nodes.clone())), ..sight.clone() }, self);
        nodes
    }

    fn patched(&self, old: &NodeSet, revision: u64, allowed: &FixedBitSet) -> Option<NodeSet> {
        let (changed, gates) = (self.changed_since(revision)?, &self.graph.gates);
        let mut nodes = NodeSet::with_capacity(gates.len());
        nodes.union_with(old);
        for node in changed.map(|node| node.index()).chain(old.len()..gates.len()) {
            nodes.set(node, allowed.contains(gates[node].0 as usize));
        }
        Some(nodes)
    }

    fn scan(&self, allowed: &FixedBitSet) -> NodeSet {
        const BITS: usize = Block::BITS as usize;
        // A gate with any flag set lands on the extra, closed entry at the end.
        let mut open = vec![0u8; allowed.len() + 1];
        allowed.ones().for_each(|label| open[label] = 1);
        let (open, closed) = (open.as_slice(), open.len() - 1);
        let byte =
            |gates: &[Gate]| gates.iter().rev().fold(0, |byte, gate| byte + byte + open[(gate.0 as usize).min(closed)]);
        let mut nodes = NodeSet::with_capacity(self.graph.gates.len());
        for (words, gates) in nodes.as_mut_slice().chunks_mut(CHUNK / BITS).zip(self.graph.gates.chunks()) {
            // Whole words are of a length that the compiler knows, and their bytes do not wait for each other.
            let (whole, rest) = gates.as_chunks::<BITS>();
            let last = from_fn(|n| rest.get(n).copied().unwrap_or(Gate(Gate::REVOKED)));
            for (word, gates) in words.iter_mut().zip(whole.iter().chain([&last])) {
                *word = Block::from_le_bytes(from_fn(|n| byte(&gates[8 * n..][..8])));
            }
        }
        nodes
    }
}

/// Decides whether a reader list admits every one of some parties.
struct Admission {
    /// For each principal, 0 if it admits none of the parties, else its place in `admitted`, counted from 1.
    places: Vec<u32>,
    admitted: Vec<FixedBitSet>,
    scratch: FixedBitSet,
}

impl Admission {
    fn new(directory: &Directory, parties: &[PrincipalId]) -> Self {
        let (mut places, mut admitted) = (vec![0; directory.count()], Vec::new());
        for (n, &party) in parties.iter().enumerate() {
            for principal in directory.memberships(party) {
                let place = &mut places[principal.index()];
                if *place == 0 {
                    admitted.push(FixedBitSet::with_capacity(parties.len()));
                    *place = admitted.len() as u32;
                }
                admitted[*place as usize - 1].insert(n);
            }
        }
        Self { places, admitted, scratch: FixedBitSet::with_capacity(parties.len()) }
    }

    /// Whether naming `principal` admits them all.
    fn is_enough(&self, principal: PrincipalId) -> bool {
        self.places[principal.index()].checked_sub(1).is_some_and(|place| self.admitted[place as usize].is_full())
    }

    fn admits(&mut self, list: &[u32]) -> bool {
        self.scratch.clear();
        for place in list.iter().filter_map(|&principal| self.places[principal as usize].checked_sub(1)) {
            self.scratch.union_with(&self.admitted[place as usize]);
        }
        self.scratch.is_full()
    }
}
