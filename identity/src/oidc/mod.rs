//! OpenID Connect with one provider: access tokens for the API, and the authorization code flow for browsers.
//!
//! Both end in verified [`Claims`], which the directory turns into a principal and its scopes.

mod claims;
mod code_flow;
mod issuer;
mod signature;
mod token;

use serde::Serialize;
use stemma_graph::{Error, Result};

use self::claims::PERSONAL;
pub use self::claims::{Claims, permitted, scope_name};
pub use self::code_flow::{Attempt, Callback, Returned};
use self::issuer::{Issuer, check_secure};

/// What an operator sets. It has no `Debug`, since it holds the client's secret.
#[derive(Clone, Default)]
pub struct Settings {
    /// Where clients reach this server, with no slash at the end.
    pub public_url: Option<String>,
    pub issuer: Option<String>,
    /// Beside the public URL, which is always one.
    pub audiences: Vec<String>,
    /// `sub`, if none is named.
    pub subject_claim: Option<String>,
    /// The console, as the provider knows it.
    pub client_id: Option<String>,
    pub client_secret: Option<String>,
}

impl Settings {
    pub fn from_env() -> Self {
        let exact = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
        let trimmed = |name: &str| exact(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty());
        let audiences = trimmed("STEMMA_OIDC_AUDIENCE").unwrap_or_default();
        Self {
            public_url: trimmed("STEMMA_PUBLIC_URL").map(|url| url.trim_end_matches('/').to_owned()),
            issuer: trimmed("STEMMA_OIDC_ISSUER"),
            audiences: audiences.split([',', ' ']).filter(|audience| !audience.is_empty()).map(String::from).collect(),
            subject_claim: trimmed("STEMMA_OIDC_SUBJECT_CLAIM"),
            client_id: exact("STEMMA_OIDC_CLIENT_ID"),
            client_secret: exact("STEMMA_OIDC_CLIENT_SECRET"),
        }
    }
}

/// This server as a user of the provider: whose tokens it takes, and for whom they must be.
pub struct RelyingParty {
    issuer: Issuer,
    public_url: String,
    audiences: Vec<String>,
    subject_claim: String,
    client_id: Option<String>,
    client_secret: Option<String>,
}

/// OAuth 2.0 Protected Resource Metadata, as in RFC 9728.
#[derive(Debug, Serialize)]
pub struct ProtectedResource {
    pub resource: String,
    pub resource_name: &'static str,
    pub authorization_servers: [String; 1],
    pub scopes_supported: [String; 2],
    pub bearer_methods_supported: [&'static str; 1],
}

impl RelyingParty {
    /// `None` if no issuer is set. The provider is not called until it is needed.
    pub fn new(settings: Settings) -> Result<Option<Self>> {
        let Settings { public_url, issuer, mut audiences, subject_claim, client_id, client_secret } = settings;
        let Some(issuer) = issuer else { return Ok(None) };
        check_secure(&issuer).map_err(|error| error.at("STEMMA_OIDC_ISSUER"))?;
        let public_url = public_url.ok_or_else(|| {
            Error::Invalid("STEMMA_OIDC_ISSUER needs STEMMA_PUBLIC_URL, the address that clients call".into())
        })?;
        check_secure(&public_url).map_err(|error| error.at("STEMMA_PUBLIC_URL"))?;
        audiences.extend(["", "/", "/mcp"].map(|path| format!("{public_url}{path}")));
        let subject_claim = subject_claim.unwrap_or_else(|| "sub".into());
        signature::install();
        Ok(Some(Self { issuer: Issuer::new(issuer), public_url, audiences, subject_claim, client_id, client_secret }))
    }

    /// How a client gets a token for the resource at `path`.
    pub fn protected_resource(&self, path: &str) -> ProtectedResource {
        ProtectedResource {
            resource: format!("{}{path}", self.public_url),
            resource_name: "Stemma",
            authorization_servers: [self.issuer.url.clone()],
            scopes_supported: PERSONAL.map(scope_name),
            bearer_methods_supported: ["header"],
        }
    }
}

/// Why nobody can sign in through a provider.
pub fn not_set_up() -> Error {
    Error::Invalid("single sign-on needs STEMMA_OIDC_ISSUER and STEMMA_OIDC_CLIENT_ID".into())
}
