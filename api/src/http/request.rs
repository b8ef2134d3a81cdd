//! Extractors that refuse whatever they do not understand, since a dropped parameter could widen a read.

use std::any::Any;
use std::sync::Arc;

use axum::Json;
use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Path, Request};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, header};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use stemma_graph::Error;

use super::Problem;
use stemma_service::{Call, Caller, Service, Who};

pub const MOST_BODY_BYTES: usize = 64 << 20;
/// A body up to this size parses in well under a millisecond, and so on the async thread.
const SMALL_BODY_BYTES: usize = 64 << 10;

pub type Answer<T> = Result<Json<T>, Problem>;

/// Runs `work` off the async threads, when its turn comes.
pub async fn blocking<T, F>(work: F) -> Result<T, Problem>
where
    F: FnOnce() -> stemma_graph::Result<T> + Send + 'static,
    T: Send + 'static,
{
    let answer = on_a_worker(Box::new(move || Ok(Box::new(work()?)))).await?;
    answer.downcast().map(|answer| *answer).map_err(|_| failed())
}

type Boxed = Box<dyn Any + Send>;

/// Not generic, or the runtime's task machinery would be compiled again for each route.
async fn on_a_worker(work: Box<dyn FnOnce() -> stemma_graph::Result<Boxed> + Send>) -> Result<Boxed, Problem> {
    let (place, span) = (super::serve::lanes::enter().await?, tracing::Span::current());
    let placed = move || (span.in_scope(work), place).0;
    Ok(tokio::task::spawn_blocking(placed).await.map_err(|_| failed())??)
}

fn failed() -> Problem {
    Problem::new(StatusCode::INTERNAL_SERVER_ERROR, "the request failed inside the server")
}

/// For a route with no query parameters of its own.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NoQuery {}

/// An authenticated request, by a [`Caller`] or a [`Call`], with the route's own query parameters.
pub struct Signed<C, Q> {
    pub service: Arc<Service>,
    pub by: C,
    pub query: Q,
}

/// On a route that takes no reader. `Q` must deny unknown fields.
pub type Plain<Q = NoQuery> = Signed<Caller, Q>;

/// On a route that takes the reader's parameters. `Q` must deny unknown fields.
pub type Asking<Q = NoQuery> = Signed<Call, Q>;

impl<C: Send + 'static, Q: Send + 'static> Signed<C, Q> {
    pub async fn run<T, F>(self, operation: F) -> Result<T, Problem>
    where
        F: FnOnce(&Service, &C, Q) -> stemma_graph::Result<T> + Send + 'static,
        T: Send + 'static,
    {
        blocking(move || operation(&self.service, &self.by, self.query)).await
    }

    /// Answers with the operation's result as JSON.
    pub async fn answer<T, F>(self, operation: F) -> Answer<T>
    where
        F: FnOnce(&Service, &C, Q) -> stemma_graph::Result<T> + Send + 'static,
        T: Send + 'static,
    {
        self.run(operation).await.map(Json)
    }

    /// Answers 204.
    pub async fn acknowledge<F>(self, operation: F) -> Result<StatusCode, Problem>
    where
        F: FnOnce(&Service, &C, Q) -> stemma_graph::Result<()> + Send + 'static,
    {
        self.run(operation).await.map(|()| StatusCode::NO_CONTENT)
    }
}

impl<Q: DeserializeOwned> FromRequestParts<Arc<Service>> for Plain<Q> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, service: &Arc<Service>) -> Result<Self, Problem> {
        let by = authenticate(&parts.headers, service).await?;
        Ok(Self { service: service.clone(), by, query: parse_query(parts.uri.query().unwrap_or_default())? })
    }
}

impl<Q: DeserializeOwned> FromRequestParts<Arc<Service>> for Asking<Q> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, service: &Arc<Service>) -> Result<Self, Problem> {
        let caller = authenticate(&parts.headers, service).await?;
        let (who, rest) = split_reader(parts.uri.query().unwrap_or_default())?;
        Ok(Self { service: service.clone(), by: Call { caller, who }, query: parse_query(&rest)? })
    }
}

/// The caller that the `Authorization` header names.
pub async fn authenticate(headers: &HeaderMap, service: &Arc<Service>) -> Result<Caller, Problem> {
    let Some(secret) = bearer(headers) else {
        return Err(Error::Unauthenticated("send a key as `Authorization: Bearer KEY`".into()).into());
    };
    if let Some(caller) = service.authenticate_at_once(secret) {
        return Ok(caller);
    }
    let (service, secret) = (service.clone(), secret.to_owned());
    blocking(move || service.authenticate(&secret)).await
}

pub fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, secret) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| secret.trim())
}

pub fn body_too_large() -> Problem {
    Error::TooLarge(format!("the body is over the limit of {} MiB", MOST_BODY_BYTES >> 20)).into()
}

/// The reader that a query string names, and the rest of that string.
pub fn split_reader(query: &str) -> Result<(Who, String), Problem> {
    let (mut who, mut rest) = (Who::default(), Vec::new());
    for (name, value) in parse_query::<Vec<(String, String)>>(query)? {
        let once = match name.as_str() {
            "asker" => &mut who.asker,
            "agent" => &mut who.agent,
            "run" => &mut who.run,
            "room" => {
                who.room.push(value);
                continue;
            }
            _ => {
                rest.push((name, value));
                continue;
            }
        };
        if once.replace(value).is_some() {
            return Err(Problem::new(StatusCode::BAD_REQUEST, format!("{name}: name only one")));
        }
    }
    let rest = serde_html_form::to_string(rest).map_err(|e| Problem::new(StatusCode::BAD_REQUEST, e.to_string()))?;
    Ok((who, rest))
}

pub fn parse_query<Q: DeserializeOwned>(query: &str) -> Result<Q, Problem> {
    serde_path_to_error::deserialize(serde_html_form::Deserializer::from_bytes(query.as_bytes()))
        .map_err(|error| Problem::new(StatusCode::BAD_REQUEST, format!("in the query string: {error}")))
}

/// A JSON body. An empty one reads as `{}`.
pub struct Body<T>(pub T);

impl<S: Send + Sync, T: DeserializeOwned + Send + 'static> FromRequest<S> for Body<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, state: &S) -> Result<Self, Problem> {
        let Raw(bytes) = Raw::from_request(request, state).await?;
        if bytes.len() <= SMALL_BODY_BYTES {
            return Ok(Self(parse_json(&bytes)?));
        }
        blocking(move || parse_json(&bytes)).await.map(Self)
    }
}

fn parse_json<T: DeserializeOwned>(bytes: &[u8]) -> stemma_graph::Result<T> {
    let bytes = if bytes.is_empty() { b"{}" } else { bytes };
    // Tracking the path slows parsing down, so it is done only to describe a failure.
    serde_json::from_slice(bytes).map_err(|error| {
        let placed = serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_slice(bytes)).err();
        Error::Invalid(format!("in the body: {}", placed.map_or_else(|| error.to_string(), |e| e.to_string())))
    })
}

/// A body of any type.
pub struct Raw(pub Bytes);

impl<S: Send + Sync> FromRequest<S> for Raw {
    type Rejection = Problem;

    async fn from_request(request: Request, state: &S) -> Result<Self, Problem> {
        Bytes::from_request(request, state).await.map(Self).map_err(|rejection| match rejection.status() {
            StatusCode::PAYLOAD_TOO_LARGE => body_too_large(),
            status => Problem::new(status, rejection.body_text()),
        })
    }
}

/// The percent-decoded parameters of a route's path.
pub struct Id<T = String>(pub T);

impl<S: Send + Sync, T: DeserializeOwned + Send> FromRequestParts<S> for Id<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        let path = Path::from_request_parts(parts, state).await;
        path.map(|Path(id)| Self(id)).map_err(|rejection| Problem::new(rejection.status(), rejection.body_text()))
    }
}
