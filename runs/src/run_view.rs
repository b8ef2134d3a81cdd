//! A run as one reader sees it. An event whose words are hidden from the reader is left out, with no gap to show.

pub(crate) mod queries;

use std::collections::{BTreeMap, BTreeSet};

use stemma_graph::{Node, View};

use crate::gate::OWNER_ROLE;
use crate::run::Place;
use crate::{
    Amounts, ArtifactReport, ArtifactStatus, BudgetLine, ConsultationReport, Contract, ContractVersion, Decision,
    DecisionReport, DecisionStatus, Entry, Event, EventReport, HypothesisReport, Meter, Name, Party, Run, RunReport,
    RunStatus, SecurityPolicy, Situation, Version,
};

/// How many of each kind of thing a report holds. The event log has them all.
const MOST_LISTED: usize = 100;

/// Reads a run through a view. Its lists are lazy, so only the items that are taken go on the receipt.
#[derive(Clone, Copy)]
pub struct RunView<'a> {
    situation: Situation<'a>,
    view: &'a View<'a>,
}

impl<'a> RunView<'a> {
    pub fn new(run: &'a Run, security: &'a SecurityPolicy, view: &'a View<'a>) -> Self {
        Self { situation: Situation { run, security, directory: view.directory() }, view }
    }

    pub fn sees(self, entry: &Entry) -> bool {
        entry.words.iter().chain(&entry.about).all(|node| self.view.node(*node).is_some())
    }

    pub fn event(self, entry: &Entry) -> Option<EventReport> {
        if !self.sees(entry) {
            return None;
        }
        let words = entry.words.and_then(|node| self.view.node(node));
        // An event without words of its own, such as an approval, tells of the words that it is about.
        entry.about.filter(|_| words.is_none()).and_then(|about| self.view.node(about)).map(Node::text);
        let event = words.map_or_else(|| entry.event.clone(), |node| entry.event.with_words(node));
        Some(EventReport {
            event_id: entry.id.clone(),
            at: entry.at,
            actor: entry.actor.id.clone(),
            summary: event.summary(),
            event,
            decision: entry.ruling.decision,
            rule: entry.ruling.rule,
            contract_version: self.situation.run.version_after(&entry.id)?,
            untrusted: !entry.actor.id.is_person(),
            node: entry.words.or(entry.about),
        })
    }

    fn event_at(self, place: &Place) -> Option<EventReport> {
        self.event(self.situation.run.entries.get(*place)?)
    }

    /// The events after the one named, oldest first. `None` if that one is absent or hidden.
    pub fn entries_after(self, id: Option<&str>) -> Option<impl Iterator<Item = &'a Entry> + use<'a>> {
        let run = self.situation.run;
        let first = match id {
            Some(id) => run.entry(id).filter(|entry| self.sees(entry)).and(run.place(id))? + 1,
            None => 0,
        };
        Some(
            (first..run.entries.len())
                .filter_map(|place| Some(&**run.entries.get(place)?))
                .filter(move |entry| self.sees(entry)),
        )
    }

    /// The open hypotheses, newest first.
    pub fn open_hypotheses(self) -> impl Iterator<Item = HypothesisReport> + use<'a> {
        self.situation.run.open_hypotheses.iter().rev().filter_map(move |place| self.hypothesis(place))
    }

    fn hypothesis(self, place: &Place) -> Option<HypothesisReport> {
        let (raised, run) = (self.event_at(place)?, self.situation.run);
        let finding = run.findings.get(place).and_then(|place| run.entries.get(*place));
        Some(HypothesisReport {
            id: raised.event_id,
            text: raised.summary,
            raised_by: raised.actor,
            verdict: finding.and_then(|entry| match &entry.event {
                Event::HypothesisSettled(settlement) => Some(settlement.verdict),
                _ => None,
            }),
            settled_by: finding.map(|entry| entry.actor.id.clone()),
            node: raised.node,
        })
    }

    /// The newest version that the reader sees of each artifact, newest first.
    pub fn artifacts(self) -> impl Iterator<Item = ArtifactReport> + use<'a> {
        let (run, mut named) = (self.situation.run, BTreeSet::new());
        // Walking the versions, and not the names, keeps a hidden version from moving its artifact up the list.
        let newest = (run.artifacts.values().rev())
            .filter(move |version| self.sees(&version.created) && named.insert(&version.artifact.name));
        newest.take(run.artifact_count()).filter_map(move |version| self.versions(&version.artifact.name).next())
    }

    /// The versions of an artifact, newest first.
    pub fn versions(self, name: &Name) -> impl Iterator<Item = ArtifactReport> + use<'a> {
        let versions = self.situation.run.versions(name);
        let seen: Vec<&Version> = versions.filter(|version| self.sees(&version.created)).collect();
        let newest = seen.len();
        seen.into_iter().enumerate().rev().filter_map(move |(n, version)| self.version(version, n + 1, newest))
    }

    fn version(self, version: &Version, number: usize, newest: usize) -> Option<ArtifactReport> {
        let created = self.event(&version.created)?;
        let Event::ArtifactCreated(artifact) = created.event else { return None };
        Some(ArtifactReport {
            artifact: *artifact,
            version: number,
            status: if number == newest { self.situation.status(version) } else { ArtifactStatus::Superseded },
            created_by: created.actor,
            created_at: created.at,
            required_roles: self.situation.required_roles(version),
            missing_roles: self.situation.missing_roles(version),
            approved_by: version.approvals.iter().map(|entry| entry.actor.id.clone()).collect(),
            refused_by: version.refusal.as_ref().map(|entry| entry.actor.id.clone()),
            node: created.node,
        })
    }

    /// The reviews that `artifacts` wait for, and then the held events, newest first.
    pub fn pending<'b>(self, artifacts: &'b [ArtifactReport]) -> impl Iterator<Item = DecisionReport> + use<'a, 'b> {
        let run = self.situation.run;
        let waiting =
            artifacts.iter().filter(|a| run.status == RunStatus::Open && a.status == ArtifactStatus::InReview);
        let reviews = waiting.filter_map(move |report| {
            Some(DecisionReport {
                decision: None,
                artifact: Some(report.artifact.hash.clone()),
                status: DecisionStatus::Pending,
                reason: "The artifact has not passed its gate.".into(),
                needs: report.missing_roles.clone(),
                deciders: Vec::new(),
                extends: Amounts::default(),
                request: self.event(&run.version(&report.artifact.hash)?.created)?,
                settled_by: None,
            })
        });
        reviews.chain(run.pending.iter().rev().filter_map(move |place| self.decision_at(place)))
    }

    /// The decision that a held event left.
    pub fn decision(self, id: &str) -> Option<DecisionReport> {
        self.decision_at(&self.situation.run.place(id)?)
    }

    fn decision_at(self, place: &Place) -> Option<DecisionReport> {
        let run = self.situation.run;
        let held =
            run.entries.get(*place).filter(|entry| entry.ruling.decision == Decision::RequireOverrideApproval)?;
        let settled = run.decided.get(place).and_then(|place| run.entries.get(*place));
        let status = match settled.map(|entry| &entry.event) {
            Some(Event::ApprovalRefused(_)) => DecisionStatus::Refused,
            Some(_) if matches!(held.event, Event::FieldChangeRequested(_)) && run.answers.contains_key(place) => {
                DecisionStatus::Applied
            }
            Some(_) => DecisionStatus::Granted,
            None if run.pending.contains(place) => DecisionStatus::Pending,
            None => DecisionStatus::Lapsed,
        };
        Some(DecisionReport {
            decision: Some(held.id.clone()),
            artifact: None,
            status,
            reason: held.ruling.rule.reason().into(),
            needs: (status == DecisionStatus::Pending).then(|| Name::built_in(OWNER_ROLE)).into_iter().collect(),
            deciders: Vec::new(),
            extends: held.ruling.extension.clone(),
            request: self.event(held)?,
            settled_by: settled.map(|entry| entry.actor.id.clone()),
        })
    }

    /// Says who decides next.
    pub fn with_deciders(self, mut decisions: Vec<DecisionReport>) -> Vec<DecisionReport> {
        let Situation { run, directory, .. } = self.situation;
        let named: Vec<_> = run.audience.readers().iter().filter_map(|party| party.principal(directory).ok()).collect();
        let mut holders = BTreeMap::<Name, Vec<Party>>::new();
        for decision in &mut decisions {
            let version = decision.artifact.as_ref().and_then(|hash| run.version(hash));
            let request = run.entry(&decision.request.event_id);
            let is_own =
                |who: &Party| request.is_some_and(|r| r.actor.is(who)) || version.is_some_and(|v| v.is_by(who));
            let mut deciders = BTreeSet::new();
            for role in &decision.needs {
                let holders = holders.entry(role.clone()).or_insert_with(|| {
                    let everyone = directory.expand(&named).into_iter().map(|id| Party::of(id, directory));
                    everyone.filter(|who| who.is_person() && self.situation.holds(who, role)).collect()
                });
                deciders.extend(holders.iter().filter(|who| !is_own(who)).cloned());
            }
            decision.deciders = deciders.into_iter().collect();
        }
        decisions
    }

    /// The contract's versions after `version`, oldest first.
    pub fn contracts_after(self, version: u32) -> impl Iterator<Item = ContractVersion> + use<'a> {
        let (run, mut replay) = (self.situation.run, None::<Run>);
        run.entries.iter().filter_map(move |entry| {
            let before = replay.as_ref().map_or(0, |run| run.contract.version);
            match &mut replay {
                Some(replay) => replay.apply(entry.clone()),
                None => replay = Run::open(run.id.clone(), entry.clone()),
            }
            let contract = &replay.as_ref().filter(|run| run.contract.version > before.max(version))?.contract;
            let approved = matches!(entry.event, Event::ApprovalGranted(_));
            let request = run.subject(&entry.event).and_then(|(_, request)| request).filter(|_| approved);
            Some(ContractVersion {
                event_id: entry.id.clone(),
                at: entry.at,
                made_by: request.unwrap_or(entry).actor.id.clone(),
                approved_by: approved.then(|| entry.actor.id.clone()),
                contract: Contract::clone(contract),
            })
        })
    }

    /// The whole state, which goes on the read's receipt.
    pub fn report(self) -> RunReport {
        fn newest<T>(items: impl Iterator<Item = T>) -> Vec<T> {
            items.take(MOST_LISTED).collect()
        }
        let Situation { run, security, .. } = self.situation;
        let limits = run.contract.budgets.under(&security.budgets);
        let line =
            |meter| BudgetLine { meter, used: run.usage.get(meter).unwrap_or_default(), limit: limits.get(meter) };
        let consultation = |place: &Place| {
            let answer = run.answers.get(place).and_then(|answer| self.event_at(answer));
            Some(ConsultationReport { request: self.event_at(place)?, answer })
        };
        let settled = run.findings.keys().rev().filter_map(|place| self.hypothesis(place));
        let artifacts = newest(self.artifacts());
        RunReport {
            summary: run.summary(),
            contract: Contract::clone(&run.contract),
            security_constraints: security.constraints.clone(),
            budgets: Meter::ALL.into_iter().map(line).collect(),
            steps: newest(run.steps.iter().rev().filter_map(|place| self.event_at(place))),
            actions: newest(run.actions.iter().rev().filter_map(|place| self.event_at(place))),
            hypotheses: newest(self.open_hypotheses()).into_iter().chain(newest(settled)).collect(),
            pending_decisions: self.with_deciders(newest(self.pending(&artifacts))),
            artifacts,
            decisions: newest(run.decided.keys().rev().filter_map(|place| self.decision_at(place))),
            consultations: newest(run.consultations.iter().rev().filter_map(consultation)),
            result: run.ending.and_then(|place| self.event_at(&place)),
        }
    }
}
