//! What made a node, and which version of Stemma was running then.

use serde::{Deserialize, Serialize};
use stemma_graph::fact::Origin;
use stemma_graph::{Draft, Node, NodeKind, Records, Result};
use utoipa::ToSchema;

/// One record for each upgrade, under the revision from which it holds.
const VERSIONS: &str = "lineage/version/";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ActivityKind {
    /// A source was cut into passages.
    Cutting,
    Extraction,
    /// A summary or a pattern was drawn up.
    Consolidation,
    /// A person, an agent or a connector wrote it.
    Writing,
}

impl ActivityKind {
    /// `None` for a source, which comes from outside.
    pub(crate) fn of(node: Node<'_>) -> Option<Self> {
        match node.kind() {
            NodeKind::Source => node.run().map(|_| Self::Writing),
            NodeKind::Passage => Some(Self::Cutting),
            NodeKind::Digest => Some(Self::Consolidation),
            _ if node.fact().is_some_and(|fact| fact.is_extracted()) => Some(Self::Extraction),
            _ => Some(Self::Writing),
        }
    }

    pub fn name(self) -> &'static str {
        ["cutting", "extraction", "consolidation", "writing"][self as usize]
    }
}

/// What derived a node from its inputs.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Activity {
    pub kind: ActivityKind,
    /// The language model that extracted a fact. Without it, the built-in extractor did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// The version of Stemma that was running.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// The run in which it was written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<String>,
}

impl Activity {
    pub(crate) fn of(node: Node<'_>, records: &Records) -> Option<Self> {
        Some(Self {
            kind: ActivityKind::of(node)?,
            model: model_of(node).map(Into::into),
            version: version_at(records, node.view().snapshot().revision_of(node.id())),
            run: node.run().map(Into::into),
        })
    }
}

pub(crate) fn model_of(node: Node<'_>) -> Option<&str> {
    if let Origin::Extracted { by, .. } = &node.fact()?.origin { by.as_deref() } else { None }
}

fn version_at(records: &Records, revision: u64) -> Option<String> {
    let upgrades = records.under(VERSIONS, "").map(|(_, record)| record);
    upgrades.take_while(|record| record.revision <= revision).last()?.value().ok()
}

/// Notes that this version writes from now on, unless it was the last one to.
pub fn note_version(draft: &mut Draft<'_>) -> Result<()> {
    let (version, revision) = (env!("CARGO_PKG_VERSION"), draft.revision());
    if version_at(draft.records(), revision).as_deref() == Some(version) {
        return Ok(());
    }
    draft.put_record(&format!("{VERSIONS}{revision:020}"), &version)
}
