//! Taking the names that callers chose out of the events that an erasure has hidden for good.
//!
//! An event's id and an artifact's name, type and hash are in the run's records, since its projection needs them. Each
//! gives way to a keyed hash, so that the projection comes out the same and a repeated event is still known.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;
use stemma_graph::{Data, Draft, Records, Result, Snapshot};

use crate::effects::mirror;
use crate::journal::{event_key, summary_key};
use crate::{Entry, Event, Journal, Name, Origin, Run, RunSummary};

const STAND_INS: &str = "stemma:erased-";

fn stand_in(snapshot: &Snapshot, run: &Name, name: &str) -> String {
    let hash = snapshot.fingerprint(format!("run\0{run}\0{name}").as_bytes());
    format!("{STAND_INS}{:032x}", hash.first_chunk().copied().map_or(0, u128::from_le_bytes))
}

impl Run {
    /// The id under which the run has, or would have, the event that a caller names.
    pub fn stored_id(&self, snapshot: &Snapshot, id: &str) -> String {
        Some(stand_in(snapshot, &self.id, id)).filter(|erased| self.entry(erased).is_some()).unwrap_or(id.into())
    }
}

/// Takes event ids and artifacts' names out of the events that have been erased.
pub fn scrub(draft: &mut Draft) -> Result<()> {
    let Scrub { records, field_changes } = Scrub::of(draft, draft.records())?;
    let queued = field_changes.iter().map(|(run, decision)| mirror::queue_key(run.as_str(), decision));
    draft.erase_in_records(records, &Vec::from_iter(queued))
}

/// What must change in the records of runs.
#[derive(Debug, Default)]
struct Scrub {
    /// New values, by key.
    records: BTreeMap<String, Data>,
    /// The run and the former id of each erased request to change a field.
    field_changes: Vec<(Name, String)>,
}

impl Scrub {
    fn of(snapshot: &Snapshot, records: &Records) -> Result<Self> {
        let mut scrub = Self::default();
        for summary in Journal::summaries(records, "") {
            scrub.add_run(snapshot, records, summary?)?;
        }
        Ok(scrub)
    }

    fn add_run(&mut self, snapshot: &Snapshot, records: &Records, mut summary: RunSummary) -> Result<()> {
        let (run, entries) = (summary.id.clone(), entries(records, &summary.id)?);
        let mut gone = Gone::among(snapshot, &run, &entries);
        // The run of a consulted agent names the request, which is another run's event.
        if let Some(Origin::Consultation { run: asking, request }) = &mut summary.origin
            && entries.iter().any(|entry| is_erased(snapshot, entry))
            && Gone::among(snapshot, asking, &self::entries(records, asking)?).rename_event(request)
        {
            gone.origin = summary.origin.clone();
            self.put(summary_key(&run), &summary)?;
        }
        for (place, mut entry) in entries.into_iter().enumerate() {
            if matches!(entry.event, Event::FieldChangeRequested(_)) && gone.events.contains(&entry.id) {
                self.field_changes.push((run.clone(), entry.id.clone()));
            }
            if gone.rename_in(&mut entry) {
                self.put(event_key(&run, place), &entry)?;
            }
        }
        Ok(())
    }

    fn put(&mut self, key: String, value: &impl Serialize) -> Result<()> {
        self.records.insert(key, Data::of(value)?);
        Ok(())
    }
}

fn entries(records: &Records, run: &Name) -> Result<Vec<Entry>> {
    (0..).map_while(|place| records.get(&event_key(run, place)).transpose()).collect()
}

fn is_erased(snapshot: &Snapshot, entry: &Entry) -> bool {
    entry.words.into_iter().chain(entry.about).any(|node| snapshot.is_node_erased(node))
}

/// The names of one run that only erased events have.
struct Gone<'a> {
    snapshot: &'a Snapshot,
    run: Name,
    events: HashSet<String>,
    /// Of artifacts: names, types and hashes.
    names: HashSet<Name>,
    /// The run's new origin.
    origin: Option<Origin>,
}

impl<'a> Gone<'a> {
    fn among(snapshot: &'a Snapshot, run: &Name, entries: &[Entry]) -> Self {
        let (erased, standing): (Vec<&Entry>, Vec<&Entry>) = entries.iter().partition(|it| is_erased(snapshot, it));
        let names_in = |entries: &[&Entry]| -> HashSet<Name> {
            let names = entries.iter().filter_map(|entry| match &entry.event {
                Event::ArtifactCreated(artifact) => Some([&artifact.name, &artifact.kind, &artifact.hash]),
                _ => None,
            });
            names.flatten().filter(|name| !name.as_str().starts_with(STAND_INS)).cloned().collect()
        };
        let events = erased.iter().map(|entry| entry.id.clone()).filter(|id| !id.starts_with(STAND_INS)).collect();
        Self { snapshot, run: run.clone(), events, names: &names_in(&erased) - &names_in(&standing), origin: None }
    }

    fn rename_event(&self, id: &mut String) -> bool {
        self.events.contains(id).then(|| *id = stand_in(self.snapshot, &self.run, id)).is_some()
    }

    fn rename(&self, name: &mut Name) -> bool {
        let new = self.names.contains(name).then(|| stand_in(self.snapshot, &self.run, name.as_str()));
        new.and_then(|new| new.parse().ok()).map(|new| *name = new).is_some()
    }

    /// Says whether that changed anything.
    fn rename_in(&self, entry: &mut Entry) -> bool {
        let in_payload = match &mut entry.event {
            Event::ArtifactCreated(it) => {
                self.rename(&mut it.name) | self.rename(&mut it.kind) | self.rename(&mut it.hash)
            }
            Event::ActionRequested(action) => action.artifact.as_mut().is_some_and(|hash| self.rename(hash)),
            Event::ApprovalRequested(request) => self.rename(&mut request.artifact),
            Event::ApprovalGranted(approval) | Event::ApprovalRefused(approval) => {
                approval.decision.as_mut().is_some_and(|id| self.rename_event(id))
                    || approval.artifact.as_mut().is_some_and(|hash| self.rename(hash))
            }
            Event::HypothesisSettled(settlement) => self.rename_event(&mut settlement.hypothesis),
            Event::ChangeProposed(proposal) => self.rename_event(&mut proposal.message),
            Event::UpstreamConfirmed(receipt) => self.rename_event(&mut receipt.decision),
            Event::ConsultationAnswered(answer) => self.rename_event(&mut answer.consultation),
            Event::RunCreated(opening) => self.origin.clone().map(|origin| opening.origin = Some(origin)).is_some(),
            _ => false,
        };
        self.rename_event(&mut entry.id) || in_payload
    }
}
