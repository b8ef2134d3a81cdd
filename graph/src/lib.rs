//! What is stored, and who may see it: sources, labels, the directory, the door and withdrawal.
//!
//! A [`Store`] turns the ledger into immutable [`Snapshot`]s. Content leaves a snapshot only through a [`View`], making
//! a view takes the store's [`System`], and whatever a view shows is on its receipt.
//!
//! ```
//! use stemma_graph::{NewPrincipal, NewSource, Reader, Store};
//!
//! let folder = tempfile::tempdir()?;
//! let (store, system) = Store::open(folder.path(), ())?;
//! store.write(|draft| {
//!     draft.put_principals(&[NewPrincipal::new("user:ana"), NewPrincipal::new("user:bo")])?;
//!     let at = chrono::Utc::now().fixed_offset();
//!     draft.put_source(&NewSource::new("memo", "Budgets close in May.", vec!["user:ana".into()], at), vec![], None)
//! })?;
//!
//! let snapshot = store.snapshot()?;
//! let view = |id| Reader::alone(&system, snapshot.directory(), id).map(|reader| snapshot.view(&system, &reader));
//! assert!(view("user:bo")?.source("memo").is_none());
//! let (text, receipt) = view("user:ana")?.with_receipt(|view| Some(view.source("memo")?.text().into_owned()));
//! assert_eq!((text.as_deref(), receipt.len()), (Some("Budgets close in May."), 2)); // The source and its passage.
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod ancestry;
mod change;
mod citation;
mod column;
pub mod digest;
pub mod directory;
#[cfg(doctest)]
mod door_tests;
mod draft;
mod edges;
mod entity_id;
pub mod erasure;
mod error;
pub mod fact;
mod graph;
mod id;
mod inheritance;
mod label;
mod lookup;
mod node;
mod orphan;
mod projection;
mod reader;
pub mod receipt;
mod record;
mod replay;
pub mod revocation;
mod snapshot;
pub mod source;
mod store;
mod stored;
mod system;
mod time;
mod value;
mod verification;
mod view;
mod visibility;

use change::Change;
pub use citation::Citation;
pub use column::Column;
pub use directory::{Directory, Key, NewPrincipal, Principal, PrincipalKind, Scope};
pub use draft::Draft;
pub use entity_id::EntityId;
pub use error::{Error, Result};
pub use fact::Status;
pub use id::{IdKind, check_id};
pub use inheritance::{Audience, DerivedFrom, InRun, Reading};
pub use label::Label;
pub use lookup::Lookup;
pub use node::{Derived, Input, NodeKind, Note, Relation};
pub use orphan::Orphan;
pub use projection::Projection;
pub use reader::Reader;
pub use record::{Record, Records};
pub use snapshot::{Snapshot, Symbol};
pub use source::{NewSource, Outcome, Source, SourceKind};
pub use stemma_ledger as ledger;
pub use stemma_ledger::stored::{Data, NodeId, PrincipalId};
pub use store::Store;
pub use system::System;
pub use time::{CLOCK_SKEW, Time, check_time};
pub use value::Value;
pub use verification::Verification;
pub use view::{Node, Unfiltered, View, Wordless};

/// A set of nodes, indexed by [`NodeId::index`].
pub type NodeSet = fixedbitset::FixedBitSet;
