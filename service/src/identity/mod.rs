//! Admission for [`stemma_identity`]: an OpenID provider's tokens, SCIM provisioning, and a bot's room rosters.

mod roster;
mod scim;
mod sign_in;

pub use scim::Provisioning;
use stemma_graph::Result;
use stemma_identity::oidc::{RelyingParty, Settings};
pub use stemma_identity::roster::{Roster, RosterEdit};

use super::{Parts, Service};

pub(crate) struct State {
    public_url: Option<String>,
    oidc: Option<RelyingParty>,
}

impl State {
    pub fn start(_parts: &Parts) -> Result<Self> {
        let settings = Settings::from_env();
        Ok(Self { public_url: settings.public_url.clone(), oidc: RelyingParty::new(settings)? })
    }
}

impl Service {
    /// Where clients reach this server, with no slash at the end. It is always set when there is an issuer.
    pub fn public_url(&self) -> Option<&str> {
        self.identity.public_url.as_deref()
    }
}
