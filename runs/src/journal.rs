//! Runs in the ledger: one record for each event, and a cache of projections that folds only what is new.

use std::collections::VecDeque;
use std::num::NonZeroUsize;
use std::sync::Arc;

use chrono::{DateTime, Utc};
use lru::LruCache;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use stemma_graph::{Directory, Draft, Error, InRun, Input, Records, Relation, Result, Snapshot, ledger};
use utoipa::ToSchema;

use crate::{Audience, Entry, Name, Origin, Run, RunStatus};

const SUMMARIES: &str = "run/summary/";
const AUDIENCES: &str = "run/audience/";
const CACHED_RUNS: NonZeroUsize = NonZeroUsize::new(4_096).unwrap();
/// A read may hold a snapshot from just before a write that has already advanced the cache.
const STATES_PER_RUN: usize = 8;

/// What a listing needs of a run, kept beside its events so that no listing folds them.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct RunSummary {
    pub id: Name,
    pub goal: String,
    pub status: RunStatus,
    pub created_at: DateTime<Utc>,
    pub ended_at: Option<DateTime<Utc>>,
    #[serde(flatten)]
    pub audience: Audience,
    /// Why the store itself opened the run, if it did.
    pub origin: Option<Origin>,
}

impl Run {
    /// The run as the graph needs it for a write.
    pub fn in_run(&self, directory: &Directory) -> Result<InRun> {
        Ok(InRun {
            id: self.id.to_string(),
            audience: directory.resolve_all(&Vec::from_iter(self.audience.readers()))?,
        })
    }

    /// The input that keeps the run's notes for its audience. It follows the audience, so a reviewer who joins later
    /// sees the patch, and someone who leaves stops seeing it.
    pub fn confinement(&self, records: &Records) -> Result<Input> {
        let node = records.get(&format!("{AUDIENCES}{}", self.id))?;
        node.map(|node| Relation::Saw.of(node))
            .ok_or_else(|| unopened(self.entries.front().map_or(0, |entry| entry.revision)))
    }

    /// The collection of what is said in the run, unless the engine names another.
    pub fn collection(&self) -> String {
        format!("run:{}", self.id)
    }

    pub fn created_at(&self) -> DateTime<Utc> {
        self.entries.front().map(|entry| entry.at).unwrap_or_default()
    }

    pub fn summary(&self) -> RunSummary {
        RunSummary {
            id: self.id.clone(),
            goal: self.contract.goal.clone(),
            status: self.status,
            created_at: self.created_at(),
            ended_at: self.ending.and_then(|place| self.entries.get(place)).map(|entry| entry.at),
            audience: Audience::clone(&self.audience),
            origin: self.origin.clone(),
        }
    }
}

/// A projection, and the ledger entry that holds its last event.
struct State {
    run: Run,
    revision: u64,
    mark: u64,
    /// Erasure rewrites records in place.
    erasure: u64,
}

pub struct Journal {
    cache: Mutex<LruCache<Name, VecDeque<Arc<State>>>>,
}

impl Default for Journal {
    fn default() -> Self {
        Self { cache: Mutex::new(LruCache::new(CACHED_RUNS)) }
    }
}

pub(crate) fn summary_key(run: &Name) -> String {
    format!("{SUMMARIES}{run}")
}

pub(crate) fn event_key(run: &Name, place: usize) -> String {
    format!("run/event/{run}/{place}")
}

impl Journal {
    /// The run as `snapshot` has it, whoever asks. The snapshot may be a draft's.
    pub fn run(&self, snapshot: &Snapshot, records: &Records, id: &str) -> Result<Option<Run>> {
        let Ok(id) = id.parse::<Name>() else { return Ok(None) };
        let erasure = snapshot.latest_erasure();
        // The mark proves that a state comes from this snapshot's own history, and not from a write that failed.
        let holds =
            |state: &&Arc<State>| snapshot.mark_of(state.revision) == Some(state.mark) && state.erasure == erasure;
        let known = self.cache.lock().get(&id).and_then(|states| states.iter().find(holds).cloned());
        let (mut run, mut revision) = (known.map(|state| state.run.clone()), None);
        loop {
            let place = run.as_ref().map_or(0, |run| run.entries.len());
            let Some(record) = records.record(&event_key(&id, place)) else { break };
            let entry = Arc::new(Entry { revision: record.revision, ..record.value()? });
            match &mut run {
                Some(run) => run.apply(entry),
                None => run = Some(Run::open(id.clone(), entry).ok_or_else(|| unopened(record.revision))?),
            }
            revision = Some(record.revision);
        }
        // An entry that is still being written has no mark yet.
        if let (Some(run), Some(revision)) = (&run, revision)
            && let Some(mark) = snapshot.mark_of(revision).filter(|mark| *mark != 0)
        {
            let mut cache = self.cache.lock();
            let states = cache.get_or_insert_mut(id, VecDeque::new);
            states.push_front(Arc::new(State { run: run.clone(), revision, mark, erasure }));
            states.truncate(STATES_PER_RUN);
        }
        Ok(run)
    }

    /// As [`Self::run`], for a run that must exist.
    pub fn find(&self, snapshot: &Snapshot, records: &Records, id: &str) -> Result<Run> {
        self.run(snapshot, records, id)?.ok_or_else(|| Error::not_found("run", id))
    }

    /// Every run from the id `from` on, by id, whoever asks.
    pub fn summaries<'s>(records: &'s Records, from: &str) -> impl Iterator<Item = Result<RunSummary>> + use<'s> {
        records.under(SUMMARIES, from).map(|(_, record)| record.value())
    }

    /// Stores a new run from its `RUN_CREATED` entry.
    pub fn open(draft: &mut Draft<'_>, id: Name, entry: Entry) -> Result<Run> {
        draft.put_record(&event_key(&id, 0), &entry)?;
        let revision = draft.revision();
        let run = Run::open(id, Arc::new(Entry { revision, ..entry })).ok_or_else(|| unopened(revision))?;
        let confinement = draft.audience(&run.in_run(draft.directory())?)?;
        draft.put_record(&format!("{AUDIENCES}{}", run.id), &confinement.node)?;
        Self::summarize(draft, &run)?;
        Ok(run)
    }

    /// Stores an event, and advances `run` by it.
    pub fn append(draft: &mut Draft<'_>, run: &mut Run, entry: Entry) -> Result<()> {
        draft.put_record(&event_key(&run.id, run.entries.len()), &entry)?;
        let audience = run.audience.clone();
        run.apply(Arc::new(Entry { revision: draft.revision(), ..entry }));
        if !Arc::ptr_eq(&audience, &run.audience) {
            draft.set_audience(run.confinement(draft.records())?.node, &run.in_run(draft.directory())?)?;
        }
        Self::summarize(draft, run)
    }

    fn summarize(draft: &mut Draft<'_>, run: &Run) -> Result<()> {
        draft.put_record(&summary_key(&run.id), &run.summary())
    }
}

fn unopened(revision: u64) -> Error {
    ledger::Error::Corrupt { revision, reason: "a run does not begin with its creation".into() }.into()
}
