//! A sentence as words. Each Chinese character is a word, so one phrase matcher serves both languages.

use std::borrow::Cow;
use std::ops::Range;

use super::lexicon::{Class, Classes, LEXICON, Respellings, Term};

/// Endings that are words of their own.
const CLITICS: [&str; 6] = ["'s", "'m", "'re", "'ve", "'ll", "'d"];

/// No `:shortcode:` is longer; the bound keeps a text full of colons linear.
const LONGEST_SHORTCODE: usize = 40;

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
pub(crate) enum Shape {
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
pub(crate) struct Word<'a> {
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
pub(crate) struct Phrase {
    pub len: usize,
    pub value: &'static str,
}

impl<'a> Word<'a> {
    fn new(text: impl Into<Cow<'a, str>>, span: Range<usize>, shape: Shape) -> Self {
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

    pub fn is(&self, class: Class) -> bool {
        self.own.has(class)
    }

    pub fn starts(&self, class: Class) -> bool {
        self.starts.has(class)
    }

    pub fn within(&self, class: Class) -> bool {
        self.within.has(class)
    }

    /// Whether it is in any list.
    pub fn is_listed(&self) -> bool {
        self.own != Classes::default()
    }

    pub fn among(&self, texts: &[&str]) -> bool {
        texts.contains(&&*self.text)
    }

    /// Whether it says something about the world, as a name, a number, a noun or a full verb does.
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
pub(crate) trait Words {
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

impl Words for [Word<'_>] {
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

    fn has(&self, class: Class) -> bool {
        self.iter().any(|word| word.starts(class))
    }

    fn text(&self, n: usize) -> &str {
        self.get(n).map_or("", |word| &word.text)
    }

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

/// The words of a sentence, each marked with the lists that it is in.
pub(crate) fn words(sentence: &str) -> Vec<Word<'_>> {
    let lexicon = &*LEXICON;
    let mut words = split(sentence, &lexicon.respellings);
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

pub(super) fn split<'a>(text: &'a str, respellings: &Respellings) -> Vec<Word<'a>> {
    let mut words = Vec::with_capacity(text.len() / 4);
    let mut at = 0;
    while let Some(first) = text[at..].chars().next() {
        let (len, shape) = measure(&text[at..], first);
        let (raw, span) = (&text[at..at + len], at..at + len);
        at += len;
        match shape {
            _ if first.is_whitespace() => {}
            Shape::Letters => push_letters(&mut words, raw, span, respellings),
            Shape::Han => words.push(Word::new(*respellings.characters.get(&first).unwrap_or(&raw), span, shape)),
            Shape::Mark => words.push(Word::new(plain_mark(raw), span, shape)),
            _ => words.push(Word::new(raw, span, shape)),
        }
    }
    words
}

/// The length and shape of the word that `rest` starts with.
fn measure(rest: &str, first: char) -> (usize, Shape) {
    let until = |stop: fn(char) -> bool| rest.find(stop).unwrap_or(rest.len());
    if is_han(first) {
        (first.len_utf8(), Shape::Han)
    } else if ["http://", "https://", "www."].iter().any(|scheme| rest.starts_with(scheme)) {
        let link = &rest[..until(|c| c.is_whitespace() || !c.is_ascii() || matches!(c, '>' | ')' | '|'))];
        (link.trim_end_matches(['.', ',', '!', '?']).len(), Shape::Link)
    } else if first.is_alphanumeric() {
        let shape = match first {
            _ if first.is_numeric() => Shape::Figure,
            // Latin and Greek: the latter's letters turn up in technical English.
            ..='\u{3ff}' | '\u{1e00}'..='\u{1eff}' | 'Ａ'..='ｚ' => Shape::Letters,
            _ => Shape::Unread,
        };
        (run(rest), shape)
    } else if first == '@' && run(&rest[1..]) > 0 {
        (1 + run(&rest[1..]), Shape::Handle)
    } else if let Some(clitic) = CLITICS.iter().find(|c| rest.starts_with(**c) && run(&rest[1..]) == c.len() - 1) {
        (clitic.len(), Shape::Letters)
    } else {
        (shortcode(rest).unwrap_or(first.len_utf8()), Shape::Mark)
    }
}

/// The length of a leading run of letters and digits, with the marks inside "SKU-4410", "1,200", "02:00" and "don't".
fn run(text: &str) -> usize {
    let joins = |c: char| c.is_alphanumeric() && !is_han(c);
    let (mut end, mut previous) = (0, ' ');
    let mut chars = text.char_indices().peekable();
    while let Some((at, c)) = chars.next() {
        let next = chars.peek().map_or(' ', |&(_, next)| next);
        let inside = match c {
            '-' | '_' | '.' | '/' | '\'' | '’' | '&' | '@' => joins(previous) && joins(next),
            ',' | ':' => previous.is_ascii_digit() && next.is_ascii_digit(),
            _ => joins(c),
        };
        if !inside {
            break;
        }
        (end, previous) = (at + c.len_utf8(), c);
    }
    end
}

fn shortcode(text: &str) -> Option<usize> {
    let name = text.strip_prefix(':')?.bytes().take(LONGEST_SHORTCODE);
    let len = name.take_while(|b| b.is_ascii_lowercase() || b.is_ascii_digit() || b"_+-".contains(b)).count();
    (len > 0 && text[1 + len..].starts_with(':')).then_some(len + 2)
}

fn push_letters<'a>(words: &mut Vec<Word<'a>>, raw: &'a str, span: Range<usize>, respellings: &Respellings) {
    let first = words.len();
    let plain = raw.bytes().all(|b| b.is_ascii() && !b.is_ascii_uppercase());
    let lower: Cow<str> = if plain { raw.into() } else { raw.to_lowercase().replace('’', "'").into() };
    let mut push = |text: Cow<'a, str>, span: Range<usize>| words.push(Word::new(text, span, Shape::Letters));
    let clitic = CLITICS.iter().find(|clitic| lower.len() > clitic.len() && lower.ends_with(**clitic));
    if let Some(standard) = respellings.words.get(&*lower) {
        standard.split(' ').for_each(|part| push(part.into(), span.clone()));
    } else if let Some(stem) = lower.strip_suffix("n't") {
        let stem = match stem {
            "ca" => "can",
            "wo" => "will",
            "ai" => "is",
            regular => regular,
        };
        push(stem.to_owned().into(), span.clone());
        push("not".into(), span);
    } else if let Some((clitic, apostrophe)) = clitic.zip(raw.rfind(['\'', '’'])) {
        push(lower[..lower.len() - clitic.len()].to_owned().into(), span.start..span.start + apostrophe);
        push((*clitic).into(), span.start + apostrophe..span.end);
    } else if is_laughter(&lower) {
        push("lol".into(), span);
    } else {
        push(lower, span);
    }
    if let Some(word) = words.get_mut(first) {
        word.capital = raw.starts_with(char::is_uppercase);
        word.titled = word.capital && word.span.len() > 1 && raw.contains(char::is_lowercase);
    }
}

/// "haha", "hehehe", "bahahah" and so on.
fn is_laughter(word: &str) -> bool {
    let sounds = word.trim_start_matches(['b', 'm', 'w', 'u']);
    sounds.bytes().all(|b| b"hae".contains(&b)) && (sounds.contains("haha") || sounds.contains("hehe"))
}

fn plain_mark(mark: &str) -> &str {
    match mark {
        "，" => ",",
        "。" | "．" | "…" => ".",
        "？" => "?",
        "！" => "!",
        "；" => ";",
        "：" => ":",
        "（" => "(",
        "）" => ")",
        "“" | "”" | "「" | "」" | "『" | "』" => "\"",
        "‘" | "’" => "'",
        "–" | "—" => "-",
        other => other,
    }
}

fn is_han(c: char) -> bool {
    matches!(c, '〇' | '\u{3400}'..='\u{4dbf}' | '\u{4e00}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{323af}')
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
