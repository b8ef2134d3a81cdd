//! Bounded queues for the work of requests. Withdrawing access has a lane of its own, so that it gets through while
//! everything else is turned away.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::Method;
use axum::middleware::Next;
use axum::response::Response;
use stemma_graph::Error;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// More than there are cores, since most of a write is waiting for a sync that it shares with others.
const AT_WORK: usize = 64;
const WAITING: usize = 1_024;

tokio::task_local! {
    static LANE: Lane;
}

#[derive(Clone)]
struct Lane {
    admitted: Arc<Semaphore>,
    working: Arc<Semaphore>,
}

impl Default for Lane {
    fn default() -> Self {
        Self { admitted: Semaphore::new(AT_WORK + WAITING).into(), working: Semaphore::new(AT_WORK).into() }
    }
}

#[derive(Default)]
pub(super) struct Lanes {
    ordinary: Lane,
    urgent: Lane,
}

pub(super) fn is_urgent(request: &Request) -> bool {
    let (method, path) = (request.method(), request.uri().path());
    (method == Method::POST && matches!(path, "/v1/revocations" | "/v1/principals"))
        || (method == Method::DELETE && path.starts_with("/v1/keys/"))
        || matches!(path, "/healthz" | "/metrics")
}

pub(super) async fn assign(State(lanes): State<Arc<Lanes>>, request: Request, next: Next) -> Response {
    let lane = if is_urgent(&request) { &lanes.urgent } else { &lanes.ordinary };
    LANE.scope(lane.clone(), next.run(request)).await
}

/// Waits for a place in this request's lane, which is held until the permits are dropped. Only work takes a place:
/// a slow client does not.
pub(in crate::http) async fn enter() -> Result<Option<[OwnedSemaphorePermit; 2]>, Error> {
    let Ok(lane) = LANE.try_with(Lane::clone) else { return Ok(None) };
    let busy = || Error::Unavailable("the server has too much work waiting; try again shortly".into());
    let admitted = lane.admitted.try_acquire_owned().map_err(|_| busy())?;
    Ok(Some([admitted, lane.working.acquire_owned().await.map_err(|_| busy())?]))
}
