//! Backing up and restoring a store.

mod restore;

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use stemma_graph::erasure::{Reapplied, Withdrawals};
use stemma_graph::ledger::private_file;
use stemma_graph::{Error, Result, Scope};
use stemma_lineage::archive::{self, Form};

pub use self::restore::{Restored, move_ledger, restore};
use super::erasure::records_of;
use super::{Caller, Service};

/// Names a file that is kept up to date with all that has been withdrawn.
pub const WITHDRAWALS_FILE: &str = "STEMMA_WITHDRAWALS";

impl Service {
    /// The whole store, while reads and writes go on. It holds all content, so it needs `audit` too, and is logged.
    pub fn back_up(&self, caller: &Caller, form: Form) -> Result<File> {
        caller.require(Scope::Admin)?;
        self.audit(caller, "backup", |view| {
            let (_no_purge, snapshot) = (self.finish_erasures()?, self.store.snapshot()?);
            self.store.receipts().flush()?;
            let file = tempfile::tempfile_in(&self.config.data)?;
            archive::write(self.store.ledger(self.system_behind(view)?), &snapshot, form, BufWriter::new(&file))?;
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

    /// Withdraws again what was withdrawn after a backup was made.
    pub fn reapply(&self, caller: &Caller, withdrawals: &Withdrawals) -> Result<Reapplied> {
        caller.require(Scope::Admin)?;
        let reapplied = self.store.write(|draft| draft.reapply(withdrawals, records_of))?;
        drop(self.finish_erasures()?);
        Ok(reapplied)
    }

    /// Brings the file of withdrawals up to date, if there is one.
    pub(super) fn keep_withdrawals(&self) -> Result<()> {
        let Some(path) = std::env::var_os(WITHDRAWALS_FILE) else { return Ok(()) };
        let path = Path::new(&path);
        let write = || -> Result<()> {
            // One writer at a time, so that an older state never replaces a newer one.
            let lock = private_file(&path.with_extension("lock"))?;
            lock.lock()?;
            let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
            file.write_all(&serde_json::to_vec(&self.all_withdrawals()?).map_err(std::io::Error::from)?)?;
            file.as_file().sync_all()?;
            Ok(file.persist(path).map(drop).map_err(|failed| failed.error)?)
        };
        write().map_err(|error| Error::Storage(format!("that is done, but {} is not updated: {error}", path.display())))
    }
}
