//! The rows and columns that a sheet's author has hidden (ECMA-376, part 1, 18.3.1.13 and 18.3.1.73).

use std::collections::BTreeSet;

use crate::Fault;
use crate::document::office::{Element, Package};

/// Excel's last column, XFD.
const MOST_COLUMNS: usize = 16_384;

/// Both count from 1.
#[derive(Default)]
pub(super) struct Hidden {
    rows: BTreeSet<usize>,
    columns: BTreeSet<usize>,
}

impl Hidden {
    pub fn of(workbook: &[u8], sheet: &str) -> Result<Self, Fault> {
        let mut package = Package::open(workbook)?;
        let (name, main) = package.main("workbook")?;
        let id = main
            .all("sheet")
            .into_iter()
            .find(|it| it.attribute("name") == Some(sheet))
            .and_then(|it| it.attribute("id"));
        let link = package.relationships(&name)?.into_iter().find(|link| Some(link.id.as_str()) == id);
        let part = link.ok_or_else(|| Fault::malformed(format!("the sheet {sheet:?} is missing")))?.part;

        let (mut hidden, mut row) = (Self::default(), 0_usize);
        package.scan(&part, &["row", "col"], |element| {
            let number = |name| element.attribute(name)?.parse::<usize>().ok();
            if element.name == "row" {
                row = number("r").unwrap_or(row.saturating_add(1));
                hidden.rows.extend(is_hidden(&element, "ht").then_some(row));
            } else if is_hidden(&element, "width") {
                hidden
                    .columns
                    .extend(number("min").unwrap_or(1)..=number("max").unwrap_or(MOST_COLUMNS).min(MOST_COLUMNS));
            }
        })?;
        Ok(hidden)
    }

    pub fn covers(&self, row: usize, column: usize) -> bool {
        self.rows.contains(&row) || self.columns.contains(&column)
    }
}

/// By a command, a filter or a collapsed group, or by dragging its `size` to nothing.
fn is_hidden(element: &Element, size: &str) -> bool {
    matches!(element.attribute("hidden"), Some("1" | "true"))
        || element.attribute(size).is_some_and(|it| it.parse() == Ok(0.0))
}
