//! Typed entities. Each field value is a dated, sourced fact, so an entity is only ever a view of those facts: it
//! exists for a reader who sees one, and has the values that this reader's facts settle on.
//!
//! Read with [`View::at`](crate::View::at), and write with [`Draft::write_entities`](crate::Draft::write_entities).

mod cells;
mod definition;
mod feed;
mod filter;
mod id;
mod index;
mod inferred;
mod list;
mod merge;
mod names;
mod parse;
mod postings;
mod read;
mod scan;
mod schema;
mod similar;
mod sync;
mod table_diff;
#[cfg(test)]
mod tests;
mod timeline;
mod value;
mod vantage;
mod words;
mod write;

pub use self::definition::{EntityType, Field, FieldKind, MAX_FIELDS, MAX_NAME_CHARS, built_in_types};
pub use self::feed::{FeedEvent, Follower};
pub use self::id::EntityId;
pub use self::index::Change;
pub(crate) use self::index::Entities;
pub(crate) use self::inferred::Remnant;
pub use self::list::{EntityPage, Selection};
pub use self::merge::NewMerge;
pub use self::names::{Mention, NameMatch};
pub use self::read::{Entity, FieldState};
pub use self::sync::{NewTable, TableOutcome};
pub use self::timeline::{Direction, EntryKind, Neighbour, TimelineEntry};
pub use self::value::{Value, could_be_formula};
pub use self::vantage::Vantage;
pub(crate) use self::vantage::{Memo, Outcome, Outcomes};
pub use self::words::{Words, fold_name};
pub use self::write::{EntityWrite, EntityWritten, MirrorChange};
