//! Tables of entities.

use axum::http::header;
use axum::response::IntoResponse;
use utoipa_axum::routes;

use super::request::{Answer, Asking, Body, Plain};
use super::{Problem, Routes};
use stemma_service::Who;
use stemma_service::entities::ListQuery;
use stemma_service::tables::{TableBatch, TableOutcomes};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(import_tables, export_table))
}

/// Import tables, storing only what changed since their last import
#[utoipa::path(post, path = "/v1/tables", tag = "entities", request_body = TableBatch,
    responses((status = 200, description = "What became of each, in order", body = TableOutcomes)))]
async fn import_tables(request: Plain, Body(batch): Body<TableBatch>) -> Answer<TableOutcomes> {
    request.answer(|service, caller, _| service.import_tables(caller, batch)).await
}

/// Export the entities of a type as CSV
#[utoipa::path(get, path = "/v1/tables", tag = "entities", params(Who, ListQuery),
    responses((status = 200, description = "A column for each field", content_type = "text/csv", body = String)))]
async fn export_table(request: Asking<ListQuery>) -> Result<impl IntoResponse, Problem> {
    let csv = request.run(|service, call, query| service.export_entities(call, &query)).await?;
    Ok(([(header::CONTENT_TYPE, "text/csv; charset=utf-8")], csv))
}
