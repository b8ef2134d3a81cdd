//! The store's side of an import: what it remembers between runs, and what must hold whoever imports.
//!
//! An import is one [`start`], an [`apply`] for each batch, and one [`finish`]. For a dry run, throw each draft away.

mod directory;
mod moves;
mod removal;
mod sources;
mod state;
mod status;
#[cfg(test)]
mod tests;
mod units;

use stemma_graph::{Directory, Draft, Error, NewPrincipal, Result, System, Unfiltered};

use self::state::ImportRecord;
use crate::protocol::{Applied, Batch, Finish, Finished, ME, Mark, Start};

pub use self::status::{imports, known_units};

const MOST_IN_BATCH: usize = 20_000;

impl Start {
    /// Whether starting creates the principal [`ME`].
    pub fn changes_directory(&self, directory: &Directory) -> bool {
        self.readers.iter().any(|reader| reader == ME) && directory.find(ME).is_none()
    }
}

impl Batch {
    pub fn changes_directory(&self) -> bool {
        !(self.people.is_empty() && self.conversations.is_empty())
    }

    pub fn check_size(&self) -> Result<()> {
        let items: usize = self.units.iter().map(|unit| 1 + unit.items.len()).sum();
        Error::check_limit("the batch", items + self.people.len() + self.conversations.len(), MOST_IN_BATCH, "records")
    }
}

/// Notes that an import is under way. An unknown reader refuses it.
pub fn start(draft: &mut Draft, import: Mark, start: &Start) -> Result<()> {
    if start.changes_directory(draft.directory()) {
        draft.put_principals(&[NewPrincipal::new(ME)])?;
    }
    draft.directory().resolve_all(&start.readers).map_err(|error| error.at("readers"))?;
    let before = draft.records().get(&state::import_key(import))?.unwrap_or_default();
    let record = ImportRecord { origin: start.origin, started_at: draft.now(), ..before };
    draft.put_record(&state::import_key(import), &record)
}

/// Writes a batch's people and rosters, and then its units.
pub fn apply(draft: &mut Draft, system: &System, import: Mark, batch: &Batch) -> Result<Applied> {
    let mut writer = BatchWriter { draft, system, import, dry_run: batch.dry_run, applied: Applied::default() };
    writer.admit(&batch.people, &batch.conversations)?;
    batch.units.iter().enumerate().try_for_each(|(place, unit)| writer.apply_unit(place, unit))?;
    Ok(writer.applied)
}

/// Notes that an import has ended. If it was complete, what it did not find is deleted.
pub fn finish(draft: &mut Draft, system: &System, import: Mark, finish: &Finish) -> Result<Finished> {
    let removal = finish.complete.as_ref().map(|complete| removal::remove(draft, system, import, complete));
    let finished = removal.transpose()?.unwrap_or_default();
    if let Some(before) = draft.records().get(&state::import_key(import))?.filter(|_| !finished.stopped) {
        let record = ImportRecord { finished_at: Some(draft.now()), failures: finish.failures, ..before };
        draft.put_record(&state::import_key(import), &record)?;
    }
    Ok(finished)
}

/// One batch on its way into a draft.
struct BatchWriter<'a, 'd> {
    draft: &'a mut Draft<'d>,
    system: &'a System,
    import: Mark,
    dry_run: bool,
    applied: Applied,
}

impl BatchWriter<'_, '_> {
    /// Made anew for each look, since a draft cannot lend a view while it is written to.
    fn view(&self) -> Unfiltered<'_> {
        self.draft.unfiltered(self.system)
    }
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
