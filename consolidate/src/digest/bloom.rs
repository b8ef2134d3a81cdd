//! Finds the earlier passages that may hold a newly learned name, without reading them all again.
//!
//! Passages are kept in blocks, each with a Bloom filter of its words: about 10 bytes a passage.

use std::hash::BuildHasher;

use foldhash::HashSet;
use foldhash::quality::RandomState;
use stemma_graph::{NodeId, NodeSet};
use stemma_text::fold_name;

/// 2 KB a block. With four probes and the limit below, one block in 250 is a false hit.
const BITS: usize = 1 << 14;
const MOST_WORDS: usize = 1_200;
/// Bounds what one true hit costs.
const MOST_PASSAGES: usize = 256;

#[derive(Default)]
pub(super) struct BloomIndex {
    hasher: RandomState,
    blocks: Vec<Block>,
    known: NodeSet,
}

struct Block {
    filter: Box<[u64; BITS / 64]>,
    words: usize,
    passages: Vec<NodeId>,
}

impl Block {
    fn holds(&self, word: u64) -> bool {
        probes(word).all(|bit| self.filter[bit / 64] >> (bit % 64) & 1 == 1)
    }
}

impl BloomIndex {
    /// A passage's words never change, so one that comes again is passed over.
    pub fn add(&mut self, passage: NodeId, text: &str) {
        self.known.grow((passage.index() + 1).next_power_of_two());
        if self.known.put(passage.index()) {
            return;
        }
        let words = self.words(&fold_name(text));
        if self.blocks.last().is_none_or(|block| block.words >= MOST_WORDS || block.passages.len() >= MOST_PASSAGES) {
            self.blocks.push(Block { filter: Box::new([0; BITS / 64]), words: 0, passages: Vec::new() });
        }
        let Some(block) = self.blocks.last_mut() else { return };
        block.passages.push(passage);
        for word in words {
            block.words += usize::from(!block.holds(word));
            probes(word).for_each(|bit| block.filter[bit / 64] |= 1 << (bit % 64));
        }
    }

    pub fn may_hold(&self, folded_names: &HashSet<String>) -> Vec<NodeId> {
        let names: Vec<Vec<u64>> = folded_names.iter().map(|name| self.words(name)).collect();
        let hit = |block: &&Block| names.iter().any(|name| name.iter().all(|&word| block.holds(word)));
        self.blocks.iter().filter(hit).flat_map(|block| &block.passages).copied().collect()
    }

    /// Its words, and since each Chinese character is a word, pairs of those.
    fn words(&self, folded: &str) -> Vec<u64> {
        let words = || folded.split(' ');
        let pairs = words().zip(words().skip(1)).filter(|(first, _)| !first.is_ascii());
        words().map(|word| self.hasher.hash_one(word)).chain(pairs.map(|pair| self.hasher.hash_one(pair))).collect()
    }
}

fn probes(word: u64) -> impl Iterator<Item = usize> {
    (0..4).map(move |n| (word >> (16 * n)) as usize % BITS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_passage_is_kept_once_however_often_it_is_filed() {
        let mut bloom = BloomIndex::default();
        for passage in [3, 70, 3, 3] {
            bloom.add(NodeId(passage), "Halden is late.");
        }
        assert_eq!(bloom.may_hold(&HashSet::from_iter(["halden".into()])), [NodeId(3), NodeId(70)]);
    }
}
