//! Embeddings from a server that speaks OpenAI's `POST /embeddings`.

use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use stemma_outbound::{CallError, Limits, OpenAiRoute, SetupError};

use crate::error::{Error, Result};

/// For a batch in the background, on a server that may first have to load its model.
pub const BATCH_LIMITS: Limits = Limits {
    timeout: Duration::from_secs(120),
    most_answer_bytes: 10 << 20,
    retry_pauses: &[Duration::from_millis(250), Duration::from_secs(1), Duration::from_secs(4)],
};

/// For a query, which is better answered by its words alone than late.
pub const QUERY_LIMITS: Limits = Limits { timeout: Duration::from_secs(3), retry_pauses: &[], ..BATCH_LIMITS };

#[derive(Clone, Debug)]
pub struct Endpoint {
    pub(crate) route: OpenAiRoute,
    pub model: String,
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
    /// `url` is what comes before `/embeddings`, such as `https://api.openai.com/v1`.
    pub fn new(url: &str, model: &str, key: Option<&str>) -> Result<Self, SetupError> {
        Ok(Self { route: OpenAiRoute::new(url, "embeddings", key)?, model: model.to_owned() })
    }

    /// `None` if the server refuses these texts, as opposed to being unable to serve.
    pub(crate) fn embed(&self, texts: &[&str], limits: Limits) -> Result<Option<Vec<Vec<f32>>>> {
        let request = json!({"model": self.model, "input": texts, "encoding_format": "float"});
        let Answer { mut data } = match self.route.post(&request, limits) {
            Err(CallError::Rejected(_)) => return Ok(None),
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
