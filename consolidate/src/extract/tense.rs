//! Whether a date lies behind or ahead, by the verbs of its own clause.

use stemma_text::language::{Class, Shape, Word, WordSlice};

/// Which way a sentence looks, for a date that names no week or year.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tense {
    Past,
    Future,
    Unknown,
}

/// The tense at the place between `before` and `rest`.
pub(super) fn around(before: &[Word], rest: &[Word]) -> Tense {
    let is_break = |word: &Word| word.among(&[",", ";", "-", "and", "but"]);
    let lead = before.rsplit(is_break).next().unwrap_or_default();
    let tail = rest.split(is_break).next().unwrap_or_default();
    // "On Monday, the pumps came" has its verb in the next clause.
    [lead, tail, before, rest].into_iter().find_map(of).unwrap_or(Tense::Unknown)
}

/// `None` if no verb tells.
fn of(words: &[Word]) -> Option<Tense> {
    let present = |word: &Word| word.among(&["is", "are", "am", "'m", "'re", "be", "get"]);
    let passive = |at: usize| words[..at].iter().rev().take(2).any(present);
    let past = (0..words.len()).any(|at| words[at].is_past() && !passive(at));
    let chinese = words.iter().any(|word| word.shape == Shape::Han);
    match (past, words.has(Class::Future)) {
        // In "said it will ship" the later verb rules; Chinese markers have no such order.
        (true, true) if chinese => Some(Tense::Unknown),
        (_, true) => Some(Tense::Future),
        (true, false) => Some(Tense::Past),
        (false, false) => words.iter().any(present).then_some(Tense::Unknown),
    }
}
