//! Declaring, listing and removing types.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use stemma_graph::entities::EntityType;
use stemma_graph::{Draft, Error, Result, Scope};
use utoipa::ToSchema;

use crate::service::oversight::Overseer;
use crate::service::{Caller, Service};

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TypeBatch {
    /// By name. Each replaces the type of that name, and all are declared or none.
    pub types: BTreeMap<String, EntityType>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct TypeCatalogue {
    pub types: BTreeMap<String, EntityType>,
    /// Built-in types that were never changed or written to. Only for a key with the scope `ingest`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unused: Vec<String>,
}

impl TypeBatch {
    pub(in crate::service) fn define(&self, draft: &mut Draft, caller: &Caller) -> Result<()> {
        caller.require(Scope::Admin)?;
        caller.check_standing(draft)?;
        for (name, definition) in &self.types {
            draft.define_type(name, definition).map_err(|error| error.at(format_args!("type `{name}`")))?;
        }
        Ok(())
    }
}

impl Service {
    pub fn types(&self, caller: &Caller) -> Result<TypeCatalogue> {
        caller.require_any(&[Scope::Read, Scope::Write, Scope::Ingest, Scope::Admin])?;
        let snapshot = self.store.snapshot()?;
        caller.check_standing(&snapshot)?;
        let types: BTreeMap<_, _> = snapshot.entity_types().map(|(name, it)| (name.to_owned(), it.clone())).collect();
        let overseen = self.oversee(caller, Overseer::Connector, &snapshot).ok();
        let unused = types.keys().filter(|name| overseen.as_ref().is_some_and(|view| view.is_type_unused(name)));
        Ok(TypeCatalogue { unused: unused.cloned().collect(), types })
    }

    pub fn entity_type(&self, caller: &Caller, name: &str) -> Result<EntityType> {
        self.types(caller)?.types.remove(name).ok_or_else(|| Error::not_found("type", name))
    }

    pub fn put_types(&self, caller: &Caller, batch: &TypeBatch) -> Result<TypeCatalogue> {
        self.store.write(|draft| batch.define(draft, caller))?;
        self.types(caller)
    }

    pub fn put_type(&self, caller: &Caller, name: &str, definition: EntityType) -> Result<EntityType> {
        self.put_types(caller, &TypeBatch { types: [(name.to_owned(), definition)].into() })?;
        self.entity_type(caller, name)
    }

    pub fn remove_type(&self, caller: &Caller, name: &str) -> Result<()> {
        caller.require(Scope::Admin)?;
        self.store.write(|draft| caller.check_standing(draft).and_then(|()| draft.remove_type(name)))
    }
}
