//! The ledger, the directory and each reader's view of the memory.
//!
//! A [`Store`] turns a hash-chained log of changes into immutable [`Snapshot`]s. Content leaves a snapshot only
//! through a [`View`], which is built from a [`Reader`] or from the [`System`] capability.
//!
//! ```
//! use stemma_graph::{NewPrincipal, NewSource, Reader, Store};
//!
//! let folder = tempfile::tempdir()?;
//! let (store, _system) = Store::open(folder.path())?;
//! store.write(|draft| {
//!     draft.put_principals(&[NewPrincipal::new("user:ana"), NewPrincipal::new("user:bo")])?;
//!     let at = chrono::Utc::now().fixed_offset();
//!     draft.put_source(&NewSource::new("memo", "Budgets close in May.", vec!["user:ana".into()], at), vec![], None)
//! })?;
//!
//! let snapshot = store.snapshot()?;
//! let reader = |id| Reader::alone(snapshot.directory(), id);
//! assert!(snapshot.view(&reader("user:ana")?).source("memo").is_some());
//! assert!(snapshot.view(&reader("user:bo")?).source("memo").is_none());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod ancestry;
mod change;
mod column;
pub mod digest;
pub mod directory;
mod draft;
mod edges;
pub mod entities;
pub mod erasure;
mod error;
pub mod fact;
mod graph;
mod id;
mod inheritance;
mod label;
pub mod ledger;
mod lookup;
mod memory;
mod node;
mod reader;
pub mod receipt;
mod record;
pub mod revocation;
mod snapshot;
pub mod source;
mod store;
mod view;
mod visibility;

pub use change::Change;
pub use directory::{Directory, Key, NewPrincipal, Principal, PrincipalId, PrincipalKind, Scope};
pub use draft::Draft;
pub use error::{Error, Result};
pub use fact::Status;
pub use id::{IdKind, check_id};
pub use inheritance::{Audience, DerivedFrom, InRun, Reading};
pub use label::Label;
pub use memory::{Citation, Memory, MemoryKind};
pub use node::{Derived, Input, NodeId, NodeKind, Note, Relation};
pub use reader::Reader;
pub use record::{Record, Records};
pub use snapshot::{Snapshot, Symbol};
pub use source::{NewSource, Outcome, Source, SourceKind};
pub use store::{Store, System};
pub use view::{Node, View};

/// A moment, with the offset from UTC at which it was reported.
pub type Time = chrono::DateTime<chrono::FixedOffset>;

/// A set of nodes, indexed by [`NodeId::index`].
pub type NodeSet = fixedbitset::FixedBitSet;
