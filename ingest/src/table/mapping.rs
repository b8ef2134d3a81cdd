//! Which column fills which field, and the conversion of a table's cells under that mapping.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use stemma_graph::Value;
use stemma_knowledge::{EntityType, Field};

use super::column::{self, Spelling};
use super::{Table, TableError, heading};

/// How a set of tables becomes entities. This is the file that a user edits.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Mapping {
    /// Definitions by type name.
    #[serde(default)]
    pub types: BTreeMap<String, EntityType>,
    /// Mappings by table name.
    #[serde(default)]
    pub tables: BTreeMap<String, TableMapping>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TableMapping {
    #[serde(rename = "type")]
    pub type_name: String,
    /// The field for each header, or null to leave the column out.
    pub columns: BTreeMap<String, Option<String>>,
}

/// A table's rows as the API takes them. An empty cell is null.
#[derive(Debug, PartialEq, Eq)]
pub struct Records {
    pub type_name: String,
    pub fields: Vec<String>,
    pub rows: Vec<Vec<Json>>,
}

impl Mapping {
    /// Converts every cell of the table, or lists all that cannot be converted.
    pub fn records(&self, table: &Table, spelling: Spelling) -> Result<Records, TableError> {
        let lacks = |what: String| table.refuse(format!("the mapping has no {what}"));
        let mapping = self.tables.get(&table.name).ok_or_else(|| lacks(format!("table `{}`", table.name)))?;
        let type_name = mapping.type_name.clone();
        let definition = self.types.get(&type_name).ok_or_else(|| lacks(format!("type `{type_name}`")))?;
        definition.check(&type_name).map_err(|cause| table.refuse(format!("the type `{type_name}`: {cause}")))?;
        let by_name: HashMap<_, _> =
            mapping.columns.iter().map(|(header, to)| (heading::field_name(header), to)).collect();
        let mut columns = Vec::new();
        for (column, header) in table.headers.iter().enumerate() {
            let field = mapping.columns.get(header).or_else(|| by_name.get(&heading::field_name(header)).copied());
            let field =
                field.ok_or_else(|| lacks(format!("column {header:?}; give it a field, or null to leave it out")))?;
            columns.extend(field.as_ref().map(|field| (column, field)));
        }
        let rows = convert(table, definition, &columns, spelling)?;
        Ok(Records { type_name, fields: columns.into_iter().map(|(_, field)| field.clone()).collect(), rows })
    }
}

/// Converts `columns`, each a position and its field's name. A row that is repeated exactly counts once.
pub(super) fn convert(
    table: &Table,
    definition: &EntityType,
    columns: &[(usize, &String)],
    spelling: Spelling,
) -> Result<Vec<Vec<Json>>, TableError> {
    let fields = fields(definition, columns).map_err(|problem| table.refuse(problem))?;
    let kinds: Vec<_> = columns.iter().zip(&fields).map(|((column, _), field)| (*column, field.kind)).collect();
    let spellings = column::spellings(table, &kinds, spelling);
    let (mut records, mut problems) = (Vec::<Vec<Json>>::new(), Vec::new());
    let mut seen = HashMap::new();
    for row in &table.rows {
        let (mut record, mut key, before) = (Vec::with_capacity(fields.len()), Vec::new(), problems.len());
        for ((&(column, name), field), spelling) in columns.iter().zip(&fields).zip(&spellings) {
            match (spelling.values(row.cell(column), field), definition.is_key(name)) {
                (Err(cause), _) => problems.push(format!("{}: {cause}", table.place(row, column))),
                (Ok(values), true) if values.is_empty() => {
                    problems.push(format!("{}: the key is empty", table.place(row, column)));
                }
                (Ok(values), is_key) => {
                    key.extend(values.first().filter(|_| is_key).map(Value::key_part));
                    record.push(field.show(&values));
                }
            }
        }
        match seen.entry(key) {
            _ if problems.len() > before => {}
            Entry::Vacant(vacant) => {
                vacant.insert((row.number, records.len()));
                records.push(record);
            }
            Entry::Occupied(first) if records[first.get().1] == record => {}
            Entry::Occupied(first) => {
                let (key, earlier) = (first.key().join(" + "), first.get().0);
                problems
                    .push(format!("row {}: the key {key:?} is in row {earlier} too, with other values", row.number));
            }
        }
    }
    TableError::unless_none(&table.origin, problems).map(|()| records)
}

fn fields<'a>(definition: &'a EntityType, columns: &[(usize, &String)]) -> Result<Vec<&'a Field>, String> {
    let mut filled = BTreeSet::new();
    if let Some((_, name)) = columns.iter().find(|(_, name)| !filled.insert(*name)) {
        return Err(format!("two columns fill the field `{name}`"));
    }
    if let Some(part) = definition.key.iter().find(|part| !filled.contains(part)) {
        return Err(format!("no column fills the key field `{part}`"));
    }
    columns.iter().map(|(_, name)| definition.field(name)).collect()
}
