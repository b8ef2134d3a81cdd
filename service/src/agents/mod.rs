//! What other people's agents are given: a connection that is a run, its tools, and answers for Copilot.

mod connection;
pub mod copilot;
mod lookup;
mod remember;

pub use lookup::{EntityLookup, NamedEntities, WhyQuestion};
