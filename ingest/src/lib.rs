//! Readers that turn exports, mail, documents and tables into records.
//!
//! [`import`] lists a file, folder or archive, hands each changed file to the reader of its format, and streams the
//! records to a [`Destination`] in batches. What must hold whoever imports is decided on the store's side, in
//! [`reconcile`].
//!
//! ```
//! use stemma_ingest::{DocumentKind, Parser};
//!
//! let page = Parser::default().parse(DocumentKind::Html, b"<h1>Leave</h1><p>Five days carry over.")?;
//! assert_eq!(page.text, "# Leave\n\nFive days carry over.");
//! # Ok::<(), stemma_ingest::Fault>(())
//! ```

mod document;
mod fault;
mod format;
mod json;
pub mod limits;
mod lines;
mod listing;
mod mail;
pub mod protocol;
pub mod reconcile;
pub mod report;
mod rules;
#[cfg(test)]
mod samples;
mod slack;
mod sync;
pub mod table;
mod teams;
pub mod text;

pub use document::{Document, DocumentKind, Parser, serve_parser};
pub use fault::Fault;
pub use format::Format;
pub use rules::RULES_FILE;
pub use sync::{Destination, Failure, FoundTable, OnlyAPart, Options, import};

/// A regular expression that is compiled at first use.
macro_rules! pattern {
    ($pattern:expr) => {
        std::sync::LazyLock::new(|| {
            #[allow(clippy::expect_used, reason = "the pattern is a constant, and tests compile it")]
            Regex::new($pattern).expect("a valid pattern")
        })
    };
}
pub(crate) use pattern;
