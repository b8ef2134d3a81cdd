//! Cuts names and texts into the words by which they are compared.

use std::ops::Range;

use unicode_normalization::char::{decompose_compatible, is_combining_mark};

use crate::fold::{fold_letter, is_optional};
use crate::{is_numeral, is_unspaced};

/// A text's words without case, accents, width or punctuation, one space apart. Scripts that are written without
/// spaces give a word for each character.
pub struct FoldedWords {
    folded: String,
    spans: Vec<Span>,
}

struct Span {
    original: Range<usize>,
    folded: Range<usize>,
}

/// The form in which names are compared: `ACME  Corp.` and `Acme Corp` both give `acme corp`. Folding a folded name
/// changes nothing.
pub fn fold_name(name: &str) -> String {
    FoldedWords::of(name).folded
}

impl FoldedWords {
    pub fn of(text: &str) -> Self {
        let words = Self { folded: String::with_capacity(text.len()), spans: Vec::new() };
        let mut cutter = Cutter { text, words, letter: ' ', in_word: false };
        for (at, c) in text.char_indices() {
            // Symbols are not spelled out, or "Acme™" would be "acmetm".
            if !c.is_ascii() && (c.is_alphanumeric() || is_mark(c)) {
                decompose_compatible(c, |part| cutter.take(part, c, at));
            } else {
                cutter.take(c, c, at);
            }
        }
        cutter.words
    }

    pub fn len(&self) -> usize {
        self.spans.len()
    }

    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    /// The folded form of the words from `first` to `last`.
    pub fn folded(&self, first: usize, last: usize) -> &str {
        &self.folded[self.spans[first].folded.start..self.spans[last].folded.end]
    }

    /// Where those words stand in the text. A character that holds two words, as ½ does, belongs to the first.
    pub fn original(&self, first: usize, last: usize) -> Range<usize> {
        self.spans[first].original.start..self.spans[last].original.end
    }
}

/// Finds word boundaries among decomposed characters, so that a text and its folded form have the same ones.
struct Cutter<'t> {
    text: &'t str,
    words: FoldedWords,
    /// The latest letter or digit.
    letter: char,
    in_word: bool,
}

impl Cutter<'_> {
    /// Takes one `part` of the character `whole`, which stands at byte `at`.
    fn take(&mut self, part: char, whole: char, at: usize) {
        let (FoldedWords { folded, spans }, end) = (&mut self.words, at + whole.len_utf8());
        let previous_end = spans.last().map_or(0, |span| span.original.end);
        if is_mark(part) {
            // A stored folded name may have a space before a voicing mark or a Thai vowel.
            self.in_word |=
                is_unspaced(self.letter) && !is_optional(part) && self.text.get(previous_end..at) == Some(" ");
            self.in_word &= !folded.ends_with(['+', '#']);
        } else if part.is_alphanumeric() {
            let joins =
                !(is_unspaced(self.letter) || is_unspaced(part)) || continues_syllable(self.letter, part, whole);
            if !(self.in_word && joins) {
                folded.extend((!spans.is_empty()).then_some(' '));
                spans.push(Span { original: at.max(previous_end)..end, folded: folded.len()..folded.len() });
            }
            (self.letter, self.in_word) = (part, true);
        } else {
            // C, C++ and C# are three names, but "Acme+Borealis" is two.
            let goes_on = |next: char| next.is_alphanumeric() && !is_unspaced(next);
            self.in_word &=
                matches!(part, '+' | '#') && !is_unspaced(self.letter) && !self.text[end..].starts_with(goes_on);
        }
        if let Some(span) = spans.last_mut().filter(|_| self.in_word) {
            fold_letter(part, folded);
            (span.original.end, span.folded.end) = (end, folded.len());
        }
    }
}

fn is_mark(c: char) -> bool {
    !c.is_ascii() && is_combining_mark(c)
}

/// A Hangul syllable decomposes into a consonant, a vowel and perhaps a final consonant.
fn continues_syllable(previous: char, part: char, whole: char) -> bool {
    match (previous, part) {
        ('\u{1100}'..='\u{115F}', '\u{1160}'..='\u{11A7}') => true,
        // A consonant that was typed on its own, as in chat, does not close the syllable before it.
        ('\u{1160}'..='\u{11A7}', '\u{11A8}'..='\u{11FF}') => matches!(whole, '\u{11A8}'..='\u{11FF}' | '가'..='힣'),
        _ => false,
    }
}

/// Whether the text at `range` is a piece of a longer code or number: `SKU-44` in `SKU-44-B`, 三号仓 in 十三号仓.
pub fn is_fragment(text: &str, range: &Range<usize>) -> bool {
    let (before, name, mut after) = (&text[..range.start], &text[range.clone()], text[range.end..].chars());
    let code_goes_on = name.ends_with(|c: char| c.is_ascii_digit())
        && matches!(after.next(), Some('-' | '_' | '.'))
        && after.next().is_some_and(|c| c.is_ascii_digit() || c.is_ascii_uppercase());
    let number_began_earlier = before.ends_with(is_numeral)
        && name.starts_with(is_numeral)
        && name.trim_start_matches(is_numeral).starts_with(['号', '號']);
    code_goes_on || number_began_earlier
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_fold_to_their_words() {
        for (name, folded) in [
            ("ＡＣＭＥ  Corp.", "acme corp"),
            ("Cafe\u{301} Müßig", "cafe mussig"),
            ("Acme的三号仓", "acme 的 三 号 仓"),
            ("C++ and C#, Acme+Borealis", "c++ and c# acme borealis"),
            ("Łukasz Møller, Đorđe, GROẞE Straße", "lukasz moller dorde grosse strasse"),
            ("Acme™ ½", "acme 1 2"),
            ("—", ""),
        ] {
            assert_eq!(fold_name(name), folded);
            assert_eq!(fold_name(folded), folded);
        }
    }

    #[test]
    fn spellings_of_one_name_fold_alike() {
        for (one, other) in [
            ("Łukasz Møller", "łukasz møller"),
            ("ｽｽﾞｷ", "スズキ"),
            ("ｽｽﾞｷ", "ス ス \u{3099} キ"),
            ("น้ำ", "น้ \u{e4d}า"),
            ("한수", "\u{1112}\u{1161}\u{11ab} \u{1109}\u{116e}"),
            ("수ㅠ수ㄳ", "수 ㅠ 수 ㄳ"),
            ("C+é", "c+e"),
        ] {
            assert_eq!(fold_name(one), fold_name(other), "{one}");
        }
    }

    #[test]
    fn folding_twice_changes_nothing_and_words_never_overlap() {
        for c in '\0'..='\u{1ffff}' {
            let text = format!("{c} a{c}b+{c} 수{c}, 中 {c}");
            let words = FoldedWords::of(&text);
            assert_eq!(fold_name(&words.folded), words.folded, "{c:?}");
            assert!(words.spans.is_sorted_by(|one, next| one.original.end <= next.original.start), "{c:?}");
        }
    }

    #[test]
    fn a_piece_of_a_longer_code_is_a_fragment() {
        let fragment = |text: &str, name: &str| {
            let start = text.find(name).unwrap();
            is_fragment(text, &(start..start + name.len()))
        };
        assert!(fragment("SKU-44-B is out", "SKU-44") && fragment("十三号仓满了", "三号仓"));
        assert!(!fragment("We sold SKU-44. Good.", "SKU-44") && !fragment("周一三一重工到货", "三一重工"));
    }
}
