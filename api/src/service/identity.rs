//! OIDC tokens and SCIM.

use stemma_graph::Result;

use super::Parts;

pub(super) struct State;

impl State {
    pub fn start(_parts: &Parts) -> Result<Self> {
        Ok(Self)
    }
}

impl super::Service {
    /// Called with any bearer value that is not an API key.
    pub(super) fn authenticate_token(&self, _snapshot: &stemma_graph::Snapshot, _token: &str) -> Result<super::Caller> {
        Err(stemma_graph::Error::Unauthenticated("the key is not valid".into()))
    }
}
