//! What lineage says of each node.

use serde::{Deserialize, Serialize};
use stemma_graph::{Node, NodeKind, PrincipalId, Records, Result, Status, Time};
use stemma_knowledge::When;
use stemma_knowledge::prelude::*;
use utoipa::ToSchema;

use super::walk::{Vertex, Walk};
use crate::Activity;

/// A whole passage, and the start of anything longer.
const MOST_TEXT_BYTES: usize = 1_000;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct LineageNode {
    /// A source's own id, `run:` and a run's id, or else the minted one.
    pub id: String,
    /// `source`, `passage`, `fact`, `verdict`, `summary`, `pattern`, `manifest`, `run`, `dataset`, `job`, or a kind of
    /// thing that runs write, such as `artifact`.
    pub kind: String,
    /// How many steps it is from the root.
    pub depth: usize,
    /// Its words, 1,000 bytes at most; of a source, its title.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// Its author, speaker or verifier; of a manifest, its asker.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, format = DateTime)]
    pub occurred_at: Option<Time>,
    /// Facts only.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<Status>,
    /// Superseded, refuted, or replaced by a later result of consolidation.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub archived: bool,
    /// Revoked, deleted or edited away. Only an audit shows such nodes.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub withdrawn: bool,
    /// A source's present version.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub activity: Option<Activity>,
}

impl Walk<'_> {
    pub(super) fn describe(&self, vertex: Vertex<'_>, depth: usize, records: &Records) -> Result<LineageNode> {
        let name = |principal: PrincipalId| self.view.directory().get(principal).id.clone();
        let bare = LineageNode { id: self.id(vertex), kind: vertex.kind().into(), depth, ..LineageNode::default() };
        Ok(match vertex {
            Vertex::Run(_) => bare,
            Vertex::Manifest(number) => match self.receipts.get(number)? {
                Some(read) => LineageNode { by: read.asker.map(name), occurred_at: Some(read.at.0), ..bare },
                None => bare,
            },
            Vertex::Node(node) => {
                let standing = node.standing(When::default());
                LineageNode {
                    text: words(node),
                    by: node.speaker().map(name),
                    occurred_at: Some(node.occurred_at()),
                    status: standing.map(|standing| standing.status),
                    archived: node.is_retired() || standing.is_some_and(|standing| standing.archived),
                    withdrawn: node.is_revoked() || node.is_edited_away(),
                    version: node.source().filter(|_| node.kind() == NodeKind::Source).map(|source| source.version),
                    activity: Activity::of(node, records),
                    ..bare
                }
            }
        })
    }
}

fn words(node: Node<'_>) -> Option<String> {
    if node.kind() == NodeKind::Source {
        return node.title().map(Into::into);
    }
    if let Some(verdict) = node.verdict() {
        return Some(if verdict.confirms { "confirmed" } else { "refuted" }.into());
    }
    let text = node.text();
    Some(text[..text.floor_char_boundary(MOST_TEXT_BYTES)].into())
}
