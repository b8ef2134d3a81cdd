//! Finds things that live in a column by their key, at eight bytes each. Copies share memory, shard by shard.

use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use hashbrown::HashTable;

use crate::column::Column;

/// A write copies one shard: about 10 kB at a million keys.
const SHARDS: usize = 1024;

/// The low half of the key's hash, and the position that it maps to.
type Slot = (u32, u32);

#[derive(Debug, Clone, Default)]
pub(crate) struct Lookup {
    shards: Option<Arc<Vec<Arc<HashTable<Slot>>>>>,
    hasher: foldhash::quality::RandomState,
}

impl Lookup {
    /// The position stored under `key` for which `is_it` holds. The keys themselves are the caller's to compare.
    pub fn find(&self, key: impl Hash, is_it: impl Fn(u32) -> bool) -> Option<u32> {
        let (shard, tag) = self.place(key);
        self.shards.as_ref()?[shard].find(spread(tag), |slot| slot.0 == tag && is_it(slot.1)).map(|slot| slot.1)
    }

    pub fn insert(&mut self, key: impl Hash, position: u32) {
        let (shard, tag) = self.place(key);
        let shards = self.shards.get_or_insert_with(|| Arc::new(std::iter::repeat_n(Arc::default(), SHARDS).collect()));
        let table = Arc::make_mut(&mut Arc::make_mut(shards)[shard]);
        table.insert_unique(spread(tag), (tag, position), |slot| spread(slot.0));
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
