//! The word lists of `words/`, as one trie of phrases.

use std::sync::LazyLock;

use foldhash::HashMap;
use serde::Deserialize;
use serde::de::IntoDeserializer;
use serde::de::value::{Error, StrDeserializer};

use super::split::{Style, split};

const LISTS: [&str; 4] = [
    include_str!("../../words/en.txt"),
    include_str!("../../words/zh.txt"),
    include_str!("../../words/ja.txt"),
    include_str!("../../words/ko.txt"),
];

pub(super) static LEXICON: LazyLock<Lexicon> = LazyLock::new(Lexicon::load);

/// A section of the word lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Class {
    /// Chat spellings, with the words that they stand for.
    Spelling,
    /// Traditional characters, each followed by its simplified form.
    Variant,
    /// Words whose full stop ends no sentence.
    Abbreviation,
    /// Common words of languages that are not read.
    Foreign,
    /// Phrases that only look like another entry ("think tank"). They mask whatever they contain.
    Literal,
    /// Words that make a sentence a guess.
    Hedge,
    /// Verbs of belief, which hedge when a claim follows them.
    Attitude,
    /// Those to whom "may" grants and "should" prescribes.
    Permitted,
    /// Signs that a sentence lays down a rule.
    Rule,
    /// Words after a modal that make it a guess about how things are ("must be down").
    State,
    Joke,
    /// Signs that make a joke of the sentence that they end.
    Wink,
    /// What is said of a thing only to applaud it.
    Praise,
    /// What a chat service says in a member's name.
    Notice,
    /// Words that start a clause and add nothing to it.
    Opener,
    /// Phrases that make the whole clause that they start a courtesy.
    Pleasantry,
    /// Praise, assent and forms of address: no content.
    Feeling,
    /// Words too general to be content.
    Light,
    Determiner,
    Pronoun,
    /// Words that follow a verb and never a noun.
    Object,
    Preposition,
    Conjunction,
    Subordinator,
    Auxiliary,
    Negation,
    QuestionWord,
    /// Phrases that start a question in English, or end one in Chinese.
    Asking,
    /// Words after which a question word asks nothing.
    Embedding,
    /// Phrases that start an order or a proposal.
    Request,
    /// Who and when, before a Chinese order.
    Addressee,
    Verb,
    VerbOrNoun,
    /// Softeners of a Chinese order.
    Briefly,
    Past,
    /// Words in "-ed" that are no past tense.
    NotPast,
    Future,
    Number,
    Magnitude,
    Unit,
    /// A period counted from now: its unit and how many.
    Relative,
    Direction,
    Ago,
    Hence,
    Weekday,
    Month,
    Quarter,
    /// Parts of dates that count only in a [query](Style::Query). Each value starts with the kind of part.
    Loose,
    /// Words after which a bare month or year is a date.
    During,
    /// Words that mark the date from which something holds.
    Onset,
    /// Words after which a date is not when the thing happened.
    NotWhen,
    /// What stands between a field and its value.
    Becomes,
    /// Verbs that take a new value with "to".
    Changes,
    /// Adverbs and auxiliaries that a field statement may hold.
    Presently,
    /// Chinese field names, which need no 的 before them.
    Attribute,
    Delivery,
    /// Things that happen again and again, with how a pattern words them.
    Event,
    Reporting,
    /// Signs that a sentence belongs in a summary.
    Decisive,
    /// What the Chinese name of a firm, a site or a project ends with.
    NameEnding,
}

/// A set of classes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Classes(u64);

impl Classes {
    pub(super) const fn of(classes: &[Class]) -> Self {
        let (mut bits, mut n) = (0, 0);
        while n < classes.len() {
            bits |= 1 << classes[n] as u8;
            n += 1;
        }
        Self(bits)
    }

    #[inline]
    pub(super) fn has(self, class: Class) -> bool {
        self.0 & (1 << class as u8) != 0
    }

    pub(super) fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub(super) fn add(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// A word's number in the lists.
pub(super) type Term = u32;

#[derive(Default)]
pub(super) struct Entry {
    pub classes: Classes,
    values: Vec<(Class, &'static str)>,
}

impl Entry {
    pub fn value(&self, class: Class) -> &'static str {
        self.values.iter().find(|(of, _)| *of == class).map_or("", |(_, value)| value)
    }
}

#[derive(Default)]
pub(super) struct Lexicon {
    terms: HashMap<String, Term>,
    /// From an entry (0 is the empty phrase) and the next word to the longer entry.
    edges: HashMap<(usize, Term), usize>,
    entries: Vec<Entry>,
    pub respellings: Respellings,
}

/// What is rewritten before any word is looked up.
#[derive(Default)]
pub(super) struct Respellings {
    pub words: HashMap<&'static str, &'static str>,
    pub characters: HashMap<char, &'static str>,
}

impl Lexicon {
    fn load() -> Self {
        let mut lexicon = Self { entries: vec![Entry::default()], ..Self::default() };
        for (class, value, phrase) in LISTS.into_iter().flat_map(listed) {
            match class {
                Some(Class::Spelling) => drop(lexicon.respellings.words.insert(phrase, value)),
                Some(Class::Variant) => lexicon
                    .respellings
                    .characters
                    .extend(phrase.chars().next().map(|traditional| (traditional, &phrase[traditional.len_utf8()..]))),
                Some(class) => lexicon.insert(class, value, phrase),
                None => {}
            }
        }
        lexicon
    }

    fn insert(&mut self, class: Class, value: &'static str, phrase: &str) {
        let mut at = 0;
        let style = if class == Class::Loose { Style::Query } else { Style::Prose };
        for word in split(phrase, style, &self.respellings) {
            let unused = self.terms.len() as Term;
            let term = *self.terms.entry(word.text.into_owned()).or_insert(unused);
            at = *self.edges.entry((at, term)).or_insert_with(|| {
                self.entries.push(Entry::default());
                self.entries.len() - 1
            });
        }
        self.entries[at].classes.add(Classes::of(&[class]));
        if !value.is_empty() {
            self.entries[at].values.push((class, value));
        }
    }

    pub fn term(&self, word: &str) -> Option<Term> {
        self.terms.get(word).copied()
    }

    /// The entries for the first word of `terms`, for its first two, and so on while some phrase starts that way.
    pub fn walk(&self, terms: impl Iterator<Item = Option<Term>>) -> impl Iterator<Item = &Entry> {
        terms.scan(0, |at, term| {
            *at = *self.edges.get(&(*at, term?))?;
            self.entries.get(*at)
        })
    }
}

/// Each phrase of a list, with its section's class and its line's value.
fn listed(list: &'static str) -> impl Iterator<Item = (Option<Class>, &'static str, &'static str)> {
    let mut class = None;
    list.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).flat_map(move |line| {
        let section = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        if let Some(name) = section {
            let name: StrDeserializer<Error> = name.into_deserializer();
            class = Class::deserialize(name).ok();
        }
        let (value, phrases) = line.split_once(" = ").unwrap_or(("", line));
        phrases.split(", ").filter(move |_| section.is_none()).map(move |phrase| (class, value, phrase))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_entry_is_in_a_known_section() {
        for (class, _, phrase) in LISTS.into_iter().flat_map(listed) {
            assert!(class.is_some() && !phrase.trim().is_empty(), "{phrase:?}");
        }
    }
}
