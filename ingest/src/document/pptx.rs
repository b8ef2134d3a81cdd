//! PowerPoint decks (PresentationML), slide by slide.

use super::office::{Element, Package};
use super::{Document, Outline};
use crate::{Fault, text};

pub(super) fn read(bytes: &[u8]) -> Result<Document, Fault> {
    let mut package = Package::open(bytes)?;
    let (name, presentation) = package.main("presentation")?;
    let links = package.relationships(&name)?;
    let (mut outline, mut deck_title) = (Outline::default(), None);
    // The list gives the order of the show; the parts' names keep the order in which the slides were made.
    let listed = presentation.child("sldIdLst").map(|list| list.all("sldId")).unwrap_or_default();
    for (number, listed) in (1..).zip(listed) {
        let id = listed.attributes.iter().find(|(name, _)| name.ends_with(":id")).map(|(_, id)| id);
        let link = links.iter().find(|link| Some(&link.id) == id);
        let part = &link.ok_or_else(|| Fault::malformed(format!("slide {number} is missing")))?.part;
        let slide = package.part(part)?;
        let title =
            slide.all("sp").into_iter().find(|shape| is_title(shape)).and_then(|shape| text::filled(&shape.words()));
        let mut body = Outline::default();
        write_shapes(&slide, &mut body);
        for kind in ["diagramData", "chart", "notesSlide"] {
            package.related(part, kind)?.iter().for_each(|related| write_shapes(related, &mut body));
        }
        match &title {
            Some(title) => outline.heading(1, &format!("Slide {number}: {title}")),
            None if body.text.is_empty() => continue,
            None => outline.heading(1, &format!("Slide {number}")),
        }
        // A slide that is all title still needs words to be found by.
        if body.text.is_empty() {
            body.paragraph(title.as_deref().unwrap_or_default());
        }
        outline.block(&body.text);
        deck_title = deck_title.or(title);
    }
    package.document(Outline { first_heading: deck_title, ..outline })
}

fn placeholder(shape: &Element) -> Option<&str> {
    shape.child("nvSpPr")?.child("nvPr")?.child("ph")?.attribute("type")
}

fn is_title(shape: &Element) -> bool {
    matches!(placeholder(shape), Some("title" | "ctrTitle"))
}

fn write_shapes(parent: &Element, outline: &mut Outline) {
    for child in &parent.children {
        match child.name.as_str() {
            "sp" if is_title(child) || matches!(placeholder(child), Some("sldNum" | "dt" | "ftr" | "hdr")) => {}
            "Fallback" => {}
            "p" => outline.paragraph(&child.words()),
            "tbl" => child.write_table(outline),
            _ => write_shapes(child, outline),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::{relationships, zip};

    fn shape(kind: &str, words: &str) -> String {
        format!(
            r#"<p:sp><p:nvSpPr><p:nvPr><p:ph type="{kind}"/></p:nvPr></p:nvSpPr><a:p><a:r><a:t>{words}</a:t></a:r></a:p></p:sp>"#
        )
    }

    #[test]
    fn slides_come_in_the_order_of_the_show_with_their_notes() {
        let order = r#"<p:presentation><p:sldIdLst><p:sldId id="9" r:id="r1"/><p:sldId id="8" r:id="r0"/></p:sldIdLst>
            </p:presentation>"#;
        let deck = zip(&[
            ("_rels/.rels", &relationships(&[("officeDocument", "ppt/presentation.xml")])),
            ("ppt/presentation.xml", order),
            ("ppt/_rels/presentation.xml.rels", &relationships(&[("slide", "s/1.xml"), ("slide", "s/2.xml")])),
            ("ppt/s/1.xml", &format!("<p:sld>{}{}</p:sld>", shape("body", "Buy vans."), shape("sldNum", "2"))),
            ("ppt/s/_rels/1.xml.rels", &relationships(&[("notesSlide", "../n/1.xml")])),
            ("ppt/n/1.xml", &format!("<p:notes>{}</p:notes>", shape("body", "Mention the lease."))),
            ("ppt/s/2.xml", &format!("<p:sld>{}{}</p:sld>", shape("body", "For 2027."), shape("ctrTitle", "Fleet"))),
        ]);
        let document = read(&deck).unwrap();
        assert_eq!(document.text, "# Slide 1: Fleet\n\nFor 2027.\n\n# Slide 2\n\nBuy vans.\n\nMention the lease.");
        assert_eq!(document.title.as_deref(), Some("Fleet"));
    }
}
