//! Entities as CSV, in the form that an import reads.

use std::borrow::Cow;

use stemma_graph::{Error, Result, Value, View};

use crate::prelude::*;
use crate::{Field, Selection, When, could_be_formula};

/// Without it, Excel reads UTF-8 as a legacy code page.
const BYTE_ORDER_MARK: &str = "\u{feff}";

/// The selected entities, with a column for each field.
pub fn to_csv(view: &View, selection: Selection, when: When) -> Result<Vec<u8>> {
    let definition = view.known_type(selection.type_name)?;
    let columns = definition.columns();
    let fields: Vec<&Field> = columns.iter().filter_map(|name| definition.fields.get(*name)).collect();
    let failed = |error: csv::Error| Error::Storage(error.to_string());
    let mut csv = csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(Vec::from(BYTE_ORDER_MARK));
    csv.write_record(&columns).map_err(failed)?;
    view.at(when).each_row(selection, |row| {
        csv.write_record(fields.iter().zip(row).map(|(field, values)| cell(field, values))).map_err(failed)
    })?;
    csv.into_inner().map_err(|error| error.into_error().into())
}

/// A list is written as JSON, and a link as its target's key, which is how an import reads them.
fn cell(field: &Field, values: &[Value]) -> String {
    let text = match values {
        [] => Cow::Borrowed(""),
        _ if field.many => field.show(values).to_string().into(),
        [Value::Text(text), ..] => Cow::Borrowed(&**text),
        [Value::Link(target), ..] => target.key().into(),
        [other, ..] => return other.to_string(),
    };
    // A spreadsheet that splits at semicolons ignores our quotes, and so starts a cell after each, and on each line.
    let guard = |part: &str| if could_be_formula(part) { format!("'{part}") } else { part.to_owned() };
    text.split_inclusive([';', '\n']).map(guard).collect()
}
