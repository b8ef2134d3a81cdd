//! The mcp face.

use std::sync::Arc;

use axum::Router;

use crate::Service;

/// Where MCP is served.
pub const PATH: &str = "/mcp";
/// Where RFC 9728 puts a resource's metadata: the resource's own path follows it.
pub(crate) const METADATA_PATH: &str = "/.well-known/oauth-protected-resource";

pub(crate) fn router(_service: &Arc<Service>) -> Router<Arc<Service>> {
    Router::new()
}
