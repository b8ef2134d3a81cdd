//! Turns text into terms, the same way for a memory and for a query.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use foldhash::HashMap;
use frostem::{Algorithm, Stemmer};
use unicode_normalization::char::is_combining_mark;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfkc_quick};

use crate::fold::fold_letter;
use crate::is_unspaced;

/// Part of every index file's name. Raise it when the terms of any text change, and old files are rebuilt.
pub const VERSION: u32 = 1;

/// A longer word (a hash, a blob of base64) is indexed by its digest, so it is still found whole.
const LONGEST_WORD: usize = 64;

static IRREGULAR: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
    let lines = include_str!("../words/en-irregular.txt").lines().filter(|line| !line.starts_with('#'));
    lines
        .filter_map(|line| line.split_once(' '))
        .flat_map(|(base, forms)| forms.split(' ').map(move |form| (form, base)))
        .collect()
});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// A word of a script that is written with spaces.
    Word,
    /// One character of a script that is not, or an emoji.
    Character,
    /// Two such characters in a row.
    Pair,
}

pub struct Token<'a> {
    /// What the index holds.
    pub term: &'a str,
    /// The word without case or accents, before stemming.
    pub folded: &'a str,
    /// Where it stands in the normalized text.
    pub span: Range<usize>,
    pub shape: Shape,
}

/// Evens out character width and the ways of composing one letter.
pub fn normalize(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || is_nfkc_quick(text.chars()) == IsNormalized::Yes {
        text.into()
    } else {
        text.nfkc().collect()
    }
}

pub fn terms(text: &str) -> Vec<String> {
    let mut terms = Vec::new();
    tokenize(&normalize(text), |token| terms.push(token.term.to_owned()));
    terms
}

/// Hands each token of a [normalized](normalize) text to `take`, in order.
pub fn tokenize(text: &str, mut take: impl FnMut(Token<'_>)) {
    let stemmer = Stemmer::new(Algorithm::English);
    let mut folded = String::new();
    let mut previous: Option<Range<usize>> = None;
    let mut letters = text.char_indices().peekable();
    while let Some((start, first)) = letters.next() {
        let mut end = start + first.len_utf8();
        if is_unspaced(first) || is_emoji(first) {
            let mut gram = |span: Range<usize>, shape| {
                take(Token { term: &text[span.clone()], folded: &text[span.clone()], span, shape });
            };
            if let Some(before) = previous.take().filter(|before| before.end == start && is_unspaced(first)) {
                gram(before.start..end, Shape::Pair);
            }
            gram(start..end, Shape::Character);
            previous = is_unspaced(first).then_some(start..end);
        } else if first.is_alphanumeric() {
            folded.clear();
            fold_letter(first, &mut folded);
            while let Some((at, letter)) = letters.next_if(|&(_, letter)| continues_word(letter)) {
                fold_letter(letter, &mut folded);
                end = at + letter.len_utf8();
            }
            // C++ and F# are not the letters C and F.
            if let Some(signs) = ["++", "#"].iter().find(|signs| end - start == 1 && text[end..].starts_with(**signs))
                && first.is_alphabetic()
            {
                folded.push_str(signs);
                end += signs.len();
            }
            if !folded.is_empty() {
                take(Token { term: &stem(&stemmer, &folded), folded: &folded, span: start..end, shape: Shape::Word });
            }
        }
    }
}

fn stem<'a>(stemmer: &Stemmer, word: &'a str) -> Cow<'a, str> {
    if word.len() > LONGEST_WORD {
        blake3::hash(word.as_bytes()).to_hex()[..32].to_owned().into()
    } else if word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        stemmer.stem(IRREGULAR.get(word).copied().unwrap_or(word))
    } else {
        word.into()
    }
}

fn continues_word(letter: char) -> bool {
    if letter.is_ascii() {
        return letter.is_ascii_alphanumeric();
    }
    let soft_hyphen = letter == '\u{AD}';
    (letter.is_alphanumeric() || is_combining_mark(letter) || soft_hyphen) && !is_unspaced(letter)
}

fn is_emoji(letter: char) -> bool {
    matches!(letter, '\u{2600}'..='\u{27BF}' | '\u{1F300}'..='\u{1FAFF}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_accents_width_and_inflection_make_no_difference() {
        for (one, other) in [
            ("CAFÉ Zürich", "cafe zurich"),
            ("cafe\u{301}", "café"),
            ("ＡＣＭＥ　１２", "acme 12"),
            ("ｻｰﾊﾞｰ", "サーバー"),
            ("Straße Øresund İzmir", "strasse oresund izmir"),
            ("ΟΔΟΣ", "οδός"),
            ("bought deliveries", "buy delivery"),
        ] {
            assert_eq!(terms(one), terms(other), "{one}");
        }
    }

    #[test]
    fn unspaced_scripts_give_characters_and_pairs() {
        assert_eq!(terms("交货期3天"), ["交", "交货", "货", "货期", "期", "3", "天"]);
        assert_eq!(terms("仓库，交"), ["仓", "仓库", "库", "交"]);
        assert!(terms("창고에서").contains(&"창고".to_owned()));
        assert_ne!(terms("かき"), terms("かぎ"), "a voicing mark is not an accent");
    }

    #[test]
    fn punctuation_is_never_syntax() {
        assert_eq!(terms("C++ (beta) \"NOT F#"), ["c++", "beta", "not", "f#"]);
        assert!(terms("\" * : ()").is_empty());
    }

    #[test]
    fn a_very_long_word_is_found_only_whole() {
        let word = "ab12".repeat(20_000);
        assert_eq!(terms(&word)[0].len(), 32);
        assert_ne!(terms(&word), terms(&format!("{word}x")));
    }
}
