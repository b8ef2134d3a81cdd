//! Declaring, listing and removing types.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use stemma_graph::{Draft, Error, Result, Scope, System, View};
use stemma_knowledge::EntityType;
use stemma_knowledge::prelude::*;
use utoipa::ToSchema;

use crate::door::Overseer;
use crate::{Call, Caller, Service, Who};

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TypeBatch {
    /// By name. Each replaces the type of that name, and all are declared or none.
    pub types: BTreeMap<String, EntityType>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct TypeCatalogue {
    pub types: BTreeMap<String, EntityType>,
    /// Built-in types that were never changed or written to. Only for a key with the scope `ingest` or `admin`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unused: Vec<String>,
}

impl TypeCatalogue {
    pub fn take(mut self, name: &str) -> Result<EntityType> {
        self.types.remove(name).ok_or_else(|| Error::not_found("type", name))
    }
}

fn catalogue(view: &View) -> TypeCatalogue {
    TypeCatalogue {
        types: view.entity_types().map(|(name, it)| (name.to_owned(), it.clone())).collect(),
        unused: Vec::new(),
    }
}

impl TypeBatch {
    pub(crate) fn define(&self, draft: &mut Draft, system: &System, caller: &Caller) -> Result<()> {
        caller.require(Scope::Admin)?;
        caller.check_standing(draft)?;
        for (name, definition) in &self.types {
            draft.define_type(system, name, definition).map_err(|error| error.at(format_args!("type `{name}`")))?;
        }
        Ok(())
    }
}

impl Service {
    /// The types that the key's holder knows of. An agent's or a run engine's key speaks for others, so it is told
    /// of nothing that was inferred from a table until it names a reader.
    pub fn types(&self, caller: &Caller) -> Result<TypeCatalogue> {
        caller.require_any(&[Scope::Read, Scope::Write, Scope::Ingest, Scope::Admin])?;
        let snapshot = self.store.snapshot()?;
        caller.check_standing(&snapshot)?;
        let overseer = if caller.has(Scope::Admin) { Overseer::Admin } else { Overseer::Connector };
        if let Ok(system) = self.system_for(caller, overseer, &snapshot) {
            let view = snapshot.unfiltered(system);
            let TypeCatalogue { types, .. } = catalogue(&view);
            return Ok(TypeCatalogue {
                unused: types.keys().filter(|it| view.is_type_unused(it)).cloned().collect(),
                types,
            });
        }
        let holder = Call { caller: caller.clone(), who: Who::default() };
        let Ok(reader) = self.reader(&holder, &snapshot) else {
            let types = stemma_knowledge::declared_types(&snapshot.unfiltered(self.system_for_rules()));
            return Ok(TypeCatalogue { types, unused: Vec::new() });
        };
        self.read_as(&holder, "types", &snapshot, &reader, |view| Ok(catalogue(view)))
    }

    /// The types that the reader knows of or, if the call names none, the key's holder.
    pub fn types_for(&self, call: &Call) -> Result<TypeCatalogue> {
        if call.who == Who::default() {
            self.types(&call.caller)
        } else {
            self.read(call, "types", |view| Ok(catalogue(view)))
        }
    }

    pub fn entity_type(&self, caller: &Caller, name: &str) -> Result<EntityType> {
        self.types(caller)?.take(name)
    }

    pub fn put_types(&self, caller: &Caller, batch: &TypeBatch) -> Result<TypeCatalogue> {
        self.store.write(|draft| batch.define(draft, self.system_for_rules(), caller))?;
        self.types(caller)
    }

    pub fn put_type(&self, caller: &Caller, name: &str, definition: EntityType) -> Result<EntityType> {
        self.put_types(caller, &TypeBatch { types: [(name.to_owned(), definition)].into() })?;
        self.entity_type(caller, name)
    }

    pub fn remove_type(&self, caller: &Caller, name: &str) -> Result<()> {
        caller.require(Scope::Admin)?;
        self.store
            .write(|draft| caller.check_standing(draft).and_then(|()| draft.remove_type(self.system_for_rules(), name)))
    }
}
