//! Admitting a run's work: opening it, its events, and the answers of consulted agents and of connectors.

use stemma_graph::receipt::{Receipt, ReceiptKind};
use stemma_graph::{Error, Result, Scope, Snapshot};
use stemma_knowledge::EntityWritten;
use stemma_runs::{ChangeReceipt, Event, EventAnswer, NewEvent, NewRun, Opinion, Reporter, RunReport, UpstreamChanges};

use super::{actor, check_unbound, source_outcome};
use crate::door::Overseer;
use crate::sources::SourceOutcome;
use crate::{Admitted, Call, Caller, Service};

impl Service {
    pub fn create_run(&self, call: &Call, new: NewRun) -> Result<RunReport> {
        call.caller.require(Scope::Write)?;
        check_unbound(call)?;
        new.check()?;
        self.store.write(|draft| {
            let (reader, by_agent) = (self.reader(call, draft)?, call.caller.is_agent(draft));
            stemma_runs::create_run(draft, &self.runs.journal, &reader, by_agent, &new)
        })
    }

    /// Opens the run that an agent's connection is, for the call's reader, unless it is open already.
    pub fn open_connection(&self, call: &Call, id: &str) -> Result<()> {
        call.caller.require_any(&[Scope::Read, Scope::Write])?;
        check_unbound(call)?;
        let exists =
            |snapshot: &Snapshot| self.runs.journal.run(snapshot, self.records(snapshot), id).map(|run| run.is_some());
        if exists(&*self.store.snapshot()?)? {
            return Ok(());
        }
        self.store.write(|draft| {
            if exists(draft)? {
                return Ok(());
            }
            let reader = self.reader(call, draft)?;
            stemma_runs::open_connection(draft, &reader, id)
        })
    }

    pub fn report_event(&self, call: &Call, id: &str, new: NewEvent) -> Result<EventAnswer> {
        call.caller.require(Scope::Write)?;
        let (call, mut event) = (call.in_run(Some(id))?, new.parse()?);
        if event.message_to_interpret().is_some() {
            self.infer_change(&call, id, &new.event_id, &mut event)?;
        }
        let (answer, posted) = self.store.write(|draft| {
            let reader = self.reader(&call, draft)?;
            let mut run = self.enter(draft, &call, &reader, NewEvent::OPERATION, id)?;
            let reporter = Reporter {
                reader: &reader,
                actor: actor(&call, &reader, draft.directory()),
                key: &call.caller.key,
                ingest: self.system_for(&call.caller, Overseer::Connector, draft),
            };
            stemma_runs::report_event(draft, self.system_for_rules(), &mut run, &reporter, &new.event_id, event.clone())
        })?;
        posted.map(|receipt| self.store.receipts().record_soon(receipt)).transpose()?;
        Ok(answer)
    }

    /// The model is asked before the write, which would otherwise hold up all others.
    fn infer_change(&self, call: &Call, id: &str, event_id: &str, event: &mut Event) -> Result<()> {
        let snapshot = self.store.snapshot()?;
        let reader = self.reader(call, &snapshot)?;
        let run = self.enter(&snapshot, call, &reader, NewEvent::OPERATION, id)?;
        // The message goes to the model, and nothing of it to the caller.
        let view = snapshot.view(self.system_for_rules(), &reader);
        let by = actor(call, &reader, snapshot.directory());
        stemma_runs::infer_change(&view, &run, by, event_id, event, |source, instructions, schema| {
            self.consolidation.ask(source, instructions, schema)
        })
    }

    pub fn answer_consultation(&self, call: &Call, id: &str, opinion: Opinion) -> Result<SourceOutcome> {
        call.caller.require(Scope::Write)?;
        let call = call.in_run(Some(id))?;
        self.store.write(|draft| {
            let reader = self.reader(&call, draft)?;
            let run = self.enter(draft, &call, &reader, "answer_consultation", id)?;
            let by = actor(&call, &reader, draft.directory());
            stemma_runs::answer_consultation(draft, &self.runs.journal, run, &reader, &by, &opinion).map(source_outcome)
        })
    }

    pub fn upstream_changes(&self, caller: &Caller) -> Result<UpstreamChanges> {
        let snapshot = self.store.snapshot()?;
        let view = snapshot.unfiltered(self.system_for(caller, Overseer::Connector, &snapshot)?);
        let (changes, nodes) =
            view.with_receipt(|view| stemma_runs::upstream_changes(view, view.records(), &self.runs.journal));
        self.leave(Receipt { nodes, ..snapshot.receipt(ReceiptKind::Read, "upstream_changes", &caller.key, None) })
            .and(changes)
    }

    pub fn confirm_upstream(
        &self,
        call: &Call,
        id: &str,
        decision: &str,
        receipt: ChangeReceipt,
    ) -> Result<EntityWritten> {
        self.store.write(|draft| {
            let system = self.system_for(&call.caller, Overseer::Connector, draft)?;
            let run = self.find_run(draft, id)?;
            let connector = self.reader(call, draft).map(|reader| Admitted { reader, run: None });
            let writer = connector.as_ref().map(|connector| connector.writer(call)).map_err(Error::clone);
            stemma_runs::confirm_upstream(draft, system, run, decision, &receipt, writer)
        })
    }
}
