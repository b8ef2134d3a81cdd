//! Admitting a read of a run, and paging its listings.

use serde::{Deserialize, Serialize};
use stemma_graph::ledger::ReceiptScan;
use stemma_graph::{Error, Result, Scope, Snapshot};
use stemma_runs::{
    ArtifactVersions, CardList, CardQuery, ContractVersion, DecisionReport, EventReport, Journal, ManifestQuery,
    RunManifests, RunReport, RunStatus, RunSummary, RunView, SecurityPolicy, StateQuery,
};
use utoipa::{IntoParams, ToSchema};

use super::check_unbound;
use crate::{Call, Operation, Paging, Service};

#[derive(Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct RunQuery {
    #[param(inline)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<RunStatus>,
    /// A run's id: the `next` of the page before.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<String>,
    /// 100 by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct RunPage {
    /// By id.
    pub runs: Vec<RunSummary>,
    pub next: Option<String>,
}

#[derive(Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct EventQuery {
    /// An `event_id`: only the events that came after it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<String>,
    /// 100 by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct EventPage {
    /// Oldest first, refused ones too.
    pub events: Vec<EventReport>,
    /// The `after` of the next page.
    pub next: Option<String>,
}

#[derive(Debug, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ContractQuery {
    /// Only the versions after this one.
    pub after: Option<u32>,
    /// 100 by default.
    pub limit: Option<usize>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct ContractPage {
    /// Oldest first.
    pub versions: Vec<ContractVersion>,
    /// The `after` of the next page.
    pub next: Option<u32>,
}

/// Who looks on, besides the reader.
#[derive(Clone, Copy, PartialEq)]
enum Onlookers {
    Nobody,
    TheRoom,
}

/// The first `limit` items, and the last one's key if more follow.
fn page<T, K>(limit: usize, mut items: impl Iterator<Item = T>, key: impl Fn(&T) -> K) -> (Vec<T>, Option<K>) {
    let page: Vec<T> = items.by_ref().take(limit).collect();
    let next = items.next().and(page.last()).map(key);
    (page, next)
}

impl Service {
    pub fn runs(&self, call: &Call, query: RunQuery) -> Result<RunPage> {
        call.caller.require(Scope::Read)?;
        check_unbound(call)?;
        let snapshot = self.store.snapshot()?;
        let (reader, limit) = (self.reader(call, &snapshot)?, Paging::new(&snapshot, None, query.limit)?.limit);
        let after = query.after.unwrap_or_default();
        let open = Journal::open_to(self.records(&snapshot), snapshot.directory(), &reader, &after, query.status);
        let listed = open.take(limit + 1).collect::<Result<Vec<_>>>()?;
        let (runs, next) = page(limit, listed.into_iter(), |run| run.id.to_string());
        Ok(RunPage { runs, next })
    }

    pub fn run_state(&self, call: &Call, id: &str, query: StateQuery) -> Result<RunReport> {
        self.look(call, id, Onlookers::Nobody, |run, snapshot| run.state(self.records(snapshot), &query))
    }

    pub fn run_events(&self, call: &Call, id: &str, query: EventQuery) -> Result<EventPage> {
        self.look(call, id, Onlookers::Nobody, |run, snapshot| {
            let after = query.after.as_deref();
            let later = run.entries_after(after).ok_or_else(|| Error::not_found("event", after.unwrap_or_default()))?;
            let limit = Paging::new(snapshot, None, query.limit)?.limit;
            let (entries, next) = page(limit, later, |entry| entry.id.clone());
            let events = entries.into_iter().filter_map(|entry| run.event(entry)).collect();
            Ok(EventPage { events, next })
        })
    }

    pub fn run_contracts(&self, call: &Call, id: &str, query: ContractQuery) -> Result<ContractPage> {
        self.look(call, id, Onlookers::Nobody, |run, snapshot| {
            let later = run.contracts_after(query.after.unwrap_or(0));
            let limit = Paging::new(snapshot, None, query.limit)?.limit;
            let (versions, next) = page(limit, later, |version| version.contract.version);
            Ok(ContractPage { versions, next })
        })
    }

    pub fn run_decision(&self, call: &Call, id: &str, decision: &str) -> Result<DecisionReport> {
        self.look(call, id, Onlookers::Nobody, |run, _| run.find_decision(decision))
    }

    pub fn run_artifact(&self, call: &Call, id: &str, name: &str) -> Result<ArtifactVersions> {
        self.look(call, id, Onlookers::Nobody, |run, _| run.find_artifact(name))
    }

    /// Cards are made to be posted, so they hold only what the whole room may see.
    pub fn run_cards(&self, call: &Call, id: &str, query: CardQuery) -> Result<CardList> {
        self.look(call, id, Onlookers::TheRoom, |run, _| Ok(run.cards(&query)))
    }

    pub fn run_manifests(&self, call: &Call, id: &str, query: ManifestQuery) -> Result<RunManifests> {
        call.caller.require(Scope::Read)?;
        let snapshot = self.store.snapshot()?;
        let reader = self.reader(call, &snapshot)?;
        let run = self.enter(&snapshot, call, &reader, "run_manifests", id)?;
        let paging = Paging::new(&snapshot, query.cursor.as_deref(), query.limit)?;
        let receipts = self.store.receipts().scan(ReceiptScan::OfRun(id), paging.after.unwrap_or(0), usize::MAX)?;
        let served_to = (!call.caller.has(Scope::Delegate)).then_some(&reader);
        let listed = stemma_runs::run_manifests(&snapshot, self.system_for_rules(), &run, served_to, &receipts, &query);
        let (manifests, next) = paging.take(&snapshot, listed);
        Ok(RunManifests { manifests, next })
    }

    /// Reads a run. What an agent reads of it, the run has been given. What a person reads there, it has not.
    fn look<T>(
        &self,
        call: &Call,
        id: &str,
        onlookers: Onlookers,
        read: impl FnOnce(RunView, &Snapshot) -> Result<T>,
    ) -> Result<T> {
        call.caller.require(Scope::Read)?;
        let (snapshot, mut call, name) = (self.store.snapshot()?, call.clone(), "read_run");
        if call.run()?.is_none() && self.reader(&call, &snapshot)?.agent().is_some() {
            call.who.run = Some(id.into());
        }
        let mut reader = self.admit(&snapshot, &call, Operation { name, writes: false })?.reader;
        let (run, directory) = (self.enter(&snapshot, &call, &reader, name, id)?, snapshot.directory());
        if onlookers == Onlookers::TheRoom {
            reader = run.join_room(reader, directory)?;
        }
        let security = SecurityPolicy::current(self.records(&snapshot))?;
        self.read_as(&call, name, &snapshot, &reader, |view| read(RunView::new(&run, &security, view), &snapshot))
    }
}
