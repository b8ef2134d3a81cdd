//! Which paragraphs of one text stand for which of another, in O(n log n) however much the two differ.

use std::ops::Range;

/// Repeated paragraphs can pair off wrongly, and each further pass over the gaps mends some of that.
const PASSES: u32 = 4;

/// A stretch of the base, and the paragraphs that stand in its place.
#[derive(Debug, Clone)]
pub(crate) struct Edit {
    pub base: Range<usize>,
    pub with: Range<usize>,
}

/// The edits that turn `base` into `side`, in order.
pub(crate) fn edits(base: &[&str], side: &[&str]) -> Vec<Edit> {
    let mut edits = Vec::new();
    align(base, side, Edit { base: 0..base.len(), with: 0..side.len() }, PASSES, &mut edits);
    edits
}

fn align(
    base: &[&str],
    side: &[&str],
    Edit { base: mut old, with: mut new }: Edit,
    passes: u32,
    edits: &mut Vec<Edit>,
) {
    while !old.is_empty() && !new.is_empty() && base[old.start] == side[new.start] {
        (old.start, new.start) = (old.start + 1, new.start + 1);
    }
    while !old.is_empty() && !new.is_empty() && base[old.end - 1] == side[new.end - 1] {
        (old.end, new.end) = (old.end - 1, new.end - 1);
    }
    let kept = if passes == 0 { Vec::new() } else { kept(&base[old.clone()], &side[new.clone()]) };
    if kept.is_empty() && old.len() == new.len() {
        // One for one, so that something can be inserted between two that were reworded.
        edits.extend(old.zip(new).map(|(old, new)| Edit { base: old..old + 1, with: new..new + 1 }));
    } else if kept.is_empty() {
        edits.push(Edit { base: old, with: new });
    } else {
        let anchors = kept.into_iter().map(|(a, b)| (old.start + a, new.start + b));
        let mut from = (old.start, new.start);
        for to in anchors.chain([(old.end, new.end)]) {
            align(base, side, Edit { base: from.0..to.0, with: from.1..to.1 }, passes - 1, edits);
            from = (to.0 + 1, to.1 + 1);
        }
    }
}

/// Pairs the nth occurrence of each paragraph on both sides, and keeps the longest run of pairs that is in order.
fn kept(base: &[&str], side: &[&str]) -> Vec<(usize, usize)> {
    let mut places = foldhash::HashMap::<&str, Vec<usize>>::default();
    side.iter().enumerate().rev().for_each(|(place, paragraph)| places.entry(paragraph).or_default().push(place));
    let pairs: Vec<(usize, usize)> =
        base.iter().enumerate().filter_map(|(place, it)| Some((place, places.get_mut(it)?.pop()?))).collect();
    // `ends[n]` is the pair that ends the best run of length n + 1.
    let (mut ends, mut before) = (Vec::<usize>::new(), Vec::new());
    for (pair, &(_, place)) in pairs.iter().enumerate() {
        let length = ends.partition_point(|&end| pairs[end].1 < place);
        before.push(length.checked_sub(1).map(|shorter| ends[shorter]));
        match ends.get_mut(length) {
            Some(end) => *end = pair,
            None => ends.push(pair),
        }
    }
    let mut run: Vec<_> = std::iter::successors(ends.last().copied(), |&pair| before[pair]).map(|n| pairs[n]).collect();
    run.reverse();
    run
}
