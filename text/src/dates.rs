//! Dates in text: "last March", "Q3", "on 3 May 2026", "three days ago", 上周三.
//!
//! [`find`] says where each date stands and all that its words settle. What they leave open, such as the year of
//! "3 May", is for the caller: a statement's tense tells, and a question most likely means the latest.

mod calendar;
mod moment;
mod period;
mod relative;
#[cfg(test)]
mod tests;

use std::ops::{Range, RangeInclusive};

use chrono::NaiveDate;

pub use self::moment::{DateOrder, Moment};
pub use self::period::{Period, Unit, Yearless};
use crate::language::{Class, Style, Word, WordSlice};
use crate::leading_number;

/// Four digits outside these are a code or a quantity, whatever stands before them.
const YEARS: RangeInclusive<i32> = 1950..=2099;

/// A date in a text.
#[derive(Clone, Debug)]
pub struct Mention {
    /// The positions of its words.
    pub words: Range<usize>,
    pub meaning: Meaning,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    /// "5 March 2026", "Q3 2026".
    Exact(Period),
    /// "yesterday", "last Friday", 去年3月: known only because today is.
    Relative(Period),
    /// "5 March", "Q3".
    Yearless(Yearless),
    /// "on Friday" or "this Friday". Monday is day 1.
    Weekday { day: u32, this_week: bool },
    /// "three days ago".
    Ago { count: i32, unit: Unit },
    /// "in two weeks", 三天后. It may also be a duration, or count from another event.
    Ahead { count: i32, unit: Unit },
    /// "the past two weeks": from this day up to today.
    Since(NaiveDate),
}

/// The dates among `words`, in order. No two overlap.
pub fn find(words: &[Word], today: NaiveDate, style: Style) -> Vec<Mention> {
    let (finder, mut mentions, mut at) = (Finder { today, is_query: style == Style::Query }, Vec::new(), 0);
    while at < words.len() {
        let (before, rest) = words.split_at(at);
        let Some((meaning, len)) = finder.calendar(before, rest).or_else(|| finder.relative(before, rest)) else {
            // Half of a numeral is another number.
            at += leading_number(rest).map_or(1, |(_, len)| len);
            continue;
        };
        mentions.push(Mention { words: at..at + len, meaning });
        at += len;
    }
    mentions
}

/// What some words start with, and how many of them spell it.
type Found<T> = Option<(T, usize)>;

struct Finder {
    today: NaiveDate,
    is_query: bool,
}

impl Finder {
    /// The value of the longest phrase of `class`. In a query that includes the [loose](Class::Loose) ones of `kind`.
    fn listed(&self, words: &[Word], class: Class, kind: &str) -> Found<&'static str> {
        let firm = words.phrase(class).map(|found| (found.value, found.len));
        self.loose(words, kind).into_iter().chain(firm).max_by_key(|&(_, len)| len)
    }

    fn loose(&self, words: &[Word], kind: &str) -> Found<&'static str> {
        let found = words.phrase(Class::Loose).filter(|_| self.is_query)?;
        Some((found.value.strip_prefix(kind)?.trim_start(), found.len))
    }
}

/// The number that a listed phrase stands for.
fn numbered<T: std::str::FromStr>(words: &[Word], class: Class) -> Found<T> {
    words.phrase(class).and_then(|found| Some((found.value.parse().ok()?, found.len)))
}

/// The day of the month in 5日, 五号 or 5일.
fn unspaced_day(words: &[Word]) -> Found<u32> {
    counted_in(words, &["日", "号", "일"])
}

/// A number followed by one of these characters.
fn counted_in(words: &[Word], measures: &[&str]) -> Found<u32> {
    leading_number(words).filter(|&(_, len)| measures.contains(&words.text(len))).map(|(count, len)| (count, len + 1))
}
