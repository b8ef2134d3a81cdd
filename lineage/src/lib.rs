//! Where things came from and what came of them: lineage graphs, the RDF view and SPARQL, OpenLineage, and the
//! archives in which a store is backed up.
//!
//! Everything but an archive is read through a [`stemma_graph::View`], so it shows a reader nothing that they may not see.
//!
//! ```
//! use stemma_graph::{NewPrincipal, NewSource, Reader, Store};
//! use stemma_lineage::{Direction, Question, Root};
//!
//! let folder = tempfile::tempdir()?;
//! let (store, _system) = Store::open(folder.path())?;
//! store.write(|draft| {
//!     draft.put_principals(&[NewPrincipal::new("user:ana")])?;
//!     let at = draft.now().fixed_offset();
//!     draft.put_source(&NewSource::new("memo", "Budgets close in May.", vec!["user:ana".into()], at), vec![], None)
//! })?;
//!
//! let snapshot = store.snapshot()?;
//! let view = snapshot.view(&Reader::alone(snapshot.directory(), "user:ana")?);
//! let lineage = Question::new(Root::Source("memo"), Direction::Down).answer(&view, store.receipts())?;
//! assert_eq!(lineage.nodes[1].text.as_deref(), Some("Budgets close in May."));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod activity;
pub mod archive;
mod copies;
mod kin;
pub mod openlineage;
mod order;
mod rdf;
pub mod sparql;
mod trace;

pub use activity::{Activity, ActivityKind, note_version};
pub use copies::{Likeness, SourceCopy, copies};
pub use kin::{kind_of, run_of, speaker_of};
pub use rdf::{RdfSyntax, export};
pub use trace::{Direction, Drawing, Lineage, LineageEdge, LineageNode, Link, Question, Root};
