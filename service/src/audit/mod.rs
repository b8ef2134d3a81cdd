//! The `audit` scope: looking past the readers, which is itself logged.

mod chain;
mod explanation;
mod exposure;
mod offboarding;
mod receipts;

use stemma_graph::receipt::{Receipt, ReceiptKind};
use stemma_graph::{Result, Scope, View};

pub use self::chain::{ChainQuery, PastVersion, SourceHistory, Verification};
pub use self::explanation::{Explanation, Explanations, GivenRead, Ground, Quote, WhyQuery};
pub use self::exposure::{Exposure, ExposureQuery, Showings};
pub use self::offboarding::{Offboarded, Offboarding};
pub use self::receipts::{Occasion, ReceiptDetail, ReceiptInfo, ReceiptPage, ReceiptQuery, ShownItem};
use super::oversight::Overseer;
use super::{Caller, Service};

impl Service {
    /// Runs `look` on the unfiltered view for an auditor.
    pub(crate) fn audit<T>(&self, caller: &Caller, name: &str, look: impl FnOnce(&View) -> Result<T>) -> Result<T> {
        self.look_as(Overseer::Auditor, caller, name, look)
    }

    /// Receipts are for admins as well as auditors.
    fn look_at_receipts<T>(&self, caller: &Caller, name: &str, look: impl FnOnce(&View) -> Result<T>) -> Result<T> {
        caller.require_any(&[Scope::Audit, Scope::Admin])?;
        self.look_as(if caller.has(Scope::Audit) { Overseer::Auditor } else { Overseer::Admin }, caller, name, look)
    }

    /// Answers only once the look is on record, whether or not it found anything.
    pub(crate) fn look_as<T>(
        &self,
        role: Overseer,
        caller: &Caller,
        name: &str,
        look: impl FnOnce(&View) -> Result<T>,
    ) -> Result<T> {
        let snapshot = self.store.snapshot()?;
        let view = self.oversee(caller, role, &snapshot)?;
        // The latest receipts may still be in memory.
        self.store.receipts().flush()?;
        let answer = look(&view);
        let blank = Receipt::new(ReceiptKind::Audit, name, &caller.key, &snapshot, None);
        let (asker, parties) = (caller.principal, Vec::from_iter(caller.principal));
        self.store.receipts().record(Receipt { asker, parties, nodes: view.take_shown(), ..blank })?;
        answer
    }
}
