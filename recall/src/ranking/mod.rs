//! Ranking, all of it per reader:
//! [`scope`] → [`candidates`] → [`seeds`] → [`context`] → [`signals`] → [`fold`] → [`deep`].

mod candidates;
mod context;
mod deep;
mod entities;
mod fold;
mod nearest;
mod order;
mod present;
mod scope;
mod scores;
mod seeds;
mod signals;
mod weighted_terms;

use chrono::Utc;
use stemma_graph::{Node, Result, View, Wordless};

use self::candidates::Candidates;
use self::context::Context;
use self::scope::Scope;
use self::signals::Scoring;
use crate::query::Question;
use crate::{Effort, Found, Recall, Search, Signal};

pub use self::fold::Hit;
pub use self::present::BRIEF_BYTES;

/// Hits that are settled before the cut, since standing and the cross-encoder still reorder them.
const LEAST_CONSIDERED: usize = 50;

/// A question counts as answered when the share of its subject that some exchange holds, plus twice the best
/// similarity, comes to this: 40% of the words and a related meaning, say, or no words and a close one.
const ANSWERED: f32 = 0.9;
/// Stands in for the best similarity where no embedder can read the question, which may just be a paraphrase.
const ASSUMED_SIMILARITY: f32 = 0.35;
/// An unanswered question gets no more than this many of the nearest misses.
const FEW: usize = 3;

/// A hit, with what is needed of its context once the index has been let go.
pub struct Ranked<'v> {
    pub hit: Hit<'v>,
    /// The message before it, where it makes no sense alone.
    pub lead_in: Option<Node<'v>>,
    matched: Vec<String>,
    excerpt: String,
}

pub(crate) struct Ranking<'v> {
    pub ranked: Vec<Ranked<'v>>,
    /// Ours, and never a memory's words.
    notices: Vec<String>,
}

/// A hit's words are read from its nodes when it is presented. Its excerpt is for the cross-encoder alone.
impl Wordless for Ranking<'_> {}

impl Recall {
    /// The memories that best answer a question, among those that `view` sees.
    pub fn search(&self, view: &View, search: &Search) -> Result<Found> {
        let Ranking { ranked, notices } = view.weigh(|| self.rank(view, search))?;
        Ok(Found { memories: ranked.into_iter().filter_map(|it| it.present(search)).collect(), notices })
    }

    /// The hits, of which nothing has been shown yet, and the notices.
    pub(crate) fn rank<'v>(&self, view: &'v View<'v>, search: &Search) -> Result<Ranking<'v>> {
        search.check()?;
        let _span = tracing::debug_span!("search", limit = search.limit()).entered();
        // Before any wait: once a later snapshot has brought the cached set forward, this one would have to start afresh.
        view.visible();
        self.engine.index.reach(view.snapshot().revision())?;
        let speakers = self.engine.speakers.lock().of(view.directory());
        let question = Question::read(search, search.now.or(search.as_of).unwrap_or_else(Utc::now), &speakers);
        let mut notices = Vec::new();
        let candidates = self.find_candidates(view, search, &question, &mut notices)?;
        let mut ranked = self.rank_in_index(view, search, &question, candidates, &mut notices);
        if search.effort == Effort::Deep && search.uses(Signal::Reranker) && ranked.len() > 1 {
            let outcome = self.engine.reranker().map(|reranker| deep::rerank(&reranker, &question.text, &mut ranked));
            if !matches!(outcome, Some(Ok(()))) {
                notices.push("The cross-encoder is off or unavailable, so this is the fast ranking.".into());
            }
            ranked.sort_by(|one, other| other.hit.parts.total().total_cmp(&one.hit.parts.total()));
        }
        ranked.truncate(search.limit());
        Ok(Ranking { ranked, notices })
    }

    fn rank_in_index<'v>(
        &self,
        view: &'v View<'v>,
        search: &Search,
        question: &Question,
        Candidates { bounds, terms, meaning, nearest, seeds }: Candidates,
        notices: &mut Vec<String>,
    ) -> Vec<Ranked<'v>> {
        let _span = tracing::debug_span!("rank", terms = terms.found.len()).entered();
        let index = self.engine.index.read();
        let scope = Scope::within(bounds, view, search, &index);
        let seeds = seeds::together(&scope, question, seeds);
        let context = Context::around(&scope, &seeds);
        let scoring = Scoring { scope: &scope, question, terms: &terms, nearest: &nearest, context: &context };
        let scores = match &meaning {
            Some(meaning) => {
                let embedded = meaning.embedded.read();
                let waiting =
                    seeds.iter().filter(|seed| scope.counts(seed.node()) && !embedded.contains(seed.node() as usize));
                let mut waiting = waiting.filter_map(|seed| scope.node(seed.node()));
                if waiting.any(|node| meaning.embedder.script.reads(&node.text())) {
                    notices.push("Some memories are not embedded yet, and can be found by their words alone.".into());
                }
                scoring.score(|turn| embedded.contains(turn.node as usize))
            }
            None => scoring.score(|_| false),
        };

        let coverage = scores::highest(&scores.nearby_coverage);
        let is_read = meaning.is_some() && notices.is_empty();
        let similarity = if is_read { nearest.best } else { nearest.best.max(ASSUMED_SIMILARITY) };
        let is_unanswered = question.is_sentence && question.has_subject() && coverage + 2.0 * similarity < ANSWERED;
        let mut hits = scoring.fold(&scores, &seeds, search.limit().max(LEAST_CONSIDERED));
        if is_unanswered {
            hits.retain(|hit| hit.scored.matches);
            hits.truncate(FEW);
        }
        let judged = if search.effort == Effort::Deep { deep::CANDIDATES } else { 0 };
        hits.truncate(search.limit().max(judged));
        let ranked = hits.into_iter().enumerate().map(|(rank, hit)| {
            let lead_in = context.previous(hit.at).map(|before| context.turns[before]).filter(|before| {
                (before.asks || context.turns[hit.at].length <= BRIEF_BYTES)
                    && hit.scored.coverage < 0.5
                    && scope.catalog.get(before.node).is_some_and(|entry| scope.admits(entry))
            });
            Ranked {
                lead_in: lead_in.and_then(|before| scope.node(before.node)),
                matched: terms
                    .among(if search.explain { hit.scored.held_terms } else { 0 })
                    .map(|term| term.label.clone())
                    .collect(),
                excerpt: if rank < judged { deep::excerpt(&scoring, hit.node, hit.at) } else { String::new() },
                hit,
            }
        });
        ranked.collect()
    }
}
