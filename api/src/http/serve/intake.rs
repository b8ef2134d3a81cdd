//! Limits on request bodies: each one's size and pace, and the memory that all of them hold at once.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use parking_lot::Mutex;
use stemma_graph::Error;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout, timeout_at};

use super::CLIENT_PATIENCE;
use crate::http::Problem;
use crate::http::request::{MOST_BODY_BYTES, body_too_large};

/// Eight bodies of the largest size.
const ALL_BODIES_BYTES: usize = 8 * MOST_BODY_BYTES;
/// So much of each body is not counted, so that large uploads never crowd out a revocation or a recall.
const FREE_BYTES: usize = 64 << 10;
const WHOLE_BODY_PATIENCE: Duration = Duration::from_secs(300);

pub(super) struct Intake(Arc<Semaphore>);

impl Default for Intake {
    fn default() -> Self {
        Self(Semaphore::new(ALL_BODIES_BYTES).into())
    }
}

/// What one body holds until its request is answered, and why it was cut off.
#[derive(Default)]
struct Account {
    bytes: usize,
    held: Vec<OwnedSemaphorePermit>,
    refusal: Option<Problem>,
}

impl Account {
    fn charge(&mut self, intake: &Intake, chunk: &Bytes) -> Result<(), Problem> {
        self.bytes += chunk.len();
        if self.bytes > FREE_BYTES {
            let full = |_| Error::Unavailable("the server holds too many large requests; try again shortly".into());
            self.held.push(intake.0.clone().try_acquire_many_owned(chunk.len() as u32).map_err(full)?);
        }
        Ok(())
    }
}

pub(super) async fn bound(State(intake): State<Arc<Intake>>, request: Request, next: Next) -> Response {
    if request.body().is_end_stream() {
        return next.run(request).await;
    }
    if request.body().size_hint().lower() > MOST_BODY_BYTES as u64 {
        discard(request.into_body()).await;
        return body_too_large().into_response();
    }
    let (account, deadline) = (Arc::new(Mutex::new(Account::default())), Instant::now() + WHOLE_BODY_PATIENCE);
    let request = request.map(|body| {
        let state = (body.into_data_stream(), intake, account.clone());
        Body::from_stream(futures_util::stream::try_unfold(state, move |(mut chunks, intake, account)| async move {
            let refusal = match timeout_at(deadline.min(Instant::now() + CLIENT_PATIENCE), chunks.next()).await {
                Ok(None) => return Ok(None),
                Ok(Some(chunk)) => {
                    let chunk = chunk?;
                    let charged = account.lock().charge(&intake, &chunk);
                    let Err(refusal) = charged else { return Ok(Some((chunk, (chunks, intake, account)))) };
                    refusal
                }
                Err(_) => Problem::new(StatusCode::REQUEST_TIMEOUT, "the body arrived too slowly"),
            };
            account.lock().refusal = Some(refusal.clone());
            Err(axum::Error::new(refusal))
        }))
    });
    let response = next.run(request).await;
    let refusal = account.lock().refusal.take();
    refusal.map_or(response, IntoResponse::into_response)
}

/// Many clients read no answer until they have sent everything, and would see only a reset connection.
async fn discard(body: Body) {
    let mut chunks = body.into_data_stream();
    let reading = async { while let Ok(Some(Ok(_))) = timeout(Duration::from_millis(250), chunks.next()).await {} };
    timeout(Duration::from_secs(3), reading).await.ok();
}
