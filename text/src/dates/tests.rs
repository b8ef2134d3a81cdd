//! What is found in each style, as seen from Wednesday 17 June 2026.

use super::*;
use crate::language::styled_words;

/// Each date's words and, where they settle it, its period.
fn read(text: &str, style: Style) -> String {
    let words = styled_words(text, style);
    let shown = find(&words, "2026-06-17".parse().unwrap(), style).into_iter().map(|mention| {
        let spelled = &text[words[mention.words].span()];
        match mention.meaning {
            Meaning::Exact(period) | Meaning::Relative(period) => format!("{spelled} = {period}"),
            Meaning::Since(day) => format!("{spelled} = {day}.."),
            _ => spelled.to_owned(),
        }
    });
    shown.collect::<Vec<_>>().join("; ")
}

#[test]
fn prose_and_queries_agree_on_plain_dates() {
    for (text, found) in [
        ("It closed last March.", "last March = 2026-03"),
        ("It opens next June.", "next June = 2027-06"),
        ("It closed in March last year.", "March last year = 2025-03"),
        ("It closed in March of 2024.", "March of 2024 = 2024-03"),
        ("Sales fell in the third quarter of 2024.", "the third quarter of 2024 = 2024-Q3"),
        ("Sales fell in 2024 Q3 and 2025Q1.", "2024 Q3 = 2024-Q3; 2025Q1 = 2025-Q1"),
        ("It came on Jan. 5, 2024.", "Jan. 5, 2024 = 2024-01-05"),
        ("It came on 3 may 2024.", "3 may 2024 = 2024-05-03"),
        ("It came on Monday, 2 March.", "2 March"),
        ("It came the day before yesterday.", "the day before yesterday = 2026-06-15"),
        ("It came fourteen days ago.", "fourteen days ago"),
        ("上周三停电", "上周三 = 2026-06-10"),
        ("大前天到货", "大前天 = 2026-06-14"),
        ("上上个月到货", "上上个月 = 2026-04"),
        ("去年的3月份涨价", "去年的3月份 = 2025-03"),
        ("This may fail, and we may next year.", "next year = 2027"),
        ("It is the last day of 30 February.", ""),
    ] {
        // A query may also read the bare month of a day that does not exist.
        let in_query = read(text, Style::Query);
        assert_eq!((&*read(text, Style::Prose), in_query.trim_end_matches("February")), (found, found), "{text}");
    }
}

#[test]
fn only_a_query_reads_what_is_often_no_date() {
    for (text, found) in [
        ("April signed it", "April"),
        ("order 2021", "2021 = 2021"),
        ("build 2026.3.5", "2026.3.5 = 2026-03-05"),
        ("season 2011-12", "2011-12 = 2011-12"),
        ("3 may fail", "3 may"),
        ("every Monday", "Monday"),
        ("the previous week", "previous week = 2026-06-08/2026-06-14"),
        ("a few days ago", "few days ago"),
        ("the past month", "past month = 2026-05-17.."),
        ("mid-March", "March"),
        ("2024-2025", "2024 = 2024; 2025 = 2025"),
        ("来月の予定", "来月 = 2026-07"),
        ("3ヶ月前に", "3ヶ月前"),
        ("2025년 3분기에", "2025년 3분기 = 2025-Q3"),
    ] {
        assert_eq!((&*read(text, Style::Prose), &*read(text, Style::Query)), ("", found), "{text}");
    }
    assert_eq!(read("后来周五停电", Style::Prose), "周五");
}
