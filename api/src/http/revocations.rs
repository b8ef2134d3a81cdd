//! Revoking and lifting.

use axum::http::StatusCode;
use utoipa_axum::routes;

use super::request::{Answer, Body, Id, Plain};
use super::{Problem, Routes};
use stemma_service::revocations::{Impact, RevocationList, Withdrawal};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(revoke, list_revocations)).routes(routes!(lift))
}

/// Hide sources, and all that rests on them, from the next read
#[utoipa::path(post, path = "/v1/revocations", tag = "withdrawing", request_body = Withdrawal,
    responses((status = 200, description = "What it touches", body = Impact)))]
async fn revoke(request: Plain, Body(withdrawal): Body<Withdrawal>) -> Answer<Impact> {
    request.answer(|service, caller, _| service.revoke(caller, withdrawal)).await
}

/// List the revocations in force
#[utoipa::path(get, path = "/v1/revocations", tag = "withdrawing",
    responses((status = 200, description = "Oldest first", body = RevocationList)))]
async fn list_revocations(request: Plain) -> Answer<RevocationList> {
    request.answer(|service, caller, _| service.revocations(caller)).await
}

/// Lift one revocation
#[utoipa::path(delete, path = "/v1/revocations/{id}", tag = "withdrawing", params(("id" = String, Path)),
    responses((status = 204, description = "Its sources show again, unless another covers them")))]
async fn lift(request: Plain, Id(id): Id) -> Result<StatusCode, Problem> {
    request.acknowledge(move |service, caller, _| service.lift(caller, &id)).await
}
