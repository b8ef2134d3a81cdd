//! Where things came from and what came of them: lineage graphs, the RDF view and SPARQL, OpenLineage and an
//! auditor's questions.
//!
//! Everything but an audit is read through a reader's [`stemma_graph::View`], so it shows them nothing that they may
//! not see.
//!
//! ```
//! use stemma_graph::{NewPrincipal, NewSource, Reader};
//! use stemma_lineage::{Direction, Question, Root};
//!
//! let folder = tempfile::tempdir()?;
//! let (store, system) = stemma_knowledge::open(folder.path())?;
//! store.write(|draft| {
//!     draft.put_principals(&[NewPrincipal::new("user:ana")])?;
//!     let at = draft.now().fixed_offset();
//!     draft.put_source(&NewSource::new("memo", "Budgets close in May.", vec!["user:ana".into()], at), vec![], None)
//! })?;
//!
//! let snapshot = store.snapshot()?;
//! let view = snapshot.view(&system, &Reader::alone(&system, snapshot.directory(), "user:ana")?);
//! let question = Question::new(Root::Source("memo"), Direction::Down);
//! let lineage = question.answer(&view, snapshot.records(&system), store.receipts())?;
//! assert_eq!(lineage.nodes[1].text.as_deref(), Some("Budgets close in May."));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod activity;
pub mod audit;
pub mod openlineage;
mod order;
mod provenance;
mod rdf;
pub mod sparql;
mod trace;

pub use activity::{Activity, ActivityKind, note_version};
pub use rdf::{RdfSyntax, export};
pub use trace::{Direction, Drawing, Lineage, LineageEdge, LineageNode, Link, Question, Root};
