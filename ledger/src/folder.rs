//! The data folder: one process at a time, private to its owner, and tied to one kind of ledger.

use std::fs::{DirBuilder, File, TryLockError};
use std::path::Path;
use std::sync::Arc;

use super::{Ledger, Postgres, Sqlite};
use crate::{Error, Result};

/// Its presence says that the folder's ledger is in PostgreSQL.
const ELSEWHERE: &str = "ledger.postgres";

/// Opens the ledger of the store in `folder`: in PostgreSQL at `database`, or else in the folder itself.
pub fn open(folder: &Path, database: Option<&str>) -> Result<Arc<dyn Ledger>> {
    let mismatch = |advice| Err(Error::Invalid(format!("the store in {} {advice}", folder.display())));
    match database {
        None if folder.join(ELSEWHERE).exists() => mismatch("keeps its ledger in PostgreSQL; name it with --database"),
        None => Ok(Arc::new(Sqlite::open(folder)?)),
        // A forgotten copy would be out of reach of erasure.
        Some(_) if folder.join(Sqlite::FILE).exists() => {
            mismatch("has a ledger of its own; use an empty folder, or move it with `stemma move`")
        }
        Some(url) => {
            let ledger = Postgres::open(folder, url)?;
            private_file(&folder.join(ELSEWHERE))?;
            Ok(Arc::new(ledger))
        }
    }
}

/// Creates `folder` if need be, and holds it until the returned file is closed.
pub(super) fn lock(folder: &Path) -> Result<File> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    let unusable = |error| Error::Storage(format!("cannot use {} as the data folder: {error}", folder.display()));
    builder.recursive(true).create(folder).map_err(unusable)?;
    let file = private_file(&folder.join("lock")).map_err(unusable)?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => Err(Error::Locked(folder.display().to_string())),
        Err(TryLockError::Error(error)) => Err(unusable(error)),
    }
}

/// Opens a file for writing. If it is new, only its owner can read it.
pub fn private_file(path: &Path) -> std::io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).write(true).truncate(false).open(path)
}
