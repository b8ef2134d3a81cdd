//! The stylesheet, the script and the icons, which are part of the binary.

use std::sync::{Arc, LazyLock};

use axum::Router;
use axum::http::header;
use axum::routing::get;
use maud::{Markup, html};

use super::link::ROOT;
use stemma_service::Service;

/// Name, media type and content.
const ASSETS: [(&str, &str, &str); 4] = [
    ("console.css", "text/css; charset=utf-8", include_str!("assets/console.css")),
    ("console.js", "text/javascript; charset=utf-8", include_str!("assets/console.js")),
    ("icons.svg", "image/svg+xml", include_str!("assets/icons.svg")),
    ("mark.svg", "image/svg+xml", include_str!("assets/mark.svg")),
];

/// In each asset's address, so that browsers may keep it for good and still get the next release's.
static VERSION: LazyLock<String> =
    LazyLock::new(|| hex::encode(&blake3::hash(ASSETS.map(|asset| asset.2).concat().as_bytes()).as_bytes()[..6]));

pub fn address(name: &str) -> String {
    format!("{ROOT}/assets/{name}?v={}", *VERSION)
}

pub fn icon(name: &str) -> Markup {
    html! { svg.icon aria-hidden="true" { use href={ (address("icons.svg")) "#" (name) } {} } }
}

pub fn router() -> Router<Arc<Service>> {
    ASSETS.into_iter().fold(Router::new(), |router, (name, media_type, content)| {
        let headers = [(header::CONTENT_TYPE, media_type), (header::CACHE_CONTROL, "max-age=31536000, immutable")];
        router.route(&format!("{ROOT}/assets/{name}"), get(async move || (headers, content)))
    })
}
