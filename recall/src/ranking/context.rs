//! The stretches of conversation around the seeds, as this reader sees them: a hidden message leaves no gap.

use std::ops::Range;

use stemma_knowledge::MemoryKind;

use super::scope::Scope;
use crate::Signal;
use crate::catalog::Entry;
use crate::conversation::{Conversation, ConversationTurn};

/// How many visible neighbours are read on each side of a seed.
const REACH: usize = 32;

/// In a channel, a pause this long halves what one message says about the next, and four of them end the talk.
const PAUSE_SECONDS: i64 = 6 * 3_600;
const MOST_PAUSE_SECONDS: i64 = 4 * PAUSE_SECONDS;

/// How far a match carries, as the number of messages over which it halves.
#[derive(Clone, Copy)]
pub struct Decay {
    pub forward: f32,
    pub backward: f32,
}

/// Stretches laid end to end, each in reading order.
#[derive(Default)]
pub struct Context<'a> {
    pub turns: Vec<&'a ConversationTurn>,
    /// How closely each follows the one before: 0 at the start of a stretch.
    pub links: Vec<f32>,
    pub stretches: Vec<Range<usize>>,
}

fn are_linked(conversation: Conversation, earlier: &ConversationTurn, later: &ConversationTurn) -> bool {
    conversation.is_threaded() || later.second - earlier.second <= MOST_PAUSE_SECONDS
}

impl<'a> Context<'a> {
    /// `seeds` are in order of place.
    pub fn around(scope: &Scope<'a, '_>, seeds: &[&'a Entry]) -> Self {
        let uses_context = [Signal::Nearby, Signal::Topic, Signal::Reply].into_iter().any(|it| scope.search.uses(it));
        let (all, is_open) =
            (&scope.catalog.conversations, |turn: &&ConversationTurn| scope.open.contains(turn.node as usize));
        let (mut context, mut before, mut previous) = (Self::default(), Vec::new(), None);
        for &Entry { conversation, turn: ref seed, .. } in seeds.iter().copied() {
            let reach = if uses_context && seed.kind == MemoryKind::Passage { REACH } else { 0 };
            let last = context.turns.last().copied().filter(|_| previous == Some(conversation));
            previous = Some(conversation);
            if last.is_none_or(|last| last.order() < seed.order()) {
                let mut joins = false;
                before.push(seed);
                for turn in all.before(conversation, *seed).filter(is_open).take(reach) {
                    let is_linked = are_linked(conversation, turn, before[before.len() - 1]);
                    joins = is_linked && last.is_some_and(|last| last.node == turn.node);
                    if joins || !is_linked {
                        break;
                    }
                    before.push(turn);
                }
                if !joins {
                    context.stretches.push(context.turns.len()..context.turns.len());
                }
                before.drain(..).rev().for_each(|turn| context.push(conversation, turn));
            }
            let mut end = context.turns[context.turns.len() - 1];
            let known = context.turns.iter().rev().take_while(|turn| turn.node != seed.node).count();
            for turn in all.after(conversation, *end).filter(is_open).take(reach.saturating_sub(known)) {
                if !are_linked(conversation, std::mem::replace(&mut end, turn), turn) {
                    break;
                }
                context.push(conversation, turn);
            }
        }
        context
    }

    /// Onto the last stretch.
    fn push(&mut self, conversation: Conversation, turn: &'a ConversationTurn) {
        let Some(stretch) = self.stretches.last_mut() else { return };
        self.links.push(match self.turns[stretch.clone()].last() {
            None => 0.0,
            Some(_) if conversation.is_threaded() => 1.0,
            Some(last) => ((last.second - turn.second) as f32 / PAUSE_SECONDS as f32).exp2(),
        });
        self.turns.push(turn);
        stretch.end += 1;
    }

    /// The one before `at`, if they are in one conversation.
    pub fn previous(&self, at: usize) -> Option<usize> {
        (*self.links.get(at)? > 0.0).then(|| at - 1)
    }

    pub fn next(&self, at: usize) -> Option<usize> {
        self.previous(at + 1).map(|_| at + 1)
    }
}

impl Decay {
    fn shares(self) -> (f32, f32) {
        ((-1.0 / self.forward).exp2(), (-1.0 / self.backward).exp2())
    }

    /// What a value of 1 everywhere spreads to, deep in a long conversation.
    pub fn mass(self) -> f32 {
        let (forward, backward) = self.shares();
        1.0 / (1.0 - forward) + backward / (1.0 - backward)
    }

    /// Each value, plus what its neighbours' values carry to it along `links`.
    pub fn spread(self, values: &[f32], links: &[f32]) -> Vec<f32> {
        // Far from any match, a sum would sink into the denormal numbers, on which processors crawl.
        const FLOOR: f32 = 1e-20;
        const NEGLIGIBLE: f32 = 1e-6;
        let (forward, backward) = self.shares();
        let (mut sums, mut carried) = (vec![0.0; values.len()], vec![0.0; values.len()]);
        let (mut sum, mut carry) = (0.0, 0.0);
        // Each step waits for the one before, so both directions are taken at once.
        let steps = || values.iter().zip(links);
        let (onward, back) = (sums.iter_mut().zip(steps()), carried.iter_mut().zip(steps()).rev());
        for ((onward, (value, link)), (back, (later, later_link))) in onward.zip(back) {
            sum = (value + FLOOR) + sum * (forward * link);
            (*onward, *back) = (sum, carry);
            carry = (carry + (later + FLOOR)) * (backward * later_link);
        }
        for (sum, carry) in sums.iter_mut().zip(carried) {
            *sum = if *sum + carry < NEGLIGIBLE { 0.0 } else { *sum + carry };
        }
        sums
    }
}
