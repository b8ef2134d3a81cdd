//! Two invented vocabularies with the statistics of real ones, and vectors that cluster by topic as embeddings do.

use std::collections::HashMap;

use rand::prelude::*;

pub const DIMENSIONS: usize = 384;
pub const TOPICS: usize = 500;
const COMMON_WORDS: usize = 30_000;
const WORDS_A_TOPIC: usize = 60;
const WORDS: usize = COMMON_WORDS + TOPICS * WORDS_A_TOPIC;
/// Flattens the head of the Zipf curve, whose first ranks are function words: sentences add those themselves.
const FUNCTION_WORD_RANKS: f64 = 20.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tongue {
    English,
    Chinese,
}

/// A rank below `count` whose chance falls as 1 / (rank + `flatness`).
pub fn skewed(rng: &mut impl Rng, count: usize, flatness: f64) -> usize {
    let rank = flatness * ((count as f64 + flatness) / flatness).powf(rng.random()) - flatness;
    (rank as usize).min(count - 1)
}

pub fn topic_word(rng: &mut impl Rng, topic: usize) -> usize {
    COMMON_WORDS + topic * WORDS_A_TOPIC + skewed(rng, WORDS_A_TOPIC, 3.0)
}

pub fn any_word(rng: &mut impl Rng, topic: usize) -> usize {
    if rng.random_bool(0.4) { topic_word(rng, topic) } else { skewed(rng, COMMON_WORDS, FUNCTION_WORD_RANKS) }
}

impl Tongue {
    /// Three syllables that no stemmer shortens, or two characters.
    pub fn spell(self, word: usize) -> String {
        match self {
            Self::English => {
                let syllable = |n: usize| [b"bdfgklmnprtvz"[n % 13] as char, b"aiou"[n / 13 % 4] as char];
                [word % 52, word / 52 % 52, word / 2704].into_iter().flat_map(syllable).chain(['k']).collect()
            }
            Self::Chinese => {
                let places = [word % 2_000, 2_000 + (word / 2_000 + word * 31) % 2_000];
                places.into_iter().filter_map(|place| char::from_u32(0x6B20 + place as u32)).collect()
            }
        }
    }

    /// A statement, a guess or a question made of `words`, which may be about `name`.
    pub fn sentence(self, rng: &mut impl Rng, name: Option<&str>, words: &[usize]) -> String {
        let (links, space, frames): (&[&str], _, _) = match self {
            Self::English => (
                &["", "", "", "of the ", "for ", "and ", "in the ", "with "],
                " ",
                [("The ", "."), ("I think the ", "."), ("Do you know if the ", "?")],
            ),
            Self::Chinese => (&["", "", "", "的", "和", "在"], "", [("", "。"), ("我觉得", "。"), ("", "吗？")]),
        };
        let verb = if self == Self::English { "is " } else { "是" };
        let mut parts: Vec<String> = name.map(Into::into).into_iter().collect();
        for (place, &word) in words.iter().enumerate() {
            let link = match place {
                0 => "",
                1 => verb,
                _ => links[rng.random_range(0..links.len())],
            };
            parts.push([link, &self.spell(word)].concat());
        }
        let (start, end) = frames[[0, 0, 0, 0, 0, 0, 1, 2, 2, 2][rng.random_range(0..10)]];
        [start, &parts.join(space), end].concat()
    }
}

/// Stands in for an embedding model: a text's vector is the sum of its words' vectors, and a topic's words lie around
/// one point.
pub struct Embedder {
    words: HashMap<String, usize>,
    vectors: Vec<[i8; DIMENSIONS]>,
}

impl Embedder {
    pub fn new(seed: u64) -> Self {
        let mut rng = SmallRng::seed_from_u64(seed);
        let mut noise = || std::array::from_fn::<i8, DIMENSIONS, _>(|_| rng.random_range(-32..=32));
        let centres: Vec<_> = (0..TOPICS).map(|_| noise()).collect();
        let vector = |word: usize| {
            let (own, centre) = (noise(), word.checked_sub(COMMON_WORDS).map(|n| &centres[n / WORDS_A_TOPIC]));
            std::array::from_fn(|n| own[n] + centre.map_or(0, |centre| centre[n]))
        };
        let spellings = |word| [Tongue::English, Tongue::Chinese].map(|tongue| (tongue.spell(word), word));
        Self { words: (0..WORDS).flat_map(spellings).collect(), vectors: (0..WORDS).map(vector).collect() }
    }

    /// In whole numbers, which are quick to send; only the direction counts.
    pub fn embed(&self, text: &str) -> Vec<i16> {
        // Never zero, which has no direction.
        let mut sum = [1; DIMENSIONS];
        for term in terms(text) {
            let vector = self.words.get(term).map(|&word| &self.vectors[word]);
            sum.iter_mut().zip(vector.into_iter().flatten()).for_each(|(sum, &part)| *sum += i16::from(part));
        }
        sum.into()
    }
}

/// Words, and each pair of adjacent Chinese characters.
pub fn terms(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let is_pair = |pair: &&str| pair.chars().all(|c| !c.is_ascii() && c.is_alphabetic());
    // Each of those characters is three bytes.
    words.chain(text.char_indices().filter_map(move |(start, _)| text.get(start..start + 6).filter(is_pair)))
}
