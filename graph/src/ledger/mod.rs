//! The ledger: an ordered, hash-chained log of changes, and beside it the receipts of reads.

mod entry;
mod replay;
mod sqlite;

pub use entry::{Append, Content, Entry, Hash};
pub(crate) use replay::replay;
pub use replay::{Chain, walk};
pub use sqlite::{Sqlite, private_file};

use crate::receipt::Receipt;
use crate::{NodeId, Result};

/// The version of all that a ledger stores. A store with a higher one is refused untouched.
pub const FORMAT: u32 = 1;

/// Which receipts to fetch. They always come in order of number.
#[derive(Debug, Clone, Copy)]
pub enum ReceiptScan<'a> {
    All,
    OfRun(&'a str),
    /// The manifests and reads within runs that showed any of these nodes, which are in ascending order.
    Showing(&'a [NodeId]),
}

/// Durable storage. It holds bytes and knows nothing of their meaning, so every backend shares all logic.
pub trait Ledger: Send + Sync {
    /// The latest revision, if other nodes can append too.
    fn head_elsewhere(&self) -> Result<Option<u64>>;

    /// The next entries after `revision`: at least one if there is any, and about `bytes` of content.
    fn read(&self, revision: u64, bytes: usize) -> Result<Vec<Entry>>;

    /// Appends all of `group` durably, or none. Fails with [`crate::Error::Outrun`] if its revisions are taken.
    fn append(&self, group: &[Append]) -> Result<()>;

    /// Removes from journals and free space whatever has been overwritten or deleted.
    fn scrub(&self) -> Result<()>;

    /// Stores receipts durably and returns their numbers, which rise in order of commit and are never used again.
    fn add_receipts(&self, receipts: &[Receipt]) -> Result<Vec<u64>>;

    /// Up to `limit` receipts with numbers above `after`. Their `number` is filled in.
    fn receipts(&self, scan: ReceiptScan<'_>, after: u64, limit: usize) -> Result<Vec<Receipt>>;

    fn remove_receipts(&self, receipts: &[Receipt]) -> Result<()>;
}
