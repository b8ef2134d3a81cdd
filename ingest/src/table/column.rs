//! What kind of values a column holds, and how its numbers and dates are spelled.
//!
//! `1.234` and `01/02/2026` each have two readings. The other cells of the column decide, then those of the table, and
//! failing both the user must: nothing is guessed.

use std::collections::BTreeSet;

use chrono::{FixedOffset, Offset, Utc};
use stemma_graph::Value;
use stemma_knowledge::{Field, FieldKind};
use stemma_text::dates::{DateOrder, Moment};

use super::grid::SAMPLED_ROWS;
use super::heading::{self, VOCABULARY};
use super::number::{self, CURRENCY_SIGNS, DecimalMark};
use super::{Cell, Table, json_lines};

/// What the user has said of the files' habits.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spelling {
    pub decimal: Option<DecimalMark>,
    pub dates: Option<DateOrder>,
    /// The offset of times that carry none. UTC if not given.
    pub offset: Option<FixedOffset>,
}

const MARKS: [DecimalMark; 2] = [DecimalMark::Point, DecimalMark::Comma];
const ORDERS: [DateOrder; 2] = [DateOrder::DayFirst, DateOrder::MonthFirst];

/// The kind that fits every cell of a column, with a note if a few odd cells alone make it text.
pub(super) fn kind(table: &Table, column: usize, field: &str) -> (FieldKind, Option<String>) {
    let values = || table.rows.iter().filter(|row| is_value(row.cell(column)));
    let mut kinds = values().map(|row| cell_kind(row.cell(column)));
    let signs: BTreeSet<&str> = spelled(table, column).flat_map(|text| text.matches(CURRENCY_SIGNS)).collect();
    let Some(first) = kinds.next().filter(|_| !heading::is_code(field) && signs.len() <= 1) else {
        return (FieldKind::Text, None);
    };
    if let Some(kind) = kinds.try_fold(first, wider) {
        return (kind, None);
    }
    let sample: Vec<FieldKind> = values().take(SAMPLED_ROWS).map(|row| cell_kind(row.cell(column))).collect();
    let fitting = |kind: FieldKind| sample.iter().filter(|other| wider(kind, **other).is_some()).count();
    let usual = [FieldKind::Decimal, FieldKind::Date, FieldKind::Boolean]
        .into_iter()
        .find(|&it| fitting(it) * 2 > sample.len());
    let odd = usual.and_then(|usual| values().find(|row| wider(usual, cell_kind(row.cell(column))).is_none()));
    let note = odd.map(|row| {
        let text = row.cell(column).text().unwrap_or_default();
        format!("{}: {text:?} makes the whole column text", table.place(row, column))
    });
    (FieldKind::Text, note)
}

/// Whether the column has a fraction under its own spelling: `1,200` does not make it decimal, nor does a data
/// frame's `12.0`.
pub(super) fn has_fraction(table: &Table, column: usize, spelling: Spelling) -> bool {
    let mark = spelling.decimal.unwrap_or(DecimalMark::Point);
    table.column(column).any(|cell| match cell {
        Cell::Text(text) => {
            number::plain(text, mark).is_some_and(|plain| plain.trim_end_matches(".0").contains(['.', 'e']))
        }
        Cell::Typed(kind, _) => *kind == FieldKind::Decimal,
        Cell::Empty | Cell::List(_) => false,
    })
}

/// Numbers of any sort count as decimals here, since telling them apart needs the decimal mark.
fn cell_kind(cell: &Cell) -> FieldKind {
    match cell {
        Cell::Typed(FieldKind::Integer, _) => FieldKind::Decimal,
        Cell::Typed(kind, _) => *kind,
        Cell::Text(text) if truth(text).is_some() => FieldKind::Boolean,
        Cell::Text(text) if !text.contains(|c: char| c.is_ascii_digit()) => FieldKind::Text,
        Cell::Text(text) if !number::is_code(text) && MARKS.iter().any(|mark| number::plain(text, *mark).is_some()) => {
            FieldKind::Decimal
        }
        Cell::Text(text) => match ORDERS.iter().find_map(|order| Moment::parse(text, *order)) {
            Some(moment) if moment.is_day() => FieldKind::Date,
            Some(_) => FieldKind::Time,
            None => FieldKind::Text,
        },
        Cell::Empty | Cell::List(_) => FieldKind::Text,
    }
}

fn wider(a: FieldKind, b: FieldKind) -> Option<FieldKind> {
    match (a, b) {
        (FieldKind::Date, FieldKind::Time) | (FieldKind::Time, FieldKind::Date) => Some(FieldKind::Time),
        _ => (a == b && a != FieldKind::Text).then_some(a),
    }
}

/// The spelling of each of `columns`: the user's word, else the column's own evidence, else the table's.
pub(super) fn spellings(table: &Table, columns: &[(usize, FieldKind)], given: Spelling) -> Vec<Spelling> {
    let own = |&(column, kind): &(usize, FieldKind)| match kind {
        FieldKind::Integer | FieldKind::Decimal => (evidence(table, column, MARKS, number::plain), None),
        FieldKind::Date | FieldKind::Time => (None, evidence(table, column, ORDERS, Moment::parse)),
        _ => (None, None),
    };
    let (marks, orders): (Vec<_>, Vec<_>) = columns.iter().map(own).unzip();
    let (mark, order) = (unanimous(&marks), unanimous(&orders));
    let spelling = |at: usize| {
        let has_no_comma = || table.point_is_decimal && !spelled(table, columns[at].0).any(|text| text.contains(','));
        let decimal = given.decimal.or(marks[at]).or(mark).or_else(|| has_no_comma().then_some(DecimalMark::Point));
        Spelling { decimal, dates: given.dates.or(orders[at]).or(order), ..given }
    };
    (0..columns.len()).map(spelling).collect()
}

/// The habit shown by the first cell that can be read in only one of two ways.
fn evidence<H: Copy, T>(table: &Table, column: usize, habits: [H; 2], read: fn(&str, H) -> Option<T>) -> Option<H> {
    let mut open = spelled(table, column).filter(|text| !text.bytes().all(|byte| byte.is_ascii_digit()));
    open.find_map(|text| match habits.map(|habit| read(text, habit).is_some()) {
        [true, false] => Some(habits[0]),
        [false, true] => Some(habits[1]),
        _ => None,
    })
}

fn unanimous<H: Copy + PartialEq>(habits: &[Option<H>]) -> Option<H> {
    let mut known = habits.iter().flatten();
    known.next().copied().filter(|first| known.all(|habit| habit == first))
}

fn spelled(table: &Table, column: usize) -> impl Iterator<Item = &str> {
    table.column(column).filter_map(|cell| if let Cell::Text(text) = cell { Some(text.as_str()) } else { None })
}

fn is_value(cell: &Cell) -> bool {
    cell.text().is_some_and(|text| !is_gap(text))
}

fn is_gap(text: &str) -> bool {
    VOCABULARY.gaps.iter().any(|gap| gap.eq_ignore_ascii_case(text))
}

fn truth(text: &str) -> Option<bool> {
    let is_among = |words: &BTreeSet<String>| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    if is_among(&VOCABULARY.yes) { Some(true) } else { is_among(&VOCABULARY.no).then_some(false) }
}

impl Spelling {
    /// A cell's values for a field: none if it is empty, and several only if the field is many-valued.
    pub(super) fn values(self, cell: &Cell, field: &Field) -> Result<Vec<Value>, String> {
        let all = |items: &[String]| items.iter().filter_map(|item| self.value(item, field).transpose()).collect();
        match (cell, cell.text()) {
            (Cell::List(items), _) if field.many || items.len() <= 1 => all(items),
            (Cell::List(_), _) => Err("a list, but the field is not many-valued".into()),
            (_, None) => Ok(Vec::new()),
            (Cell::Text(_), Some(text)) if field.many => {
                all(&json_lines::items(text).unwrap_or_else(|| text.split([';', '\n']).map(str::to_owned).collect()))
            }
            (Cell::Typed(FieldKind::Integer | FieldKind::Decimal, _), Some(text)) => {
                Ok(Vec::from_iter(Self { decimal: Some(DecimalMark::Point), ..self }.value(text, field)?))
            }
            (_, Some(text)) => Ok(Vec::from_iter(self.value(text, field)?)),
        }
    }

    fn value(self, text: &str, field: &Field) -> Result<Option<Value>, String> {
        let text = text.trim();
        let unreadable = || format!("expected {}, not {text:?}", field.expectation());
        let value = match field.kind {
            _ if text.is_empty() => return Ok(None),
            FieldKind::Text | FieldKind::Link | FieldKind::Principal | FieldKind::Enum => field.parse_text(text)?,
            _ if is_gap(text) => return Ok(None),
            FieldKind::Boolean => {
                let bit = || matches!(text, "0" | "1").then(|| text == "1");
                Value::Boolean(truth(text).or_else(bit).ok_or_else(unreadable)?)
            }
            FieldKind::Integer | FieldKind::Decimal => {
                let plain = settle(text, self.decimal, MARKS, number::plain, "--decimal point or --decimal comma")?;
                field.parse_text(&plain.ok_or_else(unreadable)?)?
            }
            FieldKind::Date | FieldKind::Time => {
                // `20260302` is taken for a date only where the field says that it is one.
                let is_compact = text.len() == 8 && text.bytes().all(|byte| byte.is_ascii_digit());
                let spread = is_compact.then(|| format!("{}-{}-{}", &text[..4], &text[4..6], &text[6..]));
                let option = "--dates day-first or --dates month-first";
                let moment = settle(spread.as_deref().unwrap_or(text), self.dates, ORDERS, Moment::parse, option)?;
                let moment = moment.ok_or_else(unreadable)?;
                if field.kind == FieldKind::Time {
                    let offset = moment.offset.or(self.offset).unwrap_or(Utc.fix());
                    let time = moment.date.and_time(moment.time).and_local_timezone(offset).single();
                    Value::Time(time.ok_or_else(unreadable)?.to_utc())
                } else if moment.time == chrono::NaiveTime::MIN {
                    Value::Date(moment.date)
                } else {
                    return Err(format!("{text:?} has a time of day, but the field holds dates"));
                }
            }
        };
        Ok(Some(value))
    }
}

/// Reads `text` under the known habit or, with none known, only if both habits agree.
fn settle<H: Copy, T: PartialEq>(
    text: &str,
    known: Option<H>,
    habits: [H; 2],
    read: fn(&str, H) -> Option<T>,
    option: &str,
) -> Result<Option<T>, String> {
    if let Some(value) = known.and_then(|habit| read(text, habit)) {
        return Ok(Some(value));
    }
    match habits.map(|habit| read(text, habit)) {
        [None, None] => Ok(None),
        _ if known.is_some() => Err(format!("{text:?} is spelled unlike the rest of its column")),
        [Some(one), Some(other)] if one != other => Err(format!(
            "{text:?} is ambiguous, and no other cell settles it; use `stemma tables import` with {option}"
        )),
        [one, other] => Ok(one.or(other)),
    }
}
