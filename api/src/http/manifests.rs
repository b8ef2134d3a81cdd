//! Manifests.

use utoipa_axum::routes;

use super::Routes;
use super::request::{Answer, Asking, Body, Id};
use stemma_service::Who;
use stemma_service::manifests::{Manifest, NewManifest};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(create_manifest)).routes(routes!(get_manifest))
}

/// Assemble cited context for a model call, within a budget of tokens
#[utoipa::path(post, path = "/v1/manifests", tag = "manifests", params(Who), request_body = NewManifest,
    responses((status = 200, description = "What is valid now for the reader", body = Manifest)))]
async fn create_manifest(request: Asking, Body(new): Body<NewManifest>) -> Answer<Manifest> {
    request.answer(move |service, call, _| service.create_manifest(call, &new)).await
}

/// Read a manifest again
#[utoipa::path(get, path = "/v1/manifests/{id}", tag = "manifests", params(("id" = String, Path), Who),
    responses((status = 200, description = "The same, less what has been withdrawn since", body = Manifest)))]
async fn get_manifest(request: Asking, Id(id): Id) -> Answer<Manifest> {
    request.answer(move |service, call, _| service.manifest(call, &id)).await
}
