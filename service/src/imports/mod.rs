//! The store's side of an import: what it remembers between runs, and what must hold whoever imports.

mod directory;
mod moves;
mod removal;
mod sources;
mod state;
mod status;
mod units;

use stemma_graph::{Draft, Error, NewPrincipal, Result, Scope, Snapshot, View};
use stemma_ingest::protocol::{Applied, Batch, Finish, Finished, Imports, KnownUnits, ME, Mark, Start};

use self::state::ImportRecord;
use super::oversight::Overseer;
use super::{Caller, Service};

const MOST_IN_BATCH: usize = 20_000;

/// Lends the unfiltered view, which a draft cannot hold while it is written to.
#[derive(Clone, Copy)]
struct Connector<'a> {
    service: &'a Service,
    caller: &'a Caller,
}

impl Connector<'_> {
    fn view<'s>(&self, snapshot: &'s Snapshot) -> Result<View<'s>> {
        if self.caller.binding.is_some() {
            return Err(Error::Forbidden("a key that is bound to a run cannot import".into()));
        }
        self.service.oversee(self.caller, Overseer::Connector, snapshot)
    }

    /// With `dry_run`, the plan is carried out on a draft that is then thrown away.
    fn write<T>(&self, dry_run: bool, mut plan: impl FnMut(&mut Draft) -> Result<T>) -> Result<T> {
        enum Halt<T> {
            Rehearsed(T),
            Failed(Error),
        }
        impl<T> From<Error> for Halt<T> {
            fn from(error: Error) -> Self {
                Self::Failed(error)
            }
        }
        let written = self.service.store.write(|draft| {
            self.view(draft)?;
            let answer = plan(draft)?;
            if dry_run { Err(Halt::Rehearsed(answer)) } else { Ok(answer) }
        });
        match written {
            Ok(answer) | Err(Halt::Rehearsed(answer)) => Ok(answer),
            Err(Halt::Failed(error)) => Err(error),
        }
    }
}

/// One batch on its way into a draft.
struct Intake<'a, 'd> {
    draft: &'a mut Draft<'d>,
    connector: Connector<'a>,
    import: Mark,
    dry_run: bool,
    applied: Applied,
}

/// Tells a record's own fault, which leaves the draft usable, from the store's.
fn refusal<T>(result: Result<T>) -> Result<Result<T, String>> {
    match result {
        Err(Error::Invalid(reason) | Error::TooLarge(reason) | Error::NotFound(reason) | Error::Conflict(reason)) => {
            Ok(Err(reason))
        }
        other => other.map(Ok),
    }
}

impl Service {
    fn connector<'a>(&'a self, caller: &'a Caller) -> Connector<'a> {
        Connector { service: self, caller }
    }

    pub fn imports(&self, caller: &Caller) -> Result<Imports> {
        status::imports(&self.connector(caller).view(&*self.store.snapshot()?)?)
    }

    pub fn import_units(&self, caller: &Caller, import: Mark) -> Result<KnownUnits> {
        status::units(&self.connector(caller).view(&*self.store.snapshot()?)?, import)
    }

    pub fn start_import(&self, caller: &Caller, import: Mark, start: &Start) -> Result<()> {
        self.connector(caller).write(start.dry_run, |draft| {
            if start.readers.iter().any(|reader| reader == ME) && draft.directory().find(ME).is_none() {
                caller.require(Scope::Admin)?;
                draft.put_principals(&[NewPrincipal::new(ME)])?;
            }
            draft.directory().resolve_all(&start.readers).map_err(|error| error.at("readers"))?;
            let before = draft.records().get(&state::import_key(import))?.unwrap_or_default();
            let record = ImportRecord { origin: start.origin, started_at: draft.now(), ..before };
            draft.put_record(&state::import_key(import), &record)
        })
    }

    pub fn apply_import(&self, caller: &Caller, import: Mark, batch: &Batch) -> Result<Applied> {
        let items: usize = batch.units.iter().map(|unit| 1 + unit.items.len()).sum();
        let directory_entries = batch.people.len() + batch.conversations.len();
        Error::check_limit("the batch", items + directory_entries, MOST_IN_BATCH, "records")?;
        if directory_entries > 0 {
            caller.require(Scope::Admin)?;
        }
        let connector = self.connector(caller);
        connector.write(batch.dry_run, |draft| {
            let mut intake = Intake { draft, connector, import, dry_run: batch.dry_run, applied: Applied::default() };
            intake.admit(&batch.people, &batch.conversations)?;
            batch.units.iter().enumerate().try_for_each(|(place, unit)| intake.apply_unit(place, unit))?;
            Ok(intake.applied)
        })
    }

    pub fn finish_import(&self, caller: &Caller, import: Mark, finish: &Finish) -> Result<Finished> {
        let connector = self.connector(caller);
        connector.write(finish.dry_run, |draft| {
            let removal = finish.complete.as_ref().map(|complete| removal::remove(draft, connector, import, complete));
            let finished = removal.transpose()?.unwrap_or_default();
            if let Some(before) = draft.records().get(&state::import_key(import))?.filter(|_| !finished.stopped) {
                let record = ImportRecord { finished_at: Some(draft.now()), failures: finish.failures, ..before };
                draft.put_record(&state::import_key(import), &record)?;
            }
            Ok(finished)
        })
    }
}
