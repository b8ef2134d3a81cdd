//! One bit a dimension: a million vectors in 48 MB, which can be scanned in full for each query.

/// Rows whose words lie side by side, so that one instruction works on all of them.
const LANES: usize = 8;

/// Rows whose distances are worked out in one go, and stay in the nearest cache.
const BATCH: usize = 2_048;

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

        let mut limit = self.words as u32 * 64 * (1 + STRONG_WEIGHT);
        let (mut at_distance, mut within, mut found) = (vec![0; limit as usize + 1], 0, Vec::new());
        let mut distances = vec![[0; LANES]; BATCH / LANES];
        for (first, batch) in (0..).step_by(BATCH).zip(self.bits.chunks(BATCH / LANES * self.words)) {
            measure(batch, &probes, &mut distances);
            for (row, &distance) in (first..self.rows).zip(distances.as_flattened()) {
                if distance > limit || !wanted(row) {
                    continue;
                }
                found.push((row, distance));
                at_distance[distance as usize] += 1;
                within += 1;
                while within - at_distance[limit as usize] >= count {
                    within -= at_distance[limit as usize];
                    limit -= 1;
                }
            }
        }
        found.into_iter().filter(|&(_, distance)| distance <= limit).map(|(row, _)| row).collect()
    }
}

/// A portable build may not assume even `popcnt` on x86, so the same loop is compiled for better processors too.
#[allow(unsafe_code)]
fn measure(bits: &[[u64; LANES]], probes: &[Probe], distances: &mut [[u32; LANES]]) {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx512f,avx512vpopcntdq")]
        fn with_avx512(bits: &[[u64; LANES]], probes: &[Probe], distances: &mut [[u32; LANES]]) {
            count_differences(bits, probes, distances);
        }
        #[target_feature(enable = "avx2,popcnt")]
        fn with_avx2(bits: &[[u64; LANES]], probes: &[Probe], distances: &mut [[u32; LANES]]) {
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
fn count_differences(bits: &[[u64; LANES]], probes: &[Probe], distances: &mut [[u32; LANES]]) {
    for (rows, distances) in bits.chunks_exact(probes.len()).zip(distances) {
        let mut sums = [0u64; LANES];
        for (lanes, probe) in rows.iter().zip(probes) {
            for (sum, signs) in sums.iter_mut().zip(lanes) {
                let differing = signs ^ probe.signs;
                *sum += u64::from(differing.count_ones())
                    + u64::from(STRONG_WEIGHT) * u64::from((differing & probe.strong).count_ones());
            }
        }
        *distances = sums.map(|sum| sum as u32);
    }
}
