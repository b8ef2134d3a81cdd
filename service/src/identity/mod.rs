//! Who people are, according to others: an OpenID provider's tokens, SCIM provisioning, and a bot's room rosters.

mod issuer;
mod roster;
pub mod scim;
mod token;

pub use issuer::Provider;
pub use roster::{Roster, RosterEdit};
use stemma_graph::{Directory, Error, Result};
pub use token::{ProtectedResource, scope_name};

use self::issuer::{Issuer, check_secure};
use self::token::Trust;
use super::{Parts, Service};

pub(crate) struct State {
    public_url: Option<String>,
    trust: Option<Trust>,
}

fn setting(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

impl State {
    pub fn start(_parts: &Parts) -> Result<Self> {
        let public_url = setting("STEMMA_PUBLIC_URL").map(|url| url.trim_end_matches('/').to_owned());
        let Some(issuer) = setting("STEMMA_OIDC_ISSUER") else { return Ok(Self { public_url, trust: None }) };
        check_secure(&issuer).map_err(|error| error.at("STEMMA_OIDC_ISSUER"))?;
        let url = public_url.as_deref().ok_or_else(|| {
            Error::Invalid("STEMMA_OIDC_ISSUER needs STEMMA_PUBLIC_URL, the address that clients call".into())
        })?;
        check_secure(url).map_err(|error| error.at("STEMMA_PUBLIC_URL"))?;
        let named = setting("STEMMA_OIDC_AUDIENCE").unwrap_or_default();
        let named = named.split([',', ' ']).filter(|audience| !audience.is_empty()).map(String::from);
        let trust = Trust {
            issuer: Issuer::new(issuer),
            audiences: [url.into(), format!("{url}/"), format!("{url}/mcp")].into_iter().chain(named).collect(),
            subject_claim: setting("STEMMA_OIDC_SUBJECT_CLAIM").unwrap_or_else(|| "sub".into()),
        };
        Ok(Self { public_url, trust: Some(trust) })
    }
}

impl Service {
    /// Where clients reach this server, with no slash at the end. It is always set when there is an issuer.
    pub fn public_url(&self) -> Option<&str> {
        self.identity.public_url.as_deref()
    }
}

/// `wanted`, or else the first of `wanted-2`, `wanted-3`, … that names nobody.
fn unused_id(directory: &Directory, wanted: &str) -> String {
    let numbered = (2..).map(|number| format!("{wanted}-{number}"));
    std::iter::once(wanted.into()).chain(numbered).find(|id| directory.find(id).is_none()).unwrap_or_default()
}
