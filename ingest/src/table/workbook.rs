//! Excel workbooks. Cells are streamed, since a sheet's declared size can be far larger than its content.

use std::io::Cursor;

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx, XlsxError};
use chrono::NaiveTime;
use rust_decimal::Decimal;
use stemma_knowledge::FieldKind;

use super::heading::{self, VOCABULARY};
use super::hidden::Hidden;
use super::{Cell, MAX_CELLS, MAX_FILE_BYTES, Row, Table, TableError, grid};

/// A workbook's XML is several times the size of the same table as CSV.
const MAX_UNPACKED_BYTES: u128 = 8 * MAX_FILE_BYTES as u128;

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

pub(super) fn read(bytes: &[u8], name: &str, origin: &str) -> Result<Vec<Table>, TableError> {
    let unreadable = |error: XlsxError| TableError::new(origin, format!("not a readable XLSX workbook: {error}"));
    let unpacked = zip::ZipArchive::new(Cursor::new(bytes)).ok().and_then(|archive| archive.decompressed_size());
    if unpacked.is_some_and(|size| size > MAX_UNPACKED_BYTES) {
        return Err(grid::too_large(origin));
    }
    let mut workbook = Workbook::new(Cursor::new(bytes)).map_err(unreadable)?;
    let (mut sheets, mut room) = (Vec::new(), MAX_CELLS);
    for sheet in workbook.sheets_metadata().to_vec() {
        if sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible {
            let hidden = Hidden::of(bytes, &sheet.name).map_err(|fault| TableError::new(origin, fault.to_string()))?;
            let shown = shown(&mut workbook, &sheet.name, &hidden, &mut room).map_err(unreadable)?;
            sheets.push((sheet.name, shown.ok_or_else(|| grid::too_large(origin))?));
        }
    }
    sheets.retain(|(_, shown)| !shown.rows.is_empty());
    if sheets.len() <= 1 {
        return Ok(vec![sheets.pop().unwrap_or_default().1.into_table(name, origin)?]);
    }
    let table = |(sheet, shown): (String, Shown)| {
        let own = heading::field_name(&sheet);
        let is_unnamed = VOCABULARY.sheets.contains(own.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_'));
        let name = if is_unnamed { heading::field_name(&format!("{name}_{own}")) } else { own };
        shown.into_table(&name, &format!("{origin}, sheet {sheet:?}"))
    };
    sheets.into_iter().map(table).collect()
}

/// What someone who opens a sheet sees.
#[derive(Default)]
struct Shown {
    /// All of one width.
    rows: Vec<Row>,
    hidden_cells: usize,
}

impl Shown {
    fn into_table(self, name: &str, origin: &str) -> Result<Table, TableError> {
        let mut table = grid::into_table(self.rows, name, origin)?;
        let note = format!("left out the cells of hidden rows and columns ({})", self.hidden_cells);
        table.notes.extend((self.hidden_cells > 0).then_some(note));
        Ok(table)
    }
}

/// `None` if it needs more than `room` cells.
fn shown(workbook: &mut Workbook, sheet: &str, hidden: &Hidden, room: &mut usize) -> Result<Option<Shown>, XlsxError> {
    let mut reader = workbook.worksheet_cells_reader(sheet)?;
    let (mut rows, mut width, mut hidden_cells) = (Vec::<Row>::new(), 0, 0);
    while let Some((found, style)) = reader.next_cell_with_style_id()? {
        let format = reader.styles().get(style).and_then(|style| style.number_format.as_ref());
        let cell = cell(found.get_value(), format.map_or("", |format| &format.format_code));
        if cell == Cell::Empty {
            continue;
        }
        let (number, column) = (found.get_position().0 as usize + 1, found.get_position().1 as usize);
        if hidden.covers(number, column + 1) {
            hidden_cells += 1;
            continue;
        }
        if rows.last().is_none_or(|row| row.number != number) {
            rows.push(Row { number, cells: Vec::new() });
        }
        width = width.max(column + 1);
        if rows.len().saturating_mul(width) > *room {
            return Ok(None);
        }
        if let Some(row) = rows.last_mut() {
            row.cells.resize(width, Cell::Empty);
            row.cells[column] = cell;
        }
    }
    rows.iter_mut().for_each(|row| row.cells.resize(width, Cell::Empty));
    *room -= rows.len() * width;
    Ok(Some(Shown { rows, hidden_cells }))
}

fn cell(data: &DataRef, format: &str) -> Cell {
    match data {
        DataRef::Empty => Cell::Empty,
        DataRef::Int(whole) => number(*whole as f64, format),
        DataRef::Float(float) => number(*float, format),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => Cell::from_text(text),
        DataRef::SharedString(text) => Cell::from_text(text),
        DataRef::Bool(truth) => Cell::Typed(FieldKind::Boolean, truth.to_string()),
        // Spelled out like any other date, since a workbook's times carry no offset either.
        DataRef::DateTime(serial) => match serial.as_datetime().filter(|_| serial.is_datetime()) {
            Some(time) if serial.as_f64() < 1.0 => Cell::Text(time.time().to_string()),
            Some(time) if time.time() == NaiveTime::MIN => Cell::Text(time.date().to_string()),
            Some(time) => Cell::Text(time.to_string()),
            None => number(serial.as_f64(), ""),
        },
        DataRef::Error(error) => Cell::Text(error.to_string()),
    }
}

fn number(float: f64, format: &str) -> Cell {
    // A format of zeros alone is how a sheet shows the leading zeros of a code.
    if format.len() > 1 && format.bytes().all(|byte| byte == b'0') && float.fract() == 0.0 {
        return Cell::Text(format!("{float:0width$}", width = format.len()));
    }
    // Excel shows 15 significant digits; the rest is binary noise.
    match Decimal::from_scientific(&format!("{float:.14e}")).map(|exact| exact.normalize()) {
        Ok(exact) if exact.is_integer() => Cell::Typed(FieldKind::Integer, exact.to_string()),
        Ok(exact) => Cell::Typed(FieldKind::Decimal, exact.to_string()),
        Err(_) => Cell::Typed(FieldKind::Decimal, format!("{float:e}")),
    }
}
