//! Filling an empty ledger: from a backup or an export, or from another ledger.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use chrono::{DateTime, Utc};
use serde::Serialize;
use stemma_graph::erasure::{Reapplied, Withdrawals};
use stemma_graph::ledger::{self, Append, Chain, Entry, Ledger, Sqlite};
use stemma_graph::receipt::Receipt;
use stemma_graph::{Error, Result, Store};
use stemma_lineage::archive;

use crate::Config;
use crate::erasure::reapply;

/// In the data folder. A restored ledger leaves it only when it is whole, and its withdrawals have been applied.
const WORKSHOP: &str = "restoring";
/// Well under the gigabyte that PostgreSQL takes in one message.
const BYTES_AT_ONCE: usize = 256 << 20;
const RECEIPTS_AT_ONCE: usize = 10_000;

#[derive(Debug, Serialize)]
pub struct Restored {
    pub revision: u64,
    /// When that revision was written.
    pub at: DateTime<Utc>,
    pub receipts: usize,
    /// `None` if no withdrawals were given.
    pub reapplied: Option<Reapplied>,
}

#[derive(Default)]
struct Contents {
    entries: Vec<Entry>,
    receipts: Vec<Receipt>,
}

impl Contents {
    /// Receipts go first, so that entries never rest on one that is missing. The first entry goes last, so that a copy
    /// that is cut short is refused as damaged, and never served as an older store.
    fn put_into(mut self, ledger: &dyn Ledger) -> Result<()> {
        check_empty(ledger)?;
        // An attempt that failed may have left some.
        archive::walk_receipts(ledger, |receipt| ledger.remove_receipts(&[receipt]))?;
        self.receipts.chunks(RECEIPTS_AT_ONCE).try_for_each(|receipts| ledger.add_receipts(receipts).map(drop))?;
        let first = self.entries.len().min(1);
        self.entries.rotate_left(first);
        let (mut entries, mut group, mut bytes) = (self.entries.into_iter().peekable(), Vec::new(), 0);
        while let Some(entry) = entries.next() {
            bytes += entry.content.0.len();
            group.push(Append { entry, restated: Vec::new() });
            if bytes >= BYTES_AT_ONCE || entries.peek().is_none() {
                ledger.append(&std::mem::take(&mut group))?;
                bytes = 0;
            }
        }
        Ok(())
    }
}

/// Makes the store that `config` names, which must not exist yet, from the archive at `path`.
pub fn restore(config: &Config, path: &Path, withdrawals: Option<&Withdrawals>) -> Result<Restored> {
    let Config { data, database, .. } = config;
    if data.join(Sqlite::FILE).exists() {
        return Err(Error::Conflict(format!("{} holds a store already; restore into a new folder", data.display())));
    }
    let Contents { mut entries, mut receipts } = Contents::default();
    let open = || File::open(path).map_err(|e| std::io::Error::other(format!("cannot read {}: {e}", path.display())));
    let header = archive::read(open, |entry| entries.push(entry), |receipt| receipts.push(receipt))?;
    if withdrawals.is_some_and(|withdrawals| withdrawals.store != header.store) {
        return Err(Error::Invalid("the withdrawals are from another store than the backup".into()));
    }
    let target = database.as_deref().map(|url| open_ledger(data, Some(url))).transpose()?;
    target.as_deref().map(check_empty).transpose()?;
    let (workshop, count) = (data.join(WORKSHOP), receipts.len());
    if workshop.exists() {
        std::fs::remove_dir_all(&workshop)?;
    }
    let reapplied = {
        let ledger = open_ledger(&workshop, None)?;
        Contents { entries, receipts }.put_into(&*ledger)?;
        let (store, system) = Store::on(ledger)?;
        let reapplied = withdrawals.map(|all| store.write(|draft| reapply(draft, all))).transpose()?;
        // An index that is left in the folder is of another history, and is rebuilt at the next start.
        store.purge(&system, || Ok(())).map(|()| reapplied)?
    };
    let delivered = match target {
        Some(target) => copy(&*open_ledger(&workshop, None)?, &*target).map(drop),
        None => std::fs::rename(workshop.join(Sqlite::FILE), data.join(Sqlite::FILE)).map_err(Error::from),
    };
    std::fs::remove_dir_all(&workshop)?;
    delivered?;
    Ok(Restored { revision: header.revision, at: header.at, receipts: count, reapplied })
}

/// Moves the ledger in `folder` to an empty PostgreSQL database, and returns its revision.
pub fn move_ledger(folder: &Path, database: &str) -> Result<u64> {
    if !folder.join(Sqlite::FILE).exists() {
        return Err(Error::NotFound(format!("there is no ledger in {}", folder.display())));
    }
    let (from, scratch) = (open_ledger(folder, None)?, tempfile::tempdir()?);
    let revision = copy(&*from, &*open_ledger(scratch.path(), Some(database))?)?;
    drop(from);
    std::fs::remove_file(folder.join(Sqlite::FILE))?;
    open_ledger(folder, Some(database)).map(|_| revision)
}

/// Returns the revision of the copy, once it has been read back.
fn copy(from: &dyn Ledger, to: &dyn Ledger) -> Result<u64> {
    let mut contents = Contents::default();
    let head = checked(from, |entry| contents.entries.push(entry))?;
    archive::walk_receipts(from, |receipt| {
        contents.receipts.push(receipt);
        Ok(())
    })?;
    contents.put_into(to)?;
    if checked(to, drop)? != head {
        return Err(Error::Storage("the copy differs from the original, which has been left as it was".into()));
    }
    Ok(head.0)
}

fn check_empty(ledger: &dyn Ledger) -> Result<()> {
    if ledger.read(0, 0)?.is_empty() {
        return Ok(());
    }
    Err(Error::Conflict("the database holds a store already; use an empty one".into()))
}

fn open_ledger(folder: &Path, database: Option<&str>) -> Result<Arc<dyn Ledger>> {
    stemma_outbound::install_tls();
    ledger::open(folder, database)
}

/// The last revision and its hash, if the chain holds.
fn checked(ledger: &dyn Ledger, mut visit: impl FnMut(Entry)) -> Result<(u64, ledger::Hash)> {
    let mut chain = Chain::default();
    ledger::walk(ledger, 0, |entry| chain.check(&entry).map(|()| visit(entry)))?;
    chain.finish()
}
