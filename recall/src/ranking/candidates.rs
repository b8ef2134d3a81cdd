//! The two arms of a search, by words and by meaning, which run side by side.

use std::sync::{Arc, OnceLock};

use stemma_graph::{NodeId, Result, View};

use super::nearest::{Nearest, Searchable};
use super::scope::{Bounds, Scope};
use super::seeds;
use super::weighted_terms::WeightedTerms;
use crate::meaning::Meaning;
use crate::query::Question;
use crate::{ModelState, Recall, Search, Signal};

/// In nodes.
const SMALL_STORE: usize = if cfg!(test) { 64 } else { 1 << 15 };

/// What the two arms of a search have found.
pub struct Candidates {
    pub bounds: Bounds,
    pub terms: WeightedTerms,
    /// `None` if no model has read the question.
    pub meaning: Option<Arc<Meaning>>,
    pub nearest: Nearest,
    pub seeds: [Vec<u32>; 2],
}

fn wants_meaning(search: &Search, question: &Question) -> bool {
    search.uses(Signal::Meaning) && question.has_subject()
}

impl Recall {
    /// The index is let go while the model reads, which may take seconds.
    pub(super) fn find_candidates(
        &self,
        view: &View,
        search: &Search,
        question: &Question,
        notices: &mut Vec<String>,
    ) -> Result<Candidates> {
        let index = &self.engine.index;
        let bounds = Scope::new(view, search, &index.read()).bounds;
        let (searchable, has_model) = (OnceLock::new(), self.engine.meaning.get(&[]).is_some());
        // Made here, so that it lies within the search even if another thread enters it.
        let words_span = tracing::debug_span!("by_words", terms = question.terms.len());
        let by_words = || {
            let _span = words_span.enter();
            let index = index.read();
            let scope = Scope::within(bounds.clone(), view, search, &index);
            if has_model && wants_meaning(search, question) {
                // Work for the other arm, while that waits for the model.
                searchable.get_or_init(|| Searchable::of(&scope));
            }
            let terms = WeightedTerms::gather(&scope, question);
            (seeds::by_words(&scope, question, &terms), terms)
        };
        let mut by_meaning = || -> Result<_> {
            let _span = tracing::debug_span!("by_meaning").entered();
            let Some((meaning, query)) = self.embed(view, question, search, notices)? else {
                return Ok(Default::default());
            };
            let index = index.read();
            let scope = Scope::within(bounds.clone(), view, search, &index);
            let nearest = Nearest::find(&scope, searchable.get_or_init(|| Searchable::of(&scope)), &meaning, &query);
            Ok((seeds::by_meaning(&scope, question, &nearest), nearest, Some(meaning)))
        };
        // In a small store the words take no longer than waking another core does.
        let is_small = bounds.open.len() <= SMALL_STORE;
        let (words, meaning) =
            if is_small { (by_words(), by_meaning()) } else { self.engine.search_pool.both(by_words, by_meaning) };
        let ((word_seeds, terms), (near_seeds, nearest, meaning)) = (words, meaning?);
        Ok(Candidates { bounds, terms, meaning, nearest, seeds: [word_seeds, near_seeds] })
    }

    /// The question's vector, if there is a model that can read it.
    fn embed(
        &self,
        view: &View,
        question: &Question,
        search: &Search,
        notices: &mut Vec<String>,
    ) -> Result<Option<(Arc<Meaning>, Vec<f32>)>> {
        // The model is loaded once the store holds any text, so its state must tell nothing to a reader who sees none.
        let mut nodes = view.visible().ones().filter_map(|node| view.node(NodeId(node as u32)));
        if !wants_meaning(search, question) || !nodes.any(|node| node.kind().is_memory()) {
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
}
