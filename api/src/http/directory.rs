//! Principals and keys.

use axum::http::StatusCode;
use stemma_graph::NewPrincipal;
use utoipa_axum::routes;

use super::request::{Answer, Body, Id, Plain};
use super::{Problem, Routes};
use stemma_service::directory::{Identity, PrincipalBatch, PrincipalPage, PrincipalQuery};
use stemma_service::keys::{KeyInfo, KeyList, NewKey};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(put_principals, list_principals))
        .routes(routes!(get_principal))
        .routes(routes!(issue_key, list_keys))
        .routes(routes!(revoke_key))
        .routes(routes!(whoami))
}

/// Create or update users, agents and groups
#[utoipa::path(post, path = "/v1/principals", tag = "directory", request_body = PrincipalBatch,
    responses((status = 200, description = "The principals as they now stand", body = PrincipalBatch)))]
async fn put_principals(request: Plain, Body(batch): Body<PrincipalBatch>) -> Answer<PrincipalBatch> {
    request.answer(|service, caller, _| service.put_principals(caller, batch)).await
}

/// List principals
#[utoipa::path(get, path = "/v1/principals", tag = "directory", params(PrincipalQuery),
    responses((status = 200, description = "One page, oldest first", body = PrincipalPage)))]
async fn list_principals(request: Plain<PrincipalQuery>) -> Answer<PrincipalPage> {
    request.answer(|service, caller, query| service.principals(caller, query)).await
}

/// Read a principal
#[utoipa::path(get, path = "/v1/principals/{id}", tag = "directory",
    params(("id" = String, Path, description = "Its id or an alias")),
    responses((status = 200, description = "The principal", body = NewPrincipal)))]
async fn get_principal(request: Plain, Id(id): Id) -> Answer<NewPrincipal> {
    request.answer(move |service, caller, _| service.principal(caller, &id)).await
}

/// Issue an API key
#[utoipa::path(post, path = "/v1/keys", tag = "directory", request_body = NewKey,
    responses((status = 200, description = "The key, with its secret, which cannot be had again", body = KeyInfo)))]
async fn issue_key(request: Plain, Body(key): Body<NewKey>) -> Answer<KeyInfo> {
    request.answer(|service, caller, _| service.issue_key(caller, key)).await
}

/// List API keys
#[utoipa::path(get, path = "/v1/keys", tag = "directory",
    responses((status = 200, description = "The keys, without their secrets", body = KeyList)))]
async fn list_keys(request: Plain) -> Answer<KeyList> {
    request.answer(|service, caller, _| service.keys(caller)).await
}

/// Revoke an API key
#[utoipa::path(delete, path = "/v1/keys/{id}", tag = "directory", params(("id" = String, Path)),
    responses((status = 204, description = "The key no longer works")))]
async fn revoke_key(request: Plain, Id(id): Id) -> Result<StatusCode, Problem> {
    request.acknowledge(move |service, caller, _| service.revoke_key(caller, &id)).await
}

/// Describe the key that makes this call
#[utoipa::path(get, path = "/v1/whoami", tag = "directory",
    responses((status = 200, description = "Its principal and scopes", body = Identity)))]
async fn whoami(request: Plain) -> Answer<Identity> {
    request.answer(|service, caller, _| service.identity(caller)).await
}
