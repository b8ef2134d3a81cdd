//! Postings of recent writes, in memory.

use foldhash::HashMap;
use smallvec::SmallVec;

use super::Posting;
use crate::catalog::hash_text;
use crate::cpu_features::prefetch;

/// Terms that are added in the time that it takes to fetch a list.
const FETCHED_AHEAD: usize = 12;

#[derive(Default)]
pub struct Tail {
    numbers: HashMap<Key, u32>,
    postings: Vec<SmallVec<[Posting; 2]>>,
}

/// A term itself if it fits, and else its digest. Either way, comparing two reads no other memory.
type Key = [u8; 16];

fn key(term: &str) -> Key {
    let mut key = Key::default();
    match key.get_mut(..term.len()) {
        Some(start) => start.copy_from_slice(term.as_bytes()),
        None => key = hash_text(term),
    }
    key
}

impl Tail {
    /// Adds nodes with their terms, which are separated by spaces. Nodes come in rising order.
    pub fn extend<'t>(&mut self, nodes: impl Iterator<Item = (u32, &'t String)>) {
        // In passes of their own, the look-ups overlap their waits for memory.
        let terms = nodes.flat_map(|(node, terms)| terms.split_ascii_whitespace().map(move |term| (node, key(term))));
        let number = |(node, key)| {
            let next = self.numbers.len() as u32;
            (node, *self.numbers.entry(key).or_insert(next) as usize)
        };
        let terms: Vec<(u32, usize)> = Vec::from_iter(terms).into_iter().map(number).collect();
        self.postings.resize_with(self.numbers.len(), SmallVec::new);
        for (at, &(node, term)) in terms.iter().enumerate() {
            if let Some(&[(_, next), .., (_, later)]) = terms.get(at + FETCHED_AHEAD..at + 2 * FETCHED_AHEAD) {
                prefetch(&self.postings[later..=later]);
                prefetch(self.postings[next].rchunks(1).next().unwrap_or_default());
            }
            match self.postings[term].last_mut() {
                Some(last) if last.node == node => last.count += 1,
                _ => self.postings[term].push(Posting { node, count: 1 }),
            }
        }
    }

    pub fn postings(&self, term: &str) -> &[Posting] {
        self.numbers.get(&key(term)).map_or(&[], |&number| &self.postings[number as usize])
    }
}
