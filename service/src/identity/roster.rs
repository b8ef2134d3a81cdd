//! Who may keep a room's roster.

use stemma_graph::{Result, Scope};
use stemma_identity::roster::{Roster, RosterEdit};

use crate::{Caller, Service};

impl Service {
    pub fn edit_roster(&self, caller: &Caller, room: &str, edit: RosterEdit) -> Result<Roster> {
        caller.require_any(&[Scope::Roster, Scope::Admin])?;
        self.store.write(|draft| Roster::edit(draft, room, &edit))
    }

    pub fn roster(&self, caller: &Caller, room: &str) -> Result<Roster> {
        caller.require_any(&[Scope::Roster, Scope::Admin])?;
        Roster::read(self.store.snapshot()?.directory(), room)
    }
}
