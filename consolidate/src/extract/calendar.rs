//! Days, weeks, months, quarters and years, and counting in them.

use std::fmt;

use chrono::{Datelike, Months, NaiveDate, TimeDelta};

use super::tense::Tense;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Unit {
    Day,
    /// From Monday to Sunday.
    Week,
    Month,
    Quarter,
    Year,
}

impl Unit {
    pub fn named(name: &str) -> Option<Self> {
        let units = [
            ("day", Self::Day),
            ("week", Self::Week),
            ("month", Self::Month),
            ("quarter", Self::Quarter),
            ("year", Self::Year),
        ];
        units.into_iter().find_map(|(known, unit)| (known == name).then_some(unit))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Period {
    pub first: NaiveDate,
    pub unit: Unit,
}

impl Period {
    pub fn holding(day: NaiveDate, unit: Unit) -> Option<Self> {
        let first = match unit {
            Unit::Day => day,
            Unit::Week => day.checked_sub_signed(TimeDelta::days(day.weekday().num_days_from_monday().into()))?,
            Unit::Month => day.with_day(1)?,
            Unit::Quarter => day.with_day(1)?.with_month0(day.month0() / 3 * 3)?,
            Unit::Year => day.with_ordinal(1)?,
        };
        Some(Self { first, unit })
    }

    pub fn on(year: i32, month: u32, day: u32, unit: Unit) -> Option<Self> {
        Some(Self { first: NaiveDate::from_ymd_opt(year, month, day)?, unit })
    }

    /// The period `count` of its own units later.
    pub fn shifted(self, count: i32) -> Option<Self> {
        let days = |each: i64| self.first.checked_add_signed(TimeDelta::try_days(each * i64::from(count))?);
        let months = |each: u32| {
            let months = Months::new(count.unsigned_abs().checked_mul(each)?);
            if count < 0 { self.first.checked_sub_months(months) } else { self.first.checked_add_months(months) }
        };
        let first = match self.unit {
            Unit::Day => days(1),
            Unit::Week => days(7),
            Unit::Month => months(1),
            Unit::Quarter => months(3),
            Unit::Year => months(12),
        };
        Some(Self { first: first?, ..self })
    }

    /// Day `number` of this period, from 1.
    pub fn day(self, number: u32) -> Option<Self> {
        let day = Self { unit: Unit::Day, ..self }.shifted(i32::try_from(number).ok()? - 1)?;
        self.holds(day.first).then_some(day)
    }

    pub fn holds(self, day: NaiveDate) -> bool {
        Self::holding(day, self.unit) == Some(self)
    }

    /// The candidate that the tense points to from `today`, or else the closest.
    pub fn likeliest(candidates: impl Iterator<Item = Self>, today: NaiveDate, tense: Tense) -> Option<Self> {
        candidates.min_by_key(|period| {
            let days = if period.holds(today) { 0 } else { (period.first - today).num_days() };
            let against = matches!((tense, days.signum()), (Tense::Past, 1) | (Tense::Future, -1));
            (against, days.abs())
        })
    }
}

impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let first = self.first;
        match self.unit {
            Unit::Day => write!(f, "{first}"),
            Unit::Week => write!(f, "{first}/{}", self.day(7).map_or(first, |last| last.first)),
            Unit::Month => write!(f, "{}-{:02}", first.year(), first.month()),
            Unit::Quarter => write!(f, "{}-Q{}", first.year(), first.quarter()),
            Unit::Year => write!(f, "{}", first.year()),
        }
    }
}
