//! One bit a dimension: a million vectors in 48 MB, which can be scanned in full for each query.

/// Rows whose words lie side by side, so that one instruction works on all of them.
const LANES: usize = 8;

/// One row in this many is looked at to guess how near the nearest are.
const SAMPLED: usize = 64;

/// Distances that are tested at once.
const RUN: usize = 32;

/// A differing sign counts this much more where the query is strong, which is in this share of its dimensions.
const STRONG_WEIGHT: u32 = 2;
const STRONG_SHARE: f32 = 0.4;

pub struct Signs {
    words: usize,
    rows: usize,
    /// Word `w` of row `r` is at `[r / LANES * words + w][r % LANES]`.
    bits: Vec<[u64; LANES]>,
}

/// 64 dimensions of a query.
struct Probe {
    signs: u64,
    strong: u64,
}

fn word<T: Copy>(values: &[T], is_set: impl Fn(T) -> bool) -> u64 {
    // One multiplication gathers the low bits of eight bytes.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let mut flags = [[0u8; 8]; 8];
    flags.as_flattened_mut().iter_mut().zip(values).for_each(|(flag, &value)| *flag = is_set(value).into());
    u64::from_le_bytes(flags.map(|eight| (u64::from_le_bytes(eight).wrapping_mul(GATHER) >> 56) as u8))
}

impl Signs {
    pub fn new(dimensions: usize) -> Self {
        Self { words: dimensions.div_ceil(64), rows: 0, bits: Vec::new() }
    }

    pub fn push(&mut self, values: &[i8]) {
        let start = self.rows / LANES * self.words;
        self.bits.resize(start + self.words, [0; LANES]);
        for (lanes, values) in self.bits[start..].iter_mut().zip(values.chunks(64)) {
            lanes[self.rows % LANES] = word(values, |value| value > 0);
        }
        self.rows += 1;
    }

    /// The `count` nearest rows that `wanted` accepts, and all that tie with the last, so their order cannot matter.
    pub fn nearest(&self, query: &[f32], count: usize, wanted: impl Fn(usize) -> bool) -> Vec<usize> {
        let mut strengths: Vec<f32> = query.iter().map(|value| value.abs()).collect();
        strengths.sort_by(|one, other| other.total_cmp(one));
        let strong = strengths.get((query.len() as f32 * STRONG_SHARE) as usize).copied().unwrap_or(0.0);
        let probe =
            |values| Probe { signs: word(values, |v: f32| v > 0.0), strong: word(values, |v| v.abs() > strong) };
        let probes: Vec<Probe> = query.chunks(64).map(probe).collect();

        let mut distances = vec![[0; LANES]; self.rows.div_ceil(LANES)];
        measure(&self.bits, &probes, &mut distances);
        smallest(&distances.as_flattened()[..self.rows], count, wanted)
    }
}

/// The `count` wanted rows with the smallest distances, and their ties.
///
/// Asking `wanted` costs a cache miss, so rows are asked in widening bands of distance. A sample of all rows sets the
/// bands, which decides how soon the search ends and never what it finds.
fn smallest(distances: &[u16], count: usize, wanted: impl Fn(usize) -> bool) -> Vec<usize> {
    let mut sample: Vec<u16> = distances.iter().step_by(SAMPLED).copied().collect();
    let (mut found, mut from, mut reach) = (Vec::new(), 0, count + count / 4);
    while found.len() < count && from < u16::MAX {
        let place = reach / SAMPLED;
        let edge = if place < sample.len() { *sample.select_nth_unstable(place).1 } else { u16::MAX - 1 };
        let (width, mut band) = (edge.saturating_sub(from), Vec::new());
        let is_inside = |distance: u16| distance.wrapping_sub(from) <= width;
        for (first, run) in (0..).step_by(RUN).zip(distances.chunks(RUN)) {
            // With no early exit this compiles to a few wide comparisons.
            if run.iter().fold(false, |any, &distance| any | is_inside(distance)) {
                band.extend((first..).zip(run).filter(|&(_, &distance)| is_inside(distance)).map(|(row, _)| row));
            }
        }
        found.extend(band.into_iter().filter(|&row| wanted(row)));
        from = from.saturating_add(width).saturating_add(1);
        reach = reach.saturating_mul((count / found.len().max(1) + 1).clamp(2, 16));
    }
    if found.len() > count {
        let last = distances[*found.select_nth_unstable_by_key(count - 1, |&row| distances[row]).1];
        found.retain(|&row| distances[row] <= last);
    }
    found
}

/// A portable build may not assume even `popcnt` on x86, so the same loop is compiled for better processors too.
#[allow(unsafe_code)]
fn measure(bits: &[[u64; LANES]], probes: &[Probe], distances: &mut [[u16; LANES]]) {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx512f,avx512vpopcntdq")]
        fn with_avx512(bits: &[[u64; LANES]], probes: &[Probe], distances: &mut [[u16; LANES]]) {
            count_differences(bits, probes, distances);
        }
        #[target_feature(enable = "avx2,popcnt")]
        fn with_avx2(bits: &[[u64; LANES]], probes: &[Probe], distances: &mut [[u16; LANES]]) {
            count_differences(bits, probes, distances);
        }
        if is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512vpopcntdq") {
            // SAFETY: the processor has these features.
            return unsafe { with_avx512(bits, probes, distances) };
        }
        if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("popcnt") {
            // SAFETY: the processor has these features.
            return unsafe { with_avx2(bits, probes, distances) };
        }
    }
    count_differences(bits, probes, distances);
}

#[inline(always)]
fn count_differences(bits: &[[u64; LANES]], probes: &[Probe], distances: &mut [[u16; LANES]]) {
    for (rows, distances) in bits.chunks_exact(probes.len()).zip(distances) {
        let mut sums = [0u64; LANES];
        for (lanes, probe) in rows.iter().zip(probes) {
            for (sum, signs) in sums.iter_mut().zip(lanes) {
                let differing = signs ^ probe.signs;
                *sum += u64::from(differing.count_ones())
                    + u64::from(STRONG_WEIGHT) * u64::from((differing & probe.strong).count_ones());
            }
        }
        *distances = sums.map(|sum| sum as u16);
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn bands_find_what_sorting_does() {
        let mut rng = StdRng::seed_from_u64(3);
        for _ in 0..200 {
            let (spread, every, count) = (rng.random_range(1..400), rng.random_range(1..40), rng.random_range(1..300));
            let distances: Vec<u16> = (0..rng.random_range(0..3_000)).map(|_| rng.random_range(0..spread)).collect();
            let mut expected: Vec<usize> = (0..distances.len()).step_by(every).collect();
            expected.sort_by_key(|&row| distances[row]);
            let last = expected.get(count - 1).map_or(u16::MAX, |&row| distances[row]);
            expected.retain(|&row| distances[row] <= last);
            let mut found = smallest(&distances, count, |row| row % every == 0);
            found.sort_by_key(|&row| (distances[row], row));
            assert_eq!(found, expected);
        }
    }
}
