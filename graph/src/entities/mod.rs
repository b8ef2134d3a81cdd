//! Typed entities. Each field value is a dated, sourced fact, so an entity is only ever a view of those facts: it
//! exists for a reader who sees one, and has the values that this reader's facts settle on.
//!
//! Read with [`View::at`](crate::View::at), and write with [`Draft::write_entities`](crate::Draft::write_entities).

#[allow(dead_code)]
mod cells;
mod definition;
mod id;
mod index;
mod merge;
mod names;
mod postings;
mod read;
mod schema;
mod value;
mod vantage;
mod words;
mod write;

pub use self::definition::{EntityType, Field, FieldKind, MAX_FIELDS, MAX_NAME_CHARS, built_in_types};
pub use self::id::EntityId;
pub use self::index::Change;
pub(crate) use self::index::Entities;
pub use self::merge::NewMerge;
pub use self::names::{Mention, NameMatch};
pub use self::read::{Entity, FieldState};
pub use self::value::{Value, could_be_formula};
pub use self::vantage::Vantage;
#[allow(unused_imports)]
pub(crate) use self::vantage::{Memo, Outcome, Outcomes};
pub use self::words::fold_name;
pub use self::write::{EntityWrite, EntityWritten, MirrorChange};
