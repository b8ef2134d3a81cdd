//! From an OpenID provider's token to a caller.

use std::sync::Arc;

use chrono::{DateTime, Utc};
use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::{Validation, decode, decode_header};
use serde::Serialize;
use serde_json::Value;
use stemma_graph::{Directory, Error, PrincipalId, PrincipalKind, Result, Scope, Snapshot};

use super::Provider;
use super::issuer::Issuer;
use crate::{Caller, Service};

/// What anyone may do in their own name. Any other scope also needs the role of that name, since most providers
/// grant a scope to whichever user asks for it.
const PERSONAL: [Scope; 2] = [Scope::Read, Scope::Write];
/// RFC 9068 has `scope`. Entra ID and Okta have `scp`, and Entra ID gives an application `roles`.
const SCOPE_CLAIMS: [&str; 3] = ["scope", "scp", "roles"];

/// A scope as the provider spells it.
pub fn scope_name(scope: Scope) -> String {
    format!("stemma.{}", scope.name())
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

/// Whose tokens are taken, and for whom they must be.
pub(super) struct Trust {
    pub issuer: Issuer,
    pub audiences: Vec<String>,
    pub subject_claim: String,
}

fn refused(reason: impl std::fmt::Display) -> Error {
    Error::Unauthenticated(format!("the token {reason}"))
}

impl Trust {
    /// The claims of a token that the issuer signed for one of `audiences`.
    fn verify(&self, token: &str, audiences: &[impl ToString]) -> Result<Value> {
        let header = decode_header(token).map_err(|_| refused("is not a signed JWT"))?;
        let published = self.issuer.published(|published| published.keys_for(&header).next().is_some())?;
        let mut validation = Validation::new(header.alg);
        validation.set_required_spec_claims(&["exp", "iss", "aud"]);
        validation.set_issuer(&[&self.issuer.url]);
        validation.set_audience(audiences);
        validation.validate_nbf = true;
        for key in published.keys_for(&header) {
            return match decode(token, key, &validation).map_err(|error| error.into_kind()) {
                Ok(token) => Ok(token.claims),
                Err(ErrorKind::InvalidSignature) => continue,
                Err(ErrorKind::ExpiredSignature) => Err(refused("has expired")),
                Err(ErrorKind::ImmatureSignature) => Err(refused("is not valid yet")),
                Err(ErrorKind::InvalidAudience) => Err(refused("is for another audience")),
                Err(ErrorKind::InvalidIssuer) => Err(refused("is from another issuer")),
                Err(ErrorKind::MissingRequiredClaim(claim)) => Err(refused(format_args!("has no `{claim}`"))),
                Err(_) => Err(refused("is malformed")),
            };
        }
        Err(refused("is not signed with a current key of the issuer"))
    }

    /// The user or agent that has the token's subject as an alias.
    fn subject(&self, directory: &Directory, claims: &Value) -> Result<PrincipalId> {
        let claim = &self.subject_claim;
        let subject = claims[claim].as_str().ok_or_else(|| refused(format_args!("has no `{claim}`")))?;
        let is_verified = matches!(&claims["email_verified"], Value::Bool(true)) || claims["email_verified"] == "true";
        if claim == "email" && !is_verified {
            return Err(Error::Forbidden("the issuer has not verified the token's mail address".into()));
        }
        let principal = directory.find(subject).filter(|&id| directory.get(id).kind != PrincipalKind::Group);
        principal.ok_or_else(|| Error::Forbidden(format!("no user or agent has the alias `{subject}`")))
    }
}

fn expiry(claims: &Value) -> Result<DateTime<Utc>> {
    let moment = claims["exp"].as_f64().and_then(|seconds| DateTime::from_timestamp(seconds as i64, 0));
    moment.filter(|moment| *moment > Utc::now()).ok_or_else(|| refused("has expired"))
}

/// Whether a claim names `scope`, in a list or among words.
fn grants(claims: &Value, scope: Scope) -> bool {
    let name = scope_name(scope);
    let named = SCOPE_CLAIMS.iter().map(|claim| &claims[claim]);
    let texts = named.flat_map(|claim| claim.as_array().map_or(std::slice::from_ref(claim), Vec::as_slice));
    texts.filter_map(Value::as_str).flat_map(str::split_whitespace).any(|word| word.eq_ignore_ascii_case(&name))
}

/// `principal`, with those of the `granted` scopes that it may have.
fn caller(directory: &Directory, principal: PrincipalId, granted: impl Fn(Scope) -> bool) -> Caller {
    let may_have = |scope: &Scope| PERSONAL.contains(scope) || directory.has_role(principal, scope.name());
    Caller {
        key: "oidc".into(),
        principal: Some(principal),
        scopes: Scope::ALL.into_iter().filter(may_have).filter(|&scope| granted(scope)).collect(),
        binding: None,
        expires_at: None,
        hash: None,
    }
}

impl Service {
    /// Called with any bearer value that is not an API key.
    pub(crate) fn authenticate_token(&self, snapshot: &Snapshot, token: &str) -> Result<Caller> {
        let trust = self.identity.trust.as_ref().filter(|_| token.contains('.'));
        let trust = trust.ok_or_else(|| Error::Unauthenticated("the key is not valid".into()))?;
        let (claims, directory) = (trust.verify(token, &trust.audiences)?, snapshot.directory());
        let expires_at = Some(expiry(&claims)?);
        let caller = caller(directory, trust.subject(directory, &claims)?, |scope| grants(&claims, scope));
        Ok(Caller { expires_at, ..caller })
    }

    /// The person who has just signed in to the client `client_id`. How long that lasts is for the client to say.
    pub fn authenticate_id_token(&self, token: &str, client_id: &str, nonce: &str) -> Result<Caller> {
        let trust = self.identity.trust.as_ref().ok_or_else(|| refused("has no issuer here to vouch for it"))?;
        let (claims, snapshot) = (trust.verify(token, &[client_id])?, self.store.snapshot()?);
        expiry(&claims)?;
        if claims["nonce"] != nonce || claims.get("azp").is_some_and(|party| party != client_id) {
            return Err(refused("is for another sign-in"));
        }
        let caller = caller(snapshot.directory(), trust.subject(snapshot.directory(), &claims)?, |_| true);
        caller.check_standing(&snapshot).map(|()| caller)
    }

    /// A signed-in person without the scopes whose roles they have lost since. A key's caller stays as it is.
    pub fn renew_sign_in(&self, earlier: &Caller) -> Result<Caller> {
        let Some(principal) = earlier.principal.filter(|_| earlier.hash.is_none()) else { return Ok(earlier.clone()) };
        let scopes = caller(self.store.snapshot()?.directory(), principal, |scope| earlier.has(scope)).scopes;
        Ok(Caller { scopes, ..earlier.clone() })
    }

    /// `None` if no issuer is set.
    pub fn provider(&self) -> Result<Option<Arc<Provider>>> {
        let published = self.identity.trust.as_ref().map(|trust| trust.issuer.published(|_| true)).transpose()?;
        Ok(published.map(|published| published.provider.clone()))
    }

    /// How a client gets a token for the resource at `path`. `None` if no issuer is set.
    pub fn protected_resource(&self, path: &str) -> Option<ProtectedResource> {
        Some(ProtectedResource {
            resource: format!("{}{path}", self.public_url()?),
            resource_name: "Stemma",
            authorization_servers: [self.identity.trust.as_ref()?.issuer.url.clone()],
            scopes_supported: PERSONAL.map(scope_name),
            bearer_methods_supported: ["header"],
        })
    }
}
