//! One route of an OpenAI-compatible server, such as `embeddings` or `chat/completions`.

#[cfg(test)]
mod tests;

use std::fmt;
use std::time::{Duration, SystemTime};

use serde::de::DeserializeOwned;
use serde_json::Value;
use ureq::Timeout;
use ureq::http::{HeaderValue, Uri};
use ureq::unversioned::transport::DefaultConnector;

use crate::model_client;
use crate::resolver::LatestAddresses;

/// A longer `Retry-After` is more likely a mistake than a plan.
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Clone)]
pub struct OpenAiRoute {
    base_url: String,
    route: &'static str,
    authorization: Option<HeaderValue>,
    agent: ureq::Agent,
}

/// What one call may take.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// For each try, from connecting to the answer's last byte.
    pub timeout: Duration,
    pub most_answer_bytes: u64,
    /// The pause before each further try after a rate limit or a server's error. `Retry-After` lengthens a pause, up
    /// to the longest of these.
    pub retry_pauses: &'static [Duration],
}

/// Each message follows the name of the setting that is at fault.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum SetupError {
    #[error("must be an http or https address with no query")]
    Address,
    #[error("holds a control character")]
    Key,
}

/// No message holds the key or the response's body, which may echo the request.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum CallError {
    #[error("the model did not answer in time")]
    TimedOut,
    #[error("the model cannot be reached: {0}")]
    Unreachable(String),
    #[error("the model's server answered {status}")]
    Busy { status: u16, retry_after: Duration },
    /// The fault is in this request, so sending it again would not help.
    #[error("the model's server rejected a request with {0}")]
    Rejected(u16),
    #[error("the model's server gave an answer that is too long, or is not in OpenAI's format")]
    Garbled,
}

impl OpenAiRoute {
    /// `url` is the address before `route`, such as `https://api.openai.com/v1`, or the whole address.
    pub fn new(url: &str, route: &'static str, key: Option<&str>) -> Result<Self, SetupError> {
        let base_url = url.trim_end_matches('/').trim_end_matches(&format!("/{route}")).to_owned();
        let is_plain = |uri: Uri| matches!(uri.scheme_str(), Some("http" | "https")) && uri.query().is_none();
        if !base_url.parse().is_ok_and(is_plain) {
            return Err(SetupError::Address);
        }
        let authorization = key.map(|key| HeaderValue::try_from(format!("Bearer {}", key.trim())));
        let authorization = authorization.transpose().map_err(|_| SetupError::Key)?;
        // A redirect would take the text to a host that nobody chose.
        let config = model_client().max_redirects(0).build();
        let agent = ureq::Agent::with_parts(config, DefaultConnector::new(), LatestAddresses::default());
        Ok(Self { base_url, route, authorization, agent })
    }

    pub fn base_url(&self) -> &str {
        &self.base_url
    }

    pub fn post<T: DeserializeOwned>(&self, request: &Value, limits: Limits) -> Result<T, CallError> {
        let longest_pause = limits.retry_pauses.iter().copied().max().unwrap_or_default();
        for &pause in limits.retry_pauses {
            match self.post_once(request, limits) {
                Err(CallError::Busy { status: 408 | 429 | 500.., retry_after }) => {
                    std::thread::sleep(retry_after.clamp(pause, longest_pause));
                }
                outcome => return outcome,
            }
        }
        self.post_once(request, limits)
    }

    fn post_once<T: DeserializeOwned>(&self, body: &Value, limits: Limits) -> Result<T, CallError> {
        let request = self.agent.post(format!("{}/{}", self.base_url, self.route));
        let mut request = request.config().timeout_global(Some(limits.timeout)).build();
        if let Some(authorization) = &self.authorization {
            request = request.header("Authorization", authorization);
        }
        let mut response = request.send_json(body).map_err(|error| match error {
            ureq::Error::Timeout(stage) if !matches!(stage, Timeout::Resolve | Timeout::Connect) => CallError::TimedOut,
            other => CallError::Unreachable(other.to_string()),
        })?;
        match response.status().as_u16() {
            200..=299 => {}
            status @ (400 | 413 | 422) => return Err(CallError::Rejected(status)),
            status => {
                let header = response.headers().get("Retry-After").and_then(|value| value.to_str().ok());
                return Err(CallError::Busy { status, retry_after: header.and_then(retry_after).unwrap_or_default() });
            }
        }
        match response.body_mut().with_config().limit(limits.most_answer_bytes).read_to_vec() {
            Ok(answer) => serde_json::from_slice(&answer).map_err(|_| CallError::Garbled),
            Err(ureq::Error::Timeout(_)) => Err(CallError::TimedOut),
            Err(_) => Err(CallError::Garbled),
        }
    }
}

/// Shows neither the key nor the address, which may hold a password.
impl fmt::Debug for OpenAiRoute {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("OpenAiRoute").field("route", &self.route).finish_non_exhaustive()
    }
}

/// Seconds, or an HTTP date (RFC 9110, section 10.2.3).
fn retry_after(header: &str) -> Option<Duration> {
    let until = || httpdate::parse_http_date(header).ok()?.duration_since(SystemTime::now()).ok();
    header.trim().parse().ok().map(Duration::from_secs).or_else(until).map(|wait| wait.min(LONGEST_RETRY_AFTER))
}
