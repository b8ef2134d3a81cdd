//! An OpenID provider's endpoints and signing keys, fetched when they are needed and again as they rotate.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jsonwebtoken::jwk::{Jwk, KeyAlgorithm, PublicKeyUse};
use jsonwebtoken::{AlgorithmFamily, DecodingKey, Header};
use parking_lot::Mutex;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use stemma_graph::{Error, Result};
use ureq::http::{Uri, header};

/// How long a key that the provider has withdrawn may still pass. A shorter `max-age` shortens it.
const LONGEST_FRESH: Duration = Duration::from_secs(300);
/// How long known keys outlast an outage of the provider.
const LONGEST_STALE: Duration = Duration::from_secs(3_600);
/// Anyone can send a token with an unknown key, and must not be able to flood the provider by that.
const PAUSE: Duration = Duration::from_secs(1);
const TIMEOUT: Duration = Duration::from_secs(5);
const MOST_DOCUMENT_BYTES: u64 = 1 << 20;

/// What OpenID Connect Discovery says of a provider.
#[derive(Deserialize)]
pub(super) struct Provider {
    issuer: String,
    pub authorization_endpoint: Option<String>,
    pub token_endpoint: Option<String>,
    jwks_uri: String,
}

#[derive(Deserialize)]
struct KeySet {
    /// Parsed one by one, since RFC 7517 has a reader skip the keys that it does not understand.
    keys: Vec<serde_json::Value>,
}

struct SigningKey {
    id: Option<String>,
    algorithm: Option<KeyAlgorithm>,
    key: DecodingKey,
}

impl SigningKey {
    fn parse(json: serde_json::Value) -> Option<Self> {
        let jwk: Jwk = serde_json::from_value(json).ok()?;
        // A published secret would let anyone sign.
        let key = DecodingKey::from_jwk(&jwk).ok().filter(|key| key.family() != AlgorithmFamily::Hmac)?;
        let signs = jwk.common.public_key_use.is_none_or(|purpose| purpose == PublicKeyUse::Signature);
        signs.then_some(Self { id: jwk.common.key_id, algorithm: jwk.common.key_algorithm, key })
    }

    fn fits(&self, header: &Header) -> bool {
        (header.kid.is_none() || header.kid == self.id)
            && self.key.family() == header.alg.family()
            && self.algorithm.is_none_or(|algorithm| algorithm == header.alg.into())
    }
}

pub(super) struct Published {
    pub provider: Provider,
    keys: Vec<SigningKey>,
    fetched: Instant,
    fresh_for: Duration,
}

impl Published {
    pub fn keys_for(&self, header: &Header) -> impl Iterator<Item = &DecodingKey> {
        self.keys.iter().filter(|key| key.fits(header)).map(|key| &key.key)
    }
}

pub(super) struct Issuer {
    pub url: String,
    published: Mutex<Option<Arc<Published>>>,
    /// When the last fetch ended. Held during a fetch.
    attempted: Mutex<Option<Instant>>,
}

impl Issuer {
    pub fn new(url: String) -> Self {
        Self { url, published: Mutex::default(), attempted: Mutex::default() }
    }

    /// What the provider publishes, fetched again if it is old or does not `suffice`.
    pub fn published(&self, suffices: impl Fn(&Published) -> bool) -> Result<Arc<Published>> {
        let known = || self.published.lock().clone().filter(|known| known.fetched.elapsed() < LONGEST_STALE);
        let mut attempted = match known().filter(|known| suffices(known)) {
            Some(known) if known.fetched.elapsed() < known.fresh_for => return Ok(known),
            // One caller renews the keys, and the rest do not wait for a provider that may be down.
            Some(known) => match self.attempted.try_lock() {
                Some(attempted) => attempted,
                None => return Ok(known),
            },
            None => self.attempted.lock(),
        };
        if attempted.is_none_or(|ended| ended.elapsed() >= PAUSE) {
            match self.fetch() {
                Ok(published) => *self.published.lock() = Some(Arc::new(published)),
                Err(error) => tracing::warn!(%error, "the OpenID provider's keys could not be fetched"),
            }
            *attempted = Some(Instant::now());
        }
        known()
            .ok_or_else(|| Error::Unavailable("the OpenID provider's keys cannot be had; see the server's log".into()))
    }

    fn fetch(&self) -> Result<Published> {
        let discovery = format!("{}/.well-known/openid-configuration", self.url.trim_end_matches('/'));
        let (provider, _): (Provider, _) = get(&discovery)?;
        if provider.issuer != self.url {
            return Err(Error::Invalid(format!("{discovery} names the issuer `{}`", provider.issuer)));
        }
        provider.token_endpoint.iter().try_for_each(|url| check_secure(url))?;
        let (KeySet { keys }, max_age) = get(&provider.jwks_uri)?;
        Ok(Published {
            provider,
            keys: keys.into_iter().filter_map(SigningKey::parse).collect(),
            fetched: Instant::now(),
            fresh_for: max_age.map_or(LONGEST_FRESH, |max_age| max_age.min(LONGEST_FRESH)),
        })
    }
}

/// It follows no redirect, since one could lead to plain HTTP.
pub(super) fn agent(timeout: Duration) -> ureq::Agent {
    stemma_outbound::web_client().timeout_global(Some(timeout)).max_redirects(0).build().new_agent()
}

/// A JSON document and its `max-age`.
fn get<T: DeserializeOwned>(url: &str) -> Result<(T, Option<Duration>)> {
    check_secure(url)?;
    let failed = |error: ureq::Error| Error::Unavailable(format!("{url}: {error}"));
    let mut response = agent(TIMEOUT).get(url).call().map_err(failed)?;
    if !response.status().is_success() {
        return Err(Error::Unavailable(format!("{url} answered {}", response.status())));
    }
    let caching = response.headers().get(header::CACHE_CONTROL).and_then(|value| value.to_str().ok());
    let max_age =
        caching.unwrap_or_default().split(',').find_map(|it| it.trim().strip_prefix("max-age=")?.parse().ok());
    let document = response.body_mut().with_config().limit(MOST_DOCUMENT_BYTES).read_json().map_err(failed)?;
    Ok((document, max_age.map(Duration::from_secs)))
}

/// Refuses an address at which keys or tokens would cross a network in the clear.
pub(super) fn check_secure(url: &str) -> Result<()> {
    let is_local = |host: &str| {
        host == "localhost" || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
    };
    let uri = url.parse::<Uri>().unwrap_or_default();
    match (uri.scheme_str(), uri.host()) {
        (Some("https"), Some(_)) => Ok(()),
        (Some("http"), Some(host)) if is_local(host) => Ok(()),
        _ => Err(Error::Invalid(format!("`{url}` must be an https address, or an http one on this machine"))),
    }
}
