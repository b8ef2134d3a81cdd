//! One bit a dimension, in a column for each dimension. A query reads only the columns in which it is strong, which for
//! a million vectors is 16 MB, and counts for 512 texts at once how many signs agree with its own.

use std::array::from_fn;

use fixedbitset::FixedBitSet;

use crate::catalog::TextId;
use crate::cpu_features::{accelerated, ones, prefetch};

/// The texts whose signs fill one word of a column.
pub const GROUP: usize = usize::BITS as usize;

const WORDS: usize = 8;

/// The share of a query's dimensions that is read. The others are so weak that they add little but noise.
const READ_SHARE: f32 = 0.33;
/// The share that counts double.
const STRONG_SHARE: f32 = 0.08;

/// Columns that are added in one pass.
const TOGETHER: usize = 16;
/// Lanes that are stored and counted together. Odd, so that columns start in different sets of the cache.
const TILE: usize = 261;
/// Lanes that are counted in the time that it takes to fetch one.
const FETCHED_AHEAD: usize = 8;

/// A bit for each of as many texts as the widest register holds.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Lane([usize; WORDS]);

impl Lane {
    #[inline(always)]
    fn with(self, other: Self, operation: impl Fn(usize, usize) -> usize) -> Self {
        let mut result = self;
        (0..WORDS).for_each(|n| result.0[n] = operation(self.0[n], other.0[n]));
        result
    }

    /// Adds two bits to each of these, and returns the carries.
    #[inline(always)]
    fn add(&mut self, one: Self, other: Self) -> Self {
        let (differ, both) = (one.with(other, |a, b| a ^ b), one.with(other, |a, b| a & b));
        let carries = self.with(differ, |a, b| a & b).with(both, |a, b| a | b);
        *self = self.with(differ, |a, b| a ^ b);
        carries
    }
}

/// One bit of each text in a tile: a dimension's sign, or a binary digit of a count.
type Column = [Lane; TILE];

static EMPTY: Column = [Lane([0; WORDS]); TILE];

pub struct Signs {
    dimensions: usize,
    /// By tile and dimension: whether each text's value is positive.
    tiles: Vec<Vec<Column>>,
}

/// A dimension, and what turns its bits into "agrees with the query". With no dimension, nothing agrees.
type Probe = (Option<usize>, usize);

impl Signs {
    pub fn new(dimensions: usize) -> Self {
        Self { dimensions, tiles: Vec::new() }
    }

    /// Stores the signs of the `group`th [`GROUP`] texts. One that has no vector is empty.
    pub fn set(&mut self, group: usize, vectors: [&[i8]; GROUP]) {
        let (dimensions, tile, lane) = (self.dimensions, group / WORDS / TILE, group / WORDS % TILE);
        let mut bytes = vec![0u8; dimensions * GROUP / 8];
        for (bytes, eight) in bytes.chunks_exact_mut(dimensions).zip(vectors.chunks(8)) {
            for (bit, values) in eight.iter().enumerate() {
                bytes.iter_mut().zip(*values).for_each(|(byte, &value)| *byte |= u8::from(value > 0) << bit);
            }
        }
        self.tiles.resize_with(self.tiles.len().max(tile + 1), || vec![EMPTY; dimensions]);
        for (dimension, column) in self.tiles[tile].iter_mut().enumerate() {
            column[lane].0[group % WORDS] = usize::from_le_bytes(from_fn(|n| bytes[n * dimensions + dimension]));
        }
    }

    /// The `count` nearest of `wanted`, and all that tie with the last, so that their order cannot matter.
    pub fn nearest(&self, query: &[f32], count: usize, wanted: &FixedBitSet) -> Vec<TextId> {
        let (strong, weak) = probes(query);
        let most = TOGETHER * (2 * strong.len() + weak.len());
        let (mut digits, mut best) = (vec![EMPTY; most.ilog2() as usize + 1], Best::new(count, most));
        let lanes = |words: &[usize]| Lane(from_fn(|n| words.get(n).copied().unwrap_or(0)));
        let tiles = self.tiles.iter().zip(wanted.as_slice().chunks(TILE * WORDS));
        for (first, (tile, wanted)) in (0..).step_by(TILE * WORDS).zip(tiles) {
            let wanted: Vec<Lane> = wanted.chunks(WORDS).map(lanes).collect();
            accelerated(
                #[inline(always)]
                || {
                    digits.fill(EMPTY);
                    // From the second digit up, they count double.
                    for (groups, from) in [(&strong, 1), (&weak, 0)] {
                        for probes in groups {
                            add_agreements(probes, tile, wanted.len(), &mut digits[from..]);
                        }
                    }
                    for (lane, wanted) in wanted.iter().enumerate() {
                        best.consider(first + lane * WORDS, *wanted, &digits, lane);
                    }
                },
            );
        }
        best.found.into_iter().filter(|&(_, count)| count >= best.least).map(|(text, _)| text).collect()
    }
}

/// Those that count double, and those that count once.
fn probes(query: &[f32]) -> (Vec<[Probe; TOGETHER]>, Vec<[Probe; TOGETHER]>) {
    let mut order: Vec<(usize, f32)> = query.iter().copied().enumerate().collect();
    order.sort_by(|one, other| other.1.abs().total_cmp(&one.1.abs()));
    let groups_in = |share: f32| (query.len() as f32 * share / TOGETHER as f32).ceil() as usize;
    let probe = |&(dimension, value): &(usize, f32)| (Some(dimension), if value > 0.0 { 0 } else { usize::MAX });
    let groups = order.chunks(TOGETHER).take(groups_in(READ_SHARE));
    let mut strong: Vec<_> = groups.map(|group| from_fn(|n| group.get(n).map_or((None, 0), probe))).collect();
    let weak = strong.split_off(groups_in(STRONG_SHARE));
    (strong, weak)
}

/// Adds to the binary `digits` of the first `lanes` of a tile. A tree of carry-save adders, after Harley and Seal, takes
/// a few instructions a column.
#[inline(always)]
fn add_agreements(probes: &[Probe; TOGETHER], tile: &[Column], lanes: usize, digits: &mut [Column]) {
    let columns = probes.map(|(dimension, flip)| (dimension.map_or(&EMPTY, |dimension| &tile[dimension]), flip));
    let Some((low, high)) = digits.split_first_chunk_mut::<{ TOGETHER.ilog2() as usize }>() else { return };
    for lane in 0..lanes.min(TILE) {
        let (mut bits, ahead) = ([Lane::default(); TOGETHER], (lane + FETCHED_AHEAD).min(TILE - 1));
        for (bit, (column, flip)) in bits.iter_mut().zip(&columns) {
            prefetch(&column[ahead..=ahead]);
            *bit = column[lane].with(Lane([*flip; WORDS]), |a, b| a ^ b);
        }
        for (place, digit) in low.iter_mut().enumerate() {
            for n in 0..TOGETHER >> (place + 1) {
                bits[n] = digit[lane].add(bits[2 * n], bits[2 * n + 1]);
            }
        }
        let mut carries = bits[0];
        for digit in high.iter_mut() {
            carries = digit[lane].add(carries, Lane::default());
        }
    }
}

/// The texts with the highest counts so far.
struct Best {
    wanted: usize,
    /// Each with its count. Some have been outdone since.
    found: Vec<(TextId, usize)>,
    /// By count: how many were found with it.
    tally: Vec<usize>,
    /// The highest count that `wanted` texts reach, and how many do.
    least: usize,
    reaching: usize,
}

impl Best {
    fn new(wanted: usize, most: usize) -> Self {
        Self { wanted, found: Vec::with_capacity(8 * wanted), tally: vec![0; most + 2], least: 0, reaching: 0 }
    }

    /// Takes in the `candidates` of a lane that starts at `group`. Few pass the comparison, which is made for all at once.
    #[inline(always)]
    fn consider(&mut self, group: usize, candidates: Lane, digits: &[Column], lane: usize) {
        let mut reaches = Lane([usize::MAX; WORDS]);
        for (place, digit) in digits.iter().enumerate() {
            let is_lacking = (self.least >> place & 1).wrapping_sub(1);
            reaches = reaches.with(digit[lane], |below, digit| (below & digit) | ((below | digit) & is_lacking));
        }
        let words = reaches.with(candidates, |a, b| a & b).0;
        let occupied = words.iter().rev().fold(0, |occupied, &word| occupied << 1 | usize::from(word != 0));
        for word in ones(occupied) {
            for bit in ones(words[word]) {
                let count = digits.iter().rev().fold(0, |count, digit| count << 1 | digit[lane].0[word] >> bit & 1);
                self.found.push((((group + word) * GROUP + bit) as TextId, count));
                self.tally[count] += 1;
                self.reaching += 1;
            }
        }
        while self.reaching - self.tally[self.least] >= self.wanted.max(1) {
            self.reaching -= self.tally[self.least];
            self.least += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn the_scan_finds_what_counting_and_sorting_do() {
        let mut rng = StdRng::seed_from_u64(3);
        for (dimensions, texts) in [(1, 70), (3, 134_000), (40, 600), (384, 1_100), (1_000, 130)] {
            let vector = |_| (0..dimensions).map(|_| rng.random()).collect();
            let (vectors, mut signs): (Vec<Vec<i8>>, _) = ((0..texts).map(vector).collect(), Signs::new(dimensions));
            for (group, vectors) in vectors.chunks(GROUP).enumerate().rev() {
                signs.set(group, from_fn(|n| vectors.get(n).map_or(&[][..], Vec::as_slice)));
            }
            for (count, every) in [(1, 1), (20, 3), (100, 2)] {
                let query: Vec<f32> = (0..dimensions).map(|_| rng.random_range(-1.0..1.0)).collect();
                let mut order: Vec<usize> = (0..dimensions).collect();
                order.sort_by(|&one, &other| query[other].abs().total_cmp(&query[one].abs()));
                let agreeing = |text: usize, share: f32| {
                    let read =
                        order.iter().take(((dimensions as f32 * share).ceil() as usize).next_multiple_of(TOGETHER));
                    read.filter(|&&dimension| (vectors[text][dimension] > 0) == (query[dimension] > 0.0)).count()
                };
                let score = |text| agreeing(text, READ_SHARE) + agreeing(text, STRONG_SHARE);
                let wanted: FixedBitSet = (0..texts).step_by(every).collect();
                let mut scores: Vec<usize> = wanted.ones().map(score).collect();
                scores.sort_unstable();
                let last = scores[scores.len().saturating_sub(count)];
                let expected: Vec<_> =
                    wanted.ones().filter(|&text| score(text) >= last).map(|it| it as TextId).collect();
                assert_eq!(signs.nearest(&query, count, &wanted), expected, "{dimensions} dimensions, {count} nearest");
            }
        }
    }
}
