//! Tables: CSV, TSV, XLSX and JSON Lines files, read into typed rows.
//!
//! [`read`] finds the header and the cells, [`propose`] suggests a [`Mapping`] from columns to a type's fields, and
//! [`Mapping::records`] converts the cells. Nothing here touches a store.

mod column;
mod delimited;
mod grid;
mod heading;
mod hidden;
mod json_lines;
mod key;
mod mapping;
mod number;
mod proposal;
#[cfg(test)]
mod tests;
mod workbook;

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};

use stemma_knowledge::FieldKind;
use walkdir::{DirEntry, WalkDir};

pub use stemma_text::dates::DateOrder;

pub use self::column::Spelling;
pub use self::mapping::{Mapping, Records, TableMapping};
pub use self::number::DecimalMark;
pub use self::proposal::{KnownType, Proposal, Wishes, propose};

/// A table is read whole, since it is imported whole or not at all.
pub const MAX_FILE_BYTES: u64 = 128 << 20;
/// Bounds what a small but sparse or highly compressed file can make us hold.
const MAX_CELLS: usize = 20_000_000;
/// A message lists this many problems and counts the rest.
const LISTED_PROBLEMS: usize = 20;

/// A header and the rows under it.
#[derive(Debug)]
pub struct Table {
    /// From the file's or the sheet's name: `order_details`.
    pub name: String,
    /// The file, and the sheet where there are several, for messages.
    pub origin: String,
    /// What was left out, for the report.
    pub notes: Vec<String>,
    headers: Vec<String>,
    rows: Vec<Row>,
    /// Known from the format alone: with commas between the cells, `1.234` is not a thousand.
    point_is_decimal: bool,
}

#[derive(Debug)]
struct Row {
    /// As an editor or a spreadsheet counts it.
    number: usize,
    cells: Vec<Cell>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
enum Cell {
    #[default]
    Empty,
    /// As someone spelled it.
    Text(String),
    /// Typed by the file's format, and so in the one plain spelling.
    Typed(FieldKind, String),
    List(Vec<String>),
}

/// Why a table cannot be imported. Each problem names its row and column.
#[derive(Debug, thiserror::Error)]
pub struct TableError {
    pub origin: String,
    pub problems: Vec<String>,
}

/// Whether the file's name marks it as a table. JSON Lines may hold sources instead, so only its content can tell.
pub fn is_table(path: &Path) -> bool {
    matches!(extension(path).as_str(), "csv" | "tsv" | "xlsx" | "xlsm")
}

/// Whether the file's name marks it as JSON Lines.
pub fn is_json_lines(path: &Path) -> bool {
    matches!(extension(path).as_str(), "jsonl" | "ndjson")
}

/// Reads a file's tables: one, or for a workbook one for each visible sheet that holds anything.
pub fn read(path: &Path) -> Result<Vec<Table>, TableError> {
    let origin = path.display().to_string();
    let refuse = |cause: String| TableError::new(&origin, cause);
    if path.metadata().map_err(|error| refuse(error.to_string()))?.len() > MAX_FILE_BYTES {
        return Err(refuse(format!("a table has at most {} MiB; split the file", MAX_FILE_BYTES >> 20)));
    }
    let bytes = std::fs::read(path).map_err(|error| refuse(error.to_string()))?;
    let name = heading::field_name(&path.file_stem().unwrap_or_default().to_string_lossy());
    if matches!(extension(path).as_str(), "xlsx" | "xlsm") {
        return workbook::read(&bytes, &name, &origin);
    }
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed || text.contains('\0') {
        let row = text.split(['\u{fffd}', '\0']).next().unwrap_or_default().matches('\n').count() + 1;
        let cause = if malformed { "the text is not UTF-8" } else { "a NUL character, as in text that is not UTF-8" };
        return Err(refuse(format!("row {row}: {cause}; save the file as \"CSV UTF-8\"")));
    }
    let read = if is_json_lines(path) { json_lines::read } else { delimited::read };
    Ok(vec![read(&text, &name, &origin)?])
}

/// The file itself, or a folder's table files in order of path, without hidden files and spreadsheets' lock files.
pub fn find(path: &Path) -> std::io::Result<Vec<PathBuf>> {
    let is_wanted =
        |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with(['.', '~']);
    let mut files = Vec::new();
    for entry in WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_wanted) {
        let entry = entry?;
        let is_named_as_table = is_table(entry.path()) || is_json_lines(entry.path());
        let is_the_given_file = entry.depth() == 0 && !entry.path().is_dir();
        if is_the_given_file || (entry.file_type().is_file() && is_named_as_table) {
            files.push(entry.into_path());
        }
    }
    Ok(files)
}

/// Gives tables of one name, such as `north/shops.csv` and `south/shops.csv`, the names of their folders too. They
/// still propose one type.
pub fn tell_apart(mut tables: Vec<(&Path, &mut Table)>) -> Result<(), TableError> {
    let names: Vec<String> = tables.iter().map(|(_, table)| table.name.clone()).collect();
    let mut origins = HashMap::new();
    for (path, table) in &mut tables {
        if names.iter().filter(|name| **name == table.name).count() > 1 {
            let folder = path.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy();
            table.name = format!("{}.{}", heading::field_name(&folder), table.name);
        }
        if let Some(other) = origins.insert(table.name.clone(), table.origin.clone()) {
            return Err(table.refuse(format!("{other} is a table of the same name; rename one, or import them apart")));
        }
    }
    Ok(())
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

impl Table {
    pub fn rename(&mut self, name: &str) {
        self.name = heading::field_name(name);
    }

    pub fn has_rows(&self) -> bool {
        !self.rows.is_empty()
    }

    fn column(&self, column: usize) -> impl Iterator<Item = &Cell> + Clone {
        self.rows.iter().map(move |row| row.cell(column))
    }

    fn refuse(&self, problem: String) -> TableError {
        TableError::new(&self.origin, problem)
    }

    /// `row 7, column 3 (city)`
    fn place(&self, row: &Row, column: usize) -> String {
        format!("row {}, column {} ({})", row.number, column + 1, self.headers[column])
    }
}

impl Row {
    fn cell(&self, column: usize) -> &Cell {
        self.cells.get(column).unwrap_or(&Cell::Empty)
    }
}

impl Cell {
    fn from_text(text: &str) -> Self {
        let is_letter = |c: char| c.is_alphabetic() && !matches!(c, '年' | '月' | '日');
        match text.trim() {
            "" => Self::Empty,
            // A number or date that was typed through a Chinese or Japanese input method.
            text if text.contains(|c| ('０'..='９').contains(&c)) && !text.contains(is_letter) => {
                Self::Text(text.chars().map(narrow).collect())
            }
            text => Self::Text(text.replace("\r\n", "\n")),
        }
    }

    /// The cell's one value, unless it is empty or holds a database's word for empty.
    fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) if matches!(text.as_str(), "NULL" | "null" | "\\N" | "#N/A") => None,
            Self::Text(text) | Self::Typed(_, text) => Some(text),
            Self::Empty | Self::List(_) => None,
        }
    }
}

/// The ASCII character for a full-width one.
fn narrow(c: char) -> char {
    ('！'..='～').zip('!'..='~').find(|(wide, _)| *wide == c).map_or(c, |(_, narrow)| narrow)
}

impl TableError {
    fn new(origin: &str, problem: String) -> Self {
        Self { origin: origin.to_owned(), problems: vec![problem] }
    }

    fn unless_none(origin: &str, problems: Vec<String>) -> Result<(), Self> {
        if problems.is_empty() { Ok(()) } else { Err(Self { origin: origin.to_owned(), problems }) }
    }
}

impl fmt::Display for TableError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let [only] = &self.problems[..] {
            return write!(f, "{}: {only}", self.origin);
        }
        write!(f, "{} has {} problems:", self.origin, self.problems.len())?;
        self.problems.iter().take(LISTED_PROBLEMS).try_for_each(|problem| write!(f, "\n  {problem}"))?;
        match self.problems.len().saturating_sub(LISTED_PROBLEMS) {
            0 => Ok(()),
            more => write!(f, "\n  and {more} more"),
        }
    }
}
