//! People's names, to show in place of ids.

use stemma_graph::{Directory, Result};

use crate::{Caller, Service};

/// Gives the name for an id that a page already holds. It lists nobody.
pub struct Names(Directory);

impl Names {
    pub fn of(&self, principal: &str) -> Option<&str> {
        Some(self.0.get(self.0.find(principal)?).display_name())
    }

    /// Only to decide which buttons to offer: each operation checks roles itself.
    pub fn has_role(&self, principal: &str, role: &str) -> bool {
        self.0.find(principal).is_some_and(|id| self.0.has_role(id, role))
    }
}

impl Service {
    pub fn names(&self, caller: &Caller) -> Result<Names> {
        let snapshot = self.store.snapshot()?;
        caller.check_standing(&snapshot)?;
        Ok(Names(snapshot.directory().clone()))
    }
}
