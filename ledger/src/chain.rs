//! Reading the ledger back, and checking it on the way.

use std::collections::BTreeMap;

use crate::{Entry, Error, Hash, Ledger, Result};

const PAGE_BYTES: usize = 4 << 20;

/// Calls `visit` with each entry after `revision`, in order, holding one page at a time.
pub fn walk<E: From<Error>>(
    ledger: &dyn Ledger,
    mut revision: u64,
    mut visit: impl FnMut(Entry) -> Result<(), E>,
) -> Result<(), E> {
    loop {
        let page = ledger.read(revision, PAGE_BYTES)?;
        let Some(last) = page.last() else { return Ok(()) };
        revision = last.revision;
        page.into_iter().try_for_each(&mut visit)?;
    }
}

/// Checks entries in order against their chain and their commitments.
#[derive(Debug, Default)]
pub struct Chain {
    revision: u64,
    head: Hash,
    /// The entries whose content is not the first one. A later entry must vouch for each.
    replaced: BTreeMap<u64, Hash>,
}

impl Chain {
    /// For the entries after one that is known to be sound.
    pub fn after(revision: u64, head: Hash) -> Self {
        Self { revision, head, replaced: BTreeMap::new() }
    }

    /// Checks the rest of `ledger`, and finishes.
    pub fn follow(mut self, ledger: &dyn Ledger) -> Result<(u64, Hash)> {
        walk(ledger, self.revision, |entry| self.check(&entry))?;
        self.finish()
    }

    pub fn check(&mut self, entry: &Entry) -> Result<()> {
        if entry.revision != self.revision + 1 {
            return Err(Error::Corrupt { revision: self.revision + 1, reason: "the entry is missing".into() });
        }
        if entry.link(&self.head) != entry.hash {
            return Err(entry.damaged("its hash does not follow from the entry before it"));
        }
        let commitment = entry.content.commitment();
        if commitment != entry.commitment {
            self.replaced.insert(entry.revision, commitment);
        }
        for (revision, commitment) in entry.restated() {
            if self.replaced.get(&revision) == Some(&commitment) {
                self.replaced.remove(&revision);
            }
        }
        (self.revision, self.head) = (entry.revision, entry.hash);
        Ok(())
    }

    /// The last revision and its hash, once every entry has been checked.
    pub fn finish(self) -> Result<(u64, Hash)> {
        match self.replaced.first_key_value() {
            Some((&revision, _)) => {
                Err(Error::Corrupt { revision, reason: "its content does not match its commitment".into() })
            }
            None => Ok((self.revision, self.head)),
        }
    }
}
