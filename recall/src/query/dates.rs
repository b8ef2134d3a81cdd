//! Which days a question's dates mean, and how close a memory is to them. Days are those of UTC.

use std::ops::Range;

use chrono::{DateTime, Datelike, NaiveDate, NaiveTime, Utc};
use stemma_text::dates::{self, Meaning, Mention, Period};
use stemma_text::language::{Class, Style, Word, WordSlice, styled_words};

/// A date without a year means its latest occurrence, and less surely these many earlier ones.
const EARLIER_YEARS: i32 = 15;
const EARLIER_YEAR_WEIGHT: f32 = 0.75;

/// People speak of a thing for a week after it happened, and only briefly before.
const HALF_LIFE_AFTER: f32 = 5.0 * DAY;
const HALF_LIFE_BEFORE: f32 = 1.5 * DAY;
const JUST_OUTSIDE: f32 = 0.8;
const DAY: f32 = 86_400.0;

/// Whether a text holds a date, whichever day that is.
pub fn is_in(text: &str) -> bool {
    !dates::find(&styled_words(text, Style::Query), NaiveDate::default(), Style::Query).is_empty()
}

/// The times that a question names.
#[derive(Debug, Default)]
pub struct Dates {
    /// Where they stand in the question.
    pub spans: Vec<Range<usize>>,
    /// Seconds since 1970, and how surely they are meant.
    periods: Vec<(Range<i64>, f32)>,
}

impl Dates {
    pub fn find(question: &str, now: DateTime<Utc>) -> Self {
        /// More are a pasted table, not a question about a time.
        const MOST: usize = 4;
        let (words, today) = (styled_words(question, Style::Query), now.date_naive());
        let seconds = |day: NaiveDate| day.and_time(NaiveTime::MIN).and_utc().timestamp();
        let mentions = dates::find(&words, today, Style::Query);
        let read = mentions.iter().map(|mention| (mention, readings(mention.meaning, today)));
        let mut dates = Self::default();
        for (mention, readings) in read.filter(|(_, readings)| !readings.is_empty()).take(MOST) {
            dates.spans.push(span(mention, &words));
            dates.periods.extend(readings.iter().enumerate().map(|(n, days)| {
                (seconds(days.start)..seconds(days.end), if n == 0 { 1.0 } else { EARLIER_YEAR_WEIGHT })
            }));
        }
        dates
    }

    pub fn is_empty(&self) -> bool {
        self.periods.is_empty()
    }

    /// 1 inside a named time, fading to 0 around it.
    pub fn closeness(&self, second: i64) -> f32 {
        let fade = |half_lives: f32| if half_lives < 8.0 { JUST_OUTSIDE * (-half_lives).exp2() } else { 0.0 };
        let to = |period: &Range<i64>| match second {
            _ if second < period.start => fade((period.start - second) as f32 / HALF_LIFE_BEFORE),
            _ if second >= period.end => fade((second - period.end) as f32 / HALF_LIFE_AFTER),
            _ => 1.0,
        };
        self.periods.iter().map(|(period, weight)| weight * to(period)).fold(0.0, f32::max)
    }
}

/// The days that a date may mean, the likeliest first. Memories are of the past, so a question looks back.
fn readings(meaning: Meaning, today: NaiveDate) -> Vec<Range<NaiveDate>> {
    let has_begun = |period: &Period| period.first <= today;
    let period = match meaning {
        Meaning::Yearless(date) => {
            let years = (today.year() - EARLIER_YEARS..=today.year()).rev();
            return years.filter_map(|year| date.in_year(year)).filter(has_begun).map(Period::days).collect();
        }
        Meaning::Since(first) => return Vec::from_iter(today.succ_opt().map(|tomorrow| first..tomorrow)),
        Meaning::Exact(period) | Meaning::Relative(period) => Some(period),
        Meaning::Weekday { day, this_week: true } => Period::weekdays_around(today, day).nth(1),
        Meaning::Weekday { day, .. } => Period::weekdays_around(today, day).filter(has_begun).last(),
        // Whoever asks about "a week ago" does not remember the day.
        Meaning::Ago { count, unit } => Period::holding(today, unit).and_then(|period| period.shifted(-count)),
        Meaning::Ahead { .. } => None,
    };
    Vec::from_iter(period.map(Period::days))
}

/// A date's bytes, with the word that leads a lone month or weekday: "early" is not the subject of "early March".
fn span(mention: &Mention, words: &[Word]) -> Range<usize> {
    let is_led = match &words[..mention.words.end] {
        [.., lead, name] if mention.words.len() == 1 => {
            (name.is(Class::Month) && (lead.is(Class::During) || lead.among(&["of", "from", "until"])))
                || (name.is(Class::Weekday) && lead.text == "on")
        }
        _ => false,
    };
    words[mention.words.start - usize::from(is_led)..mention.words.end].span()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The first period, as seen from Wednesday 17 June 2026.
    fn read(question: &str) -> Option<String> {
        let dates = Dates::find(question, "2026-06-17T12:00:00Z".parse().unwrap());
        let day = |second| DateTime::from_timestamp(second, 0).unwrap().date_naive();
        dates.periods.first().map(|(period, _)| format!("{} {}", day(period.start), day(period.end - 1)))
    }

    #[test]
    fn dates_are_found_inside_sentences() {
        for (expected, questions) in [
            (
                "2026-03-01 2026-03-31",
                &["prices last March?", "in march", "March 2026", "2026-03", "三月份的价格", "2026年3月"][..],
            ),
            ("2025-03-01 2025-03-31", &["March last year", "去年3月"]),
            ("2025-07-01 2025-09-30", &["the Q3 plan", "Q3 2025", "2025Q3", "third quarter of 2025", "去年第三季度"]),
            (
                "2026-06-08 2026-06-14",
                &["what broke last week", "上周的故障", "先週の会議", "지난주 회의", "a week ago"],
            ),
            ("2026-05-03 2026-05-03", &["on 3 May, 2026", "May 3rd", "2026-05-03", "5月3日", "5월 3일"]),
            ("2026-06-16 2026-06-16", &["yesterday's call", "昨天", "on Tuesday", "last Tuesday"]),
            ("2026-06-10 2026-06-10", &["last Wednesday", "7 days ago", "七天前"]),
            ("2026-06-03 2026-06-17", &["in the past two weeks", "最近两周"]),
            ("2026-06-10 2026-06-10", &["上周三"]),
            ("2026-06-19 2026-06-19", &["this Friday", "next Friday"]),
            ("2026-06-13 2026-06-14", &["last weekend"]),
            ("2026-01-01 2026-03-31", &["last quarter", "上个季度", "first quarter"]),
            ("2025-01-01 2025-12-31", &["sales in 2025", "last year", "去年", "2025年"]),
            ("2025-12-01 2025-12-31", &["December", "十二月"]),
        ] {
            for question in questions {
                assert_eq!(read(question).as_deref(), Some(expected), "{question}");
            }
        }
    }

    #[test]
    fn other_uses_of_the_words_are_not_dates() {
        for question in [
            "May I see it",
            "prices may rise",
            "the long march",
            "order 20261",
            "error 401",
            "this may fail",
            "done in 2 weeks",
            "延长到两周",
        ] {
            assert_eq!(read(question), None, "{question}");
        }
    }

    #[test]
    fn closeness_fades_faster_before_than_after() {
        let dates = Dates::find("on 10 May 2026", "2026-06-17T12:00:00Z".parse().unwrap());
        let at = |day: &str| dates.closeness(format!("{day}T12:00:00Z").parse::<DateTime<Utc>>().unwrap().timestamp());
        assert_eq!((at("2026-05-10"), at("2025-05-10")), (1.0, 0.0));
        assert!(at("2026-05-13") > at("2026-05-07"));
    }
}
