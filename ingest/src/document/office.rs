//! What DOCX, PPTX and XLSX share: a zip of XML parts tied by relationships (ECMA-376, part 2).

use std::io::{BufReader, Cursor};

use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use zip::ZipArchive;
use zip::result::ZipError;

use super::{Document, Outline};
use crate::limits::{self, read_within};
use crate::{Fault, text};

/// Office saves an encrypted file, and its formats of before 2007, in a compound file that starts so.
const COMPOUND_FILE: &[u8] = b"\xD0\xCF\x11\xE0";

pub(crate) struct Package<'a>(ZipArchive<Cursor<&'a [u8]>>);

pub(crate) struct Relationship {
    pub id: String,
    /// The last segment of its type, which is the same in the strict and the transitional schema.
    pub kind: String,
    pub part: String,
}

impl<'a> Package<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self, Fault> {
        if bytes.starts_with(COMPOUND_FILE) {
            return Err(Fault::malformed("the file needs a password, or is in Office's format of before 2007"));
        }
        Ok(Self(ZipArchive::new(Cursor::new(bytes))?))
    }

    /// An absent part is an empty element.
    pub fn part(&mut self, name: &str) -> Result<Element, Fault> {
        let bytes = match self.0.by_name(name) {
            Err(ZipError::FileNotFound) => return Ok(Element::default()),
            part => read_within(part?, limits::FILE_BYTES, "a part of the file")?,
        };
        Element::parse(&text::decode(&bytes)?).map_err(|error| Fault::malformed(format!("{name}: {error}")))
    }

    /// Calls `visit` with each of a part's elements that has one of `names`, without its content. For parts that are
    /// too large to hold as a tree.
    pub fn scan(&mut self, part: &str, names: &[&str], mut visit: impl FnMut(Element)) -> Result<(), Fault> {
        let malformed = |error: &dyn std::fmt::Display| Fault::malformed(format!("{part}: {error}"));
        let (mut reader, mut buffer) = (Reader::from_reader(BufReader::new(self.0.by_name(part)?)), Vec::new());
        loop {
            buffer.clear();
            match reader.read_event_into(&mut buffer).map_err(|error| malformed(&error))? {
                Event::Start(start) | Event::Empty(start) if names.contains(&start.local_name().into_inner()) => {
                    visit(Element::opened(&start).map_err(|error| malformed(&error))?);
                }
                Event::Eof => return Ok(()),
                _ => {}
            }
        }
    }

    /// The relationships of a part, or with `""` of the package.
    pub fn relationships(&mut self, part: &str) -> Result<Vec<Relationship>, Fault> {
        let (folder, file) = part.rsplit_once('/').unwrap_or(("", part));
        let listed = self.part(&resolve(folder, &format!("_rels/{file}.rels")))?;
        let relationships = listed.children.iter().filter_map(|link| {
            Some(Relationship {
                id: link.attribute("Id")?.to_owned(),
                kind: link.attribute("Type")?.rsplit('/').next()?.to_owned(),
                part: resolve(folder, link.attribute("Target")?),
            })
        });
        Ok(relationships.collect())
    }

    /// The parts of one kind that `part` refers to.
    pub fn related(&mut self, part: &str, kind: &str) -> Result<Vec<Element>, Fault> {
        self.relationships(part)?.iter().filter(|link| link.kind == kind).map(|link| self.part(&link.part)).collect()
    }

    /// The name and content of the main part, whose root must be `root`.
    pub fn main(&mut self, root: &str) -> Result<(String, Element), Fault> {
        let link = self.relationships("")?.into_iter().find(|link| link.kind == "officeDocument");
        let name = link.map_or_else(
            || match root {
                "document" => "word/document.xml".into(),
                "workbook" => "xl/workbook.xml".into(),
                _ => format!("ppt/{root}.xml"),
            },
            |link| link.part,
        );
        let main = self.part(&name)?;
        if main.name != root {
            return Err(Fault::malformed(format!("the archive holds no {root}")));
        }
        Ok((name, main))
    }

    pub(super) fn document(&mut self, outline: Outline) -> Result<Document, Fault> {
        let properties = self.related("", "core-properties")?.pop().unwrap_or_default();
        let property = |name: &str| text::filled(&properties.child(name)?.text);
        Ok(Document {
            text: outline.text,
            title: property("title").or(outline.first_heading),
            author: property("creator"),
            saved: property("modified").or_else(|| property("created")).as_deref().and_then(text::time),
            ..Document::default()
        })
    }
}

fn resolve(folder: &str, target: &str) -> String {
    let base = if target.starts_with('/') { "" } else { folder };
    let mut segments = Vec::new();
    for segment in base.split('/').chain(target.split('/')) {
        match segment {
            "" | "." => {}
            ".." => drop(segments.pop()),
            _ => segments.push(segment),
        }
    }
    segments.join("/")
}

/// An XML element, known by its local name.
#[derive(Default)]
pub(crate) struct Element {
    pub name: String,
    /// By qualified name.
    pub attributes: Vec<(String, String)>,
    pub children: Vec<Element>,
    pub text: String,
}

impl Element {
    fn parse(xml: &str) -> Result<Self, Box<dyn std::error::Error>> {
        let mut reader = Reader::from_str(xml);
        reader.config_mut().expand_empty_elements = true;
        let mut open: Vec<Self> = Vec::new();
        loop {
            let event = reader.read_event()?;
            if open.len() > limits::XML_DEPTH {
                return Err(format!("elements nest deeper than {}", limits::XML_DEPTH).into());
            }
            match (event, open.last_mut()) {
                (Event::Start(start), _) => open.push(Self::opened(&start)?),
                (Event::Text(text), Some(element)) => element.text.push_str(&text.xml10_content()),
                (Event::CData(text), Some(element)) => element.text.push_str(&text.xml10_content()),
                (Event::GeneralRef(entity), Some(element)) => match entity.resolve_char_ref()? {
                    Some(character) => element.text.push(character),
                    None => element.text.push_str(resolve_predefined_entity(&entity).unwrap_or_default()),
                },
                (Event::End(_), _) => match (open.pop(), open.last_mut()) {
                    (Some(closed), Some(parent)) => parent.children.push(closed),
                    (root, _) => return Ok(root.unwrap_or_default()),
                },
                (Event::Eof, _) => return Err("the XML is cut short".into()),
                _ => {}
            }
        }
    }

    fn opened(start: &BytesStart) -> Result<Self, Box<dyn std::error::Error>> {
        let mut element = Self { name: start.local_name().into_inner().to_owned(), ..Self::default() };
        for attribute in start.attributes() {
            let attribute = attribute?;
            let value = attribute.normalized_value(XmlVersion::Implicit1_0)?.into_owned();
            element.attributes.push((attribute.key.into_inner().to_owned(), value));
        }
        Ok(element)
    }

    pub fn attribute(&self, local_name: &str) -> Option<&str> {
        let found = self.attributes.iter().find(|(name, _)| name.rsplit(':').next() == Some(local_name));
        found.map(|(_, value)| value.as_str())
    }

    pub fn child(&self, name: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.name == name)
    }

    /// The outermost elements of this name within it.
    pub fn all(&self, name: &str) -> Vec<&Self> {
        self.children.iter().flat_map(|child| if child.name == name { vec![child] } else { child.all(name) }).collect()
    }

    /// The words that a reader of the page sees in it.
    pub fn words(&self) -> String {
        let mut words = String::new();
        self.write_words(&mut words);
        words
    }

    fn write_words(&self, words: &mut String) {
        let is_on = |switch: &Self| !matches!(switch.attribute("val"), Some("0" | "false" | "off"));
        match self.name.as_str() {
            "t" => words.push_str(&self.text),
            "tab" => words.push(' '),
            "br" | "cr" => words.push('\n'),
            "noBreakHyphen" => words.push('-'),
            // Tracked deletions, second renderings of one shape, ruby readings, and settings.
            "del" | "moveFrom" | "Fallback" | "rt" | "pPr" => {}
            "r" if self.child("rPr").and_then(|format| format.child("vanish")).is_some_and(is_on) => {}
            name => {
                if name == "txbxContent" {
                    words.push('\n');
                }
                self.children.iter().for_each(|child| child.write_words(words));
                if name == "p" {
                    words.push('\n');
                }
            }
        }
    }

    /// Writes a table, a row to a paragraph, so that an edit to one row leaves the others.
    pub(super) fn write_table(&self, outline: &mut Outline) {
        for row in self.all("tr") {
            outline.row(&row.all("tc").iter().map(|cell| text::one_line(&cell.words())).collect::<Vec<_>>());
        }
    }
}
