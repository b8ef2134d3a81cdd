//! Definitions that were inferred from tables. They are as secret as those tables, and are erased with them.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::cells::Cells;
use super::index::{Change, Entities, Table};
use super::sync::is_import;
use super::{EntityType, Field, NewTable};
use crate::{Node, NodeId, Reader, Result, Snapshot, View};

impl EntityType {
    /// Whether a table gave it its key, as opposed to adding columns to a type that everyone knows.
    pub(super) fn is_invented(&self) -> bool {
        self.key.iter().all(|part| self.fields.get(part).is_some_and(|field| field.inferred))
    }

    /// Adds the fields of `other` that are wanted and that this one lacks.
    fn borrow_fields(&mut self, other: &Self, is_wanted: impl Fn(&str, &Field) -> bool) {
        for (name, field) in other.fields.iter().filter(|(name, field)| is_wanted(name, field)) {
            self.fields.entry(name.clone()).or_insert_with(|| field.clone());
        }
    }

    /// With no inferred fields but those of `kept`. `None` if that takes its key.
    fn narrowed(&self, kept: &BTreeSet<String>) -> Option<Self> {
        let mut narrowed = self.clone();
        narrowed.fields.retain(|name, field| !field.inferred || kept.contains(name));
        self.key.iter().all(|part| narrowed.fields.contains_key(part)).then_some(narrowed)
    }
}

impl Table {
    /// The definition for someone who sees the values of just those fields for which `is_seen` holds.
    pub(super) fn as_known(&self, sees_import: bool, is_seen: impl Fn(&str) -> bool) -> Option<Arc<EntityType>> {
        let definition = self.definition.as_ref()?;
        let is_known = |name: &str, field: &Field| !field.inferred || is_seen(name);
        let known = match &self.displaced {
            Some(displaced) if !sees_import => {
                let mut known = EntityType::clone(displaced);
                known.fields.retain(|name, field| displaced.is_key(name) || is_known(name, field));
                known.borrow_fields(definition, is_known);
                // What an admin has protected stays so, whichever definition the writer has.
                known.writers = definition.writers.clone().or(known.writers);
                for (name, field) in &mut known.fields {
                    field.mirror |= definition.fields.get(name).is_some_and(|other| other.mirror);
                }
                known
            }
            displaced => {
                let fields = definition.fields.iter().filter(|(name, field)| is_known(name, field));
                let mut names: BTreeSet<String> = fields.map(|(name, _)| name.clone()).collect();
                if names.len() == definition.fields.len() && displaced.is_none() {
                    return Some(definition.clone());
                }
                names.first()?;
                names.extend(definition.key.iter().cloned());
                let mut known = definition.narrowed(&names)?;
                displaced.iter().for_each(|displaced| known.borrow_fields(displaced, |name, _| is_seen(name)));
                known
            }
        };
        Some(Arc::new(known))
    }

    pub(super) fn has_values(&self, field: &str) -> bool {
        self.fields.get(field).is_some_and(|cells| cells.facts().next().is_some())
    }
}

impl View<'_> {
    /// The types that a table's columns link to, and that not all of its readers know of. `source` is its import.
    pub fn unknown_targets(&self, table: &NewTable, source: &str) -> Result<Vec<String>> {
        let (definition, directory) = (self.known_type(&table.type_name)?, self.directory());
        let targets = table.fields.iter().filter_map(|name| definition.fields.get(name)?.to.as_ref());
        let mut targets: BTreeSet<&String> = targets.filter(|to| self.entity_type(to).is_some()).collect();
        let readers = self.source(source).filter(|_| !targets.is_empty()).and_then(Node::readers);
        let parties = directory.expand(&readers.unwrap_or_default());
        let Some(&asker) = parties.first() else { return Ok(Vec::new()) };
        let together = self.snapshot.view(&Reader::new(directory, asker, None, &parties, false)?);
        targets.retain(|to| together.entity_type(to).is_none());
        Ok(targets.into_iter().cloned().collect())
    }

    pub(super) fn as_known(&self, table: &Table) -> Option<Arc<EntityType>> {
        let is_unfiltered = self.reader().is_none();
        let sees = |node: NodeId| self.node(node).is_some();
        // The sources are few, and most often settle it. But a value that was written in a run is not for all who
        // read its source.
        let shows_value = |cells: &Cells| cells.sources.iter().copied().any(sees) && cells.facts().any(sees);
        let is_own = |name: &str| table.definition.as_ref().is_some_and(|it| it.fields.contains_key(name));
        let is_seen = |name: &str| (is_unfiltered && is_own(name)) || table.fields.get(name).is_some_and(shows_value);
        let sees_import = || self.snapshot.imports(table).any(sees);
        table.as_known(is_unfiltered || (table.displaced.is_some() && sees_import()), is_seen)
    }
}

/// What an erasure has left of one type's inferred fields.
#[derive(Debug, Clone)]
pub(crate) struct Remnant {
    name: String,
    kept: BTreeSet<String>,
}

impl Remnant {
    /// Takes what has gone out of an earlier definition. False if nothing of it can stay.
    pub fn restate(&self, Change::Defined { name, definition }: &mut Change) -> bool {
        let Some(json) = definition.as_mut().filter(|_| *name == self.name) else { return true };
        let Ok(stored) = serde_json::from_str::<EntityType>(json) else { return true };
        let narrowed = stored.narrowed(&self.kept).and_then(|narrowed| serde_json::to_string(&narrowed).ok());
        narrowed.map(|narrowed| *json = narrowed).is_some()
    }
}

impl Entities {
    fn named_tables(&self) -> impl Iterator<Item = (&String, &Table)> {
        self.table_of.keys().filter_map(|name| Some((name, self.table(name)?)))
    }
}

impl Snapshot {
    /// The tables that were imported into a type, and are not erased.
    fn imports(&self, table: &Table) -> impl Iterator<Item = NodeId> {
        table.origins.iter().copied().filter(|&node| self.graph.source(node).is_some_and(is_import))
    }

    /// The types that the tables among `nodes`, which ascend, have filled.
    pub(crate) fn types_filled_by(&self, nodes: &[NodeId]) -> Vec<String> {
        let is_among = |source: NodeId| nodes.binary_search(&source).is_ok();
        let filled = self.entities.named_tables().filter(|(_, table)| self.imports(table).any(is_among));
        filled.map(|(name, _)| name.clone()).collect()
    }

    /// Drops the inferred fields that hold no value, and with the last of them the definition that a table invented.
    pub(crate) fn prune_type(&mut self, name: String) -> Option<Remnant> {
        let table = self.entities.table(&name)?;
        let definition = table.definition.clone()?;
        let used = definition.fields.iter().filter(|(name, field)| !field.inferred || table.has_values(name));
        let mut kept: BTreeSet<String> = used.map(|(name, _)| name.clone()).collect();
        let is_displaced = |name: &String| table.displaced.as_ref().is_some_and(|it| it.fields.contains_key(name));
        if kept.iter().all(is_displaced) && self.imports(table).next().is_none() {
            kept.clear();
        } else {
            kept.extend(definition.key.iter().cloned());
        }
        let table = self.entities.table_mut(&name);
        table.definition = definition.narrowed(&kept).map(Arc::new).or_else(|| table.displaced.take());
        Some(Remnant { name, kept })
    }
}
