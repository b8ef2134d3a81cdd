//! Every passage in the order of its conversation, laid out so that its neighbours are read in one sweep of memory.

use std::collections::BTreeMap;

use stemma_graph::PrincipalId;
use stemma_knowledge::MemoryKind;

use crate::catalog::TextId;

/// A conversation is stored by periods of about six days, so a passage that arrives late moves few others.
const PERIOD_BITS: u32 = 19;

/// A hash of what names it. The lowest bit says whether it is threaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Conversation(u64);

impl Conversation {
    pub fn new(hash: u64, is_threaded: bool) -> Self {
        Self(hash << 1 | u64::from(is_threaded))
    }

    /// Whether its passages belong together however long the pause, as in a thread or a document.
    pub fn is_threaded(self) -> bool {
        self.0 & 1 == 1
    }
}

/// What it takes to place a memory in its conversation, and to score it there.
#[derive(Clone, Copy)]
pub struct ConversationTurn {
    pub second: i64,
    pub nanosecond: u32,
    pub source: u32,
    pub ordinal: u32,
    pub node: u32,
    pub speaker: Option<PrincipalId>,
    pub text: TextId,
    pub length: u16,
    pub kind: MemoryKind,
    /// Whether it ends on a question.
    pub asks: bool,
}

/// Sorts the turns of one conversation into reading order.
pub type Order = (i64, u32, u32, u32, u32);

impl ConversationTurn {
    pub fn order(&self) -> Order {
        (self.second, self.nanosecond, self.source, self.ordinal, self.node)
    }

    fn period(&self) -> i64 {
        self.second >> PERIOD_BITS
    }
}

#[derive(Default)]
pub struct Conversations {
    periods: BTreeMap<(Conversation, i64), Vec<ConversationTurn>>,
}

impl Conversations {
    pub fn extend(&mut self, mut turns: Vec<(Conversation, ConversationTurn)>) {
        turns.sort_unstable_by_key(|(conversation, turn)| (*conversation, turn.order()));
        for new in turns.chunk_by(|one, next| (one.0, one.1.period()) == (next.0, next.1.period())) {
            let (conversation, first) = new[0];
            let known = self.periods.entry((conversation, first.period())).or_default();
            let settled = known.partition_point(|turn| turn.order() < first.order());
            // Most mail threads have a turn or two, and doubling would leave a quarter of the rest empty.
            if known.len() + new.len() > known.capacity() {
                known.reserve_exact(new.len() + known.len() / 4);
            }
            known.extend(new.iter().map(|(_, turn)| turn));
            known[settled..].sort_by_key(ConversationTurn::order);
        }
    }

    pub fn remove(&mut self, mut turns: Vec<(Conversation, ConversationTurn)>) {
        turns.sort_unstable_by_key(|(conversation, turn)| (*conversation, turn.period(), turn.node));
        for gone in turns.chunk_by(|one, next| (one.0, one.1.period()) == (next.0, next.1.period())) {
            if let Some(known) = self.periods.get_mut(&(gone[0].0, gone[0].1.period())) {
                known.retain(|turn| gone.binary_search_by_key(&turn.node, |(_, gone)| gone.node).is_err());
            }
        }
    }

    /// The passages before `turn`, the nearest first.
    pub fn before(
        &self,
        conversation: Conversation,
        turn: ConversationTurn,
    ) -> impl Iterator<Item = &ConversationTurn> {
        let periods = self.periods.range((conversation, i64::MIN)..=(conversation, turn.period())).rev();
        periods.flat_map(move |(&(_, period), turns)| {
            let own = (period == turn.period()).then(|| turns.partition_point(|it| it.order() < turn.order()));
            turns[..own.unwrap_or(turns.len())].iter().rev()
        })
    }

    /// The passages after `turn`, the nearest first.
    pub fn after(&self, conversation: Conversation, turn: ConversationTurn) -> impl Iterator<Item = &ConversationTurn> {
        let periods = self.periods.range((conversation, turn.period())..=(conversation, i64::MAX));
        periods.flat_map(move |(&(_, period), turns)| {
            let own = (period == turn.period()).then(|| turns.partition_point(|it| it.order() <= turn.order()));
            &turns[own.unwrap_or(0)..]
        })
    }
}
