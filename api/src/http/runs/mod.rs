//! Runs.

mod governance;

use stemma_knowledge::EntityWritten;
use stemma_runs::{DecisionReport, RunReport};
use stemma_service::Who;
use stemma_service::keys::KeyInfo;
use stemma_service::runs::{
    ArtifactVersions, CardList, CardQuery, ChangeReceipt, ContractPage, ContractQuery, EventAnswer, EventPage,
    EventQuery, ManifestQuery, NewEvent, NewRun, NewRunKey, Opinion, RunManifests, RunPage, RunQuery, StateQuery,
    UpstreamChanges,
};
use stemma_service::sources::SourceOutcome;
use utoipa_axum::routes;

use super::Routes;
use super::request::{Answer, Asking, Body, Id, Plain};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(create_run, list_runs))
        .routes(routes!(get_run))
        .routes(routes!(report_event, list_run_events))
        .routes(routes!(list_contracts))
        .routes(routes!(get_decision))
        .routes(routes!(get_artifact))
        .routes(routes!(get_cards))
        .routes(routes!(list_run_manifests))
        .routes(routes!(issue_run_key))
        .routes(routes!(answer_consultation))
        .routes(routes!(list_upstream_changes))
        .routes(routes!(confirm_upstream))
        .merge(governance::routes())
}

/// Create a run
#[utoipa::path(post, path = "/v1/runs", tag = "runs", params(Who), request_body = NewRun,
    responses((status = 200, description = "The new run", body = RunReport)))]
async fn create_run(request: Asking, Body(body): Body<NewRun>) -> Answer<RunReport> {
    request.answer(|service, call, _| service.create_run(call, body)).await
}

/// List the runs that are open to the reader
#[utoipa::path(get, path = "/v1/runs", tag = "runs", params(Who, RunQuery),
    responses((status = 200, description = "One page", body = RunPage)))]
async fn list_runs(request: Asking<RunQuery>) -> Answer<RunPage> {
    request.answer(|service, call, query| service.runs(call, query)).await
}

/// Read a run's state, now or at an earlier event
#[utoipa::path(get, path = "/v1/runs/{id}", tag = "runs", params(("id" = String, Path), Who, StateQuery),
    responses((status = 200, description = "The state, as the reader sees it", body = RunReport)))]
async fn get_run(request: Asking<StateQuery>, Id(id): Id) -> Answer<RunReport> {
    request.answer(move |service, call, query| service.run_state(call, &id, query)).await
}

/// Report an event, for the policy to judge
#[utoipa::path(post, path = "/v1/runs/{id}/events", tag = "runs", params(("id" = String, Path), Who),
    request_body = NewEvent,
    responses((status = 200, description = "The ruling. A refused event is recorded too", body = EventAnswer)))]
async fn report_event(request: Asking, Id(id): Id, Body(body): Body<NewEvent>) -> Answer<EventAnswer> {
    request.answer(move |service, call, _| service.report_event(call, &id, body)).await
}

/// Read a run's events
#[utoipa::path(get, path = "/v1/runs/{id}/events", tag = "runs", params(("id" = String, Path), Who, EventQuery),
    responses((status = 200, description = "One page", body = EventPage)))]
async fn list_run_events(request: Asking<EventQuery>, Id(id): Id) -> Answer<EventPage> {
    request.answer(move |service, call, query| service.run_events(call, &id, query)).await
}

/// Read every version of a run's contract
#[utoipa::path(get, path = "/v1/runs/{id}/contracts", tag = "runs", params(("id" = String, Path), Who, ContractQuery),
    responses((status = 200, description = "One page", body = ContractPage)))]
async fn list_contracts(request: Asking<ContractQuery>, Id(id): Id) -> Answer<ContractPage> {
    request.answer(move |service, call, query| service.run_contracts(call, &id, query)).await
}

/// Ask whether a held event has been approved
#[utoipa::path(get, path = "/v1/runs/{id}/decisions/{decision}", tag = "runs",
    params(("id" = String, Path), ("decision" = String, Path), Who),
    responses((status = 200, description = "The decision", body = DecisionReport)))]
async fn get_decision(request: Asking, Id((id, decision)): Id<(String, String)>) -> Answer<DecisionReport> {
    request.answer(move |service, call, _| service.run_decision(call, &id, &decision)).await
}

/// Read every version of an artifact
#[utoipa::path(get, path = "/v1/runs/{id}/artifacts/{name}", tag = "runs",
    params(("id" = String, Path), ("name" = String, Path), Who),
    responses((status = 200, description = "Its versions", body = ArtifactVersions)))]
async fn get_artifact(request: Asking, Id((id, name)): Id<(String, String)>) -> Answer<ArtifactVersions> {
    request.answer(move |service, call, _| service.run_artifact(call, &id, &name)).await
}

/// Render a run's cards for its room
#[utoipa::path(get, path = "/v1/runs/{id}/cards", tag = "runs", params(("id" = String, Path), Who, CardQuery),
    responses((status = 200, description = "The cards", body = CardList)))]
async fn get_cards(request: Asking<CardQuery>, Id(id): Id) -> Answer<CardList> {
    request.answer(move |service, call, query| service.run_cards(call, &id, query)).await
}

/// Ask which of a run's manifests are stale
#[utoipa::path(get, path = "/v1/runs/{id}/manifests", tag = "runs", params(("id" = String, Path), Who, ManifestQuery),
    responses((status = 200, description = "One page", body = RunManifests)))]
async fn list_run_manifests(request: Asking<ManifestQuery>, Id(id): Id) -> Answer<RunManifests> {
    request.answer(move |service, call, query| service.run_manifests(call, &id, query)).await
}

/// Issue a short-lived key for this run and reader
#[utoipa::path(post, path = "/v1/runs/{id}/keys", tag = "runs", params(("id" = String, Path), Who),
    request_body = NewRunKey,
    responses((status = 200, description = "The key, with its secret", body = KeyInfo)))]
async fn issue_run_key(request: Asking, Id(id): Id, Body(body): Body<NewRunKey>) -> Answer<KeyInfo> {
    request.answer(move |service, call, _| service.issue_run_key(call, &id, body)).await
}

/// Answer a consultation with a released opinion
#[utoipa::path(post, path = "/v1/runs/{id}/opinion", tag = "runs", params(("id" = String, Path), Who),
    request_body = Opinion,
    responses((status = 200, description = "The opinion, as a source", body = SourceOutcome)))]
async fn answer_consultation(request: Asking, Id(id): Id, Body(body): Body<Opinion>) -> Answer<SourceOutcome> {
    request.answer(move |service, call, _| service.answer_consultation(call, &id, body)).await
}

/// List the approved changes that wait for a connector
#[utoipa::path(get, path = "/v1/upstream-changes", tag = "runs",
    responses((status = 200, description = "The changes", body = UpstreamChanges)))]
async fn list_upstream_changes(request: Plain) -> Answer<UpstreamChanges> {
    request.answer(|service, caller, _| service.upstream_changes(caller)).await
}

/// Report that the upstream system has made an approved change
#[utoipa::path(post, path = "/v1/runs/{id}/decisions/{decision}/receipt", tag = "runs",
    params(("id" = String, Path), ("decision" = String, Path), Who),
    request_body = ChangeReceipt,
    responses((status = 200, description = "What changed in the mirror", body = EntityWritten)))]
async fn confirm_upstream(
    request: Asking,
    Id((id, decision)): Id<(String, String)>,
    Body(body): Body<ChangeReceipt>,
) -> Answer<EntityWritten> {
    request.answer(move |service, call, _| service.confirm_upstream(call, &id, &decision, body)).await
}
