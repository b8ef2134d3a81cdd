//! Which memories one search may count, use as context, and return. Every cut comes after this.

use std::sync::Arc;

use foldhash::HashSet;
use stemma_graph::{EntityId, Node, NodeId, NodeSet, Symbol, View};
use stemma_knowledge::MemoryKind;
use stemma_knowledge::prelude::*;

use super::entities;
use crate::Search;
use crate::catalog::{Catalog, Entry};
use crate::cpu_features::accelerated;
use crate::index::State;
use crate::words::{Posting, WordIndex, document};

pub struct Scope<'a, 'v> {
    pub view: &'v View<'v>,
    pub search: &'a Search,
    pub catalog: &'a Catalog,
    words: &'a WordIndex,
    pub bounds: Bounds,
}

/// They hold for the whole search, while the index may move on between its steps.
#[derive(Clone)]
pub struct Bounds {
    /// What the reader sees of the time asked about. It may hold digests that are not listed for the reader.
    pub open: Arc<NodeSet>,
    /// The memories that the filters let through, as far as can be told without reading them. With no filter it is
    /// `open` itself, other kinds of node and all.
    pub wanted: Arc<NodeSet>,
    pub is_filtered: bool,
    entities: Option<HashSet<EntityId>>,
}

impl std::ops::Deref for Scope<'_, '_> {
    type Target = Bounds;

    fn deref(&self) -> &Bounds {
        &self.bounds
    }
}

impl<'a, 'v> Scope<'a, 'v> {
    pub fn new(view: &'v View<'v>, search: &'a Search, index: &'a State) -> Self {
        let _span = tracing::debug_span!("scope").entered();
        let (open, Search { kinds, collections, entities, as_of, known_at, .. }) = (view.visible().clone(), search);
        let is_filtered =
            kinds.is_some() || collections.is_some() || entities.is_some() || as_of.or(*known_at).is_some();
        let mut scope =
            Self::within(Bounds { wanted: open.clone(), open, is_filtered, entities: None }, view, search, index);
        if is_filtered {
            scope.close_later_times();
            scope.bounds.wanted = Arc::new(scope.apply_filters());
        }
        scope
    }

    pub fn within(bounds: Bounds, view: &'v View<'v>, search: &'a Search, index: &'a State) -> Self {
        Self { view, search, catalog: &index.catalog, words: &index.words, bounds }
    }

    fn close_later_times(&mut self) {
        let (snapshot, end) = (self.view.snapshot(), self.open.len());
        if let Some(known_at) = self.search.known_at {
            let first = snapshot.first_node_after(snapshot.revision_at(known_at)).index();
            Arc::make_mut(&mut self.bounds.open).remove_range(first.min(end)..);
        }
        if let Some(as_of) = self.search.as_of {
            let open = Arc::make_mut(&mut self.bounds.open);
            let later = self.catalog.entries().iter().filter(|entry| entry.turn.second > as_of.timestamp());
            later.map(|entry| entry.node() as usize).filter(|&node| node < end).for_each(|node| open.remove(node));
        }
    }

    fn apply_filters(&mut self) -> NodeSet {
        let Self { view, search, catalog, .. } = *self;
        let mut wanted = NodeSet::new();
        for (set, kinds) in [
            (&catalog.passages, &[MemoryKind::Passage, MemoryKind::Fact][..]),
            (&catalog.facts, &[MemoryKind::Fact]),
            (&catalog.digests, &[MemoryKind::Summary, MemoryKind::Pattern]),
        ] {
            if kinds.iter().any(|&kind| search.allows(kind)) {
                wanted.union_with(set);
            }
        }
        wanted.intersect_with(&self.open);
        if let Some(collections) = &search.collections {
            let symbols: HashSet<Symbol> = collections.iter().filter_map(|name| view.symbol(name)).collect();
            let is_inside = |entry: &Entry| catalog.collection(entry).is_some_and(|symbol| symbols.contains(&symbol));
            wanted = wanted.ones().filter(|&node| catalog.get(node as u32).is_some_and(is_inside)).collect();
        }
        if let Some(ids) = &search.entities {
            let ids: HashSet<EntityId> = ids.iter().map(|id| view.now().canonical(&id.as_str().into())).collect();
            let mut about = NodeSet::new();
            for id in &ids {
                about.extend(entities::possibly_about(self, id).into_iter().map(|node| node as usize));
            }
            wanted.intersect_with(&about);
            self.bounds.entities = Some(ids);
        }
        wanted
    }

    /// How many passages and facts are open. Digests never count towards a statistic.
    pub fn population(&self) -> usize {
        let counted = self.catalog.passages.as_slice().iter().zip(self.catalog.facts.as_slice());
        let words = self.open.as_slice().iter().zip(counted);
        accelerated(
            #[inline(always)]
            || words.map(|(open, (passages, facts))| (open & (passages | facts)).count_ones() as usize).sum(),
        )
    }

    /// The open memories that hold `term`, in rising order. An extracted fact's terms count for its passage.
    pub fn postings(&self, term: &str) -> Vec<Posting> {
        let mut postings = self.words.postings(term, &self.open);
        let is_extracted = |posting: &Posting| self.catalog.extracted.contains(posting.node as usize);
        if postings.iter().any(is_extracted) {
            for posting in postings.iter_mut().filter(|posting| is_extracted(posting)) {
                *posting = Posting { node: self.catalog.get(posting.node).map_or(posting.node, Entry::node), count: 1 };
            }
            postings.retain(|posting| self.open.contains(posting.node as usize));
            merge(&mut postings);
        }
        postings
    }

    pub fn counts(&self, node: u32) -> bool {
        !self.catalog.digests.contains(node as usize)
    }

    pub fn node(&self, node: u32) -> Option<Node<'v>> {
        self.view.node(NodeId(node))
    }

    /// Whether a result can come of `entry`. Slow, so it is asked in order of rank, until there are enough.
    pub fn admits(&self, entry: &Entry) -> bool {
        let (is_wanted, is_passage) =
            (self.wanted.contains(entry.node() as usize), entry.turn.kind == MemoryKind::Passage);
        if !is_wanted || (is_passage && !self.is_filtered) {
            return is_wanted;
        }
        let Some(node) = self.node(entry.node()) else { return false };
        if is_passage && !self.search.allows(MemoryKind::Passage) {
            return self.facts_of(node).into_iter().any(|fact| self.returns(fact));
        }
        self.returns(node)
    }

    /// Whether `node` itself passes every filter that takes reading it.
    pub fn returns(&self, node: Node<'_>) -> bool {
        let (search, when) = (self.search, self.search.when());
        node.memory_kind().is_some_and(|kind| search.allows(kind))
            && node.holds_at(when)
            && self.entities.as_ref().is_none_or(|wanted| node.entity_ids().iter().any(|id| wanted.contains(id)))
            && (search.include_archived || !node.standing(when).is_some_and(|standing| standing.archived))
    }

    /// The open facts that were extracted from a passage, in reading order.
    pub fn facts_of(&self, passage: Node<'v>) -> Vec<Node<'v>> {
        let is_hosted = |fact: &Node| document::host(*fact).is_some_and(|host| host.id() == passage.id());
        let dependents = passage.dependents().map(|(node, _)| node);
        let mut facts: Vec<Node<'v>> =
            dependents.filter(|node| self.open.contains(node.id().index())).filter(is_hosted).collect();
        facts.sort_by_key(|node| (node.fact().and_then(|fact| Some(fact.quote?.start)), node.text()));
        facts
    }
}

/// Puts postings back in order, one a node.
pub fn merge(postings: &mut Vec<Posting>) {
    postings.sort_by_key(|posting| (posting.node, std::cmp::Reverse(posting.count)));
    postings.dedup_by_key(|posting| posting.node);
}
