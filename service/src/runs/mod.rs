//! Admitting calls to runs, and to what governs them.

mod apps_and_keys;
mod governance;
mod read;
mod work;

pub use apps_and_keys::AppSession;
pub use read::{ContractPage, ContractQuery, EventPage, EventQuery, RunPage, RunQuery};
use stemma_graph::{Directory, Draft, Error, InRun, PrincipalId, Reader, Result, Scope, Snapshot, View};
use stemma_recall::RunBrief;
use stemma_runs::{Actor, Entrant, Instruction, Journal, Party, Released, Run};
pub use stemma_runs::{
    AppApproval, AppCall, AppList, ArtifactVersions, CardList, CardQuery, ChangeReceipt, EventAnswer,
    InstructionChoice, InstructionList, InstructionQuery, InstructionVersion, ManifestQuery, NewEvent, NewRelease,
    NewRun, NewRunKey, Opinion, ReleaseList, ReleaseQuery, RunManifests, StateQuery, UpstreamChanges, VersionStatus,
    Widening,
};

use super::sources::SourceOutcome;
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
            run.check_writer(&actor(call, &reader, directory), directory)?;
        }
        Ok(Admitted { reader: run.join(reader, directory)?, run: Some(run.in_run(directory)?) })
    }

    /// For a connector, which writes into a run without naming a reader.
    pub(crate) fn run_audience(&self, snapshot: &Snapshot, id: &str) -> Result<InRun> {
        let run = self.find_run(snapshot, id)?;
        run.check_open()?;
        run.in_run(snapshot.directory())
    }

    /// See [`stemma_runs::brief()`].
    pub(crate) fn brief(
        &self,
        view: &View,
        run: Option<&str>,
        agent: Option<PrincipalId>,
        at: Option<u64>,
    ) -> Result<RunBrief> {
        let snapshot = view.snapshot();
        let run = run.map(|id| self.find_run(snapshot, id)).transpose()?;
        view.weigh(|| {
            stemma_runs::brief(snapshot, self.records(snapshot), self.system_for_rules(), view, run.clone(), agent, at)
        })
    }

    /// An agent's present instructions, each with its hash.
    pub(crate) fn instructions_in_force(
        &self,
        snapshot: &Snapshot,
        agent: &Party,
    ) -> Result<Vec<(String, Instruction)>> {
        stemma_runs::instructions_in_force(
            snapshot,
            self.records(snapshot),
            self.system_for_rules(),
            agent,
            snapshot.time(),
        )
    }

    /// A run's unfiltered state, whoever asks.
    fn find_run(&self, snapshot: &Snapshot, id: &str) -> Result<Run> {
        self.runs.journal.find(snapshot, self.records(snapshot), id)
    }

    fn enter(&self, snapshot: &Snapshot, call: &Call, reader: &Reader, operation: &str, id: &str) -> Result<Run> {
        let entrant = Entrant { reader, binding: call.caller.binding.as_ref(), operation };
        self.runs.journal.enter(snapshot, self.records(snapshot), id, entrant)
    }

    /// A write that belongs to no run, which a short-lived key therefore cannot make.
    fn govern<T>(&self, call: &Call, mut plan: impl FnMut(&mut Draft, &Reader, &Actor) -> Result<T>) -> Result<T> {
        call.caller.require(Scope::Write)?;
        check_unbound(call)?;
        self.store.write(|draft| {
            let reader = self.reader(call, draft)?;
            let by = actor(call, &reader, draft.directory());
            plan(draft, &reader, &by)
        })
    }
}

fn check_unbound(call: &Call) -> Result<()> {
    match &call.caller.binding {
        Some(bound) => Err(Error::Forbidden(format!("this key works within the run `{}` alone", bound.run))),
        None => Ok(()),
    }
}

fn actor(call: &Call, reader: &Reader, directory: &Directory) -> Actor {
    Actor::of(reader, call.caller.principal, call.caller.has(Scope::Delegate), directory)
}

fn source_outcome(Released { id, version, outcome }: Released) -> SourceOutcome {
    SourceOutcome { id, version, outcome }
}
