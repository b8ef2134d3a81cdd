//! Manifests: what is valid now for one reader, within a budget of tokens.

mod brief;
mod pack;
mod prompt;
mod tokens;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use stemma_graph::{Node, NodeId, Status, View, Wordless};
use stemma_knowledge::prelude::*;
use stemma_knowledge::{Memory, MemoryKind, When};
use utoipa::ToSchema;

use crate::Effort;

pub use self::brief::{BriefItem, Hypothesis, RunBrief};
pub use self::tokens::count_tokens;

/// What a manifest should be about, and how large it may be. Name a query, a run or both.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewManifest {
    /// What the model is about to be asked. The default is the run's goal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub query: Option<String>,
    /// The most tokens that `prompt` may have, as `o200k_base` counts them. The default is 2,000.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_tokens: Option<usize>,
    /// The run whose contract and state it carries. The run's agent and room join the reader.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<String>,
    /// Only memories that quote a source in one of these collections.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub collections: Option<Vec<String>>,
    /// Only memories about one of these entities.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub entities: Option<Vec<String>>,
    /// The moment from which "last week" is counted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub now: Option<DateTime<Utc>>,
    #[serde(default)]
    pub effort: Effort,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct Manifest {
    /// Name it in `derived_from.manifests` of whatever is written from it.
    pub id: String,
    pub goal: Option<String>,
    pub scopes: Vec<String>,
    pub constraints: Vec<String>,
    pub allowed_actions: Vec<String>,
    pub forbidden_actions: Vec<String>,
    /// The approved instructions of the agent.
    pub instructions: Vec<Value>,
    pub artifacts: Vec<Value>,
    pub pending_decisions: Vec<Value>,
    pub verified_facts: Vec<Memory>,
    /// What someone has stated, and what is disputed.
    pub claims: Vec<Memory>,
    /// Guesses, from conversation and from the run.
    pub current_hypotheses: Vec<Memory>,
    /// Passages, summaries and patterns.
    pub evidence: Vec<Memory>,
    /// All of it, rendered for a model. Quoted text is fenced as untrusted data.
    pub prompt: String,
    /// The length of `prompt`.
    pub tokens: usize,
    /// Whether something that it held has since been withdrawn from this reader, and is left out.
    pub stale: bool,
}

/// All that is stored of a manifest: which items it holds, and never their words.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Layout {
    memories: Vec<Item>,
    /// The run's decisions and artifacts that fitted.
    #[serde(default)]
    run_items: Vec<ItemKey>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Item {
    node: NodeId,
    /// A run's hypothesis has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    score: Option<f64>,
    /// As it was served, for audit. A reader gets the status that follows from what they still see.
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<Status>,
}

/// An item of a run is known by its node, or else by its place among those that have none.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum ItemKey {
    Decision(NodeId),
    Artifact(NodeId),
    Place(usize),
}

impl RunBrief {
    /// The items that are skipped when they do not fit.
    fn optional_items(&self) -> impl Iterator<Item = (ItemKey, &BriefItem)> {
        let mut places = 0..;
        let decisions = self.pending_decisions.iter().map(|item| (item.node.map(ItemKey::Decision), item));
        let artifacts = self.artifacts.iter().map(|item| (item.node.map(ItemKey::Artifact), item));
        let keyed = move |(key, item): (Option<ItemKey>, _)| {
            (key.unwrap_or_else(|| ItemKey::Place(places.next().unwrap_or(0))), item)
        };
        decisions.chain(artifacts).map(keyed)
    }

    fn memory_of(&self, node: Node<'_>, when: When) -> Option<Memory> {
        let Some(hypothesis) = self.hypotheses.iter().find(|hypothesis| hypothesis.node == node.id()) else {
            return node.memory(when);
        };
        let (sources, source_count) = node.listed_sources();
        Some(Memory {
            id: node.public_id(),
            kind: MemoryKind::Fact,
            text: node.text().into_owned(),
            status: Some(Status::Speculative),
            speaker: Some(hypothesis.speaker.clone()),
            qualifier: None,
            occurred_at: node.occurred_at(),
            entities: Vec::new(),
            source_count,
            sources,
            citations: node.citations(),
            archived: false,
            score: None,
        })
    }
}

impl Wordless for Layout {}

/// A brief offers more than fits. [`Layout::render`] reads the node of each item that it takes.
impl Wordless for RunBrief {}

impl Layout {
    /// The manifest, less what `view` no longer sees, with its facts as they stood at `known_at`. It has no id yet.
    pub fn render(&self, view: &View, brief: &RunBrief, known_at: Option<DateTime<Utc>>) -> Manifest {
        let mut fitted = brief.optional_items().map(|(key, _)| self.run_items.contains(&key));
        let mut brief = brief.clone();
        brief.pending_decisions.retain(|_| fitted.next() == Some(true));
        brief.artifacts.retain(|_| fitted.next() == Some(true));
        let details = |items: &[BriefItem]| {
            items.iter().filter_map(|item| view.reach(item.node?)).for_each(|node| drop(node.text()));
            items.iter().map(|item| item.detail.clone()).collect()
        };
        let mut manifest = Manifest {
            instructions: details(&brief.instructions),
            artifacts: details(&brief.artifacts),
            pending_decisions: details(&brief.pending_decisions),
            ..Manifest::default()
        };
        for &Item { node, score, status } in &self.memories {
            let memory = view.reach(node).and_then(|node| brief.memory_of(node, When { as_of: None, known_at }));
            let Some(mut memory) = memory else { continue };
            if view.reader().is_none() {
                (memory.status, memory.archived) = (status, false);
            }
            let section = match memory.status {
                Some(Status::Verified) => &mut manifest.verified_facts,
                Some(Status::Speculative) => &mut manifest.current_hypotheses,
                Some(Status::Stated | Status::Disputed | Status::Refuted) => &mut manifest.claims,
                None => &mut manifest.evidence,
            };
            section.push(Memory { score, ..memory });
        }
        let prompt = prompt::render(&manifest, &brief, view.directory());
        let RunBrief { goal, scopes, constraints, allowed_actions, forbidden_actions, .. } = brief;
        Manifest {
            goal,
            scopes,
            constraints,
            allowed_actions,
            forbidden_actions,
            tokens: count_tokens(&prompt),
            prompt,
            ..manifest
        }
    }
}
