//! Definitions that were inferred from tables. They are as secret as those tables, and are erased with them.

use std::collections::BTreeSet;
use std::sync::Arc;

use easy_ext::ext;
use stemma_graph::ledger::stored::{Convert, TypeChange};
use stemma_graph::{Node, NodeId, Reader, Result, System, Unfiltered, View};

use crate::index::cells::Cells;
use crate::index::{Entities, Table};
use crate::prelude::*;
use crate::tables::is_import;
use crate::{EntityType, Field, NewTable};

impl EntityType {
    /// Whether a table gave it its key, as opposed to adding columns to a type that everyone knows.
    pub(crate) fn is_invented(&self) -> bool {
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
    pub(crate) fn as_known(&self, sees_import: bool, is_seen: impl Fn(&str) -> bool) -> Option<Arc<EntityType>> {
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

    /// The tables that were imported into this type, as far as `view` sees them.
    fn imports(&self, view: &View<'_>) -> impl Iterator<Item = NodeId> {
        self.origins.iter().copied().filter(|&node| view.weigh(|| view.node(node).is_some_and(is_import)))
    }

    pub(crate) fn has_values(&self, field: &str) -> bool {
        self.fields.get(field).is_some_and(|cells| cells.facts().next().is_some())
    }
}

#[ext(UnfilteredTables)]
pub impl Unfiltered<'_> {
    /// The types that a table's columns link to, and that not all of its readers know of. `source` is its import.
    fn unknown_targets(&self, system: &System, table: &NewTable, source: &str) -> Result<Vec<String>> {
        let (definition, directory) = (self.known_type(&table.type_name)?, self.directory());
        let targets = table.fields.iter().filter_map(|name| definition.fields.get(name)?.to.as_ref());
        let mut targets: BTreeSet<&String> = targets.filter(|to| self.entity_type(to).is_some()).collect();
        let readers = self.source(source).filter(|_| !targets.is_empty()).and_then(Node::readers);
        let parties = directory.expand(&readers.unwrap_or_default());
        let Some(&asker) = parties.first() else { return Ok(Vec::new()) };
        let together = self.snapshot().view(system, &Reader::new(system, directory, asker, None, &parties, false)?);
        targets.retain(|to| together.entity_type(to).is_none());
        Ok(targets.into_iter().cloned().collect())
    }
}

#[ext(ViewInferred)]
pub(crate) impl View<'_> {
    fn as_known(&self, table: &Table) -> Option<Arc<EntityType>> {
        let is_unfiltered = self.reader().is_none();
        let sees = |node: NodeId| self.node(node).is_some();
        // The sources are few, and most often settle it. But a value that was written in a run is not for all who
        // read its source.
        let shows_value = |cells: &Cells| cells.sources.iter().copied().any(sees) && cells.facts().any(sees);
        let is_own = |name: &str| table.definition.as_ref().is_some_and(|it| it.fields.contains_key(name));
        let is_seen = |name: &str| (is_unfiltered && is_own(name)) || table.fields.get(name).is_some_and(shows_value);
        let sees_import = || table.imports(self).next().is_some();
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
    pub fn restate(&self, TypeChange::Defined { name, definition }: &mut TypeChange) -> bool {
        let Some(stored) = definition.as_mut().filter(|_| *name == self.name) else { return true };
        let earlier: EntityType = stored.clone().convert();
        earlier.narrowed(&self.kept).map(|narrowed| *stored = narrowed.convert()).is_some()
    }
}

impl Entities {
    /// Prunes each type that loses a table to an erasure.
    pub(crate) fn prune_types(&mut self, view: &View<'_>, stays: impl Fn(NodeId) -> bool) {
        for name in self.table_of.keys().cloned().collect::<Vec<_>>() {
            let imports = self.table(&name).into_iter().flat_map(|table| table.imports(view));
            let (kept, lost): (Vec<NodeId>, Vec<NodeId>) = imports.partition(|&import| stays(import));
            let remnant = if lost.is_empty() { None } else { self.prune_type(name, !kept.is_empty()) };
            self.remnants.extend(remnant.map(|remnant| (view.snapshot().revision(), remnant)));
        }
    }

    /// Drops the inferred fields that hold no value, and with the last of them the definition that a table invented.
    fn prune_type(&mut self, name: String, has_imports: bool) -> Option<Remnant> {
        let table = self.table(&name)?;
        let definition = table.definition.clone()?;
        let used = definition.fields.iter().filter(|(name, field)| !field.inferred || table.has_values(name));
        let mut kept: BTreeSet<String> = used.map(|(name, _)| name.clone()).collect();
        let is_displaced = |name: &String| table.displaced.as_ref().is_some_and(|it| it.fields.contains_key(name));
        if kept.iter().all(is_displaced) && !has_imports {
            kept.clear();
        } else {
            kept.extend(definition.key.iter().cloned());
        }
        let table = self.table_mut(&name);
        table.definition = definition.narrowed(&kept).map(Arc::new).or_else(|| table.displaced.take());
        Some(Remnant { name, kept })
    }
}
