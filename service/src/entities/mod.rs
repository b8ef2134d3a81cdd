//! Types and entities.

mod definitions;
mod read;
mod write;

pub use definitions::{TypeBatch, TypeCatalogue};
pub use read::{
    DiffQuery, EntityDiff, EntityQuery, FieldDiff, ListQuery, NeighbourPage, NeighbourQuery, TimelinePage,
    TimelineQuery,
};
pub use write::{EntityBatch, EntityOutcomes};
