//! Backups: a whole ledger in one file, and filling an empty ledger from such a file or from another ledger.

mod archive;
mod restore;

pub use archive::{Form, Header, read, write};
pub use restore::{Staged, move_ledger};
