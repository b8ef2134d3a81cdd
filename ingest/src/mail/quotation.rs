//! Telling what the writer of a mail said from what they quoted.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::text;

/// A longer line is prose, whatever words it holds.
const MOST_MARKER_BYTES: usize = 300;
/// How far below "From:" the other copied headers may stand.
const HEADER_LINES: usize = 8;

#[derive(Default, Deserialize)]
struct QuotationMarkers {
    attributions: Vec<String>,
    dividers: Vec<String>,
    senders: Vec<String>,
    labels: Vec<String>,
}

static MARKERS: LazyLock<QuotationMarkers> =
    LazyLock::new(|| toml::from_str(include_str!("quotation_words.toml")).unwrap_or_default());

#[derive(Debug, PartialEq)]
pub(super) struct Body {
    pub own: String,
    pub quoted: String,
    /// Whether the quotation may hold words of mails before the one that is answered.
    pub reaches_back: bool,
}

pub(super) fn split(body: &str) -> Body {
    let lines: Vec<&str> = body.lines().collect();
    let (mut own, mut quoted, mut reaches_back) = (Vec::new(), Vec::new(), false);
    let mut at = 0;
    while let Some(&line) = lines.get(at) {
        let rest = &lines[at..];
        let introduction = attribution(rest);
        let is_marked = |lines: &[&str]| lines.iter().find(|line| !line.is_empty()).is_some_and(|line| is_quoted(line));
        if is_quoted(line) {
            let bare = unmarked(line);
            reaches_back |= is_quoted(line[1..].trim_start()) || opens_original(&[bare]) || is_sender(bare);
            quoted.push(bare);
        } else if introduction > 0 && is_marked(&rest[introduction..]) {
            quoted.push("");
            quoted.extend(&rest[..introduction]);
            at += introduction - 1;
        } else if opens_original(rest) || (introduction > 0 && is_dated(&rest[..introduction])) {
            // Nothing marks where such a quotation ends, or how many mails it holds.
            quoted.push("");
            quoted.extend(rest.iter().map(|line| unmarked(line)));
            reaches_back = true;
            break;
        } else {
            own.push(line);
            quoted.push("");
        }
        at += 1;
    }
    // Outlook rules a line above the original.
    while own.last().is_some_and(|line| line.chars().all(|c| c == '_')) {
        own.pop();
    }
    Body { own: paragraphs(&own), quoted: paragraphs(&quoted), reaches_back }
}

fn paragraphs(lines: &[&str]) -> String {
    let mut lines = lines.to_vec();
    lines.dedup_by(|line, before| line.is_empty() && before.is_empty());
    text::tidy(&lines.join("\n"))
}

fn is_quoted(line: &str) -> bool {
    line.starts_with('>')
}

fn unmarked(line: &str) -> &str {
    if is_quoted(line) { line.trim_start_matches(['>', ' ']) } else { line }
}

/// How many of the first lines are an attribution: none, one, or two where it was wrapped.
fn attribution(lines: &[&str]) -> usize {
    let ends_one = |line: &str| {
        let is_short = line.len() <= MOST_MARKER_BYTES && !is_quoted(line);
        let has_verb = || MARKERS.attributions.iter().any(|word| line.to_lowercase().contains(word));
        // Gmail in Japanese has no verb: a date, a name and an address.
        is_short && line.ends_with([':', '：']) && (has_verb() || (line.ends_with(">:") && is_dated(&[line])))
    };
    match lines {
        [first, ..] if ends_one(first) => 1,
        [first, second, ..]
            if ends_one(second) && is_dated(&[first]) && !is_dated(&[second]) && !first.ends_with('.') =>
        {
            2
        }
        _ => 0,
    }
}

/// Whether the lines hold a time of day, as a program's attribution does and a person's "Ana wrote:" does not.
fn is_dated(lines: &[&str]) -> bool {
    let is_time = |bytes: &[u8]| bytes[0].is_ascii_digit() && bytes[1] == b':' && bytes[2].is_ascii_digit();
    lines.iter().any(|line| line.as_bytes().windows(3).any(is_time))
}

fn label(line: &str) -> Option<String> {
    let (label, _) = line.split_once([':', '：']).filter(|_| line.len() <= MOST_MARKER_BYTES * 4)?;
    Some(label.trim_matches(|c: char| c.is_whitespace() || c == '*').to_lowercase())
}

fn is_sender(line: &str) -> bool {
    label(line).is_some_and(|label| MARKERS.senders.contains(&label))
}

fn opens_original(lines: &[&str]) -> bool {
    let Some(first) = lines.first().filter(|first| first.len() <= MOST_MARKER_BYTES) else { return false };
    let labels = || lines.iter().skip(1).take(HEADER_LINES).filter_map(|line| label(line));
    let is_divider = first.trim_start().starts_with(['-', '_', '=']) || first.ends_with(':');
    (is_divider && MARKERS.dividers.contains(&first.trim_matches(['-', '_', '=', ' ', ':']).to_lowercase()))
        || (is_sender(first) && labels().filter(|label| MARKERS.labels.contains(label)).count() >= 2)
}

/// Joins the lines that the sender's program wrapped (RFC 3676).
pub(super) fn unflowed(body: &str, deletes_space: bool) -> String {
    let (mut text, mut open) = (String::new(), None);
    for line in body.lines() {
        let depth = line.bytes().take_while(|&byte| byte == b'>').count();
        let words = line[depth..].strip_prefix(' ').unwrap_or(&line[depth..]);
        if open != Some(depth) {
            text.push('\n');
            text.push_str(&line[..depth]);
            // A space also keeps a line of the writer's own that starts with ">" from reading as quoted.
            text.push_str(if depth > 0 || is_quoted(words) { " " } else { "" });
        }
        open = (words.ends_with(' ') && words != "-- ").then_some(depth);
        text.push_str(if deletes_space && open.is_some() { &words[..words.len() - 1] } else { words });
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::scrambles;

    #[test]
    fn answers_between_quotations_are_the_writers_own() {
        let body =
            split("On 4 Mar 2026 at 09:30, Ana <ana@example.org>\nwrote:\n> Is it ten?\n\nTwelve.\n\n> When?\nMay.");
        assert_eq!(body.own, "Twelve.\n\nMay.");
        assert_eq!(body.quoted, "On 4 Mar 2026 at 09:30, Ana <ana@example.org>\nwrote:\nIs it ten?\n\nWhen?");
        assert!(!body.reaches_back);
        assert!(split("Yes.\n> No.\n> > Is it?").reaches_back);
    }

    #[test]
    fn all_below_a_divider_or_copied_headers_is_quoted() {
        for opening in [
            "-----Original Message-----",
            "---------- Forwarded message ---------",
            "Begin forwarded message:",
            "________________\nFrom: Ana\nSent: Monday\nTo: Bo",
            "发件人：Ana\n发送时间：2026年3月4日\n收件人：Bo",
            "在 2026年3月4日 09:30，Ana 写道：",
        ] {
            let body = split(&format!("Agreed.\n\n{opening}\n\nIt is ten."));
            assert_eq!(body.own, "Agreed.", "{opening}");
            assert!(body.quoted.ends_with("It is ten.") && body.reaches_back, "{opening}");
        }
    }

    #[test]
    fn prose_that_looks_a_little_like_a_quotation_is_not_one() {
        for prose in
            ["This is what I wrote:\nShip on Friday.", "From: Leeds\nTo: York\nby van.", "Original message\nlost."]
        {
            assert_eq!(split(prose).own, prose);
        }
    }

    #[test]
    fn flowed_lines_are_joined_within_one_depth() {
        assert_eq!(
            unflowed("It is \nten.\n> Is it \n> so? \nYes.\n-- \nBo", false),
            "\nIt is ten.\n> Is it so? \nYes.\n-- \nBo"
        );
        assert_eq!(unflowed("仓 \n库", true), "\n仓库");
    }

    #[test]
    fn no_word_is_lost_and_no_marked_word_becomes_the_writers() {
        let pieces = [
            "mine\n",
            "> theirs\n",
            ">> theirs\n",
            "\n",
            ">\n",
            "At 9:30 A wrote:\n",
            "From: a\n",
            "To: b\n",
            "Date: 1:10\n",
        ];
        for body in scrambles(&pieces, 500) {
            let Body { own, quoted, .. } = split(&body);
            assert!(!own.contains("theirs"), "{body}");
            for word in ["mine", "theirs"] {
                assert_eq!(
                    own.matches(word).count() + quoted.matches(word).count(),
                    body.matches(word).count(),
                    "{body}"
                );
            }
        }
    }
}
