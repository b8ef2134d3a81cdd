//! Words, numbers and times as a page sets them.

use std::fmt::Display;
use std::ops::Range;

use chrono::{DateTime, TimeZone};
use maud::{Markup, html};
use serde::Serialize;

/// Chinese, Japanese and Korean share characters but draw them differently, so a browser must be told which it has.
pub fn language(text: &str) -> Option<&'static str> {
    let scripts = [("ja", '\u{3041}'..='\u{30FA}'), ("ko", '\u{AC00}'..='\u{D7A3}'), ("zh", '\u{3400}'..='\u{9FFF}')];
    scripts.into_iter().find(|(_, script)| text.chars().any(|c| script.contains(&c))).map(|(language, _)| language)
}

/// Someone's own words, whose direction cannot spill into the page around them.
pub fn prose(text: &str) -> Markup {
    html! { bdi lang=[language(text)] { (text) } }
}

/// `text` with these stretches of it marked.
pub fn marked(text: &str, mut stretches: Vec<Range<usize>>) -> Markup {
    stretches.sort_by_key(|stretch| stretch.start);
    let (mut pieces, mut done) = (Vec::new(), 0);
    for Range { start, end } in stretches {
        if let Some(piece) = text.get(done..start.max(done)).zip(text.get(start.max(done)..end)) {
            pieces.push(piece);
            done = end;
        }
    }
    html! { @for (plain, marked) in pieces { (plain) mark { (marked) } } (text.get(done..).unwrap_or_default()) }
}

/// The start of `text`, on one line.
pub fn clipped(text: &str, most_chars: usize) -> String {
    let mut words = text.split_whitespace().flat_map(|word| " ".chars().chain(word.chars())).skip(1);
    let start: String = words.by_ref().take(most_chars).collect();
    if words.next().is_some() { format!("{}…", start.trim_end()) } else { start }
}

/// One of the service's messages, in which backticks enclose ids.
pub fn message(detail: &str) -> Markup {
    html! {
        span.message {
            @for (place, part) in detail.split('`').enumerate() {
                @if place % 2 == 1 { code { (part) } } @else { (part) }
            }
        }
    }
}

/// How the API spells a value such as a status, with spaces for underscores.
pub fn word(value: &impl Serialize) -> String {
    let spelt = serde_json::to_value(value).unwrap_or_default();
    spelt.as_str().unwrap_or_default().replace('_', " ").to_lowercase()
}

/// `1,204`
pub fn number(number: usize) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", self::number(number / 1000), number % 1000),
    }
}

/// "1 source", "2 sources".
pub fn count(amount: usize, one: &str, many: &str) -> String {
    format!("{} {}", number(amount), if amount == 1 { one } else { many })
}

/// At the offset at which it was reported, which the tooltip gives.
pub fn day<Zone: TimeZone<Offset: Display>>(time: &DateTime<Zone>) -> Markup {
    dated(time, "%-d %b %Y")
}

pub fn moment<Zone: TimeZone<Offset: Display>>(time: &DateTime<Zone>) -> Markup {
    let is_utc = time.naive_local() == time.naive_utc();
    dated(time, if is_utc { "%-d %b %Y, %H:%M UTC" } else { "%-d %b %Y, %H:%M %:z" })
}

fn dated<Zone: TimeZone<Offset: Display>>(time: &DateTime<Zone>, format: &str) -> Markup {
    html! { time datetime=(time.format("%FT%T%:z")) title=(time.format("%F %T %:z")) { (time.format(format)) } }
}

#[cfg(test)]
mod tests {
    use super::{clipped, language, marked, number};

    #[test]
    fn marks_may_overlap_and_hold_no_markup() {
        assert_eq!(marked("a<b>cd", vec![2..5, 1..3, 1..2]).0, "a<mark>&lt;b</mark><mark>&gt;c</mark>d");
    }

    #[test]
    fn shared_characters_are_set_in_the_right_language() {
        assert_eq!(
            ["交期是14天", "納期は14日", "납기 14日", "14 days"].map(language),
            [Some("zh"), Some("ja"), Some("ko"), None]
        );
    }

    #[test]
    fn text_and_numbers_are_shortened_and_grouped() {
        assert_eq!([clipped(" one\n two ", 7), clipped("one two", 4)], ["one two", "one…"]);
        assert_eq!([0, 999, 1_004, 1_200_030].map(number), ["0", "999", "1,004", "1,200,030"]);
    }
}
