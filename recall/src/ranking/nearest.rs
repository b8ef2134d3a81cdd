//! The memories whose meaning is nearest the question's.

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use foldhash::HashMap;
use stemma_graph::NodeSet;

use super::scope::Scope;
use crate::catalog::Catalog;
use crate::meaning::Meaning;

/// The similarity of the text at this rank is what the reader's memories reach by chance.
const CHANCE_RANK: usize = 200;

/// Sentence embedders put loosely related texts above the first, and texts on one subject above the second.
const UNRELATED: f32 = 0.15;
pub const RELATED: f32 = 0.3;

#[derive(Default)]
pub struct Nearest {
    /// By node: the best of its own text and, for a passage, of the sentences that its facts quote.
    pub similarities: HashMap<u32, f32>,
    pub best: f32,
    floor: f32,
}

/// What a reader can find by meaning, whatever the question.
pub struct Searchable {
    nodes: Arc<NodeSet>,
    texts: FixedBitSet,
}

impl Searchable {
    pub fn of(scope: &Scope) -> Self {
        let nodes = searchable_nodes(scope);
        Self { texts: scope.catalog.texts_of(&nodes), nodes }
    }

    /// The texts of those of its nodes that are `embedded`.
    fn texts_among(&self, catalog: &Catalog, embedded: &NodeSet) -> FixedBitSet {
        let due = self.nodes.as_slice().iter().zip(catalog.embeddable.as_slice()).map(|(open, due)| open & due);
        let done = embedded.as_slice().iter().chain(std::iter::repeat(&0));
        if due.zip(done).all(|(due, done)| due & !done == 0) {
            return self.texts.clone();
        }
        let mut nodes = NodeSet::clone(&self.nodes);
        nodes.intersect_with(embedded);
        catalog.texts_of(&nodes)
    }
}

impl Nearest {
    pub fn find(scope: &Scope, searchable: &Searchable, meaning: &Meaning, query: &[f32]) -> Self {
        let (catalog, vectors, embedded) = (scope.catalog, meaning.vectors.read(), meaning.embedded.read());
        let is_searchable = |&node: &u32| searchable.nodes.contains(node as usize) && embedded.contains(node as usize);
        let mut found = vectors.near(query, searchable.texts_among(catalog, &embedded));
        found.iter_mut().for_each(|(_, cosine)| *cosine = meaning.embedder.similarity(*cosine));
        let rank = CHANCE_RANK.max(4 * scope.search.limit());
        let by_chance =
            (rank < found.len()).then(|| found.select_nth_unstable_by(rank, |a, b| b.1.total_cmp(&a.1)).1.1);

        let mut nearest = Self { floor: by_chance.unwrap_or(0.0).max(UNRELATED), ..Self::default() };
        found.retain(|&(_, similarity)| similarity > nearest.floor);
        // In passes of their own, the look-ups overlap their waits for memory.
        let copies =
            found.iter().flat_map(|&(text, it)| catalog.copies(text).filter(is_searchable).map(move |node| (node, it)));
        let entries = Vec::from_iter(copies).into_iter().filter_map(|(node, it)| Some((catalog.get(node)?.node(), it)));
        for (node, similarity) in Vec::from_iter(entries) {
            nearest.best = nearest.best.max(similarity);
            let best = nearest.similarities.entry(node).or_default();
            *best = best.max(similarity);
        }
        nearest
    }

    /// From 0 at chance to 1 for the best, unless even the best is hardly above chance.
    pub fn strength(&self, similarity: f32) -> f32 {
        ((similarity - self.floor) / (self.best - self.floor).max(RELATED - UNRELATED)).max(0.0)
    }
}

/// Its embeddable nodes are the wanted passages and facts, and the open sentences of those passages.
fn searchable_nodes(scope: &Scope) -> Arc<NodeSet> {
    if !scope.is_filtered {
        return scope.open.clone();
    }
    let (catalog, mut sentences) = (scope.catalog, NodeSet::clone(&scope.open));
    sentences.intersect_with(&catalog.embeddable);
    sentences.intersect_with(&catalog.extracted);
    if scope.wanted.intersection_count(&catalog.passages) < scope.open.intersection_count(&catalog.passages)
        || scope.search.as_of.is_some()
    {
        let is_wanted =
            |&node: &usize| catalog.get(node as u32).is_some_and(|host| scope.wanted.contains(host.node() as usize));
        sentences = sentences.ones().filter(is_wanted).collect();
    }
    sentences.union_with(&scope.wanted);
    Arc::new(sentences)
}
