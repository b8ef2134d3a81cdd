//! A summary made at read time from all that one reader sees. In mail nearly every thread has its own audience, so
//! no stored summary can span them.

use serde::{Deserialize, Serialize};
use stemma_graph::digest::Month;
use stemma_graph::{Node, View};
use stemma_knowledge::prelude::*;
use stemma_knowledge::{Memory, When};
use stemma_text::language::words;
use utoipa::ToSchema;

use super::{Line, summary};
use crate::facts::extracted;

/// What a summary is of.
#[derive(Clone, Copy, Debug)]
pub enum Subject<'a> {
    /// An entity, by its id.
    Entity(&'a str),
    Collection(&'a str),
}

/// A summary that is not stored, and so has no id. Cite its facts.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Assembled {
    /// A title, and a line for each fact. Footnote `[^1]` is the first of `facts`.
    pub text: String,
    pub facts: Vec<Memory>,
    /// How many current facts they were chosen from.
    pub considered: usize,
}

/// Leaves out what is superseded or refuted for this reader, and marks what is disputed.
pub fn assemble(view: &View, subject: Subject, month: Month) -> Assembled {
    let now = When::default();
    let (Subject::Entity(title) | Subject::Collection(title)) = subject;
    let in_scope = |source: &Node| {
        Month::of(source.occurred_at()) == month
            && (matches!(subject, Subject::Entity(_)) || source.collection() == Some(title))
    };
    let about = |fact: Node| matches!(subject, Subject::Collection(_)) || fact.entities().iter().any(|id| id == title);
    let (facts, considered) = view.weigh(|| {
        let facts = view.sources().filter(in_scope).flat_map(Node::passages).flat_map(extracted);
        let current =
            facts.filter(|&(node, _)| about(node) && node.standing(now).is_some_and(|standing| !standing.archived));
        let mut lines: Vec<Line> = current.map(|(node, _)| Line::of_fact(node, &words(&node.text()))).collect();
        lines.sort_unstable();
        (summary::best(&lines, |id| view.node(id)).0, lines.len())
    });
    Assembled {
        text: summary::text_with(title, month, &facts, |fact| fact.standing(now).map(|standing| standing.status)),
        facts: facts.iter().filter_map(|fact| fact.memory(now)).collect(),
        considered,
    }
}
