//! Which memories one search may count, use as context, and return. Every cut comes after this.

use foldhash::HashSet;
use stemma_graph::entities::EntityId;
use stemma_graph::{MemoryKind, Node, NodeId, NodeSet, Symbol, View};

use super::entities;
use crate::Search;
use crate::catalog::{Catalog, Entry};
use crate::error::Result;
use crate::words::{Posting, Words, document};

pub struct Scope<'a, 'v> {
    pub view: &'v View<'v>,
    pub search: &'a Search,
    pub catalog: &'a Catalog,
    words: &'a Words,
    /// What the reader sees of the time asked about. It may hold digests that are not listed for the reader.
    pub open: NodeSet,
    /// Those of them that the filters let through, as far as can be told without reading them.
    pub wanted: NodeSet,
    /// How many passages and facts are open. Digests never count towards a statistic.
    pub population: usize,
    entities: Option<HashSet<EntityId>>,
}

impl<'a, 'v> Scope<'a, 'v> {
    pub fn new(view: &'v View<'v>, search: &'a Search, catalog: &'a Catalog, words: &'a Words) -> Result<Self> {
        let (snapshot, mut open) = (view.snapshot(), NodeSet::clone(view.visible()));
        if let Some(known_at) = search.known_at {
            open.remove_range(snapshot.first_node_after(snapshot.revision_at(known_at)).index().min(open.len())..);
        }
        if let Some(as_of) = search.as_of {
            let later = catalog.entries().iter().filter(|entry| entry.place.second > as_of.timestamp());
            let end = open.len();
            later.map(|entry| entry.node() as usize).filter(|&node| node < end).for_each(|node| open.remove(node));
        }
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
        wanted.intersect_with(&open);
        let population = open.intersection_count(&catalog.passages) + open.intersection_count(&catalog.facts);
        let mut scope = Self { view, search, catalog, words, open, wanted, population, entities: None };
        if let Some(collections) = &search.collections {
            let symbols: HashSet<Symbol> = collections.iter().filter_map(|name| view.symbol(name)).collect();
            let is_inside = |entry: &Entry| catalog.collection(entry).is_some_and(|symbol| symbols.contains(&symbol));
            scope.wanted =
                scope.wanted.ones().filter(|&node| catalog.get(node as u32).is_some_and(is_inside)).collect();
        }
        if let Some(ids) = &search.entities {
            let ids: HashSet<EntityId> = ids.iter().map(|id| view.now().canonical(&id.as_str().into())).collect();
            let mut about = NodeSet::new();
            for id in &ids {
                about.extend(entities::possibly_about(&scope, id)?.into_iter().map(|node| node as usize));
            }
            scope.wanted.intersect_with(&about);
            scope.entities = Some(ids);
        }
        Ok(scope)
    }

    /// The open memories that hold `term`, in rising order. An extracted fact's terms count for its passage.
    pub fn postings(&self, term: &str) -> Result<Vec<Posting>> {
        let mut postings = self.words.postings(term, &self.open)?;
        let is_extracted = |posting: &Posting| self.catalog.extracted.contains(posting.node as usize);
        if postings.iter().any(is_extracted) {
            for posting in postings.iter_mut().filter(|posting| is_extracted(posting)) {
                *posting = Posting { node: self.catalog.get(posting.node).map_or(posting.node, Entry::node), count: 1 };
            }
            postings.retain(|posting| self.open.contains(posting.node as usize));
            merge(&mut postings);
        }
        Ok(postings)
    }

    pub fn counts(&self, node: u32) -> bool {
        !self.catalog.digests.contains(node as usize)
    }

    pub fn node(&self, entry: &Entry) -> Option<Node<'v>> {
        self.view.node(NodeId(entry.node()))
    }

    /// Whether a result can come of `entry`. Slow, so it is asked in order of rank, until there are enough.
    pub fn admits(&self, entry: &Entry) -> bool {
        let Some(node) = self.node(entry).filter(|_| self.wanted.contains(entry.node() as usize)) else { return false };
        if entry.kind == MemoryKind::Passage && !self.search.allows(MemoryKind::Passage) {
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
