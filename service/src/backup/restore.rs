//! Restoring a store, with the withdrawals that were made since its backup.

use std::path::Path;

use chrono::{DateTime, Utc};
use serde::Serialize;
use stemma_graph::Result;
use stemma_graph::erasure::{Reapplied, Withdrawals};
use stemma_graph::ledger;
use stemma_graph::ledger::backup::{Header, Staged};

use crate::Config;
use crate::erasure::reapply;

#[derive(Debug, Serialize)]
pub struct Restored {
    pub revision: u64,
    /// When that revision was written.
    pub at: DateTime<Utc>,
    pub receipts: usize,
    /// `None` if no withdrawals were given.
    pub reapplied: Option<Reapplied>,
}

/// Makes the store that `config` names, which must not exist yet, from the archive at `path`.
pub fn restore(config: &Config, path: &Path, withdrawals: Option<&Withdrawals>) -> Result<Restored> {
    let check = |header: &Header| match withdrawals.is_some_and(|withdrawals| withdrawals.store != header.store) {
        true => Err(ledger::Error::Invalid("the withdrawals are from another store than the backup".into())),
        false => Ok(()),
    };
    let staged = Staged::from_archive(path, &config.data, config.database.as_deref(), check)?;
    let reapplied = {
        let (store, system) = stemma_knowledge::open_on(staged.open()?)?;
        let reapplied = withdrawals.map(|all| store.write(|draft| reapply(draft, all))).transpose()?;
        // An index that is left in the folder is of another history, and is rebuilt at the next start.
        store.purge(&system, || Ok(())).map(|()| reapplied)?
    };
    let restored =
        Restored { revision: staged.header.revision, at: staged.header.at, receipts: staged.receipts, reapplied };
    Ok(staged.deliver().map(|()| restored)?)
}
