//! The indexes and models of one store, and the threads that keep them up to date.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use chrono::Utc;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use stemma_graph::{Result, Store, System};
use utoipa::ToSchema;

use crate::error::Error;
use crate::index::Index;
use crate::meaning::{BatchChoice, Meaning};
use crate::models::{self, Embedder, LazyModel, Reranker};
use crate::query::SpeakerCache;
use crate::search_pool::SearchPool;
use crate::{Embeddings, ModelState, ModelStatus, Settings};

/// How soon an idle worker notices that it should stop.
const IDLE: Duration = Duration::from_millis(100);

/// How long the workers are waited for at the end.
const SHUTDOWN_WAIT: Duration = Duration::from_secs(2);

/// After a failure a worker waits this many idle turns, doubling up to about a minute.
const PAUSES: std::ops::RangeInclusive<u32> = 10..=640;

const UNSETTLED: [ModelState; 3] = [ModelState::Connecting, ModelState::Downloading, ModelState::Loading];

/// Whether search by meaning is ready.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct RecallStatus {
    pub embeddings: ModelStatus,
    /// Distinct texts that have a vector.
    pub embedded: usize,
    /// Distinct texts that are waiting for one. They are found by their words meanwhile.
    pub waiting: usize,
    /// The cross-encoder of deep recall, which is loaded when it is first asked for.
    pub reranker: ModelStatus,
}

/// Search over one store.
pub struct Recall {
    pub(crate) engine: Arc<Engine>,
}

pub(crate) struct Engine {
    pub index: Index,
    pub search_pool: SearchPool,
    pub speakers: Mutex<SpeakerCache>,
    pub meaning: LazyModel<Meaning>,
    reranker: LazyModel<Reranker>,
    settings: Settings,
    /// Why the latest batch could not be embedded.
    embedding_error: Mutex<Option<String>>,
    in_background: bool,
    stopping: AtomicBool,
}

impl Recall {
    /// Returns at once; the files in `folder` are read when they are first needed. Without `in_background`, texts
    /// are embedded only by [`Self::settle`].
    pub fn start(
        store: Arc<Store>,
        system: System,
        folder: &Path,
        settings: Settings,
        in_background: bool,
    ) -> Result<Self> {
        let engine = Arc::new(Engine {
            index: Index::new(store, system, folder),
            search_pool: SearchPool::default(),
            speakers: Mutex::default(),
            meaning: LazyModel::new(settings.embeddings.as_ref().map(|embeddings| embeddings.name().into())),
            reranker: LazyModel::new(settings.reranker.clone()),
            settings,
            embedding_error: Mutex::default(),
            in_background,
            stopping: AtomicBool::new(false),
        });
        if in_background {
            engine.spawn("indexer", |engine| {
                engine.index.catch_up()?;
                Ok(engine.index.seal()?)
            })?;
        }
        if in_background && engine.settings.embeddings.is_some() {
            engine.spawn("embedder", |engine| match engine.prepare(&UNSETTLED)? {
                Some(_) if engine.index.store().snapshot()?.is_flooded(Utc::now()) => {
                    std::thread::sleep(IDLE);
                    Ok(true)
                }
                // Half the cores stay free for reads and writes.
                Some(meaning) => engine.embed(&meaning, BatchChoice::Newest, models::cores().div_ceil(2)),
                None => Ok(false),
            })?;
        }
        Ok(Self { engine })
    }

    /// Returns when every earlier write is indexed and, if a model can be had, embedded.
    pub fn settle(&self) -> Result<()> {
        let engine = &self.engine;
        engine.index.catch_up()?;
        while engine.index.seal()? {}
        let choice = BatchChoice::Before(engine.index.read().catalog.next_node());
        let Some(meaning) = engine.prepare(&UNSETTLED)? else { return Ok(()) };
        // A model that fails is reported in the status, and recall works without it.
        while !engine.is_stopping() && engine.embed(&meaning, choice, models::cores()).unwrap_or(false) {}
        Ok(())
    }

    /// Returns when no file of the indexes holds a term or a vector of anything that has been erased.
    pub fn purge(&self) -> Result<()> {
        self.engine.index.catch_up().map(drop)
    }

    pub fn status(&self) -> Result<RecallStatus> {
        let Engine { index, meaning, reranker, embedding_error, settings, .. } = &*self.engine;
        let snapshot = index.catch_up()?;
        let ready = self.engine.meaning_for_reading()?;
        let mut embeddings = meaning.status();
        embeddings.detail = embeddings.detail.or(embedding_error.lock().clone());
        let all = if settings.embeddings.is_some() { index.read().catalog.text_count() as usize } else { 0 };
        let waiting = ready.as_ref().map_or(all, |meaning| meaning.waiting(index, &index.unfiltered(&snapshot)));
        let embedded = ready.map_or(0, |meaning| meaning.vectors.read().len());
        Ok(RecallStatus { embeddings, embedded, waiting, reranker: reranker.status() })
    }
}

impl Drop for Recall {
    fn drop(&mut self) {
        self.engine.stopping.store(true, Ordering::Relaxed);
        // Bounded, since a worker may be waiting on the network, and all that one writes can be made again.
        let deadline = Instant::now() + SHUTDOWN_WAIT;
        while Arc::strong_count(&self.engine) > 1 && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(2));
        }
    }
}

impl Engine {
    fn is_stopping(&self) -> bool {
        self.stopping.load(Ordering::Relaxed)
    }

    /// Runs `work` for as long as it finds something to do, and again after each write.
    fn spawn(self: &Arc<Self>, name: &'static str, work: fn(&Arc<Self>) -> Result<bool>) -> Result<()> {
        let engine = self.clone();
        let run = move || {
            let mut pause = *PAUSES.start();
            while !engine.is_stopping() {
                let store = engine.index.store();
                match store.snapshot().and_then(|before| Ok((before.revision(), work(&engine)?))) {
                    Ok((_, true)) => pause = *PAUSES.start(),
                    Ok((revision, false)) => store.wait_past(revision, IDLE),
                    Err(error) => {
                        tracing::warn!("the {name} will try again: {error}");
                        (0..pause).take_while(|_| !engine.is_stopping()).for_each(|_| std::thread::sleep(IDLE));
                        pause = (2 * pause).min(*PAUSES.end());
                    }
                }
            }
        };
        Ok(std::thread::Builder::new().name(name.into()).spawn(run).map(drop)?)
    }

    fn embed(&self, meaning: &Meaning, choice: BatchChoice, threads: usize) -> Result<bool> {
        let outcome = meaning.embed(&self.index, choice, threads);
        *self.embedding_error.lock() = outcome.as_ref().err().map(ToString::to_string);
        outcome
    }

    /// Starts to load the model once there is something to embed, and waits through the given states.
    fn prepare(self: &Arc<Self>, through: &[ModelState]) -> Result<Option<Arc<Meaning>>> {
        self.index.catch_up()?;
        let has_texts = self.index.read().catalog.text_count() > 0;
        if let Some(embeddings) = self.settings.embeddings.clone().filter(|_| has_texts && self.meaning.claim()) {
            let engine = self.clone();
            let load = move || engine.meaning.fill(|| Meaning::open(engine.load(embeddings)?, &engine.index));
            if let Err(error) = std::thread::Builder::new().name("model".into()).spawn(load) {
                self.meaning.fill(|| Err(error.into()));
            }
        }
        Ok(self.meaning.get(through))
    }

    fn load(&self, embeddings: Embeddings) -> Result<Embedder, Error> {
        match embeddings {
            Embeddings::Local(model) => {
                Embedder::load(&self.meaning.fetch(&self.settings.hub, &model, || !self.is_stopping())?)
            }
            Embeddings::Remote(endpoint) => {
                self.meaning.report(ModelState::Connecting, None);
                Embedder::connect(endpoint)
            }
        }
    }

    /// After a start, a read waits the moment that it takes to load stored vectors. A server never waits for more.
    pub fn meaning_for_reading(self: &Arc<Self>) -> Result<Option<Arc<Meaning>>> {
        match self.meaning.get(&[]) {
            None if self.settings.embeddings.is_some() && self.index.vector_files.exist() => {
                self.prepare(if self.in_background { &[ModelState::Loading] } else { &UNSETTLED })
            }
            meaning => Ok(meaning),
        }
    }

    /// Deep recall asks for the best answer, not the quickest, so it waits even for a download.
    pub fn reranker(&self) -> Option<Arc<Reranker>> {
        if let Some(model) = self.settings.reranker.as_ref().filter(|_| self.reranker.claim()) {
            let wanted = || !self.is_stopping();
            self.reranker.fill(|| Reranker::load(&self.reranker.fetch(&self.settings.hub, model, wanted)?));
        }
        self.reranker.get(&UNSETTLED)
    }
}
