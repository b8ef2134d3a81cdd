//! Recall.

use stemma_knowledge::Memory;
use stemma_service::Who;
use stemma_service::recall::{Found, RecallStatus, Search};
use utoipa_axum::routes;

use super::Routes;
use super::request::{Answer, Asking, Body, Id, Plain};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(recall)).routes(routes!(get_memory)).routes(routes!(recall_status))
}

/// Find the memories that answer a question
#[utoipa::path(post, path = "/v1/recall", tag = "recall", params(Who), request_body = Search,
    responses((status = 200, description = "The best of what the reader sees", body = Found)))]
async fn recall(request: Asking, Body(search): Body<Search>) -> Answer<Found> {
    request.answer(move |service, call, _| service.recall(call, &search)).await
}

/// Read a memory
#[utoipa::path(get, path = "/v1/memories/{id}", tag = "recall", params(("id" = String, Path), Who),
    responses((status = 200, description = "As it stands for the reader", body = Memory)))]
async fn get_memory(request: Asking, Id(id): Id) -> Answer<Memory> {
    request.answer(move |service, call, _| service.memory(call, &id)).await
}

/// Ask, as an admin, whether search by meaning is ready
#[utoipa::path(get, path = "/v1/recall/status", tag = "recall",
    responses((status = 200, description = "The models, and how much is embedded", body = RecallStatus)))]
async fn recall_status(request: Plain) -> Answer<RecallStatus> {
    request.answer(|service, caller, _| service.recall_status(caller)).await
}
