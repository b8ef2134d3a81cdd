//! Bytes to text, and text to times.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read};

use chrono::{DateTime, Offset, Utc};
use encoding_rs::{Encoding, UTF_8};
use stemma_text::dates::{DateOrder, Moment};

use crate::Fault;

/// Decodes UTF-8, or whatever a byte order mark declares.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Fault> {
    decode_as(UTF_8, bytes)
}

pub(crate) fn decode_as<'a>(declared: &'static Encoding, bytes: &'a [u8]) -> Result<Cow<'a, str>, Fault> {
    let (text, used, malformed) = declared.decode(bytes);
    if malformed || text.contains('\0') {
        let cause = if malformed { "" } else { "it holds a NUL character, so it is " };
        return Err(Fault::malformed(format!("{cause}not {} text; save it as UTF-8", used.name())));
    }
    Ok(text)
}

/// One kind of line end, and no blank lines around the text: the same words give the same source on any system.
pub(crate) fn tidy(text: &str) -> String {
    let text = text.replace("\r\n", "\n").replace('\r', "\n").replace('\0', "");
    let lines: Vec<&str> = text.lines().map(str::trim_end).collect();
    lines.join("\n").trim_matches('\n').to_owned()
}

/// `input` with line feeds, if its lines end in carriage returns alone.
pub(crate) fn with_line_feeds<'a>(input: &'a mut dyn BufRead) -> io::Result<Box<dyn BufRead + 'a>> {
    struct Returns<'a>(&'a mut dyn BufRead);
    impl Read for Returns<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            let count = self.0.read(buffer)?;
            buffer[..count].iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
            Ok(count)
        }
    }
    let head = input.fill_buf()?;
    let has_bare_returns = head.trim_ascii_end().contains(&b'\r') && !head.contains(&b'\n');
    Ok(if has_bare_returns { Box::new(BufReader::new(Returns(input))) } else { Box::new(input) })
}

/// The words on one line, with single spaces between them.
pub(crate) fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// One line that is short enough for a name, a title or a part of an id.
pub(crate) fn label(text: &str) -> String {
    const MOST_BYTES: usize = 500;
    let line = one_line(&text.replace(char::is_control, " "));
    line[..line.floor_char_boundary(MOST_BYTES)].trim_end().to_owned()
}

/// `None` for blank text.
pub(crate) fn filled(text: &str) -> Option<String> {
    Some(one_line(text)).filter(|line| !line.is_empty())
}

/// Reads a time whose spelling can mean one thing only; `03/04/2026` is not one. Without a zone it is UTC.
pub(crate) fn time(text: &str) -> Option<DateTime<Utc>> {
    let text = text.trim();
    if let Ok(time) = DateTime::parse_from_rfc3339(text).or_else(|_| DateTime::parse_from_rfc2822(text)) {
        return Some(time.to_utc());
    }
    // With a short year, any of the three numbers could be the year.
    if !text.as_bytes().windows(4).any(|four| four.iter().all(u8::is_ascii_digit)) {
        return None;
    }
    let moment = Moment::parse(text, DateOrder::DayFirst)?;
    let zoned = moment.date.and_time(moment.time).and_local_timezone(moment.offset.unwrap_or(Utc.fix())).single()?;
    (Moment::parse(text, DateOrder::MonthFirst) == Some(moment)).then(|| zoned.to_utc())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_byte_order_mark_chooses_the_encoding() {
        assert_eq!(decode(b"\xEF\xBB\xBFcaf\xC3\xA9").unwrap(), "café");
        assert_eq!(decode(b"\xFF\xFEh\0i\0").unwrap(), "hi");
        assert!(decode(b"caf\xE9").unwrap_err().to_string().contains("UTF-8"));
    }

    #[test]
    fn only_unambiguous_times_are_read() {
        for day in ["2026-03-04", "2026/3/4", "4 March 2026", "Mar 4, 2026", "2026年3月4日", "2026-03-04T01:00+01:00"]
        {
            assert_eq!(time(day), time("2026-03-04T00:00:00Z"), "{day}");
        }
        for unclear in ["03/04/2026", "03/04/26", "soon", ""] {
            assert_eq!(time(unclear), None, "{unclear}");
        }
    }
}
