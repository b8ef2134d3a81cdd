//! The types of a store, and changing them without orphaning a stored value.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use easy_ext::ext;
use stemma_graph::fact::{FieldValue, Operation};
use stemma_graph::ledger::stored::{Convert, TypeChange};
use stemma_graph::{Draft, Error, PrincipalId, Result, System, Unfiltered, View};

use crate::as_of_view::Memo;
use crate::index::{Table, ViewIndex, stored_value};
use crate::tables::inferred::ViewInferred;
use crate::{EntityType, Field, FieldKind};

#[ext(ViewTypes)]
pub impl View<'_> {
    /// The type as the reader knows it.
    fn entity_type(&self, name: &str) -> Option<&EntityType> {
        let index = self.index();
        let known = self.memo::<Memo>().types.get_or_init(|| vec![OnceLock::new(); index.table_of.len()]);
        let work_out = || self.as_known(index.table(name)?);
        known.get(*index.table_of.get(name)? as usize)?.get_or_init(work_out).as_deref()
    }

    /// In order of name.
    fn entity_types(&self) -> impl Iterator<Item = (&str, &EntityType)> {
        self.index().table_of.keys().filter_map(|name| Some((name.as_str(), self.entity_type(name)?)))
    }

    /// The type, where naming an unknown one is bad input.
    fn known_type(&self, name: &str) -> Result<&EntityType> {
        self.entity_type(name).ok_or_else(|| {
            let known: Vec<&str> = self.entity_types().map(|(name, _)| name).collect();
            Error::Invalid(format!("unknown type `{name}`; there are {}", known.join(", ")))
        })
    }

    /// The type, if `actor` is among its writers.
    fn writable_type(&self, name: &str, actor: PrincipalId) -> Result<&EntityType> {
        let (definition, directory) = (self.known_type(name)?, self.directory());
        match &definition.writers {
            Some(writers) if !directory.is_among(actor, &directory.resolve_all(writers)?) => {
                Err(Error::Forbidden(format!("`{}` is not among the writers of `{name}`", directory.get(actor).id)))
            }
            _ => Ok(definition),
        }
    }
}

#[ext(UnfilteredTypes)]
pub impl Unfiltered<'_> {
    /// Whether a built-in type has never been changed or written to.
    fn is_type_unused(&self, name: &str) -> bool {
        let is_unused = |table: &Table| table.is_built_in() && !table.fields.keys().any(|name| table.has_values(name));
        self.index().table(name).is_some_and(is_unused)
    }
}

#[ext]
impl Unfiltered<'_> {
    /// Revoked values count too, since a revocation can be lifted.
    fn check_no_orphans(&self, name: &str, after: &EntityType) -> Result<()> {
        let Some(table) = self.index().table(name) else { return Ok(()) };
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
            let values = cells.facts().filter_map(|node| stored_value(self, node));
            match values.filter(|value| !fits(value, old, new)).count() {
                0 => {}
                misfits if old.many && !new.many => return refuse(format!("`{field}` holds {misfits} lists")),
                misfits => return refuse(format!("{misfits} in the field `{field}` are not {}", new.expectation())),
            }
        }
        Ok(())
    }
}

#[ext(DraftTypes)]
pub impl Draft<'_> {
    /// Declares or changes a type, and says whether that changed anything.
    fn define_type(&mut self, system: &System, name: &str, definition: &EntityType) -> Result<bool> {
        definition.check(name).map_err(Error::Invalid)?;
        let mut definition = definition.clone();
        if let Some(writers) = &mut definition.writers {
            *writers =
                self.directory().ids(self.directory().resolve_all(writers).map_err(|error| error.at("writers"))?);
        }
        let view = self.unfiltered(system);
        let before =
            view.index().table(name).filter(|table| !table.is_built_in()).and_then(|t| t.definition.as_deref());
        if before == Some(&definition) {
            return Ok(false);
        }
        view.check_no_orphans(name, &definition)?;
        drop(view);
        self.change_type(TypeChange::Defined { name: name.into(), definition: Some(definition.convert()) })?;
        Ok(true)
    }

    fn remove_type(&mut self, system: &System, name: &str) -> Result<()> {
        self.unfiltered(system).entity_type(name).ok_or_else(|| Error::not_found("type", name))?;
        self.unfiltered(system).check_no_orphans(name, &EntityType::default())?;
        self.change_type(TypeChange::Defined { name: name.into(), definition: None })
    }
}

/// The types without what was inferred from tables, which are the same for everyone.
pub fn declared_types(view: &View<'_>) -> BTreeMap<String, EntityType> {
    let known = |name: &String| {
        Some((name.clone(), Arc::unwrap_or_clone(view.index().table(name)?.as_known(false, |_| false)?)))
    };
    view.index().table_of.keys().filter_map(known).collect()
}

/// What puts a built-in type into the ledger before its first value, so that a later version's cannot orphan it.
pub(crate) fn pinning(view: &View<'_>, name: &str) -> Option<TypeChange> {
    let definition = view.index().table(name).filter(|table| table.is_built_in())?.definition.clone()?;
    Some(TypeChange::Defined { name: name.into(), definition: Some(EntityType::clone(&definition).convert()) })
}

fn fits(stored: &FieldValue, old: &Field, new: &Field) -> bool {
    let is_single = stored.operation != Operation::Add && stored.values.len() <= 1;
    // Plain text was never checked against the directory.
    let becomes_principal = new.kind == FieldKind::Principal && old.kind != new.kind;
    (new.many || is_single) && !becomes_principal && stored.values.iter().all(|value| new.admits(value))
}
