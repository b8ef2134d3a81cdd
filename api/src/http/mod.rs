//! The HTTP face: each route parses its request and calls one operation of the service.

mod agents;
mod audit;
mod backup;
mod changes;
mod console;
mod consolidation;
mod directory;
mod entities;
mod erasure;
mod facts;
mod files;
mod identity;
mod imports;
mod lineage;
mod manifests;
mod openapi;
pub(crate) mod problem;
mod recall;
pub mod request;
mod review;
mod revocations;
mod runs;
mod serve;
mod sources;
mod tables;

use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderValue, Method, StatusCode, Uri, header};
use axum::response::Response;
use axum::routing::get;
use axum::{Json, Router};
pub use problem::Problem;
pub use serve::{Door, Tls, serve};
use utoipa_axum::router::OpenApiRouter;

use stemma_service::Service;

type Routes = OpenApiRouter<Arc<Service>>;

fn routes() -> Routes {
    let groups = [
        directory::routes(),
        sources::routes(),
        imports::routes(),
        recall::routes(),
        manifests::routes(),
        facts::routes(),
        entities::routes(),
        tables::routes(),
        changes::routes(),
        consolidation::routes(),
        review::routes(),
        runs::routes(),
        lineage::routes(),
        revocations::routes(),
        erasure::routes(),
        audit::routes(),
        backup::routes(),
        files::routes(),
        agents::routes(),
        identity::routes(),
        console::routes(),
    ];
    groups.into_iter().fold(Routes::new(), Routes::merge)
}

/// The OpenAPI 3.1 document.
pub fn document() -> utoipa::openapi::OpenApi {
    openapi::complete(routes().into_openapi())
}

/// The API and MCP, with `pages` beside them.
pub fn router(service: Arc<Service>, pages: Router<Arc<Service>>) -> Router {
    Router::from(routes())
        .route("/healthz", get(health))
        .route("/openapi.json", get(async || Json(document())))
        .merge(crate::mcp::router(&service))
        .merge(pages)
        .fallback(async |uri: Uri| Problem::new(StatusCode::NOT_FOUND, format!("no route {}", uri.path())))
        .method_not_allowed_fallback(async |method: Method, uri: Uri| {
            Problem::new(StatusCode::METHOD_NOT_ALLOWED, format!("{} does not take {method}", uri.path()))
        })
        .layer(DefaultBodyLimit::max(request::MOST_BODY_BYTES))
        .layer(axum::middleware::map_response(forbid_caching))
        .with_state(service)
}

async fn health(State(service): State<Arc<Service>>) -> Result<&'static str, Problem> {
    request::blocking(move || service.check_health()).await.map(|()| "ok\n")
}

/// A cached answer would outlive a revocation.
async fn forbid_caching(mut response: Response) -> Response {
    let headers = response.headers_mut();
    headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}
