//! What a withdrawal touches, and the revocations in force, as an admin is told them.

use std::collections::BTreeSet;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Selector;
use super::copies::{SourceCopy, copies};
use crate::ledger::ReceiptScan;
use crate::receipt::{ReceiptKind, Receipts};
use crate::{IdKind, NodeId, NodeKind, Result, Unfiltered};

const MOST_COPIES: usize = 1_000;

/// What a withdrawal touches.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Impact {
    /// None in a dry run.
    pub id: Option<String>,
    /// How many sources it selects.
    pub sources: usize,
    /// How many memories rest on them, passages included.
    pub memories: usize,
    /// The manifests that held any of that.
    pub manifests: Vec<String>,
    /// The runs that were given any of that.
    pub runs: Vec<String>,
    /// The users and agents to whom those manifests and runs showed it.
    pub people: Vec<String>,
    /// In a dry run, other sources that repeat their words and would stay: the closest first, 1,000 at most.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub copies: Vec<SourceCopy>,
}

impl Impact {
    /// Looking for copies reads every source, so only a dry run asks for them.
    pub fn of(view: &Unfiltered, receipts: &Receipts, roots: &[NodeId], with_copies: bool) -> Result<Self> {
        let below = view.descendants(roots);
        let mut copies = if with_copies { copies(view, roots, &below) } else { Vec::new() };
        copies.truncate(MOST_COPIES);
        Ok(Self { copies, ..Self::on(view, receipts, roots, &below)? })
    }

    /// `below` is `roots` and all that rests on them. No copies are sought.
    pub fn on(view: &Unfiltered, receipts: &Receipts, roots: &[NodeId], below: &[NodeId]) -> Result<Self> {
        let receipts = receipts.scan(ReceiptScan::Showing(below), 0, usize::MAX)?;
        let manifests = receipts.iter().filter(|receipt| receipt.kind == ReceiptKind::Manifest);
        let runs: BTreeSet<&String> = receipts.iter().filter_map(|receipt| receipt.run.as_ref()).collect();
        let people: BTreeSet<_> = receipts.iter().flat_map(|receipt| &receipt.parties).copied().collect();
        Ok(Self {
            id: None,
            sources: roots.iter().filter_map(|&id| view.node(id)).filter(|n| n.kind() == NodeKind::Source).count(),
            memories: view.count_memories(below),
            manifests: manifests.map(|manifest| view.snapshot().receipt_id(manifest)).collect(),
            runs: runs.into_iter().cloned().collect(),
            people: view.directory().ids(people),
            copies: Vec::new(),
        })
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct RevocationInfo {
    pub id: String,
    pub reason: String,
    /// None if the root key made it.
    pub by: Option<String>,
    pub at: DateTime<Utc>,
    pub collection: Option<String>,
    pub author: Option<String>,
    /// The first 100 of the sources that it covers.
    pub sources: Vec<String>,
    pub source_count: usize,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct RevocationList {
    /// Those in force, oldest first.
    pub revocations: Vec<RevocationInfo>,
}

impl RevocationList {
    pub fn of(view: &Unfiltered) -> Self {
        let name = |principal| view.directory().get(principal).id.clone();
        let revocations = view.revocations().map(|revocation| {
            let sources: BTreeSet<NodeId> = revocation.sources().filter(|&node| view.node(node).is_some()).collect();
            let (collection, author) = match &*revocation.selector {
                Selector::Sources(_) => (None, None),
                Selector::Collection(collection) => (Some(collection.clone()), None),
                Selector::Author(author) => (None, Some(name(*author))),
            };
            RevocationInfo {
                id: view.snapshot().mint(IdKind::Revocation, revocation.number),
                reason: revocation.reason.to_string(),
                by: revocation.by.map(name),
                at: revocation.at,
                collection,
                author,
                sources: sources.iter().take(100).filter_map(|&node| Some(view.node(node)?.public_id())).collect(),
                source_count: sources.len(),
            }
        });
        Self { revocations: revocations.collect() }
    }
}
