//! What other people's agents are given: a connection that is a run, its tools, and a package for Copilot.

mod connection;
pub mod copilot;
mod lookup;
mod remember;

pub use lookup::{EntityLookup, NamedEntities, WhyQuestion};
