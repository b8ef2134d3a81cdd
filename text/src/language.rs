//! Text as sentences and words, and what the word lists say of each word.

mod lexicon;
mod sentence;
mod split;
mod word;

pub use lexicon::Class;
pub use sentence::sentences;
pub use split::Style;
pub use word::{Phrase, Shape, Word, WordSlice, styled_words, words};
