//! A withdrawal's dry run that is quick enough for a page.

use stemma_graph::Result;

use crate::door::Overseer;
use crate::revocations::{Impact, Withdrawal};
use crate::{Caller, Service};

/// Looking for copies reads every source. Up to this many, that takes no time that anyone would notice.
const MOST_READ_UNASKED: usize = 10_000;

#[derive(Debug)]
pub struct Preview {
    pub impact: Impact,
    /// If not, that it lists no copies says nothing.
    pub has_sought_copies: bool,
}

impl Service {
    /// In a large store it looks for copies only if `wants_copies`.
    pub fn preview(&self, caller: &Caller, withdrawal: &Withdrawal, wants_copies: bool) -> Result<Preview> {
        self.oversee(caller, Overseer::Admin, |view| {
            let has_sought_copies = wants_copies || view.sources().nth(MOST_READ_UNASKED).is_none();
            let impact =
                Impact::of(view, self.store.receipts(), &view.select(&withdrawal.selector(view)?), has_sought_copies)?;
            Ok(Preview { impact, has_sought_copies })
        })
    }
}
