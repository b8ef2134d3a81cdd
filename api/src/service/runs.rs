//! Runs.

use stemma_graph::{Error, InRun, Reader, Result, Snapshot};

use super::{Admitted, Call, Operation, Parts, Service};

pub(super) struct State;

impl State {
    pub fn start(_parts: &Parts) -> Result<Self> {
        Ok(Self)
    }
}

impl Service {
    /// Joins the run's agent and room to `reader`. A run is hidden from anyone outside it.
    pub(super) fn join_run(
        &self,
        snapshot: &Snapshot,
        _call: &Call,
        _operation: Operation,
        run: &str,
        reader: Reader,
    ) -> Result<Admitted> {
        Ok(Admitted { reader, run: Some(self.run_audience(snapshot, run)?) })
    }

    /// For a connector, which writes into a run without naming a reader.
    pub(super) fn run_audience(&self, _snapshot: &Snapshot, run: &str) -> Result<InRun> {
        Err(Error::not_found("run", run))
    }
}
