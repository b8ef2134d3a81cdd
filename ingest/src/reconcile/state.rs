//! What is kept of imports. No erasure reaches a record, so these hold hashes, numbers and times, and never a name.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use stemma_graph::revocation::Obstacle;
use stemma_graph::{NodeId, Records, Result, Snapshot, Unfiltered};

use crate::protocol::{Likeness, Mark, Origin};

pub(super) const IMPORTS: &str = "import/run/";
const UNITS: &str = "import/unit/";

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct ImportRecord {
    pub origin: Origin,
    pub started_at: DateTime<Utc>,
    pub finished_at: Option<DateTime<Utc>>,
    pub failures: u64,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct UnitRecord {
    pub fingerprint: Option<Mark>,
    /// Whether the store left some of it out, so that it must be offered again.
    pub unsettled: bool,
    pub file: Option<Mark>,
    pub sources: Vec<NodeId>,
    /// Sources that it once gave, which a complete sync deletes unless another unit gives them now.
    pub former: Vec<NodeId>,
    /// How many of `sources` were deleted when it was read. If more are now, it is read again.
    pub deleted: usize,
    pub likeness: Option<Likeness>,
    /// The withdrawn source whose file this is, which is why it has none of its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moved_from: Option<NodeId>,
    /// Whether its file has turned up in another place.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_moved: bool,
}

pub(super) fn import_key(import: Mark) -> String {
    format!("{IMPORTS}{import}")
}

pub(super) fn unit_key(import: Mark, unit: Mark) -> String {
    format!("{UNITS}{import}/{unit}")
}

/// The key of a record about something whose name must not be kept.
pub(super) fn hashed_key(snapshot: &Snapshot, kind: &str, name: &str) -> String {
    format!("import/{kind}/{}", Mark::from_hash(snapshot.fingerprint(format!("import {kind} {name}").as_bytes())))
}

pub(super) fn under<'s, T: serde::de::DeserializeOwned>(
    records: &'s Records,
    prefix: &str,
) -> impl Iterator<Item = Result<(Mark, T)>> + use<'s, T> {
    records
        .under(prefix, "")
        .filter_map(|(key, record)| Some((Mark::try_from(key.to_owned()).ok()?, record)))
        .map(|(key, record)| Ok((key, record.value()?)))
}

pub(super) fn units(records: &Records, import: Mark) -> impl Iterator<Item = Result<(Mark, UnitRecord)>> {
    under(records, &format!("{UNITS}{import}/"))
}

pub(super) fn count_deleted(view: &Unfiltered, sources: &[NodeId]) -> usize {
    sources.iter().filter_map(|&node| view.node(node)).filter(|node| node.is_deleted()).count()
}

/// Whether an admin has revoked or erased a source, as opposed to its having been deleted upstream.
pub(super) fn is_withdrawn(view: &Unfiltered, source: NodeId) -> bool {
    let Some(node) = view.node(source) else { return true };
    let is_struck = || view.obstacles(node, &[]).iter().any(|obstacle| matches!(obstacle, Obstacle::Revoked(..)));
    node.is_revoked() && (!node.is_deleted() || is_struck())
}
