//! Deep recall: a cross-encoder reads the best hits, each in its conversation, beside the question.

use stemma_graph::Node;

use super::Ranked;
use super::signals::Scoring;
use crate::Signal;
use crate::error::Result;
use crate::models::{Reranker, beginning};

/// Nearly all that the cross-encoder ever lifts into the first ten comes from this far.
pub const CANDIDATES: usize = 40;

/// Ranks are fused, since each cross-encoder has its own scale. A rank this far down is worth half of the first.
const HALF_RANK: f32 = 10.0;

/// Below the fast ranking's 1, which also knows speakers, dates and whole conversations.
const WEIGHT: f32 = 0.7;

/// How much of a neighbour it reads, and the length below which it reads on into the next messages.
const NEIGHBOUR_CHARACTERS: usize = 140;
const ENOUGH_BYTES: usize = 260;

/// The rest of its window is for the hit.
const QUESTION_CHARACTERS: usize = 300;

/// The hit at `at` as a few lines of a transcript.
pub fn excerpt(scoring: &Scoring<'_, '_>, hit: Node<'_>, at: usize) -> String {
    let Scoring { scope, context, .. } = *scoring;
    let line = |at: usize, words: &str| {
        let speaker = context.turns[at].speaker.map(|speaker| scope.view.directory().get(speaker).display_name());
        speaker.map_or_else(|| format!("{words} "), |speaker| format!("{speaker}: {words} "))
    };
    let text = |at: usize| scope.node(context.turns[at].node).map(Node::text).unwrap_or_default();
    let mut excerpt =
        hit.heading().map(|heading| format!("{}. ", beginning(heading, NEIGHBOUR_CHARACTERS))).unwrap_or_default();
    if let Some(before) = context.previous(at) {
        let words = text(before);
        let start =
            words.char_indices().rev().nth(NEIGHBOUR_CHARACTERS).and_then(|(at, _)| Some(at + words[at..].find(' ')?));
        excerpt += &line(before, &words[start.unwrap_or(0)..]);
    }
    excerpt += &line(at, &hit.text());
    for after in std::iter::successors(context.next(at), |&at| context.next(at)) {
        if excerpt.len() >= ENOUGH_BYTES {
            break;
        }
        excerpt += &line(after, beginning(&text(after), NEIGHBOUR_CHARACTERS));
    }
    excerpt
}

/// Fuses the order of `ranked` with the cross-encoder's order of the hits that have excerpts.
pub fn rerank(reranker: &Reranker, question: &str, ranked: &mut [Ranked<'_>]) -> Result<()> {
    let script = reranker.script();
    let read: Vec<usize> = (0..ranked.len()).filter(|&rank| script.reads(&ranked[rank].excerpt)).collect();
    if !script.reads(question) || read.is_empty() {
        return Ok(());
    }
    let _span = tracing::debug_span!("rerank", hits = read.len()).entered();
    let excerpts: Vec<String> = read.iter().map(|&rank| ranked[rank].excerpt.clone()).collect();
    let odds = reranker.judge(beginning(question, QUESTION_CHARACTERS), &excerpts)?;
    let mut by_odds: Vec<(usize, f32)> = read.iter().copied().zip(odds).collect();
    by_odds.sort_by(|one, other| other.1.total_cmp(&one.1));
    // It reorders what it has read among those places, and has no vote on the rest.
    let mut second_ranks: Vec<usize> = (0..ranked.len()).collect();
    by_odds.iter().zip(&read).for_each(|(&(rank, _), &place)| second_ranks[rank] = place);

    // It cannot tell one fragment of a stretch from the next.
    let fragment = ranked.iter().map(|it| it.hit.scored.fragment).sum::<f32>() / ranked.len() as f32;
    let worth = |rank: usize| HALF_RANK / (HALF_RANK + rank as f32);
    for (rank, (it, second_rank)) in ranked.iter_mut().zip(second_ranks).enumerate() {
        let parts = &mut it.hit.parts;
        parts.scale(worth(rank) / parts.total().max(1e-9));
        parts[Signal::Reranker] = WEIGHT * (1.0 - fragment) * worth(second_rank);
    }
    Ok(())
}
