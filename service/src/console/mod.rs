//! What only the console needs: its sessions, and a few reads that are shaped for a page.

mod catalogue;
mod excerpts;
mod memory_detail;
mod names;
mod overview;
mod preview;
mod sessions;

pub use catalogue::{Catalogue, SourceEntry, SourceState};
pub use excerpts::{Excerpt, Excerpts};
pub use memory_detail::{GivenVerdict, MemoryDetail};
pub use names::Names;
pub use overview::Overview;
pub use preview::Preview;
pub(crate) use sessions::State;
pub use sessions::{ConsoleLink, Session};
