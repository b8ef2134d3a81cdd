//! Which models recall uses.

use stemma_graph::{Error, Result};
use stemma_outbound::SetupError;

use crate::{Endpoint, Hub};

pub(crate) const ENGLISH: &str = "sentence-transformers/all-MiniLM-L6-v2";
const MULTILINGUAL: &str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";
const RERANKER: &str = "cross-encoder/ms-marco-MiniLM-L6-v2";

#[derive(Clone, Debug)]
pub struct Settings {
    /// `None` searches by words alone.
    pub embeddings: Option<Embeddings>,
    /// The cross-encoder of deep recall: a folder, or a name on Hugging Face.
    pub reranker: Option<String>,
    pub hub: Hub,
}

#[derive(Clone, Debug)]
pub enum Embeddings {
    /// A folder, or a name on Hugging Face.
    Local(String),
    Remote(Endpoint),
}

impl Embeddings {
    pub(crate) fn name(&self) -> &str {
        match self {
            Self::Local(model) => model,
            Self::Remote(endpoint) => &endpoint.model,
        }
    }
}

impl Settings {
    pub fn words_only() -> Self {
        Self { embeddings: None, reranker: None, hub: Hub::from_env() }
    }

    /// From `STEMMA_EMBEDDINGS`, `STEMMA_EMBEDDINGS_MODEL`, `STEMMA_EMBEDDINGS_KEY` and `STEMMA_RERANKER`.
    pub fn from_env() -> Result<Self> {
        let variable = |name| std::env::var(name).ok().filter(|value: &String| !value.is_empty());
        let embeddings = match variable("STEMMA_EMBEDDINGS").as_deref() {
            Some("off") => None,
            None | Some("english") => Some(Embeddings::Local(ENGLISH.into())),
            Some("multilingual") => Some(Embeddings::Local(MULTILINGUAL.into())),
            Some(url) if url.starts_with("http://") || url.starts_with("https://") => {
                let missing = || {
                    Error::Invalid("STEMMA_EMBEDDINGS is a URL, so STEMMA_EMBEDDINGS_MODEL must name a model".into())
                };
                let model = variable("STEMMA_EMBEDDINGS_MODEL").ok_or_else(missing)?;
                let endpoint = Endpoint::new(url, &model, variable("STEMMA_EMBEDDINGS_KEY").as_deref());
                Some(Embeddings::Remote(endpoint.map_err(|error| match error {
                    SetupError::Address => Error::Invalid(format!("STEMMA_EMBEDDINGS {error}")),
                    SetupError::Key => Error::Invalid(format!("STEMMA_EMBEDDINGS_KEY {error}")),
                })?))
            }
            Some(model) => Some(Embeddings::Local(model.into())),
        };
        let reranker = match variable("STEMMA_RERANKER") {
            Some(model) => Some(model).filter(|model| model != "off"),
            // Whoever has switched off one model does not expect another to be downloaded.
            None => embeddings.is_some().then(|| RERANKER.into()),
        };
        Ok(Self { embeddings, reranker, hub: Hub::from_env() })
    }
}
