//! Erasure, legal holds and retention. The graph erases; the runs, SCIM and the indexes each add their share.

mod retention;

use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
pub use stemma_graph::erasure::{
    Erased, ErasureList, ErasureReceipt, Hold, HoldList, NewHold, PersonData, PersonErasure, PersonQuery, Redaction,
    Retention,
};
use stemma_graph::erasure::{Order, PersonSearch, Reapplied, Targets, Withdrawals};
use stemma_graph::revocation::Withdrawal;
use stemma_graph::{Draft, Result, Scope, System, Unfiltered};
use stemma_identity::scim;
use stemma_knowledge::prelude::*;

pub use self::retention::{Sweep, Swept};
use crate::door::Overseer;
use crate::{Caller, Service};

#[derive(Default)]
pub(crate) struct State {
    purging: Mutex<()>,
    sweeper: retention::Sweeper,
}

/// Called once the service is assembled, before it answers anything.
pub(crate) fn resume(service: &Arc<Service>) -> Result<()> {
    service.store.write(stemma_lineage::note_version)?;
    if service.store.snapshot().map(|snapshot| snapshot.purged_through() < snapshot.latest_erasure())? {
        tracing::info!("finishing an erasure that was interrupted");
        drop(service.finish_erasures()?);
    }
    service.catch_up_withdrawals()?;
    if service.config.serving {
        service.erasure.sweeper.start(service)?;
    }
    Ok(())
}

impl Service {
    /// Answers when the bytes are gone.
    pub fn erase(&self, caller: &Caller, withdrawal: Withdrawal) -> Result<Erased> {
        let order = Order { by: caller.principal, reason: &withdrawal.reason, dry_run: withdrawal.dry_run };
        self.carry_out(Some(caller), order, |view| withdrawal.targets(view))
    }

    pub fn redact(&self, caller: &Caller, redaction: Redaction) -> Result<Erased> {
        let order = Order { by: caller.principal, reason: &redaction.reason, dry_run: redaction.dry_run };
        self.carry_out(Some(caller), order, |view| redaction.targets(view))
    }

    pub fn erasures(&self, caller: &Caller) -> Result<ErasureList> {
        caller.require_any(&[Scope::Admin, Scope::Audit])?;
        self.store.erasures(self.system_for_rules())
    }

    /// The look is logged, as an auditor's is.
    pub fn person_data(&self, caller: &Caller, id: &str, query: &PersonQuery) -> Result<PersonData> {
        self.look_as(Overseer::Admin, caller, "person_data", |view, system| {
            self.find_person(system, view, id, &query.name)?.data(&self.store, system, view)
        })
    }

    pub fn erase_person(&self, caller: &Caller, id: &str, erasure: PersonErasure) -> Result<Erased> {
        let snapshot = self.store.snapshot()?;
        let system = self.system_for(caller, Overseer::Admin, &snapshot)?;
        let view = snapshot.unfiltered(system);
        let targets =
            self.find_person(system, &view, id, &erasure.names)?.targets(&view, &erasure, scim::records_of)?;
        let order = Order { by: caller.principal, reason: &erasure.reason, dry_run: erasure.dry_run };
        self.carry_out(Some(caller), order, |_| Ok(targets.clone()))
    }

    /// Places a hold, or replaces the one with this id.
    pub fn place_hold(&self, caller: &Caller, id: &str, new: NewHold) -> Result<Hold> {
        self.store.write(|draft| {
            self.system_for(caller, Overseer::Admin, draft)?;
            draft.place_hold(id, new.clone(), caller.principal)
        })
    }

    pub fn release_hold(&self, caller: &Caller, id: &str) -> Result<()> {
        caller.require(Scope::Admin)?;
        self.store.write(|draft| draft.release_hold(id))
    }

    pub fn holds(&self, caller: &Caller) -> Result<HoldList> {
        self.oversee(caller, Overseer::Admin, HoldList::of)
    }

    /// Completes every erasure so far. No other starts its purge on this node until the guard is dropped.
    pub(crate) fn finish_erasures(&self) -> Result<MutexGuard<'_, ()>> {
        let purging = self.erasure.purging.lock();
        self.store.purge(self.system_for_rules(), || self.recall.purge())?;
        Ok(purging)
    }

    /// Without a caller, it is retention that asks.
    fn carry_out(
        &self,
        caller: Option<&Caller>,
        order: Order,
        choose: impl Fn(&Unfiltered) -> Result<Targets>,
    ) -> Result<Erased> {
        caller.map(|caller| caller.require(Scope::Admin)).transpose()?;
        let choose = |view: &Unfiltered| {
            caller.map_or(Ok(()), |it| it.check_standing(view.snapshot())).and_then(|()| choose(view))
        };
        self.store.erase(self.system_for_rules(), order, choose, stemma_runs::scrub, || {
            self.keep_withdrawals();
            self.finish_erasures().map(drop)
        })
    }

    fn find_person(&self, system: &System, view: &Unfiltered, id: &str, more: &[String]) -> Result<PersonSearch> {
        self.store.find_person(system, view, id, more, |person, names| {
            let named = names.folded().iter().flat_map(|name| view.entities_named(name));
            named.chain(view.entities_of_principal(person)).collect()
        })
    }
}

/// Withdraws again what `withdrawals` lists. The purge is the caller's to run.
pub(crate) fn reapply(draft: &mut Draft, withdrawals: &Withdrawals) -> Result<Reapplied> {
    let reapplied = draft.reapply(withdrawals, scim::records_of)?;
    stemma_runs::scrub(draft).map(|()| reapplied)
}
