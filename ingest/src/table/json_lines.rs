//! JSON Lines: an object on each line, whose keys are the columns.

use std::collections::{BTreeMap, HashMap};

use serde_json::value::RawValue;
use stemma_knowledge::{FieldKind, MAX_FIELDS};

use super::{Cell, MAX_CELLS, Row, Table, TableError, grid};

pub(super) fn read(text: &str, name: &str, origin: &str) -> Result<Table, TableError> {
    if text.trim_start().starts_with('[') {
        return Err(TableError::new(origin, "the file is a JSON array; write one object on each line".into()));
    }
    let (mut headers, mut columns) = (Vec::new(), HashMap::new());
    let (mut rows, mut problems) = (Vec::new(), Vec::new());
    let lines = text.split(if text.trim_end().contains('\n') { '\n' } else { '\r' });
    for (number, line) in (1..).zip(lines).filter(|(_, line)| !line.trim().is_empty()) {
        // Raw values keep every digit of a number, and their addresses give the order of the keys.
        let mut members: Vec<(String, &RawValue)> = match serde_json::from_str::<BTreeMap<_, _>>(line) {
            Ok(object) => object.into_iter().collect(),
            Err(error) => {
                problems.push(format!("row {number}, column {}: the line is not one JSON object", error.column()));
                continue;
            }
        };
        members.sort_by_key(|(_, raw)| raw.get().as_ptr());
        let mut cells = vec![Cell::Empty; headers.len()];
        for (key, raw) in members {
            let column = *columns.entry(key).or_insert_with_key(|key: &String| {
                headers.push(key.clone());
                cells.push(Cell::Empty);
                headers.len() - 1
            });
            cells[column] = cell(raw.get());
        }
        if headers.len() > MAX_FIELDS || rows.len() * headers.len() > MAX_CELLS {
            return Err(grid::too_large(origin));
        }
        if cells.iter().any(|cell| *cell != Cell::Empty) {
            rows.push(Row { number, cells });
        }
    }
    TableError::unless_none(origin, problems)?;
    if headers.is_empty() {
        return Err(TableError::new(origin, "the file is empty".into()));
    }
    Ok(Table { name: name.into(), origin: origin.into(), notes: Vec::new(), headers, rows, point_is_decimal: true })
}

/// The items of a JSON array, as text.
pub(super) fn items(json: &str) -> Option<Vec<String>> {
    let items: Vec<&RawValue> = serde_json::from_str(json).ok()?;
    Some(items.iter().filter_map(|item| scalar(item.get()).text().map(str::to_owned)).collect())
}

fn cell(json: &str) -> Cell {
    if json.starts_with('[') { items(json).map_or(Cell::Empty, Cell::List) } else { scalar(json) }
}

/// An object, or an array within an array, is kept as its JSON text.
fn scalar(json: &str) -> Cell {
    match json.as_bytes().first() {
        None | Some(b'n') => Cell::Empty,
        Some(b'"') => Cell::from_text(&serde_json::from_str::<String>(json).unwrap_or_else(|_| json.into())),
        Some(b't' | b'f') => Cell::Typed(FieldKind::Boolean, json.into()),
        Some(b'{' | b'[') => Cell::Typed(FieldKind::Text, json.into()),
        Some(_) if json.parse::<i64>().is_ok() => Cell::Typed(FieldKind::Integer, json.into()),
        Some(_) => Cell::Typed(FieldKind::Decimal, json.into()),
    }
}
