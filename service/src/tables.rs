//! Importing tables as entities, and exporting a type as CSV.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use stemma_graph::{Draft, Error, Result, Scope, System};
use stemma_knowledge::prelude::*;
use stemma_knowledge::{EntityType, NewTable, TableOutcome, to_csv};
use utoipa::ToSchema;

use super::door::Overseer;
use super::entities::{ListQuery, TypeBatch};
use super::{Call, Caller, Service};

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

impl Service {
    pub fn import_tables(&self, caller: &Caller, batch: TableBatch) -> Result<TableOutcomes> {
        caller.require(Scope::Ingest)?;
        let (types, mut names) = (TypeBatch { types: batch.types }, BTreeSet::new());
        if let Some(table) = batch.tables.iter().find(|table| !names.insert(&table.name)) {
            return Err(Error::Invalid(format!("tables: two are named `{}`", table.name)));
        }
        self.store.write_or_rehearse(batch.dry_run, |draft| {
            let system = self.system_for(caller, Overseer::Connector, draft)?;
            if !types.types.is_empty() {
                types.define(draft, system, caller)?;
            }
            let import = |table: &NewTable| {
                import_table(draft, system, caller, table)
                    .map_err(|error| error.at(format_args!("table `{}`", table.name)))
            };
            let mut outcomes = TableOutcomes { tables: batch.tables.iter().map(import).collect::<Result<_>>()? };
            let view = draft.unfiltered(system);
            for (table, outcome) in batch.tables.iter().zip(&mut outcomes.tables) {
                if let Some(source) = &outcome.source {
                    outcome.unknown_targets = view.unknown_targets(system, table, source)?;
                }
            }
            Ok(outcomes)
        })
    }

    /// The selected entities as CSV, with a column for each field.
    pub fn export_entities(&self, call: &Call, query: &ListQuery) -> Result<Vec<u8>> {
        if query.cursor.is_some() || query.limit.is_some() {
            return Err(Error::Invalid("an export is not paged, so it takes no `cursor` or `limit`".into()));
        }
        let (selection, when) = query.selection();
        self.read(call, "export_entities", |view| to_csv(view, selection, when))
    }
}

fn import_table(draft: &mut Draft, system: &System, caller: &Caller, table: &NewTable) -> Result<TableOutcome> {
    let view = draft.unfiltered(system);
    // An admin could name themselves a writer anyway.
    if let Some(principal) = caller.principal.filter(|_| !caller.has(Scope::Admin)) {
        view.writable_type(&table.type_name, principal)?;
    }
    drop(view);
    draft.import_table(system, table, caller.principal)
}
