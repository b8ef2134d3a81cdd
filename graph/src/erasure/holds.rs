//! Legal holds, under which nothing is erased.

use chrono::{DateTime, Utc};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Targets;
use crate::revocation::Withdrawal;
use crate::{Draft, Error, NodeId, NodeKind, PrincipalId, Result, Unfiltered, check_id};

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
    fn all(view: &Unfiltered) -> Result<Vec<Self>> {
        view.records().under(HOLDS, "").map(|(_, record)| record.value()).collect()
    }

    fn covered(&self, view: &Unfiltered) -> Result<Vec<NodeId>> {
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

impl Draft<'_> {
    /// Places a hold, or replaces the one with this id.
    pub fn place_hold(&mut self, id: &str, new: NewHold, by: Option<PrincipalId>) -> Result<Hold> {
        check_id("id", id, MOST_ID_BYTES)?;
        let NewHold { sources, collection, author, reason } = new;
        let (selection, view) = (Withdrawal { sources, collection, author, reason, dry_run: false }, self.everything());
        let (nodes, directory) = (view.select(&selection.selector(&view)?), view.directory());
        let name = |principal| directory.get(principal).id.clone();
        let hold = Hold {
            id: id.into(),
            reason: selection.reason,
            by: by.map(name),
            at: self.now(),
            collection: selection.collection,
            author: selection.author.and_then(|author| directory.find(&author)).map(name),
            sources: nodes.len(),
        };
        drop(view);
        self.put_record(&[HOLDS, id].concat(), &Stored { hold: hold.clone(), nodes }).map(|()| hold)
    }

    pub fn release_hold(&mut self, id: &str) -> Result<()> {
        let key = [HOLDS, id].concat();
        self.records.record(&key).ok_or_else(|| Error::not_found("hold", id))?;
        self.remove_record(&key)
    }
}

impl HoldList {
    pub fn of(view: &Unfiltered) -> Result<Self> {
        let counted = |stored: Stored| Ok(Hold { sources: stored.covered(view)?.len(), ..stored.hold });
        Ok(Self { holds: Stored::all(view)?.into_iter().map(counted).collect::<Result<_>>()? })
    }
}

/// The sources under any hold.
pub(super) fn held(view: &Unfiltered) -> Result<Vec<NodeId>> {
    Ok(Stored::all(view)?.iter().map(|stored| stored.covered(view)).collect::<Result<Vec<_>>>()?.concat())
}

/// The nodes that may not be erased, each with the id of a hold: held sources, their passages, and all that those rest
/// on, since erasure would follow it down to them.
pub(super) fn protected(view: &Unfiltered) -> Result<HashMap<NodeId, std::rc::Rc<str>>> {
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

pub(super) fn check(view: &Unfiltered, targets: &Targets) -> Result<()> {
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
