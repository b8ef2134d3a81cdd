//! A cell or a field that holds one date and nothing else: `2026-03-02`, `2.3.2026`, `3/2/26 9:15 PM`, `2026年3月2日`.

use std::str::FromStr;
use std::sync::LazyLock;

use chrono::{FixedOffset, Month, NaiveDate, NaiveTime, Weekday};
use regex::Regex;

use super::calendar::without_ordinal_ending;

/// Two-digit years below this are in the 2000s, as in POSIX `strptime`.
const FIRST_SHORT_YEAR_OF_1900S: u32 = 69;

/// Which comes first in `01/02/2026`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

impl FromStr for DateOrder {
    type Err = &'static str;

    fn from_str(word: &str) -> Result<Self, Self::Err> {
        match word {
            "day-first" => Ok(Self::DayFirst),
            "month-first" => Ok(Self::MonthFirst),
            _ => Err("expected `day-first` or `month-first`"),
        }
    }
}

/// A date, with as much of a time as was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Moment {
    pub date: NaiveDate,
    pub time: NaiveTime,
    pub offset: Option<FixedOffset>,
}

impl Moment {
    /// Reads `text` as a date. The order matters only where the spelling leaves it open.
    pub fn parse(text: &str, order: DateOrder) -> Option<Self> {
        if !text.contains(':') {
            return Some(Self { date: date(text, order)?, time: NaiveTime::MIN, offset: None });
        }
        let found = TIME.as_ref()?.captures(text)?;
        let part = |group| found.get(group).map(|part| part.as_str());
        let number = |group| part(group).map_or(Some(0), |digits| digits.parse::<u32>().ok());
        let hour = match (number(1)?, part(5)) {
            (hour, None) => hour,
            (hour @ 1..=12, Some(half)) => hour % 12 + if half.eq_ignore_ascii_case("p") { 12 } else { 0 },
            _ => return None,
        };
        let nanos = format!("{:0<9}", part(4).unwrap_or_default()).parse().ok()?;
        let offset = match (part(6), part(7)) {
            (_, Some(offset)) => Some(format!("{offset:0<5}").parse().ok()?),
            (zone, None) => zone.and(FixedOffset::east_opt(0)),
        };
        let time = NaiveTime::from_hms_nano_opt(hour, number(2)?, number(3)?, nanos)?;
        Some(Self { date: date(&text[..found.get(0)?.start()], order)?, time, offset })
    }

    /// Databases write a plain day with a time of midnight.
    pub fn is_day(&self) -> bool {
        self.time == NaiveTime::MIN && self.offset.is_none()
    }
}

static TIME: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let pattern = r"(?ix) (?:T|,?\s+(?:at\s)?) ([0-9]{1,2}):([0-9]{2}) (?: :([0-9]{2}) (?:[.,]([0-9]{1,9}))? )?
        \s* (?:([ap])\.?m\.?)? \s* (Z|UTC|GMT)? ([+-][0-9]{2} (?::?[0-9]{2})?)? $";
    Regex::new(pattern).ok()
});

fn date(text: &str, order: DateOrder) -> Option<NaiveDate> {
    let parts = text.split([' ', '\u{a0}', '-', '/', '.', ',', '年', '月', '日']);
    let mut parts = parts.filter(|part| !part.is_empty() && part.parse::<Weekday>().is_err());
    let (first, second, third, None) = (parts.next()?, parts.next()?, parts.next()?, parts.next()) else {
        return None;
    };
    let is_number = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    let (year, month, day) = if (first.len() == 4 && is_number(first)) || text.contains('年') {
        (first, second, third)
    } else if named_month(first).is_some() {
        (third, first, second)
    } else if named_month(second).is_some() {
        (third, second, first)
    } else if !text.contains(['/', '-']) {
        // With dots the day is always first. `1.2.10` is a version, and `1 2 2026` no date.
        let is_full = third.len() == 4 || (first.len() == 2 && second.len() == 2);
        (is_full && text.contains('.')).then_some((third, second, first))?
    } else if order == DateOrder::DayFirst {
        (third, second, first)
    } else {
        (third, first, second)
    };
    let day = without_ordinal_ending(day);
    let year = match (year.len(), year.parse::<u32>().ok()?) {
        (4, year) => year,
        (2, year) => year + if year < FIRST_SHORT_YEAR_OF_1900S { 2000 } else { 1900 },
        _ => return None,
    };
    let small = |part: &str| part.parse().ok().filter(|_| part.len() <= 2);
    NaiveDate::from_ymd_opt(year.try_into().ok()?, named_month(month).or_else(|| small(month))?, small(day)?)
}

fn named_month(word: &str) -> Option<u32> {
    let word = if word.eq_ignore_ascii_case("sept") { "sep" } else { word };
    word.parse::<Month>().ok().map(|month| month.number_from_month())
}

#[cfg(test)]
mod tests {
    use super::DateOrder::{DayFirst, MonthFirst};
    use super::*;

    #[test]
    fn the_usual_spellings_give_one_date() {
        let spellings = "2026-03-02|2026/3/2|2.3.2026|02.03.26|2 Mar 2026|02-MAR-26|Monday, March 2nd, 2026|2026年3月2日\
            |2026-03-02 00:00:00.000|Mar 2 2026 12:00AM";
        for (text, order) in spellings.split('|').flat_map(|text| [(text, DayFirst), (text, MonthFirst)]) {
            let moment = Moment::parse(text, order).expect(text);
            assert!(moment.is_day() && moment.date.to_string() == "2026-03-02", "{text}");
        }
    }

    #[test]
    fn slashes_follow_the_order_and_times_keep_their_offset() {
        assert_eq!(Moment::parse("01/02/2026", DayFirst).unwrap().date.to_string(), "2026-02-01");
        assert_eq!(Moment::parse("13/02/2026", MonthFirst), None);
        let evening = Moment::parse("1/2/26 9:15 PM +08", MonthFirst).unwrap();
        assert_eq!(
            format!("{} {} {}", evening.date, evening.time, evening.offset.unwrap()),
            "2026-01-02 21:15:00 +08:00"
        );
        assert!(
            ["1.2.10", "2026-02-30", "030-0074321", "12:30"].iter().all(|text| Moment::parse(text, DayFirst).is_none())
        );
    }
}
