//! Reading the ledger back, and checking it on the way.

use std::collections::BTreeMap;
use std::sync::mpsc::sync_channel;

use chrono::{DateTime, Utc};

use super::{Entry, Hash, Ledger};
use crate::{Change, Error, Result, Snapshot};

const PAGE_BYTES: usize = 4 << 20;
const DECODED_AHEAD: usize = 32;

/// Calls `visit` with each entry after `revision`, in order, holding one page at a time.
pub fn walk(ledger: &dyn Ledger, mut revision: u64, mut visit: impl FnMut(Entry) -> Result<()>) -> Result<()> {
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

/// Brings `snapshot` up to the ledger's head.
pub(crate) fn replay(ledger: &dyn Ledger, mut snapshot: Snapshot) -> Result<Snapshot> {
    // Nothing is applied until all of it is known to be sound: a damaged change could name a node that is not there.
    let mut chain = Chain { revision: snapshot.revision(), head: snapshot.head, replaced: BTreeMap::new() };
    walk(ledger, snapshot.revision(), |entry| chain.check(&entry))?;
    let (head, _) = chain.finish()?;
    let known = snapshot.revision();
    let decode = |deliver: &mut dyn FnMut(Decoded)| {
        walk(ledger, known, |entry| {
            if entry.revision <= head {
                deliver((entry.time(), entry.changes()?, entry.hash));
            }
            Ok(())
        })
    };
    if known > 0 {
        decode(&mut |decoded| apply(&mut snapshot, decoded))?;
        return Ok(snapshot);
    }
    // A whole ledger is worth a second thread.
    snapshot.graph.postpone_refreshing();
    std::thread::scope(|scope| {
        let (sender, decoded) = sync_channel(DECODED_AHEAD);
        let decoding = scope.spawn(move || decode(&mut |entry| drop(sender.send(entry))));
        decoded.into_iter().for_each(|decoded| apply(&mut snapshot, decoded));
        decoding.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })?;
    snapshot.end_replay();
    Ok(snapshot)
}

type Decoded = (DateTime<Utc>, Vec<Change>, Hash);

fn apply(snapshot: &mut Snapshot, (at, changes, hash): Decoded) {
    snapshot.begin_entry(at);
    changes.into_iter().for_each(|change| snapshot.apply(change));
    snapshot.end_entry(hash);
}
