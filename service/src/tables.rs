//! Importing tables as entities, and exporting a type as CSV.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use stemma_graph::entities::{EntityType, Field, NewTable, Selection, TableOutcome, Value, could_be_formula};
use stemma_graph::fact::When;
use stemma_graph::{Draft, Error, Result, Scope, View};
use utoipa::ToSchema;

use super::entities::{ListQuery, TypeBatch};
use super::oversight::Overseer;
use super::{Call, Caller, Service};

/// Without it, Excel reads UTF-8 as a legacy code page.
const BYTE_ORDER_MARK: &str = "\u{feff}";

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TableBatch {
    /// Types to declare first. Needs the scope `admin`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub types: BTreeMap<String, EntityType>,
    /// Imported in order, and all or none.
    pub tables: Vec<NewTable>,
    /// Report what would be stored, and store nothing.
    #[serde(default)]
    pub dry_run: bool,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct TableOutcomes {
    pub tables: Vec<TableOutcome>,
}

/// Why a write is rolled back.
enum Unwritten {
    DryRun(TableOutcomes),
    Failed(Error),
}

impl From<Error> for Unwritten {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl Service {
    pub fn import_tables(&self, caller: &Caller, batch: TableBatch) -> Result<TableOutcomes> {
        caller.require(Scope::Ingest)?;
        let (types, mut names) = (TypeBatch { types: batch.types }, BTreeSet::new());
        if let Some(table) = batch.tables.iter().find(|table| !names.insert(&table.name)) {
            return Err(Error::Invalid(format!("tables: two are named `{}`", table.name)));
        }
        let written = self.store.write(|draft| {
            if !types.types.is_empty() {
                types.define(draft, caller)?;
            }
            let import = |table: &NewTable| {
                self.import_table(draft, caller, table)
                    .map_err(|error| error.at(format_args!("table `{}`", table.name)))
            };
            let mut outcomes = TableOutcomes { tables: batch.tables.iter().map(import).collect::<Result<_>>()? };
            let view = self.oversee(caller, Overseer::Connector, draft)?;
            for (table, outcome) in batch.tables.iter().zip(&mut outcomes.tables) {
                if let Some(source) = &outcome.source {
                    outcome.unknown_targets = view.unknown_targets(table, source)?;
                }
            }
            if batch.dry_run { Err(Unwritten::DryRun(outcomes)) } else { Ok(outcomes) }
        });
        match written {
            Ok(outcomes) | Err(Unwritten::DryRun(outcomes)) => Ok(outcomes),
            Err(Unwritten::Failed(error)) => Err(error),
        }
    }

    /// The selected entities as CSV, with a column for each field.
    pub fn export_entities(&self, call: &Call, query: &ListQuery) -> Result<Vec<u8>> {
        if query.cursor.is_some() || query.limit.is_some() {
            return Err(Error::Invalid("an export is not paged, so it takes no `cursor` or `limit`".into()));
        }
        let (selection, when) = query.selection();
        self.read(call, "export_entities", |view| to_csv(view, selection, when))
    }

    fn import_table(&self, draft: &mut Draft, caller: &Caller, table: &NewTable) -> Result<TableOutcome> {
        let view = self.oversee(caller, Overseer::Connector, draft)?;
        // An admin could name themselves a writer anyway.
        if let Some(principal) = caller.principal.filter(|_| !caller.has(Scope::Admin)) {
            view.writable_type(&table.type_name, principal)?;
        }
        drop(view);
        draft.import_table(table, caller.principal)
    }
}

pub(crate) fn to_csv(view: &View, selection: Selection, when: When) -> Result<Vec<u8>> {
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
