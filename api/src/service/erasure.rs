//! Erasure.

use stemma_graph::Result;

use super::Parts;

pub(super) struct State;

impl State {
    pub fn start(_parts: &Parts) -> Result<Self> {
        Ok(Self)
    }
}

/// Called once the service is assembled, before it answers anything.
pub(super) fn resume(_service: &std::sync::Arc<super::Service>) -> Result<()> {
    Ok(())
}
