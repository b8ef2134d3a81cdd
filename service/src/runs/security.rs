//! The security policy.

use stemma_graph::{Result, Scope};
use stemma_runs::SecurityPolicy;

use crate::{Caller, Service};

impl Service {
    pub fn security_policy(&self, caller: &Caller) -> Result<SecurityPolicy> {
        caller.require_any(&[Scope::Admin, Scope::Audit, Scope::Delegate])?;
        SecurityPolicy::current(&*self.store.snapshot()?)
    }

    pub fn put_security_policy(&self, caller: &Caller, policy: SecurityPolicy) -> Result<SecurityPolicy> {
        caller.require(Scope::Admin)?;
        self.store.write(|draft| policy.put(draft)).map(|()| policy)
    }
}
