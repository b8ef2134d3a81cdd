//! Dates that are counted from today: "yesterday", "two weeks ago", "last March", "on Friday", 下个月5号.

use chrono::Datelike;

use super::calendar::{english_month, may_be_modal, year};
use super::{Finder, Found, Meaning, Period, Unit, YEARS, numbered, unspaced_day};
use crate::language::{Class, Shape, Word, WordSlice};
use crate::leading_number;

/// How far before a weekday "every" may stand: "every other Monday and Friday".
const REACH_OF_EVERY: usize = 4;

/// The longest wait for a 29 February.
const LEAP_YEARS_APART: i32 = 8;

impl Finder {
    pub(super) fn relative(&self, before: &[Word], words: &[Word]) -> Found<Meaning> {
        self.named(words)
            .or_else(|| self.past_span(words))
            .or_else(|| self.counted(before, words))
            .or_else(|| self.weekday(before, words))
            .or_else(|| self.directed_month(words))
    }

    /// "yesterday", "last quarter", 上周.
    pub(super) fn named_period(&self, words: &[Word]) -> Found<Period> {
        let (value, len) = self.listed(words, Class::Relative, "relative")?;
        let (unit, count) = value.split_once(' ')?;
        Some((Period::holding(self.today, Unit::named(unit)?)?.shifted(count.parse().ok()?)?, len))
    }

    /// A named period, or a part of one: 上周三, 下个月5号, 去年3月.
    fn named(&self, words: &[Word]) -> Found<Meaning> {
        let (period, len) = self.named_period(words)?;
        let part = match period.unit {
            // The weekday shares its 周 or 星期 with the week.
            Unit::Week if words[0].shape == Shape::Han => (1..len).find_map(|shared| {
                let (day, day_len) = numbered(&words[shared..], Class::Weekday)?;
                Some((period.day(day)?, (shared + day_len).checked_sub(len)?))
            }),
            Unit::Month => unspaced_day(&words[len..]).and_then(|(day, len)| Some((period.day(day)?, len))),
            Unit::Year => self.part_of_year(&words[len..], period.first.year()),
            _ => None,
        };
        let (period, more) = part.unwrap_or((period, 0));
        Some((Meaning::Relative(period), len + more))
    }

    /// "three days", 两周.
    fn duration(&self, words: &[Word]) -> Found<(i32, Unit)> {
        let vague = || self.loose(words, "number").and_then(|(count, len)| Some((count.parse().ok()?, len)));
        let (count, digits) = leading_number(words).or_else(vague)?;
        let (unit, len) = self.listed(&words[digits..], Class::Unit, "unit")?;
        Some(((i32::try_from(count).ok().filter(|count| !YEARS.contains(count))?, Unit::named(unit)?), digits + len))
    }

    /// "the last two weeks", "the past month", 最近两周.
    fn past_span(&self, words: &[Word]) -> Found<Meaning> {
        let (_, skipped) = self.loose(words, "span")?;
        let rest = &words[skipped..];
        let single = || {
            let (unit, len) = self.listed(rest, Class::Unit, "unit").filter(|_| words.text(0) == "past")?;
            Some(((1, Unit::named(unit)?), len))
        };
        // 近三年前 is "nearly three years ago".
        let ((count, unit), len) =
            self.duration(rest).or_else(single).filter(|&(_, len)| rest[len..].phrase(Class::Ago).is_none())?;
        Some((Meaning::Since(unit.step(self.today, -count)?), skipped + len))
    }

    /// "three days ago", "in 2 weeks", 两周前.
    fn counted(&self, before: &[Word], words: &[Word]) -> Found<Meaning> {
        let ((count, unit), len) = self.duration(words)?;
        match (words[len..].phrase(Class::Ago), words[len..].phrase(Class::Hence)) {
            (Some(ago), _) => Some((Meaning::Ago { count, unit }, len + ago.len)),
            (_, Some(hence)) => Some((Meaning::Ahead { count, unit }, len + hence.len)),
            _ => before.last().filter(|word| word.text == "in").map(|_| (Meaning::Ahead { count, unit }, len)),
        }
    }

    /// "on Tuesday", "last Friday", 周五; but not "every Monday", nor the weekday of "Monday, 2 March".
    fn weekday(&self, before: &[Word], words: &[Word]) -> Found<Meaning> {
        let direction = numbered::<i32>(words, Class::Direction);
        let skipped = direction.map_or(0, |(_, len)| len);
        let (day, len) = numbered(&words[skipped..], Class::Weekday)?;
        let rest = &words[skipped + len..];
        let recurs = before.iter().rev().take(REACH_OF_EVERY).any(|word| word.among(&["every", "each", "每"]));
        let as_prose = Self { is_query: false, ..*self };
        if (recurs && !self.is_query) || as_prose.calendar(&[], rest.after(usize::from(rest.text(0) == ","))).is_some()
        {
            return None;
        }
        let meaning = match direction {
            None | Some((0, _)) => Meaning::Weekday { day, this_week: direction.is_some() },
            Some((way, _)) => Meaning::Relative(self.nearest(Period::weekdays_around(self.today, day), way)?),
        };
        Some((meaning, skipped + len))
    }

    /// "last March", "next Q1", "this May".
    fn directed_month(&self, words: &[Word]) -> Found<Meaning> {
        let (way, skipped) = numbered::<i32>(words, Class::Direction)?;
        let rest = &words[skipped..];
        let (date, len) = english_month(rest).or_else(|| self.quarter_or_unspaced_month(rest))?;
        // "this may fail", and "the last 3 March orders".
        let is_modal = may_be_modal(&rest[0]) && (way == 0 || !self.is_query);
        let has_year = year(rest.after(len + usize::from(matches!(rest.text(len), "," | "of")))).is_some();
        if is_modal || rest[0].shape == Shape::Figure || has_year {
            return None;
        }
        let this_year = self.today.year();
        let years = this_year - LEAP_YEARS_APART..=this_year + LEAP_YEARS_APART;
        let period = match way {
            0 => date.in_year(this_year),
            _ => self.nearest(years.filter_map(|year| date.in_year(year)), way),
        };
        Some((Meaning::Relative(period?), skipped + len))
    }

    /// The closest candidate that lies wholly after today if `way` is positive, and else wholly before it.
    fn nearest(&self, candidates: impl Iterator<Item = Period>, way: i32) -> Option<Period> {
        let apart = candidates.filter(|period| !period.holds(self.today) && (period.first > self.today) == (way > 0));
        apart.min_by_key(|period| (period.first - self.today).abs())
    }
}
