//! Telling that a new file is one that was renamed, perhaps with an edit.

use std::collections::HashMap;

use super::scope::Known;
use crate::protocol::{KnownDocument, Likeness, Mark};

const SKETCH_SLOTS: usize = 32;
/// Sketches agree in about the share of word pairs that their texts share. Half is also Git's bar for a rename.
const AGREEING_SLOTS: usize = SKETCH_SLOTS / 2;
/// Boilerplate gives many files the same value in a slot. Looking at only this many keeps the search linear.
const MOST_RIVALS: usize = 16;

/// A MinHash of the pairs of words in `text`. It is stored, so its arithmetic must never change.
pub(super) fn sketch(key: Mark, text: &str) -> Vec<u16> {
    let seed = key.bytes().first_chunk().copied().map_or(0, u64::from_le_bytes);
    let fnv = |word: &str| word.bytes().fold(seed, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01B3));
    let (mut least, mut previous) = ([u64::MAX; SKETCH_SLOTS], 0_u64);
    for word in text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(fnv) {
        let mut hash = previous.rotate_left(17) ^ word;
        previous = word;
        for slot in &mut least {
            hash = (hash ^ (hash >> 31)).wrapping_mul(0xBF58_476D_1CE4_E5B9).wrapping_add(0x9E37_79B9_7F4A_7C15);
            *slot = hash.min(*slot);
        }
    }
    least.iter().map(|&hash| (hash >> 8) as u16).collect()
}

fn agreement(a: &Likeness, b: &Likeness) -> usize {
    a.sketch.iter().zip(&b.sketch).filter(|(a, b)| a == b).count()
}

impl Likeness {
    /// Whether one text could be an edit of the other.
    pub fn is_alike(&self, other: &Self) -> bool {
        self.content == other.content || agreement(self, other) >= AGREEING_SLOTS
    }
}

/// The known documents whose files are no longer where they were.
#[derive(Default)]
pub(super) struct Vanished {
    documents: HashMap<Mark, KnownDocument>,
    by_content: HashMap<Mark, Vec<Mark>>,
    by_slot: HashMap<(usize, u16), Vec<Mark>>,
}

impl Vanished {
    pub fn among(known: &Known, is_present: impl Fn(&Mark) -> bool) -> Self {
        let mut vanished = Self::default();
        let mut missing: Vec<_> = known.values().filter(|unit| !is_present(&unit.key)).collect();
        missing.sort_by_key(|unit| *unit.key.bytes());
        for unit in missing {
            let Some((document, content)) = unit.document.as_ref().and_then(|d| Some((d, d.likeness.content?))) else {
                continue;
            };
            vanished.by_content.entry(content).or_default().push(unit.key);
            for slot in document.likeness.sketch.iter().copied().enumerate() {
                vanished.by_slot.entry(slot).or_default().push(unit.key);
            }
            vanished.documents.insert(unit.key, document.clone());
        }
        vanished
    }

    pub fn is_empty(&self) -> bool {
        self.documents.is_empty()
    }

    pub fn take_same(&mut self, likeness: &Likeness) -> Option<(Mark, KnownDocument)> {
        let keys = self.by_content.get_mut(&likeness.content?)?;
        std::iter::from_fn(|| keys.pop()).find_map(|key| self.documents.remove_entry(&key))
    }

    /// A mere likeness must never carry what rests on one document over to other readers, so it counts only where
    /// the readers are the same or the document is withdrawn.
    pub fn most_similar(&self, likeness: &Likeness) -> Option<Mark> {
        let slots = likeness.sketch.iter().copied().enumerate().filter_map(|slot| self.by_slot.get(&slot));
        let rivals =
            slots.flat_map(|keys| keys.iter().take(MOST_RIVALS)).filter_map(|key| self.documents.get_key_value(key));
        let eligible = rivals.filter(|(_, known)| known.withdrawn || known.likeness.audience == likeness.audience);
        let alike = eligible.filter(|(_, known)| known.likeness.is_alike(likeness));
        alike.max_by_key(|(_, known)| agreement(&known.likeness, likeness)).map(|(&key, _)| key)
    }

    pub fn take(&mut self, key: Mark) -> Option<(Mark, KnownDocument)> {
        self.documents.remove_entry(&key)
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    fn likeness(key: Mark, words: &[String]) -> Likeness {
        let text = words.join(" ");
        let (content, sketch) = (Some(key.of(&[text.as_bytes()])), sketch(key, &text));
        Likeness { content, sketch, audience: key, folder: None, modified: Default::default(), inode: None, name: None }
    }

    #[test]
    fn an_edit_is_alike_and_another_text_is_not() {
        for seed in 0..40 {
            let mut random = StdRng::seed_from_u64(seed);
            let key = Mark::from_hash(random.random());
            let mut words = |count| (0..count).map(|_| format!("w{}", random.random_range(0..500))).collect::<Vec<_>>();
            let (original, other) = (words(200), words(200));
            let edited = [&original[..185], &other[..15]].concat();
            assert!(likeness(key, &original).is_alike(&likeness(key, &edited)), "{seed}");
            assert!(!likeness(key, &original).is_alike(&likeness(key, &other)), "{seed}");
        }
    }
}
