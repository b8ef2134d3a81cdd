//! Finds the memories that answer a question, and packs them into manifests.
//!
//! The indexes cover everything in the store and are the same for everyone. Every statistic, shortlist and neighbour
//! is then taken from what one reader sees, so a hidden memory moves no score.
//!
//! ```
//! use stemma_graph::{NewPrincipal, NewSource, Reader};
//! use stemma_recall::{Recall, Search, Settings};
//!
//! let folder = tempfile::tempdir()?;
//! let (store, system) = stemma_knowledge::open(folder.path())?;
//! store.write(|draft| {
//!     draft.put_principals(&[NewPrincipal::new("user:ana")])?;
//!     let at = chrono::Utc::now().fixed_offset();
//!     draft.put_source(&NewSource::new("memo", "Budgets close in May.", vec!["user:ana".into()], at), vec![], None)
//! })?;
//!
//! let index = folder.path().join("index");
//! let recall = Recall::start(store.clone(), system.clone(), &index, Settings::words_only(), false)?;
//! let snapshot = store.snapshot()?;
//! let view = snapshot.view(&system, &Reader::alone(&system, snapshot.directory(), "user:ana")?);
//! let found = recall.search(&view, &Search::new("When does the budget close?"))?;
//! assert_eq!(found.memories[0].memory.sources, ["memo"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod catalog;
mod conversation;
mod cpu_features;
mod engine;
mod error;
mod index;
mod manifest;
mod meaning;
mod models;
mod query;
mod ranking;
mod search;
mod search_pool;
mod settings;
mod vectors;
mod words;

pub use engine::{Recall, RecallStatus};
pub use manifest::{BriefItem, Hypothesis, Layout, Manifest, NewManifest, RunBrief, count_tokens};
pub use models::{Endpoint, Hub, ModelState, ModelStatus};
pub use search::{
    Effort, Explanation, FoldedFact, Found, MOST_QUERY_CHARACTERS, MOST_RESULTS, Recalled, Search, Signal,
};
pub use settings::{Embeddings, Settings};
