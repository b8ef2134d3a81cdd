//! Who and what was shown a source, or anything that rests on it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use stemma_graph::receipt::{Receipt, ReceiptKind};
use stemma_graph::{Error, IdKind, Node, NodeId, PrincipalId, PrincipalKind, Result, Unfiltered, View};
use utoipa::{IntoParams, ToSchema};

use super::{Audit, ReceiptInfo};

const MOST_RECEIPTS: usize = 1_000;

/// Names sources, or one revocation.
#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ExposureQuery {
    /// Repeat it for more.
    #[serde(default)]
    #[param(required = false)]
    pub source: Vec<String>,
    /// One in force, for all the sources that it covers.
    pub revocation: Option<String>,
}

/// The occasions of one kind.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct Showings {
    pub count: usize,
    /// Every user and agent that was there.
    pub parties: BTreeSet<String>,
    pub runs: BTreeSet<String>,
    /// The first 1,000.
    pub receipts: Vec<ReceiptInfo>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct Exposure {
    /// Manifests, and reads for an agent.
    pub given_to_models: Showings,
    /// Agents' replies that rest on it.
    pub posted_to_rooms: Showings,
    pub read_by_people: Showings,
    /// Looks by auditors and admins.
    pub audited: Showings,
    /// Those who are among the readers of any of its versions, by today's groups, and are in none of the above.
    pub merely_allowed: Vec<String>,
}

impl Exposure {
    fn note(&mut self, view: &View, receipt: &Receipt) {
        let is_agent = |asker| view.directory().get(asker).kind == PrincipalKind::Agent;
        let showings = match receipt.kind {
            ReceiptKind::Post => &mut self.posted_to_rooms,
            ReceiptKind::Audit => &mut self.audited,
            ReceiptKind::Read
                if receipt.agent.is_none() && receipt.run.is_none() && !receipt.asker.is_some_and(is_agent) =>
            {
                &mut self.read_by_people
            }
            ReceiptKind::Read | ReceiptKind::Manifest => &mut self.given_to_models,
        };
        let info = ReceiptInfo::of(view, receipt);
        showings.count += 1;
        showings.parties.extend(info.parties.iter().cloned());
        showings.runs.extend(info.run.clone());
        showings.receipts.extend((showings.count <= MOST_RECEIPTS).then_some(info));
    }
}

impl ExposureQuery {
    fn sources<'v>(&self, view: &'v Unfiltered) -> Result<Vec<Node<'v>>> {
        match (self.source.as_slice(), &self.revocation) {
            ([], Some(id)) => {
                let number = view.snapshot().number(IdKind::Revocation, id);
                let revocation = view.revocations().find(|revocation| Some(revocation.number) == number);
                let revocation = revocation.ok_or_else(|| Error::not_found("revocation in force with the id", id))?;
                Ok(revocation.sources().filter_map(|source| view.node(source)).collect())
            }
            (ids @ [_, ..], None) => {
                ids.iter().map(|id| view.source(id).ok_or_else(|| Error::not_found("source", id))).collect()
            }
            _ => Err(Error::Invalid("name either `source` or `revocation`".into())),
        }
    }
}

impl Audit<'_> {
    /// It shows no content.
    pub fn exposure(&self, query: &ExposureQuery) -> Result<Exposure> {
        let (view, system) = (self.view, self.system);
        let sources = query.sources(view)?;
        let below = view.descendants(&sources.iter().map(|source| source.id()).collect::<Vec<NodeId>>());
        let (mut exposure, mut shown) = (Exposure::default(), BTreeSet::new());
        // Only some receipts are indexed by node.
        self.store.receipts().walk(|receipt| {
            let is_known = receipt.revision <= view.snapshot().revision();
            if is_known && receipt.nodes.iter().any(|node| below.binary_search(node).is_ok()) {
                exposure.note(view, &receipt);
                shown.extend(receipt.parties);
            }
            Ok::<_, Error>(())
        })?;
        let mut readers: BTreeSet<PrincipalId> = sources.iter().filter_map(|s| s.readers()).flatten().collect();
        for source in sources.iter().filter(|node| node.source().is_some_and(|source| source.version > 1)) {
            readers.extend(self.store.versions(system, *source)?.into_iter().flat_map(|(_, stored)| stored.readers));
        }
        let allowed = view.directory().expand(&Vec::from_iter(readers));
        exposure.merely_allowed = view.directory().ids(allowed.into_iter().filter(|party| !shown.contains(party)));
        Ok(exposure)
    }
}
