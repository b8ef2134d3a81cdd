//! One reader's memory as files, and merging their edits.
//!
//! [`EditedDocument`] reads a file that comes back from an editor, and [`merge`] joins its text with what others have
//! written since.
//!
//! ```
//! use stemma_sandbox::{EditedDocument, merge};
//!
//! let base = "Ship in May.\n\nAna owns it.\n";
//! let edited = EditedDocument::parse("---\nsource: plan\nversion: 1\n---\nShip in June.\n\nAna owns it.\n")?;
//!
//! let merged = merge(base, edited.text, "Ship in May.\n\nBo owns it.\n");
//! assert_eq!(merged.unwrap(), "Ship in June.\n\nBo owns it.\n");
//!
//! let clashes = merge(base, edited.text, "Ship in July.\n\nAna owns it.\n").unwrap_err();
//! assert_eq!(clashes[0].current, "Ship in July.");
//! # Ok::<(), stemma_graph::Error>(())
//! ```

mod alignment;
mod edited;
mod file_view;
mod merge;
mod page;
mod tree;

pub use edited::{EditedDocument, FENCE};
pub use merge::{Clash, merge, with_line_ends_of};

pub use file_view::{FileQuery, FileSnapshot, FileView, FolderEntry, FolderListing, FolderQuery, ViewFile};
