//! Erasure, legal holds and retention.

use axum::http::StatusCode;
use utoipa_axum::routes;

use super::request::{Answer, Body, Id, Plain};
use super::{Problem, Routes};
use stemma_service::erasure::{
    Erased, ErasureList, Hold, HoldList, NewHold, PersonData, PersonErasure, PersonQuery, Redaction, Retention, Sweep,
    Swept,
};
use stemma_service::revocations::Withdrawal;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(erase, list_erasures))
        .routes(routes!(redact))
        .routes(routes!(get_person_data))
        .routes(routes!(erase_person))
        .routes(routes!(list_holds))
        .routes(routes!(place_hold, release_hold))
        .routes(routes!(get_retention, set_retention))
        .routes(routes!(sweep_expired))
}

/// Erase sources, their earlier versions and all that rests on them, for good
#[utoipa::path(post, path = "/v1/erasures", tag = "withdrawing", request_body = Withdrawal,
    responses((status = 200, description = "The bytes are gone", body = Erased)))]
async fn erase(request: Plain, Body(withdrawal): Body<Withdrawal>) -> Answer<Erased> {
    request.answer(|service, caller, _| service.erase(caller, withdrawal)).await
}

/// List the receipts of erasures
#[utoipa::path(get, path = "/v1/erasures", tag = "withdrawing",
    responses((status = 200, description = "Oldest first", body = ErasureList)))]
async fn list_erasures(request: Plain) -> Answer<ErasureList> {
    request.answer(|service, caller, _| service.erasures(caller)).await
}

/// Erase single passages or memories, and keep the rest of their sources
#[utoipa::path(post, path = "/v1/redactions", tag = "withdrawing", request_body = Redaction,
    responses((status = 200, description = "The bytes are gone", body = Erased)))]
async fn redact(request: Plain, Body(redaction): Body<Redaction>) -> Answer<Erased> {
    request.answer(|service, caller, _| service.redact(caller, redaction)).await
}

/// Export what a person wrote, and where they are named
#[utoipa::path(get, path = "/v1/people/{id}/data", tag = "withdrawing", params(("id" = String, Path), PersonQuery),
    responses((status = 200, description = "All of it, whoever may read it", body = PersonData)))]
async fn get_person_data(request: Plain<PersonQuery>, Id(id): Id) -> Answer<PersonData> {
    request.answer(move |service, caller, query| service.person_data(caller, &id, &query)).await
}

/// Erase a person's data
#[utoipa::path(post, path = "/v1/people/{id}/erasure", tag = "withdrawing", params(("id" = String, Path)),
    request_body = PersonErasure, responses((status = 200, description = "The bytes are gone", body = Erased)))]
async fn erase_person(request: Plain, Id(id): Id, Body(erasure): Body<PersonErasure>) -> Answer<Erased> {
    request.answer(move |service, caller, _| service.erase_person(caller, &id, erasure)).await
}

/// List the legal holds
#[utoipa::path(get, path = "/v1/holds", tag = "withdrawing",
    responses((status = 200, description = "By id", body = HoldList)))]
async fn list_holds(request: Plain) -> Answer<HoldList> {
    request.answer(|service, caller, _| service.holds(caller)).await
}

/// Place a legal hold, which blocks erasure
#[utoipa::path(put, path = "/v1/holds/{id}", tag = "withdrawing", params(("id" = String, Path)),
    request_body = NewHold, responses((status = 200, description = "The hold", body = Hold)))]
async fn place_hold(request: Plain, Id(id): Id, Body(new): Body<NewHold>) -> Answer<Hold> {
    request.answer(move |service, caller, _| service.place_hold(caller, &id, new)).await
}

/// Release a legal hold
#[utoipa::path(delete, path = "/v1/holds/{id}", tag = "withdrawing", params(("id" = String, Path)),
    responses((status = 204, description = "It is released")))]
async fn release_hold(request: Plain, Id(id): Id) -> Result<StatusCode, Problem> {
    request.acknowledge(move |service, caller, _| service.release_hold(caller, &id)).await
}

/// Read the retention periods
#[utoipa::path(get, path = "/v1/retention", tag = "withdrawing",
    responses((status = 200, description = "In days", body = Retention)))]
async fn get_retention(request: Plain) -> Answer<Retention> {
    request.answer(|service, caller, _| service.retention(caller)).await
}

/// Replace the retention periods
#[utoipa::path(put, path = "/v1/retention", tag = "withdrawing", request_body = Retention,
    responses((status = 200, description = "They apply from the next sweep", body = Retention)))]
async fn set_retention(request: Plain, Body(retention): Body<Retention>) -> Answer<Retention> {
    request.answer(|service, caller, _| service.set_retention(caller, retention)).await
}

/// Erase what has expired, as a server does once a day
#[utoipa::path(post, path = "/v1/retention/sweep", tag = "withdrawing", request_body = Sweep,
    responses((status = 200, description = "What went", body = Swept)))]
async fn sweep_expired(request: Plain, Body(sweep): Body<Sweep>) -> Answer<Swept> {
    request.answer(|service, caller, _| service.sweep(caller, sweep)).await
}
