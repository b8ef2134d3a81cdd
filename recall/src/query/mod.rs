//! Reads a query, which is plain text and never syntax, for its terms, its people and its dates.

mod dates;
mod speakers;

use std::ops::Range;
use std::sync::LazyLock;

use chrono::{DateTime, Utc};
use foldhash::HashSet;
use stemma_graph::PrincipalId;
use stemma_text::analyzer::{self, Shape};

use self::dates::Dates;
pub use self::speakers::SpeakerCache;
use self::speakers::{Named, Speakers};
use crate::{Search, Signal};

/// A name or a date is matched against who spoke and when, so it counts for less as a word.
const NAME_OR_DATE_WEIGHT: f32 = 0.5;
const REQUEST_WEIGHT: f32 = 0.1;
/// One character of an unspaced script is ambiguous; the pairs that it is in count in full.
const CHARACTER_WEIGHT: f32 = 0.5;

/// Fewer words than this, or twice as many characters, with no function word among them, are keywords.
const SENTENCE_WORDS: usize = 3;

fn list(file: &str) -> impl Iterator<Item = &str> {
    file.lines().filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace)
}

static FUNCTION_WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| list(include_str!("words/function.txt")).collect());
static LATEST_WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| list(include_str!("words/latest.txt")).collect());
static TIME_WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| list(include_str!("words/time.txt")).collect());
static REQUEST_TERMS: LazyLock<HashSet<String>> = LazyLock::new(|| {
    let term = |word: &str| if word.is_ascii() { analyzer::terms(word).pop() } else { Some(word.to_owned()) };
    list(include_str!("words/request.txt")).filter_map(term).collect()
});

/// Whether a text places something in time.
pub fn tells_time(text: &str) -> bool {
    let lower = text.to_ascii_lowercase();
    lower.split(|letter: char| !letter.is_alphanumeric()).any(|word| TIME_WORDS.contains(word)) || dates::is_in(text)
}

pub struct Word {
    pub term: String,
    pub span: Range<usize>,
    folded: String,
    shape: Shape,
    is_acronym: bool,
}

impl Word {
    fn all(text: &str) -> Vec<Self> {
        let (mut words, text) = (Vec::new(), analyzer::normalize(text));
        let has_lowercase = text.contains(char::is_lowercase);
        analyzer::tokenize(&text, |token| {
            let is_acronym = has_lowercase
                && token.span.len() > 1
                && text[token.span.clone()].bytes().all(|b| b.is_ascii_uppercase());
            let (term, folded) = (token.term.to_owned(), token.folded.to_owned());
            words.push(Self { term, folded, span: token.span, shape: token.shape, is_acronym });
        });
        words
    }

    /// "IT" and "WHO" are not "it" and "who".
    fn is_function(&self) -> bool {
        !self.is_acronym && FUNCTION_WORDS.contains(&*self.folded)
    }

    fn is_request(&self) -> bool {
        REQUEST_TERMS.contains(&self.term)
    }
}

pub struct Term {
    pub word: Word,
    pub weight: f32,
    /// Whether it says what the question is about, as opposed to who, when or how to answer.
    pub is_subject: bool,
    /// Whether it alone is enough to call a memory a match.
    pub is_telling: bool,
}

pub struct Question {
    /// Normalized; spans lie in this.
    pub text: String,
    /// Distinct, in the question's order.
    pub terms: Vec<Term>,
    pub dates: Dates,
    named: Vec<Named>,
    /// Keywords ask where those words stand; a sentence may be answered by what stands around them.
    pub is_sentence: bool,
    pub wants_latest: bool,
    pub asks_when: bool,
}

impl Question {
    pub fn read(search: &Search, now: DateTime<Utc>, speakers: &Speakers) -> Self {
        let text = analyzer::normalize(&search.query).into_owned();
        let words = Word::all(&text);
        let dates = if search.uses(Signal::Date) { Dates::find(&text, now) } else { Dates::default() };
        let named = if search.uses(Signal::Speaker) { speakers.find(&text, &words) } else { Vec::new() };
        let count = |shape| words.iter().filter(|word| word.shape == shape).count();
        let is_sentence = count(Shape::Word) + count(Shape::Character) / 2 >= SENTENCE_WORDS
            && (count(Shape::Pair) > 0 || words.iter().any(Word::is_function));
        let wants_latest = search.uses(Signal::Date) && words.iter().any(|word| LATEST_WORDS.contains(&*word.folded));
        let begins = |opening: &str| {
            opening.split(' ').eq(words.iter().map(|word| &*word.folded).take(opening.split(' ').count()))
        };
        let asks_when = search.uses(Signal::Date) && include_str!("words/when.txt").lines().any(begins);
        let mut question = Self { text, terms: Vec::new(), dates, named, is_sentence, wants_latest, asks_when };

        let pairs: HashSet<usize> =
            words.iter().filter(|w| w.shape == Shape::Pair).flat_map(|w| [w.span.start, w.span.end]).collect();
        let has_content = words.iter().any(|word| !word.is_function());
        let mut seen = HashSet::default();
        for word in
            words.into_iter().filter(|word| !(has_content && word.is_function()) && seen.insert(word.term.clone()))
        {
            let is_aside = question.asides().any(|span| span.contains(&word.span.start));
            let is_paired =
                word.shape == Shape::Character && [word.span.start, word.span.end].iter().any(|at| pairs.contains(at));
            let weight = if is_aside {
                NAME_OR_DATE_WEIGHT
            } else if word.is_request() {
                REQUEST_WEIGHT
            } else {
                1.0
            };
            question.terms.push(Term {
                weight: if is_paired { weight * CHARACTER_WEIGHT } else { weight },
                is_subject: !is_aside && !word.is_request(),
                is_telling: !is_paired,
                word,
            });
        }
        question
    }

    /// Where its names and dates stand.
    fn asides(&self) -> impl Iterator<Item = &Range<usize>> {
        self.named.iter().map(|named| &named.span).chain(&self.dates.spans)
    }

    /// Whether it asks about anything but a person or a time.
    pub fn has_subject(&self) -> bool {
        self.terms.iter().any(|term| term.is_subject)
    }

    /// The text without its names and dates, which would draw an embedding towards greetings and calendars.
    pub fn subject(&self) -> String {
        let kept = self.text.char_indices().filter(|(at, _)| !self.asides().any(|span| span.contains(at)));
        kept.map(|(_, letter)| letter).collect::<String>().replace(" 's ", " ").replace(" ’s ", " ")
    }

    pub fn names_someone(&self) -> bool {
        !self.named.is_empty()
    }

    /// 1 for the first person named, who is most often the subject, and a half for any other.
    pub fn interest_in(&self, speaker: Option<PrincipalId>) -> f32 {
        let place = speaker.and_then(|speaker| self.named.iter().position(|named| named.principals.contains(&speaker)));
        place.map_or(0.0, |place| if place == 0 { 1.0 } else { 0.5 })
    }
}
