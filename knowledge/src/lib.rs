//! What a view means: entities, facts, updates and disputes, each settled for one reader when it is read.
//!
//! The [`prelude`] adds this crate's methods to the graph's views, nodes and drafts.
//!
//! ```
//! use stemma_graph::{NewPrincipal, NewSource, Reader};
//! use stemma_knowledge::prelude::*;
//! use stemma_knowledge::{EntityWrite, Writer};
//!
//! let folder = tempfile::tempdir()?;
//! let (store, system) = stemma_knowledge::open(folder.path())?;
//! let reader = store.write(|draft| {
//!     draft.put_principals(&[NewPrincipal::new("user:ana")])?;
//!     let memo = NewSource::new("memo", "Acme needs 14 days.", vec!["user:ana".into()], draft.now().into());
//!     draft.put_source(&memo, Vec::new(), None)?;
//!     let reader = Reader::alone(&system, draft.directory(), "user:ana")?;
//!     let fields = [("code".into(), "acme".into()), ("lead_days".into(), 14.into())].into();
//!     let write = EntityWrite { type_name: "supplier".into(), fields, source: "memo".into(), ..Default::default() };
//!     let writer = Writer { reader: &reader, is_connector: false, run: None, qualifier: |_| None };
//!     draft.write_entities(&[write], &writer)?;
//!     Ok::<_, stemma_graph::Error>(reader)
//! })?;
//!
//! let snapshot = store.snapshot()?;
//! let acme = snapshot.view(&system, &reader).now().entity(&"supplier:acme".into());
//! assert_eq!(acme.map(|acme| acme.fields["lead_days"].value.clone()), Some(14.into()));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod as_of_view;
mod entities;
mod facts;
mod feed;
mod index;
mod memory;
mod tables;

use std::path::Path;
use std::sync::Arc;

pub use as_of_view::AsOfView;
pub use entities::definition::{EntityType, Field, FieldKind, MAX_FIELDS, MAX_NAME_CHARS, built_in_types};
pub use entities::field::could_be_formula;
pub use entities::list::{EntityPage, Selection};
pub use entities::merge::NewMerge;
pub use entities::names::{Mention, NameMatch};
pub use entities::read::{Entity, FieldState};
pub use entities::schema::declared_types;
pub use entities::timeline::{Direction, EntryKind, Neighbour, TimelineEntry};
pub use entities::write::{EntityWrite, EntityWritten, MirrorChange};
pub use facts::standing::{Standing, When};
pub use facts::wording::{names_field, quantity};
pub use facts::write::{NewFact, Writer};
pub use feed::{FeedEvent, Follower};
pub use memory::{Memory, MemoryKind};
use stemma_graph::ledger::{self, Ledger};
use stemma_graph::{Result, Store, System};
pub use tables::export::to_csv;
pub use tables::{NewTable, TableOutcome};

pub mod prelude {
    pub use crate::as_of_view::ViewAsOf;
    pub use crate::entities::merge::DraftMerges;
    pub use crate::entities::names::{NodeEntities, UnfilteredNames, ViewNames};
    pub use crate::entities::read::ViewEntities;
    pub use crate::entities::schema::{DraftTypes, UnfilteredTypes, ViewTypes};
    pub use crate::entities::similar::ViewLookAlikes;
    pub use crate::entities::write::{DraftEntities, ViewMirrors};
    pub use crate::facts::disputes::ViewDisputes;
    pub use crate::facts::standing::NodeStanding;
    pub use crate::facts::write::DraftFacts;
    pub use crate::memory::NodeMemory;
    pub use crate::tables::DraftTables;
    pub use crate::tables::inferred::UnfilteredTables;
}

/// Opens the store in `folder` on SQLite, creating it if need be.
pub fn open(folder: &Path) -> Result<(Arc<Store>, System)> {
    open_on(ledger::open(folder, None)?)
}

/// The store that `ledger` holds, with the index of its entities.
pub fn open_on(ledger: Arc<dyn Ledger>) -> Result<(Arc<Store>, System)> {
    Store::on(ledger, index::Entities::default())
}
