//! Dates that name their place in the calendar: "2026-03-05", "March 5th, 2026", "in May", "Q3 2026", 2026年3月5日.

use chrono::Datelike;

use super::{Finder, Found, Meaning, Period, Unit, YEARS, Yearless, counted_in, numbered, unspaced_day};
use crate::language::{Class, Shape, Word, WordSlice};

impl Finder {
    pub(super) fn calendar(&self, before: &[Word], words: &[Word]) -> Found<Meaning> {
        if let Some(period) = words.first().and_then(|first| self.numeric(first)) {
            return Some((Meaning::Exact(period), 1));
        }
        if let Some(year) = year(words) {
            return self.led_by_year(before, words, year).map(|(period, len)| (Meaning::Exact(period), len));
        }
        let (date, len) = self.quarter_or_unspaced_month(words).or_else(|| english_month(words))?;
        let dated = self.with_year(date, &words[..len], &words[len..]);
        let is_month_name = words[..len].has(Class::Month);
        if is_month_name && !self.is_month(before, &words[..len], dated.map(|(meaning, _)| meaning)) {
            return None;
        }
        dated.map(|(meaning, more)| (meaning, len + more)).or(Some((Meaning::Yearless(date), len)))
    }

    /// "2026-03-05", "2026Q1" and, in a query, "2026.3.5" and "2026-03". Elsewhere those two are often codes.
    fn numeric(&self, word: &Word) -> Option<Period> {
        let (year, rest) = word.text.split_at_checked(4).filter(|_| word.shape == Shape::Figure)?;
        let (year, (mark, rest)) = (year.parse().ok().filter(|year| YEARS.contains(year))?, rest.split_at_checked(1)?);
        let rest = rest.split_once('T').filter(|_| self.is_query).map_or(rest, |(day, _time)| day);
        let small = |digits: &str| digits.parse().ok().filter(|_| digits.len() <= 2);
        let date = match (mark, rest.split_once(mark)) {
            ("Q" | "q", None) => Yearless::quarter(small(rest)?),
            ("-" | "/", Some((month, day))) => Yearless::new(small(month)?, Some(small(day)?)),
            (".", Some((month, day))) if self.is_query => Yearless::new(small(month)?, Some(small(day)?)),
            ("-" | "/", None) if self.is_query && rest.len() == 2 => Yearless::new(small(rest)?, None),
            _ => None,
        };
        date?.in_year(year)
    }

    /// "in 2026", "2026 Q3", 2026年3月.
    fn led_by_year(&self, before: &[Word], words: &[Word], year: i32) -> Found<Period> {
        let is_marked = matches!(words.text(1), "年" | "년");
        let len = 1 + usize::from(is_marked);
        let part = self.part_of_year(&words[len..], year).filter(|(part, _)| is_marked || part.unit == Unit::Quarter);
        // "in 2000 stores" counts stores.
        let is_introduced = before.closing(Class::During).is_some() && !words.get(1).is_some_and(Word::is_content);
        let whole = Period::holding(self.today.with_ordinal(1)?.with_year(year)?, Unit::Year)?;
        let whole = (is_marked || is_introduced || self.is_query).then_some((whole, len));
        part.map(|(part, more)| (part, len + more)).or(whole)
    }

    /// The quarter, month or day that follows a year.
    pub(super) fn part_of_year(&self, words: &[Word], year: i32) -> Found<Period> {
        let skipped = usize::from(words.text(0) == "的");
        let (date, len) = self.quarter_or_unspaced_month(&words[skipped..])?;
        Some((date.in_year(year)?, skipped + len))
    }

    /// "Q3", 第三季度, 3月, 3月5日.
    pub(super) fn quarter_or_unspaced_month(&self, words: &[Word]) -> Found<Yearless> {
        if let Some((quarter, len)) = self.listed(words, Class::Quarter, "quarter") {
            return Some((Yearless::quarter(quarter.parse().ok()?)?, len));
        }
        let (month, len) = counted_in(words, &["月", "월"])?;
        let len = len + usize::from(words.text(len) == "份");
        let day = unspaced_day(&words[len..]);
        Some((Yearless::new(month, day.map(|(day, _)| day))?, len + day.map_or(0, |(_, len)| len)))
    }

    /// The `date` that is `spelled` so, in the year that `rest` starts with: "2026", "of 2026", "last year".
    fn with_year(&self, date: Yearless, spelled: &[Word], rest: &[Word]) -> Found<Meaning> {
        // In Chinese the year comes first, so one that follows starts another date.
        if spelled.last().is_none_or(|last| !last.text.is_ascii()) {
            return None;
        }
        let has_comma = rest.text(0) == ",";
        let skipped = usize::from(has_comma || rest.text(0) == "of");
        let rest = &rest[skipped..];
        // "In Q3, 2000 units shipped" and "It fell in May, this year it rose" each have a new clause.
        let new_clause = has_comma && !self.is_query;
        if let Some(year) = year(rest).filter(|_| !new_clause || spelled.has(Class::Month)) {
            return Some((Meaning::Exact(date.in_year(year)?), skipped + 1));
        }
        let (year, len) = self.named_period(rest).filter(|(period, _)| period.unit == Unit::Year && !new_clause)?;
        Some((Meaning::Relative(date.in_year(year.first.year())?), skipped + len))
    }

    /// Whether an English month's name means the month. "May" is also a modal, "march" a verb, and "April" a person.
    fn is_month(&self, before: &[Word], spelled: &[Word], with_year: Option<Meaning>) -> bool {
        let is_introduced = before.closing(Class::During).is_some()
            || before.closing(Class::Onset).is_some()
            || (self.is_query && before.last().is_some_and(|word| word.among(&["of", "until"])));
        match (spelled, with_year) {
            (_, Some(Meaning::Exact(_))) => true,
            ([name], _) => {
                let is_plain = self.is_query && !is_abbreviated(name) && !name.among(&["may", "march"]);
                is_introduced || is_plain || (with_year.is_some() && !may_be_modal(name))
            }
            // "3 may fail".
            _ => self.is_query || !spelled.last().is_some_and(may_be_modal),
        }
    }
}

/// "March", "5 March", "5th of March", "Mar. 5".
pub(super) fn english_month(words: &[Word]) -> Found<Yearless> {
    let leading_day = ordinal(words);
    let name = leading_day.map_or(0, |_| 1 + usize::from(words.text(1) == "of"));
    let (month, _) = numbered(words.after(name), Class::Month)?;
    let after_name = name + 1 + usize::from(is_abbreviated(&words[name]) && words.text(name + 1) == ".");
    match ordinal(words.after(after_name)).filter(|_| leading_day.is_none()) {
        Some(day) => Some((Yearless::new(month, Some(day))?, after_name + 1)),
        None => Some((Yearless::new(month, leading_day)?, name + 1)),
    }
}

pub(super) fn may_be_modal(word: &Word) -> bool {
    word.text == "may" && !word.capital
}

fn is_abbreviated(month: &Word) -> bool {
    month.text.len() <= 4 && !month.among(&["may", "june", "july"])
}

pub(super) fn year(words: &[Word]) -> Option<i32> {
    words.text(0).parse().ok().filter(|year| YEARS.contains(year))
}

/// "5" or "5th".
fn ordinal(words: &[Word]) -> Option<u32> {
    let text = words.first().filter(|word| word.shape == Shape::Figure)?.text.as_ref();
    without_ordinal_ending(text).parse().ok().filter(|day| (1..=31).contains(day))
}

pub(super) fn without_ordinal_ending(day: &str) -> &str {
    ["st", "nd", "rd", "th"].iter().find_map(|ending| day.strip_suffix(ending)).unwrap_or(day)
}
