//! One call to an OpenAI-compatible `chat/completions` route.

use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use stemma_graph::{Error, Result};
use ureq::config::ConfigBuilder;
use ureq::http::{HeaderValue, Uri};
use ureq::typestate::AgentScope;

const TIMEOUT_SECONDS: u16 = 60;
/// Room for a passage quoted and restated, and for a little reasoning.
const MOST_ANSWER_TOKENS: u64 = 2_048;
/// What a chat template adds around the messages.
const TEMPLATE_TOKENS: u64 = 64;
const MOST_ANSWER_BYTES: u64 = 1 << 20;
/// A longer `Retry-After` is more likely a mistake than a plan.
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(24 * 60 * 60);

/// Where the language model is. It comes from the environment and not from the API, so no request can redirect the key.
pub struct Endpoint {
    url: String,
    pub(super) model: String,
    pub(super) timeout: Duration,
    authorization: Option<HeaderValue>,
    agent: ureq::Agent,
}

pub(super) struct Prompt {
    pub instructions: &'static str,
    pub material: String,
    pub schema: Value,
}

impl Prompt {
    /// The most that it can cost: no token is shorter than a byte.
    pub fn most_tokens(&self) -> u64 {
        let bytes = self.instructions.len() + self.material.len() + self.schema.to_string().len();
        bytes as u64 + TEMPLATE_TOKENS + MOST_ANSWER_TOKENS
    }
}

pub(super) struct Answer {
    /// Empty if the model refused.
    pub content: String,
    pub tokens: Option<u64>,
}

/// No message holds the response's body, which may echo the prompt.
#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error("the cap of {0} tokens a day is reached")]
    OverCap(u64),
    #[error("the model did not answer in time")]
    TimedOut,
    #[error("the model cannot be reached: {0}")]
    Unreachable(String),
    #[error("the model's server answered {status}")]
    Busy { status: u16, retry_after: Duration },
    /// Asking again would not help.
    #[error("the model's server rejected a request with {0}; it must support `response_format` with a JSON schema")]
    Rejected(u16),
    #[error("the model's server answered with something other than a chat completion")]
    Garbled,
}

impl Failure {
    pub fn retry_after(&self) -> Duration {
        if let Self::Busy { retry_after, .. } = self { *retry_after } else { Duration::ZERO }
    }
}

impl Endpoint {
    /// `None` unless `STEMMA_MODEL_URL` is set. That is the address before `/chat/completions`.
    pub fn from_environment(client: ConfigBuilder<AgentScope>) -> Result<Option<Self>> {
        let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
        let invalid = |problem: &str| Error::Invalid(problem.into());
        let Some(base) = variable("STEMMA_MODEL_URL") else { return Ok(None) };
        let url = format!("{}/chat/completions", base.trim_end_matches('/').trim_end_matches("/chat/completions"));
        if !url
            .parse::<Uri>()
            .is_ok_and(|uri| matches!(uri.scheme_str(), Some("http" | "https")) && uri.query().is_none())
        {
            return Err(invalid("STEMMA_MODEL_URL must be an http or https address with no query"));
        }
        let model = variable("STEMMA_MODEL_NAME").ok_or_else(|| invalid("STEMMA_MODEL_URL needs STEMMA_MODEL_NAME"))?;
        let seconds = variable("STEMMA_MODEL_TIMEOUT").map_or(Some(TIMEOUT_SECONDS), |text| text.parse().ok());
        let seconds = seconds.filter(|&seconds| seconds > 0);
        let seconds = seconds.ok_or_else(|| invalid("STEMMA_MODEL_TIMEOUT must be a whole number of seconds"))?;
        let authorization =
            variable("STEMMA_MODEL_KEY").map(|key| HeaderValue::try_from(format!("Bearer {}", key.trim())));
        let authorization =
            authorization.transpose().map_err(|_| invalid("STEMMA_MODEL_KEY holds a control character"))?;
        let timeout = Duration::from_secs(seconds.into());
        // A redirect would take the text to a host that nobody chose.
        let client = client.max_redirects(0).timeout_global(Some(timeout));
        Ok(Some(Self {
            url,
            model,
            timeout,
            authorization,
            agent: client.http_status_as_error(false).build().new_agent(),
        }))
    }

    pub(super) fn complete(&self, prompt: &Prompt) -> Result<Answer, Failure> {
        let mut request = self.agent.post(&self.url);
        if let Some(authorization) = &self.authorization {
            request = request.header("Authorization", authorization);
        }
        let format = json!({ "name": "facts", "strict": true, "schema": prompt.schema });
        let mut response = request.send_json(json!({
            "model": self.model,
            "messages": [
                { "role": "system", "content": prompt.instructions },
                { "role": "user", "content": prompt.material },
            ],
            "response_format": { "type": "json_schema", "json_schema": format },
            "max_completion_tokens": MOST_ANSWER_TOKENS,
        }))?;
        match response.status().as_u16() {
            200..=299 => {}
            status @ (400 | 413 | 422) => return Err(Failure::Rejected(status)),
            status => {
                let header = response.headers().get("Retry-After").and_then(|value| value.to_str().ok());
                return Err(Failure::Busy { status, retry_after: header.and_then(retry_after).unwrap_or_default() });
            }
        }
        let body =
            response.body_mut().with_config().limit(MOST_ANSWER_BYTES).read_to_vec().map_err(|_| Failure::Garbled)?;
        let body: Value = serde_json::from_slice(&body).map_err(|_| Failure::Garbled)?;
        let message = body.pointer("/choices/0/message").ok_or(Failure::Garbled)?;
        let content = message["content"].as_str().unwrap_or_default().into();
        Ok(Answer { content, tokens: body.pointer("/usage/total_tokens").and_then(Value::as_u64) })
    }
}

impl From<ureq::Error> for Failure {
    fn from(error: ureq::Error) -> Self {
        match error {
            ureq::Error::Timeout(_) => Self::TimedOut,
            other => Self::Unreachable(other.to_string()),
        }
    }
}

/// Seconds, or an HTTP date (RFC 9110, section 10.2.3).
fn retry_after(header: &str) -> Option<Duration> {
    let until = || httpdate::parse_http_date(header).ok()?.duration_since(SystemTime::now()).ok();
    header.trim().parse().ok().map(Duration::from_secs).or_else(until).map(|wait| wait.min(LONGEST_RETRY_AFTER))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        let distant = httpdate::fmt_http_date(SystemTime::now() + 9 * LONGEST_RETRY_AFTER);
        assert_eq!(retry_after("120"), Some(Duration::from_secs(120)));
        assert_eq!(retry_after(&distant), Some(LONGEST_RETRY_AFTER));
        assert_eq!((retry_after("Fri, 31 Dec 1999 23:59:59 GMT"), retry_after("soon")), (None, None));
    }
}
