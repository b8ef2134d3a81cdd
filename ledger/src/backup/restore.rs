//! Filling an empty ledger: from a backup or an export, or from another ledger.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Header, archive};
use crate::receipts::{self, RECEIPTS_AT_ONCE};
use crate::stored::Receipt;
use crate::{Append, Chain, Entry, Error, Ledger, Result, Sqlite, open, walk};

/// In the data folder. A restored ledger leaves it only when it is whole, and its withdrawals have been applied.
const STAGING: &str = "restoring";
/// Well under the gigabyte that PostgreSQL takes in one message.
const BYTES_AT_ONCE: usize = 256 << 20;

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
        receipts::walk(ledger, |receipt| ledger.remove_receipts(&[receipt]))?;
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

/// A restored ledger that no server can reach yet. Dropping it discards it.
pub struct Staged {
    pub header: Header,
    pub receipts: usize,
    data: PathBuf,
    /// The database that it is for, if any.
    target: Option<Arc<dyn Ledger>>,
}

impl Staged {
    /// Checks the archive at `path`, and unpacks it for a store in `data` and `database` that does not exist yet.
    /// `check` may refuse it before anything is written.
    pub fn from_archive(
        path: &Path,
        data: &Path,
        database: Option<&str>,
        check: impl FnOnce(&Header) -> Result<()>,
    ) -> Result<Self> {
        if data.join(Sqlite::FILE).exists() {
            return Err(Error::Invalid(format!("{} holds a store already; restore into a new folder", data.display())));
        }
        let Contents { mut entries, mut receipts } = Contents::default();
        let file =
            || File::open(path).map_err(|e| std::io::Error::other(format!("cannot read {}: {e}", path.display())));
        let header = archive::read(file, |entry| entries.push(entry), |receipt| receipts.push(receipt))?;
        check(&header)?;
        let target = database.map(|url| open(data, Some(url))).transpose()?;
        target.as_deref().map(check_empty).transpose()?;

        // An attempt that was killed may have left one.
        if data.join(STAGING).exists() {
            std::fs::remove_dir_all(data.join(STAGING))?;
        }
        let staged = Self { header, receipts: receipts.len(), data: data.into(), target };
        Contents { entries, receipts }.put_into(&*staged.open()?).map(|()| staged)
    }

    /// For what must be written before anything is served. Drop it before [`Self::deliver`].
    pub fn open(&self) -> Result<Arc<dyn Ledger>> {
        open(&self.data.join(STAGING), None)
    }

    /// Makes it the store's ledger.
    pub fn deliver(self) -> Result<()> {
        match &self.target {
            Some(target) => copy(&*self.open()?, &**target).map(drop),
            None => Ok(std::fs::rename(self.data.join(STAGING).join(Sqlite::FILE), self.data.join(Sqlite::FILE))?),
        }
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        if let Err(error) = std::fs::remove_dir_all(self.data.join(STAGING)) {
            tracing::error!(%error, "the folder `{STAGING}` holds a copy of the store, and could not be removed");
        }
    }
}

/// Moves the ledger in `folder` to an empty PostgreSQL database, and returns its revision.
pub fn move_ledger(folder: &Path, database: &str) -> Result<u64> {
    if !folder.join(Sqlite::FILE).exists() {
        return Err(Error::Invalid(format!("there is no ledger in {}", folder.display())));
    }
    let (from, scratch) = (open(folder, None)?, tempfile::tempdir()?);
    let revision = copy(&*from, &*open(scratch.path(), Some(database))?)?;
    drop(from);
    std::fs::remove_file(folder.join(Sqlite::FILE))?;
    open(folder, Some(database)).map(|_| revision)
}

/// Returns the revision of the copy, once it has been read back.
fn copy(from: &dyn Ledger, to: &dyn Ledger) -> Result<u64> {
    let mut contents = Contents::default();
    let mut chain = Chain::default();
    walk(from, 0, |entry| chain.check(&entry).map(|()| contents.entries.push(entry)))?;
    let head = chain.finish()?;
    receipts::walk(from, |receipt| {
        contents.receipts.push(receipt);
        Ok::<_, Error>(())
    })?;
    contents.put_into(to)?;
    if Chain::default().follow(to)? != head {
        return Err(Error::Storage("the copy differs from the original, which has been left as it was".into()));
    }
    Ok(head.0)
}

fn check_empty(ledger: &dyn Ledger) -> Result<()> {
    if ledger.read(0, 0)?.is_empty() {
        return Ok(());
    }
    Err(Error::Invalid("the database holds a store already; use an empty one".into()))
}
