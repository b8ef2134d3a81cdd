//! Backing up and restoring a store.

mod restore;
mod withdrawals;

use std::fs::File;
use std::io::BufWriter;

use stemma_graph::erasure::{Reapplied, Withdrawals};
use stemma_graph::ledger::FORMAT;
use stemma_graph::ledger::backup::{self, Header};
use stemma_graph::{Error, Result, Scope};

pub use stemma_graph::ledger::backup::{Form, move_ledger};

pub use self::restore::{Restored, restore};
pub(crate) use self::withdrawals::State;
pub use self::withdrawals::WITHDRAWALS_FILE;
use super::{Caller, Service, erasure};

impl Service {
    /// The whole store, while reads and writes go on. It holds all content, so it needs `audit` too, and is logged.
    pub fn back_up(&self, caller: &Caller, form: Form) -> Result<File> {
        caller.require(Scope::Admin)?;
        self.audit(caller, "backup", |_, system| {
            let (_no_purge, snapshot) = (self.finish_erasures()?, self.store.snapshot()?);
            self.store.receipts().flush()?;
            let file = tempfile::tempfile_in(&self.config.data)?;
            let (store, revision, at) = (snapshot.identity(), snapshot.revision(), snapshot.time());
            let header = Header { format: FORMAT, form, store, revision, at };
            backup::write(self.store.ledger(system), &header, BufWriter::new(&file))?;
            // The file may hold the erased words, or entries that another node was restating.
            if self.store.snapshot()?.latest_erasure() > snapshot.purged_through() {
                return Err(Error::Unavailable("something was erased during the backup; try again".into()));
            }
            Ok(file)
        })
    }

    pub fn list_withdrawals(&self, caller: &Caller) -> Result<Withdrawals> {
        caller.require(Scope::Admin)?;
        self.all_withdrawals()
    }

    /// Ids and hashes, for an admin and for the file that is kept beside the backups.
    fn all_withdrawals(&self) -> Result<Withdrawals> {
        Ok(self.store.snapshot()?.unfiltered(self.system_for_rules()).withdrawals())
    }

    /// Withdraws again what was withdrawn after a backup was made.
    pub fn reapply(&self, caller: &Caller, withdrawals: &Withdrawals) -> Result<Reapplied> {
        caller.require(Scope::Admin)?;
        let reapplied = self.store.write(|draft| erasure::reapply(draft, withdrawals))?;
        drop(self.finish_erasures()?);
        Ok(reapplied)
    }
}
