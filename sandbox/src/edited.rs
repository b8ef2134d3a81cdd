//! Reading the file of a document that has been edited.

use stemma_graph::{Error, Result};

/// Stands above and below a file's front matter.
pub const FENCE: &str = "---";

/// A document's file, as it comes back from an editor.
#[derive(Debug, PartialEq, Eq)]
pub struct EditedDocument<'f> {
    pub source: String,
    pub version: u32,
    /// Between the fences.
    fields: &'f str,
    pub text: &'f str,
}

impl<'f> EditedDocument<'f> {
    pub fn parse(file: &'f str) -> Result<Self> {
        let parse = || {
            let (opening, rest) = file.trim_start_matches('\u{feff}').split_once('\n')?;
            let (fields, rest) = rest.split_once(&format!("\n{FENCE}")).filter(|_| opening.trim_end() == FENCE)?;
            let field = |name| fields.lines().find_map(|line| Some(line.strip_prefix(name)?.trim()));
            // A formatter may have changed the quotes, or taken them off.
            let id = |id: &str| serde_json::from_str(id).unwrap_or_else(|_| id.trim_matches('\'').to_owned());
            let text = rest.split_once('\n').map_or("", |(_, text)| text);
            Some(Self { source: id(field("source:")?), version: field("version:")?.parse().ok()?, fields, text })
        };
        parse().ok_or_else(|| {
            Error::Invalid("only a document is written back, and it must keep `source` and `version` at its top".into())
        })
    }

    /// The same file at a later version.
    pub fn at(&self, version: u32, text: &str) -> String {
        let renewed =
            |line: &str| if line.starts_with("version:") { format!("version: {version}") } else { line.into() };
        format!(
            "{FENCE}\n{}\n{FENCE}\n{text}",
            self.fields.trim_end().lines().map(renewed).collect::<Vec<_>>().join("\n")
        )
    }
}
