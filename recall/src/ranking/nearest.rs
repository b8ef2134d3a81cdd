//! The memories whose meaning is nearest the question's.

use foldhash::HashMap;
use stemma_graph::NodeSet;

use super::scope::Scope;
use crate::catalog::TextId;
use crate::meaning::Meaning;

/// Up to this many texts, every vector is scored in full.
const FEW: usize = 8_192;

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

impl Nearest {
    pub fn find(scope: &Scope, meaning: &Meaning, query: &[f32]) -> Self {
        let (catalog, vectors, voters) = (scope.catalog, meaning.vectors.read(), voters(scope));
        let voters_of = |text| catalog.copies(text).filter(|&node| voters.contains(node as usize));
        let texts = if voters.count_ones(..) <= FEW {
            let mut texts: Vec<TextId> = voters.ones().filter_map(|node| catalog.text(node as u32)).collect();
            texts.sort_unstable();
            texts.dedup();
            texts
        } else {
            vectors.shortlist(query, |text| voters_of(text).next().is_some())
        };
        let mut found = vectors.cosines(query, texts);
        found.iter_mut().for_each(|(_, cosine)| *cosine = meaning.embedder.similarity(*cosine));
        let rank = CHANCE_RANK.max(4 * scope.search.limit());
        let by_chance =
            (rank < found.len()).then(|| found.select_nth_unstable_by(rank, |a, b| b.1.total_cmp(&a.1)).1.1);

        let mut nearest = Self { floor: by_chance.unwrap_or(0.0).max(UNRELATED), ..Self::default() };
        for (text, similarity) in found.into_iter().filter(|&(_, similarity)| similarity > nearest.floor) {
            nearest.best = nearest.best.max(similarity);
            for entry in voters_of(text).filter_map(|node| catalog.get(node)) {
                let best = nearest.similarities.entry(entry.node()).or_default();
                *best = best.max(similarity);
            }
        }
        nearest
    }

    /// From 0 at chance to 1 for the best, unless even the best is hardly above chance.
    pub fn strength(&self, similarity: f32) -> f32 {
        ((similarity - self.floor) / (self.best - self.floor).max(RELATED - UNRELATED)).max(0.0)
    }
}

/// The wanted passages and facts, and the open sentences of those passages.
fn voters(scope: &Scope) -> NodeSet {
    let catalog = scope.catalog;
    let mut voters = scope.open.clone();
    voters.intersect_with(&catalog.sentences);
    if scope.wanted.intersection_count(&catalog.passages) < scope.open.intersection_count(&catalog.passages)
        || scope.search.as_of.is_some()
    {
        let is_wanted =
            |&node: &usize| catalog.get(node as u32).is_some_and(|host| scope.wanted.contains(host.node() as usize));
        voters = voters.ones().filter(is_wanted).collect();
    }
    voters.union_with(&scope.wanted);
    voters.difference_with(&catalog.digests);
    voters
}
