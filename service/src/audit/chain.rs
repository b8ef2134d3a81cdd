//! Checking the ledger against its chain, and a source's earlier versions in it.

use serde::{Deserialize, Serialize};
use stemma_graph::source::SourceHistory;
use stemma_graph::{Result, Verification};
use utoipa::IntoParams;

use crate::{Caller, Service};

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ChainQuery {
    /// A hash from an earlier check or an erasure's receipt, which must be in the chain.
    pub expect: Option<String>,
}

impl Service {
    /// For `audit` and `admin`. Reads the whole ledger again.
    pub fn verify(&self, caller: &Caller, query: &ChainQuery) -> Result<Verification> {
        self.look_at_receipts(caller, "audit_verify", |_, system| self.store.verify(system, query.expect.as_deref()))
    }

    pub fn source_history(&self, caller: &Caller, id: &str) -> Result<SourceHistory> {
        self.audit(caller, "audit_versions", |view, system| SourceHistory::of(&self.store, system, view, id))
    }
}
