//! Reading runs: the state, the log, the contract's versions and the cards.

use serde::{Deserialize, Serialize};
use stemma_graph::receipt::ReceiptKind;
use stemma_graph::{Error, Result, Scope, View};
use stemma_runs::{
    ArtifactReport, Card, ContractVersion, DecisionReport, EventReport, Journal, Outlook, Run, RunReport, RunStatus,
    RunSummary, SecurityPolicy,
};
use utoipa::{IntoParams, ToSchema};

use super::admits;
use super::open::check_unbound;
use crate::access::receipt;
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
pub struct StateQuery {
    /// An `event_id`: the state just after that event.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<String>,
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

#[derive(Debug, Serialize, ToSchema)]
pub struct ArtifactVersions {
    /// Newest first.
    pub versions: Vec<ArtifactReport>,
}

#[derive(Debug, Clone, Copy, Default, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum CardFormat {
    #[default]
    Json,
    Markdown,
    Adaptive,
}

#[derive(Debug, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct CardQuery {
    /// Adds each card's `markdown`, or its `adaptive` card.
    #[serde(default)]
    #[param(inline, required = false)]
    pub format: CardFormat,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct RenderedCard {
    #[serde(flatten)]
    pub card: Card,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub markdown: Option<String>,
    /// An Adaptive Card 1.5.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    pub adaptive: Option<serde_json::Value>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct CardList {
    pub cards: Vec<RenderedCard>,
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
        let (reader, limit) = (call.reader(&snapshot)?, Paging::new(&snapshot, None, query.limit)?.limit);
        let (after, mut listed) = (query.after.unwrap_or_default(), Vec::new());
        for summary in Journal::summaries(&snapshot, &after) {
            let summary = summary?;
            let wanted = summary.id.as_str() != after && query.status.is_none_or(|status| status == summary.status);
            if wanted && admits(&summary.audience, &reader, snapshot.directory())? {
                listed.push(summary);
            }
            if listed.len() > limit {
                break;
            }
        }
        let (runs, next) = page(limit, listed.into_iter(), |run| run.id.to_string());
        Ok(RunPage { runs, next })
    }

    pub fn run_state(&self, call: &Call, id: &str, query: StateQuery) -> Result<RunReport> {
        self.look(call, id, Onlookers::Nobody, |run, security, view| {
            let Some(at) = &query.at else { return Ok(Outlook::new(run, security, view).report()) };
            let entry = run.entry(at).filter(|entry| Outlook::new(run, security, view).sees(entry));
            let (entry, earlier) = entry.zip(run.at(at)).ok_or_else(|| Error::not_found("event", at))?;
            Ok(Outlook::new(&earlier, &SecurityPolicy::as_of(view.snapshot(), entry.revision)?, view).report())
        })
    }

    pub fn run_events(&self, call: &Call, id: &str, query: EventQuery) -> Result<EventPage> {
        self.look(call, id, Onlookers::Nobody, |run, security, view| {
            let (outlook, after) = (Outlook::new(run, security, view), query.after.as_deref());
            let later =
                outlook.events_after(after).ok_or_else(|| Error::not_found("event", after.unwrap_or_default()))?;
            let limit = Paging::new(view.snapshot(), None, query.limit)?.limit;
            let (events, next) = page(limit, later, |event| event.event_id.clone());
            events.iter().for_each(|event| outlook.show(event.node));
            Ok(EventPage { events, next })
        })
    }

    pub fn run_contracts(&self, call: &Call, id: &str, query: ContractQuery) -> Result<ContractPage> {
        self.look(call, id, Onlookers::Nobody, |run, security, view| {
            let later = Outlook::new(run, security, view).contracts_after(query.after.unwrap_or(0));
            let limit = Paging::new(view.snapshot(), None, query.limit)?.limit;
            let (versions, next) = page(limit, later, |version| version.contract.version);
            Ok(ContractPage { versions, next })
        })
    }

    pub fn run_decision(&self, call: &Call, id: &str, decision: &str) -> Result<DecisionReport> {
        self.look(call, id, Onlookers::Nobody, |run, security, view| {
            let outlook = Outlook::new(run, security, view);
            let found = outlook.with_deciders(outlook.decision(decision).into_iter().collect()).pop();
            found.inspect(|it| outlook.show(it.request.node)).ok_or_else(|| Error::not_found("decision", decision))
        })
    }

    pub fn run_artifact(&self, call: &Call, id: &str, name: &str) -> Result<ArtifactVersions> {
        self.look(call, id, Onlookers::Nobody, |run, security, view| {
            let outlook = Outlook::new(run, security, view);
            let versions: Vec<_> = outlook.versions(&name.parse()?).inspect(|it| outlook.show(it.node)).collect();
            if versions.is_empty() {
                Err(Error::not_found("artifact", name))
            } else {
                Ok(ArtifactVersions { versions })
            }
        })
    }

    /// Cards are made to be posted, so they hold only what the whole room may see.
    pub fn run_cards(&self, call: &Call, id: &str, query: CardQuery) -> Result<CardList> {
        self.look(call, id, Onlookers::TheRoom, |run, security, view| {
            let render = |card: Card| RenderedCard {
                markdown: matches!(query.format, CardFormat::Markdown).then(|| card.markdown()),
                adaptive: matches!(query.format, CardFormat::Adaptive).then(|| card.adaptive()),
                card,
            };
            Ok(CardList { cards: Outlook::new(run, security, view).report().cards().into_iter().map(render).collect() })
        })
    }

    /// Reads a run. What an agent reads of it, the run has been given. What a person reads there, it has not.
    fn look<T>(
        &self,
        call: &Call,
        id: &str,
        onlookers: Onlookers,
        read: impl FnOnce(&Run, &SecurityPolicy, &View) -> Result<T>,
    ) -> Result<T> {
        call.caller.require(Scope::Read)?;
        let (snapshot, mut call, name) = (self.store.snapshot()?, call.clone(), "read_run");
        if call.run()?.is_none() && call.reader(&snapshot)?.agent().is_some() {
            call.who.run = Some(id.into());
        }
        let mut reader = self.admit(&snapshot, &call, Operation { name, writes: false })?.reader;
        let (run, directory) = (self.enter(&snapshot, &call, &reader, name, id)?, snapshot.directory());
        if onlookers == Onlookers::TheRoom {
            reader = reader.joined(directory, None, &directory.resolve_all(&Vec::from_iter(&run.audience.room))?)?;
        }
        let view = snapshot.view(&reader);
        let answer = read(&run, &SecurityPolicy::current(&snapshot)?, &view)?;
        self.leave(receipt(ReceiptKind::Read, name, &call, &view)?).map(|()| answer)
    }
}
