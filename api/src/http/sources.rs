//! Sources and collections.

use axum::http::StatusCode;
use utoipa_axum::routes;

use super::request::{Answer, Asking, Body, Id};
use super::{Problem, Routes};
use stemma_service::Who;
use stemma_service::sources::{
    CollectionList, SourceBatch, SourceDetail, SourceOutcomes, SourcePage, SourceQuery, WhyHidden,
};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(put_sources, list_sources))
        .routes(routes!(get_source, delete_source))
        .routes(routes!(why_hidden))
        .routes(routes!(list_collections))
}

/// Create or edit sources
#[utoipa::path(post, path = "/v1/sources", tag = "sources", params(Who), request_body = SourceBatch,
    responses((status = 200, description = "What became of each, in order", body = SourceOutcomes)))]
async fn put_sources(request: Asking, Body(batch): Body<SourceBatch>) -> Answer<SourceOutcomes> {
    request.answer(|service, call, _| service.put_sources(call, batch)).await
}

/// List the sources that the reader sees
#[utoipa::path(get, path = "/v1/sources", tag = "sources", params(Who, SourceQuery),
    responses((status = 200, description = "One page", body = SourcePage)))]
async fn list_sources(request: Asking<SourceQuery>) -> Answer<SourcePage> {
    request.answer(|service, call, query| service.sources(call, query)).await
}

/// Read a source
#[utoipa::path(get, path = "/v1/sources/{id}", tag = "sources", params(("id" = String, Path), Who),
    responses((status = 200, description = "Its present version", body = SourceDetail)))]
async fn get_source(request: Asking, Id(id): Id) -> Answer<SourceDetail> {
    request.answer(move |service, call, _| service.source(call, &id)).await
}

/// Report that a source is gone upstream
#[utoipa::path(delete, path = "/v1/sources/{id}", tag = "sources", params(("id" = String, Path), Who),
    responses((status = 204, description = "It is hidden until it is posted again")))]
async fn delete_source(request: Asking, Id(id): Id) -> Result<StatusCode, Problem> {
    request.acknowledge(move |service, call, _| service.delete_source(call, &id)).await
}

/// Ask, as an admin, which party or revocation hides a source from a reader
#[utoipa::path(get, path = "/v1/sources/{id}/why-hidden", tag = "sources", params(("id" = String, Path), Who),
    responses((status = 200, description = "The reasons", body = WhyHidden)))]
async fn why_hidden(request: Asking, Id(id): Id) -> Answer<WhyHidden> {
    request.answer(move |service, call, _| service.why_hidden(call, &id)).await
}

/// List the collections in which the reader sees a source
#[utoipa::path(get, path = "/v1/collections", tag = "sources", params(Who),
    responses((status = 200, description = "By name", body = CollectionList)))]
async fn list_collections(request: Asking) -> Answer<CollectionList> {
    request.answer(|service, call, _| service.collections(call)).await
}
