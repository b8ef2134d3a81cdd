//! Searching receipts, and opening one.

use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use stemma_graph::ledger::ReceiptScan;
use stemma_graph::receipt::{Receipt, ReceiptKind};
use stemma_graph::{Directory, Error, IdKind, Node, NodeKind, PrincipalId, Result, View};
use stemma_recall::Manifest;
use utoipa::{IntoParams, ToSchema};

use super::Audit;

const RECEIPTS_AT_ONCE: usize = 5_000;
const MOST_ITEMS: usize = 10_000;
/// Receipts are numbered as they are stored, which is this close to the order of their times, clocks included.
const DISORDER: TimeDelta = TimeDelta::hours(1);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Occasion {
    Read,
    Manifest,
    /// An agent's reply was posted to a room.
    Post,
    /// An auditor or admin looked past the readers.
    Audit,
}

impl From<ReceiptKind> for Occasion {
    fn from(kind: ReceiptKind) -> Self {
        match kind {
            ReceiptKind::Read => Self::Read,
            ReceiptKind::Manifest => Self::Manifest,
            ReceiptKind::Post => Self::Post,
            ReceiptKind::Audit => Self::Audit,
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ReceiptQuery {
    /// Someone who asked, or was in the room.
    pub person: Option<String>,
    pub agent: Option<String>,
    pub run: Option<String>,
    #[param(inline)]
    pub kind: Option<Occasion>,
    pub from: Option<DateTime<Utc>>,
    pub to: Option<DateTime<Utc>>,
    /// The `next` of the page before.
    pub cursor: Option<String>,
    /// 100 by default, 10,000 at most.
    pub limit: Option<usize>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ReceiptInfo {
    /// For a manifest, its own id.
    pub id: String,
    pub kind: Occasion,
    /// What was called, such as `recall`.
    pub operation: String,
    pub at: DateTime<Utc>,
    /// The id of the key that made the call.
    pub key: String,
    pub asker: Option<String>,
    pub agent: Option<String>,
    /// As it was named.
    pub room: Vec<String>,
    /// Everyone who was shown it.
    pub parties: Vec<String>,
    pub run: Option<String>,
    /// How many things it showed.
    pub items: usize,
}

impl ReceiptInfo {
    pub(super) fn of(view: &View, receipt: &Receipt) -> Self {
        let directory = view.directory();
        let name = |principal: PrincipalId| directory.get(principal).id.clone();
        Self {
            id: view.snapshot().receipt_id(receipt),
            kind: receipt.kind.into(),
            operation: receipt.operation.clone(),
            at: receipt.time(),
            key: receipt.key.clone(),
            asker: receipt.asker.map(name),
            agent: receipt.agent.map(name),
            room: directory.ids(receipt.room.iter().copied()),
            parties: directory.ids(receipt.parties.iter().copied()),
            run: receipt.run.clone(),
            items: receipt.nodes.len(),
        }
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ReceiptPage {
    /// Oldest first.
    pub receipts: Vec<ReceiptInfo>,
    pub next: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ShownItem {
    pub id: String,
    /// As lineage calls it.
    pub kind: String,
    /// Empty for a source, whose passages are items of their own.
    pub text: String,
    /// Revoked, deleted or edited away since.
    pub withdrawn: bool,
}

impl ShownItem {
    pub(super) fn of(node: Node<'_>) -> Self {
        Self {
            id: node.public_id(),
            kind: node.kind_name().into(),
            text: if node.kind() == NodeKind::Source { String::new() } else { node.text().into_owned() },
            withdrawn: node.is_revoked() || node.is_edited_away(),
        }
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ReceiptDetail {
    #[serde(flatten)]
    pub receipt: ReceiptInfo,
    /// The first 10,000 of the things that it showed.
    pub shown: Vec<ShownItem>,
    /// How many others have been erased.
    pub erased: usize,
    /// A manifest as it was served, less what has been erased.
    pub manifest: Option<Manifest>,
}

pub(super) fn party(directory: &Directory, field: &str, name: Option<&str>) -> Result<Option<PrincipalId>> {
    name.map(|name| directory.resolve(name).map_err(|error| error.at(field))).transpose()
}

impl Audit<'_> {
    /// The matching receipts with numbers above `after`, each with its number: more than `limit` of them unless there
    /// are no more. It shows no content.
    pub fn receipts(
        &self,
        query: &ReceiptQuery,
        after: Option<u64>,
        limit: usize,
    ) -> Result<impl Iterator<Item = (u64, ReceiptInfo)>> {
        let (snapshot, directory) = (self.view.snapshot(), self.view.directory());
        let parties =
            [party(directory, "person", query.person.as_deref())?, party(directory, "agent", query.agent.as_deref())?];
        let is_wanted = |receipt: &Receipt| {
            receipt.revision <= snapshot.revision()
                && parties.iter().flatten().all(|party| receipt.parties.contains(party))
                && query.kind.is_none_or(|kind| kind == receipt.kind.into())
                && query.from.is_none_or(|from| from <= receipt.time())
                && query.to.is_none_or(|to| receipt.time() <= to)
        };
        let scan = query.run.as_deref().map_or(ReceiptScan::All, ReceiptScan::OfRun);
        let mut after = after.map_or_else(|| query.from.map_or(Ok(0), |from| self.number_before(from)), Ok)?;
        let mut found = Vec::new();
        while found.len() <= limit {
            let page = self.store.receipts().scan(scan, after, RECEIPTS_AT_ONCE)?;
            let is_late = |first: &Receipt| query.to.is_some_and(|to| first.time() - to > DISORDER);
            let Some(last) = page.last().filter(|_| !page.first().is_some_and(is_late)) else { break };
            after = last.number;
            found.extend(page.into_iter().filter(is_wanted));
        }
        Ok(found.into_iter().map(|receipt| (receipt.number, ReceiptInfo::of(self.view, &receipt))))
    }

    /// A receipt or a manifest, with what it showed.
    pub fn receipt(&self, id: &str) -> Result<ReceiptDetail> {
        let view = self.view;
        let number = [IdKind::Receipt, IdKind::Manifest].into_iter().find_map(|kind| view.snapshot().number(kind, id));
        let found = number.map(|number| self.store.receipts().get(number)).transpose()?.flatten();
        let receipt = found.ok_or_else(|| Error::not_found("receipt", id))?;
        let kept = receipt.nodes.iter().filter_map(|&node| view.node(node));
        let is_manifest = receipt.kind == ReceiptKind::Manifest;
        Ok(ReceiptDetail {
            erased: receipt.nodes.len() - kept.clone().count(),
            shown: kept.take(MOST_ITEMS).map(ShownItem::of).collect(),
            manifest: is_manifest.then(|| (self.render_manifest)(&receipt)).transpose()?,
            receipt: ReceiptInfo::of(view, &receipt),
        })
    }

    /// A number up to which every receipt is from before `moment`, found by halving.
    fn number_before(&self, moment: DateTime<Utc>) -> Result<u64> {
        let (mut low, mut high) = (0, 1_u64 << 48);
        while low + 1 < high {
            let middle = low.midpoint(high);
            match self.store.receipts().scan(ReceiptScan::All, middle, 1)?.first() {
                Some(next) if moment - next.time() > DISORDER => low = middle,
                _ => high = middle,
            }
        }
        Ok(low)
    }
}
