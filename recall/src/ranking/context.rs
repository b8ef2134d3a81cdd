//! The stretches of conversation around the seeds, as this reader sees them: a hidden message leaves no gap.

use stemma_graph::MemoryKind;

use super::scope::Scope;
use crate::Signal;
use crate::catalog::{Entry, Place};

/// How many visible neighbours are read on each side of a seed.
const REACH: usize = 32;

/// In a channel, a pause this long halves what one message says about the next, and four of them end the talk.
const PAUSE_SECONDS: f32 = 6.0 * 3_600.0;
const WEAKEST_LINK: f32 = 1.0 / 16.0;

/// How far a match carries, as the number of messages over which it halves.
#[derive(Clone, Copy)]
pub struct Carry {
    pub forward: f32,
    pub backward: f32,
}

/// Stretches laid end to end, each in reading order.
#[derive(Default)]
pub struct Context<'a> {
    pub entries: Vec<&'a Entry>,
    /// How closely each follows the one before: 0 at the start of a stretch.
    pub links: Vec<f32>,
}

fn link(earlier: &Entry, later: &Entry) -> f32 {
    let pause = (later.place.second - earlier.place.second) as f32;
    if later.is_threaded {
        1.0
    } else {
        Some((-pause / PAUSE_SECONDS).exp2()).filter(|&link| link >= WEAKEST_LINK).unwrap_or(0.0)
    }
}

impl<'a> Context<'a> {
    /// `seeds` are in order of place.
    pub fn around(scope: &Scope<'a, '_>, seeds: &[&'a Entry]) -> Self {
        let uses_context = [Signal::Nearby, Signal::Topic, Signal::Reply].into_iter().any(|it| scope.search.uses(it));
        let catalog = scope.catalog;
        let open = |place: &Place| scope.open.contains(place.node as usize).then(|| catalog.get(place.node)).flatten();
        let mut context = Self::default();
        for &seed in seeds {
            let reach = if uses_context && seed.kind == MemoryKind::Passage { REACH } else { 0 };
            let last = context.entries.last().map(|entry| entry.place);
            if last.is_none_or(|last| last < seed.place) {
                let (mut before, mut joins) = (vec![seed], false);
                for entry in catalog.before(seed.place).filter_map(open).take(reach) {
                    joins = Some(entry.place) == last;
                    if joins || link(entry, before[before.len() - 1]) == 0.0 {
                        break;
                    }
                    before.push(entry);
                }
                before.into_iter().rev().enumerate().for_each(|(n, entry)| context.push(entry, joins || n > 0));
            }
            let mut end = context.entries[context.entries.len() - 1];
            let known = context.entries.iter().rev().take_while(|entry| entry.place > seed.place).count();
            for entry in catalog.after(end.place).filter_map(open).take(reach.saturating_sub(known)) {
                if link(std::mem::replace(&mut end, entry), entry) == 0.0 {
                    break;
                }
                context.push(entry, true);
            }
        }
        context
    }

    fn push(&mut self, entry: &'a Entry, follows: bool) {
        self.links.push(self.entries.last().filter(|_| follows).map_or(0.0, |last| link(last, entry)));
        self.entries.push(entry);
    }

    /// The one before `at`, if they are in one conversation.
    pub fn previous(&self, at: usize) -> Option<usize> {
        (*self.links.get(at)? > 0.0).then(|| at - 1)
    }

    pub fn next(&self, at: usize) -> Option<usize> {
        self.previous(at + 1).map(|_| at + 1)
    }

    /// Each value, plus what its neighbours' values carry to it.
    pub fn spread(&self, values: &[f32], carry: Carry) -> Vec<f32> {
        let (forward, backward) = carry.shares();
        // Far from any match, a sum would sink into the denormal numbers, on which processors crawl.
        let kept = |sum: f32| if sum < 1e-6 { 0.0 } else { sum };
        let mut sum = 0.0;
        let onward = values.iter().zip(&self.links).map(|(value, link)| {
            sum = value + kept(sum * forward * link);
            sum
        });
        let (mut sums, mut carried) = (onward.collect::<Vec<f32>>(), 0.0);
        for ((sum, value), link) in sums.iter_mut().zip(values).zip(&self.links).rev() {
            *sum += carried;
            carried = kept((carried + value) * backward * link);
        }
        sums
    }
}

impl Carry {
    fn shares(self) -> (f32, f32) {
        ((-1.0 / self.forward).exp2(), (-1.0 / self.backward).exp2())
    }

    /// What a value of 1 everywhere spreads to, deep in a long conversation.
    pub fn mass(self) -> f32 {
        let (forward, backward) = self.shares();
        1.0 / (1.0 - forward) + backward / (1.0 - backward)
    }
}
