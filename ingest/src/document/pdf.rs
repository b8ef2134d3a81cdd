//! PDF, page by page.

use chrono::{DateTime, NaiveDate, NaiveTime, TimeDelta, Utc};
use pdf_extract::{Document as Pdf, PlainTextOutput, decode_text_string, output_doc_page};
use stemma_text::wraps_without_a_space;

use super::{Document, Outline};
use crate::{Fault, text};

pub(super) fn read(bytes: &[u8]) -> Result<Document, Fault> {
    let mut pdf = Pdf::load_mem(bytes).map_err(|error| Fault::malformed(format!("not a readable PDF: {error}")))?;
    if pdf.is_encrypted() {
        pdf.decrypt("").map_err(|_| Fault::malformed("the PDF needs a password"))?;
    }
    let pages = pdf.get_pages();
    if pages.is_empty() {
        return Err(Fault::malformed("not a readable PDF: it has no pages"));
    }
    let (mut outline, mut blank) = (Outline::default(), Vec::new());
    for number in pages.into_keys() {
        let mut page = String::new();
        output_doc_page(&pdf, &mut PlainTextOutput::new(&mut page), number)
            .map_err(|error| Fault::malformed(format!("page {number} is not readable: {error}")))?;
        let page = text::tidy(&page);
        if page.trim().is_empty() {
            blank.push(number.to_string());
            continue;
        }
        outline.heading(1, &format!("Page {number}"));
        page.split("\n\n").for_each(|lines| outline.paragraph(&unwrapped(lines, &page)));
    }
    let info = |key: &[u8]| {
        let info = pdf.trailer.get_deref(b"Info", &pdf).ok()?.as_dict().ok()?;
        text::filled(&decode_text_string(info.get_deref(key, &pdf).ok()?).ok()?.replace('\0', ""))
    };
    Ok(Document {
        text: outline.text,
        title: info(b"Title"),
        author: info(b"Author"),
        dated: None,
        saved: info(b"ModDate").or_else(|| info(b"CreationDate")).as_deref().and_then(date),
        gap: (!blank.is_empty()).then(|| format!("no text on page {} (a scan needs OCR first)", blank.join(", "))),
    })
}

/// Joins the printed lines of a paragraph. A hyphen at a line's end goes, unless the page spells the word with it.
fn unwrapped(lines: &str, page: &str) -> String {
    let mut joined = String::new();
    for line in lines.lines().filter_map(text::filled) {
        let broken = joined.strip_suffix('-').filter(|stem| stem.ends_with(char::is_alphabetic));
        if let Some(stem) = broken {
            let before = stem.rsplit(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
            let after = line.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
            if line.starts_with(char::is_lowercase) && !page.contains(&format!("{before}-{after}")) {
                joined.pop();
            }
        } else if !(joined.is_empty()
            || joined.ends_with(wraps_without_a_space) && line.starts_with(wraps_without_a_space))
        {
            joined.push(' ');
        }
        joined.push_str(&line);
    }
    joined
}

/// `D:YYYYMMDDHHmmSSOHH'mm`, of which all after the year is optional (ISO 32000, 7.9.4).
fn date(written: &str) -> Option<DateTime<Utc>> {
    let written = written.trim_start_matches("D:").replace('\'', "");
    let (local, zone) = written.split_at(written.find(['+', '-', 'Z']).unwrap_or(written.len()));
    let pair = |digits: &str, at: usize| digits.get(at..at + 2).and_then(|pair| pair.parse::<u32>().ok());
    let part = |at: usize, default: u32| pair(local, at).unwrap_or(default);
    let day = NaiveDate::from_ymd_opt(local.get(..4)?.parse().ok()?, part(4, 1), part(6, 1))?;
    let time = day.and_time(NaiveTime::from_hms_opt(part(8, 0), part(10, 0), part(12, 0))?);
    let offset = TimeDelta::minutes(i64::from(pair(zone, 1).unwrap_or(0) * 60 + pair(zone, 3).unwrap_or(0)));
    Some(if zone.starts_with('-') { time + offset } else { time - offset }.and_utc())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::{pdf, scrambles};

    #[test]
    fn each_page_is_a_heading_and_a_blank_one_is_reported() {
        let document = read(&pdf(&["Ferries leave hourly.", "", "Bring a coat."])).unwrap();
        assert_eq!(document.text, "# Page 1\n\nFerries leave hourly.\n\n# Page 3\n\nBring a coat.");
        assert!(document.gap.unwrap().contains("page 2"));
        assert_eq!(read(&pdf(&[""])).unwrap().text, "");
    }

    #[test]
    fn printed_lines_are_joined() {
        let page = "a ware-\nhouse for cross-\ndock and cross-dock\nwork 仓\n库";
        assert_eq!(unwrapped(page, page), "a warehouse for cross-dock and cross-dock work 仓库");
    }

    #[test]
    fn dates_follow_the_standard() {
        assert_eq!(date("D:20260304120000-08'00'"), text::time("2026-03-04T20:00:00Z"));
        assert_eq!(date("D:2026"), text::time("2026-01-01"));
        for written in scrambles(&["D:", "2026", "13", "01", "+", "Z", "'", "é"], 500) {
            assert!(date(&written).is_none() || written.contains(|c: char| c.is_ascii_digit()));
        }
    }
}
