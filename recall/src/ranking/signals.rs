//! Scores every memory in the context. A pure function of what the reader sees.

use stemma_graph::MemoryKind;

use super::clues::{Clues, Saturation};
use super::context::{Carry, Context};
use super::nearest::{Nearest, RELATED};
use super::scope::Scope;
use crate::Signal;
use crate::catalog::Entry;
use crate::query::Question;

// What a memory is about. Each signal runs from 0 to 1 before its weight, and their sum is scaled so that the best is 1.

/// Low, because a memory's own words also count in `NEARBY` and `TOPIC`, of which it is the centre.
const WORDS: f32 = 0.15;
const NEARBY: f32 = 1.0;
const TOPIC_WORDS: f32 = 1.0;
const MEANING: f32 = 1.0;
const TOPIC_MEANING: f32 = 0.75;
const REPLY: f32 = 0.75;

// Added to that, as shares of the best match.

/// For holding all of the question's subject itself, so that an exact match beats the talk around another.
const COVERAGE: f32 = 0.1;
const SPEAKER: f32 = 0.3;
/// For lying in a stretch where the named person holds the floor.
const FLOOR: f32 = 0.6;
/// A named time is nearly a filter, but talk often comes days after the event.
const DATE: f32 = 0.6;
const LATEST: f32 = 0.3;
const SUBSTANCE: f32 = 0.1;

/// An answer follows its question, and a discussion follows its announcement, so both carry further forward.
const NEAR: Carry = Carry { forward: 1.5, backward: 1.0 };
const FAR: Carry = Carry { forward: 12.0, backward: 5.0 };

/// A stretch has room to come back to its subject, so repeats count for longer than in one text.
const STRETCH: Saturation = Saturation { k1: 2.0, b: 0.75 };

/// A memory with no neighbours is scored as if it had this share of a stretch around it, saying nothing.
const LEAST_STRETCH: f32 = 0.5;

/// Words count in full once some exchange holds this share of the question's subject. Below it they are weak
/// evidence, however they compare among themselves.
const CONFIDENT_COVERAGE: f32 = 0.3;

/// An exchange holds a word that carries this much to its centre.
const WITHIN_EXCHANGE: f32 = 0.3;

/// Where messages are shorter than a sentence, as in a transcript, the stretch is the unit of meaning.
const FRAGMENT_BYTES: f32 = 75.0;
/// About two sentences.
const SUBSTANTIAL_BYTES: f32 = 200.0;

/// Asked for the latest, a memory this much older than the newest match gets half the boost.
const LATEST_HALF_SECONDS: f32 = 30.0 * 86_400.0;

/// What each signal adds to a score.
#[derive(Clone, Copy, Default)]
pub struct Parts([f32; Signal::Reranker as usize + 1]);

impl Parts {
    pub fn total(&self) -> f32 {
        self.0.iter().sum()
    }

    pub fn scale(&mut self, factor: f32) {
        self.0.iter_mut().for_each(|part| *part *= factor);
    }
}

impl std::ops::Index<Signal> for Parts {
    type Output = f32;

    fn index(&self, signal: Signal) -> &f32 {
        &self.0[signal as usize]
    }
}

impl std::ops::IndexMut<Signal> for Parts {
    fn index_mut(&mut self, signal: Signal) -> &mut f32 {
        &mut self.0[signal as usize]
    }
}

#[derive(Clone, Default)]
pub struct Scored {
    pub parts: Parts,
    /// Bit `n` is set if it holds clue `n`.
    pub clues: u64,
    /// The share of the question's subject that it holds.
    pub coverage: f32,
    /// The same, with its near neighbours.
    pub nearby_coverage: f32,
    pub similarity: Option<f32>,
    /// Whether it matches by itself, and not only by its company.
    pub matches: bool,
    /// How far it is a mere fragment of its stretch, from 0 to 1.
    pub fragment: f32,
}

pub struct Scoring<'a, 'v> {
    pub scope: &'a Scope<'a, 'v>,
    pub question: &'a Question,
    pub clues: &'a Clues,
    pub nearest: &'a Nearest,
    pub context: &'a Context<'a>,
}

fn highest(values: impl IntoIterator<Item = f32>) -> f32 {
    values.into_iter().fold(f32::MIN_POSITIVE, f32::max)
}

/// From 0 for a memory that stands alone to 1 in a conversation, given how many messages carry to it.
fn company(messages: f32) -> f32 {
    ((messages - 1.0) / (LEAST_STRETCH * FAR.mass())).min(1.0)
}

/// Scales `values` so that the highest is `top`.
fn scaled(mut values: Vec<f32>, top: f32) -> Vec<f32> {
    let highest = highest(values.iter().copied()).max(1e-9);
    values.iter_mut().for_each(|value| *value = *value / highest * top);
    values
}

impl Scoring<'_, '_> {
    /// `has_vector` says whether the embedder has read a memory. Where it has not, its vote goes with the words'.
    pub fn score(&self, has_vector: impl Fn(&Entry) -> bool) -> Vec<Scored> {
        let Self { scope, context, nearest, .. } = *self;
        let mut scored = vec![Scored::default(); context.entries.len()];
        let lengths = self.column(|entry| scope.catalog.length(entry.node()).into());
        let [words, nearby, topic] = self.words(&lengths, &mut scored);
        let coverage = highest(scored.iter().map(|it| it.nearby_coverage));
        let confidence = (coverage / CONFIDENT_COVERAGE).clamp(0.25, 1.0);
        let (words, nearby, topic) = (scaled(words, confidence), scaled(nearby, confidence), scaled(topic, confidence));

        let best_meaning = nearest.strength(nearest.best);
        let mut meaning = vec![0.0; scored.len()];
        for (at, (it, entry)) in scored.iter_mut().zip(&context.entries).enumerate() {
            it.similarity = nearest.similarities.get(&entry.node()).copied();
            let is_read = it.similarity.is_some() || scope.counts(entry.node()) && has_vector(entry);
            it.matches |= it.similarity.is_some_and(|similarity| similarity >= RELATED);
            meaning[at] =
                if is_read { it.similarity.map_or(0.0, |s| nearest.strength(s)) } else { words[at] * best_meaning };
        }
        let topic_meaning = scaled(context.spread(&meaning, FAR), best_meaning);

        let messages = context.spread(&self.column(|_| 1.0), FAR);
        for (at, Scored { parts, .. }) in scored.iter_mut().enumerate() {
            // A fact or a short memo is not behind for having no company: it is its own topic.
            let or_own = |around: f32, own: f32| around.max((1.0 - company(messages[at])) * own);
            parts[Signal::Words] = WORDS * words[at];
            parts[Signal::Meaning] = MEANING * meaning[at];
            parts[Signal::Nearby] = NEARBY * or_own(nearby[at], words[at]);
            parts[Signal::Topic] =
                TOPIC_WORDS * or_own(topic[at], words[at]) + TOPIC_MEANING * or_own(topic_meaning[at], meaning[at]);
            if let Some(asked) = context.previous(at).filter(|&before| context.entries[before].asks) {
                parts[Signal::Reply] =
                    REPLY * context.links[at] * (words[asked] + meaning[asked]) / (1.0 + best_meaning);
            }
        }
        self.silence(&mut scored);
        if self.question.is_sentence && scope.search.uses(Signal::Topic) {
            self.blend_fragments(&lengths, &messages, &mut scored);
        }
        let best = highest(scored.iter().map(|it| it.parts.total())).max(1e-9);
        scored.iter_mut().for_each(|it| it.parts.scale(1.0 / best));
        self.boost(&lengths, &mut scored);
        self.silence(&mut scored);
        scored
    }

    fn column(&self, value: impl Fn(&Entry) -> f32) -> Vec<f32> {
        self.context.entries.iter().map(|entry| value(entry)).collect()
    }

    fn silence(&self, scored: &mut [Scored]) {
        for &signal in &self.scope.search.without {
            scored.iter_mut().for_each(|it| it.parts[signal] = 0.0);
        }
    }

    /// BM25 of each memory alone, with its near neighbours, and with its whole stretch.
    fn words(&self, lengths: &[f32], scored: &mut [Scored]) -> [Vec<f32>; 3] {
        let Self { context, clues, .. } = *self;
        let usual = (lengths.iter().map(|&length| length as u64).sum::<u64>() + 1) as f32 / lengths.len() as f32;
        let of_spread = |carry: Carry, saturation: Saturation| -> Vec<f32> {
            let (usual, lengths) = (usual * carry.mass(), context.spread(lengths, carry));
            lengths.iter().map(|length| saturation.half_point((length / usual).max(LEAST_STRETCH))).collect()
        };
        let alone = lengths.iter().map(|length| Saturation::TEXT.half_point(length / usual)).collect();
        let half_points = [alone, of_spread(NEAR, Saturation::TEXT), of_spread(FAR, STRETCH)];
        let mut by_node: Vec<(u32, usize)> = context.entries.iter().map(|entry| entry.node()).zip(0..).collect();
        by_node.sort_unstable();

        let mut sums = [(); 3].map(|()| vec![0.0; lengths.len()]);
        for (number, clue) in clues.found.iter().enumerate() {
            let share = if clue.is_subject { clue.weight / clues.subject_weight } else { 0.0 };
            let mut counts = vec![0.0; lengths.len()];
            let held = by_node.iter().zip(clue.counts(by_node.iter().map(|&(node, _)| node)));
            for (&(_, at), count) in held.filter(|&(_, count)| count > 0) {
                counts[at] = count as f32;
                scored[at].clues |= 1 << number;
                scored[at].matches |= clue.is_telling;
                scored[at].coverage += share;
            }
            let (near, far) = (context.spread(&counts, NEAR), context.spread(&counts, FAR));
            for (it, _) in scored.iter_mut().zip(&near).filter(|&(_, &count)| count > WITHIN_EXCHANGE) {
                it.nearby_coverage += share;
            }
            for ((sums, counts), half_points) in sums.iter_mut().zip([counts, near, far]).zip(&half_points) {
                for ((sum, count), half_point) in sums.iter_mut().zip(counts).zip(half_points) {
                    *sum += clue.weight * count / (count + half_point);
                }
            }
        }
        sums
    }

    /// Among fragments, hands each one's score over to its stretch.
    fn blend_fragments(&self, lengths: &[f32], messages: &[f32], scored: &mut [Scored]) {
        let context = self.context;
        let totals: Vec<f32> = scored.iter().map(|it| it.parts.total()).collect();
        let stretches = scaled(context.spread(&totals, FAR), highest(totals));
        let bytes = context.spread(lengths, FAR);
        for (at, it) in scored.iter_mut().enumerate() {
            let brevity = (FRAGMENT_BYTES * messages[at] / bytes[at].max(1.0)).powi(4);
            it.fragment = company(messages[at]) * brevity / (1.0 + brevity);
            it.parts.scale(1.0 - it.fragment);
            it.parts[Signal::Topic] += it.fragment * stretches[at];
        }
    }

    fn boost(&self, lengths: &[f32], scored: &mut [Scored]) {
        let Self { question, context, .. } = *self;
        let interest = self.column(|entry| question.interest_in(entry.speaker));
        let spoken: Vec<f32> =
            interest.iter().zip(lengths).map(|(interest, length)| interest.ceil() * length).collect();
        let (spoken, all) = (context.spread(&spoken, FAR), context.spread(lengths, FAR));
        let matching = context.entries.iter().zip(&*scored).filter(|(_, it)| it.matches);
        let newest = matching.map(|(entry, _)| entry.place.second).max().filter(|_| question.wants_latest);
        for (at, (it, entry)) in scored.iter_mut().zip(&context.entries).enumerate() {
            let Scored { parts, coverage, fragment, .. } = it;
            parts[Signal::Words] += if question.is_sentence { COVERAGE } else { 1.0 } * coverage.powi(3);
            parts[Signal::Speaker] = SPEAKER * interest[at] + FLOOR * spoken[at] / all[at].max(1.0);
            let age = newest.map(|newest| (newest - entry.place.second).max(0) as f32);
            let recency = age.map_or(0.0, |age| LATEST_HALF_SECONDS / (LATEST_HALF_SECONDS + age));
            parts[Signal::Date] = DATE * question.dates.closeness(entry.place.second) + LATEST * recency;
            // A fact is all substance, however short.
            let substance =
                if entry.kind == MemoryKind::Passage { (lengths[at] / SUBSTANTIAL_BYTES).min(1.0) } else { 1.0 };
            parts[Signal::Substance] = SUBSTANCE * (1.0 - *fragment) * substance;
        }
    }
}
