//! Limits on request bodies: each one's size and pace, and the memory that all of them hold at once.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, BodyDataStream, Bytes, HttpBody};
use axum::extract::{Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use stemma_graph::Error;
use tokio::sync::{Mutex, OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout, timeout_at};

use super::CLIENT_PATIENCE;
use crate::http::Problem;
use crate::http::request::{MOST_BODY_BYTES, body_too_large};

/// Eight bodies of the largest size.
const ALL_BODIES_BYTES: usize = 8 * MOST_BODY_BYTES;
/// So much of each body is not counted, so that large uploads never crowd out a revocation or a recall.
const FREE_BYTES: usize = 64 << 10;
const WHOLE_BODY_PATIENCE: Duration = Duration::from_secs(300);
const DISCARD_PAUSE: Duration = Duration::from_millis(250);
const DISCARD_PATIENCE: Duration = Duration::from_secs(3);

pub(super) struct Intake(Arc<Semaphore>);

impl Default for Intake {
    fn default() -> Self {
        Self(Semaphore::new(ALL_BODIES_BYTES).into())
    }
}

/// One request's body, and what it holds until the request is answered.
struct Upload {
    chunks: BodyDataStream,
    intake: Arc<Intake>,
    deadline: Instant,
    bytes: usize,
    held: Vec<OwnedSemaphorePermit>,
    /// Why it was cut off.
    refusal: Option<Problem>,
}

impl Upload {
    async fn next(&mut self) -> Result<Option<Bytes>, axum::Error> {
        let Ok(chunk) = timeout_at(self.deadline.min(Instant::now() + CLIENT_PATIENCE), self.chunks.next()).await
        else {
            return Err(self.refuse(Problem::new(StatusCode::REQUEST_TIMEOUT, "the body arrived too slowly")));
        };
        let Some(chunk) = chunk.transpose()? else { return Ok(None) };
        self.bytes += chunk.len();
        if self.bytes > FREE_BYTES {
            let Ok(permit) = self.intake.0.clone().try_acquire_many_owned(chunk.len() as u32) else {
                let full = Error::Unavailable("the server holds too many large requests; try again shortly".into());
                return Err(self.refuse(full.into()));
            };
            self.held.push(permit);
        }
        Ok(Some(chunk))
    }

    fn refuse(&mut self, problem: Problem) -> axum::Error {
        self.refusal = Some(problem.clone());
        axum::Error::new(problem)
    }

    /// Returns whether the body came to its end. Many clients read no answer until they have sent everything, and
    /// would see only a reset connection when a request is refused unread.
    async fn discard_rest(&mut self) -> bool {
        let reading = async {
            while let Ok(chunk) = timeout(DISCARD_PAUSE, self.chunks.next()).await {
                if !matches!(chunk, Some(Ok(_))) {
                    return chunk.is_none();
                }
            }
            false
        };
        timeout(DISCARD_PATIENCE, reading).await.unwrap_or(false)
    }
}

pub(super) async fn bound(State(intake): State<Arc<Intake>>, request: Request, next: Next) -> Response {
    if request.body().is_end_stream() {
        return next.run(request).await;
    }
    let (parts, body) = request.into_parts();
    let is_too_large = body.size_hint().lower() > MOST_BODY_BYTES as u64;
    let (chunks, deadline) = (body.into_data_stream(), Instant::now() + WHOLE_BODY_PATIENCE);
    let upload = Arc::new(Mutex::new(Upload { chunks, intake, deadline, bytes: 0, held: Vec::new(), refusal: None }));
    let response = if is_too_large {
        body_too_large().into_response()
    } else {
        let body = futures_util::stream::try_unfold(upload.clone(), |upload| async move {
            let chunk = upload.lock().await.next().await;
            chunk.map(|chunk| chunk.map(|chunk| (chunk, upload)))
        });
        next.run(Request::from_parts(parts, Body::from_stream(body))).await
    };
    let mut upload = upload.lock().await;
    let mut response = upload.refusal.take().map_or(response, IntoResponse::into_response);
    if !upload.discard_rest().await {
        response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
    }
    response
}
