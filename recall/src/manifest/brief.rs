//! What a run, and its agent's instructions, bring to a manifest.

use stemma_graph::NodeId;

/// Holds only what the manifest's reader may see. Everything down to `instructions` is never dropped.
#[derive(Debug, Clone, Default)]
pub struct RunBrief {
    pub goal: Option<String>,
    pub scopes: Vec<String>,
    pub constraints: Vec<String>,
    pub allowed_actions: Vec<String>,
    pub forbidden_actions: Vec<String>,
    pub instructions: Vec<BriefItem>,
    pub pending_decisions: Vec<BriefItem>,
    pub hypotheses: Vec<Hypothesis>,
    pub artifacts: Vec<BriefItem>,
    /// The only collections that the agent is grounded on.
    pub collections: Option<Vec<String>>,
}

#[derive(Debug, Clone)]
pub struct BriefItem {
    /// As the prompt words it.
    pub text: String,
    /// As the manifest's JSON lists it.
    pub detail: serde_json::Value,
    /// The note or source that holds its words, which whatever is written from the manifest then rests on.
    pub node: Option<NodeId>,
}

/// A guess that was made in the run.
#[derive(Debug, Clone)]
pub struct Hypothesis {
    /// A note.
    pub node: NodeId,
    pub speaker: String,
}
