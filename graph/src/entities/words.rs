//! Cuts names and texts into the words by which they are compared.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// A text's words without case, accents, width or punctuation, one space apart. Scripts that are written without
/// spaces give a word for each character.
pub struct Words {
    folded: String,
    spans: Vec<Span>,
}

struct Span {
    original: Range<usize>,
    folded: Range<usize>,
}

/// The form in which names are compared: `ACME  Corp.` and `Acme Corp` both give `acme corp`.
pub fn fold_name(name: &str) -> String {
    Words::of(name).folded
}

impl Words {
    pub fn of(text: &str) -> Self {
        let mut words = Self { folded: String::with_capacity(text.len()), spans: Vec::new() };
        let mut previous = None;
        for (at, c) in text.char_indices() {
            let end = at + c.len_utf8();
            // C, C++ and C# are three names, but "Acme+Borealis" is two.
            let is_suffix = matches!(c, '+' | '#') && !text[end..].starts_with(|c: char| c.is_ascii_alphanumeric());
            let is_mark = !c.is_ascii() && is_combining_mark(c);
            let continues = match previous {
                Some(previous) if c.is_alphanumeric() => is_mark || !(is_unspaced(previous) || is_unspaced(c)),
                Some(previous) => is_mark || (is_suffix && !is_unspaced(previous)),
                None => false,
            };
            if !continues && !c.is_alphanumeric() {
                previous = None;
                continue;
            }
            if !continues {
                words.begin(at);
                previous = Some(c);
            }
            words.push(c, end);
        }
        words
    }

    fn begin(&mut self, at: usize) {
        if !self.spans.is_empty() {
            self.folded.push(' ');
        }
        self.spans.push(Span { original: at..at, folded: self.folded.len()..self.folded.len() });
    }

    fn push(&mut self, c: char, end: usize) {
        if c.is_ascii() {
            self.folded.push(c.to_ascii_lowercase());
        } else {
            // Only European accents go: in other scripts a mark makes another letter.
            let letters = c.nfkd().filter(|c| !('\u{300}'..='\u{36f}').contains(c));
            self.folded.extend(letters.flat_map(char::to_uppercase).flat_map(char::to_lowercase));
        }
        if let Some(span) = self.spans.last_mut() {
            (span.original.end, span.folded.end) = (end, self.folded.len());
        }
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

    /// Where those words stand in the text.
    pub fn original(&self, first: usize, last: usize) -> Range<usize> {
        self.spans[first].original.start..self.spans[last].original.end
    }
}

/// Chinese, Japanese and Thai have no spaces, and Korean joins its particles to the name.
pub(super) fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{e7f}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}'
        | '\u{f900}'..='\u{faff}' | '\u{ff66}'..='\u{ff9d}' | '\u{20000}'..='\u{323af}')
}

pub(super) fn is_numeral(c: char) -> bool {
    "〇零一二三四五六七八九十百千".contains(c)
}

/// Whether the text at `range` is a piece of a longer code or number: `SKU-44` in `SKU-44-B`, 三号仓 in 十三号仓.
pub(super) fn is_fragment(text: &str, range: &Range<usize>) -> bool {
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
            ("—", ""),
        ] {
            assert_eq!(fold_name(name), folded);
            assert_eq!(fold_name(folded), folded);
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
