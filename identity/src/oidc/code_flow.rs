//! Signing a browser in: the authorization code flow with PKCE (RFC 7636), by way of the `oauth2` crate.

use std::time::Duration;

use oauth2::basic::{
    BasicErrorResponse, BasicRevocationErrorResponse, BasicTokenIntrospectionResponse, BasicTokenType,
};
use oauth2::{
    AccessToken, AuthUrl, AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointNotSet, EndpointSet,
    HttpRequest, HttpResponse, PkceCodeChallenge, PkceCodeVerifier, RedirectUrl, RefreshToken, RequestTokenError,
    Scope, StandardRevocableToken, TokenResponse, TokenUrl,
};
use serde::{Deserialize, Serialize};
use stemma_graph::{Error, Result};

use super::issuer::agent;
use super::{Claims, RelyingParty, not_set_up};

/// Someone is looking at a blank page meanwhile.
const TIMEOUT: Duration = Duration::from_secs(10);
const SECRET_BYTES: u32 = 32;

/// `Endpoints` says whether the authorization and token endpoints are known.
type Client<Endpoints> = oauth2::Client<
    BasicErrorResponse,
    Tokens,
    BasicTokenIntrospectionResponse,
    StandardRevocableToken,
    BasicRevocationErrorResponse,
    Endpoints,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    Endpoints,
>;

/// One sign-in under way. The browser keeps it, so that nobody can fill the server with them.
#[derive(Serialize, Deserialize)]
pub struct Attempt {
    state: CsrfToken,
    nonce: CsrfToken,
    verifier: PkceCodeVerifier,
    /// Where to lead the browser afterwards.
    pub next: Option<String>,
}

/// The query with which the provider sends a browser back.
#[derive(Default, Deserialize)]
pub struct Callback {
    state: Option<String>,
    code: Option<AuthorizationCode>,
    error: Option<String>,
    error_description: Option<String>,
}

/// A callback that is known to answer the browser's own attempt.
pub struct Returned {
    attempt: Attempt,
    callback: Callback,
}

impl Callback {
    /// Without this check, another site could sign the browser in to an account of its own choosing.
    pub fn answering(self, attempt: Option<Attempt>) -> Result<Returned> {
        let foreign = || Error::Unauthenticated("that sign-in was not started in this browser; try again".into());
        let attempt = attempt.filter(|attempt| self.state.as_ref() == Some(attempt.state.secret()));
        Ok(Returned { attempt: attempt.ok_or_else(foreign)?, callback: self })
    }
}

impl Returned {
    pub fn next(&self) -> Option<String> {
        self.attempt.next.clone()
    }
}

impl RelyingParty {
    /// The provider's address to send the browser to, and what the browser must bring back to `callback_path`.
    pub fn begin_sign_in(&self, callback_path: &str, next: Option<String>) -> Result<(String, Attempt)> {
        let random = || CsrfToken::new_random_len(SECRET_BYTES);
        let (client, nonce) = (self.client(callback_path)?, random());
        let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
        let (url, state) = client
            .authorize_url(random)
            .add_scopes(["openid", "email", "profile"].map(|scope| Scope::new(scope.into())))
            .add_extra_param("nonce", nonce.secret())
            .set_pkce_challenge(challenge)
            .url();
        Ok((url.into(), Attempt { state, nonce, verifier, next }))
    }

    /// Exchanges the code for an ID token, and verifies that.
    pub fn finish_sign_in(&self, callback_path: &str, Returned { attempt, callback }: Returned) -> Result<Claims> {
        let client = self.client(callback_path)?;
        let code = callback.code.ok_or_else(|| refused(callback.error_description.or(callback.error)))?;
        let exchange = client.exchange_code(code).set_pkce_verifier(attempt.verifier);
        let tokens = exchange.request(&send).map_err(|error| match error {
            RequestTokenError::ServerResponse(answer) => {
                refused(answer.error_description().cloned().or_else(|| Some(answer.error().to_string())))
            }
            RequestTokenError::Request(cause) => unanswered(cause),
            RequestTokenError::Parse(cause, _) => unanswered(cause),
            RequestTokenError::Other(cause) => unanswered(cause),
        })?;
        let token = tokens.id_token.ok_or_else(|| refused(None))?;
        self.verify_id_token(&token, client.client_id(), attempt.nonce.secret())
    }

    fn client(&self, callback_path: &str) -> Result<Client<EndpointSet>> {
        let published = self.issuer.published(|_| true)?;
        let id = self.client_id.clone().ok_or_else(not_set_up)?;
        let provider = &published.provider;
        let authorization = provider.authorization_endpoint.clone().and_then(|url| AuthUrl::new(url).ok());
        let token = provider.token_endpoint.clone().and_then(|url| TokenUrl::new(url).ok());
        let (authorization, token) = authorization
            .zip(token)
            .ok_or_else(|| Error::Invalid("the provider does not offer the authorization code flow".into()))?;
        let redirect = RedirectUrl::new(format!("{}{callback_path}", self.public_url))
            .map_err(|error| Error::Invalid(format!("STEMMA_PUBLIC_URL: {error}")))?;
        let mut client = Client::<EndpointNotSet>::new(ClientId::new(id)).set_redirect_uri(redirect);
        if let Some(secret) = self.client_secret.clone() {
            client = client.set_client_secret(ClientSecret::new(secret));
        }
        Ok(client.set_auth_uri(authorization).set_token_uri(token))
    }
}

fn send(request: HttpRequest) -> Result<HttpResponse, ureq::Error> {
    let (head, mut body) = agent(TIMEOUT).run(request)?.into_parts();
    Ok(HttpResponse::from_parts(head, body.read_to_vec()?))
}

fn refused(cause: Option<String>) -> Error {
    let cause = cause.as_deref().unwrap_or("no reason given");
    Error::Unauthenticated(format!("the provider refused the sign-in: {cause}"))
}

fn unanswered(cause: impl std::fmt::Display) -> Error {
    Error::Unavailable(format!("the provider did not answer: {cause}"))
}

/// The token endpoint's answer. `oauth2`'s own type refuses an `expires_in` that is a string, as in Entra ID's v1.0.
#[derive(Debug, Serialize, Deserialize)]
struct Tokens {
    access_token: AccessToken,
    token_type: BasicTokenType,
    id_token: Option<String>,
}

impl TokenResponse for Tokens {
    type TokenType = BasicTokenType;

    fn access_token(&self) -> &AccessToken {
        &self.access_token
    }

    fn token_type(&self) -> &BasicTokenType {
        &self.token_type
    }

    fn expires_in(&self) -> Option<Duration> {
        None
    }

    fn refresh_token(&self) -> Option<&RefreshToken> {
        None
    }

    fn scopes(&self) -> Option<&Vec<Scope>> {
        None
    }
}
