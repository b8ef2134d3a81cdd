//! Days, weeks, months, quarters and years, and counting in them.

use std::fmt;
use std::ops::Range;

use chrono::{Datelike, Months, NaiveDate, TimeDelta};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Day,
    /// From Monday to Sunday.
    Week,
    /// The last two days of a week.
    Weekend,
    Month,
    Quarter,
    Year,
}

impl Unit {
    /// By its name in the word lists.
    pub(super) fn named(name: &str) -> Option<Self> {
        Some(match name {
            "day" => Self::Day,
            "week" => Self::Week,
            "weekend" => Self::Weekend,
            "month" => Self::Month,
            "quarter" => Self::Quarter,
            "year" => Self::Year,
            _ => return None,
        })
    }

    /// The day that is `count` of these after `day`.
    pub fn step(self, day: NaiveDate, count: i32) -> Option<NaiveDate> {
        let days = |each: i64| day.checked_add_signed(TimeDelta::try_days(each * i64::from(count))?);
        let months = |each: u32| {
            let months = Months::new(count.unsigned_abs().checked_mul(each)?);
            if count < 0 { day.checked_sub_months(months) } else { day.checked_add_months(months) }
        };
        match self {
            Self::Day => days(1),
            Self::Week | Self::Weekend => days(7),
            Self::Month => months(1),
            Self::Quarter => months(3),
            Self::Year => months(12),
        }
    }
}

/// One day, week, month, quarter or year of the calendar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Period {
    pub first: NaiveDate,
    pub unit: Unit,
}

impl Period {
    /// The one that holds `day`; for a weekend, that of its week.
    pub fn holding(day: NaiveDate, unit: Unit) -> Option<Self> {
        let since_monday = day.weekday().num_days_from_monday() as i32;
        let first = match unit {
            Unit::Day => day,
            Unit::Week => Unit::Day.step(day, -since_monday)?,
            Unit::Weekend => Unit::Day.step(day, 5 - since_monday)?,
            Unit::Month => day.with_day(1)?,
            Unit::Quarter => day.with_day(1)?.with_month0(day.month0() / 3 * 3)?,
            Unit::Year => day.with_ordinal(1)?,
        };
        Some(Self { first, unit })
    }

    /// A weekday (Monday is 1) in the week before that of `today`, in that week, and in the next.
    pub fn weekdays_around(today: NaiveDate, weekday: u32) -> impl Iterator<Item = Self> {
        (-1..=1).filter_map(move |weeks| Self::holding(today, Unit::Week)?.shifted(weeks)?.day(weekday))
    }

    /// The period `count` of its own units later.
    pub fn shifted(self, count: i32) -> Option<Self> {
        Some(Self { first: self.unit.step(self.first, count)?, ..self })
    }

    /// Day `number` of this period, from 1.
    pub fn day(self, number: u32) -> Option<Self> {
        let first = Unit::Day.step(self.first, i32::try_from(number).ok()? - 1)?;
        self.holds(first).then_some(Self { first, unit: Unit::Day })
    }

    pub fn days(self) -> Range<NaiveDate> {
        let end =
            if self.unit == Unit::Weekend { Unit::Day.step(self.first, 2) } else { self.unit.step(self.first, 1) };
        self.first..end.unwrap_or(NaiveDate::MAX)
    }

    pub fn holds(self, day: NaiveDate) -> bool {
        self.days().contains(&day)
    }
}

impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let first = self.first;
        match self.unit {
            Unit::Day => write!(f, "{first}"),
            Unit::Week | Unit::Weekend => write!(f, "{first}/{}", self.days().end.pred_opt().unwrap_or(first)),
            Unit::Month => write!(f, "{}-{:02}", first.year(), first.month()),
            Unit::Quarter => write!(f, "{}-Q{}", first.year(), first.quarter()),
            Unit::Year => write!(f, "{}", first.year()),
        }
    }
}

/// A day, month or quarter of a year that is not named.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Yearless {
    month: u32,
    day: u32,
    unit: Unit,
}

impl Yearless {
    /// `None` if no year has such a day or month.
    pub(super) fn new(month: u32, day: Option<u32>) -> Option<Self> {
        const LEAP_YEAR: i32 = 2000;
        let date = Self { month, day: day.unwrap_or(1), unit: if day.is_some() { Unit::Day } else { Unit::Month } };
        date.in_year(LEAP_YEAR).map(|_| date)
    }

    pub(super) fn quarter(number: u32) -> Option<Self> {
        (1..=4).contains(&number).then(|| Self { month: number * 3 - 2, day: 1, unit: Unit::Quarter })
    }

    pub fn in_year(self, year: i32) -> Option<Period> {
        Some(Period { first: NaiveDate::from_ymd_opt(year, self.month, self.day)?, unit: self.unit })
    }
}
