//! Finding sources that repeat others' words without citing them: a renamed file, a pasted paragraph.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::quality::FixedState;
use serde::{Deserialize, Serialize};
use stemma_text::FoldedWords;
use utoipa::ToSchema;

use crate::{Node, NodeId, NodeKind, View};

/// Texts are compared by their runs of this many words. Shorter runs recur by chance; longer ones break at each edit.
const RUN_WORDS: usize = 3;
/// Anyone might write a shorter text, such as "thanks, will do".
const LEAST_EXACT_WORDS: usize = 4;
/// About eight words in a row.
const LEAST_SHARED_RUNS: usize = 6;
/// One word changed in ten leaves about 70% of the runs.
const NEAR_SHARE: f64 = 0.5;
/// Of two whole texts, for one to be a draft of the other.
const WHOLE_SHARE: f64 = 0.6;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = CopyLikeness)]
pub enum Likeness {
    /// The same words, whatever the case, spacing and punctuation.
    Exact,
    /// Mostly the same words.
    Near,
    /// It shares a passage.
    Passage,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct SourceCopy {
    pub source: String,
    /// The selected source that it repeats.
    pub of: String,
    pub likeness: Likeness,
}

/// A passage that is being withdrawn.
struct Original<'v> {
    source: Node<'v>,
    runs: usize,
    /// Of its whole source.
    source_runs: usize,
}

#[derive(Default)]
struct Originals<'v> {
    wholes: HashMap<u64, Node<'v>>,
    passages: Vec<Original<'v>>,
    /// The first passage that has each run. One is enough, as any match makes a copy.
    by_run: HashMap<u64, usize>,
}

/// The live sources that repeat `originals`, which are sources or passages, and are not among `covered`, which is in
/// ascending order. The closest come first.
pub(super) fn copies(view: &View<'_>, originals: &[NodeId], covered: &[NodeId]) -> Vec<SourceCopy> {
    let mut index = Originals::default();
    originals.iter().filter_map(|&node| view.node(node)).for_each(|node| index.add(node));
    let redacted: foldhash::HashSet<NodeId> = index.passages.iter().map(|original| original.source.id()).collect();
    let is_other = |node: &Node| covered.binary_search(&node.id()).is_err() && !redacted.contains(&node.id());
    let others = view.sources().filter(|source| !index.passages.is_empty() && source.is_live() && is_other(source));
    let copy = |source: Node| {
        let (of, likeness) = index.compare(source)?;
        Some(SourceCopy { source: source.public_id(), of: of.public_id(), likeness })
    };
    let mut copies: Vec<SourceCopy> = others.filter_map(copy).collect();
    copies.sort_by(|a, b| (a.likeness, &a.source).cmp(&(b.likeness, &b.source)));
    copies
}

fn runs(words: &FoldedWords) -> Vec<u64> {
    let run = |last: usize| FixedState::default().hash_one(words.folded(last + 1 - RUN_WORDS, last));
    let mut runs: Vec<u64> = (RUN_WORDS - 1..words.len()).map(run).collect();
    runs.sort_unstable();
    runs.dedup();
    runs
}

fn whole(words: &FoldedWords) -> Option<u64> {
    (words.len() >= LEAST_EXACT_WORDS).then(|| FixedState::default().hash_one(words.folded(0, words.len() - 1)))
}

impl<'v> Originals<'v> {
    fn add(&mut self, node: Node<'v>) {
        let Some(source) = node.source_node() else { return };
        let words = FoldedWords::of(&node.text());
        self.wholes.extend(whole(&words).map(|hash| (hash, source)));
        let source_runs = runs(&words).len();
        for passage in node.passages().chain((node.kind() == NodeKind::Passage).then_some(node)) {
            let runs = runs(&FoldedWords::of(&passage.text()));
            for &run in &runs {
                self.by_run.entry(run).or_insert(self.passages.len());
            }
            self.passages.push(Original { source, runs: runs.len(), source_runs });
        }
    }

    fn compare(&self, source: Node<'_>) -> Option<(Node<'v>, Likeness)> {
        let words = FoldedWords::of(&source.text());
        if let Some(original) = whole(&words).and_then(|hash| self.wholes.get(&hash)) {
            return Some((*original, Likeness::Exact));
        }
        let own = runs(&words);
        let mut hits: Vec<usize> = own.iter().filter_map(|run| self.by_run.get(run).copied()).collect();
        hits.sort_unstable();
        let is_most =
            |part: usize, of: usize, share: f64| part >= LEAST_SHARED_RUNS && part as f64 >= share * of as f64;
        let shared = hits.chunk_by(|a, b| a == b).map(|hits| (&self.passages[hits[0]], hits.len()));
        // Most of one of their passages is in this source, or most of this source is in one of their passages.
        let copied = shared.filter(|(original, count)| is_most(*count, original.runs.min(own.len()), NEAR_SHARE));
        let (best, _) = copied.max_by_key(|(_, count)| *count)?;
        let in_all = hits.iter().filter(|&&hit| self.passages[hit].source.id() == best.source.id()).count();
        let is_near = is_most(in_all, own.len().max(best.source_runs), WHOLE_SHARE);
        Some((best.source, if is_near { Likeness::Near } else { Likeness::Passage }))
    }
}
