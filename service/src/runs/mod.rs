//! Runs, and what governs them. This file decides who gets into one.

mod apps;
mod brief;
mod consultation;
mod events;
mod instructions;
mod keys;
mod mirror;
mod newcomers;
mod open;
mod proposal;
mod read;
mod releases;
mod security;
mod staleness;
mod writeback;

pub use apps::{AppApproval, AppCall, AppList, AppSession};
pub use consultation::Opinion;
pub use events::{EventAnswer, NewEvent};
pub(crate) use instructions::in_force as instructions_in_force;
pub use instructions::{InstructionChoice, InstructionList, InstructionQuery, InstructionVersion, VersionStatus};
pub use keys::NewRunKey;
pub use mirror::{ChangeReceipt, UpstreamChanges};
pub(crate) use newcomers::Admission;
pub use open::{HandedOver, NewRun};
pub use read::{
    ArtifactVersions, CardList, CardQuery, ContractPage, ContractQuery, EventPage, EventQuery, RunPage, RunQuery,
    StateQuery,
};
pub use releases::{NewRelease, ReleaseList, ReleaseQuery, Widening};
pub use staleness::{ManifestQuery, RunManifests};
use stemma_graph::{Directory, Draft, Error, InRun, Reader, Result, Scope, Snapshot};
use stemma_runs::{Actor, App, Audience, Journal, Origin, Party, Run, RunStatus, Scrub};

use super::{Admitted, Call, Operation, Parts, Service};

pub(crate) struct State {
    journal: Journal,
}

impl State {
    pub fn start(_: &Parts) -> Result<Self> {
        Ok(Self { journal: Journal::default() })
    }
}

impl Service {
    /// Joins the run's agent and room to `reader`. A run is hidden from anyone outside it.
    pub(crate) fn join_run(
        &self,
        snapshot: &Snapshot,
        call: &Call,
        operation: Operation,
        id: &str,
        reader: Reader,
    ) -> Result<Admitted> {
        let (run, directory) = (self.enter(snapshot, call, &reader, operation.name, id)?, snapshot.directory());
        if operation.writes {
            check_open(&run)?;
            if !run.audience.lets_work(&actor(call, &reader, directory), directory) {
                return Err(Error::Forbidden(
                    "run: only its agent, or a contributor or higher, writes in a run".into(),
                ));
            }
        }
        Ok(Admitted { reader: joined(reader, &run, directory)?, run: Some(run.in_run(directory)?) })
    }

    /// For a connector, which writes into a run without naming a reader.
    pub(crate) fn run_audience(&self, snapshot: &Snapshot, id: &str) -> Result<InRun> {
        let run = self.find_run(snapshot, id)?;
        check_open(&run)?;
        run.in_run(snapshot.directory())
    }

    /// A run's unfiltered state, whoever asks.
    pub(crate) fn find_run(&self, snapshot: &Snapshot, id: &str) -> Result<Run> {
        self.runs.journal.run(snapshot, id)?.ok_or_else(|| Error::not_found("run", id))
    }

    /// The run, if it is open to every party of `reader` and the caller's key still works in it.
    fn enter(&self, snapshot: &Snapshot, call: &Call, reader: &Reader, operation: &str, id: &str) -> Result<Run> {
        let bound = call.caller.binding.as_ref();
        if let Some(other) = bound.filter(|bound| bound.run != id) {
            return Err(Error::Forbidden(format!("run: this key is for `{}` alone", other.run)));
        }
        let run = self.find_run(snapshot, id)?;
        if !admits(&run.audience, reader, snapshot.directory())? {
            return Err(Error::not_found("run", id));
        }
        if bound.is_some() {
            if run.status != RunStatus::Open {
                return Err(Error::Unauthenticated("the key ended with its run".into()));
            }
            check_delegation(snapshot, &run, operation)?;
        }
        Ok(run)
    }
}

/// Takes event ids and artifacts' names out of the events that have been erased.
pub(crate) fn scrub(draft: &mut Draft) -> Result<()> {
    let Scrub { records, field_changes } = Scrub::of(draft)?;
    let queued = field_changes.iter().map(|(run, decision)| mirror::queue_key(run.as_str(), decision));
    draft.erase_in_records(records, &Vec::from_iter(queued))
}

fn admits(audience: &Audience, reader: &Reader, directory: &Directory) -> Result<bool> {
    let inside = directory.resolve_all(&Vec::from_iter(audience.readers()))?;
    Ok(reader.present().into_iter().all(|party| directory.is_among(party, &inside)))
}

fn joined(reader: Reader, run: &Run, directory: &Directory) -> Result<Reader> {
    let agent = run.audience.agent.as_ref().map(|agent| agent.principal(directory)).transpose()?;
    reader.joined(directory, agent, &directory.resolve_all(&Vec::from_iter(&run.audience.room))?)
}

fn check_open(run: &Run) -> Result<()> {
    match run.status {
        RunStatus::Open => Ok(()),
        _ => Err(Error::Conflict(format!("run: `{}` has ended", run.id))),
    }
}

fn check_delegation(snapshot: &Snapshot, run: &Run, operation: &str) -> Result<()> {
    let Some(Origin::App { app, version, only, .. }) = &run.origin else { return Ok(()) };
    let registered = App::get(snapshot, app.as_str())?;
    let approved_at = registered.and_then(|app| app.in_force(version, snapshot.directory())?.approved_at);
    // A later approval of the same version does not bring an old call's key back.
    if approved_at.is_none_or(|approved_at| approved_at > run.created_at()) {
        return Err(Error::Forbidden(format!("the delegation to `{app}` has ended")));
    }
    match only {
        Some(only) if only.as_str() != operation => {
            Err(Error::Forbidden(format!("this key is for the operation `{only}` alone, and this is `{operation}`")))
        }
        _ => Ok(()),
    }
}

fn actor(call: &Call, reader: &Reader, directory: &Directory) -> Actor {
    let (id, engine) = (Party::of(reader.actor(), directory), call.caller.has(Scope::Delegate));
    let holder = call.caller.principal.map(|holder| Party::of(holder, directory));
    Actor { via: holder.filter(|holder| !engine && holder.is_person() && *holder != id), id, engine }
}
