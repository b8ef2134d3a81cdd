//! From files to one atomic request, and its report.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use anyhow::{Result, bail};
use serde::Serialize;
use stemma_graph::Outcome;
use stemma_ingest::table::{self, KnownType, Mapping, Proposal, Table, TableError, Wishes};
use stemma_knowledge::{EntityType, NewTable, TableOutcome};
use stemma_service::entities::TypeCatalogue;
use stemma_service::tables::{TableBatch, TableOutcomes};

use crate::client::Client;
use crate::commands::entities::describe_type;
use crate::output::count;

type Catalogue = BTreeMap<String, KnownType>;
/// By table.
type Notes = BTreeMap<String, Vec<String>>;

/// A table file, and who may read it. With no readers, those of its last import.
pub struct FoundTable {
    pub path: PathBuf,
    pub readers: Vec<String>,
}

#[derive(Serialize)]
pub struct TableReport {
    #[serde(flatten)]
    outcome: TableOutcome,
    /// The type, if this import declared or changed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    declared: Option<EntityType>,
    /// What was guessed or left out.
    notes: Vec<String>,
}

/// Imports the tables that `stemma import` came across, under the types that are proposed for them.
pub fn import_found(client: &Client, files: &[FoundTable], dry_run: bool) -> Result<Vec<TableReport>> {
    if files.is_empty() {
        return Ok(Vec::new());
    }
    Load::read(files, Wishes::default())?.import(client, None, &NewTable::default(), dry_run)
}

pub(super) fn catalogue(client: &Client) -> Result<Catalogue> {
    let TypeCatalogue { types, unused } = client.get("/v1/types")?;
    let known = |(name, definition)| {
        let replaceable = unused.contains(&name);
        (name, KnownType { definition, replaceable })
    };
    Ok(types.into_iter().map(known).collect())
}

/// The tables of one import.
pub(super) struct Load {
    tables: Vec<Table>,
    /// Of each table.
    readers: Vec<Vec<String>>,
    wishes: Wishes,
}

impl Load {
    pub fn read(files: &[FoundTable], wishes: Wishes) -> Result<Self> {
        let read = all(files.iter().map(|file| table::read(&file.path)))?;
        let readers =
            files.iter().zip(&read).flat_map(|(file, tables)| vec![file.readers.clone(); tables.len()]).collect();
        let mut tables: Vec<(&FoundTable, Table)> = files
            .iter()
            .zip(read)
            .flat_map(|(file, tables)| tables.into_iter().map(move |table| (file, table)))
            .collect();
        table::tell_apart(tables.iter_mut().map(|(file, table)| (file.path.as_path(), table)).collect())?;
        Ok(Self { tables: tables.into_iter().map(|(_, table)| table).collect(), readers, wishes })
    }

    pub fn named(mut self, name: String) -> Result<Self> {
        let [only] = &mut self.tables[..] else {
            bail!("--name is for one table, and there are {}", self.tables.len())
        };
        only.rename(&name);
        Ok(self)
    }

    pub fn propose(&self, known: &Catalogue) -> Result<Proposal> {
        Ok(table::propose(&self.tables, known, &self.wishes)?)
    }

    /// `terms` holds what all of the tables have in common.
    pub fn import(
        mut self,
        client: &Client,
        mapping: Option<Mapping>,
        terms: &NewTable,
        dry_run: bool,
    ) -> Result<Vec<TableReport>> {
        let known = catalogue(client)?;
        let (mut batch, mut notes) = match mapping {
            Some(mapping) => (self.batch(mapping, &known, terms)?, Notes::new()),
            None => self.discreet_batch(client, &known, terms)?,
        };
        batch.dry_run = dry_run;
        for table in self.tables {
            if !batch.tables.iter().any(|sent| sent.name == table.name) {
                eprintln!("{}: left out until it has rows", crate::output::harmless(&table.origin));
            }
            notes.entry(table.name).or_default().extend(table.notes);
        }
        let TableOutcomes { tables } = client.post("/v1/tables", &batch)?;
        let report = |outcome: TableOutcome| TableReport {
            declared: batch.types.remove(&outcome.type_name),
            notes: notes.remove(&outcome.name).unwrap_or_default(),
            outcome,
        };
        Ok(tables.into_iter().map(report).collect())
    }

    /// The proposed batch, with no new link to a type that is a secret from some of the table's readers. Only the
    /// store can tell which those are, so new links are rehearsed.
    fn discreet_batch(&mut self, client: &Client, known: &Catalogue, terms: &NewTable) -> Result<(TableBatch, Notes)> {
        loop {
            let Proposal { mapping, notes } = self.propose(known)?;
            let batch = self.batch(mapping, known, terms)?;
            let mut fields = batch.types.values().flat_map(|definition| definition.fields.values());
            let mut has_news = false;
            if fields.any(|field| field.inferred && field.to.is_some()) {
                for outcome in client.post::<TableOutcomes>("/v1/tables", &batch)?.tables {
                    let unlinked = self.wishes.unlinked.entry(outcome.name).or_default();
                    outcome.unknown_targets.into_iter().for_each(|target| has_news |= unlinked.insert(target));
                }
            }
            if !has_news {
                return Ok((batch, notes));
            }
        }
    }

    /// As a dry run.
    fn batch(&self, mut mapping: Mapping, known: &Catalogue, terms: &NewTable) -> Result<TableBatch> {
        let mut types = mapping.types.clone();
        types.retain(|name, definition| known.get(name).is_none_or(|known| known.definition != *definition));
        for (name, known) in known {
            mapping.types.entry(name.clone()).or_insert_with(|| known.definition.clone());
        }
        let tables = self.tables.iter().zip(&self.readers);
        let tables = tables.filter(|(table, _)| table.has_rows() || mapping.tables.contains_key(&table.name));
        let records = all(tables.clone().map(|(table, _)| mapping.records(table, self.wishes.spelling)))?;
        let tables = tables.zip(records).map(|((table, readers), records)| NewTable {
            name: table.name.clone(),
            type_name: records.type_name,
            fields: records.fields,
            rows: records.rows,
            readers: (!readers.is_empty()).then(|| readers.clone()),
            ..terms.clone()
        });
        Ok(TableBatch { types, tables: tables.collect(), dry_run: true })
    }
}

/// Every result, or the faults of all tables at once, so that they can be mended in one go.
fn all<T>(results: impl Iterator<Item = Result<T, TableError>>) -> Result<Vec<T>> {
    let mut faults = Vec::new();
    let values = results.filter_map(|result| result.map_err(|fault| faults.push(fault.to_string())).ok()).collect();
    if !faults.is_empty() {
        bail!("{}\nNo table was imported.", faults.join("\n"));
    }
    Ok(values)
}

impl fmt::Display for TableReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let TableOutcome { name, type_name, outcome, rows, stored, ended, missing_rows, .. } = &self.outcome;
        write!(f, "{name} → {type_name}: {}, ", count(*rows, "row", "rows"))?;
        match (outcome, stored + ended) {
            (Outcome::Revoked, _) => write!(f, "not stored, since this content or its collection is revoked")?,
            (Outcome::Updated, 0) => write!(f, "same values, on new terms")?,
            (_, 0) => write!(f, "nothing changed")?,
            _ if *ended == 0 => write!(f, "{} stored", count(*stored, "value", "values"))?,
            _ => write!(f, "{} stored, {ended} ended", count(*stored, "value", "values"))?,
        }
        if *missing_rows > 0 {
            write!(f, "; {} missing", count(*missing_rows, "earlier row is", "earlier rows are"))?;
        }
        if let Some(definition) = &self.declared {
            write!(f, "\n    declared {type_name}: {}", describe_type(definition))?;
        }
        for target in &self.outcome.unknown_targets {
            write!(f, "\n    its links name the type {target}, which not all of its readers knew of")?;
        }
        self.notes.iter().try_for_each(|note| write!(f, "\n    {note}"))
    }
}
