//! Lists that only grow, filed under a key's hash. Keys are not kept, so nothing here needs erasing.

use std::hash::{BuildHasher, Hash};

use stemma_graph::{Column, Lookup};

const END: u32 = u32::MAX;

#[derive(Debug, Clone)]
pub(crate) struct Postings<T> {
    /// Seeded anew at each start, so nobody can choose two keys that share their 64 bits.
    hasher: foldhash::quality::RandomState,
    lookup: Lookup,
    /// A key's hash, and its newest entry.
    heads: Column<(u64, u32)>,
    /// An item, and the entry before it.
    entries: Column<(T, u32)>,
}

impl<T> Default for Postings<T> {
    fn default() -> Self {
        Self {
            hasher: Default::default(),
            lookup: Lookup::default(),
            heads: Column::default(),
            entries: Column::default(),
        }
    }
}

impl<T: Copy> Postings<T> {
    pub fn push(&mut self, key: impl Hash, item: T) {
        let hash = self.hasher.hash_one(key);
        let head = self.head(hash).unwrap_or_else(|| {
            let head = self.heads.push((hash, END));
            self.lookup.insert(hash, head);
            head
        });
        let newest = &mut self.heads[head as usize].1;
        *newest = self.entries.push((item, *newest));
    }

    /// Starts a list unless there is one, and says whether it did.
    pub fn push_first(&mut self, key: impl Hash + Copy, item: T) -> bool {
        let is_new = !self.contains(key);
        if is_new {
            self.push(key, item);
        }
        is_new
    }

    /// Newest first.
    pub fn get<K: Hash>(&self, key: K) -> impl Iterator<Item = T> + use<'_, T, K> {
        let head = if self.is_empty() { None } else { self.head(self.hasher.hash_one(key)) };
        let entry = |at: u32| self.entries.get(at as usize);
        let first = head.and_then(|head| entry(self.heads[head as usize].1));
        std::iter::successors(first, move |(_, before)| entry(*before)).map(|(item, _)| *item)
    }

    pub fn contains(&self, key: impl Hash) -> bool {
        self.get(key).next().is_some()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Every item of every list, oldest first.
    pub fn all(&self) -> impl DoubleEndedIterator<Item = T> {
        self.entries.iter().map(|(item, _)| *item)
    }

    fn head(&self, hash: u64) -> Option<u32> {
        self.lookup.find(hash, |head| self.heads[head as usize].0 == hash)
    }
}
