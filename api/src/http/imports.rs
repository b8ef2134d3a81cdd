//! What `stemma import` and other connectors say to the store. Every route needs the scope `ingest`.

use axum::http::StatusCode;
use stemma_ingest::protocol::{Applied, Batch, Finish, Finished, Imports, KnownUnits, Mark, Start};
use utoipa_axum::routes;

use super::request::{Answer, Body, Id, Plain};
use super::{Problem, Routes};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_imports))
        .routes(routes!(list_import_units))
        .routes(routes!(start_import))
        .routes(routes!(apply_import_batch))
        .routes(routes!(finish_import))
}

/// List the imports, and how fresh each is
#[utoipa::path(get, path = "/v1/imports", tag = "imports",
    responses((status = 200, description = "The most recently started first", body = Imports)))]
async fn list_imports(request: Plain) -> Answer<Imports> {
    request.answer(|service, caller, _| service.imports(caller)).await
}

/// List the files, and stretches of files, that an import has read
#[utoipa::path(get, path = "/v1/imports/{id}/units", tag = "imports", params(("id" = Mark, Path)),
    responses((status = 200, description = "None, if the import is new", body = KnownUnits)))]
async fn list_import_units(request: Plain, Id(id): Id<Mark>) -> Answer<KnownUnits> {
    request.answer(move |service, caller, _| service.import_units(caller, id)).await
}

/// Start a run of an import
#[utoipa::path(post, path = "/v1/imports/{id}/start", tag = "imports", params(("id" = Mark, Path)), request_body = Start,
    responses((status = 204, description = "Every reader that it names exists")))]
async fn start_import(request: Plain, Id(id): Id<Mark>, Body(start): Body<Start>) -> Result<StatusCode, Problem> {
    request.acknowledge(move |service, caller, _| service.start_import(caller, id, &start)).await
}

/// Apply a batch of people, rosters and sources
#[utoipa::path(post, path = "/v1/imports/{id}/batches", tag = "imports", params(("id" = Mark, Path)), request_body = Batch,
    responses((status = 200, description = "What became of them", body = Applied)))]
async fn apply_import_batch(request: Plain, Id(id): Id<Mark>, Body(batch): Body<Batch>) -> Answer<Applied> {
    request.answer(move |service, caller, _| service.apply_import(caller, id, &batch)).await
}

/// Finish a run, deleting what has gone if it is declared complete
#[utoipa::path(post, path = "/v1/imports/{id}/finish", tag = "imports", params(("id" = Mark, Path)), request_body = Finish,
    responses((status = 200, description = "What was found gone", body = Finished)))]
async fn finish_import(request: Plain, Id(id): Id<Mark>, Body(finish): Body<Finish>) -> Answer<Finished> {
    request.answer(move |service, caller, _| service.finish_import(caller, id, &finish)).await
}
