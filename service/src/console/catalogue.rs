//! Sources by collection: those that a reader sees, or for an admin every one, without its words or title.

use stemma_graph::{Error, Node, Result, SourceKind, Time, View};

use crate::door::Overseer;
use crate::sources::{Collection, SourceDetail, SourceQuery};
use crate::{Call, Caller, Paging, Service};

/// Two lines of Chinese, with room for a heading.
const OPENING_BYTES: usize = 700;
/// Each source lies elsewhere in memory. Reading this many in a loop of their own lets the cache misses overlap.
const BATCH: usize = 512;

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
            id: node.public_id(),
            kind: source.kind,
            state: faults.into_iter().find(|(holds, _)| *holds).map_or(SourceState::Live, |(_, state)| state),
            occurred_at: source.occurred_at,
            readers: directory.ids(node.readers()?),
            author: source.author.map(|author| directory.get(author).id.clone()),
            collection: node.collection().map(Into::into),
        })
    }
}

/// One page of sources, and every collection.
#[derive(Debug)]
pub struct Catalogue<T> {
    /// In no particular order.
    pub collections: Vec<Collection>,
    /// The last one written comes first.
    pub sources: Vec<T>,
    pub next: Option<String>,
}

impl<T> Catalogue<T> {
    /// Counts and chooses in one pass, which at a million sources is all the time that a page has.
    fn of(view: &View, query: &SourceQuery, describe: impl Fn(Node<'_>) -> Option<T>) -> Result<Self> {
        let paging = Paging::new(view.snapshot(), query.cursor.as_deref(), query.limit)?;
        let wanted = query.collection.as_deref().map(|name| view.symbol(name));
        let (mut counts, mut chosen) = (foldhash::HashMap::default(), Vec::new());
        let mut sources = view.sources().rev().filter_map(|node| Some((node, node.source()?))).peekable();
        while sources.peek().is_some() {
            let batch: Vec<_> = sources.by_ref().take(BATCH).collect();
            let symbols: Vec<_> = batch.iter().map(|(_, source)| source.collection).collect();
            for ((node, _), symbol) in batch.into_iter().zip(symbols) {
                counts.entry(symbol).or_insert((node, 0)).1 += 1;
                let (number, is_wanted) =
                    (u64::from(node.id().0), wanted.is_none_or(|it| it.is_some() && it == symbol));
                if is_wanted && chosen.len() <= paging.limit && paging.after.is_none_or(|after| number < after) {
                    chosen.push((number, node));
                }
            }
        }
        let named = |(node, sources): (Node<'_>, usize)| Some(Collection { name: node.collection()?.into(), sources });
        let (nodes, next) = paging.take(view.snapshot(), chosen.into_iter());
        Ok(Self {
            collections: counts.into_values().filter_map(named).collect(),
            sources: nodes.into_iter().filter_map(describe).collect(),
            next,
        })
    }
}

impl Service {
    pub fn catalogue(&self, call: &Call, query: &SourceQuery) -> Result<Catalogue<SourceDetail>> {
        self.read(call, "sources", |view| Catalogue::of(view, query, |node| SourceDetail::of(node, OPENING_BYTES)))
    }

    pub fn inventory(&self, caller: &Caller, query: &SourceQuery) -> Result<Catalogue<SourceEntry>> {
        self.oversee(caller, Overseer::Admin, |view| Catalogue::of(view, query, SourceEntry::of))
    }

    pub fn source_entry(&self, caller: &Caller, id: &str) -> Result<SourceEntry> {
        self.oversee(caller, Overseer::Admin, |view| {
            view.source(id).and_then(SourceEntry::of).ok_or_else(|| Error::not_found("source", id))
        })
    }
}
