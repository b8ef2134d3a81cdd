//! Embeddings from a server that speaks OpenAI's `POST /embeddings`.

use std::time::Duration;

use serde::Deserialize;
use serde_json::json;

use super::web::http_agent;
use crate::error::{Error, Result};

/// For a batch in the background, on a server that may first have to load its model.
pub const PATIENT: Duration = Duration::from_secs(120);

/// For a query, which is better answered by its words alone than late.
pub const PROMPT: Duration = Duration::from_secs(3);

/// Before each further try of a batch that met a rate limit or a server's error.
const RETRY_PAUSES: [Duration; 3] = [Duration::from_millis(250), Duration::from_secs(1), Duration::from_secs(4)];

#[derive(Clone)]
pub struct Endpoint {
    /// What comes before `/embeddings`, such as `https://api.openai.com/v1`.
    pub url: String,
    pub model: String,
    key: Option<String>,
    agent: ureq::Agent,
}

#[derive(Deserialize)]
struct Answer {
    data: Vec<Embedding>,
}

#[derive(Deserialize)]
struct Embedding {
    index: usize,
    embedding: Vec<f32>,
}

impl Endpoint {
    pub fn new(url: &str, model: &str, key: Option<String>) -> Self {
        let url = url.trim_end_matches('/').trim_end_matches("/embeddings").to_owned();
        Self { url, model: model.to_owned(), key, agent: http_agent(PATIENT) }
    }

    /// `None` if the server refuses these texts, as opposed to being unable to serve.
    pub(crate) fn embed(&self, texts: &[&str], timeout: Duration) -> Result<Option<Vec<Vec<f32>>>> {
        let send = || {
            let mut request =
                self.agent.post(format!("{}/embeddings", self.url)).config().timeout_global(Some(timeout)).build();
            if let Some(key) = &self.key {
                request = request.header("Authorization", format!("Bearer {key}"));
            }
            request.send_json(json!({"model": self.model, "input": texts, "encoding_format": "float"}))
        };
        let mut answer = send();
        for pause in RETRY_PAUSES.into_iter().filter(|_| timeout > PROMPT) {
            if matches!(answer, Err(ureq::Error::StatusCode(408 | 429 | 500..))) {
                std::thread::sleep(pause);
                answer = send();
            }
        }
        let Answer { mut data } = match answer.and_then(|mut answer| answer.body_mut().read_json()) {
            Err(ureq::Error::StatusCode(400 | 413 | 422)) => return Ok(None),
            answer => answer.map_err(Error::model("the embeddings endpoint"))?,
        };
        data.sort_by_key(|item| item.index);
        if !data.iter().map(|item| item.index).eq(0..texts.len()) {
            return Err(Error::Model(format!(
                "the embeddings endpoint gave {} vectors for {} texts",
                data.len(),
                texts.len()
            )));
        }
        Ok(Some(data.into_iter().map(|item| item.embedding).collect()))
    }
}

/// Shows no key.
impl std::fmt::Debug for Endpoint {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Endpoint").field("model", &self.model).finish_non_exhaustive()
    }
}
