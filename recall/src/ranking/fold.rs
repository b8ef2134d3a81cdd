//! One result for each thing said: a passage, its facts and its repeats.

use foldhash::{HashMap, HashSet};
use stemma_graph::{Node, Status};
use stemma_knowledge::prelude::*;
use stemma_knowledge::{MemoryKind, Standing, When};
use stemma_text::analyzer;

use super::order::best_first;
use super::scores::{Parts, Scored, Scores, highest};
use super::signals::Scoring;
use crate::catalog::{Entry, TieBreak};
use crate::{Signal, query};

/// As many sources as a memory lists.
const MOST_REPEATS: usize = 99;

/// A memory that matches only by its company is returned if it scores this share of the best.
const LEAST_BY_COMPANY: f32 = 0.4;

/// As shares of the best match. What is confirmed comes before what is merely said, and what is outdated well after.
const VERIFIED: f32 = 0.25;
const SPECULATIVE: f32 = -0.05;
const ARCHIVED: f32 = -0.3;
/// A digest repeats what the passages say, and being long it holds many words.
const DIGEST: f32 = -0.4;

/// Asked when, a memory that says when.
const TELLS_TIME: f32 = 0.15;

/// What the fact that least bears on the question keeps of its passage's score.
const LEAST_FACT_SHARE: f32 = 0.5;

pub struct Hit<'v> {
    pub node: Node<'v>,
    pub parts: Parts,
    pub scored: Scored,
    /// A passage's facts that bear on the question, in reading order.
    pub facts: Vec<(Node<'v>, Standing)>,
    /// Others that say it in the same words.
    pub repeats: Vec<Node<'v>>,
    pub unlisted_repeats: usize,
    /// Its place in the context.
    pub at: usize,
    tie_break: TieBreak,
}

/// The best first. Hits that tie throughout are facts of one passage, and stay in reading order.
fn sort(hits: &mut [Hit<'_>]) {
    hits.sort_by(|one, other| {
        other.parts.total().total_cmp(&one.parts.total()).then(one.tie_break.cmp(&other.tie_break))
    });
}

impl<'v> Scoring<'_, 'v> {
    /// About `count` hits, the best first.
    pub fn fold(&self, scores: &Scores, seeds: &[&Entry], count: usize) -> Vec<Hit<'v>> {
        let Self { scope, context, question, .. } = *self;
        let (totals, has_subject) = (scores.parts.totals(), question.has_subject());
        let least_by_company = LEAST_BY_COMPANY * highest(&totals);
        let browsed: HashSet<u32> = seeds.iter().filter(|_| !has_subject).map(|seed| seed.node()).collect();
        let is_relevant = |at: usize| {
            let by_company = question.is_sentence && totals[at] >= least_by_company;
            let is_reply = scores.parts[Signal::Reply][at] > 0.0 && scores.matches[at - 1];
            let is_browsed = || scores.held_terms[at] == 0 && browsed.contains(&context.turns[at].node);
            scores.matches[at] || is_reply || if has_subject { by_company } else { is_browsed() }
        };
        let relevant = (0..totals.len()).filter(|&at| is_relevant(at)).map(|at| (totals[at], at)).collect();
        let entry_at = |at: usize| scope.catalog.get(context.turns[at].node);

        let (mut hits, mut folded) = (Vec::<Hit>::new(), HashSet::default());
        let mut said = HashMap::default();
        for at in best_first(relevant, 2 * count, |at| entry_at(at).map(Entry::tie_break)) {
            let (Some(entry), scored) = (entry_at(at), scores.of(at)) else { continue };
            if hits.len() >= count {
                break;
            }
            if folded.contains(&entry.node()) || !scope.admits(entry) {
                continue;
            }
            // "Yes" in another conversation is not the same thing said, so only a match gathers its copies.
            let mut copies = if scored.matches { self.copies_of(entry) } else { Vec::new() };
            copies.retain(|copy| folded.insert(copy.node()) && scope.admits(copy));
            folded.insert(entry.node());
            copies.sort_unstable_by_key(|copy| copy.tie_break());
            let mut unlisted = copies.len().saturating_sub(MOST_REPEATS);
            for entry in [entry].into_iter().chain(copies.into_iter().take(MOST_REPEATS)) {
                for mut hit in self.hits_of(entry, at, &scored) {
                    hit.unlisted_repeats = std::mem::take(&mut unlisted);
                    let standing = hit.node.standing(scope.search.when()).map(|it| (it.status, it.archived));
                    // A passage's words are known by their number, which saves fetching them.
                    let kind = hit.node.memory_kind();
                    let text =
                        if kind == Some(MemoryKind::Passage) { Ok(entry.turn.text) } else { Err(hit.node.text()) };
                    let words = (kind, text, standing, (!hit.scored.matches).then_some(at));
                    match *said.entry(words).or_insert(hits.len()) {
                        first if first < hits.len() => hits[first].repeats.push(hit.node),
                        _ => hits.push(hit),
                    }
                }
            }
        }
        sort(&mut hits);
        hits
    }

    fn copies_of(&self, entry: &Entry) -> Vec<&Entry> {
        let (catalog, wanted) = (self.scope.catalog, &self.scope.wanted);
        let others = catalog.copies(entry.turn.text).filter(|&node| node != entry.node());
        let others = others.filter(|&node| wanted.contains(node as usize)).filter_map(|node| catalog.entry(node));
        others.filter(|copy| copy.turn.kind == entry.turn.kind).collect()
    }

    /// What an entry is returned as: itself or, where passages are not wanted, each of its facts.
    fn hits_of(&self, entry: &Entry, at: usize, scored: &Scored) -> Vec<Hit<'v>> {
        let (scope, when) = (self.scope, self.scope.search.when());
        let Some(node) = scope.node(entry.node()) else { return Vec::new() };
        let hit = |node: Node<'v>, share: f32, facts: Vec<(Node<'v>, Standing)>| {
            let mut parts = scored.parts;
            parts.scale(share);
            if self.question.asks_when && query::tells_time(&node.text()) {
                parts[Signal::Date] += TELLS_TIME * (1.0 - scored.fragment);
            }
            if scope.search.uses(Signal::Standing) {
                // In proportion, so that standing orders the matches and never makes one.
                parts[Signal::Standing] = standing_of(node, &facts, when) * parts.total();
            }
            Hit {
                node,
                parts,
                scored: scored.clone(),
                facts,
                repeats: Vec::new(),
                unlisted_repeats: 0,
                at,
                tie_break: entry.tie_break(),
            }
        };
        if entry.turn.kind != MemoryKind::Passage {
            return vec![hit(node, 1.0, Vec::new())];
        }
        let facts = scope.facts_of(node);
        let shares = self.bearing(&facts, scored);
        let facts = facts.into_iter().zip(shares).filter_map(|(fact, share)| Some((fact, share?)));
        if scope.search.allows(MemoryKind::Passage) {
            return vec![hit(node, 1.0, facts.filter_map(|(fact, _)| Some((fact, fact.standing(when)?))).collect())];
        }
        let facts = facts.filter(|&(fact, _)| scope.returns(fact));
        facts.map(|(fact, share)| hit(fact, LEAST_FACT_SHARE + (1.0 - LEAST_FACT_SHARE) * share, Vec::new())).collect()
    }

    /// How much of its passage's match each fact holds, relative to the best. `None` if it is about something else.
    fn bearing(&self, facts: &[Node<'_>], passage: &Scored) -> Vec<Option<f32>> {
        if facts.len() <= 1 || passage.held_terms == 0 {
            return vec![Some(1.0); facts.len()];
        }
        let weight = |fact: &Node<'_>| {
            let mut held = 0u64;
            analyzer::tokenize(&analyzer::normalize(&fact.text()), |token| {
                let place = self.terms.found.iter().position(|term| term.indexed_as.as_deref() == Some(token.term));
                held |= place.map_or(0, |number| 1 << number);
            });
            self.terms.among(held).map(|term| term.weight).sum::<f32>()
        };
        let weights: Vec<f32> = facts.iter().map(weight).collect();
        let best = weights.iter().copied().fold(0.0, f32::max);
        let share = |&weight: &f32| if best == 0.0 { Some(1.0) } else { (weight > 0.0).then_some(weight / best) };
        weights.iter().map(share).collect()
    }
}

/// A passage stands as well as the best of its `facts`, but hedged words are no worse as evidence of what was said.
fn standing_of(node: Node<'_>, facts: &[(Node<'_>, Standing)], when: When) -> f32 {
    let weight = |standing: Standing, of_a_guess: f32| match standing.status {
        _ if standing.archived => ARCHIVED,
        Status::Verified => VERIFIED,
        Status::Speculative => of_a_guess,
        Status::Stated | Status::Disputed | Status::Refuted => 0.0,
    };
    match node.standing(when) {
        Some(standing) => weight(standing, SPECULATIVE),
        None if node.digest().is_some() => DIGEST,
        None => facts.iter().map(|&(_, standing)| weight(standing, 0.0)).reduce(f32::max).unwrap_or(0.0),
    }
}
