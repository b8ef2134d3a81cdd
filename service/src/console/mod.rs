//! What only the console needs: its sessions, and a few reads that are shaped for a page.

mod backdrop;
mod catalogue;
mod names;
mod overview;
mod portrait;
mod preview;
mod sessions;

pub use backdrop::{Backdrop, Excerpt};
pub use catalogue::{Catalogue, SourceEntry, SourceState};
pub use names::Names;
pub use overview::Overview;
pub use portrait::{GivenVerdict, Portrait};
pub use preview::Preview;
pub(crate) use sessions::State;
pub use sessions::{ConsoleLink, Session};
