//! The capability that opens the door of one store.

use std::sync::atomic::{AtomicU64, Ordering};

/// Lets its holder make a reader, a view or the unfiltered view, and read records and the ledger. Only whoever opens a
/// store gets one.
///
/// # Panics
///
/// Whatever takes one panics if it is another store's, as it does for a [`crate::Reader`] of another store. No request
/// can bring that about: it is a fault in the program.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct System(u64);

impl System {
    pub(crate) fn unique() -> Self {
        static OPENED: AtomicU64 = AtomicU64::new(0);
        Self(OPENED.fetch_add(1, Ordering::Relaxed))
    }

    pub(crate) fn check(&self, owner: &Self) {
        assert!(self == owner, "this capability is for another store");
    }
}
