//! A source's earlier versions, which only the ledger holds.

use chrono::{DateTime, Utc};

use super::SourceVersion;
use crate::{Change, Node, Result, Store, System};

impl Store {
    /// Every committed version of `source` with the time of its writing, version 1 first.
    pub fn versions(&self, system: &System, source: Node<'_>) -> Result<Vec<(DateTime<Utc>, SourceVersion)>> {
        let (id, mut versions) = (source.public_id(), Vec::new());
        for revision in source.revisions() {
            for entry in self.ledger(system).read(revision - 1, 0)? {
                versions.extend(entry.changes()?.into_iter().filter_map(|change| match change {
                    Change::Source(version) if version.id == id => Some((entry.time(), *version)),
                    _ => None,
                }));
            }
        }
        Ok(versions)
    }
}
