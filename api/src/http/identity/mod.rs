//! Room rosters, SCIM, and the metadata by which an OAuth client finds its way to a token.

mod scim;

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::get;
use utoipa_axum::routes;

use super::request::{Answer, Body, Id, Plain};
use super::{Problem, Routes};
use crate::mcp::{METADATA_PATH, PATH};
use stemma_identity::oidc::ProtectedResource;
use stemma_identity::roster::{Roster, RosterEdit};
use stemma_service::Service;

/// SCIM and the metadata have specifications of their own, and so are not in the OpenAPI document.
pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(edit_roster, get_roster))
        .route(METADATA_PATH, get(async |State(service)| metadata(&service, "")))
        .route(&format!("{METADATA_PATH}{PATH}"), get(async |State(service)| metadata(&service, PATH)))
        .merge(scim::routes())
}

fn metadata(service: &Arc<Service>, path: &str) -> Answer<ProtectedResource> {
    let unset = || Problem::new(StatusCode::NOT_FOUND, "this server takes API keys only: no OIDC issuer is set");
    service.protected_resource(path).map(Json).ok_or_else(unset)
}

/// Say who is in a room
#[utoipa::path(post, path = "/v1/rooms/{id}", tag = "directory", request_body = RosterEdit,
    params(("id" = String, Path, description = "The room `ops` is the group `group:room/ops`")),
    responses((status = 200, description = "The room as it now stands", body = Roster)))]
async fn edit_roster(request: Plain, Id(id): Id, Body(edit): Body<RosterEdit>) -> Answer<Roster> {
    request.answer(move |service, caller, _| service.edit_roster(caller, &id, edit)).await
}

/// Read a room's roster
#[utoipa::path(get, path = "/v1/rooms/{id}", tag = "directory", params(("id" = String, Path)),
    responses((status = 200, description = "Its members", body = Roster)))]
async fn get_roster(request: Plain, Id(id): Id) -> Answer<Roster> {
    request.answer(move |service, caller, _| service.roster(caller, &id)).await
}
