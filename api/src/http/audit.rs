//! Receipts, earlier versions, the chain, and offboarding.

use utoipa_axum::routes;

use super::Routes;
use super::request::{Answer, Body, Id, Plain};
use stemma_service::audit::{
    ChainQuery, Explanations, Exposure, ExposureQuery, Offboarded, Offboarding, ReceiptDetail, ReceiptPage,
    ReceiptQuery, SourceHistory, Verification, WhyQuery,
};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(search_receipts))
        .routes(routes!(get_receipt))
        .routes(routes!(get_source_history))
        .routes(routes!(explain_statement))
        .routes(routes!(get_exposure))
        .routes(routes!(verify_chain))
        .routes(routes!(offboard))
}

/// Search receipts and manifests
#[utoipa::path(get, path = "/v1/audit/receipts", tag = "audit", params(ReceiptQuery),
    responses((status = 200, description = "One page", body = ReceiptPage)))]
async fn search_receipts(request: Plain<ReceiptQuery>) -> Answer<ReceiptPage> {
    request.answer(|service, caller, query| service.receipts(caller, &query)).await
}

/// See what a read or a manifest showed, as it was served
#[utoipa::path(get, path = "/v1/audit/receipts/{id}", tag = "audit", params(("id" = String, Path)),
    responses((status = 200, description = "All but what has been erased", body = ReceiptDetail)))]
async fn get_receipt(request: Plain, Id(id): Id) -> Answer<ReceiptDetail> {
    request.answer(move |service, caller, _| service.receipt(caller, &id)).await
}

/// See every version of a source
#[utoipa::path(get, path = "/v1/audit/sources/{id}", tag = "audit", params(("id" = String, Path)),
    responses((status = 200, description = "Even if it is revoked", body = SourceHistory)))]
async fn get_source_history(request: Plain, Id(id): Id) -> Answer<SourceHistory> {
    request.answer(move |service, caller, _| service.source_history(caller, &id)).await
}

/// Ask why an agent said something
#[utoipa::path(get, path = "/v1/audit/why", tag = "audit", params(WhyQuery),
    responses((status = 200, description = "The statements, and what each rests on", body = Explanations)))]
async fn explain_statement(request: Plain<WhyQuery>) -> Answer<Explanations> {
    request.answer(|service, caller, query| service.audit_why(caller, &query)).await
}

/// Ask who and what was shown a source
#[utoipa::path(get, path = "/v1/audit/exposure", tag = "audit", params(ExposureQuery),
    responses((status = 200, description = "By kind of occasion", body = Exposure)))]
async fn get_exposure(request: Plain<ExposureQuery>) -> Answer<Exposure> {
    request.answer(|service, caller, query| service.exposure(caller, &query)).await
}

/// Check the ledger's chain and contents
#[utoipa::path(get, path = "/v1/audit/chain", tag = "audit", params(ChainQuery),
    responses((status = 200, description = "It is sound unless there is a `fault`", body = Verification)))]
async fn verify_chain(request: Plain<ChainQuery>) -> Answer<Verification> {
    request.answer(|service, caller, query| service.verify(caller, &query)).await
}

/// End a leaver's keys and delegations, and hand over their runs
#[utoipa::path(post, path = "/v1/people/{id}/offboarding", tag = "directory", params(("id" = String, Path)),
    request_body = Offboarding, responses((status = 200, description = "What changed", body = Offboarded)))]
async fn offboard(request: Plain, Id(id): Id, Body(offboarding): Body<Offboarding>) -> Answer<Offboarded> {
    request.answer(move |service, caller, _| service.offboard(caller, &id, &offboarding)).await
}
