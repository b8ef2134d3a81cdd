//! Who may provision users and groups.

use serde_json::Value;
use stemma_graph::{Directory, Records, Scope};
use stemma_identity::scim::{Endpoint, Kind, Query, Result};

use crate::{Caller, Service};

/// The users or the groups, for a caller who may provision them.
pub struct Provisioning<'a> {
    service: &'a Service,
    endpoint: Endpoint<'a>,
}

impl Service {
    pub fn provisioning(&self, caller: &Caller, kind: Kind, query: Query) -> Result<Provisioning<'_>> {
        caller.require(Scope::Admin)?;
        let endpoint = Endpoint { kind, query, origin: self.public_url().unwrap_or_default() };
        Ok(Provisioning { service: self, endpoint })
    }
}

impl Provisioning<'_> {
    pub fn list(&self) -> Result<Value> {
        self.read(|directory, records| self.endpoint.list(directory, records))
    }

    pub fn search(&self, target: &str, body: Value) -> Result<Value> {
        self.read(|directory, records| self.endpoint.search(directory, records, target, body))
    }

    pub fn get(&self, id: &str) -> Result<Value> {
        self.read(|directory, records| self.endpoint.get(directory, records, id))
    }

    pub fn create(&self, body: &Value) -> Result<Value> {
        self.service.store.write(|draft| self.endpoint.create(draft, body))
    }

    pub fn replace(&self, id: &str, body: &Value) -> Result<Value> {
        self.service.store.write(|draft| self.endpoint.replace(draft, id, body))
    }

    pub fn patch(&self, id: &str, body: &Value) -> Result<Value> {
        self.service.store.write(|draft| self.endpoint.patch(draft, id, body))
    }

    pub fn delete(&self, id: &str) -> Result<()> {
        self.service.store.write(|draft| self.endpoint.delete(draft, id))
    }

    fn read(&self, read: impl FnOnce(&Directory, &Records) -> Result<Value>) -> Result<Value> {
        let snapshot = self.service.store.snapshot()?;
        read(snapshot.directory(), self.service.records(&snapshot))
    }
}
