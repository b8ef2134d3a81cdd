//! Every source, withdrawn ones too, for an admin. It holds no source's words or title.

use std::collections::BTreeMap;

use stemma_graph::{Error, Node, Result, SourceKind, Time};

use crate::service::oversight::Overseer;
use crate::service::sources::{Collection, SourceQuery};
use crate::service::{Caller, Paging, Service};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SourceState {
    Live,
    /// By its connector.
    Deleted,
    /// Itself, or something that it rests on.
    Revoked,
    /// Words that it cites are gone.
    Outdated,
}

#[derive(Debug, Clone)]
pub struct SourceEntry {
    pub id: String,
    pub kind: SourceKind,
    pub state: SourceState,
    pub occurred_at: Time,
    pub readers: Vec<String>,
    pub author: Option<String>,
    pub collection: Option<String>,
}

impl SourceEntry {
    fn of(node: Node<'_>) -> Option<Self> {
        let (source, directory) = (node.source()?, node.view().directory());
        let faults = [
            (node.is_deleted(), SourceState::Deleted),
            (node.is_revoked(), SourceState::Revoked),
            (node.is_edited_away(), SourceState::Outdated),
        ];
        Some(Self {
            id: source.id.to_string(),
            kind: source.kind,
            state: faults.into_iter().find(|(holds, _)| *holds).map_or(SourceState::Live, |(_, state)| state),
            occurred_at: source.occurred_at,
            readers: directory.ids(node.readers()?),
            author: source.author.map(|author| directory.get(author).id.clone()),
            collection: node.collection().map(Into::into),
        })
    }
}

#[derive(Debug)]
pub struct Inventory {
    pub collections: Vec<Collection>,
    /// The last one written comes first.
    pub sources: Vec<SourceEntry>,
    pub next: Option<String>,
}

impl Service {
    pub fn inventory(&self, caller: &Caller, query: SourceQuery) -> Result<Inventory> {
        let snapshot = self.store.snapshot()?;
        let view = self.oversee(caller, Overseer::Admin, &snapshot)?;
        let paging = Paging::new(&snapshot, query.cursor.as_deref(), query.limit)?;
        let is_chosen =
            |node: &Node<'_>| query.collection.as_deref().is_none_or(|name| node.collection() == Some(name));
        let earlier =
            view.sources().rev().skip_while(|node| paging.after.is_some_and(|after| u64::from(node.id().0) >= after));
        let (nodes, next) = paging.take(&snapshot, earlier.filter(is_chosen).map(|node| (node.id().0.into(), node)));
        let mut counts = BTreeMap::new();
        view.sources().filter_map(Node::collection).for_each(|name| *counts.entry(name).or_default() += 1);
        let collections = counts.into_iter().map(|(name, sources)| Collection { name: name.into(), sources }).collect();
        let sources = nodes.into_iter().filter_map(SourceEntry::of).collect();
        Ok(Inventory { collections, sources, next })
    }

    pub fn source_entry(&self, caller: &Caller, id: &str) -> Result<SourceEntry> {
        let snapshot = self.store.snapshot()?;
        let view = self.oversee(caller, Overseer::Admin, &snapshot)?;
        view.source(id).and_then(SourceEntry::of).ok_or_else(|| Error::not_found("source", id))
    }
}
