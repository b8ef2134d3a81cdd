//! CSV and its relatives, with any of the usual separators.

use std::borrow::Cow;

use csv::{ReaderBuilder, StringRecord};
use stemma_knowledge::could_be_formula;

use super::grid::{self, SAMPLED_ROWS};
use super::{Cell, MAX_CELLS, Row, Table, TableError};

/// Of separators that fit equally well, the last wins.
const SEPARATORS: [u8; 4] = *b"|,;\t";

pub(super) fn read(text: &str, name: &str, origin: &str) -> Result<Table, TableError> {
    // Excel's own convention: a first line such as `sep=;`.
    let declared = text.lines().next().and_then(|line| line.strip_prefix("sep=")?.bytes().next());
    let separator = declared.filter(u8::is_ascii).unwrap_or_else(|| likeliest_separator(text));
    let mut reader = reader(text, separator);
    let (mut record, mut rows, mut cells) = (StringRecord::new(), Vec::new(), 0);
    let (mut start, mut line) = (0, 1);
    while reader.read_record(&mut record).map_err(|error| TableError::new(origin, error.to_string()))? {
        let end = reader.position().byte() as usize;
        let raw = text.get(start..end).unwrap_or_default();
        // The parser passes over blank lines without counting them.
        let own = raw.trim_start_matches(['\r', '\n']);
        let number = line + line_ends(text, start, end - own.len());
        if own.matches('"').count() % 2 == 1 && record.iter().any(|cell| cell.contains(['\n', '\r'])) {
            return Err(TableError::new(origin, format!("row {number}: a quote is opened and never closed")));
        }
        cells += record.len();
        if cells > MAX_CELLS {
            return Err(grid::too_large(origin));
        }
        if declared.is_none() || start > 0 {
            rows.push(Row { number, cells: record.iter().map(|cell| Cell::from_text(&unguarded(cell))).collect() });
        }
        (start, line) = (end, line + line_ends(text, start, end));
    }
    let table = grid::into_table(rows, name, origin)?;
    Ok(Table { point_is_decimal: separator == b',', ..table })
}

fn reader(text: &str, separator: u8) -> csv::Reader<&[u8]> {
    ReaderBuilder::new().has_headers(false).flexible(true).delimiter(separator).from_reader(text.as_bytes())
}

/// The separator that cuts the most rows into the same number of cells.
fn likeliest_separator(text: &str) -> u8 {
    let fit = |separator: &u8| {
        let records = reader(text, *separator).into_byte_records().take(SAMPLED_ROWS).flatten();
        grid::commonest(records.map(|record| record.len()).filter(|width| *width > 1))
    };
    SEPARATORS.into_iter().filter(|separator| fit(separator).is_some()).max_by_key(fit).unwrap_or(b',')
}

fn line_ends(text: &str, from: usize, to: usize) -> usize {
    let bytes = text.as_bytes();
    (from..to).filter(|&at| bytes[at] == b'\n' || (bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n'))).count()
}

/// Undoes the two ways in which exports keep a spreadsheet from reading text as a formula or a number.
fn unguarded(cell: &str) -> Cow<'_, str> {
    let code = cell.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"')).filter(|code| !code.contains('"'));
    if code.is_some() || !cell.contains('\'') {
        return code.unwrap_or(cell).into();
    }
    let parts = cell
        .split_inclusive([';', '\n'])
        .map(|part| part.strip_prefix('\'').filter(|rest| could_be_formula(rest)).unwrap_or(part));
    parts.collect::<String>().into()
}
