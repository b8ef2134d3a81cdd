//! The `audit` scope: looking past the readers, which is itself logged.

use stemma_graph::receipt::{Receipt, ReceiptKind};
use stemma_graph::{Result, View};

use super::oversight::Overseer;
use super::{Caller, Service};

impl Service {
    /// Runs `look` on the unfiltered view for an auditor.
    pub(super) fn audit<T>(&self, caller: &Caller, name: &str, look: impl FnOnce(&View) -> Result<T>) -> Result<T> {
        self.look_as(Overseer::Auditor, caller, name, look)
    }

    /// Answers only once the look is on record, whether or not it found anything.
    pub(super) fn look_as<T>(
        &self,
        role: Overseer,
        caller: &Caller,
        name: &str,
        look: impl FnOnce(&View) -> Result<T>,
    ) -> Result<T> {
        let snapshot = self.store.snapshot()?;
        let view = self.oversee(caller, role, &snapshot)?;
        let answer = look(&view);
        let blank = Receipt::new(ReceiptKind::Audit, name, &caller.key, &snapshot, None);
        let (asker, parties) = (caller.principal, Vec::from_iter(caller.principal));
        self.store.receipts().record(Receipt { asker, parties, nodes: view.take_shown(), ..blank })?;
        answer
    }
}
