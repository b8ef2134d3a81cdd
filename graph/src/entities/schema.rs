//! The types of a store, and changing them without orphaning a stored value.

use std::sync::{Arc, OnceLock};

use super::index::{Change, Table, stored_value};
use super::{EntityType, Field};
use crate::fact::{FieldValue, Operation};
use crate::{Draft, Error, PrincipalId, Result, Snapshot, View};

impl Snapshot {
    /// The types without what was inferred from tables, which are the same for everyone. In order of name.
    pub fn declared_types(&self) -> impl Iterator<Item = (&str, Arc<EntityType>)> {
        let known = |name: &str| self.entities.table(name)?.as_known(false, |_| false);
        self.entities.table_of.keys().filter_map(move |name| Some((name.as_str(), known(name)?)))
    }
}

impl View<'_> {
    /// The type as the reader knows it.
    pub fn entity_type(&self, name: &str) -> Option<&EntityType> {
        let index = &self.snapshot.entities;
        let known = self.memo.types.get_or_init(|| vec![OnceLock::new(); index.table_of.len()]);
        let work_out = || self.as_known(index.table(name)?);
        known.get(*index.table_of.get(name)? as usize)?.get_or_init(work_out).as_deref()
    }

    /// In order of name.
    pub fn entity_types(&self) -> impl Iterator<Item = (&str, &EntityType)> {
        self.snapshot.entities.table_of.keys().filter_map(|name| Some((name.as_str(), self.entity_type(name)?)))
    }

    /// Whether a built-in type has never been changed or written to. Only the unfiltered view can tell.
    pub fn is_type_unused(&self, name: &str) -> bool {
        let is_unused = |table: &Table| table.is_built_in() && !table.fields.keys().any(|name| table.has_values(name));
        self.reader().is_none() && self.snapshot.entities.table(name).is_some_and(is_unused)
    }

    /// The type, where naming an unknown one is bad input.
    pub fn known_type(&self, name: &str) -> Result<&EntityType> {
        self.entity_type(name).ok_or_else(|| {
            let known: Vec<&str> = self.entity_types().map(|(name, _)| name).collect();
            Error::Invalid(format!("unknown type `{name}`; there are {}", known.join(", ")))
        })
    }

    /// The type, if `actor` is among its writers.
    pub fn writable_type(&self, name: &str, actor: PrincipalId) -> Result<&EntityType> {
        let (definition, directory) = (self.known_type(name)?, self.directory());
        match &definition.writers {
            Some(writers) if !directory.is_among(actor, &directory.resolve_all(writers)?) => {
                Err(Error::Forbidden(format!("`{}` is not among the writers of `{name}`", directory.get(actor).id)))
            }
            _ => Ok(definition),
        }
    }
}

impl Draft<'_> {
    /// Declares or changes a type, and says whether that changed anything.
    pub fn define_type(&mut self, name: &str, definition: &EntityType) -> Result<bool> {
        definition.check(name).map_err(Error::Invalid)?;
        let mut definition = definition.clone();
        if let Some(writers) = &mut definition.writers {
            *writers = self.directory.ids(self.directory.resolve_all(writers).map_err(|error| error.at("writers"))?);
        }
        let before =
            self.entities.table(name).filter(|table| !table.is_built_in()).and_then(|t| t.definition.as_deref());
        if before == Some(&definition) {
            return Ok(false);
        }
        self.check_no_orphans(name, &definition)?;
        let json = serde_json::to_string(&definition).map_err(|error| Error::Invalid(error.to_string()))?;
        self.push(crate::Change::Entities(Change::Defined { name: name.into(), definition: Some(json) }))?;
        Ok(true)
    }

    pub fn remove_type(&mut self, name: &str) -> Result<()> {
        View::new(self, None).entity_type(name).ok_or_else(|| Error::not_found("type", name))?;
        self.check_no_orphans(name, &EntityType::default())?;
        self.push(crate::Change::Entities(Change::Defined { name: name.into(), definition: None }))
    }

    /// Puts a built-in type into the ledger before its first value, so that a later version's cannot orphan it.
    pub(super) fn pin_type(&mut self, name: &str) -> Result<()> {
        match self.entities.table(name).filter(|table| table.is_built_in()).and_then(|table| table.definition.clone()) {
            Some(definition) => self.define_type(name, &definition).map(drop),
            None => Ok(()),
        }
    }

    /// Revoked values count too, since a revocation can be lifted.
    fn check_no_orphans(&self, name: &str, after: &EntityType) -> Result<()> {
        let Some(table) = self.entities.table(name) else { return Ok(()) };
        let Some(before) = &table.definition else { return Ok(()) };
        let displaced = table.displaced.as_ref().filter(|_| !after.key.is_empty() && after.is_invented());
        let refuse =
            |reason: String| Err(Error::Conflict(format!("this would orphan stored values of `{name}`: {reason}")));
        for (field, cells) in table.fields.iter().filter(|(_, cells)| cells.facts().next().is_some()) {
            let Some(new) = after.fields.get(&**field).or_else(|| displaced?.fields.get(&**field)) else {
                return refuse(format!("the field `{field}` holds {}", cells.facts().count()));
            };
            if before.key != after.key {
                return refuse(format!("their ids are made from the key {}", before.key.join(" + ")));
            }
            let Some(old) = table.definitions().find_map(|it| it.fields.get(&**field)).filter(|old| *old != new) else {
                continue;
            };
            let values = cells.facts().filter_map(|node| stored_value(&self.graph, node));
            match values.filter(|value| !fits(value, old, new)).count() {
                0 => {}
                misfits if old.many && !new.many => return refuse(format!("`{field}` holds {misfits} lists")),
                misfits => return refuse(format!("{misfits} in the field `{field}` are not {}", new.expectation())),
            }
        }
        Ok(())
    }
}

fn fits(stored: &FieldValue, old: &Field, new: &Field) -> bool {
    let is_single = stored.operation != Operation::Add && stored.values.len() <= 1;
    // Plain text was never checked against the directory.
    let becomes_principal = new.kind == super::FieldKind::Principal && old.kind != new.kind;
    (new.many || is_single) && !becomes_principal && stored.values.iter().all(|value| new.admits(value))
}
