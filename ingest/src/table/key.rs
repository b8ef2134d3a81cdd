//! Picks the columns that identify a row.

use std::collections::HashSet;

use stemma_knowledge::FieldKind;

use super::{Cell, Table, heading};

/// A longer key than this is a sign that the table has none.
const MAX_GUESSED_PARTS: usize = 4;

/// The columns of the likeliest key, and whether their headers say so or only their values do.
pub(super) fn find(
    table: &Table,
    type_name: &str,
    fields: &[String],
    kinds: &[FieldKind],
) -> Option<(Vec<usize>, bool)> {
    let own = |column: usize| {
        let field = &fields[column];
        let is_type = heading::letters(field) == heading::letters(type_name) && heading::is_identifier(field);
        let rank = heading::identifies(field, type_name).or_else(|| heading::identifies(field, ""));
        Some((rank.or(is_type.then_some(0))?, column))
    };
    let mut own: Vec<(usize, usize)> = (0..fields.len()).filter_map(own).collect();
    own.sort_unstable();
    if let Some(&(_, column)) = own.iter().find(|(_, column)| is_unique(table, &[*column])) {
        return Some((vec![column], true));
    }
    // A repeat under `id` or `shop_id` is a mistake to report, where a repeated `sku` may be part of a longer key.
    if let Some(&(0, column)) = own.first() {
        return Some((vec![column], true));
    }
    let usable = |column: &usize| {
        !matches!(kinds[*column], FieldKind::Decimal | FieldKind::Boolean)
            && table.column(*column).all(|cell| cell.text().is_some())
    };
    let usable: Vec<usize> = (0..fields.len()).filter(usable).collect();
    let identifiers: Vec<usize> = usable.iter().copied().filter(|at| heading::is_identifier(&fields[*at])).collect();
    // A table that starts with a link joins two things, even while each link happens to occur once.
    let starts_with_link = identifiers.len() > 1 && kinds[identifiers[0]] == FieldKind::Link;
    // One that differs wherever it is filled is the key, and its gaps are mistakes to report.
    let is_distinct = |column: &usize| {
        let (mut seen, mut texts) = (HashSet::new(), table.column(*column).filter_map(Cell::text));
        texts.all(|text| seen.insert(text)) && seen.len() * 2 > table.rows.len()
    };
    let mut unlinked =
        (0..fields.len()).filter(|at| heading::is_identifier(&fields[*at]) && kinds[*at] != FieldKind::Link);
    if let Some(column) = unlinked.find(is_distinct).filter(|_| !starts_with_link) {
        // Among several, only their order has decided.
        return Some((vec![column], !unlinked.any(|other| is_distinct(&other))));
    }
    let shortest = |columns: &[usize], least: usize| {
        let mut prefixes = (least..=MAX_GUESSED_PARTS.min(columns.len())).map(|parts| &columns[..parts]);
        prefixes.find(|key| is_unique(table, key)).map(<[usize]>::to_vec)
    };
    let by_header = shortest(&identifiers, if starts_with_link { 2 } else { 1 }).map(|key| (key, true));
    by_header.or_else(|| Some((shortest(&usable, 1)?, false)))
}

/// Whether the columns are filled in every row and tell apart all rows that differ.
fn is_unique(table: &Table, columns: &[usize]) -> bool {
    let (mut rows, mut keys) = (HashSet::new(), HashSet::new());
    table.rows.iter().all(|row| {
        let key: Option<Vec<&str>> = columns.iter().map(|column| row.cell(*column).text()).collect();
        !rows.insert(&row.cells) || key.is_some_and(|key| keys.insert(key))
    })
}
