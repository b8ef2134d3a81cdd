//! Written facts and verdicts.

use stemma_knowledge::Memory;
use stemma_service::Who;
use stemma_service::facts::{FactRequest, VerdictRequest};
use utoipa_axum::routes;

use super::Routes;
use super::request::{Answer, Asking, Body, Id};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(write_fact)).routes(routes!(write_verdict))
}

/// Write a fact that rests on sources, memories or manifests
#[utoipa::path(post, path = "/v1/facts", tag = "facts", params(Who), request_body = FactRequest,
    responses((status = 200, description = "The fact", body = Memory)))]
async fn write_fact(request: Asking, Body(fact): Body<FactRequest>) -> Answer<Memory> {
    request.answer(|service, call, _| service.write_fact(call, fact)).await
}

/// Confirm or refute a fact, as a verifier
#[utoipa::path(post, path = "/v1/facts/{id}/verdicts", tag = "facts", params(("id" = String, Path), Who),
    request_body = VerdictRequest, responses((status = 200, description = "The fact as it now stands", body = Memory)))]
async fn write_verdict(request: Asking, Id(id): Id, Body(verdict): Body<VerdictRequest>) -> Answer<Memory> {
    request.answer(move |service, call, _| service.write_verdict(call, &id, verdict)).await
}
