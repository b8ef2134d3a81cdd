//! The job's only way into the store. Every node follows the ledger, but only the one with the lease writes.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use stemma_graph::ledger::Lease;
use stemma_graph::{Draft, Result, Store, System};

/// How long a crashed node's lease holds up the others. It is renewed when half is left.
const TERM: Duration = Duration::from_secs(10);

pub(crate) struct LeasedWriter {
    pub store: Arc<Store>,
    pub system: System,
    leased_until: Mutex<Option<Instant>>,
}

impl LeasedWriter {
    pub fn new(store: Arc<Store>, system: System) -> Self {
        Self { store, system, leased_until: Mutex::default() }
    }

    /// Whether this node may write, now and after work that takes this long.
    pub fn may_write(&self, after: Duration) -> Result<bool> {
        let (mut until, now) = (self.leased_until.lock(), Instant::now());
        if until.is_none_or(|until| until < now + after + TERM / 2) {
            *until = self.store.lease(Lease::Consolidation, after + TERM)?.then(|| now + after + TERM);
        }
        Ok(until.is_some())
    }

    /// `None` if another node has the lease. A lease can lapse unseen, so each plan also rechecks its inputs.
    pub fn write<T>(&self, plan: impl FnMut(&mut Draft<'_>) -> Result<T>) -> Result<Option<T>> {
        self.may_write(Duration::ZERO)?.then(|| self.store.write(plan)).transpose()
    }

    /// Lets another node take over at once. If this fails, the lease ends by itself.
    pub fn release(&self) {
        if self.leased_until.lock().take().is_some() {
            self.store.lease(Lease::Consolidation, Duration::ZERO).ok();
        }
    }
}

impl Drop for LeasedWriter {
    fn drop(&mut self) {
        self.release();
    }
}
