//! A run's state: the projection of its events.

mod lookup;

use std::sync::Arc;

use chrono::{DateTime, Utc};
use imbl::{HashMap, OrdMap, OrdSet, Vector};
use serde::{Deserialize, Serialize};
use stemma_graph::NodeId;
use utoipa::ToSchema;

use crate::{
    Actor, Amendment, Amounts, Approval, Audience, Authority, Contract, Decision, Event, Handover, Name, Origin, Party,
    Rule, Ruling, Version,
};

/// An event as the ledger keeps it: judged, and without its words.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub id: String,
    pub at: DateTime<Utc>,
    /// The ledger revision that wrote it.
    #[serde(skip)]
    pub revision: u64,
    pub actor: Actor,
    pub event: Event,
    pub ruling: Ruling,
    /// The node that holds its words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub words: Option<NodeId>,
    /// The words of the event that it refers to. Whoever cannot see those does not see this event either.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub about: Option<NodeId>,
}

impl Entry {
    /// The ids of the events that the store itself writes begin with this, and no caller's may.
    pub const OWN_IDS: &str = "stemma:";

    /// An event that the store itself writes, and that no policy judges.
    pub fn of_store(id: &str, at: DateTime<Utc>, by: &Party, event: Event) -> Self {
        Self {
            id: [Self::OWN_IDS, id].concat(),
            at,
            revision: 0,
            actor: Actor { id: by.clone(), engine: false, via: None },
            event,
            ruling: Ruling::new(Rule::Permitted, Authority::Owner),
            words: None,
            about: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum RunStatus {
    Open,
    Completed,
    Cancelled,
}

/// An event's place in its run, from 0. It would reveal hidden events, so it never leaves the store.
pub(crate) type Place = usize;

/// A run after some of its events. A clone shares nearly everything.
#[derive(Clone, Debug)]
pub struct Run {
    pub id: Name,
    pub origin: Option<Origin>,
    pub status: RunStatus,
    pub audience: Arc<Audience>,
    pub contract: Arc<Contract>,
    pub usage: Amounts,
    pub(crate) entries: Vector<Arc<Entry>>,
    /// For each event id, its place and the contract's version after it.
    places: HashMap<String, (Place, u32)>,
    pub(crate) steps: Vector<Place>,
    /// Actions that were allowed outright.
    pub(crate) actions: Vector<Place>,
    pub(crate) consultations: Vector<Place>,
    pub(crate) pending: OrdSet<Place>,
    pub(crate) open_hypotheses: OrdSet<Place>,
    /// From a request to the event that granted or refused it.
    pub(crate) decided: OrdMap<Place, Place>,
    /// From a hypothesis to its verdict.
    pub(crate) findings: OrdMap<Place, Place>,
    /// From a consultation to its answer, and from a field change to its upstream receipt.
    pub(crate) answers: HashMap<Place, Place>,
    pub(crate) artifacts: OrdMap<Place, Version>,
    by_name: HashMap<Name, Vector<Place>>,
    by_hash: HashMap<Name, Place>,
    /// The one pending decision that stands for all usage reported past a budget.
    overspent: Option<Place>,
    pub(crate) ending: Option<Place>,
}

impl Run {
    /// The run that a `RUN_CREATED` entry opens; `None` for any other entry.
    pub fn open(id: Name, entry: Arc<Entry>) -> Option<Self> {
        let Event::RunCreated(opening) = &entry.event else { return None };
        let mut contract = Contract::default();
        contract.amend(&opening.terms, &opening.audience.owner, Authority::Owner);
        Some(Self {
            id,
            origin: opening.origin.clone(),
            status: RunStatus::Open,
            audience: Arc::new(opening.audience.clone()),
            usage: Amounts::default(),
            places: HashMap::unit(entry.id.clone(), (0, contract.version)),
            contract: Arc::new(contract),
            steps: Vector::new(),
            actions: Vector::new(),
            consultations: Vector::new(),
            pending: OrdSet::new(),
            open_hypotheses: OrdSet::new(),
            decided: OrdMap::new(),
            findings: OrdMap::new(),
            answers: HashMap::new(),
            artifacts: OrdMap::new(),
            by_name: HashMap::new(),
            by_hash: HashMap::new(),
            overspent: None,
            ending: None,
            entries: Vector::unit(entry),
        })
    }

    /// Takes in the next event, as it was ruled.
    pub fn apply(&mut self, entry: Arc<Entry>) {
        let place = self.entries.len();
        let is_usage = matches!(entry.event, Event::UsageReported(_));
        // What was spent is spent, whatever the budgets say to it.
        if is_usage && matches!(entry.ruling.rule, Rule::Permitted | Rule::OverBudget | Rule::SecurityBudget) {
            self.usage.add(&entry.event.cost());
        }
        match entry.ruling.decision {
            Decision::Allow => self.take_effect(place, &entry),
            Decision::RequireOverrideApproval => {
                if is_usage && let Some(earlier) = self.overspent.replace(place) {
                    self.pending.remove(&earlier);
                }
                self.pending.insert(place);
            }
            Decision::Deny => {}
        }
        self.places.insert(entry.id.clone(), (place, self.contract.version));
        self.entries.push_back(entry);
    }

    fn take_effect(&mut self, place: Place, entry: &Arc<Entry>) {
        if !matches!(entry.event, Event::UsageReported(_)) {
            self.usage.add(&entry.event.cost());
        }
        if let Some(change) = entry.event.amendment() {
            self.amend(&change, entry);
        }
        match &entry.event {
            Event::ParticipantChanged(change) => {
                let participants = &mut Arc::make_mut(&mut self.audience).participants;
                participants.retain(|id, _| !change.remove.contains(id));
                participants.extend(change.set.clone());
            }
            Event::RoomChanged(edit) => {
                let room = &mut Arc::make_mut(&mut self.audience).room;
                room.retain(|id| !edit.remove.contains(id));
                room.extend(edit.add.iter().cloned());
            }
            Event::StepStarted(_) => self.steps.push_back(place),
            Event::ActionRequested(_) if entry.ruling.decision == Decision::Allow => self.actions.push_back(place),
            Event::ConsultationRequested(_) => self.consultations.push_back(place),
            Event::HypothesisRaised(_) => drop(self.open_hypotheses.insert(place)),
            Event::HypothesisSettled(settlement) => {
                if let Some(raised) = self.place(&settlement.hypothesis) {
                    self.open_hypotheses.remove(&raised);
                    self.findings.insert(raised, place);
                }
            }
            Event::ArtifactCreated(artifact) => {
                self.by_name.entry(artifact.name.clone()).or_default().push_back(place);
                self.by_hash.insert(artifact.hash.clone(), place);
                let (artifact, created) = ((**artifact).clone(), entry.clone());
                let version = Version { artifact, created, requests: Vec::new(), approvals: Vec::new(), refusal: None };
                self.artifacts.insert(place, version);
            }
            Event::ApprovalRequested(request) => self.review(&request.artifact, |v| v.requests.push(entry.clone())),
            Event::ApprovalGranted(Approval { artifact: Some(hash), .. }) => {
                self.review(hash, |version| version.approvals.push(entry.clone()));
            }
            Event::ApprovalRefused(Approval { artifact: Some(hash), .. }) => {
                self.review(hash, |version| version.refusal = Some(entry.clone()));
            }
            Event::ApprovalGranted(Approval { decision: Some(id), .. }) => {
                if let Some((held, request)) = self.settle(id, place) {
                    self.take_effect(held, &request);
                    self.extend_budgets(&request.ruling.extension, entry);
                }
            }
            Event::ApprovalRefused(Approval { decision: Some(id), .. }) => drop(self.settle(id, place)),
            Event::UpstreamConfirmed(receipt) => self.answer(&receipt.decision, place),
            Event::ConsultationAnswered(answer) => self.answer(&answer.consultation, place),
            Event::RunCompleted(_) => self.end(RunStatus::Completed, place),
            Event::RunCancelled(_) => self.end(RunStatus::Cancelled, place),
            Event::RunHandedOver(handover) => self.hand_over(handover),
            _ => {}
        }
    }

    fn amend(&mut self, change: &Amendment, entry: &Entry) {
        Arc::make_mut(&mut self.contract).amend(change, &entry.actor.id, entry.ruling.authority);
    }

    /// Approving an old request never lowers a limit that has been raised further since.
    fn extend_budgets(&mut self, extension: &Amounts, approval: &Entry) {
        let raised = extension.iter().filter(|(meter, limit)| self.contract.budgets.get(*meter) < Some(*limit));
        let budgets = Amounts(raised.collect());
        if !budgets.is_empty() {
            self.amend(&Amendment { budgets, ..Amendment::default() }, approval);
        }
    }

    fn review(&mut self, hash: &Name, change: impl FnOnce(&mut Version)) {
        if let Some(version) = self.by_hash.get(hash).and_then(|place| self.artifacts.get_mut(place)) {
            change(version);
        }
    }

    fn settle(&mut self, id: &str, by: Place) -> Option<(Place, Arc<Entry>)> {
        let held = self.pending.remove(&self.place(id)?)?;
        self.decided.insert(held, by);
        Some((held, self.entries.get(held)?.clone()))
    }

    fn answer(&mut self, id: &str, by: Place) {
        if let Some(request) = self.place(id) {
            self.answers.insert(request, by);
        }
    }

    fn end(&mut self, status: RunStatus, by: Place) {
        (self.status, self.ending) = (status, Some(by));
        self.pending.clear();
    }

    /// The successor takes the leaver's rank and terms, but not `execute_write`, which goes by name.
    fn hand_over(&mut self, Handover { from, to }: &Handover) {
        let audience = Arc::make_mut(&mut self.audience);
        if let Some(rank) = audience.participants.remove(from) {
            let held = audience.participants.entry(to.clone()).or_insert(rank);
            *held = rank.max(*held);
        }
        if audience.owner == *from {
            audience.owner = to.clone();
        }
        let contract = Arc::make_mut(&mut self.contract);
        contract.version += 1;
        contract.execute_write.retain(|id| id != from);
        contract.set_by.iter_mut().filter(|setting| setting.by == *from).for_each(|setting| setting.by = to.clone());
    }
}
