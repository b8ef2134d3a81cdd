//! The change feed, as a page of JSON or as server-sent events.

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::http::{HeaderMap, header};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use utoipa_axum::routes;

use super::request::{Asking, blocking};
use super::{Problem, Routes};
use stemma_service::changes::{ChangePage, ChangeQuery, Subscription};
use stemma_service::{Service, Who};

/// How long an idle stream rests. It looks rather than waits to be told, since a value's date can arrive, a key can
/// expire and another node can write, all without a write here.
const PAUSE: Duration = Duration::from_millis(100);

pub fn routes() -> Routes {
    Routes::new().routes(routes!(list_changes))
}

/// Get the changes to the reader's values, as a page or with `Accept: text/event-stream` as they happen
#[utoipa::path(get, path = "/v1/changes", tag = "entities", params(Who, ChangeQuery,
    ("Last-Event-ID" = Option<String>, Header, description = "Takes the place of `cursor` when a stream reconnects")),
    responses((status = 200, description = "One page, or one event for each change",
        content((ChangePage = "application/json"), (String = "text/event-stream")))))]
async fn list_changes(mut request: Asking<ChangeQuery>, headers: HeaderMap) -> Result<Response, Problem> {
    let text = |name: &str| headers.get(name).and_then(|value| value.to_str().ok()).filter(|value| !value.is_empty());
    request.query.cursor = text("last-event-id").map(Into::into).or(request.query.cursor);
    let service = request.service.clone();
    let subscription = request.run(|service, call, query| service.subscribe(call, query)).await?;
    let (subscription, page) = next(&service, subscription).await?;
    if !text(header::ACCEPT.as_str()).is_some_and(|accepted| accepted.contains("text/event-stream")) {
        return Ok(Json(page).into_response());
    }
    // Gives a client its cursor even if nothing ever changes.
    let ready =
        Event::default().event("ready").id(&page.cursor).json_data(serde_json::json!({ "cursor": page.cursor }));
    let closing = service.closing();
    let first = stream::iter(events(page).into_iter().chain([ready]));
    let later = stream::unfold(Some(subscription), move |subscription| follow(service.clone(), subscription));
    Ok(Sse::new(first.chain(later.flat_map(stream::iter)).take_until(closing))
        .keep_alive(KeepAlive::default())
        .into_response())
}

type Events = Vec<Result<Event, axum::Error>>;

/// The next events. A refusal, as when the key is revoked, is the stream's last.
async fn follow(service: Arc<Service>, subscription: Option<Subscription>) -> Option<(Events, Option<Subscription>)> {
    let mut subscription = subscription?;
    loop {
        match next(&service, subscription).await {
            Ok((same, page)) if page.events.is_empty() => subscription = same,
            Ok((same, page)) => return Some((events(page), Some(same))),
            Err(problem) => return Some((vec![Event::default().event("problem").json_data(problem)], None)),
        }
        tokio::time::sleep(PAUSE).await;
    }
}

async fn next(service: &Arc<Service>, mut subscription: Subscription) -> Result<(Subscription, ChangePage), Problem> {
    let service = service.clone();
    blocking(move || service.next_changes(&mut subscription).map(|page| (subscription, page))).await
}

fn events(page: ChangePage) -> Events {
    page.events.into_iter().map(|change| Event::default().id(&change.cursor).json_data(change.event)).collect()
}
