//! Paging through a listing.

use stemma_graph::{Error, IdKind, Result, Snapshot};

const USUAL_ITEMS: usize = 100;
const MOST_ITEMS: usize = 10_000;

/// One page of a listing whose items each have a number.
#[derive(Debug, Clone, Copy)]
pub struct Paging {
    /// The number of the last item of the page before.
    pub after: Option<u64>,
    pub limit: usize,
}

impl Paging {
    pub fn new(snapshot: &Snapshot, cursor: Option<&str>, limit: Option<usize>) -> Result<Self> {
        let limit = limit.unwrap_or(USUAL_ITEMS);
        if !(1..=MOST_ITEMS).contains(&limit) {
            return Err(Error::Invalid(format!("limit: must be between 1 and {MOST_ITEMS}")));
        }
        let unknown = || Error::Invalid("cursor: pass the `next` of the page before".into());
        let after = cursor.map(|cursor| snapshot.number(IdKind::Cursor, cursor).ok_or_else(unknown)).transpose()?;
        Ok(Self { after, limit })
    }

    /// The page's items, and the cursor of the next page if there is one. `items` starts after [`Self::after`].
    pub fn take<T>(self, snapshot: &Snapshot, items: impl Iterator<Item = (u64, T)>) -> (Vec<T>, Option<String>) {
        let mut items = items.peekable();
        let (numbers, page): (Vec<u64>, Vec<T>) = items.by_ref().take(self.limit).unzip();
        let next = items.peek().and(numbers.last()).map(|&last| snapshot.mint(IdKind::Cursor, last));
        (page, next)
    }
}
