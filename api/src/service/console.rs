//! The console.

use stemma_graph::Result;

use super::Parts;

pub(super) struct State;

impl State {
    pub fn start(_parts: &Parts) -> Result<Self> {
        Ok(Self)
    }
}
