//! Every way from the service past the readers: the scopes that the promise leaves out, and a few operations that show
//! nothing of what they find.

use stemma_graph::erasure::Withdrawals;
use stemma_graph::{Error, Node, NodeId, PrincipalId, Result, Scope, Snapshot, System, View};
use stemma_runs::Run;

use super::erasure::Expiry;
use super::runs::Admission;
use super::{Caller, Service};

/// Its field is private to this file, so no operation can take the capability without the check.
pub(crate) struct Oversight(System);

impl Oversight {
    pub fn new(system: System) -> Self {
        Self(system)
    }
}

/// The scopes that are outside the promise.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Overseer {
    Admin,
    Auditor,
    Connector,
}

impl Service {
    /// The unfiltered view, for a caller that has the scope of `role`.
    pub(crate) fn oversee<'s>(&self, caller: &Caller, role: Overseer, snapshot: &'s Snapshot) -> Result<View<'s>> {
        caller.require(match role {
            Overseer::Admin => Scope::Admin,
            Overseer::Auditor => Scope::Audit,
            Overseer::Connector => Scope::Ingest,
        })?;
        caller.check_standing(snapshot)?;
        Ok(snapshot.unfiltered(&self.oversight.0))
    }

    /// The capability to read the ledger itself, for whoever has been given the unfiltered view.
    pub(crate) fn system_behind(&self, view: &View) -> Result<&System> {
        let refused = || Error::Forbidden("a reader's view does not reach the ledger".into());
        view.reader().is_none().then_some(&self.oversight.0).ok_or_else(refused)
    }

    /// The unfiltered view for retention, which no caller asks for. Only its own file can make an [`Expiry`].
    pub(crate) fn retention_view<'s>(&self, _: Expiry, snapshot: &'s Snapshot) -> View<'s> {
        snapshot.unfiltered(&self.oversight.0)
    }

    /// Takes what has been erased out of the ledger and the indexes.
    pub(crate) fn purge(&self) -> Result<()> {
        self.store.purge(&self.oversight.0, || self.recall.purge())
    }

    /// The hash of a ledger entry, in hexadecimal.
    pub(crate) fn entry_hash(&self, revision: u64) -> Result<String> {
        let entries = self.store.ledger(&self.oversight.0).read(revision.saturating_sub(1), 0)?;
        Ok(entries.first().map(|entry| hex::encode(entry.hash)).unwrap_or_default())
    }

    /// Ids and hashes, for an admin and for the file that is kept beside the backups.
    pub(crate) fn all_withdrawals(&self) -> Result<Withdrawals> {
        let withdrawals = self.store.snapshot()?.unfiltered(&self.oversight.0).withdrawals();
        withdrawals.ok_or_else(|| Error::Storage("the withdrawals cannot be listed".into()))
    }

    /// What must change for `newcomers` to read `nodes`, as far as those are the run's own.
    pub(crate) fn admission(
        &self,
        snapshot: &Snapshot,
        run: &Run,
        nodes: Vec<NodeId>,
        newcomers: &[PrincipalId],
    ) -> Result<Admission> {
        Admission::to(&snapshot.unfiltered(&self.oversight.0), run, nodes, newcomers)
    }

    /// The text that a visible source had at `version`, as the base of a merge. None of it may be shown.
    pub(crate) fn merge_base(&self, source: Node<'_>, version: u32) -> Result<Option<String>> {
        let versions = self.store.versions(&self.oversight.0, source)?;
        Ok(versions.into_iter().zip(1..).find(|(_, number)| *number == version).map(|((_, stored), _)| stored.text))
    }
}
