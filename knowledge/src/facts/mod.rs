//! Where a fact stands for a reader: current, archived, disputed or confirmed. And writing facts and verdicts.

pub(crate) mod disputes;
pub(crate) mod slot;
pub(crate) mod standing;
mod talk;
pub(crate) mod wording;
pub(crate) mod write;
