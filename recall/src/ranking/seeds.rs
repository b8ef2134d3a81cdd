//! The first cut: the best matches by words and by meaning, around which ranking looks more closely.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use foldhash::HashMap;

use super::clues::Clues;
use super::nearest::{Nearest, RELATED};
use super::scope::Scope;
use crate::catalog::{Entry, TextId};
use crate::query::Question;

/// From each arm. Up to this limit, a shorter list of results is the start of a longer one.
const SEEDS: usize = 50;

/// Copies of one text fold into one result, so they may not crowd out the rest; a few let the best context win.
const MOST_COPIES: usize = 3;

/// How much being by the right speaker, or from the right time, multiplies a match's claim to be a seed.
const PRIOR: f32 = 0.5;

pub fn choose<'a>(scope: &Scope<'a, '_>, question: &Question, clues: &Clues, nearest: &Nearest) -> Vec<&'a Entry> {
    let catalog = scope.catalog;
    let prior =
        |entry: &Entry| question.interest_in(entry.speaker) + 2.0 * question.dates.closeness(entry.place.second);
    let has_prior = question.names_someone() || !question.dates.is_empty();
    let weighed = |mut scored: Vec<(f32, u32)>| {
        for (score, node) in scored.iter_mut().filter(|_| has_prior) {
            *score *= 1.0 + PRIOR * catalog.get(*node).map_or(0.0, prior);
        }
        best(scope, scored)
    };
    let mut seeds = weighed(clues.score(scope));

    let related = nearest.similarities.iter().filter(|&(_, &similarity)| similarity >= RELATED);
    seeds.extend(weighed(related.map(|(&node, &similarity)| (similarity, node)).collect()));

    // "What did Ana say last week?" has no words to match.
    if !question.has_subject() && (has_prior || scope.search.entities.is_some()) {
        let entries = scope.wanted.ones().filter_map(|node| catalog.get(node as u32));
        let scored = entries.map(|entry| (prior(entry), entry.node())).filter(|&(prior, _)| prior > 0.0 || !has_prior);
        seeds.extend(best(scope, scored.collect()));
    }
    seeds.sort_unstable_by_key(|entry| entry.place);
    seeds.dedup_by_key(|entry| entry.node());
    seeds
}

/// The highest of `scored` that the scope admits. Scores are not negative.
fn best<'a>(scope: &Scope<'a, '_>, mut scored: Vec<(f32, u32)>) -> Vec<&'a Entry> {
    let count = SEEDS.max(scope.search.limit());
    let (mut chosen, mut copies) = (Vec::new(), HashMap::<TextId, usize>::default());
    let mut batch = count;
    // Only as many are put in order as it takes. A batch takes in all ties, so its size cannot matter.
    while !scored.is_empty() {
        batch = batch.saturating_mul(4);
        let last = batch.min(scored.len() - 1);
        let cut = scored.select_nth_unstable_by_key(last, |&(score, _)| Reverse(score.to_bits())).1.0.to_bits();
        let taken = scored.extract_if(.., |(score, _)| score.to_bits() >= cut);
        let keyed = taken
            .filter_map(|(score, node)| Some((score.to_bits(), Reverse(scope.catalog.get(node)?.tie_break()), node)));
        let mut queue: BinaryHeap<_> = keyed.collect();
        while let Some(entry) = queue.pop().and_then(|(.., node)| scope.catalog.get(node)) {
            let taken = copies.entry(entry.text).or_default();
            if *taken < MOST_COPIES && scope.admits(entry) {
                *taken += 1;
                chosen.push(entry);
            }
            if chosen.len() == count {
                return chosen;
            }
        }
    }
    chosen
}
