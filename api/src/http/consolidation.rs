//! The background job, and summaries made at read time.

use utoipa_axum::routes;

use super::Routes;
use super::request::{Answer, Asking, Body, Plain};
use stemma_service::Who;
use stemma_service::consolidation::{Assembled, Drain, ModelPolicy, Progress, SummaryQuery};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(consolidate))
        .routes(routes!(get_consolidation))
        .routes(routes!(get_model_policy, put_model_policy))
        .routes(routes!(get_summary))
}

/// Finish all background work for earlier writes
#[utoipa::path(post, path = "/v1/consolidate", tag = "consolidation", request_body = Drain,
    responses((status = 200, description = "It is done, or waits only for a language model", body = Progress)))]
async fn consolidate(request: Plain, Body(Drain {}): Body<Drain>) -> Answer<Progress> {
    request.answer(|service, caller, _| service.consolidate(caller)).await
}

/// Read the background job's status and backlog
#[utoipa::path(get, path = "/v1/consolidation", tag = "consolidation",
    responses((status = 200, description = "How far it has got", body = Progress)))]
async fn get_consolidation(request: Plain) -> Answer<Progress> {
    request.answer(|service, caller, _| service.consolidation_progress(caller)).await
}

/// Read what may be sent to the language model
#[utoipa::path(get, path = "/v1/consolidation/model", tag = "consolidation",
    responses((status = 200, description = "The policy", body = ModelPolicy)))]
async fn get_model_policy(request: Plain) -> Answer<ModelPolicy> {
    request.answer(|service, caller, _| service.model_policy(caller)).await
}

/// Choose what may be sent to the language model, and cap its spending
#[utoipa::path(put, path = "/v1/consolidation/model", tag = "consolidation", request_body = ModelPolicy,
    responses((status = 200, description = "The policy now in force", body = ModelPolicy)))]
async fn put_model_policy(request: Plain, Body(policy): Body<ModelPolicy>) -> Answer<ModelPolicy> {
    request.answer(|service, caller, _| service.put_model_policy(caller, policy)).await
}

/// Summarise an entity's or a collection's month from all that the reader sees
#[utoipa::path(get, path = "/v1/summary", tag = "consolidation", params(Who, SummaryQuery),
    responses((status = 200, description = "The summary and its facts", body = Assembled)))]
async fn get_summary(request: Asking<SummaryQuery>) -> Answer<Assembled> {
    request.answer(|service, call, query| service.summary(call, query)).await
}
