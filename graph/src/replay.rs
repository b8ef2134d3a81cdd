//! Applying the ledger's entries to a snapshot.

use std::sync::mpsc::sync_channel;

use chrono::{DateTime, Utc};
use stemma_ledger::stored::Convert;
use stemma_ledger::{Chain, Hash, Ledger, walk};

use crate::{Change, Error, Result, Snapshot};

const DECODED_AHEAD: usize = 32;

/// Brings `snapshot` up to the ledger's head.
pub(crate) fn replay(ledger: &dyn Ledger, mut snapshot: Snapshot) -> Result<Snapshot> {
    let _span = tracing::debug_span!("replay", after = snapshot.revision()).entered();
    // Nothing is applied until all of it is known to be sound: a damaged change could name a node that is not there.
    let (head, _) = Chain::after(snapshot.revision(), snapshot.head).follow(ledger)?;
    let known = snapshot.revision();
    let decode = |deliver: &mut dyn FnMut(Decoded)| {
        walk(ledger, known, |entry| {
            if entry.revision <= head {
                deliver((entry.time(), entry.changes()?.convert(), entry.hash));
            }
            Ok::<_, Error>(())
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
