//! Cutting a sentence into words, and giving each its standard spelling.

use std::borrow::Cow;
use std::ops::Range;

use super::lexicon::Respellings;
use super::{Shape, Word};
use crate::script::{is_han, is_unspaced};

/// Endings that are words of their own.
const CLITICS: [&str; 6] = ["'s", "'m", "'re", "'ve", "'ll", "'d"];

/// No `:shortcode:` is longer; the bound keeps a text full of colons linear.
const LONGEST_SHORTCODE: usize = 40;

/// What kind of text is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// Sentences whose reading is stored as fact, so a code stays whole and a date must be beyond doubt.
    Prose,
    /// A query, which is terse, and where a wrong reading only moves a rank. Compounds such as "mid-March" come apart,
    /// each character of an unspaced script is a word, and "April" or "2021" alone is a date.
    Query,
}

pub(super) fn split<'a>(text: &'a str, style: Style, respellings: &Respellings) -> Vec<Word<'a>> {
    let mut words = Vec::with_capacity(text.len() / 4);
    let mut at = 0;
    while let Some(first) = text[at..].chars().next() {
        let (len, shape) = measure(&text[at..], first, style);
        let (raw, span) = (&text[at..at + len], at..at + len);
        at += len;
        match shape {
            _ if first.is_whitespace() => {}
            Shape::Mark if style == Style::Query && matches!(first, '-' | '/') => {}
            Shape::Letters => push_letters(&mut words, raw, span, respellings),
            Shape::Han => words.push(Word::new(*respellings.characters.get(&first).unwrap_or(&raw), span, shape)),
            Shape::Mark => words.push(Word::new(plain_mark(raw), span, shape)),
            _ => words.push(Word::new(raw, span, shape)),
        }
    }
    words
}

/// The length and shape of the word that `rest` starts with.
fn measure(rest: &str, first: char, style: Style) -> (usize, Shape) {
    let run = |text| run(text, style);
    let until = |stop: fn(char) -> bool| rest.find(stop).unwrap_or(rest.len());
    if is_han(first) {
        (first.len_utf8(), Shape::Han)
    } else if style == Style::Query && is_unspaced(first) {
        (first.len_utf8(), Shape::Unread)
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
fn run(text: &str, style: Style) -> usize {
    let is_query = style == Style::Query;
    let joins = |c: char| c.is_alphanumeric() && !if is_query { is_unspaced(c) } else { is_han(c) };
    let (mut end, mut previous) = (0, ' ');
    let mut chars = text.char_indices().peekable();
    while let Some((at, c)) = chars.next() {
        let next = chars.peek().map_or(' ', |&(_, next)| next);
        let inside = match c {
            // Four digits may be a year of their own, as in "2024-2025".
            '-' | '.' | '/' | ',' if is_query => {
                previous.is_ascii_digit()
                    && (1..4).contains(&text[at + 1..].bytes().take_while(u8::is_ascii_digit).count())
            }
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
