//! Revoking sources, with a report of what that touches, and lifting a revocation.

use std::collections::BTreeSet;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use stemma_graph::ledger::ReceiptScan;
use stemma_graph::receipt::ReceiptKind;
use stemma_graph::revocation::Selector;
use stemma_graph::source::MOST_ID_BYTES;
use stemma_graph::{Draft, Error, IdKind, NodeId, NodeKind, Result, Scope, View};
use stemma_lineage::SourceCopy;
use utoipa::ToSchema;

use super::oversight::Overseer;
use super::{Caller, Service};

const MOST_SOURCES: usize = 100_000;
const MOST_COPIES: usize = 1_000;
const MOST_REASON_BYTES: usize = 4_096;

/// Names exactly one of `sources`, `collection` and `author`.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Withdrawal {
    pub sources: Option<Vec<String>>,
    /// Every source of this collection, later arrivals too.
    pub collection: Option<String>,
    /// Every source by this principal, later arrivals too.
    pub author: Option<String>,
    #[serde(default)]
    pub reason: String,
    /// Only report what it would touch.
    #[serde(default)]
    pub dry_run: bool,
}

pub(crate) fn check_reason(reason: &str) -> Result<()> {
    Error::check_limit("reason", reason.len(), MOST_REASON_BYTES, "bytes")
}

impl Withdrawal {
    pub(crate) fn selector(&self, view: &View) -> Result<Selector> {
        check_reason(&self.reason)?;
        match (&self.sources, &self.collection, &self.author) {
            (Some(ids), None, None) => {
                Error::check_limit("sources", ids.len(), MOST_SOURCES, "entries")?;
                let standing = ids.iter().filter(|id| !view.snapshot().is_erased(id));
                let node =
                    |id: &String| view.source(id).map(|node| node.id()).ok_or_else(|| Error::not_found("source", id));
                Ok(Selector::Sources(standing.map(node).collect::<Result<BTreeSet<_>>>()?.into_iter().collect()))
            }
            (None, Some(name), None) => {
                Error::check_limit("collection", name.len(), MOST_ID_BYTES, "bytes")?;
                Ok(Selector::Collection(name.clone()))
            }
            (None, None, Some(author)) => {
                Ok(Selector::Author(view.directory().resolve(author).map_err(|error| error.at("author"))?))
            }
            _ => Err(Error::Invalid("name exactly one of `sources`, `collection` and `author`".into())),
        }
    }
}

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

impl Service {
    pub fn revoke(&self, caller: &Caller, withdrawal: Withdrawal) -> Result<Impact> {
        let snapshot = self.store.snapshot()?;
        let selector = withdrawal.selector(&self.oversee(caller, Overseer::Admin, &snapshot)?)?;
        let revoke = |draft: &mut Draft| -> Result<_> {
            Ok((draft.revoke(selector.clone(), &withdrawal.reason, caller.principal)?, draft.just_revoked()))
        };
        let revoked = (!withdrawal.dry_run).then(|| self.store.write(revoke)).transpose()?;
        if revoked.is_some() {
            self.keep_withdrawals();
        }
        let snapshot = self.store.snapshot()?;
        let view = self.oversee(caller, Overseer::Admin, &snapshot)?;
        let Some((id, below)) = revoked else { return self.impact(&view, &view.select(&selector), true) };
        Ok(Impact { id: Some(id), ..self.impact_on(&view, &view.select(&selector), &below)? })
    }

    pub fn lift(&self, caller: &Caller, id: &str) -> Result<()> {
        caller.require(Scope::Admin)?;
        self.store.write(|draft| draft.lift(id))?;
        self.keep_withdrawals();
        Ok(())
    }

    pub fn revocations(&self, caller: &Caller) -> Result<RevocationList> {
        let snapshot = self.store.snapshot()?;
        let view = self.oversee(caller, Overseer::Admin, &snapshot)?;
        let name = |principal| view.directory().get(principal).id.clone();
        let revocations = view.revocations().map(|revocation| {
            let sources: BTreeSet<NodeId> = revocation.sources().filter(|&node| view.node(node).is_some()).collect();
            let (collection, author) = match &*revocation.selector {
                Selector::Sources(_) => (None, None),
                Selector::Collection(collection) => (Some(collection.clone()), None),
                Selector::Author(author) => (None, Some(name(*author))),
            };
            RevocationInfo {
                id: snapshot.mint(IdKind::Revocation, revocation.number),
                reason: revocation.reason.to_string(),
                by: revocation.by.map(name),
                at: revocation.at,
                collection,
                author,
                sources: sources.iter().take(100).filter_map(|&node| Some(view.node(node)?.public_id())).collect(),
                source_count: sources.len(),
            }
        });
        Ok(RevocationList { revocations: revocations.collect() })
    }

    /// Looking for copies reads every source, so only a dry run does it.
    pub(crate) fn impact(&self, view: &View, roots: &[NodeId], dry_run: bool) -> Result<Impact> {
        let below = view.descendants(roots);
        let mut copies = if dry_run { stemma_lineage::copies(view, roots, &below) } else { Vec::new() };
        copies.truncate(MOST_COPIES);
        Ok(Impact { copies, ..self.impact_on(view, roots, &below)? })
    }

    fn impact_on(&self, view: &View, roots: &[NodeId], below: &[NodeId]) -> Result<Impact> {
        let receipts = self.store.receipts().scan(ReceiptScan::Showing(below), 0, usize::MAX)?;
        let manifests = receipts.iter().filter(|receipt| receipt.kind == ReceiptKind::Manifest);
        let runs: BTreeSet<&String> = receipts.iter().filter_map(|receipt| receipt.run.as_ref()).collect();
        let people: BTreeSet<_> = receipts.iter().flat_map(|receipt| &receipt.parties).copied().collect();
        Ok(Impact {
            id: None,
            sources: roots.iter().filter_map(|&id| view.node(id)).filter(|n| n.kind() == NodeKind::Source).count(),
            memories: view.count_memories(below),
            manifests: manifests.map(|manifest| manifest.id(view.snapshot())).collect(),
            runs: runs.into_iter().cloned().collect(),
            people: view.directory().ids(people),
            copies: Vec::new(),
        })
    }
}
