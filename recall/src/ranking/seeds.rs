//! The first cut: the best matches by words and by meaning, around which ranking looks more closely.

use foldhash::HashMap;

use super::nearest::{Nearest, RELATED};
use super::order::best_first;
use super::scope::Scope;
use super::weighted_terms::WeightedTerms;
use crate::catalog::{Entry, TextId};
use crate::query::Question;

/// From each arm. Up to this limit, a shorter list of results is the start of a longer one.
const SEEDS: usize = 50;

/// Copies of one text fold into one result, so they may not crowd out the rest; a few let the best context win.
const MOST_COPIES: usize = 3;

/// How much being by the right speaker, or from the right time, multiplies a match's claim to be a seed.
const PRIOR: f32 = 0.5;

pub fn by_words(scope: &Scope, question: &Question, terms: &WeightedTerms) -> Vec<u32> {
    best(scope, weighed(scope, question, terms.score(scope)))
}

pub fn by_meaning(scope: &Scope, question: &Question, nearest: &Nearest) -> Vec<u32> {
    let related = nearest.similarities.iter().filter(|&(_, &similarity)| similarity >= RELATED);
    best(scope, weighed(scope, question, related.map(|(&node, &similarity)| (similarity, node)).collect()))
}

/// The seeds of both arms, each once and in order of place.
pub fn together<'a>(scope: &Scope<'a, '_>, question: &Question, arms: [Vec<u32>; 2]) -> Vec<&'a Entry> {
    let mut seeds = arms.concat();
    // "What did Ana say last week?" has no words to match.
    if !question.has_subject() && (has_prior(question) || scope.search.entities.is_some()) {
        let entries = scope.wanted.ones().filter_map(|node| scope.catalog.entry(node as u32));
        let scored = entries.map(|entry| (prior(question, entry), entry.node()));
        seeds.extend(best(scope, scored.filter(|&(prior, _)| prior > 0.0 || !has_prior(question)).collect()));
    }
    let mut seeds: Vec<&Entry> = seeds.into_iter().filter_map(|node| scope.catalog.get(node)).collect();
    seeds.sort_unstable_by_key(|entry| (entry.conversation, entry.turn.order()));
    seeds.dedup_by_key(|entry| entry.node());
    seeds
}

fn has_prior(question: &Question) -> bool {
    question.names_someone() || !question.dates.is_empty()
}

fn prior(question: &Question, entry: &Entry) -> f32 {
    question.interest_in(entry.turn.speaker) + 2.0 * question.dates.closeness(entry.turn.second)
}

fn weighed(scope: &Scope, question: &Question, mut scored: Vec<(f32, u32)>) -> Vec<(f32, u32)> {
    if has_prior(question) {
        for (score, node) in &mut scored {
            *score *= 1.0 + PRIOR * scope.catalog.get(*node).map_or(0.0, |entry| prior(question, entry));
        }
    }
    scored
}

/// The highest of `scored` that the scope admits.
fn best(scope: &Scope, scored: Vec<(f32, u32)>) -> Vec<u32> {
    let (count, mut copies) = (SEEDS.max(scope.search.limit()), HashMap::<TextId, usize>::default());
    let nodes = best_first(scored, 2 * count, |node| scope.catalog.get(node).map(Entry::tie_break));
    let is_taken = |entry: &&Entry| {
        let taken = copies.entry(entry.turn.text).or_default();
        let is_taken = *taken < MOST_COPIES && scope.admits(entry);
        *taken += usize::from(is_taken);
        is_taken
    };
    nodes.filter_map(|node| scope.catalog.get(node)).filter(is_taken).take(count).map(Entry::node).collect()
}
