//! A model on its way from being named to being usable.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Hub;
use crate::error::{Error, Result};

/// How long a failure stands before the model is tried again.
const RETRY_AFTER: Duration = Duration::from_secs(60);

/// Where a model stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ModelState {
    /// Switched off.
    Off,
    /// Not needed yet.
    Idle,
    Connecting,
    Downloading,
    Loading,
    Ready,
    /// It could not be had; `detail` says why. It is tried again after a minute.
    Unavailable,
}

/// A model and where it stands.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ModelStatus {
    /// The model's name or folder.
    pub model: Option<String>,
    pub state: ModelState,
    /// How far a download has come, or why the model is unavailable.
    pub detail: Option<String>,
}

pub struct LazyModel<T> {
    inner: Mutex<Inner<T>>,
    changed: Condvar,
}

struct Inner<T> {
    status: ModelStatus,
    model: Option<Arc<T>>,
    failed_at: Option<Instant>,
}

impl<T> LazyModel<T> {
    /// A model without a `name` is off.
    pub fn new(name: Option<String>) -> Self {
        let state = if name.is_some() { ModelState::Idle } else { ModelState::Off };
        let status = ModelStatus { model: name, state, detail: None };
        Self { inner: Mutex::new(Inner { status, model: None, failed_at: None }), changed: Condvar::new() }
    }

    pub fn status(&self) -> ModelStatus {
        self.inner.lock().status.clone()
    }

    /// The model, after waiting out any of the states in `through`.
    pub fn get(&self, through: &[ModelState]) -> Option<Arc<T>> {
        let mut inner = self.inner.lock();
        self.changed.wait_while(&mut inner, |inner| through.contains(&inner.status.state));
        inner.model.clone()
    }

    /// Whether it falls to the caller to load the model now, through [`fill`](Self::fill).
    pub fn claim(&self) -> bool {
        let mut inner = self.inner.lock();
        let is_due =
            inner.status.state == ModelState::Idle || inner.failed_at.is_some_and(|at| at.elapsed() >= RETRY_AFTER);
        if is_due {
            (inner.status.state, inner.failed_at) = (ModelState::Loading, None);
        }
        is_due
    }

    pub fn fill(&self, load: impl FnOnce() -> Result<T>) {
        // Whatever a malformed model does to the engine, those who wait here must be let go.
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(load));
        let outcome = outcome.unwrap_or_else(|_| Err(Error::Model("the model's files are malformed".to_owned())));
        let mut inner = self.inner.lock();
        match outcome {
            Ok(model) => {
                (inner.model, inner.status.state, inner.status.detail) =
                    (Some(Arc::new(model)), ModelState::Ready, None)
            }
            Err(error) => {
                tracing::warn!("recall goes on without a model: {error}");
                (inner.status.state, inner.status.detail) = (ModelState::Unavailable, Some(error.to_string()));
                inner.failed_at = Some(Instant::now());
            }
        }
        self.changed.notify_all();
    }

    /// The folder of `model`, downloaded if need be for as long as `wanted` holds.
    pub fn fetch(&self, hub: &Hub, model: &str, wanted: impl Fn() -> bool) -> Result<PathBuf> {
        const MEGABYTE: u64 = 1 << 20;
        if let Some(folder) = hub.find(model) {
            return Ok(folder);
        }
        self.report(ModelState::Connecting, None);
        let folder = hub.download(model, &|done, total| {
            let (done, total) = (done / MEGABYTE, total / MEGABYTE);
            if done % 16 == 1 {
                tracing::info!("downloading {model}: {done} of {total} MB");
            }
            self.report(ModelState::Downloading, Some(format!("{done} of {total} MB")));
            wanted()
        })?;
        self.report(ModelState::Loading, None);
        Ok(folder)
    }

    pub fn report(&self, state: ModelState, detail: Option<String>) {
        let mut inner = self.inner.lock();
        (inner.status.state, inner.status.detail) = (state, detail);
        self.changed.notify_all();
    }
}
