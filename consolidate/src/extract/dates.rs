//! Which days a statement's dates mean, by its tense, and whether it holds from one of them.

use std::ops::Range;

use chrono::{DateTime, Datelike, FixedOffset, NaiveDate};
use stemma_text::dates::{self, Meaning, Mention, Period, Unit};
use stemma_text::language::{Class, Shape, Style, Word, WordSlice};

use super::tense::{self, Tense};

/// A day is dated at its local noon, which falls on that same day in UTC at nearly every offset.
const NOON: u32 = 12;

#[derive(Clone, Debug)]
pub(super) struct Dated {
    /// The positions of its words.
    pub words: Range<usize>,
    pub period: Period,
    /// Whether it means nothing without the day on which it was said.
    pub relative: bool,
}

impl Dated {
    /// The moment from which the sentence holds, if this date gives it. A plan holds from when it was said, so a later
    /// date counts only as the start of a field's new value.
    pub fn when_held(
        &self,
        words: &[Word],
        said: DateTime<FixedOffset>,
        fills_slot: bool,
    ) -> Option<DateTime<FixedOffset>> {
        let (before, after) = (&words[..self.words.start], words.after(self.words.end));
        let onset = before.closing(Class::Onset).is_some()
            || after.first().is_some_and(|next| next.shape == Shape::Han && next.starts(Class::Onset));
        let limit =
            before.closing(Class::NotWhen).is_some() || after.phrase(Class::Ago).is_some() || after.text(0) == "'s";
        let past = self.period.first < said.date_naive() && !fills_slot;
        if limit || self.period.holds(said.date_naive()) || !(past || (onset && fills_slot)) {
            return None;
        }
        self.period.first.and_hms_opt(NOON, 0, 0)?.and_local_timezone(*said.offset()).single()
    }
}

/// The dates that are sure enough to store, counted from the day on which the sentence was written.
pub(super) fn find(words: &[Word], today: NaiveDate) -> Vec<Dated> {
    let dated = |mention: Mention| {
        let relative = !matches!(mention.meaning, Meaning::Exact(_) | Meaning::Yearless(_));
        Some(Dated { period: period(&mention, words, today)?, words: mention.words, relative })
    };
    dates::find(words, today, Style::Prose).into_iter().filter_map(dated).collect()
}

fn period(mention: &Mention, words: &[Word], today: NaiveDate) -> Option<Period> {
    let (before, rest) = words.split_at(mention.words.start);
    let tense = || tense::around(before, rest);
    // "Two weeks ago" is a day, but "two months ago" is a month.
    let counted = |count, unit: Unit| {
        Period::holding(unit.step(today, count)?, if unit == Unit::Week { Unit::Day } else { unit })
    };
    match mention.meaning {
        Meaning::Exact(period) | Meaning::Relative(period) => Some(period),
        Meaning::Yearless(date) => {
            likeliest((today.year() - 1..=today.year() + 1).filter_map(|year| date.in_year(year)), today, tense())
        }
        Meaning::Weekday { day, .. } => {
            let targeted =
                before.closing(Class::NotWhen).is_some() || before.last().is_some_and(|word| word.among(&["到", "至"]));
            match tense() {
                // "It was moved to Monday" may look either way, and "it ships on Monday" may be a habit.
                Tense::Past if targeted => None,
                Tense::Unknown => None,
                tense => likeliest(Period::weekdays_around(today, day), today, tense),
            }
        }
        Meaning::Ago { count, unit } => counted(-count, unit),
        Meaning::Ahead { count, unit } => {
            // 签约三天后 counts from the signing, and "it is done in two days" is a duration.
            let says_hence = words[mention.words.clone()].has(Class::Hence);
            counted(count, unit).filter(|_| if says_hence { tense() != Tense::Past } else { tense() == Tense::Future })
        }
        Meaning::Since(_) => None,
    }
}

/// The candidate that the tense points to from `today`, or else the closest.
fn likeliest(candidates: impl Iterator<Item = Period>, today: NaiveDate, tense: Tense) -> Option<Period> {
    candidates.min_by_key(|period| {
        let days = if period.holds(today) { 0 } else { (period.first - today).num_days() };
        let against = matches!((tense, days.signum()), (Tense::Past, 1) | (Tense::Future, -1));
        (against, days.abs())
    })
}
