//! The console face.

use std::sync::Arc;

use axum::Router;

use crate::Service;

pub(crate) fn router(_service: &Arc<Service>) -> Router<Arc<Service>> {
    Router::new()
}
