//! Documents as Markdown-like text, in which a `#` line marks each heading, page or slide.

mod docx;
pub(crate) mod html;
mod markdown;
pub(crate) mod office;
mod pdf;
mod pptx;
mod worker;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use stemma_graph::source::MOST_TEXT_BYTES;

pub use self::worker::{Parser, serve_parser};
use crate::{Fault, text};

/// The kinds of document that are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DocumentKind {
    Markdown,
    Text,
    Html,
    Pdf,
    Docx,
    Pptx,
}

impl DocumentKind {
    /// `extension` is in lower case.
    pub(crate) fn of_extension(extension: &str) -> Option<Self> {
        Some(match extension {
            "md" | "markdown" | "mdown" | "mdx" => Self::Markdown,
            "txt" | "text" | "rst" | "adoc" => Self::Text,
            "html" | "htm" | "xhtml" => Self::Html,
            "pdf" => Self::Pdf,
            "docx" | "docm" => Self::Docx,
            "pptx" | "pptm" | "ppsx" => Self::Pptx,
            _ => return None,
        })
    }

    fn parse(self, bytes: &[u8]) -> Result<Document, Fault> {
        let document = self.read(bytes)?;
        if document.text.len() > MOST_TEXT_BYTES {
            return Err(Fault::TooLarge { what: "its text", limit: MOST_TEXT_BYTES as u64 });
        }
        Ok(document)
    }

    fn read(self, bytes: &[u8]) -> Result<Document, Fault> {
        match self {
            Self::Markdown => Ok(markdown::read(&text::tidy(&text::decode(bytes)?))),
            Self::Text => Ok(Document { text: text::tidy(&text::decode(bytes)?), ..Document::default() }),
            Self::Html => html::read(bytes),
            Self::Pdf => pdf::read(bytes),
            Self::Docx => docx::read(bytes),
            Self::Pptx => pptx::read(bytes),
        }
    }
}

/// What a document says, and what it says of itself.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Document {
    /// Empty when the document has no words, as a scan has none.
    pub text: String,
    pub title: Option<String>,
    pub author: Option<String>,
    /// The date that its writer gave it.
    pub dated: Option<DateTime<Utc>>,
    /// When the program that made it last saved it.
    pub saved: Option<DateTime<Utc>>,
    /// What of it could not be read, for the report.
    pub gap: Option<String>,
}

/// Text under construction, for the formats that have structure of their own.
#[derive(Default)]
struct Outline {
    text: String,
    first_heading: Option<String>,
}

impl Outline {
    fn heading(&mut self, level: usize, words: &str) {
        if let Some(words) = text::filled(words) {
            self.block(&format!("{} {words}", "#".repeat(level.clamp(1, 6))));
            self.first_heading.get_or_insert(words);
        }
    }

    /// A line of the document's own that looks like a heading or a fence is escaped, so that it cites nothing wrongly.
    fn paragraph(&mut self, words: &str) {
        let lines = words.lines().map(str::trim).filter(|line| !line.is_empty()).map(|line| {
            let is_markup = line.starts_with('#') && line.trim_start_matches('#').starts_with(' ');
            if is_markup || line.starts_with("```") || line.starts_with("~~~") {
                format!("\\{line}")
            } else {
                line.to_owned()
            }
        });
        self.block(&lines.collect::<Vec<_>>().join("\n"));
    }

    fn row(&mut self, cells: &[String]) {
        if cells.iter().any(|cell| !cell.is_empty()) {
            self.paragraph(&cells.join(" | "));
        }
    }

    fn block(&mut self, block: &str) {
        if !block.is_empty() && !self.text.is_empty() {
            self.text.push_str("\n\n");
        }
        self.text.push_str(block);
    }
}
