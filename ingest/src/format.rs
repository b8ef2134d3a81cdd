//! Which reader a file is for.

use std::path::Path;
use std::str::FromStr;

use crate::listing::{Entry, extension, split};
use crate::{DocumentKind, lines, mail, table, teams};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Slack,
    Teams,
    Mbox,
    /// One mail: an `.eml` file, or a file of a Maildir.
    Mail,
    JsonLines,
    Document(DocumentKind),
    Table,
}

impl Format {
    /// What `--format` accepts.
    pub const NAMES: [&str; 12] =
        ["slack", "teams", "mbox", "maildir", "eml", "jsonl", "markdown", "text", "html", "pdf", "docx", "pptx"];

    /// The format of a file that is no part of a Slack export, or why it is not read.
    pub(crate) fn of(entry: &Entry) -> Result<Self, &'static str> {
        let in_maildir = matches!(split(entry.folder()).1, "cur" | "new");
        let extension = extension(entry.name());
        match Self::of_extension(&extension) {
            Some(Self::JsonLines) if !lines::holds_sources(&entry.head()) => Ok(Self::Table),
            Some(format) => Ok(format),
            None if table::is_table(Path::new(entry.name())) => Ok(Self::Table),
            None if extension == "json" && teams::is_graph_json(&entry.head()) => Ok(Self::Teams),
            None if extension == "json" => Err("JSON that is no part of a Slack export, nor Teams messages or members"),
            None if extension == "zip" => Err("an archive within an archive"),
            None if in_maildir && mail::starts_with_header(entry.head().as_bytes()) => Ok(Self::Mail),
            None if extension.is_empty() && mail::starts_as_mbox(&entry.head()) => Ok(Self::Mbox),
            None => Err("not a kind of file that is read"),
        }
    }

    pub(crate) fn of_extension(extension: &str) -> Option<Self> {
        Some(match extension {
            "mbox" | "mbx" => Self::Mbox,
            "eml" => Self::Mail,
            "jsonl" | "ndjson" => Self::JsonLines,
            _ => Self::Document(DocumentKind::of_extension(extension)?),
        })
    }
}

impl FromStr for Format {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name {
            "slack" => Ok(Self::Slack),
            "teams" => Ok(Self::Teams),
            "maildir" => Ok(Self::Mail),
            _ => Self::of_extension(name).ok_or_else(|| format!("expected one of {}", Self::NAMES.join(", "))),
        }
    }
}
