//! Accepting connections, and stopping gracefully.

use std::sync::Arc;
use std::time::Duration;

use axum::serve::ListenerExt;
use tokio::net::TcpListener;

use crate::Service;

/// How long requests in flight get to finish once the server is told to stop.
const GRACE: Duration = Duration::from_secs(10);

/// Serves until [`Service::close`] is called.
pub async fn serve(service: Arc<Service>, listener: TcpListener) -> std::io::Result<()> {
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    let serving = axum::serve(listener, super::router(service.clone())).with_graceful_shutdown(service.closing());
    let overdue = async {
        service.closing().await;
        tokio::time::sleep(GRACE).await;
    };
    tokio::select! {
        served = serving => served,
        () = overdue => Ok(()),
    }
}
