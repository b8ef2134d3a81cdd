//! Scores every memory in the context. A pure function of what the reader sees.

use stemma_knowledge::MemoryKind;

use super::context::{Context, Decay};
use super::nearest::{Nearest, RELATED};
use super::scope::Scope;
use super::scores::{Scores, highest};
use super::weighted_terms::{Saturation, WeightedTerms};
use crate::Signal;
use crate::conversation::ConversationTurn;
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
const NEAR: Decay = Decay { forward: 1.5, backward: 1.0 };
const FAR: Decay = Decay { forward: 12.0, backward: 5.0 };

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

pub struct Scoring<'a, 'v> {
    pub scope: &'a Scope<'a, 'v>,
    pub question: &'a Question,
    pub terms: &'a WeightedTerms,
    pub nearest: &'a Nearest,
    pub context: &'a Context<'a>,
}

/// From 0 for a memory that stands alone to 1 in a conversation, given how many messages carry to each.
fn company(messages: &[f32]) -> Vec<f32> {
    let enough = LEAST_STRETCH * FAR.mass();
    messages.iter().map(|messages| ((messages - 1.0) / enough).min(1.0)).collect()
}

/// Scales `values` so that the highest is `top`.
fn scaled(mut values: Vec<f32>, top: f32) -> Vec<f32> {
    let highest = highest(&values).max(1e-9);
    values.iter_mut().for_each(|value| *value = *value / highest * top);
    values
}

/// How much each memory says.
struct Lengths {
    own: Vec<f32>,
    /// With what its stretch carries to it.
    far: Vec<f32>,
}

impl Scoring<'_, '_> {
    /// `has_vector` says whether the embedder has read a memory. Where it has not, its vote goes with the words'.
    pub fn score(&self, has_vector: impl Fn(&ConversationTurn) -> bool) -> Scores {
        let Self { scope, context, nearest, .. } = *self;
        let (mut scores, links) = (Scores::zero(context.turns.len()), &context.links);
        let own = self.column(|turn| turn.length.into());
        let lengths = Lengths { far: FAR.spread(&own, links), own };
        let [words, nearby, topic] = self.words(&lengths, &mut scores);
        let confidence = (highest(&scores.nearby_coverage) / CONFIDENT_COVERAGE).clamp(0.25, 1.0);
        let (words, nearby, topic) = (scaled(words, confidence), scaled(nearby, confidence), scaled(topic, confidence));

        let best_meaning = nearest.strength(nearest.best);
        let mut meaning = vec![0.0; links.len()];
        for (at, turn) in context.turns.iter().enumerate() {
            if let Some(similarity) = nearest.similarities.get(&turn.node).copied() {
                scores.similarity[at] = Some(similarity);
                scores.matches[at] |= similarity >= RELATED;
                meaning[at] = nearest.strength(similarity);
            } else if words[at] > 0.0 && !(scope.counts(turn.node) && has_vector(turn)) {
                meaning[at] = words[at] * best_meaning;
            }
        }
        let topic_meaning = scaled(FAR.spread(&meaning, links), best_meaning);

        let messages = FAR.spread(&self.column(|_| 1.0), links);
        let company = company(&messages);
        // A fact or a short memo is not behind for having no company: it is its own topic.
        let or_own = |weight: f32, around: &[f32], own: &[f32]| -> Vec<f32> {
            let pairs = around.iter().zip(own).zip(&company);
            pairs.map(|((around, own), company)| weight * around.max((1.0 - company) * own)).collect()
        };
        let parts = &mut scores.parts;
        parts[Signal::Words] = words.iter().map(|words| WORDS * words).collect();
        parts[Signal::Meaning] = meaning.iter().map(|meaning| MEANING * meaning).collect();
        parts[Signal::Nearby] = or_own(NEARBY, &nearby, &words);
        let topics =
            or_own(TOPIC_WORDS, &topic, &words).into_iter().zip(or_own(TOPIC_MEANING, &topic_meaning, &meaning));
        parts[Signal::Topic] = topics.map(|(words, meaning)| words + meaning).collect();
        for (asked, link) in links.iter().skip(1).enumerate() {
            let asks = words[asked] + meaning[asked];
            if asks > 0.0 && context.turns[asked].asks {
                parts[Signal::Reply][asked + 1] = REPLY * link * asks / (1.0 + best_meaning);
            }
        }
        self.silence(&mut scores);
        if self.question.is_sentence && scope.search.uses(Signal::Topic) {
            self.blend_fragments(&lengths, &messages, &company, &mut scores);
        }
        let best = highest(&scores.parts.totals()).max(1e-9);
        scores.parts.scale(std::iter::repeat_n(1.0 / best, links.len()));
        self.boost(&lengths, &mut scores);
        self.silence(&mut scores);
        scores
    }

    fn column(&self, value: impl Fn(&ConversationTurn) -> f32) -> Vec<f32> {
        self.context.turns.iter().map(|turn| value(turn)).collect()
    }

    fn silence(&self, scores: &mut Scores) {
        self.scope.search.without.iter().for_each(|&signal| scores.parts[signal].fill(0.0));
    }

    /// BM25 of each memory alone, with its near neighbours, and with its whole stretch.
    fn words(&self, lengths: &Lengths, scores: &mut Scores) -> [Vec<f32>; 3] {
        let Self { context, terms, .. } = *self;
        let count = context.turns.len();
        let usual = (context.turns.iter().map(|turn| u64::from(turn.length)).sum::<u64>() + 1) as f32 / count as f32;
        let of_spread = |lengths: &[f32], carry: Decay, saturation: Saturation| -> Vec<f32> {
            let usual = usual * carry.mass();
            lengths.iter().map(|length| saturation.half_point((length / usual).max(LEAST_STRETCH))).collect()
        };
        let half_points = [
            lengths.own.iter().map(|length| Saturation::TEXT.half_point(length / usual)).collect(),
            of_spread(&NEAR.spread(&lengths.own, &context.links), NEAR, Saturation::TEXT),
            of_spread(&lengths.far, FAR, STRETCH),
        ];
        let nodes = context.turns.iter().map(|turn| turn.node).zip(0..);
        let mut by_node: Vec<(u32, usize)> = nodes.filter(|&(node, _)| terms.holders.contains(node as usize)).collect();
        by_node.sort_unstable();

        let mut sums = [(); 3].map(|()| vec![0.0; count]);
        for (number, term) in terms.found.iter().enumerate() {
            let share = if term.is_subject { term.weight / terms.subject_weight } else { 0.0 };
            let (mut counts, mut stretches) = (vec![0.0; count], vec![false; context.stretches.len()]);
            let held = by_node.iter().zip(term.counts(by_node.iter().map(|&(node, _)| node)));
            for (&(_, at), count) in held.filter(|&(_, count)| count > 0) {
                counts[at] = count as f32;
                stretches[context.stretches.partition_point(|stretch| stretch.end <= at)] = true;
                scores.held_terms[at] |= 1 << number;
                scores.matches[at] |= term.is_telling;
                scores.coverage[at] += share;
            }
            for (stretch, _) in context.stretches.iter().zip(stretches).filter(|&(_, holds_it)| holds_it) {
                let (counts, links) = (&counts[stretch.clone()], &context.links[stretch.clone()]);
                let (near, far) = (NEAR.spread(counts, links), FAR.spread(counts, links));
                for (coverage, &count) in scores.nearby_coverage[stretch.clone()].iter_mut().zip(&near) {
                    *coverage += if count > WITHIN_EXCHANGE { share } else { 0.0 };
                }
                for ((sums, counts), half_points) in sums.iter_mut().zip([counts, &near, &far]).zip(&half_points) {
                    let sums = sums[stretch.clone()].iter_mut().zip(&half_points[stretch.clone()]);
                    for ((sum, half_point), count) in sums.zip(counts) {
                        *sum += term.weight * count / (count + half_point);
                    }
                }
            }
        }
        sums
    }

    /// Among fragments, hands each one's score over to its stretch.
    fn blend_fragments(&self, lengths: &Lengths, messages: &[f32], company: &[f32], scores: &mut Scores) {
        let totals = scores.parts.totals();
        let stretches = scaled(FAR.spread(&totals, &self.context.links), highest(&totals));
        let brevity = messages.iter().zip(&lengths.far).map(|(n, bytes)| (FRAGMENT_BYTES * n / bytes.max(1.0)).powi(4));
        let in_company = company.iter().zip(brevity);
        scores.fragment = in_company.map(|(company, brevity)| company * brevity / (1.0 + brevity)).collect();
        scores.parts.scale(scores.fragment.iter().map(|fragment| 1.0 - fragment));
        for ((topic, fragment), stretch) in scores.parts[Signal::Topic].iter_mut().zip(&scores.fragment).zip(stretches)
        {
            *topic += fragment * stretch;
        }
    }

    fn boost(&self, lengths: &Lengths, scores: &mut Scores) {
        let Self { question, context, .. } = *self;
        let Scores { parts, coverage, matches, fragment, .. } = scores;
        let weight = if question.is_sentence { COVERAGE } else { 1.0 };
        parts[Signal::Words].iter_mut().zip(&*coverage).for_each(|(words, share)| *words += weight * share.powi(3));
        if question.names_someone() {
            let interest = self.column(|turn| question.interest_in(turn.speaker));
            let spoken: Vec<f32> = interest.iter().zip(&lengths.own).map(|(it, length)| it.ceil() * length).collect();
            let floors = FAR.spread(&spoken, &context.links).into_iter().zip(&lengths.far);
            let boost =
                |(interest, (spoken, all)): (f32, (f32, &f32))| SPEAKER * interest + FLOOR * spoken / all.max(1.0);
            parts[Signal::Speaker] = interest.into_iter().zip(floors).map(boost).collect();
        }
        if question.wants_latest || !question.dates.is_empty() {
            let matching = context.turns.iter().zip(&*matches).filter(|&(_, &matches)| matches);
            let newest = matching.map(|(turn, _)| turn.second).max().filter(|_| question.wants_latest);
            parts[Signal::Date] = self.column(|turn| {
                let age = newest.map(|newest| (newest - turn.second).max(0) as f32);
                let recency = age.map_or(0.0, |age| LATEST_HALF_SECONDS / (LATEST_HALF_SECONDS + age));
                DATE * question.dates.closeness(turn.second) + LATEST * recency
            });
        }
        // A fact is all substance, however short.
        let bytes = |turn: &ConversationTurn| {
            if turn.kind == MemoryKind::Passage { turn.length.into() } else { SUBSTANTIAL_BYTES }
        };
        let substance = self.column(bytes).into_iter().map(|bytes| (bytes / SUBSTANTIAL_BYTES).min(1.0));
        parts[Signal::Substance] =
            substance.zip(&*fragment).map(|(it, share)| SUBSTANCE * (1.0 - share) * it).collect();
    }
}
