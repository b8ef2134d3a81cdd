//! The security policy, instructions, apps and releases.

use axum::http::StatusCode;
use stemma_runs::{App, AppVersion, Instruction, SecurityPolicy};
use utoipa_axum::routes;

use crate::http::request::{Answer, Asking, Body, Id, Plain};
use crate::http::{Problem, Routes};
use stemma_service::Who;
use stemma_service::runs::{
    AppApproval, AppCall, AppList, AppSession, InstructionChoice, InstructionList, InstructionQuery,
    InstructionVersion, NewRelease, ReleaseList, ReleaseQuery, Widening,
};
use stemma_service::sources::SourceOutcome;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(get_security_policy, put_security_policy))
        .routes(routes!(list_instructions))
        .routes(routes!(propose_instruction))
        .routes(routes!(choose_instruction))
        .routes(routes!(list_apps))
        .routes(routes!(register_app, withdraw_app))
        .routes(routes!(approve_app))
        .routes(routes!(call_app))
        .routes(routes!(create_release, list_releases))
        .routes(routes!(widen))
}

/// Read the security policy
#[utoipa::path(get, path = "/v1/security-policy", tag = "governance",
    responses((status = 200, description = "The policy in force", body = SecurityPolicy)))]
async fn get_security_policy(request: Plain) -> Answer<SecurityPolicy> {
    request.answer(|service, caller, _| service.security_policy(caller)).await
}

/// Replace the security policy
#[utoipa::path(put, path = "/v1/security-policy", tag = "governance", request_body = SecurityPolicy,
    responses((status = 200, description = "The policy in force", body = SecurityPolicy)))]
async fn put_security_policy(request: Plain, Body(body): Body<SecurityPolicy>) -> Answer<SecurityPolicy> {
    request.answer(|service, caller, _| service.put_security_policy(caller, body)).await
}

/// List versions of agents' instructions
#[utoipa::path(get, path = "/v1/instructions", tag = "governance", params(Who, InstructionQuery),
    responses((status = 200, description = "The versions", body = InstructionList)))]
async fn list_instructions(request: Asking<InstructionQuery>) -> Answer<InstructionList> {
    request.answer(|service, call, query| service.instructions(call, query)).await
}

/// Propose a version of an agent's rule, skill or profile
#[utoipa::path(post, path = "/v1/instructions/{of}", tag = "governance", params(("of" = String, Path), Who),
    request_body = Instruction,
    responses((status = 200, description = "The version, with its hash", body = InstructionVersion)))]
async fn propose_instruction(request: Asking, Id(of): Id, Body(body): Body<Instruction>) -> Answer<InstructionVersion> {
    request.answer(move |service, call, _| service.propose_instruction(call, &of, body)).await
}

/// Approve, refuse, roll back or withdraw an instruction
#[utoipa::path(post, path = "/v1/instructions/{of}/{name}", tag = "governance",
    params(("of" = String, Path), ("name" = String, Path), Who),
    request_body = InstructionChoice,
    responses((status = 204, description = "It holds from the next manifest")))]
async fn choose_instruction(
    request: Asking,
    Id((of, name)): Id<(String, String)>,
    Body(body): Body<InstructionChoice>,
) -> Result<StatusCode, Problem> {
    request.acknowledge(move |service, call, _| service.choose_instruction(call, &of, &name, body)).await
}

/// List the apps that the asker owns, registered or may call
#[utoipa::path(get, path = "/v1/apps", tag = "governance", params(Who),
    responses((status = 200, description = "By id", body = AppList)))]
async fn list_apps(request: Asking) -> Answer<AppList> {
    request.answer(|service, call, _| service.apps(call)).await
}

/// Register a version of an app or job
#[utoipa::path(put, path = "/v1/apps/{id}", tag = "governance", params(("id" = String, Path), Who),
    request_body = AppVersion,
    responses((status = 200, description = "The app", body = App)))]
async fn register_app(request: Asking, Id(id): Id, Body(body): Body<AppVersion>) -> Answer<App> {
    request.answer(move |service, call, _| service.register_app(call, &id, body)).await
}

/// End an app's delegation
#[utoipa::path(delete, path = "/v1/apps/{id}", tag = "governance", params(("id" = String, Path), Who),
    responses((status = 204, description = "Its keys no longer work")))]
async fn withdraw_app(request: Asking, Id(id): Id) -> Result<StatusCode, Problem> {
    request.acknowledge(move |service, call, _| service.withdraw_app(call, &id)).await
}

/// Approve one exact version of an app, as its owner
#[utoipa::path(post, path = "/v1/apps/{id}/approvals", tag = "governance", params(("id" = String, Path), Who),
    request_body = AppApproval,
    responses((status = 200, description = "The app", body = App)))]
async fn approve_app(request: Asking, Id(id): Id, Body(body): Body<AppApproval>) -> Answer<App> {
    request.answer(move |service, call, _| service.approve_app(call, &id, body)).await
}

/// Start a call of an app
#[utoipa::path(post, path = "/v1/apps/{id}/calls", tag = "governance", params(("id" = String, Path), Who),
    request_body = AppCall,
    responses((status = 200, description = "A key for the call", body = AppSession)))]
async fn call_app(request: Asking, Id(id): Id, Body(body): Body<AppCall>) -> Answer<AppSession> {
    request.answer(move |service, call, _| service.call_app(call, &id, body)).await
}

/// Release a derived text without its inputs
#[utoipa::path(post, path = "/v1/releases", tag = "governance", params(Who), request_body = NewRelease,
    responses((status = 200, description = "The release, as a source", body = SourceOutcome)))]
async fn create_release(request: Asking, Body(body): Body<NewRelease>) -> Answer<SourceOutcome> {
    request.answer(|service, call, _| service.release(call, body)).await
}

/// List releases, as an auditor
#[utoipa::path(get, path = "/v1/releases", tag = "governance", params(ReleaseQuery),
    responses((status = 200, description = "One page", body = ReleaseList)))]
async fn list_releases(request: Plain<ReleaseQuery>) -> Answer<ReleaseList> {
    request.answer(|service, caller, query| service.releases(caller, query)).await
}

/// Open something that a run wrote to more than its audience
#[utoipa::path(post, path = "/v1/widenings", tag = "governance", params(Who), request_body = Widening,
    responses((status = 204, description = "It holds from the next read")))]
async fn widen(request: Asking, Body(body): Body<Widening>) -> Result<StatusCode, Problem> {
    request.acknowledge(|service, call, _| service.widen(call, body)).await
}
