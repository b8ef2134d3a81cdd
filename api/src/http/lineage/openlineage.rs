//! OpenLineage, at the paths that its clients post to.

use axum::http::{HeaderMap, StatusCode, header};
use stemma_lineage::openlineage::{Catalog, Event};
use utoipa_axum::routes;

use crate::http::request::{Answer, Asking, Body, Id, Plain};
use crate::http::{Problem, Routes};
use stemma_service::Who;
use stemma_service::lineage::openlineage::{EventReaders, EventsTaken};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(post_openlineage_event))
        .routes(routes!(post_openlineage_batch))
        .routes(routes!(get_openlineage_catalog))
        .routes(routes!(get_run_as_openlineage))
}

/// Take an OpenLineage event
#[utoipa::path(post, path = "/api/v1/lineage", tag = "lineage", params(EventReaders), request_body = Event,
    responses((status = 200, description = "Its job and datasets are stored", body = EventsTaken)))]
async fn post_openlineage_event(
    request: Plain<EventReaders>,
    headers: HeaderMap,
    body: Result<Body<Event>, Problem>,
) -> Answer<EventsTaken> {
    let Body(event) = uncompressed(&headers, body)?;
    request.answer(|service, caller, query| service.take_events(caller, &[event], &query.readers)).await
}

/// Take several OpenLineage events
#[utoipa::path(post, path = "/api/v1/lineage/batch", tag = "lineage", params(EventReaders), request_body = Vec<Event>,
    responses((status = 200, description = "Their jobs and datasets are stored", body = EventsTaken)))]
async fn post_openlineage_batch(
    request: Plain<EventReaders>,
    headers: HeaderMap,
    body: Result<Body<Vec<Event>>, Problem>,
) -> Answer<EventsTaken> {
    let Body(events) = uncompressed(&headers, body)?;
    request.answer(move |service, caller, query| service.take_events(caller, &events, &query.readers)).await
}

/// Clients have an option to compress, which would otherwise read as bad JSON.
fn uncompressed<T>(headers: &HeaderMap, body: Result<T, Problem>) -> Result<T, Problem> {
    body.map_err(|problem| match headers.contains_key(header::CONTENT_ENCODING) {
        true => Problem::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "send events without compression"),
        false => problem,
    })
}

/// List the OpenLineage jobs and datasets that the reader sees
#[utoipa::path(get, path = "/v1/openlineage", tag = "lineage", params(Who),
    responses((status = 200, description = "By id", body = Catalog)))]
async fn get_openlineage_catalog(request: Asking) -> Answer<Catalog> {
    request.answer(|service, call, _| service.catalog(call)).await
}

/// Export a run as OpenLineage events
#[utoipa::path(get, path = "/v1/runs/{id}/openlineage", tag = "lineage", params(("id" = String, Path), Who),
    responses((status = 200, description = "Its start, and its end or present state", body = Vec<Event>)))]
async fn get_run_as_openlineage(request: Asking, Id(id): Id) -> Answer<Vec<Event>> {
    request.answer(move |service, call, _| service.run_as_openlineage(call, &id)).await
}
