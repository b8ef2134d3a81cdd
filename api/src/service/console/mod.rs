//! What only the console needs: its sessions, and a few reads that are shaped for a page.

mod excerpts;
mod inventory;
mod names;
mod overview;
mod sessions;

pub use excerpts::Excerpt;
pub use inventory::{Inventory, SourceEntry, SourceState};
pub use names::Names;
pub use overview::Overview;
pub(super) use sessions::State;
pub use sessions::{ConsoleLink, Session};
