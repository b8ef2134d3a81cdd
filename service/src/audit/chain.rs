//! Checking the ledger against its chain, and a source's earlier versions in it.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use stemma_graph::ledger::{self, Chain, Ledger};
use stemma_graph::{Error, Result, Snapshot, Time};
use stemma_lineage::archive::walk_receipts;
use utoipa::{IntoParams, ToSchema};

use crate::{Caller, Service};

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ChainQuery {
    /// A hash from an earlier check or an erasure's receipt, which must be in the chain.
    pub expect: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct Verification {
    /// How many entries were checked.
    pub entries: u64,
    /// The hash of the last. Kept elsewhere, it shows later that nothing before it has been rewritten or cut off.
    pub hash: String,
    pub receipts: usize,
    /// What is wrong, and at which entry. None if all is sound.
    pub fault: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct PastVersion {
    pub version: u32,
    /// When the store learned it.
    pub known_at: DateTime<Utc>,
    pub text: String,
    pub title: Option<String>,
    pub author: Option<String>,
    #[schema(value_type = String, format = DateTime)]
    pub occurred_at: Time,
    pub readers: Vec<String>,
    pub authoritative: bool,
    pub collection: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct SourceHistory {
    pub id: String,
    /// Revoked or deleted.
    pub withdrawn: bool,
    /// Oldest first.
    pub versions: Vec<PastVersion>,
}

impl Verification {
    fn check(&mut self, ledger: &dyn Ledger, snapshot: &Snapshot, mut expected: Option<&str>) -> Result<()> {
        let (mut chain, is_purged) = (Chain::default(), snapshot.purged_through() >= snapshot.latest_erasure());
        let fault = |revision, reason: &str| Error::Corrupt { revision, reason: reason.into() };
        let mut unerased = None;
        ledger::walk(ledger, 0, |entry| {
            chain.check(&entry)?;
            (self.entries, self.hash) = (entry.revision, hex::encode(entry.hash));
            expected.take_if(|hash| hash.eq_ignore_ascii_case(&self.hash));
            // An entry that has been tampered with is reported as that, at the end.
            if is_purged && unerased.is_none() && !matches!(snapshot.finds_erased(&entry), Ok(false)) {
                unerased = Some(entry.revision);
            }
            Ok(())
        })?;
        chain.finish()?;
        if let Some(revision) = unerased {
            return Err(fault(revision, "it holds words that were erased"));
        }
        if self.entries < snapshot.revision() {
            return Err(fault(self.entries + 1, "the entry is missing"));
        }
        if expected.is_some() {
            self.fault = Some("no entry has the expected hash, so the chain was rewritten or cut short".into());
        }
        walk_receipts(ledger, |_| {
            self.receipts += 1;
            Ok(())
        })
    }
}

impl Service {
    /// For `audit` and `admin`. Reads the whole ledger again.
    pub fn verify(&self, caller: &Caller, query: &ChainQuery) -> Result<Verification> {
        self.look_at_receipts(caller, "audit_verify", |view| {
            let (ledger, mut verification) = (self.store.ledger(self.system_behind(view)?), Verification::default());
            match verification.check(ledger, view.snapshot(), query.expect.as_deref()) {
                Err(fault @ (Error::Corrupt { .. } | Error::Storage(_))) => {
                    verification.fault = Some(fault.to_string())
                }
                other => other?,
            }
            Ok(verification)
        })
    }

    pub fn source_history(&self, caller: &Caller, id: &str) -> Result<SourceHistory> {
        self.audit(caller, "audit_versions", |view| {
            let (node, directory) = (view.source(id).ok_or_else(|| Error::not_found("source", id))?, view.directory());
            let stored = self.store.versions(self.system_behind(view)?, node.show())?;
            let versions = stored.into_iter().zip(1..).map(|((known_at, stored), version)| PastVersion {
                version,
                known_at,
                text: stored.text,
                title: stored.title,
                author: stored.author.map(|author| directory.get(author).id.clone()),
                occurred_at: stored.occurred_at,
                readers: directory.ids(stored.readers),
                authoritative: stored.authoritative,
                collection: stored.collection,
            });
            Ok(SourceHistory { id: id.into(), withdrawn: node.is_revoked(), versions: versions.collect() })
        })
    }
}
