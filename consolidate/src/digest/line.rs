//! How much a fact deserves a line in a summary. It depends on that fact alone, so taking away a fact that a summary
//! does not show never changes the summary.

use std::cmp::Reverse;

use stemma_graph::fact::Fact;
use stemma_graph::{Node, NodeId, Status, Time};
use stemma_text::language::{Class, Shape, Word, WordSlice};

/// More content words than this tell no more.
const FULL_CONTENT: usize = 8;
/// Beyond this many words a sentence is too long to skim.
const RAMBLING: usize = 45;

/// The low bits of a rank hold a hash of the content, which breaks ties the same way in every store.
const TIE_BITS: u32 = 17;
/// Seconds from the year 1 to the year 9999 fit in the bits above those.
const TIME_BITS: u32 = 39;
const SECONDS_BEFORE_1970: i64 = 62_135_683_200;

/// Sorts best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Line {
    rank: Reverse<u64>,
    pub node: NodeId,
    /// Equal for facts that say the same, or fill the same slot. `None` for a bare mention.
    pub wording: Option<std::num::NonZeroU32>,
}

impl Line {
    pub fn of_fact(node: Node, words: &[Word]) -> Self {
        let (fact, hash) = (node.fact(), content_hash(node));
        let slot = fact.and_then(Fact::slot);
        let wording = match slot {
            Some(slot) => wording([&*slot.subject.to_lowercase(), &slot.field].into_iter()),
            None => wording(
                words.iter().filter(|word| word.is_content() || word.starts(Class::Negation)).map(|word| &*word.text),
            ),
        };
        // Of the values of one slot the latest wins, whatever their words. Other ties scatter over the month.
        let (score, tie) = match fact {
            Some(fact) if slot.is_some() && fact.status != Status::Speculative => {
                (u8::MAX, chronological(node.occurred_at(), hash))
            }
            _ => (fact.map_or(1, |fact| salience(node, fact, words)), hash >> u8::BITS),
        };
        Self {
            rank: Reverse(u64::from(score) << (TIME_BITS + TIE_BITS) | tie),
            node: node.id(),
            wording: Some(wording),
        }
    }

    /// A passage that only mentions the topic. It ranks below every fact.
    pub fn of_passage(passage: Node) -> Self {
        Self { rank: Reverse(content_hash(passage) >> u8::BITS), node: passage.id(), wording: None }
    }

    /// The same line, sorting earliest first.
    pub fn by_time(self, at: Time) -> Self {
        Self { rank: Reverse(!chronological(at, self.rank.0)), ..self }
    }
}

/// What a fact's words show of its worth.
struct Traits {
    /// It has a figure, a name, a decision or an incident.
    specific: [bool; 4],
    /// It starts with "it" or "they", which a summary cannot explain.
    leans_on_context: bool,
    /// It is about its speaker or said to a listener, or is an exclamation.
    conversational: bool,
}

impl Traits {
    fn of(node: Node, words: &[Word]) -> Self {
        let speaker =
            node.fact().and_then(|fact| fact.speaker).map(|id| node.view().directory().get(id).display_name());
        let speaker = speaker.unwrap_or_default().to_lowercase();
        let is_speaker = |word: &Word| speaker.split(' ').any(|name| name == word.text);
        let dated = |word: &Word| word.text.len() >= 7 && word.text.contains('-');
        let chats = |word: &Word| {
            word.among(&["you", "your", "你", "!"])
                || word.is(Class::Feeling)
                || (word.shape == Shape::Mark && word.text.len() > 3)
        };
        Self {
            specific: [
                words.iter().any(|word| word.shape == Shape::Figure && !dated(word)),
                words.after(1).iter().any(|word| word.capital && word.is_content() && !is_speaker(word)),
                words.has(Class::Decisive),
                words.has(Class::Event),
            ],
            leans_on_context: words
                .iter()
                .take(2)
                .any(|word| word.among(&["it", "its", "this", "that", "they", "these", "here", "它", "这"])),
            conversational: words.iter().any(|word| is_speaker(word) || chats(word) || word.among(&["it", "them"])),
        }
    }
}

/// Whether a fact is passing talk, which no collection's summary needs.
pub(super) fn is_small_talk(node: Node, words: &[Word]) -> bool {
    let Traits { specific, leans_on_context, conversational } = Traits::of(node, words);
    (leans_on_context || conversational) && !specific.contains(&true)
}

/// From 1 up.
fn salience(node: Node, fact: &Fact, words: &[Word]) -> u8 {
    let content = words.iter().filter(|word| word.is_content()).count() / if words.is_chinese() { 2 } else { 1 };
    let Traits { specific: [figure, name, decision, incident], leans_on_context, conversational } =
        Traits::of(node, words);
    let merits = [
        (decision, 5),
        (incident, 4),
        (figure, 3),
        (name, 3),
        (fact.status == Status::Verified, 3),
        (fact.status != Status::Speculative, 2),
        (!leans_on_context, 6),
        (!conversational, 4),
        (words.len() <= RAMBLING, 4),
    ];
    let earned: u8 = merits.iter().filter(|(earned, _)| *earned).map(|(_, points)| points).sum();
    1 + content.min(FULL_CONTENT) as u8 + earned
}

fn chronological(at: Time, tie: u64) -> u64 {
    let seconds = (at.timestamp() + SECONDS_BEFORE_1970).clamp(0, (1 << TIME_BITS) - 1) as u64;
    seconds << TIE_BITS | tie & ((1 << TIE_BITS) - 1)
}

fn content_hash(node: Node) -> u64 {
    let source = node.source_id().unwrap_or_default();
    u64::from_le_bytes(hash([source, &node.text()].into_iter()))
}

fn wording<'a>(words: impl Iterator<Item = &'a str>) -> std::num::NonZeroU32 {
    std::num::NonZeroU32::MIN | u32::from_le_bytes(hash(words))
}

/// The same on every machine and in every version.
pub(super) fn hash<'a, const N: usize>(parts: impl Iterator<Item = &'a str>) -> [u8; N] {
    let joined: Vec<u8> = parts.flat_map(|part| part.bytes().chain([0])).collect();
    blake3::hash(&joined).as_bytes().first_chunk().copied().unwrap_or([0; N])
}
