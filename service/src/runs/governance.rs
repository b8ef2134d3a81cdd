//! Admitting the acts of admins, stewards and releasers.

use stemma_graph::receipt::ReceiptKind;
use stemma_graph::{Result, Scope};
use stemma_runs::{
    Instruction, InstructionChoice, InstructionList, InstructionQuery, InstructionVersion, NewRelease, Offboarded,
    Offboarding, ReleaseList, ReleaseQuery, SecurityPolicy, Widening,
};

use super::{actor, source_outcome};
use crate::door::Overseer;
use crate::sources::SourceOutcome;
use crate::{Call, Caller, Paging, Service};

impl Service {
    pub fn security_policy(&self, caller: &Caller) -> Result<SecurityPolicy> {
        caller.require_any(&[Scope::Admin, Scope::Audit, Scope::Delegate])?;
        SecurityPolicy::current(self.records(&*self.store.snapshot()?))
    }

    pub fn put_security_policy(&self, caller: &Caller, policy: SecurityPolicy) -> Result<SecurityPolicy> {
        caller.require(Scope::Admin)?;
        self.store.write(|draft| policy.put(draft)).map(|()| policy)
    }

    pub fn offboard(&self, caller: &Caller, id: &str, offboarding: &Offboarding) -> Result<Offboarded> {
        caller.require(Scope::Admin)?;
        let (system, journal) = (self.system_for_rules(), &self.runs.journal);
        let offboarded = self.store.write(|draft| stemma_runs::offboard(draft, system, journal, id, offboarding))?;
        self.keep_withdrawals();
        Ok(offboarded)
    }

    pub fn instructions(&self, call: &Call, query: InstructionQuery) -> Result<InstructionList> {
        self.read(call, "instructions", |view| {
            let snapshot = view.snapshot();
            stemma_runs::instruction_versions(snapshot, self.records(snapshot), self.system_for_rules(), view, &query)
        })
    }

    pub fn propose_instruction(
        &self,
        call: &Call,
        agent: &str,
        instruction: Instruction,
    ) -> Result<InstructionVersion> {
        instruction.check()?;
        self.write(call, "propose_instruction", |draft, admitted| {
            let (reader, run) = (&admitted.reader, admitted.run.as_ref());
            let by = actor(call, reader, draft.directory());
            stemma_runs::propose_instruction(draft, self.system_for_rules(), reader, run, by, agent, &instruction)
        })
    }

    pub fn choose_instruction(&self, call: &Call, agent: &str, name: &str, choice: InstructionChoice) -> Result<()> {
        self.govern(call, |draft, reader, by| {
            stemma_runs::choose_instruction(draft, self.system_for_rules(), reader, by, agent, name, &choice)
        })
    }

    pub fn release(&self, call: &Call, new: NewRelease) -> Result<SourceOutcome> {
        let call = call.in_run(new.run.as_deref())?;
        self.write(&call, "release", |draft, admitted| {
            let (releaser, by) = (self.reader(&call, draft)?, actor(&call, &admitted.reader, draft.directory()));
            let run = admitted.run.as_ref().map(|run| run.id.as_str());
            stemma_runs::release(draft, &releaser, &by, run, &new).map(source_outcome)
        })
    }

    pub fn releases(&self, caller: &Caller, query: ReleaseQuery) -> Result<ReleaseList> {
        let snapshot = self.store.snapshot()?;
        let view = snapshot.unfiltered(self.system_for(caller, Overseer::Auditor, &snapshot)?);
        let paging = Paging::new(&snapshot, query.cursor.as_deref(), query.limit)?;
        let (releases, next) =
            paging.take(&snapshot, stemma_runs::releases(&view, self.records(&snapshot), paging.after));
        let releases = releases.into_iter().collect::<Result<_>>()?;
        self.store.receipts().record(snapshot.receipt(ReceiptKind::Audit, "releases", &caller.key, None))?;
        Ok(ReleaseList { releases, next })
    }

    pub fn widen(&self, call: &Call, widening: Widening) -> Result<()> {
        self.write(call, "widen", |draft, admitted| {
            let by = actor(call, &admitted.reader, draft.directory());
            stemma_runs::widen(draft, &admitted.reader, &by, &widening)
        })
    }
}
