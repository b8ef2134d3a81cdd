//! An auditor's questions: who was shown what, and why an agent said something.

mod explanation;
mod exposure;
mod receipts;
#[cfg(test)]
mod tests;

use stemma_graph::receipt::Receipt;
use stemma_graph::{Result, Store, System, Unfiltered};
use stemma_recall::Manifest;

pub use self::explanation::{Explanation, Explanations, GivenRead, Ground, Quote, WhyQuery};
pub use self::exposure::{Exposure, ExposureQuery, Showings};
pub use self::receipts::{Occasion, ReceiptDetail, ReceiptInfo, ReceiptPage, ReceiptQuery, ShownItem};

/// One look past the readers. What it shows is noted on `view`, for the look's own receipt.
pub struct Audit<'a> {
    /// The unfiltered view.
    pub view: &'a Unfiltered<'a>,
    /// For the receipts, and for earlier versions of sources.
    pub store: &'a Store,
    pub system: &'a System,
    /// A manifest as it was served. That takes its run's state, which this crate does not know.
    pub render_manifest: &'a dyn Fn(&Receipt) -> Result<Manifest>,
}
