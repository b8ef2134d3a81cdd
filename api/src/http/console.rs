//! One-time links to the console.

use utoipa_axum::routes;

use super::Routes;
use super::request::{Answer, Asking};
use stemma_service::Who;
use stemma_service::console::ConsoleLink;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(console_link))
}

/// Make a link that signs one browser in to the console with this key
#[utoipa::path(post, path = "/v1/console/links", tag = "directory", params(Who),
    responses((status = 200, description = "It works once, within an hour", body = ConsoleLink)))]
async fn console_link(request: Asking) -> Answer<ConsoleLink> {
    request.answer(|service, call, _| service.console_link(call)).await
}
