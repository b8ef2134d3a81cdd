//! The best first, for a caller that stops early.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The items of `scored`, from the highest score down and then by `tie_break`. Scores are not negative. About
/// `expected` of them are put in order at first, and more only when they are asked for.
pub fn best_first<T: Copy + Ord, K: Ord>(
    mut scored: Vec<(f32, T)>,
    expected: usize,
    tie_break: impl Fn(T) -> K,
) -> impl Iterator<Item = T> {
    let (mut batch, mut size, mut ties) = (Vec::<(f32, T)>::new(), expected, BinaryHeap::new());
    std::iter::from_fn(move || {
        if ties.is_empty() {
            if batch.is_empty() {
                let last = size.min(scored.len().checked_sub(1)?);
                let cut = scored.select_nth_unstable_by_key(last, |&(score, _)| Reverse(score.to_bits())).1.0.to_bits();
                // A batch takes in all ties, so its size cannot matter.
                batch.extend(scored.extract_if(.., |(score, _)| score.to_bits() >= cut));
                batch.sort_unstable_by_key(|&(score, _)| score.to_bits());
                size = size.saturating_mul(4);
            }
            let best = batch.last()?.0.to_bits();
            let tied = batch.partition_point(|&(score, _)| score.to_bits() < best);
            if tied + 1 == batch.len() {
                return batch.pop().map(|(_, item)| item);
            }
            ties.extend(batch.drain(tied..).map(|(_, item)| Reverse((tie_break(item), item))));
        }
        ties.pop().map(|Reverse((_, item))| item)
    })
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn it_gives_what_sorting_does() {
        let mut rng = StdRng::seed_from_u64(2);
        for _ in 0..100 {
            let (levels, count) = (rng.random_range(1..60u8), rng.random_range(0..200u32));
            let mut scored: Vec<(f32, u32)> =
                (0..count).map(|item| (rng.random_range(0..levels).into(), item)).collect();
            let found: Vec<u32> = best_first(scored.clone(), rng.random_range(1..20), |item| item % 7).collect();
            scored.sort_by_key(|&(score, item)| (Reverse(score.to_bits()), item % 7, item));
            assert!(scored.iter().map(|&(_, item)| item).eq(found));
        }
    }
}
