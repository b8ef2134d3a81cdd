//! Finds the table in a grid of cells: past the title, without empty rows and columns, and with no ragged row.

use std::collections::{BTreeMap, BTreeSet};

use stemma_knowledge::MAX_FIELDS;

use super::heading::{self, VOCABULARY};
use super::{Cell, MAX_CELLS, Row, Table, TableError};

/// Enough rows to see past any title and tell the table's shape.
pub(super) const SAMPLED_ROWS: usize = 100;

pub(super) fn into_table(mut rows: Vec<Row>, name: &str, origin: &str) -> Result<Table, TableError> {
    rows.retain(|row| filled(row) > 0 && !is_rule(row));
    let Some(start) = header_position(&rows) else {
        return Err(TableError::new(origin, "the file is empty, or has no header row".into()));
    };
    let mut notes = Vec::new();
    let mut rows = rows.split_off(start);
    let header = rows.remove(0);
    if start > 0 {
        notes.push(format!("took row {} for the header, and left out the title above it", header.number));
    }
    rows.retain(|row| row.cells != header.cells);
    if let Some(total) = rows.pop_if(|row| is_total(row)) {
        notes.push(format!("left out row {}, a total", total.number));
    }
    TableError::unless_none(origin, ragged(&header, &rows))?;

    let width = rows.iter().chain([&header]).map(|row| row.cells.len()).max().unwrap_or(0);
    let is_used = |column: &usize| rows.iter().chain([&header]).any(|row| *row.cell(*column) != Cell::Empty);
    let used: Vec<usize> = (0..width).filter(is_used).collect();
    let headers = headers(&header, &used).map_err(|problem| TableError::new(origin, problem))?;
    if used.len() < width {
        for row in &mut rows {
            row.cells = used.iter().map(|column| row.cell(*column).clone()).collect();
        }
    }
    for (column, header) in headers.iter().enumerate() {
        if heading::is_identifier(&heading::field_name(header)) {
            restore_whole_codes(&mut rows, column);
        }
    }
    Ok(Table { name: name.to_owned(), origin: origin.to_owned(), notes, headers, rows, point_is_decimal: true })
}

/// A data frame writes every identifier as `12.0` once one is missing, and links to `12` would lead nowhere.
fn restore_whole_codes(rows: &mut [Row], column: usize) {
    let whole = |cell: &Cell| Some(cell.text()?.strip_suffix(".0")?.parse::<u64>().ok()?.to_string());
    if rows.iter().map(|row| row.cell(column)).all(|cell| cell.text().is_none() || whole(cell).is_some()) {
        for cell in rows.iter_mut().filter_map(|row| row.cells.get_mut(column)) {
            *cell = whole(cell).map_or(Cell::Empty, Cell::Text);
        }
    }
}

/// How often the commonest number occurs, and that number.
pub(super) fn commonest(numbers: impl Iterator<Item = usize>) -> Option<(usize, usize)> {
    let mut counts = BTreeMap::new();
    numbers.for_each(|number| *counts.entry(number).or_insert(0) += 1);
    counts.into_iter().map(|(number, count)| (count, number)).max()
}

pub(super) fn too_large(origin: &str) -> TableError {
    TableError::new(origin, format!("a table has at most {MAX_CELLS} cells and {MAX_FIELDS} columns; split the file"))
}

fn filled(row: &Row) -> usize {
    row.cells.iter().filter(|cell| **cell != Cell::Empty).count()
}

/// A row of dashes, such as a database's client draws under the header.
fn is_rule(row: &Row) -> bool {
    let is_dashes =
        |cell: &Cell| *cell == Cell::Empty || cell.text().is_some_and(|text| text.chars().all(|c| c == '-'));
    row.cells.len() > 1 && row.cells.iter().all(is_dashes)
}

fn first_text(row: &Row) -> &str {
    row.cells.iter().find_map(Cell::text).unwrap_or_default()
}

fn header_position(rows: &[Row]) -> Option<usize> {
    let sample = &rows[..rows.len().min(SAMPLED_ROWS)];
    let usual = commonest(sample.iter().map(|row| row.cells.len()).filter(|width| *width > 1));
    let width = sample.iter().map(filled).max()?.min(usual.map_or(1, |(_, width)| width));
    let is_title = |at: usize| {
        let row = &rows[at];
        let stands_apart = rows.get(at + 1).is_some_and(|next| next.number > row.number + 1);
        let is_remark = first_text(row).starts_with('#');
        filled(row) * 2 <= width
            || (filled(row) < width && (stands_apart || is_remark))
            || (filled(row) <= 2 && first_text(row).ends_with([':', '：']))
    };
    (0..sample.len()).find(|at| !is_title(*at))
}

/// A last row that starts with "Total" and has only numbers and gaps after it.
fn is_total(row: &Row) -> bool {
    let mut texts = row.cells.iter().filter_map(Cell::text);
    texts.next().is_some_and(|text| VOCABULARY.totals.contains(&heading::field_name(text)))
        && texts.all(|text| !text.contains(char::is_alphabetic))
}

fn ragged(header: &Row, rows: &[Row]) -> Vec<String> {
    let named = header.cells.iter().rposition(|cell| *cell != Cell::Empty).map_or(0, |last| last + 1);
    // A separator that ends every row is harmless. In only some rows, it is what an unquoted separator looks like.
    let shared = rows.first().map(|first| first.cells.len()).filter(|width| {
        let is_padded = |row: &Row| row.cells.iter().skip(named).all(|cell| *cell == Cell::Empty);
        *width >= named && rows.iter().all(|row| row.cells.len() == *width && is_padded(row))
    });
    let width = shared.unwrap_or(header.cells.len());
    let problem = |row: &Row| {
        let (number, cells) = (row.number, row.cells.len());
        if cells < width {
            return format!("row {number}, column {}: the row ends after {cells} of its {width} cells", cells + 1);
        }
        let advice = "put quotes around the cell that holds a separator";
        format!("row {number}, column {}: {cells} cells under a header of {width}; {advice}", width + 1)
    };
    rows.iter().filter(|row| row.cells.len() != width).map(problem).collect()
}

fn headers(header: &Row, used: &[usize]) -> Result<Vec<String>, String> {
    let number = header.number;
    if used.len() > MAX_FIELDS {
        return Err(format!("row {number}: a table has at most {MAX_FIELDS} columns"));
    }
    let first = first_text(header);
    if first.contains(|c: char| c.is_ascii_digit()) && !first.contains(char::is_alphabetic) {
        return Err(format!("row {number} starts with the value {first:?}; add a header row that names the columns"));
    }
    let mut seen = BTreeSet::new();
    let name = |column: &usize| match header.cell(*column) {
        Cell::Text(name) | Cell::Typed(_, name) if seen.insert(name.clone()) => Ok(name.clone()),
        Cell::Text(name) | Cell::Typed(_, name) => {
            Err(format!("row {number}, column {}: a second column is headed {name:?}; rename one", column + 1))
        }
        // Data frames write their row labels first, under no header.
        _ if *column == 0 => Ok("row".to_owned()),
        _ => Err(format!("row {number}, column {}: the column has values but no header", column + 1)),
    };
    used.iter().map(name).collect()
}
