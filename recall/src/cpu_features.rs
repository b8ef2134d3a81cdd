//! The instructions that a portable build may not assume. On x86 that is even `popcnt`.
#![allow(unsafe_code)]

/// Runs `work` as compiled for the widest registers that this processor has. That holds only for what is inlined, so
/// mark the closure and all that it calls `#[inline(always)]`.
pub fn accelerated<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::is_x86_feature_detected as has;

        #[target_feature(enable = "avx512f,avx512bw,avx512vpopcntdq,bmi2,popcnt")]
        fn with_avx512<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        #[target_feature(enable = "avx2,bmi2,popcnt")]
        fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        if has!("avx2") && has!("bmi2") && has!("popcnt") {
            let has_avx512 = has!("avx512f") && has!("avx512bw") && has!("avx512vpopcntdq");
            // SAFETY: the processor has these features.
            return unsafe { if has_avx512 { with_avx512(work) } else { with_avx2(work) } };
        }
    }
    work()
}

/// Starts to bring `items` into the cache, without waiting for them.
#[inline(always)]
pub fn prefetch<T>(items: &[T]) {
    #[cfg(target_arch = "x86_64")]
    for offset in (0..size_of_val(items)).step_by(64) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: every x86-64 processor has the instruction, and it never faults.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(items.as_ptr().cast::<i8>().wrapping_add(offset)) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = items;
}

/// A function that takes the bits of a word that a mask selects, and moves them together at the low end.
#[inline(always)]
pub fn bit_selector() -> impl Fn(usize, usize) -> usize {
    #[cfg(target_arch = "x86_64")]
    let has_instruction = std::arch::is_x86_feature_detected!("bmi2");
    #[inline(always)]
    move |word, mask| {
        #[cfg(target_arch = "x86_64")]
        if has_instruction {
            // SAFETY: the processor has this feature.
            return unsafe { std::arch::x86_64::_pext_u64(word as u64, mask as u64) } as usize;
        }
        select_one_by_one(word, mask)
    }
}

fn select_one_by_one(word: usize, mask: usize) -> usize {
    ones(word & mask).fold(0, |selected, bit| selected | 1 << (mask & ((1 << bit) - 1)).count_ones())
}

/// The places of the bits that are set, the lowest first.
#[inline(always)]
pub fn ones(mut word: usize) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(bit)
    })
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn bits_are_selected_alike_on_every_processor() {
        assert_eq!(select_one_by_one(0b1011_0100, 0b1110_0110), 0b10110);
        let mut rng = StdRng::seed_from_u64(1);
        for _ in 0..100 {
            let [word, mask] = rng.random::<[u64; 2]>().map(|bits| bits as usize);
            assert_eq!(bit_selector()(word, mask), select_one_by_one(word, mask));
        }
    }
}
