//! The background job that turns talk into facts, summaries and patterns.
//!
//! A [`Job`] follows the ledger. What it has written once it is at rest depends on the live sources alone, and each
//! result rests on inputs of one label, so it is right for every reader who sees it.
//!
//! ```
//! use stemma_consolidate::Job;
//! use stemma_graph::{NewPrincipal, NewSource, Reader};
//!
//! let folder = tempfile::tempdir()?;
//! let (store, system) = stemma_knowledge::open(folder.path())?;
//! let at = "2026-03-02T09:00:00Z".parse()?;
//! store.write(|draft| {
//!     draft.put_principals(&[NewPrincipal::new("user:ana")])?;
//!     draft.put_source(&NewSource::new("chat", "Hi! It's probably DNS.", vec!["user:ana".into()], at), vec![], None)
//! })?;
//! Job::new(store.clone(), system.clone(), None).drain()?;
//!
//! let snapshot = store.snapshot()?;
//! let view = snapshot.view(&system, &Reader::alone(&system, snapshot.directory(), "user:ana")?);
//! let passages = view.sources().flat_map(|source| source.passages());
//! let facts: Vec<_> = passages.flat_map(|passage| passage.dependents()).map(|(fact, _)| fact).collect();
//! assert_eq!(facts[0].text(), "It's probably DNS.");
//! assert_eq!(facts[0].fact().and_then(|fact| fact.qualifier.as_deref()), Some("probably"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod digest;
mod extract;
mod facts;
mod job;
pub mod model;
pub mod review;
mod stance;

pub use digest::{Assembled, Subject, assemble};
pub use extract::{Claim, Utterance, extract};
pub use job::{Job, Progress, Running};
pub use stance::{Stance, assess};
