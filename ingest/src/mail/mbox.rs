//! Splitting an mbox file (RFC 4155) into its mails, holding one at a time.
//!
//! mail-parser's own splitter has no bound on a mail's size, and cuts at every line that starts with "From ", which
//! many programs leave unescaped in a body.

use std::io::{BufRead, Read};
use std::sync::LazyLock;

use chrono::{DateTime, NaiveDateTime, Utc};
use regex::bytes::Regex;

use crate::{Fault, limits, pattern};

/// A longer line is taken in pieces, so that a file without line ends is not held whole.
const MOST_LINE_BYTES: u64 = 1 << 20;

static HEADER: LazyLock<Regex> = pattern!(r"(?-u)^[A-Za-z][A-Za-z0-9_-]*:");
static MAIL_HEADER: LazyLock<Regex> = pattern!(
    r"(?i-u)^(From|To|Date|Subject|Received|Return-Path|Delivered-To|Message-ID|MIME-Version|(Content|X)-[A-Z0-9-]+):"
);
static DELIVERY: LazyLock<Regex> =
    pattern!(r"(?-u) [A-Z][a-z]{2} +([A-Z][a-z]{2} +\d\d? +\d\d?:\d\d)(:\d\d)?(?: +[A-Z+-][A-Z\d]+)? +(\d{4})");

pub(crate) fn starts_with_header(text: &[u8]) -> bool {
    HEADER.is_match(text)
}

pub(crate) fn starts_as_mbox(head: &str) -> bool {
    head.split_once('\n').is_some_and(|(first, rest)| is_separator(first.as_bytes(), rest.as_bytes()))
}

/// Missing a separator would put one mail into another's body, before the wrong readers. So a line with a date needs
/// only some header after it, and a line without one needs a header that mail has.
fn is_separator(line: &[u8], next: &[u8]) -> bool {
    line.starts_with(b"From ") && (MAIL_HEADER.is_match(next) || (HEADER.is_match(next) && DELIVERY.is_match(line)))
}

#[derive(Default)]
pub(super) struct Mail {
    pub raw: Vec<u8>,
    /// Of its separator, from 1.
    pub line: u64,
    pub delivered: Option<DateTime<Utc>>,
    pub is_too_large: bool,
}

pub(super) struct Mbox<R> {
    input: R,
    line: Vec<u8>,
    next: Vec<u8>,
    /// The number of `line`.
    number: u64,
}

impl<R: BufRead> Mbox<R> {
    pub fn new(input: R) -> Self {
        Self { input, line: Vec::new(), next: Vec::new(), number: 0 }
    }

    fn step(&mut self) -> Result<(), Fault> {
        std::mem::swap(&mut self.line, &mut self.next);
        self.next.clear();
        self.input.by_ref().take(MOST_LINE_BYTES).read_until(b'\n', &mut self.next)?;
        self.number += u64::from(!self.line.is_empty());
        Ok(())
    }

    fn open(&mut self) -> Result<(), Fault> {
        self.step()?;
        if self.next.starts_with(b"\xEF\xBB\xBF") {
            self.next.drain(..3);
        }
        while !self.next.is_empty() && self.line.trim_ascii().is_empty() {
            self.step()?;
        }
        if self.line.trim_ascii().is_empty() {
            self.line.clear();
        } else if !self.line.starts_with(b"From ") {
            return Err(Fault::malformed("not an mbox file: it does not start with a \"From \" line"));
        }
        Ok(())
    }

    pub fn next_mail(&mut self) -> Result<Option<Mail>, Fault> {
        if self.number == 0 {
            self.open()?;
        }
        if self.line.is_empty() {
            return Ok(None);
        }
        let mut mail = Mail { line: self.number, delivered: delivery(&self.line), ..Mail::default() };
        loop {
            self.step()?;
            if self.line.is_empty() || is_separator(&self.line, &self.next) {
                return Ok(Some(mail));
            }
            let marks = self.line.iter().take_while(|&&byte| byte == b'>').count();
            let is_escaped = marks > 0 && self.line[marks..].starts_with(b"From ");
            mail.is_too_large |= (mail.raw.len() + self.line.len()) as u64 > limits::MAIL_BYTES;
            if !mail.is_too_large {
                mail.raw.extend_from_slice(&self.line[usize::from(is_escaped)..]);
            }
        }
    }
}

fn delivery(separator: &[u8]) -> Option<DateTime<Utc>> {
    let found = DELIVERY.captures(separator)?;
    let seconds = found.get(2).map_or(&b":00"[..], |seconds| seconds.as_bytes());
    let written = String::from_utf8([&found[3], b" ", &found[1], seconds].concat()).ok()?;
    Some(NaiveDateTime::parse_from_str(&written, "%Y %b %e %H:%M:%S").ok()?.and_utc())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::scrambles;

    fn mails(file: &str) -> Vec<Mail> {
        let mut mbox = Mbox::new(file.as_bytes());
        std::iter::from_fn(|| mbox.next_mail().unwrap()).collect()
    }

    #[test]
    fn separators_are_told_from_prose() {
        let file = "\u{FEFF}\r\nFrom a@x Wed Mar  4 09:30:00 2026\r\nFoo: 1\r\n\r\nFrom now on\r\nNote: no.\r\n\r\n\
                    From - \r\nTo: b@x\r\n\r\nFrom 1@x Wed Mar 04 10:00:00 +0000 2026\r\nBar: 3";
        let found = mails(file);
        assert_eq!(found.iter().map(|mail| mail.line).collect::<Vec<_>>(), [2, 8, 11]);
        assert_eq!(found[0].delivered, crate::text::time("2026-03-04T09:30:00Z"));
        assert_eq!(found[2].delivered, crate::text::time("2026-03-04T10:00:00Z"));
        assert!(mails("").is_empty() && mails("\n\n").is_empty());
        assert!(Mbox::new(&b"Dear Ana,\n"[..]).next_mail().is_err());
    }

    #[test]
    fn any_mails_written_with_escapes_are_read_back() {
        let bodies = scrambles(&["From ", ">", "\n", "\n", "To: x", "a@x Wed Mar  4 09:30:00 2026", "é"], 600);
        for bodies in bodies.chunks(3) {
            let written: Vec<String> = bodies.iter().map(|body| format!("To: a@x\n\n{body}\n")).collect();
            let escape = |line: &str| match line.trim_start_matches('>').starts_with("From ") {
                true => format!(">{line}"),
                false => line.to_owned(),
            };
            let lines = |mail: &String| mail.split_inclusive('\n').map(escape).collect::<String>();
            let file: String = written.iter().map(|mail| format!("From a@x\n{}", lines(mail))).collect();
            let read: Vec<String> = mails(&file).into_iter().map(|mail| String::from_utf8(mail.raw).unwrap()).collect();
            assert_eq!(read, written);
        }
    }
}
