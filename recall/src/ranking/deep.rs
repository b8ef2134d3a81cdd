//! Deep recall: a cross-encoder reads the best hits, each in its conversation, beside the question.

use stemma_graph::Node;

use super::Ranked;
use super::signals::Scoring;
use crate::Signal;
use crate::error::Result;
use crate::models::{Reranker, beginning};

/// Nearly all that the cross-encoder ever lifts into the first ten comes from this far.
pub const CANDIDATES: usize = 40;

/// Its log-odds span about 20, so its whole range is worth about as much as the best match.
const WEIGHT: f32 = 0.04;

/// How much of a neighbour it reads, and the length below which it reads on into the next messages.
const NEIGHBOUR_CHARACTERS: usize = 140;
const ENOUGH_BYTES: usize = 260;

/// The rest of its window is for the hit.
const QUESTION_CHARACTERS: usize = 300;

/// The hit at `at` as a few lines of a transcript.
pub fn excerpt(scoring: &Scoring<'_, '_>, hit: Node<'_>, at: usize) -> String {
    let Scoring { scope, context, .. } = *scoring;
    let line = |at: usize, words: &str| {
        let speaker = context.entries[at].speaker.map(|speaker| scope.view.directory().get(speaker).display_name());
        speaker.map_or_else(|| format!("{words} "), |speaker| format!("{speaker}: {words} "))
    };
    let text = |at: usize| scope.node(context.entries[at]).map(Node::text).unwrap_or_default();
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

/// Adds the cross-encoder's opinion to the hits that have excerpts. It has no vote on what it cannot read.
pub fn rerank(reranker: &Reranker, question: &str, ranked: &mut [Ranked<'_>]) -> Result<()> {
    let script = reranker.script();
    let (mut read, mut unread): (Vec<_>, Vec<_>) =
        ranked.iter_mut().filter(|it| !it.excerpt.is_empty()).partition(|it| script.reads(&it.excerpt));
    if !script.reads(question) || read.is_empty() {
        return Ok(());
    }
    let excerpts: Vec<String> = read.iter().map(|it| it.excerpt.clone()).collect();
    let odds = reranker.judge(beginning(question, QUESTION_CHARACTERS), &excerpts)?;
    let lowest = odds.iter().copied().fold(f32::MAX, f32::min);
    let votes: Vec<f32> = odds.iter().map(|odds| WEIGHT * (odds - lowest)).collect();
    let mean = votes.iter().sum::<f32>() / votes.len() as f32;
    for (it, vote) in read.iter_mut().zip(votes) {
        // It cannot tell one fragment of a stretch from the next.
        let fragment = it.hit.scored.fragment;
        it.hit.parts[Signal::Reranker] = (1.0 - fragment) * vote + fragment * mean;
    }
    unread.iter_mut().for_each(|it| it.hit.parts[Signal::Reranker] = mean);
    Ok(())
}
