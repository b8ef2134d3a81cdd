//! The job: when it runs, how it yields, and how far it has got.

mod follower;
mod leased_writer;
mod worker;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use chrono::Utc;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use stemma_graph::{Error, Node, NodeId, Result, Store, System};
use utoipa::ToSchema;

pub(crate) use self::follower::Follower;
pub(crate) use self::leased_writer::LeasedWriter;
pub(crate) use self::worker::BatchOutcome;
use self::worker::Worker;
use crate::model::{Endpoint, ModelExtractor, ModelProgress};

/// How long an idle thread waits before it looks for another node's writes, or sees that it must stop.
const IDLE: Duration = Duration::from_millis(200);

/// The rest after catching up. Writes that trickle in are then taken in one batch, and rewrite a summary once.
const BATCHING_PAUSE: Duration = Duration::from_millis(50);

const AFTER_FAILURE: Duration = Duration::from_secs(2);

/// While reads are being served, the job rests this many times as long as it works.
const REST_PER_WORK: u32 = 2;

pub struct Job {
    writer: LeasedWriter,
    worker: Mutex<Worker>,
    model: Option<ModelExtractor>,
    /// Kept apart from the worker, so that asking for it never waits for a batch.
    reached: Mutex<Reached>,
    reads_waiting: AtomicBool,
}

#[derive(Clone, Default)]
struct Reached {
    settled: u64,
    next_node: u32,
    changed: usize,
    error: Option<String>,
}

/// How far consolidation has got.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Progress {
    /// Whether the built-in extractor's facts, summaries and patterns reflect every write.
    pub settled: bool,
    /// How many new sources and changed items are yet to be read.
    pub backlog: usize,
    /// Why the latest batch failed, if it did. It is tried again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// Present if a language model is configured.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<ModelProgress>,
}

impl Job {
    /// Does nothing until it is started or drained. It keeps no state but its results, so it can be killed at any time.
    pub fn new(store: Arc<Store>, system: System, endpoint: Option<Endpoint>) -> Arc<Self> {
        Arc::new(Self {
            writer: LeasedWriter::new(store, system),
            worker: Mutex::default(),
            model: endpoint.map(ModelExtractor::new),
            reached: Mutex::default(),
            reads_waiting: AtomicBool::new(false),
        })
    }

    /// Follows the ledger in the background until the result is dropped.
    pub fn start(self: &Arc<Self>) -> Result<Running> {
        let stop = Arc::new(AtomicBool::new(false));
        let spawn = |name: &str, turn: fn(&Self) -> Result<()>| {
            let (job, stop) = (self.clone(), stop.clone());
            thread::Builder::new().name(name.into()).spawn(move || {
                while !stop.load(Ordering::Relaxed) {
                    if let Err(error) = turn(&job) {
                        tracing::warn!(%error, "consolidation failed, and will try again");
                        thread::park_timeout(AFTER_FAILURE);
                    }
                }
            })
        };
        // The model has a thread of its own, so a slow one delays nothing else. No shutdown waits for its answer.
        if self.model.is_some() {
            spawn("model", Self::ask_model_or_wait)?;
        }
        Ok(Running { worker: Some(spawn("consolidation", Self::work_or_wait)?), stop, job: self.clone() })
    }

    /// Returns once all work for earlier writes is done, or waits only for a model that is down or over its cap.
    pub fn drain(&self) -> Result<()> {
        self.catch_up()?;
        if let Some(model) = &self.model {
            let settled = self.reached.lock().settled;
            model.drain(&self.writer, settled)?;
            self.catch_up()?;
        }
        Ok(())
    }

    /// Asks the language model about one source, for JSON in `schema`, within the admin's policy and cap.
    pub fn ask(&self, source: Node, instructions: &'static str, schema: serde_json::Value) -> Result<String> {
        let unset = || Error::Invalid("no language model is configured; set STEMMA_MODEL_URL".into());
        self.model.as_ref().ok_or_else(unset)?.ask(&self.writer, source, instructions, schema)
    }

    /// Tells the job that a read is being served.
    pub fn give_way(&self) {
        self.reads_waiting.store(true, Ordering::Relaxed);
    }

    pub fn progress(&self) -> Result<Progress> {
        let (reached, snapshot) = (self.reached.lock().clone(), self.writer.store.snapshot()?);
        let view = snapshot.unfiltered(&self.writer.system);
        let unread = view.sources().rev().take_while(|source| source.id() >= NodeId(reached.next_node)).count();
        Ok(Progress {
            settled: reached.settled == snapshot.revision(),
            backlog: unread + reached.changed,
            error: reached.error,
            model: self
                .model
                .as_ref()
                .map(|model| model.progress(snapshot.records(&self.writer.system)))
                .transpose()?,
        })
    }

    fn catch_up(&self) -> Result<()> {
        let target = self.writer.store.snapshot()?.revision();
        while self.step()? < target {}
        // The job's own writes are in the ledger too, and need only be passed over.
        let own = self.writer.store.snapshot()?.revision();
        while self.step()? < own {}
        Ok(())
    }

    /// Does one batch, and returns the revision up to which all is done.
    fn step(&self) -> Result<u64> {
        let mut worker = self.worker.lock();
        let started = Instant::now();
        let outcome = worker.step(&self.writer);
        let (next_node, changed) = worker.unread();
        let error = outcome.as_ref().err().map(ToString::to_string);
        *self.reached.lock() = Reached { settled: worker.settled(), next_node, changed, error };
        if matches!(outcome, Ok(BatchOutcome::Deferred)) {
            thread::sleep(BATCHING_PAUSE);
        } else if self.reads_waiting.swap(false, Ordering::Relaxed) && worker.is_busy() {
            thread::sleep((started.elapsed() * REST_PER_WORK).min(IDLE));
        }
        outcome.map(|_| worker.settled())
    }

    fn work_or_wait(&self) -> Result<()> {
        let before = self.reached.lock().settled;
        let settled = self.step()?;
        if self.writer.store.snapshot()?.is_flooded(Utc::now()) {
            thread::park_timeout(IDLE);
        } else if settled > before {
            thread::park_timeout(BATCHING_PAUSE);
        }
        if !self.worker.lock().is_busy() {
            self.writer.store.wait_past(settled, IDLE);
        }
        Ok(())
    }

    fn ask_model_or_wait(&self) -> Result<()> {
        let settled = self.reached.lock().settled;
        if !self.model.as_ref().map_or(Ok(false), |model| model.step(&self.writer, settled))? {
            thread::park_timeout(IDLE);
        }
        Ok(())
    }
}

/// Stops the background threads when it is dropped.
#[must_use]
pub struct Running {
    job: Arc<Job>,
    stop: Arc<AtomicBool>,
    worker: Option<JoinHandle<()>>,
}

impl Drop for Running {
    fn drop(&mut self) {
        self.stop.store(true, Ordering::Relaxed);
        if let Some(worker) = self.worker.take() {
            worker.thread().unpark();
            if worker.join().is_err() {
                tracing::error!("the consolidation thread had panicked");
            }
        }
        self.job.writer.release();
    }
}
