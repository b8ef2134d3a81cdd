//! Checking the whole ledger against its chain, and against what has been erased.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::ledger::{self, Chain};
use crate::{Error, Result, Snapshot, Store, System};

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

impl Verification {
    fn check(&mut self, store: &Store, snapshot: &Snapshot, mut expected: Option<&str>) -> Result<()> {
        let ledger = store.ledger(&store.system);
        let (mut chain, is_purged) = (Chain::default(), snapshot.purged_through() >= snapshot.latest_erasure());
        let fault = |revision, reason: &str| Error::from(ledger::Error::Corrupt { revision, reason: reason.into() });
        let mut unerased = None;
        ledger::walk(ledger, 0, |entry| {
            chain.check(&entry)?;
            (self.entries, self.hash) = (entry.revision, hex::encode(entry.hash));
            expected.take_if(|hash| hash.eq_ignore_ascii_case(&self.hash));
            // An entry that has been tampered with is reported as that, at the end.
            if is_purged && unerased.is_none() && !matches!(snapshot.finds_erased(&entry), Ok(false)) {
                unerased = Some(entry.revision);
            }
            Ok::<_, Error>(())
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
        store.receipts().walk(|_| {
            self.receipts += 1;
            Ok(())
        })
    }
}

impl Store {
    /// Reads the whole ledger again. `expected` is a hash from an earlier check, which must be in the chain.
    pub fn verify(&self, system: &System, expected: Option<&str>) -> Result<Verification> {
        system.check(&self.system);
        let mut verification = Verification::default();
        match verification.check(self, &*self.snapshot()?, expected) {
            Err(fault @ (Error::Ledger(ledger::Error::Corrupt { .. }) | Error::Storage(_))) => {
                verification.fault = Some(fault.to_string());
            }
            other => other?,
        }
        Ok(verification)
    }
}
