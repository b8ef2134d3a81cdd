//! From a hit to what the reader is given.

use stemma_knowledge::prelude::*;
use stemma_knowledge::{Memory, MemoryKind};

use super::Ranked;
use crate::{Explanation, FoldedFact, Recalled, Search, Signal};

/// "Yes, by Friday." A message this short needs the one before it.
pub const BRIEF_BYTES: u16 = 40;

/// As in a memory.
const MOST_SOURCES: usize = 100;

const SIGNALS: [Signal; 10] = {
    use Signal::*;
    [Words, Meaning, Nearby, Topic, Reply, Speaker, Date, Substance, Standing, Reranker]
};

impl Ranked<'_> {
    pub fn score(&self) -> f64 {
        (f64::from(self.hit.parts.total()) * 1e6).round() / 1e6
    }

    pub(super) fn present(self, search: &Search) -> Option<Recalled> {
        let (score, Self { hit, matched, .. }) = (self.score(), self);
        let mut memory = Memory { score: Some(score), ..hit.node.memory(search.when())? };
        for repeat in &hit.repeats {
            for source in repeat.listed_sources().0 {
                if !memory.sources.contains(&source) {
                    memory.source_count += 1;
                    memory.sources.extend((memory.sources.len() < MOST_SOURCES).then_some(source));
                }
            }
            let room = MOST_SOURCES.saturating_sub(memory.citations.len());
            let new: Vec<_> =
                repeat.citations().into_iter().filter(|it| !memory.citations.contains(it)).take(room).collect();
            memory.citations.extend(new);
        }
        memory.source_count += hit.unlisted_repeats;
        let listed = hit.facts.iter().filter(|(_, standing)| search.include_archived || !standing.archived);
        let facts = listed.filter(|_| search.allows(MemoryKind::Fact)).map(|&(fact, standing)| FoldedFact {
            id: fact.public_id(),
            text: fact.text().into_owned(),
            status: standing.status,
            archived: standing.archived,
        });
        let explain = || Explanation {
            signals: SIGNALS
                .into_iter()
                .map(|signal| (signal, hit.parts[signal]))
                .filter(|&(_, part)| part != 0.0)
                .collect(),
            matched,
            similarity: hit.scored.similarity,
        };
        Some(Recalled {
            memory,
            facts: facts.collect(),
            outdated: hit.facts.iter().any(|(_, standing)| standing.archived),
            explanation: search.explain.then(explain),
        })
    }
}
