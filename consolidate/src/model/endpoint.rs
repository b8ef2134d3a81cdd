//! One call to an OpenAI-compatible `chat/completions` route.

use std::time::Duration;

use serde_json::{Value, json};
use stemma_graph::{Error, Result};
use stemma_outbound::{CallError, Limits, OpenAiRoute, SetupError};

const TIMEOUT_SECONDS: u16 = 60;
/// Room for a passage quoted and restated, and for a little reasoning.
const MOST_ANSWER_TOKENS: u64 = 2_048;
/// What a chat template adds around the messages.
const TEMPLATE_TOKENS: u64 = 64;
const MOST_ANSWER_BYTES: u64 = 1 << 20;

/// Where the language model is. It comes from the environment and not from the API, so no request can redirect the key.
pub struct Endpoint {
    route: OpenAiRoute,
    pub(super) model: String,
    pub(super) timeout: Duration,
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

#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error("the cap of {0} tokens a day is reached")]
    OverCap(u64),
    /// Asking again would not help.
    #[error("the model's server rejected a request with {0}; it must support `response_format` with a JSON schema")]
    Rejected(u16),
    #[error(transparent)]
    Call(CallError),
}

impl Failure {
    pub fn retry_after(&self) -> Duration {
        if let Self::Call(CallError::Busy { retry_after, .. }) = self { *retry_after } else { Duration::ZERO }
    }
}

impl Endpoint {
    /// `None` unless `STEMMA_MODEL_URL` is set. That is the address before `/chat/completions`.
    pub fn from_environment() -> Result<Option<Self>> {
        let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
        let invalid = |problem: &str| Error::Invalid(problem.into());
        let Some(base) = variable("STEMMA_MODEL_URL") else { return Ok(None) };
        let route = OpenAiRoute::new(&base, "chat/completions", variable("STEMMA_MODEL_KEY").as_deref());
        let route = route.map_err(|error| match error {
            SetupError::Address => Error::Invalid(format!("STEMMA_MODEL_URL {error}")),
            SetupError::Key => Error::Invalid(format!("STEMMA_MODEL_KEY {error}")),
        })?;
        let model = variable("STEMMA_MODEL_NAME").ok_or_else(|| invalid("STEMMA_MODEL_URL needs STEMMA_MODEL_NAME"))?;
        let seconds = variable("STEMMA_MODEL_TIMEOUT").map_or(Some(TIMEOUT_SECONDS), |text| text.parse().ok());
        let seconds = seconds.filter(|&seconds| seconds > 0);
        let seconds = seconds.ok_or_else(|| invalid("STEMMA_MODEL_TIMEOUT must be a whole number of seconds"))?;
        Ok(Some(Self { route, model, timeout: Duration::from_secs(seconds.into()) }))
    }

    pub(super) fn complete(&self, prompt: &Prompt) -> Result<Answer, Failure> {
        let format = json!({ "name": "facts", "strict": true, "schema": prompt.schema });
        let request = json!({
            "model": self.model,
            "messages": [
                { "role": "system", "content": prompt.instructions },
                { "role": "user", "content": prompt.material },
            ],
            "response_format": { "type": "json_schema", "json_schema": format },
            "max_completion_tokens": MOST_ANSWER_TOKENS,
        });
        // Each try must be paid for first, so trying again is left to the job.
        let limits = Limits { timeout: self.timeout, most_answer_bytes: MOST_ANSWER_BYTES, retry_pauses: &[] };
        let body: Value = self.route.post(&request, limits)?;
        let message = body.pointer("/choices/0/message").ok_or(CallError::Garbled)?;
        let content = message["content"].as_str().unwrap_or_default().into();
        Ok(Answer { content, tokens: body.pointer("/usage/total_tokens").and_then(Value::as_u64) })
    }
}

impl From<CallError> for Failure {
    fn from(error: CallError) -> Self {
        match error {
            CallError::Rejected(status) => Self::Rejected(status),
            other => Self::Call(other),
        }
    }
}
