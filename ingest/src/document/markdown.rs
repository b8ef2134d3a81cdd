//! Markdown, with YAML (`---`) or TOML (`+++`) front matter.

use std::collections::HashMap;

use pulldown_cmark::{Event, HeadingLevel, Parser, Tag, TagEnd};
use yaml_rust2::parser::{Event as Yaml, Parser as YamlParser};

use super::Document;
use crate::text;

/// A `Date:` line counts as the document's date only this near the top, where minutes and decision records put it.
const DATE_LINES: usize = 10;

type Fields = HashMap<String, String>;

pub(super) fn read(whole: &str) -> Document {
    let (fields, body) = front_matter(whole).unwrap_or((Fields::new(), whole));
    let field = |name: &str| fields.get(name).and_then(|value| text::filled(value));
    let date = field("date").or_else(|| field("created")).or_else(|| date_line(body));
    let dated = date.as_deref().and_then(text::time);
    let unclear = date.filter(|date| dated.is_none() && date.contains(|c: char| c.is_ascii_digit()));
    let (text, heading) = with_hash_headings(body.trim_matches('\n'));
    let summary = field("summary").or_else(|| field("description")).or_else(|| field("abstract"));
    Document {
        text: [summary.unwrap_or_default(), text].join("\n\n").trim_matches('\n').to_owned(),
        title: field("title").or(heading),
        author: field("author"),
        dated,
        saved: None,
        gap: unclear.map(|date| format!("the date {date:?} is unclear, so the file's time is used; write YYYY-MM-DD")),
    }
}

/// `None` unless the text opens with a block of fields: a document may also open with a rule.
fn front_matter(whole: &str) -> Option<(Fields, &str)> {
    let (fence, rest) = whole.split_once('\n').filter(|(fence, _)| matches!(*fence, "---" | "+++"))?;
    let mut offset = 0;
    for line in rest.split_inclusive('\n') {
        if line.trim_end() == fence || (fence == "---" && line.trim_end() == "...") {
            let block = &rest[..offset];
            let fields = if fence == "---" { yaml_fields(block) } else { toml_fields(block) };
            return Some((fields?, &rest[offset + line.len()..]));
        }
        offset += line.len();
    }
    None
}

/// Reads events rather than loading a tree, which aliases can blow up.
fn yaml_fields(block: &str) -> Option<Fields> {
    let mut parser = YamlParser::new_from_str(block);
    let (mut fields, mut depth, mut key) = (Fields::new(), 0_usize, None::<String>);
    loop {
        match parser.next_token().ok()?.0 {
            Yaml::StreamEnd => return Some(fields),
            Yaml::Scalar(..) | Yaml::SequenceStart(..) if depth == 0 => return None,
            Yaml::MappingStart(..) | Yaml::SequenceStart(..) => depth += 1,
            Yaml::MappingEnd | Yaml::SequenceEnd => {
                depth = depth.saturating_sub(1);
                key = None;
            }
            Yaml::Scalar(value, ..) if depth == 1 => match key.take() {
                Some(key) => drop(fields.insert(key, value)),
                None => key = Some(value.to_lowercase()),
            },
            Yaml::Alias(_) => key = None,
            _ => {}
        }
    }
}

fn toml_fields(block: &str) -> Option<Fields> {
    let fields = block.parse::<toml::Table>().ok()?.into_iter().filter_map(|(key, value)| match value {
        toml::Value::String(value) => Some((key.to_lowercase(), value)),
        toml::Value::Datetime(value) => Some((key.to_lowercase(), value.to_string())),
        _ => None,
    });
    Some(fields.collect())
}

fn date_line(body: &str) -> Option<String> {
    body.lines().filter(|line| !line.is_empty()).take(DATE_LINES).find_map(|line| {
        let (label, value) = line.split_once([':', '：'])?;
        let label = label.trim_matches(['*', '_', '-', ' ']);
        (label.eq_ignore_ascii_case("date") || label == "日期").then(|| value.trim_matches(['*', '_', ' ']).to_owned())
    })
}

/// Rewrites underlined headings with `#`, and finds the first top-level heading.
fn with_hash_headings(body: &str) -> (String, Option<String>) {
    let (mut text, mut copied, mut title) = (String::new(), 0, None);
    let mut words = None::<String>;
    for (event, range) in Parser::new(body).into_offset_iter() {
        match (event, &mut words) {
            (Event::Start(Tag::Heading { .. }), _) => words = Some(String::new()),
            (Event::Text(piece) | Event::Code(piece), Some(words)) => words.push_str(&piece),
            (Event::SoftBreak, Some(words)) => words.push(' '),
            (Event::End(TagEnd::Heading(level)), _) => {
                let heading = words.take().unwrap_or_default();
                let written = body[range.clone()].trim_end();
                if written.contains('\n') && range.start >= copied {
                    text.push_str(&body[copied..range.start]);
                    text.push_str(&format!("{} {heading}", "#".repeat(level as usize)));
                    copied = range.start + written.len();
                }
                if level == HeadingLevel::H1 && title.is_none() {
                    title = text::filled(&heading);
                }
            }
            _ => {}
        }
    }
    text.push_str(&body[copied..]);
    (text, title)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::scrambles;

    #[test]
    fn front_matter_describes_the_document_and_is_not_its_text() {
        for source in [
            "---\ntags: [a, b]\nTitle: Cold chain\ndate: 2026-03-04\nauthor: ana@example.org\n---\n\nKeep it cold.",
            "+++\ntitle = 'Cold chain'\ndate = 2026-03-04\nauthor = 'ana@example.org'\n+++\nKeep it cold.",
        ] {
            let document = read(source);
            assert_eq!(document.text, "Keep it cold.");
            assert_eq!(document.title.as_deref(), Some("Cold chain"));
            assert_eq!(document.author.as_deref(), Some("ana@example.org"));
            assert_eq!(document.dated, text::time("2026-03-04"));
        }
    }

    #[test]
    fn prose_between_two_rules_is_kept() {
        assert!(read("---\nJust a sentence.\n\n---\nMore.").text.contains("Just a sentence."));
    }

    #[test]
    fn a_heading_and_a_date_line_stand_in_for_front_matter() {
        let document = read("Use *ferries*\n====\n\n**Date:** 4 March 2026\n\n```\n# not a heading\n```");
        assert_eq!(document.title.as_deref(), Some("Use ferries"));
        assert_eq!(document.dated, text::time("2026-03-04"));
        assert!(document.text.starts_with("# Use ferries\n\n**Date:**"));
    }

    #[test]
    fn an_unclear_date_is_reported_and_not_guessed() {
        let document = read("Date: 03/04/2026\n\nText.");
        assert_eq!(document.dated, None);
        assert!(document.gap.unwrap().contains("03/04/2026"));
    }

    #[test]
    fn the_last_paragraph_survives_whatever_comes_before_it() {
        let pieces = ["---\n", "+++\n", "a: b\n", "===\n", "é\n", "> ", "# ", "\n", "[", "&x ", "*x\n", "```\n"];
        for source in scrambles(&pieces, 500) {
            assert!(read(&format!("{source}\n\nthe end")).text.ends_with("the end"), "{source:?}");
        }
    }
}
