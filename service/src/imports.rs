//! Admitting an importer, and rolling back its dry runs.

use stemma_graph::{Draft, Error, Result, Scope, Snapshot, System};
use stemma_ingest::protocol::{Applied, Batch, Finish, Finished, Imports, KnownUnits, Mark, Start};
use stemma_ingest::reconcile;

use super::door::Overseer;
use super::{Caller, Service};

impl Service {
    pub fn imports(&self, caller: &Caller) -> Result<Imports> {
        let snapshot = self.store.snapshot()?;
        reconcile::imports(&snapshot.unfiltered(self.admit_importer(caller, &snapshot)?), self.records(&snapshot))
    }

    pub fn import_units(&self, caller: &Caller, import: Mark) -> Result<KnownUnits> {
        let snapshot = self.store.snapshot()?;
        let view = snapshot.unfiltered(self.admit_importer(caller, &snapshot)?);
        reconcile::known_units(&view, self.records(&snapshot), import)
    }

    pub fn start_import(&self, caller: &Caller, import: Mark, start: &Start) -> Result<()> {
        self.write_import(caller, start.dry_run, |draft, _| {
            if start.changes_directory(draft.directory()) {
                caller.require(Scope::Admin)?;
            }
            reconcile::start(draft, import, start)
        })
    }

    pub fn apply_import(&self, caller: &Caller, import: Mark, batch: &Batch) -> Result<Applied> {
        batch.check_size()?;
        if batch.changes_directory() {
            caller.require(Scope::Admin)?;
        }
        self.write_import(caller, batch.dry_run, |draft, system| {
            let applied = reconcile::apply(draft, system, import, batch)?;
            // The batch's people may have deactivated the key's own holder, who then writes no source.
            if !batch.units.is_empty() {
                caller.check_standing(draft)?;
            }
            Ok(applied)
        })
    }

    pub fn finish_import(&self, caller: &Caller, import: Mark, finish: &Finish) -> Result<Finished> {
        self.write_import(caller, finish.dry_run, |draft, system| reconcile::finish(draft, system, import, finish))
    }

    fn admit_importer(&self, caller: &Caller, snapshot: &Snapshot) -> Result<&System> {
        if caller.binding.is_some() {
            return Err(Error::Forbidden("a key that is bound to a run cannot import".into()));
        }
        self.system_for(caller, Overseer::Connector, snapshot)
    }

    /// With `dry_run`, the plan is carried out on a draft that is then thrown away.
    fn write_import<T>(
        &self,
        caller: &Caller,
        dry_run: bool,
        mut plan: impl FnMut(&mut Draft, &System) -> Result<T>,
    ) -> Result<T> {
        self.store.write_or_rehearse(dry_run, |draft| {
            let system = self.admit_importer(caller, draft)?;
            plan(draft, system)
        })
    }
}
