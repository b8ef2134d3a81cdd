//! Finds things that live in a column by their key, at eight bytes each.
//!
//! All copies share one table, so a write copies nothing. A copy may therefore meet positions that a later one has
//! stored, or a write that failed: it tells those by looking in its own column. What a failed write left
//! stays until the next start.

use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use hashbrown::HashTable;
use parking_lot::RwLock;

use crate::column::Column;

/// So that growing holds up a reader for microseconds.
const SHARDS: usize = 1024;

/// The low half of the key's hash, and the position that it maps to.
type Slot = (u32, u32);

#[derive(Debug, Clone, Default)]
pub struct Lookup {
    shards: Option<Arc<[RwLock<HashTable<Slot>>]>>,
    hasher: foldhash::quality::RandomState,
    /// No position that this copy has stored is this high.
    end: u32,
}

impl Lookup {
    /// The position stored under `key` for which `is_it` holds. The keys themselves are the caller's to compare.
    pub fn find(&self, key: impl Hash, is_it: impl Fn(u32) -> bool) -> Option<u32> {
        let (shard, tag) = self.place(key);
        let table = self.shards.as_ref()?[shard].read();
        table.find(spread(tag), |&(its, at)| its == tag && at < self.end && is_it(at)).map(|slot| slot.1)
    }

    pub fn insert(&mut self, key: impl Hash, position: u32) {
        let (shard, tag) = self.place(key);
        let shards = self.shards.get_or_insert_with(|| (0..SHARDS).map(|_| RwLock::default()).collect());
        let slot = (tag, position);
        shards[shard].write().entry(spread(tag), |known| *known == slot, |slot| spread(slot.0)).or_insert(slot);
        self.end = self.end.max(position + 1);
    }

    fn place(&self, key: impl Hash) -> (usize, u32) {
        let hash = self.hasher.hash_one(key);
        ((hash >> 32) as usize % SHARDS, hash as u32)
    }
}

/// The table takes its bucket from a hash's low bits and its fingerprint from the high ones.
fn spread(tag: u32) -> u64 {
    u64::from(tag) << 32 | u64::from(tag)
}

/// Gives each distinct value a dense number.
#[derive(Debug)]
pub(crate) struct Interner<T: ?Sized> {
    values: Column<Arc<T>>,
    lookup: Lookup,
}

impl<T: ?Sized> Default for Interner<T> {
    fn default() -> Self {
        Self { values: Column::default(), lookup: Lookup::default() }
    }
}

impl<T: ?Sized> Clone for Interner<T> {
    fn clone(&self) -> Self {
        Self { values: self.values.clone(), lookup: self.lookup.clone() }
    }
}

impl<T: ?Sized + Hash + Eq> Interner<T> {
    pub fn len(&self) -> usize {
        self.values.len()
    }

    pub fn get(&self, number: u32) -> &T {
        &self.values[number as usize]
    }

    pub fn find(&self, value: &T) -> Option<u32> {
        self.lookup.find(value, |number| self.get(number) == value)
    }

    pub fn intern(&mut self, value: &T) -> u32
    where
        for<'a> Arc<T>: From<&'a T>,
    {
        self.find(value).unwrap_or_else(|| {
            let number = self.values.push(value.into());
            self.lookup.insert(value, number);
            number
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_finds_only_its_own_values() {
        let mut before = Interner::<str>::default();
        before.intern("kept");
        let (mut failed, mut after) = (before.clone(), before.clone());
        assert_eq!((failed.intern("lost"), failed.intern("again")), (1, 2));
        assert_eq!((after.intern("again"), after.intern("other"), after.intern("kept")), (1, 2, 0));
        assert_eq!([before.find("again"), after.find("lost"), after.find("again")], [None, None, Some(1)]);
    }
}
