//! The `audit` scope: looking past the readers, which is itself logged.

mod chain;
mod questions;

use stemma_graph::{Result, Scope, System, Unfiltered};

use super::door::Overseer;
use super::{Caller, Service};

pub use stemma_lineage::audit::{
    Explanation, Explanations, Exposure, ExposureQuery, GivenRead, Ground, Occasion, Quote, ReceiptDetail, ReceiptInfo,
    ReceiptPage, ReceiptQuery, Showings, ShownItem, WhyQuery,
};
pub use stemma_runs::{Offboarded, Offboarding};

pub use self::chain::ChainQuery;
pub use stemma_graph::Verification;
pub use stemma_graph::source::SourceHistory;

impl Service {
    /// Runs `look` on the unfiltered view for an auditor.
    pub(crate) fn audit<T>(
        &self,
        caller: &Caller,
        name: &str,
        look: impl FnOnce(&Unfiltered, &System) -> Result<T>,
    ) -> Result<T> {
        self.look_as(Overseer::Auditor, caller, name, look)
    }

    /// Receipts are for admins as well as auditors.
    fn look_at_receipts<T>(
        &self,
        caller: &Caller,
        name: &str,
        look: impl FnOnce(&Unfiltered, &System) -> Result<T>,
    ) -> Result<T> {
        caller.require_any(&[Scope::Audit, Scope::Admin])?;
        self.look_as(if caller.has(Scope::Audit) { Overseer::Auditor } else { Overseer::Admin }, caller, name, look)
    }
}
