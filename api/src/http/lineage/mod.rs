//! Lineage.

mod openlineage;
mod sparql;

use axum::Json;
use axum::response::{IntoResponse, Response};
use stemma_lineage::{Drawing, Lineage};
use utoipa_axum::routes;

use super::request::{Asking, Plain};
use super::{Problem, Routes};
use stemma_service::Who;
use stemma_service::lineage::LineageQuery;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(get_lineage))
        .routes(routes!(audit_lineage))
        .merge(sparql::routes())
        .merge(openlineage::routes())
}

/// Trace where something came from, or what came of it
#[utoipa::path(get, path = "/v1/lineage", tag = "lineage", params(Who, LineageQuery),
    responses((status = 200, description = "One page of the graph",
        content((Lineage = "application/json"), (String = "text/plain")))))]
async fn get_lineage(request: Asking<LineageQuery>) -> Result<Response, Problem> {
    request.run(|service, call, query| Ok(drawn(service.lineage(call, &query)?, query.format))).await
}

/// Trace lineage as an auditor: past the readers, and with what has been withdrawn
#[utoipa::path(get, path = "/v1/audit/lineage", tag = "audit", params(LineageQuery),
    responses((status = 200, description = "One page of the graph",
        content((Lineage = "application/json"), (String = "text/plain")))))]
async fn audit_lineage(request: Plain<LineageQuery>) -> Result<Response, Problem> {
    request.run(|service, caller, query| Ok(drawn(service.audit_lineage(caller, &query)?, query.format))).await
}

fn drawn(lineage: Lineage, drawing: Option<Drawing>) -> Response {
    match drawing {
        Some(drawing) => lineage.draw(drawing).into_response(),
        None => Json(lineage).into_response(),
    }
}
