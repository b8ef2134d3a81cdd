//! Ranking, all of it per reader: [`scope`] → [`clues`] → [`seeds`] → [`context`] → [`signals`] → [`fold`] → [`deep`].

mod clues;
mod context;
mod deep;
mod entities;
mod fold;
mod nearest;
mod present;
mod scope;
mod seeds;
mod signals;

use std::sync::Arc;

use chrono::Utc;
use stemma_graph::{Node, NodeId, Result, View};

use self::clues::Clues;
use self::context::Context;
pub use self::fold::Hit;
use self::nearest::Nearest;
pub use self::present::BRIEF_BYTES;
use self::scope::Scope;
use self::signals::Scoring;
use crate::meaning::Meaning;
use crate::query::{Question, Speakers};
use crate::{Effort, Found, ModelState, Recall, Search, Signal};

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

impl Recall {
    /// The memories that best answer a question, among those that `view` sees.
    pub fn search(&self, view: &View, search: &Search) -> Result<Found> {
        let (ranked, notices) = self.rank(view, search)?;
        Ok(Found { memories: ranked.into_iter().filter_map(|it| it.present(search)).collect(), notices })
    }

    /// The hits, of which nothing has been shown yet, and the notices.
    pub(crate) fn rank<'v>(&self, view: &'v View<'v>, search: &Search) -> Result<(Vec<Ranked<'v>>, Vec<String>)> {
        search.check()?;
        self.engine.index.reach(view.snapshot().revision())?;
        let question =
            Question::read(search, search.now.or(search.as_of).unwrap_or_else(Utc::now), &self.speakers(view));
        let mut notices = Vec::new();
        // The model is loaded once the store holds any text, so its state must tell nothing to a reader who sees none.
        let mut nodes = view.visible().ones().filter_map(|node| view.node(NodeId(node as u32)));
        let sees_any = nodes.any(|node| node.kind().is_memory());
        let embedded = if sees_any { self.embed(&question, search, &mut notices)? } else { None };
        let mut ranked = self.rank_in_index(view, search, &question, embedded, &mut notices)?;
        if search.effort == Effort::Deep && search.uses(Signal::Reranker) && ranked.len() > 1 {
            let outcome = self.engine.reranker().map(|reranker| deep::rerank(&reranker, &question.text, &mut ranked));
            if !matches!(outcome, Some(Ok(()))) {
                notices.push("The cross-encoder is off or unavailable, so this is the fast ranking.".into());
            }
            ranked.sort_by(|one, other| other.hit.parts.total().total_cmp(&one.hit.parts.total()));
        }
        ranked.truncate(search.limit());
        Ok((ranked, notices))
    }

    fn speakers(&self, view: &View) -> Arc<Speakers> {
        let mut speakers = self.engine.speakers.lock();
        if !speakers.is_of(view.directory()) {
            *speakers = Arc::new(Speakers::of(view.directory()));
        }
        speakers.clone()
    }

    /// The question's vector, if there is a model that can read it.
    fn embed(
        &self,
        question: &Question,
        search: &Search,
        notices: &mut Vec<String>,
    ) -> Result<Option<(Arc<Meaning>, Vec<f32>)>> {
        if !search.uses(Signal::Meaning) || !question.has_subject() {
            return Ok(None);
        }
        let not_ready = || "Search by meaning is not ready, so these were found by their words alone.".to_owned();
        let Some(meaning) = self.engine.meaning_for_reading()? else {
            notices.extend((self.engine.meaning.status().state != ModelState::Off).then(not_ready));
            return Ok(None);
        };
        let subject = question.subject();
        if !meaning.embedder.script.reads(&subject) {
            return Ok(None);
        }
        let vector =
            meaning.embedder.embed_query(&subject).inspect_err(|error| tracing::warn!("{error}")).ok().flatten();
        notices.extend(vector.is_none().then(not_ready));
        Ok(vector.map(|vector| (meaning, vector)))
    }

    fn rank_in_index<'v>(
        &self,
        view: &'v View<'v>,
        search: &Search,
        question: &Question,
        embedded: Option<(Arc<Meaning>, Vec<f32>)>,
        notices: &mut Vec<String>,
    ) -> Result<Vec<Ranked<'v>>> {
        let index = self.engine.index.read();
        let scope = Scope::new(view, search, &index.catalog, &index.words)?;
        let clues = Clues::gather(&scope, question)?;
        let nearest =
            embedded.as_ref().map(|(meaning, vector)| Nearest::find(&scope, meaning, vector)).unwrap_or_default();
        let seeds = seeds::choose(&scope, question, &clues, &nearest);
        let context = Context::around(&scope, &seeds);
        let scoring = Scoring { scope: &scope, question, clues: &clues, nearest: &nearest, context: &context };
        let scored = match &embedded {
            Some((meaning, _)) => {
                let vectors = meaning.vectors.read();
                let waiting = seeds.iter().filter(|seed| scope.counts(seed.node()) && !vectors.has(seed.text));
                if waiting.filter_map(|seed| scope.node(seed)).any(|node| meaning.embedder.script.reads(&node.text())) {
                    notices.push("Some memories are not embedded yet, and can be found by their words alone.".into());
                }
                scoring.score(|entry| vectors.has(entry.text))
            }
            None => scoring.score(|_| false),
        };

        let coverage = scored.iter().map(|it| it.nearby_coverage).fold(0.0, f32::max);
        let is_read = embedded.is_some() && notices.is_empty();
        let similarity = if is_read { nearest.best } else { nearest.best.max(ASSUMED_SIMILARITY) };
        let is_unanswered = question.is_sentence && question.has_subject() && coverage + 2.0 * similarity < ANSWERED;
        let mut hits = scoring.fold(&scored, &seeds, search.limit().max(LEAST_CONSIDERED));
        if is_unanswered {
            hits.retain(|hit| hit.scored.matches);
            hits.truncate(FEW);
        }
        let judged = if search.effort == Effort::Deep { deep::CANDIDATES } else { 0 };
        hits.truncate(search.limit().max(judged));
        let ranked = hits.into_iter().enumerate().map(|(rank, hit)| {
            let lead_in = context.previous(hit.at).filter(|&before| {
                let is_brief = scope.catalog.length(context.entries[hit.at].node()) <= BRIEF_BYTES;
                (context.entries[before].asks || is_brief)
                    && hit.scored.coverage < 0.5
                    && scope.admits(context.entries[before])
            });
            Ranked {
                lead_in: lead_in.and_then(|before| scope.node(context.entries[before])),
                matched: clues
                    .among(if search.explain { hit.scored.clues } else { 0 })
                    .map(|clue| clue.label.clone())
                    .collect(),
                excerpt: if rank < judged { deep::excerpt(&scoring, hit.node, hit.at) } else { String::new() },
                hit,
            }
        });
        Ok(ranked.collect())
    }
}
