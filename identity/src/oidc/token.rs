//! Verifying the provider's JWTs: access tokens and ID tokens.

use chrono::{DateTime, Utc};
use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::{Validation, decode, decode_header};
use serde_json::Value;
use stemma_graph::{Error, Result, Scope};

use super::{Claims, RelyingParty, scope_name};

/// RFC 9068 has `scope`. Entra ID and Okta have `scp`, and Entra ID gives an application `roles`.
const SCOPE_CLAIMS: [&str; 3] = ["scope", "scp", "roles"];

fn refused(reason: impl std::fmt::Display) -> Error {
    Error::Unauthenticated(format!("the token {reason}"))
}

impl RelyingParty {
    /// A bearer token for this server.
    pub fn verify_access_token(&self, token: &str) -> Result<Claims> {
        let claims = self.verify(token, &self.audiences)?;
        let expires_at = Some(expiry(&claims)?);
        let scopes = Scope::ALL.into_iter().filter(|&scope| grants(&claims, scope)).collect();
        Ok(Claims { subject: self.subject(&claims)?, scopes, expires_at })
    }

    /// The token of the sign-in with this `nonce`. It names no scopes, so the person's roles alone limit them.
    pub(super) fn verify_id_token(&self, token: &str, client_id: &str, nonce: &str) -> Result<Claims> {
        let claims = self.verify(token, &[client_id])?;
        expiry(&claims)?;
        if claims["nonce"] != nonce || claims.get("azp").is_some_and(|party| party != client_id) {
            return Err(refused("is for another sign-in"));
        }
        Ok(Claims { subject: self.subject(&claims)?, scopes: Scope::ALL.into(), expires_at: None })
    }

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

    fn subject(&self, claims: &Value) -> Result<String> {
        let claim = &self.subject_claim;
        let subject = claims[claim].as_str().ok_or_else(|| refused(format_args!("has no `{claim}`")))?;
        let is_verified = matches!(&claims["email_verified"], Value::Bool(true)) || claims["email_verified"] == "true";
        if claim == "email" && !is_verified {
            return Err(Error::Forbidden("the issuer has not verified the token's mail address".into()));
        }
        Ok(subject.into())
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
