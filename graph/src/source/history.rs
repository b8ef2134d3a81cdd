//! A source's earlier versions, which only the ledger holds.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::SourceVersion;
use crate::ledger::stored::Convert;
use crate::{Change, Error, Node, Result, Store, System, Time, Unfiltered};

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

impl SourceHistory {
    pub fn of(store: &Store, system: &System, view: &Unfiltered, id: &str) -> Result<Self> {
        let (node, directory) = (view.source(id).ok_or_else(|| Error::not_found("source", id))?, view.directory());
        let stored = store.versions(system, node)?;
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
        Ok(Self { id: node.public_id(), withdrawn: node.is_revoked(), versions: versions.collect() })
    }
}

impl Store {
    /// Every committed version of `source` with the time of its writing, version 1 first.
    pub fn versions(&self, system: &System, source: Node<'_>) -> Result<Vec<(DateTime<Utc>, SourceVersion)>> {
        let (id, mut versions) = (source.public_id(), Vec::new());
        for revision in source.revisions() {
            for entry in self.ledger(system).read(revision - 1, 0)? {
                versions.extend(entry.changes()?.into_iter().filter_map(|change| match change.convert() {
                    Change::Source(version) if version.id == id => Some((entry.time(), *version)),
                    _ => None,
                }));
            }
        }
        Ok(versions)
    }
}
