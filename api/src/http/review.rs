//! The review queue.

use utoipa_axum::routes;

use super::Routes;
use super::request::{Answer, Asking, Body, Id};
use stemma_service::Who;
use stemma_service::review::{Resolution, Resolved, ReviewQuery, ReviewQueue};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(list_review)).routes(routes!(resolve_review))
}

/// List what the reader could settle: disputes, lost facts, facts to confirm, merges and new entities
#[utoipa::path(get, path = "/v1/review", tag = "review", params(Who, ReviewQuery),
    responses((status = 200, description = "The most pressing first", body = ReviewQueue)))]
async fn list_review(request: Asking<ReviewQuery>) -> Answer<ReviewQueue> {
    request.answer(|service, call, query| service.review_queue(call, query)).await
}

/// Resolve an item of the review queue
#[utoipa::path(post, path = "/v1/review/{id}", tag = "review", params(("id" = String, Path), Who),
    request_body = Resolution, responses((status = 200, description = "What was written", body = Resolved)))]
async fn resolve_review(request: Asking, Id(id): Id, Body(resolution): Body<Resolution>) -> Answer<Resolved> {
    request.answer(move |service, call, _| service.resolve_review(call, &id, &resolution)).await
}
