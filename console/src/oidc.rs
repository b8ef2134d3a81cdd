//! Signing in through the organization's OpenID provider: the authorization code flow, with PKCE (RFC 7636).

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{RawQuery, State};
use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Redirect, Response};
use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use stemma_graph::{Error, Result};

use super::browser::Cookie;
use super::link::Link;
use super::sign_in;
use super::visit::respond;
use stemma_outbound::web_client;
use stemma_service::{Call, Service, Who};

pub const CALLBACK: &str = "/oidc/callback";
/// Someone is looking at a blank page meanwhile.
const PATIENCE: Duration = Duration::from_secs(10);
/// Browsers drop a cookie of more than 4,096 bytes, and a view's address is encoded once more to go into it.
const MOST_NEXT_BYTES: usize = 1_000;

fn setting(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

pub fn client_id() -> Option<String> {
    setting("STEMMA_OIDC_CLIENT_ID")
}

/// The console, as the provider knows it.
struct Client {
    id: String,
    redirect_uri: String,
    authorization_endpoint: String,
    token_endpoint: String,
}

impl Client {
    fn of(service: &Service) -> Result<Self> {
        let unset = || Error::Invalid("single sign-on needs STEMMA_OIDC_ISSUER and STEMMA_OIDC_CLIENT_ID".into());
        let (id, provider) = client_id().zip(service.provider()?).ok_or_else(unset)?;
        let endpoints = provider.authorization_endpoint.clone().zip(provider.token_endpoint.clone());
        let (authorization_endpoint, token_endpoint) = endpoints
            .ok_or_else(|| Error::Invalid("the provider does not offer the authorization code flow".into()))?;
        let redirect_uri = format!("{}{}", service.public_url().ok_or_else(unset)?, Link::to(CALLBACK));
        Ok(Self { id, redirect_uri, authorization_endpoint, token_endpoint })
    }

    fn authorization_url(&self, attempt: &Attempt) -> String {
        let query = serde_html_form::to_string([
            ("response_type", "code"),
            ("client_id", &self.id),
            ("redirect_uri", &self.redirect_uri),
            ("scope", "openid email profile"),
            ("state", &attempt.state),
            ("nonce", &attempt.nonce),
            ("code_challenge", &challenge(&attempt.verifier)),
            ("code_challenge_method", "S256"),
        ]);
        let joint = if self.authorization_endpoint.contains('?') { '&' } else { '?' };
        format!("{}{joint}{}", self.authorization_endpoint, query.unwrap_or_default())
    }

    /// Exchanges the code for an ID token.
    fn redeem(&self, code: &str, attempt: &Attempt) -> Result<String> {
        let agent = web_client().timeout_global(Some(PATIENCE)).max_redirects(0).build().new_agent();
        let mut request = agent.post(&self.token_endpoint);
        let mut form = vec![
            ("grant_type", "authorization_code"),
            ("code", code),
            ("redirect_uri", &self.redirect_uri),
            ("code_verifier", &attempt.verifier),
        ];
        match setting("STEMMA_OIDC_CLIENT_SECRET") {
            Some(secret) => request = request.header(header::AUTHORIZATION, basic_credentials(&self.id, &secret)),
            None => form.push(("client_id", &self.id)),
        }
        let answer = request.send_form(form).and_then(|mut response| response.body_mut().read_json::<Answer>());
        let answer = answer.map_err(|error| Error::Unavailable(format!("the provider did not answer: {error}")))?;
        answer.id_token.clone().ok_or_else(|| answer.refusal())
    }
}

/// RFC 6749, section 2.3.1, has each part encoded before they are joined.
fn basic_credentials(id: &str, secret: &str) -> String {
    const RESERVED: &percent_encoding::AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    let pair = format!("{}:{}", utf8_percent_encode(id, RESERVED), utf8_percent_encode(secret, RESERVED));
    format!("Basic {}", BASE64_STANDARD.encode(pair))
}

fn challenge(verifier: &str) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(verifier))
}

/// One sign-in under way. The browser keeps it, so that nobody can fill the server with them.
#[derive(Serialize, Deserialize)]
struct Attempt {
    state: String,
    nonce: String,
    verifier: String,
    next: Option<String>,
}

/// What the provider sends back, through the browser or from its token endpoint.
#[derive(Default, Deserialize)]
struct Answer {
    state: Option<String>,
    code: Option<String>,
    id_token: Option<String>,
    error: Option<String>,
    error_description: Option<String>,
}

impl Answer {
    fn refusal(&self) -> Error {
        let cause = self.error_description.as_ref().or(self.error.as_ref()).map_or("no reason given", String::as_str);
        Error::Unauthenticated(format!("the provider refused the sign-in: {cause}"))
    }
}

pub async fn start(State(service): State<Arc<Service>>, headers: HeaderMap, RawQuery(query): RawQuery) -> Response {
    respond(move || {
        let random = || BASE64_URL_SAFE_NO_PAD.encode(rand::random::<[u8; 32]>());
        let next = sign_in::Fields::read(query.unwrap_or_default()).next.filter(|it| it.len() <= MOST_NEXT_BYTES);
        let attempt = Attempt { state: random(), nonce: random(), verifier: random(), next };
        match Client::of(&service) {
            Ok(client) => {
                let onward = Redirect::to(&client.authorization_url(&attempt)).into_response();
                Cookie::ATTEMPT.set(&headers, serde_html_form::to_string(&attempt).ok().as_deref(), onward)
            }
            Err(error) => sign_in::refusal(&error.into(), attempt.next.as_deref()),
        }
    })
    .await
}

pub async fn finish(State(service): State<Arc<Service>>, headers: HeaderMap, RawQuery(query): RawQuery) -> Response {
    respond(move || {
        let answer: Answer = serde_html_form::from_str(&query.unwrap_or_default()).unwrap_or_default();
        let attempt = Cookie::ATTEMPT.read(&headers).and_then(|kept| serde_html_form::from_str::<Attempt>(kept).ok());
        let Some(attempt) = attempt.filter(|attempt| answer.state.as_ref() == Some(&attempt.state)) else {
            let foreign = Error::Unauthenticated("that sign-in was not started in this browser; try again".into());
            return sign_in::refusal(&foreign.into(), None);
        };
        let caller = Client::of(&service).and_then(|client| {
            let token = client.redeem(answer.code.as_deref().ok_or_else(|| answer.refusal())?, &attempt)?;
            service.authenticate_id_token(&token, &client.id, &attempt.nonce)
        });
        let call = caller.map(|caller| Call { caller, who: Who::default() }).map_err(Into::into);
        Cookie::ATTEMPT.set(&headers, None, sign_in::admit(&service, &headers, call, attempt.next.as_deref()))
    })
    .await
}
