//! Text as sentences and words, and what the word lists say of each word.

mod lexicon;
mod sentence;
mod split;
mod word;

pub(crate) use lexicon::Class;
pub(crate) use sentence::sentences;
pub(crate) use word::{Shape, Word, Words, words};
