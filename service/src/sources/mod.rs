//! Sources: writing them, reading them, and why one is hidden.

mod own;
mod read;
mod write;

pub use read::{Collection, CollectionList, SourcePage, SourceQuery};
pub use stemma_graph::revocation::{HiddenCause, HiddenReason, WhyHidden};
pub use stemma_graph::source::SourceDetail;
pub use write::{SourceBatch, SourceOutcome, SourceOutcomes};
