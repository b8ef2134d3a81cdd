//! What ranking needs to know of every memory, packed for scans: its time, its place in a conversation, its copies.
//!
//! It covers hidden memories too, so nothing in it may count until the reader's set has been applied.

use std::cmp::Reverse;
use std::hash::{BuildHasher, Hash};

use fixedbitset::FixedBitSet;
use foldhash::HashMap;
use foldhash::quality::FixedState;
use stemma_graph::{Node, NodeId, NodeSet, SourceKind, Symbol, View};
use stemma_knowledge::MemoryKind;
use stemma_knowledge::prelude::*;

use crate::conversation::{Conversation, ConversationTurn, Conversations};
use crate::cpu_features::{accelerated, bit_selector, ones};
use crate::words::{BLOCK, document};

const NONE: u32 = u32::MAX;

/// Identifies a text by its content, across restarts.
pub type TextHash = [u8; 16];

/// A distinct text, numbered in order of arrival.
pub type TextId = u32;

/// A memory that is ranked in its own right: any but an extracted fact, which rides on its passage.
#[derive(Clone, Copy)]
pub struct Entry {
    pub conversation: Conversation,
    pub turn: ConversationTurn,
    /// The entry of the passage that it is or quotes.
    anchor: u32,
    collection: Option<Symbol>,
    /// Its source's id and its text, hashed.
    content: u32,
    caption: u32,
    version: u32,
}

/// Settles a tie on content: the newer first. The node decides only between memories that are alike in all else.
pub type TieBreak = (Reverse<i64>, u32, u32);

impl Entry {
    pub fn node(&self) -> u32 {
        self.turn.node
    }

    pub fn tie_break(&self) -> TieBreak {
        (Reverse(self.turn.second), self.content, self.node())
    }
}

#[derive(Default)]
pub struct Catalog {
    entries: Vec<Entry>,
    /// By node: its entry, or its passage's.
    slots: Vec<u32>,
    /// By node, in bytes, which measure what is said about equally in every script.
    lengths: Vec<u16>,
    /// By node.
    texts: Vec<TextId>,
    /// By node: the one before it with the same text.
    earlier_copies: Vec<u32>,
    /// By text.
    latest_copies: Vec<u32>,
    text_ids: HashMap<TextHash, TextId>,
    /// The nodes that were the first to have their text. The `n`th of them has text `n`.
    originals: NodeSet,
    pub conversations: Conversations,
    /// What has yet to leave `conversations`, and to join them.
    leaving: Vec<(Conversation, ConversationTurn)>,
    joining: Vec<(Conversation, ConversationTurn)>,
    pub passages: NodeSet,
    /// Written facts and field values.
    pub facts: NodeSet,
    pub extracted: NodeSet,
    pub digests: NodeSet,
    /// Passages and facts, less the extracted facts that have no vector of their own.
    pub embeddable: NodeSet,
}

pub fn hash_text(text: &str) -> TextHash {
    blake3::hash(text.as_bytes()).as_bytes().first_chunk().copied().unwrap_or_default()
}

/// What is worked out of a node's text before the catalog is locked.
#[derive(Clone, Copy)]
pub struct Text {
    hash: TextHash,
    length: u16,
}

impl Text {
    pub fn of(node: Node<'_>) -> Option<Self> {
        let words = document::embedded_text(node)?;
        Some(Self { hash: hash_text(&words), length: words.len().try_into().unwrap_or(u16::MAX) })
    }
}

fn hash(content: impl Hash) -> u64 {
    FixedState::with_seed(0).hash_one(content)
}

impl Catalog {
    pub fn next_node(&self) -> u32 {
        self.slots.len() as u32
    }

    /// Takes in the next nodes. Their passages have no neighbours until [`Self::arrange`].
    pub fn extend(&mut self, view: &View, texts: &[Option<Text>]) {
        // In a pass of its own, the look-ups overlap their waits for memory.
        let ids: Vec<_> = texts.iter().map(|text| text.map(|text| (self.intern(text.hash), text.length))).collect();
        ids.into_iter().for_each(|text| self.push(view.node(NodeId(self.next_node())), text));
    }

    /// Puts new and updated passages in order, which is far faster for many at once.
    pub fn arrange(&mut self) {
        self.conversations.remove(std::mem::take(&mut self.leaving));
        self.conversations.extend(std::mem::take(&mut self.joining));
    }

    fn push(&mut self, node: Option<Node<'_>>, text: Option<(TextId, u16)>) {
        let id = self.slots.len();
        if id == self.passages.len() {
            let Self { originals, passages, facts, extracted, digests, embeddable, .. } = self;
            let sets = [originals, passages, facts, extracted, digests, embeddable];
            sets.into_iter().for_each(|set| set.grow(id + BLOCK as usize));
        }
        let earlier =
            text.map_or(NONE, |(text, _)| std::mem::replace(&mut self.latest_copies[text as usize], id as u32));
        let mut slot = NONE;
        if let Some(host) = node.and_then(document::host) {
            self.extracted.insert(id);
            slot = self.slots[host.id().index()];
        } else if let Some((node, kind, text)) = node.and_then(|node| Some((node, node.memory_kind()?, text?))) {
            slot = self.entries.len() as u32;
            let entry = self.describe(node, kind, slot, text);
            self.entries.push(entry);
            match kind {
                MemoryKind::Passage => {
                    self.passages.insert(id);
                    self.joining.push((entry.conversation, entry.turn));
                }
                MemoryKind::Fact => self.facts.insert(id),
                MemoryKind::Summary | MemoryKind::Pattern => self.digests.insert(id),
            }
        }
        self.originals.set(id, text.is_some() && earlier == NONE);
        self.embeddable.set(id, text.is_some() && !self.digests.contains(id));
        let (text, length) = text.unzip();
        self.slots.push(slot);
        self.lengths.push(length.unwrap_or(0));
        self.texts.push(text.unwrap_or(NONE));
        self.earlier_copies.push(earlier);
    }

    fn intern(&mut self, hash: TextHash) -> TextId {
        let next = self.text_count();
        let text = *self.text_ids.entry(hash).or_insert(next);
        self.latest_copies.extend((text == next).then_some(NONE));
        text
    }

    /// Whether `node` is a passage whose source has changed since it was taken in.
    pub fn is_outdated(&self, node: Node<'_>) -> bool {
        let version = || node.source().map(|source| source.version);
        self.passages.contains(node.id().index()) && version() != self.get(node.id().0).map(|entry| entry.version)
    }

    /// Takes in a memory afresh, and returns whether its title or heading has changed. Call [`Self::arrange`] next.
    pub fn update(&mut self, node: Node<'_>) -> bool {
        let Some(&before) = self.entry(node.id().0) else { return false };
        let slot = self.slots[node.id().index()];
        let after = self.describe(node, before.turn.kind, slot, (before.turn.text, before.turn.length));
        if before.turn.kind == MemoryKind::Passage {
            self.leaving.push((before.conversation, before.turn));
            self.joining.push((after.conversation, after.turn));
        }
        self.entries[slot as usize] = after;
        before.caption != after.caption
    }

    fn describe(&self, node: Node<'_>, kind: MemoryKind, slot: u32, (text, length): (TextId, u16)) -> Entry {
        let (source, words, time, id) = (node.source(), node.text(), node.occurred_at(), node.id().0);
        let source_node = node.source_node().map_or(id, |source| source.id().0);
        // One step, not a walk up: a chain of derivations can be very long.
        let cited = || node.inputs().find(|(_, relation)| relation.is_citation()).map(|(input, _)| input);
        let cited = || cited().map(|input| input.passages().next().unwrap_or(input));
        let anchor = if source.is_some() { Some(slot) } else { cited().and_then(|n| Some(self.get(n.id().0)?.anchor)) };
        let anchor = anchor.unwrap_or(NONE);
        let title = node.title();
        let (conversation, is_threaded) = match (source.map(|source| source.kind), node.collection(), node.thread()) {
            (_, collection, Some(thread)) => (hash((0, collection, thread)), true),
            (Some(SourceKind::Message), Some(collection), None) => (hash((1, collection)), false),
            // A long document may come as many sources under one title.
            (Some(SourceKind::Document), Some(collection), None) if title.is_some() => {
                (hash((2, collection, title, time.timestamp() / 86_400)), true)
            }
            _ => (hash((3, source_node)), true),
        };
        let quoted = self.entries.get(anchor as usize).filter(|_| source.is_none()).map(|quoted| quoted.content);
        let last_mark = words.chars().rev().find(|&c| c.is_alphanumeric() || "?？".contains(c));
        Entry {
            conversation: Conversation::new(conversation, is_threaded),
            turn: ConversationTurn {
                second: time.timestamp(),
                nanosecond: time.timestamp_subsec_nanos(),
                source: source_node,
                ordinal: node.place().unwrap_or(NONE),
                node: id,
                speaker: node.fact().map_or_else(|| source?.author, |fact| fact.speaker),
                text,
                length,
                kind,
                asks: last_mark.is_some_and(|mark| !mark.is_alphanumeric()),
            },
            anchor,
            collection: source.and_then(|source| source.collection),
            content: hash((source.and_then(|_| node.source_id()), quoted, &*words)) as u32,
            caption: hash(document::caption(node)) as u32,
            version: source.map_or(0, |source| source.version),
        }
    }

    /// Forgets the texts that only erased nodes had.
    pub fn forget(&mut self, is_erased: impl Fn(NodeId) -> bool) {
        let mut texts = std::mem::take(&mut self.text_ids);
        texts.retain(|_, &mut text| !self.copies(text).all(|node| is_erased(NodeId(node))));
        self.text_ids = texts;
    }

    /// The entry of a memory, or of the passage that it was extracted from.
    pub fn get(&self, node: u32) -> Option<&Entry> {
        self.entries.get(*self.slots.get(node as usize)? as usize)
    }

    /// As [`Self::get`], but `None` for an extracted fact.
    pub fn entry(&self, node: u32) -> Option<&Entry> {
        self.get(node).filter(|entry| entry.node() == node)
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn length(&self, node: u32) -> u16 {
        self.lengths.get(node as usize).copied().unwrap_or(0)
    }

    /// That of the passage that it is or quotes.
    pub fn collection(&self, entry: &Entry) -> Option<Symbol> {
        self.entries.get(entry.anchor as usize)?.collection
    }

    /// The texts of the embeddable ones among `nodes`.
    pub fn texts_of(&self, nodes: &NodeSet) -> FixedBitSet {
        const BITS: usize = usize::BITS as usize;
        let sets = nodes.as_slice().iter().zip(self.embeddable.as_slice()).zip(self.originals.as_slice());
        let (mut words, mut copies) = (vec![0; self.latest_copies.len() / BITS + 1], Vec::new());
        accelerated(
            #[inline(always)]
            || {
                let (select, words, mut next, mut word) = (bit_selector(), words.as_mut_slice(), 0, 0);
                for (at, ((nodes, embeddable), &originals)) in sets.enumerate() {
                    let texts = (select(nodes & embeddable, originals) as u128) << (next % BITS) | word as u128;
                    words[next / BITS] = texts as usize;
                    let is_full = next % BITS + originals.count_ones() as usize >= BITS;
                    word = if is_full { (texts >> BITS) as usize } else { texts as usize };
                    next += originals.count_ones() as usize;
                    for bit in ones(nodes & embeddable & !originals) {
                        copies.push(self.texts[at * BITS + bit] as usize);
                    }
                }
                words[next / BITS] = word;
            },
        );
        let mut texts = FixedBitSet::with_capacity_and_blocks(self.latest_copies.len(), words);
        texts.extend(copies);
        texts
    }

    /// That of an embeddable node.
    pub fn text_of(&self, node: u32) -> TextId {
        self.texts[node as usize]
    }

    pub fn text_count(&self) -> TextId {
        self.latest_copies.len() as TextId
    }

    pub fn find_text(&self, hash: &TextHash) -> Option<TextId> {
        self.text_ids.get(hash).copied()
    }

    /// The nodes that have this text, the last written first.
    pub fn copies(&self, text: TextId) -> impl Iterator<Item = u32> {
        let some = |node: Option<&u32>| node.copied().filter(|&node| node != NONE);
        std::iter::successors(some(self.latest_copies.get(text as usize)), move |&node| {
            some(self.earlier_copies.get(node as usize))
        })
    }
}
