//! Folding, words, sentences, numbers and dates: pure functions of text, shared by all that reads it.
//!
//! | To | Use |
//! |---|---|
//! | compare names | [`fold_name`], [`FoldedWords`] |
//! | make the terms of the word index | [`analyzer`] |
//! | cut prose into sentences and classified words | [`language`] |
//! | find the dates in those words, or read a whole cell as one | [`dates`] |
//!
//! ```
//! use stemma_text::dates::{self, Meaning};
//! use stemma_text::language::{Style, words};
//!
//! assert_eq!(stemma_text::fold_name("Łukasz  Møller"), "lukasz moller");
//! assert_eq!(stemma_text::analyzer::terms("Møller's deliveries"), ["moller", "s", "deliveri"]);
//!
//! let found = dates::find(&words("The pumps came last Friday."), "2026-03-02".parse()?, Style::Prose);
//! assert!(matches!(found[0].meaning, Meaning::Relative(day) if day.to_string() == "2026-02-27"));
//! # Ok::<(), chrono::ParseError>(())
//! ```

pub mod analyzer;
pub mod dates;
mod fold;
pub mod language;
mod names;
mod number;
mod script;

pub use names::{FoldedWords, fold_name, is_fragment};
pub use number::{is_numeral, leading_number};
pub use script::{is_unspaced, wraps_without_a_space};
