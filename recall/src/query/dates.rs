//! Finds the days that a question speaks of: "last March", "Q3", "on 3 May 2026", "上周". Days are those of UTC.

use std::ops::Range;
use std::sync::LazyLock;

use chrono::{DateTime, Datelike, Days, Months, NaiveDate, NaiveTime, Utc};
use regex::{Captures, Regex};

const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const WEEKDAYS: [&str; 7] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];
const NUMBERS: [&str; 12] =
    ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"];

/// A date without a year means its latest occurrence, and less surely these many earlier ones.
const EARLIER_YEARS: i32 = 15;
const EARLIER_YEAR_WEIGHT: f32 = 0.75;

/// People speak of a thing for a week after it happened, and only briefly before.
const HALF_LIFE_AFTER: f32 = 5.0 * DAY;
const HALF_LIFE_BEFORE: f32 = 1.5 * DAY;
const JUST_OUTSIDE: f32 = 0.8;
const DAY: f32 = 86_400.0;

/// Each spelling of a date, the fuller ones first.
static SPELLINGS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let month = "(?P<month>january|february|march|april|may|june|july|august|september|october|november|december\
                 |(?:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec))";
    let day = "(?P<day>[0-3]?[0-9])(?:st|nd|rd|th)?";
    let year = "(?P<year>(?:19|20)[0-9][0-9])";
    let shift = "(?P<shift>last|this|next|previous)";
    let count = format!("(?P<count>[0-9]{{1,3}}|an?|few|couple of|{})", NUMBERS.join("|"));
    let unit = "(?P<unit>day|weekend|week|month|quarter|year)";
    let han_count = "(?P<count>[0-9]{1,3}|[一二两三四五六七八九十]{1,3})";
    let han_year = format!("(?:{year} ?[年년] ?|(?P<shift>去|昨|今|明|前)年的?)");
    let han_unit = "(?P<unit>天|日|周|週間?|星期|[个個ヶか]月|季度|年)";
    let spellings = [
        format!(r"\b{year}[-/.](?P<month>[01]?[0-9])[-/.]{day}\b"),
        format!(r"\b{year}[-/](?P<month>[01][0-9])\b"),
        format!(r"\b{day}(?: of)? {month}\b(?:,? ?{year}\b)?"),
        format!(r"\b{month}\.? {day}\b(?:,? ?{year}\b)?"),
        format!(r"\b{month}(?:,| of)? {year}\b"),
        format!(r"\b{month},? {shift} year\b"),
        format!(r"\b{shift} {month}\b"),
        format!(r"\b{year} ?q(?P<quarter>[1-4])\b"),
        format!(r"\b(?:{shift} )?q(?P<quarter>[1-4])\b(?:(?:,| of)? {year}\b)?"),
        format!(r"\b(?P<quarter>first|second|third|fourth) quarter\b(?:(?:,| of)? {year}\b)?"),
        // "May", "march" and the short forms are dates only after a preposition.
        format!(r"\b(?:in|during|of|since|from|until|early|late|mid)[ -]{month}\b"),
        r"\b(?P<month>january|february|april|june|july|august|september|october|november|december)\b".to_owned(),
        format!(r"\b(?P<within>last|past) {count} {unit}s?\b"),
        format!(r"\b(?P<within>past) {unit}\b"),
        format!(r"\b{count} {unit}s? ago\b"),
        format!(r"\b{shift} {unit}\b"),
        format!(r"\b(?:(?:{shift}|on) )?(?P<weekday>mon|tue|wed|thu|fri|sat|sun)(?:s|nes|rs|ur)?day\b"),
        r"(?P<named>\b(?:yesterday|today|tomorrow)\b|前天|昨天|昨日|今天|今日|明天|明日|어제|오늘|내일)".to_owned(),
        format!("{han_year}?第?(?P<quarter>[1-4一二三四]) ?(?:季度|四半期|분기)"),
        format!(
            "{han_year}?(?P<month>1[0-2]|0?[1-9]|十[一二]?|[一二三四五六七八九]) ?[月월]份?(?: ?(?P<day>[0-3]?[0-9]|[一二三四五六七八九十]{{1,3}}) ?[日号號일])?"
        ),
        format!("(?P<within>最近|过去|過去|近) ?{han_count} ?{han_unit}"),
        format!("{han_count} ?{han_unit}以?前"),
        "(?P<shift>上上|上|本|这|這|下|先|今|来|지난|이번|다음) ?[个個]?(?P<unit>周|週|星期|月|季度|주|달|분기)"
            .to_owned(),
        "(?P<shift>去|昨|今|明|前|작|올)(?P<unit>年|년|해)".to_owned(),
        format!(r"\b{year}\b"),
    ];
    spellings.iter().filter_map(|pattern| Regex::new(&pattern.replace(r"\b", r"(?-u:\b)")).ok()).collect()
});

/// Whether a text in lower case holds a date.
pub fn is_in(text: &str) -> bool {
    SPELLINGS.iter().any(|spelling| spelling.is_match(text))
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
        let question = question.to_ascii_lowercase();
        let mut dates = Self::default();
        for found in SPELLINGS.iter().flat_map(|spelling| spelling.captures_iter(&question)) {
            let span = found.get_match().range();
            if dates.spans.len() == MOST
                || dates.spans.iter().any(|taken| taken.start < span.end && span.start < taken.end)
            {
                continue;
            }
            let periods = periods(&found, now.date_naive()).unwrap_or_default();
            let seconds = |day: NaiveDate| day.and_time(NaiveTime::MIN).and_utc().timestamp();
            dates.spans.extend((!periods.is_empty()).then_some(span));
            dates.periods.extend(periods.iter().enumerate().map(|(n, days)| {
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

#[derive(Clone, Copy)]
enum Unit {
    Day,
    Week,
    /// A month, a quarter or a year.
    Months(u32),
}

impl Unit {
    fn named(word: &str) -> Self {
        match word {
            "day" | "天" | "日" => Self::Day,
            "week" | "weekend" | "周" | "週" | "週間" | "星期" | "주" => Self::Week,
            "quarter" | "季度" | "분기" => Self::Months(3),
            "year" | "年" | "년" | "해" => Self::Months(12),
            _ => Self::Months(1),
        }
    }

    fn step(self, day: NaiveDate, by: i32) -> Option<NaiveDate> {
        match self {
            Self::Day => day.checked_add_signed(chrono::Duration::days(by.into())),
            Self::Week => Self::Day.step(day, 7 * by),
            Self::Months(months) if by < 0 => day.checked_sub_months(Months::new(months * by.unsigned_abs())),
            Self::Months(months) => day.checked_add_months(Months::new(months * by.unsigned_abs())),
        }
    }

    /// The calendar day, week, month, quarter or year that lies `by` of them from `day`.
    fn around(self, day: NaiveDate, by: i32) -> Option<Range<NaiveDate>> {
        let start = match self {
            Self::Day => day,
            Self::Week => day.checked_sub_days(Days::new(day.weekday().num_days_from_monday().into()))?,
            Self::Months(months) => NaiveDate::from_ymd_opt(day.year(), day.month0() / months * months + 1, 1)?,
        };
        Some(self.step(start, by)?..self.step(start, by + 1)?)
    }
}

/// What one spelling means, the likeliest reading first.
fn periods(found: &Captures, today: NaiveDate) -> Option<Vec<Range<NaiveDate>>> {
    let part = |name| found.name(name).map(|part| part.as_str());
    let shift = part("shift").or(part("named")).map(|word| match word {
        "上上" | "前" | "前天" => -2,
        "last" | "previous" | "yesterday" | "上" | "去" | "昨" | "先" | "昨天" | "昨日" | "지난" | "작" | "어제" => {
            -1
        }
        "next" | "tomorrow" | "下" | "明" | "来" | "明天" | "明日" | "다음" | "내일" => 1,
        _ => 0,
    });
    let period = if part("named").is_some() {
        Unit::Day.around(today, shift?)?
    } else if let Some(weekday) = part("weekday") {
        let ahead =
            WEEKDAYS.iter().position(|name| *name == weekday)? as i32 - today.weekday().num_days_from_monday() as i32;
        let by = match shift {
            Some(0) => ahead,
            Some(1) => (ahead - 1).rem_euclid(7) + 1,
            Some(_) => ahead.rem_euclid(7) - 7,
            None => -(-ahead).rem_euclid(7),
        };
        Unit::Day.around(today, by)?
    } else if let Some(word) = part("unit") {
        let (unit, count) = (Unit::named(word), part("count").map_or(Some(1), number)? as i32);
        if part("within").is_some() {
            unit.step(today, -count)?..today.succ_opt()?
        } else {
            let whole = unit.around(today, shift.unwrap_or(-count))?;
            if word == "weekend" { Unit::Day.step(whole.end, -2)?..whole.end } else { whole }
        }
    } else {
        return calendar_periods(found, shift, today);
    };
    Some(vec![period])
}

/// A day, month, quarter or year of the calendar.
fn calendar_periods(found: &Captures, shift: Option<i32>, today: NaiveDate) -> Option<Vec<Range<NaiveDate>>> {
    let part = |name| found.name(name).map(|part| number(part.as_str()));
    let (unit, month, day) = match (part("month"), part("day"), part("quarter")) {
        (Some(month), Some(day), _) => (Unit::Day, month?, day?),
        (Some(month), None, _) => (Unit::Months(1), month?, 1),
        (None, _, Some(quarter)) => (Unit::Months(3), quarter? * 3 - 2, 1),
        (None, _, None) => (Unit::Months(12), 1, 1),
    };
    let in_year = |year: i32| unit.around(NaiveDate::from_ymd_opt(year, month, day)?, 0);
    let shifts_year = found[0].contains("year") || found[0].contains('年');
    let latest_first = (today.year() - EARLIER_YEARS..=today.year() + 1).rev().filter_map(in_year);
    Some(match (part("year"), shift) {
        (Some(year), _) => vec![in_year(year? as i32)?],
        (None, Some(shift)) if shifts_year || shift == 0 => vec![in_year(today.year() + shift)?],
        (None, Some(1)) => latest_first.rev().filter(|period| period.start > today).take(1).collect(),
        (None, Some(_)) => latest_first.filter(|period| period.end <= today).take(1).collect(),
        (None, None) => latest_first.filter(|period| period.start <= today).collect(),
    })
}

/// A number in digits, English or Han, or a month's.
fn number(word: &str) -> Option<u32> {
    let place = |list: &[&str], word: &str| list.iter().position(|name| word.starts_with(name)).map(|n| n as u32 + 1);
    let han = |word: &str| place(&["一", "二", "三", "四", "五", "六", "七", "八", "九"], word);
    match word {
        "a" | "an" | "first" => Some(1),
        "couple of" | "second" | "两" => Some(2),
        "few" | "third" => Some(3),
        _ => match word.split_once('十') {
            Some((tens, units)) => Some(han(tens).unwrap_or(1) * 10 + han(units).unwrap_or(0)),
            None => word.parse().ok().or(han(word)).or(place(&NUMBERS, word)).or(place(&MONTHS, word)),
        },
    }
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
        for question in ["May I see it", "prices may rise", "the long march", "order 20261", "error 401", "延长到两周"]
        {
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
