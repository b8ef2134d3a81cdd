//! The only way from a request past the readers: the scopes that the promise leaves out.

use stemma_graph::{Node, Result, Scope, Snapshot, System, View};

use super::{Caller, Service};

/// Its field is private to this file, so no operation can take the capability without the check.
pub(super) struct Oversight(System);

impl Oversight {
    pub fn new(system: System) -> Self {
        Self(system)
    }
}

/// The scopes that are outside the promise.
#[derive(Debug, Clone, Copy)]
pub(super) enum Overseer {
    Admin,
    Auditor,
    Connector,
}

impl Service {
    /// The unfiltered view, for a caller that has the scope of `role`.
    pub(super) fn oversee<'s>(&self, caller: &Caller, role: Overseer, snapshot: &'s Snapshot) -> Result<View<'s>> {
        caller.require(match role {
            Overseer::Admin => Scope::Admin,
            Overseer::Auditor => Scope::Audit,
            Overseer::Connector => Scope::Ingest,
        })?;
        caller.check_standing(snapshot)?;
        Ok(snapshot.unfiltered(&self.oversight.0))
    }

    /// The text that a visible source had at `version`, as the base of a merge. None of it may be shown.
    pub(super) fn merge_base(&self, source: Node<'_>, version: u32) -> Result<Option<String>> {
        let versions = self.store.versions(&self.oversight.0, source)?;
        Ok(versions.into_iter().zip(1..).find(|(_, number)| *number == version).map(|((_, stored), _)| stored.text))
    }
}
