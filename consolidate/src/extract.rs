//! The built-in extractor: a pure function from a passage, its author and its time to claims.

mod dates;
mod slot;
mod speaker;
mod tense;

use std::ops::Range;

use stemma_graph::Time;
use stemma_graph::fact::Slot;
use stemma_graph::source::Stretch;
use stemma_text::language::{Word, WordSlice};

use self::dates::Dated;
use crate::stance::{Assertion, assertions};

/// A passage, with all else that its claims may depend on.
#[derive(Clone, Copy, Debug)]
pub struct Utterance<'a> {
    pub text: &'a str,
    /// The author's name, which takes the place of "I".
    pub speaker: Option<&'a str>,
    /// When it was written, at the author's own offset.
    pub at: Time,
}

/// What one sentence claims.
#[derive(Clone, Debug)]
pub struct Claim {
    /// The sentence, made to stand alone: no greeting, "I" named, relative dates spelled out.
    pub text: String,
    /// Where the sentence lies in the passage.
    pub quote: Stretch,
    /// The hedge, if it is a guess.
    pub qualifier: Option<String>,
    /// The past date that it speaks of, or else when it was said.
    pub occurred_at: Time,
    pub slot: Option<Slot>,
}

/// Replaces some bytes of a sentence; an empty range inserts.
type Edit = (Range<usize>, String);

/// One claim for each declarative sentence. A sentence that is repeated counts once.
///
/// ```
/// use stemma_consolidate::{Utterance, extract};
///
/// let at = "2026-03-02T00:30:00+08:00".parse()?;
/// let claims = extract(Utterance { text: "Hi all! I shipped the pumps yesterday.", speaker: Some("Mei"), at });
/// assert_eq!(claims[0].text, "Mei shipped the pumps yesterday (2026-03-01).");
/// # Ok::<(), chrono::ParseError>(())
/// ```
pub fn extract(utterance: Utterance) -> Vec<Claim> {
    let mut seen = foldhash::HashSet::default();
    let said = assertions(utterance.text);
    said.iter().filter(|said| seen.insert(said.sentence)).map(|said| claim(said, utterance)).collect()
}

fn claim(said: &Assertion, utterance: Utterance) -> Claim {
    let Assertion { sentence, quote, words, qualifier } = said;
    let dates = dates::find(words, utterance.at.date_naive());
    let slot = slot::filled(sentence, words, &dates);
    let mut edits = utterance.speaker.map(|name| speaker::edits(words, name)).unwrap_or_default();
    edits.extend(dates.iter().filter(|date| date.relative).map(|date| spelled_out(date, words)));
    let held = dates.iter().find_map(|date| date.when_held(words, utterance.at, slot.is_some()));
    Claim {
        text: edited(sentence, words.span().start, edits),
        quote: *quote,
        qualifier: qualifier.map(str::to_owned),
        occurred_at: held.unwrap_or(utterance.at),
        slot,
    }
}

fn spelled_out(date: &Dated, words: &[Word]) -> Edit {
    // "yesterday's order" keeps its possessive next to the word.
    let possessive = words.text(date.words.end) == "'s";
    let end = words[..date.words.end + usize::from(possessive)].span().end;
    (end..end, if words.is_chinese() { format!("（{}）", date.period) } else { format!(" ({})", date.period) })
}

/// The sentence from byte `start` on, with the edits made and on one line.
fn edited(sentence: &str, start: usize, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|(span, _)| (span.start, span.end));
    let (mut text, mut at) = (String::with_capacity(sentence.len()), start);
    for (span, replacement) in edits {
        if let Some(kept) = sentence.get(at..span.start) {
            text.push_str(kept);
            text.push_str(&replacement);
            at = span.end;
        }
    }
    text.push_str(&sentence[at..]);
    // Only a plain word takes the capital that the dropped opening had: "iOS" and "k8s" are names.
    if start > 0 && text.split(' ').next().is_some_and(|first| first.bytes().all(|b| b.is_ascii_lowercase())) {
        text.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
    }
    if text.contains('\n') { text.split_whitespace().collect::<Vec<_>>().join(" ") } else { text }
}
