//! A sentence as words. Each Chinese character is a word, so one phrase matcher serves both languages.

use std::borrow::Cow;
use std::ops::Range;

use super::lexicon::{Class, Classes, LEXICON, Term};
use super::split::{Style, split};

const WITHOUT_CONTENT: Classes = Classes::of(&[
    Class::Hedge,
    Class::Opener,
    Class::Feeling,
    Class::Light,
    Class::Determiner,
    Class::Pronoun,
    Class::Object,
    Class::Preposition,
    Class::Conjunction,
    Class::Subordinator,
    Class::Auxiliary,
    Class::QuestionWord,
]);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Letters,
    /// Starts with a digit.
    Figure,
    Han,
    /// A word in a script that is not read.
    Unread,
    /// `@ana`.
    Handle,
    Link,
    /// Punctuation, a symbol or an emoji.
    Mark,
}

#[derive(Clone, Debug)]
pub struct Word<'a> {
    /// In lower case and standard spelling.
    pub text: Cow<'a, str>,
    /// Its bytes in the sentence.
    pub span: Range<usize>,
    pub shape: Shape,
    pub capital: bool,
    /// A capital and then lower case, as a name has.
    pub titled: bool,
    term: Option<Term>,
    /// The classes of this word alone, of the phrases that start with it, and of those that hold it.
    own: Classes,
    starts: Classes,
    within: Classes,
}

/// A listed phrase found in a sentence.
#[derive(Clone, Copy, Debug)]
pub struct Phrase {
    pub len: usize,
    pub value: &'static str,
}

impl<'a> Word<'a> {
    pub(super) fn new(text: impl Into<Cow<'a, str>>, span: Range<usize>, shape: Shape) -> Self {
        let none = Classes::default();
        Self {
            text: text.into(),
            span,
            shape,
            capital: false,
            titled: false,
            term: None,
            own: none,
            starts: none,
            within: none,
        }
    }

    #[inline]
    pub fn is(&self, class: Class) -> bool {
        self.own.has(class)
    }

    #[inline]
    pub fn starts(&self, class: Class) -> bool {
        self.starts.has(class)
    }

    #[inline]
    pub fn within(&self, class: Class) -> bool {
        self.within.has(class)
    }

    /// Whether it is in any list.
    pub fn is_listed(&self) -> bool {
        self.own != Classes::default()
    }

    #[inline]
    pub fn among(&self, texts: &[&str]) -> bool {
        texts.contains(&&*self.text)
    }

    /// Whether it says something about the world, as a name, a number, a noun or a full verb does.
    #[inline]
    pub fn is_content(&self) -> bool {
        match self.shape {
            Shape::Letters | Shape::Han | Shape::Figure => !self.within.meets(WITHOUT_CONTENT),
            Shape::Unread | Shape::Handle | Shape::Link | Shape::Mark => false,
        }
    }

    /// Whether it is an English verb in the past tense, or a Chinese mark of one.
    pub fn is_past(&self) -> bool {
        let regular = self.shape == Shape::Letters && self.text.ends_with("ed") && !self.text.contains('-');
        self.starts(Class::Past) || (regular && !self.is(Class::NotPast))
    }

    /// Whether it is a listed verb with the third person's "-s".
    pub fn is_third_person(&self) -> bool {
        let is_verb = |stem: &str| {
            let entry = LEXICON.walk([LEXICON.term(stem)].into_iter()).next();
            entry.is_some_and(|entry| entry.classes.meets(Classes::of(&[Class::Verb, Class::VerbOrNoun])))
        };
        ["s", "es"].iter().any(|ending| self.text.strip_suffix(ending).is_some_and(is_verb))
            || self.text.strip_suffix("ies").is_some_and(|stem| is_verb(&format!("{stem}y")))
    }
}

/// Questions to a run of words.
pub trait WordSlice {
    /// The longest phrase of `class` with which the words start.
    fn phrase(&self, class: Class) -> Option<Phrase>;
    /// The length of the longest phrase of `class` with which the words end.
    fn closing(&self, class: Class) -> Option<usize>;
    fn has(&self, class: Class) -> bool;
    /// The text of word `n`, or nothing past the end.
    fn text(&self, n: usize) -> &str;
    /// The words from `n` on, or none past the end.
    fn after(&self, n: usize) -> &Self;
    /// What is left after any leading phrases of these classes.
    fn without_leading(&self, classes: &[Class]) -> &Self;
    fn span(&self) -> Range<usize>;
    fn is_chinese(&self) -> bool;
}

impl WordSlice for [Word<'_>] {
    #[inline]
    fn phrase(&self, class: Class) -> Option<Phrase> {
        self.first().filter(|word| word.starts(class))?;
        let entries = LEXICON.walk(self.iter().map(|word| word.term)).enumerate();
        let (last, entry) = entries.filter(|(_, entry)| entry.classes.has(class)).last()?;
        Some(Phrase { len: last + 1, value: entry.value(class) })
    }

    fn closing(&self, class: Class) -> Option<usize> {
        let covered = self.iter().rev().take_while(|word| word.within(class)).count();
        (1..=covered).rev().find(|&len| self[self.len() - len..].phrase(class).is_some_and(|found| found.len == len))
    }

    #[inline]
    fn has(&self, class: Class) -> bool {
        self.iter().any(|word| word.starts(class))
    }

    #[inline]
    fn text(&self, n: usize) -> &str {
        self.get(n).map_or("", |word| &word.text)
    }

    #[inline]
    fn after(&self, n: usize) -> &Self {
        self.get(n..).unwrap_or_default()
    }

    fn without_leading(&self, classes: &[Class]) -> &Self {
        let mut rest = self;
        while let Some(len) = classes.iter().filter_map(|&class| Some(rest.phrase(class)?.len)).max() {
            rest = &rest[len..];
        }
        rest
    }

    fn span(&self) -> Range<usize> {
        self.first().zip(self.last()).map_or(0..0, |(first, last)| first.span.start..last.span.end)
    }

    fn is_chinese(&self) -> bool {
        // An English sentence may hold a Chinese name, but then it has English grammar too.
        let han = self.iter().filter(|word| word.shape == Shape::Han).count();
        let grammar = Classes::of(&[Class::Determiner, Class::Auxiliary, Class::Preposition, Class::Past]);
        let english = self.iter().filter(|word| word.shape == Shape::Letters && word.own.meets(grammar)).count();
        han > 4 * english
    }
}

/// The words of a sentence of prose, each marked with the lists that it is in.
pub fn words(sentence: &str) -> Vec<Word<'_>> {
    styled_words(sentence, Style::Prose)
}

/// Like [`words`], for text of either style.
pub fn styled_words(sentence: &str, style: Style) -> Vec<Word<'_>> {
    let lexicon = &*LEXICON;
    let mut words = split(sentence, style, &lexicon.respellings);
    for word in &mut words {
        word.term = lexicon.term(&word.text);
    }
    let (mut at, mut found) = (0, Vec::new());
    while at < words.len() {
        found.clear();
        found.extend(lexicon.walk(words[at..].iter().map(|word| word.term)).map(|entry| entry.classes));
        let longest = found.iter().rposition(|classes| *classes != Classes::default());
        let masked = longest.filter(|&last| found[last].has(Class::Literal));
        for (last, &classes) in found.iter().enumerate() {
            if masked.is_none_or(|literal| literal == last) {
                words[at].starts.add(classes);
                words[at..=at + last].iter_mut().for_each(|word| word.within.add(classes));
            }
        }
        // An English word keeps its grammar inside a literal phrase; a Chinese character is only part of a word there.
        let covered = &mut words[at..=at + masked.unwrap_or(0)];
        for word in covered.iter_mut().filter(|word| masked.is_none() || word.shape != Shape::Han) {
            word.own = lexicon.walk([word.term].into_iter()).next().map(|entry| entry.classes).unwrap_or_default();
        }
        at += covered.len();
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(sentence: &str) -> String {
        words(sentence).iter().map(|word| &*word.text).collect::<Vec<_>>().join("|")
    }

    #[test]
    fn codes_stay_whole_and_contractions_part() {
        assert_eq!(texts("Acme’s SKU-4410 won't cost 1,200.50."), "acme|'s|sku-4410|will|not|cost|1,200.50|.");
        assert_eq!(texts("@li 聽說JWT過期：https://a.test/x?y."), "@li|听|说|jwt|过|期|:|https://a.test/x?y|.");
    }

    #[test]
    fn a_literal_phrase_masks_what_it_holds() {
        assert!(words("可能完成").has(Class::Hedge));
        assert!(!words("尽可能完成").has(Class::Hedge));
    }
}
