//! The background job that turns talk into facts, summaries and patterns.

mod extract;
mod language;
mod stance;

pub use extract::{Claim, Utterance, extract};
pub use stance::{Stance, assess};
