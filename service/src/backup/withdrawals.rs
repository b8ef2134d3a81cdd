//! Keeping a file up to date with all that has been withdrawn.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use stemma_graph::Result;
use stemma_graph::erasure::Withdrawals;
use stemma_graph::ledger::private_file;

use crate::{Parts, Service};

/// Names the file.
pub const WITHDRAWALS_FILE: &str = "STEMMA_WITHDRAWALS";

pub(crate) struct State {
    path: Option<PathBuf>,
    is_behind: AtomicBool,
}

impl State {
    pub fn start(_: &Parts) -> Result<Self> {
        Ok(Self { path: std::env::var_os(WITHDRAWALS_FILE).map(Into::into), is_behind: false.into() })
    }

    /// Whether the file could not be written after the last withdrawal.
    pub fn is_behind(&self) -> bool {
        self.is_behind.load(Ordering::SeqCst)
    }
}

impl Service {
    /// Brings the file up to date, if there is one. A withdrawal holds whatever becomes of that, so a failure is not
    /// its caller's error: a retry would revoke twice. It is logged, and a server tries again by itself.
    pub(crate) fn keep_withdrawals(&self) {
        let State { path: Some(path), is_behind } = &self.backup else { return };
        if let Err(error) = self.write_withdrawals(path) {
            is_behind.store(true, Ordering::SeqCst);
            tracing::error!(%error, file = %path.display(), "the file of withdrawals is out of date");
        }
    }

    /// At a start, for a process that ended before it had written the file. One from another store, or from a write
    /// that this store has lost, is what a restore will need, and so is left alone.
    pub(crate) fn catch_up_withdrawals(&self) -> Result<()> {
        let Some(path) = &self.backup.path else { return Ok(()) };
        let snapshot = self.store.snapshot()?;
        let is_older = |kept: Withdrawals| {
            let is_of_this_ledger =
                kept.store == snapshot.identity() && snapshot.time_of(kept.revision) == Some(kept.at);
            is_of_this_ledger && kept.revision < snapshot.revision()
        };
        if std::fs::read(path).map_or(!path.exists(), |bytes| serde_json::from_slice(&bytes).is_ok_and(is_older)) {
            self.keep_withdrawals();
        }
        Ok(())
    }

    fn write_withdrawals(&self, path: &Path) -> Result<()> {
        // One writer at a time, so that an older state never replaces a newer one.
        let lock = private_file(&path.with_extension("lock"))?;
        lock.lock()?;
        // Before the listing, so that this never hides the failure of a later withdrawal.
        self.backup.is_behind.store(false, Ordering::SeqCst);
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
        file.write_all(&serde_json::to_vec(&self.all_withdrawals()?).map_err(std::io::Error::from)?)?;
        file.as_file().sync_all()?;
        Ok(file.persist(path).map(drop).map_err(|failed| failed.error)?)
    }
}
