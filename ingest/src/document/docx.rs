//! Word documents (WordprocessingML).

use std::collections::HashMap;

use super::office::{Element, Package};
use super::{Document, Outline};
use crate::Fault;

/// Styles inherit from styles. Real chains are two or three long, and a circular one must end.
const STYLE_CHAIN: usize = 16;
/// The outline level that means body text; 0 to 8 are headings.
const BODY_LEVEL: usize = 9;

pub(super) fn read(bytes: &[u8]) -> Result<Document, Fault> {
    let mut package = Package::open(bytes)?;
    let (name, main) = package.main("document")?;
    let sheet = package.related(&name, "styles")?.pop().unwrap_or_default();
    let styles = Styles(sheet.children.iter().filter_map(|style| Some((style.attribute("styleId")?, style))).collect());
    let mut outline = Outline::default();
    write_blocks(&main, &styles, &mut outline);
    let first_heading = outline.first_heading.clone();
    for (kind, heading) in [("footnotes", "Footnotes"), ("endnotes", "Endnotes")] {
        let words: String = package.related(&name, kind)?.iter().map(Element::words).collect();
        if !words.trim().is_empty() {
            outline.heading(1, heading);
            words.lines().for_each(|note| outline.paragraph(note));
        }
    }
    package.document(Outline { first_heading, ..outline })
}

fn write_blocks(parent: &Element, styles: &Styles, outline: &mut Outline) {
    for block in &parent.children {
        match block.name.as_str() {
            "p" => match styles.heading_level(block) {
                Some(level) => outline.heading(level, &block.words()),
                None => outline.paragraph(&block.words()),
            },
            "tbl" => block.write_table(outline),
            "del" | "moveFrom" | "Fallback" => {}
            _ => write_blocks(block, styles, outline),
        }
    }
}

struct Styles<'a>(HashMap<&'a str, &'a Element>);

impl Styles<'_> {
    /// A style's id is in the language of the Word that made it, but its name and outline level are not.
    fn heading_level(&self, paragraph: &Element) -> Option<usize> {
        let value = |parent: &'_ Element, name: &str| Some(parent.child(name)?.attribute("val")?.to_owned());
        let outline_level = |owner: &Element| value(owner.child("pPr")?, "outlineLvl")?.parse::<usize>().ok();
        let from_outline = |level: usize| (level < BODY_LEVEL).then(|| level + 1);
        if let Some(level) = outline_level(paragraph) {
            return from_outline(level);
        }
        let mut id = value(paragraph.child("pPr")?, "pStyle")?;
        for _ in 0..STYLE_CHAIN {
            let style = self.0.get(id.as_str());
            if let Some(level) = style.and_then(|style| outline_level(style)) {
                return from_outline(level);
            }
            let name = style.and_then(|style| value(style, "name")).unwrap_or(id).to_lowercase();
            let numbered = name.strip_prefix("heading").and_then(|level| level.trim().parse().ok());
            if numbered.is_some() || name == "title" {
                return numbered.or(Some(1));
            }
            id = value(style?, "basedOn")?;
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::{relationships, scrambles, zip};

    fn docx(body: &str) -> Vec<u8> {
        let styles = r#"<w:styles><w:style w:styleId="berschrift2"><w:name w:val="heading 2"/></w:style>
            <w:style w:styleId="Mine"><w:basedOn w:val="berschrift2"/></w:style>
            <w:style w:styleId="Loop"><w:basedOn w:val="Loop"/></w:style></w:styles>"#;
        zip(&[
            ("_rels/.rels", &relationships(&[("officeDocument", "word/main.xml"), ("core-properties", "/core.xml")])),
            ("core.xml", "<p><dcterms:modified>2026-03-04T10:00:00Z</dcterms:modified></p>"),
            ("word/_rels/main.xml.rels", &relationships(&[("styles", "styles.xml"), ("footnotes", "notes.xml")])),
            ("word/styles.xml", styles),
            ("word/notes.xml", "<w:footnotes><w:p><w:t>Except Sundays.</w:t></w:p></w:footnotes>"),
            ("word/main.xml", &format!("<w:document><w:body>{body}</w:body></w:document>")),
        ])
    }

    #[test]
    fn headings_tables_and_notes_are_read_and_hidden_words_are_not() {
        let document = read(&docx(
            r#"<w:p><w:pPr><w:pStyle w:val="Mine"/></w:pPr><w:r><w:t>Rates</w:t></w:r></w:p>
            <w:p><w:pPr><w:pStyle w:val="Loop"/></w:pPr><w:r><w:t>Tea &amp; caf&#233; cost </w:t></w:r>
              <w:del><w:r><w:t>three</w:t></w:r></w:del><w:ins><w:r><w:t>four</w:t></w:r></w:ins>
              <w:r><w:rPr><w:vanish/></w:rPr><w:t>secret</w:t></w:r></w:p>
            <w:tbl><w:tr><w:tc><w:p><w:t>Tea</w:t></w:p></w:tc><w:tc><w:p><w:t>4</w:t></w:p></w:tc></w:tr></w:tbl>"#,
        ))
        .unwrap();
        assert_eq!(document.text, "## Rates\n\nTea & café cost four\n\nTea | 4\n\n# Footnotes\n\nExcept Sundays.");
        assert_eq!(document.title.as_deref(), Some("Rates"));
        assert_eq!(document.saved, crate::text::time("2026-03-04T10:00:00Z"));
    }

    #[test]
    fn what_is_no_document_says_why() {
        assert!(read(b"\xD0\xCF\x11\xE0....").unwrap_err().to_string().contains("password"));
        assert!(read(&zip(&[("a.txt", "a")])).unwrap_err().to_string().contains("no document"));
        assert!(read(&docx(&"<w:sdt>".repeat(10_000))).unwrap_err().to_string().contains("deeper"));
    }

    #[test]
    fn any_body_is_refused_or_keeps_every_word() {
        let paragraph = "<w:p><w:r><w:t>word</w:t></w:r></w:p>";
        let table = format!("<w:tbl><w:tr><w:tc>{paragraph}</w:tc></w:tr></w:tbl>");
        for body in scrambles(&[paragraph, paragraph, &table, "<w:p/>", "<w:sdt>", "</w:sdt>"], 100) {
            if let Ok(document) = read(&docx(&body)) {
                assert_eq!(document.text.matches("word").count(), body.matches("word").count(), "{body}");
            }
        }
    }
}
