//! Calls to other servers: one HTTP client, and one client for OpenAI-compatible routes.
//!
//! ```
//! use stemma_outbound::{OpenAiRoute, SetupError};
//!
//! let embeddings = OpenAiRoute::new("https://models.example/v1/", "embeddings", Some("secret"))?;
//! assert_eq!(embeddings.base_url(), "https://models.example/v1");
//! assert!(!format!("{embeddings:?}").contains("secret"));
//! assert_eq!(OpenAiRoute::new("ftp://models.example", "embeddings", None).err(), Some(SetupError::Address));
//! # Ok::<(), SetupError>(())
//! ```

mod client;
mod openai;
mod resolver;

pub use client::{install_tls, model_client, tls_provider, web_client};
pub use openai::{CallError, Limits, OpenAiRoute, SetupError};
