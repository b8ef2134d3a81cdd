//! The dates in a sentence, counted from the day on which it was written.

use std::ops::{Range, RangeInclusive};

use chrono::{DateTime, Datelike, FixedOffset, NaiveDate};

use super::calendar::{Period, Unit};
use super::number;
use super::tense::{self, Tense};
use crate::language::{Class, Shape, Word, Words};

/// Four digits outside these are a code or a quantity, whatever stands before them.
const YEARS: RangeInclusive<i32> = 1950..=2099;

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

pub(super) fn find(words: &[Word], today: NaiveDate) -> Vec<Dated> {
    let (mut found, mut at) = (Vec::new(), 0);
    while at < words.len() {
        let (before, rest) = words.split_at(at);
        let clock = Clock { today, before, rest };
        let relative =
            || clock.named(rest).or_else(|| clock.counted(before, rest)).or_else(|| clock.weekday(before, rest));
        let date = clock.written(before, rest).map(|date| (date, false)).or_else(|| Some((relative()?, true)));
        let Some(((period, len), relative)) = date else {
            // Half of a numeral is another number.
            at += number::leading(rest).map_or(1, |(_, len)| len);
            continue;
        };
        found.push(Dated { words: at..at + len, period, relative });
        at += len;
    }
    found
}

/// A period, and how many words spell it.
type Found = Option<(Period, usize)>;

/// The day on which a sentence was written, and the words on each side of the place where a date may start.
struct Clock<'w, 'a> {
    today: NaiveDate,
    before: &'w [Word<'a>],
    rest: &'w [Word<'a>],
}

impl Clock<'_, '_> {
    fn tense(&self) -> Tense {
        tense::around(self.before, self.rest)
    }

    /// "yesterday", "last quarter", 上周三, 下个月5号, 去年3月.
    fn named(&self, words: &[Word]) -> Found {
        let found = words.phrase(Class::Relative)?;
        let (unit, count) = found.value.split_once(' ')?;
        let period = Period::holding(self.today, Unit::named(unit)?)?.shifted(count.parse().ok()?)?;
        let rest = &words[found.len..];
        let narrowed = match period.unit {
            // The weekday shares its 周 or 星期 with the week.
            Unit::Week if words[0].shape == Shape::Han => (1..found.len).find_map(|shared| {
                let (day, len) = listed(&words[shared..], Class::Weekday)?;
                Some((period.day(day)?, (shared + len).checked_sub(found.len)?))
            }),
            Unit::Month => counted_in(rest, &["日", "号"]).and_then(|(day, len)| Some((period.day(day)?, len))),
            Unit::Year => self.chinese(rest, Some(period.first.year())),
            _ => None,
        };
        Some(narrowed.map_or((period, found.len), |(period, len)| (period, found.len + len)))
    }

    /// "three days ago", "in 2 weeks", 两周前.
    fn counted(&self, before: &[Word], words: &[Word]) -> Found {
        let (count, digits) = number::leading(words)?;
        let unit = words[digits..].phrase(Class::Unit)?;
        let (len, count) = (digits + unit.len, i32::try_from(count).ok().filter(|count| !YEARS.contains(count))?);
        let ahead = before.last().is_some_and(|word| word.text == "in") && self.tense() == Tense::Future;
        let (count, len) = match (words[len..].phrase(Class::Ago), words[len..].phrase(Class::Hence)) {
            (Some(ago), _) => (-count, len + ago.len),
            // 签约三天后 counts from the signing.
            (_, Some(hence)) if self.tense() != Tense::Past => (count, len + hence.len),
            _ if ahead => (count, len),
            _ => return None,
        };
        let period = match Unit::named(unit.value)? {
            Unit::Week => Period::holding(self.today, Unit::Day)?.shifted(count.checked_mul(7)?),
            unit => Period::holding(self.today, unit)?.shifted(count),
        };
        Some((period?, len))
    }

    /// "on Tuesday", "last Friday", 周五; but not "every Monday".
    fn weekday(&self, before: &[Word], words: &[Word]) -> Found {
        let direction = words.phrase(Class::Direction);
        let skipped = direction.map_or(0, |found| found.len);
        let (day, len) = listed(&words[skipped..], Class::Weekday)?;
        let recurs = before.iter().rev().take(4).any(|word| word.among(&["every", "each", "每"]));
        if recurs || self.written(&[], without_comma(words.after(skipped + len))).is_some() {
            return None;
        }
        let week = Period::holding(self.today, Unit::Week)?;
        let days = (-1..=1).filter_map(|weeks| week.shifted(weeks)?.day(day));
        let targeted =
            before.closing(Class::NotWhen).is_some() || before.last().is_some_and(|word| word.among(&["到", "至"]));
        let period = match (direction.map(|found| found.value), self.tense()) {
            (Some(way), _) => {
                let tense = if way == "1" { Tense::Future } else { Tense::Past };
                Period::likeliest(days.filter(|day| day.first != self.today), self.today, tense)
            }
            // "It was moved to Monday" may look either way, and "it ships on Monday" may be a habit.
            (None, Tense::Past) if targeted => None,
            (None, Tense::Unknown) => None,
            (None, tense) => Period::likeliest(days, self.today, tense),
        };
        Some((period?, skipped + len))
    }

    /// "2026-03-05", "5 March", "March 5th, 2026", "in May", "Q3 2026", 2026年3月5日.
    fn written(&self, before: &[Word], words: &[Word]) -> Found {
        let first = words.first()?;
        if first.shape == Shape::Figure && first.text.len() >= 8 {
            let day =
                ["%Y-%m-%d", "%Y/%m/%d"].iter().find_map(|form| NaiveDate::parse_from_str(&first.text, form).ok())?;
            return YEARS.contains(&day.year()).then_some((Period { first: day, unit: Unit::Day }, 1));
        }
        let introduced = before.closing(Class::During).is_some() || before.closing(Class::Onset).is_some();
        if let Some(year) = year(words) {
            let whole = Period::on(year, 1, 1, Unit::Year)?;
            return match words.text(1) {
                "年" => {
                    Some(self.chinese(&words[2..], Some(year)).map_or((whole, 2), |(period, len)| (period, len + 2)))
                }
                // "in 2000 stores" counts stores.
                _ => (before.closing(Class::During).is_some() && !words.get(1).is_some_and(Word::is_content))
                    .then_some((whole, 1)),
            };
        }
        self.chinese(words, None).or_else(|| self.english(words, introduced))
    }

    fn english(&self, words: &[Word], introduced: bool) -> Found {
        let led = ordinal(words).map(|day| (day, if words.text(1) == "of" { 2 } else { 1 }));
        let skipped = led.map_or(0, |(_, len)| len);
        let (month, _) = listed(words.after(skipped), Class::Month)?;
        let followed = ordinal(words.after(skipped + 1)).filter(|_| led.is_none());
        let (day, len) = (led.map(|(day, _)| day).or(followed), skipped + 1 + usize::from(followed.is_some()));
        let rest = without_comma(words.after(len));
        let year = year(rest);
        // "3 may fail" holds a modal.
        let modal = words.text(skipped) == "may" && !words[skipped].capital && led.is_some();
        if modal || (day.is_none() && year.is_none() && !introduced) {
            return None;
        }
        let len = if year.is_some() { words.len() - rest.len() + 1 } else { len };
        Some((self.in_year(year, month, day, Unit::Month)?, len))
    }

    /// A month with its day, or a quarter in either language.
    fn chinese(&self, words: &[Word], given_year: Option<i32>) -> Found {
        if let Some((quarter, len)) = listed(words, Class::Quarter) {
            let following = year(words.after(len));
            let period = self.in_year(given_year.or(following), quarter * 3 - 2, None, Unit::Quarter)?;
            return Some((period, len + usize::from(following.is_some())));
        }
        let (month, len) = counted_in(words, &["月"])?;
        let day = counted_in(&words[len..], &["日", "号"]);
        let period = self.in_year(given_year, month, day.map(|(day, _)| day), Unit::Month)?;
        Some((period, len + day.map_or(0, |(_, len)| len)))
    }

    /// The day, or else the `whole` that starts with the month, in the given year or the likeliest.
    fn in_year(&self, year: Option<i32>, month: u32, day: Option<u32>, whole: Unit) -> Option<Period> {
        let years = year.map_or(self.today.year() - 1..=self.today.year() + 1, |year| year..=year);
        let unit = if day.is_some() { Unit::Day } else { whole };
        Period::likeliest(
            years.filter_map(|year| Period::on(year, month, day.unwrap_or(1), unit)),
            self.today,
            self.tense(),
        )
    }
}

fn listed(words: &[Word], class: Class) -> Option<(u32, usize)> {
    words.phrase(class).and_then(|found| Some((found.value.parse().ok()?, found.len)))
}

/// A number followed by one of these characters.
fn counted_in(words: &[Word], measures: &[&str]) -> Option<(u32, usize)> {
    number::leading(words).filter(|&(_, len)| measures.contains(&words.text(len))).map(|(count, len)| (count, len + 1))
}

fn year(words: &[Word]) -> Option<i32> {
    words.text(0).parse().ok().filter(|year| YEARS.contains(year))
}

/// "5" or "5th".
fn ordinal(words: &[Word]) -> Option<u32> {
    let text = words.text(0);
    let digits = ["st", "nd", "rd", "th"].iter().find_map(|ending| text.strip_suffix(ending)).unwrap_or(text);
    digits.parse().ok().filter(|day| (1..=31).contains(day))
}

fn without_comma<'w, 'a>(words: &'w [Word<'a>]) -> &'w [Word<'a>] {
    words.after(usize::from(words.text(0) == ","))
}
