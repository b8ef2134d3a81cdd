//! The console face: pages that are rendered on the server from the service's own operations.
//!
//! A page is a function from a [`visit::Visit`] and its parameters to markup. `maud` escapes every value, and the
//! content security policy lets nothing run that a page might still hold.

mod assets;
mod browser;
mod frame;
mod graph;
mod link;
mod memories;
mod oidc;
mod pages;
mod reader;
mod sign_in;
mod text;
mod visit;
mod widgets;

use std::sync::Arc;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::response::Redirect;
use axum::routing::{get, post};
use link::ROOT;

use stemma_service::Service;

/// The largest form lists a group's members: this holds a hundred thousand.
const MOST_FORM_BYTES: usize = 4 << 20;

pub fn router() -> Router<Arc<Service>> {
    let sign_in_routes = [
        ("/", get(async || Redirect::to(ROOT))),
        ("/sign-in", get(sign_in::show).post(sign_in::with_key)),
        ("/enter", get(sign_in::with_link)),
        ("/oidc", get(oidc::start)),
        (oidc::CALLBACK, get(oidc::finish)),
        ("/sign-out", post(sign_in::sign_out)),
    ];
    let routes = sign_in_routes.into_iter().chain(pages::routes());
    routes
        .fold(assets::router(), |router, (page, route)| router.route(&format!("{ROOT}{page}"), route))
        .route("/", get(async || Redirect::to(ROOT)))
        .route_layer(DefaultBodyLimit::max(MOST_FORM_BYTES))
        .route_layer(axum::middleware::map_response(browser::add_security_headers))
}
