//! Sources: writing them, reading them, and why one is hidden.

mod hidden;
mod own;
mod read;
mod write;

pub use hidden::{HiddenCause, HiddenReason, WhyHidden};
pub use read::{Collection, CollectionList, SourceDetail, SourcePage, SourceQuery};
pub use write::{SourceBatch, SourceOutcome, SourceOutcomes};
