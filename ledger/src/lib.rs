//! The ledger: an ordered, hash-chained log of changes, and beside it the receipts of reads.
//!
//! It knows how each record is [stored](stored), in this format and the earlier ones, and nothing of what one means.
//!
//! ```
//! use stemma_ledger::stored::Change;
//! use stemma_ledger::{Append, Chain, Content};
//!
//! let folder = tempfile::tempdir()?;
//! let ledger = stemma_ledger::open(folder.path(), None)?;
//! let mut content = Content::salted();
//! content.push(&Change::Lifted(7))?;
//! ledger.append(&[Append::seal(&[0; 32], 1, chrono::Utc::now(), content, Vec::new())])?;
//!
//! let entry = &ledger.read(0, 0)?[0];
//! assert_eq!(entry.changes()?, [Change::Lifted(7)]);
//! assert_eq!(Chain::default().follow(&*ledger)?, (1, entry.hash));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod backup;
mod chain;
mod encoding;
mod entry;
mod error;
mod folder;
mod format_1;
mod postgres;
mod receipts;
mod sqlite;
pub mod stored;

use std::time::Duration;

pub use chain::{Chain, walk};
pub use entry::{Append, Content, Entry, Hash};
pub use error::{Error, Result};
pub use folder::{open, private_file};
use postgres::Postgres;
pub use receipts::Receipts;
pub use sqlite::Sqlite;
use stored::{NodeId, Receipt};

/// The version of all that a ledger stores. A store with a higher one is refused untouched.
pub const FORMAT: u32 = 2;

/// Which receipts to fetch. They always come in order of number.
#[derive(Debug, Clone, Copy)]
pub enum ReceiptScan<'a> {
    All,
    OfRun(&'a str),
    /// The manifests and reads within runs that showed any of these nodes, which are in ascending order.
    Showing(&'a [NodeId]),
}

/// Something that one node at a time may do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lease {
    /// Run the background job.
    Consolidation,
    /// Append. While a node holds it, the appends of all others are outrun.
    Appending,
}

/// Durable storage. It holds bytes and knows nothing of their meaning, so every backend shares all logic.
pub trait Ledger: Send + Sync {
    /// Marks a store of an earlier format as one of [`FORMAT`], in one atomic step, so that older versions refuse it.
    /// Call it before the first write. The earlier records stay as they are. Returns whether it was of an earlier one.
    fn upgrade(&self) -> Result<bool>;

    /// The latest revision, if other nodes can append too.
    fn head_elsewhere(&self) -> Result<Option<u64>>;

    /// The next entries after `revision`: at least one if there is any, and about `bytes` of content.
    fn read(&self, revision: u64, bytes: usize) -> Result<Vec<Entry>>;

    /// Appends all of `group` durably, or none. Fails with [`Error::Outrun`] if its revisions are taken.
    fn append(&self, group: &[Append]) -> Result<()>;

    /// Removes from journals and free space whatever has been overwritten or deleted.
    fn scrub(&self) -> Result<()>;

    /// Stores receipts durably and returns their numbers, which rise in order of commit and are never used again.
    fn add_receipts(&self, receipts: &[Receipt]) -> Result<Vec<u64>>;

    /// Up to `limit` receipts with numbers above `after`. Their `number` is filled in.
    fn receipts(&self, scan: ReceiptScan<'_>, after: u64, limit: usize) -> Result<Vec<Receipt>>;

    fn remove_receipts(&self, receipts: &[Receipt]) -> Result<()>;

    /// Takes or renews `lease` for `term`, by the database's clock, unless another node holds it. A term of zero
    /// gives it up. A lease saves work and nothing more: what its holder writes is still checked at commit.
    fn lease(&self, lease: Lease, term: Duration) -> Result<bool>;

    /// Offers other nodes something costly that was computed from nodes' text, such as their vectors under the model
    /// that `space` names. A ledger for one node keeps nothing.
    fn share(&self, space: &str, values: &[(NodeId, Vec<u8>)]) -> Result<()>;

    /// What has been shared for any of `nodes`.
    fn shared(&self, space: &str, nodes: &[NodeId]) -> Result<Vec<(NodeId, Vec<u8>)>>;

    /// Drops what has been shared for `nodes`, in every space.
    fn unshare(&self, nodes: &[NodeId]) -> Result<()>;
}
