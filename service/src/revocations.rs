//! Revoking sources, and lifting a revocation.

pub use stemma_graph::revocation::{Impact, RevocationInfo, RevocationList, Withdrawal};
use stemma_graph::{Draft, Result, Scope};

use crate::door::Overseer;
use crate::{Caller, Service};

impl Service {
    pub fn revoke(&self, caller: &Caller, withdrawal: Withdrawal) -> Result<Impact> {
        let selector = self.oversee(caller, Overseer::Admin, |view| withdrawal.selector(view))?;
        let revoke = |draft: &mut Draft| -> Result<_> {
            Ok((draft.revoke(selector.clone(), &withdrawal.reason, caller.principal)?, draft.just_revoked()))
        };
        let revoked = (!withdrawal.dry_run).then(|| self.store.write(revoke)).transpose()?;
        if revoked.is_some() {
            self.keep_withdrawals();
        }
        self.oversee(caller, Overseer::Admin, |view| {
            let (receipts, roots) = (self.store.receipts(), view.select(&selector));
            let Some((id, below)) = revoked else { return Impact::of(view, receipts, &roots, true) };
            Ok(Impact { id: Some(id), ..Impact::on(view, receipts, &roots, &below)? })
        })
    }

    pub fn lift(&self, caller: &Caller, id: &str) -> Result<()> {
        caller.require(Scope::Admin)?;
        self.store.write(|draft| draft.lift(id))?;
        self.keep_withdrawals();
        Ok(())
    }

    pub fn revocations(&self, caller: &Caller) -> Result<RevocationList> {
        self.oversee(caller, Overseer::Admin, |view| Ok(RevocationList::of(view)))
    }
}
