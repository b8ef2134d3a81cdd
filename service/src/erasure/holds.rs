//! Legal holds, under which nothing is erased.

use chrono::{DateTime, Utc};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use stemma_graph::erasure::Targets;
use stemma_graph::{Error, NodeId, NodeKind, Result, Scope, View, check_id};
use utoipa::ToSchema;

use crate::oversight::Overseer;
use crate::revocations::Withdrawal;
use crate::{Caller, Service};

const HOLDS: &str = "hold/";
const MOST_ID_BYTES: usize = 200;

/// Names exactly one of `sources`, `collection` and `author`.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewHold {
    pub sources: Option<Vec<String>>,
    /// Every source that is in this collection, later arrivals too.
    pub collection: Option<String>,
    /// Every source by this principal, later arrivals too.
    pub author: Option<String>,
    #[serde(default)]
    pub reason: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Hold {
    pub id: String,
    pub reason: String,
    /// None if the root key placed it.
    pub by: Option<String>,
    pub at: DateTime<Utc>,
    pub collection: Option<String>,
    pub author: Option<String>,
    /// How many sources it covers.
    pub sources: usize,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct HoldList {
    pub holds: Vec<Hold>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    hold: Hold,
    /// What it covered when it was placed. Those stay covered when they move.
    nodes: Vec<NodeId>,
}

impl Stored {
    fn all(view: &View) -> Result<Vec<Self>> {
        view.snapshot().records().under(HOLDS, "").map(|(_, record)| record.value()).collect()
    }

    fn covered(&self, view: &View) -> Result<Vec<NodeId>> {
        let Hold { collection, author, .. } = self.hold.clone();
        let mut nodes = self.nodes.clone();
        if collection.is_some() || author.is_some() {
            nodes.extend(view.select(&Withdrawal { collection, author, ..Withdrawal::default() }.selector(view)?));
        }
        nodes.sort_unstable();
        nodes.dedup();
        Ok(nodes)
    }
}

impl Service {
    /// Places a hold, or replaces the one with this id.
    pub fn place_hold(&self, caller: &Caller, id: &str, new: NewHold) -> Result<Hold> {
        let NewHold { sources, collection, author, reason } = new;
        let selection = Withdrawal { sources, collection, author, reason, dry_run: false };
        self.store.write(|draft| {
            let view = self.oversee(caller, Overseer::Admin, draft)?;
            check_id("id", id, MOST_ID_BYTES)?;
            let (nodes, directory) = (view.select(&selection.selector(&view)?), view.directory());
            let name = |principal| directory.get(principal).id.clone();
            let hold = Hold {
                id: id.into(),
                reason: selection.reason.clone(),
                by: caller.principal.map(name),
                at: draft.now(),
                collection: selection.collection.clone(),
                author: selection.author.as_deref().and_then(|author| directory.find(author)).map(name),
                sources: nodes.len(),
            };
            drop(view);
            draft.put_record(&[HOLDS, id].concat(), &Stored { hold: hold.clone(), nodes }).map(|()| hold)
        })
    }

    pub fn release_hold(&self, caller: &Caller, id: &str) -> Result<()> {
        caller.require(Scope::Admin)?;
        let key = [HOLDS, id].concat();
        self.store.write(|draft| match draft.records().record(&key) {
            Some(_) => draft.remove_record(&key),
            None => Err(Error::not_found("hold", id)),
        })
    }

    pub fn holds(&self, caller: &Caller) -> Result<HoldList> {
        let snapshot = self.store.snapshot()?;
        let view = self.oversee(caller, Overseer::Admin, &snapshot)?;
        let counted = |stored: Stored| Ok(Hold { sources: stored.covered(&view)?.len(), ..stored.hold });
        Ok(HoldList { holds: Stored::all(&view)?.into_iter().map(counted).collect::<Result<_>>()? })
    }
}

/// The sources under any hold.
pub(super) fn held(view: &View) -> Result<Vec<NodeId>> {
    Ok(Stored::all(view)?.iter().map(|stored| stored.covered(view)).collect::<Result<Vec<_>>>()?.concat())
}

/// The nodes that may not be erased, each with the id of a hold: held sources, their passages, and all that those rest
/// on, since erasure would follow it down to them.
pub(super) fn protected(view: &View) -> Result<HashMap<NodeId, std::rc::Rc<str>>> {
    let mut protected = HashMap::default();
    for stored in Stored::all(view)? {
        let id: std::rc::Rc<str> = stored.hold.id.as_str().into();
        let sources = stored.covered(view)?.into_iter().filter_map(|node| view.node(node));
        let with_passages = sources.flat_map(|source| {
            source.dependents().map(|(node, _)| node).filter(|node| node.kind() == NodeKind::Passage).chain([source])
        });
        let mut open: Vec<_> = with_passages.collect();
        while let Some(node) = open.pop() {
            if protected.insert(node.id(), id.clone()).is_none() {
                open.extend(node.inputs().map(|(input, _)| input));
            }
        }
    }
    Ok(protected)
}

pub(super) fn check(view: &View, targets: &Targets) -> Result<()> {
    let protected = protected(view)?;
    let mut nodes = targets.nodes.iter().chain(targets.words.iter().map(|(source, _)| source));
    let Some((node, hold)) = nodes.find_map(|node| Some((view.node(*node)?, protected.get(node)?))) else {
        return Ok(());
    };
    let id = node.source_node().unwrap_or(node).public_id();
    Err(Error::Conflict(format!(
        "the legal hold `{hold}` covers `{id}` or a source that rests on it, so nothing was erased; \
         revoke it to hide it, or release the hold"
    )))
}
