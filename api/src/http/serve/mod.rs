//! Serving the routes to the network: connections, TLS, the limits that keep a server up, and its metrics.

mod intake;
pub(super) mod lanes;
mod metrics;
mod rate;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::middleware::from_fn_with_state;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::{GracefulShutdown, Watcher};
use hyper_util::service::TowerToHyperService;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use stemma_graph::{Error, Result};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio_rustls::TlsAcceptor;

use stemma_service::Service;

/// How long requests in flight get to finish once the server is told to stop.
const GRACE: Duration = Duration::from_secs(10);
/// How long a client may take over a handshake or a request's head, pause within its body, leave an answer unread, or
/// keep an idle connection.
const CLIENT_PATIENCE: Duration = Duration::from_secs(30);
const MOST_CONNECTIONS: usize = 4_096;

/// A bound socket, and the identity to present on it if it speaks TLS.
pub struct Door {
    pub listener: std::net::TcpListener,
    pub tls: Option<Tls>,
}

#[derive(Clone)]
pub struct Tls(TlsAcceptor);

impl Tls {
    /// From PEM files: a certificate chain, and its private key.
    pub fn load(certificate: &Path, key: &Path) -> Result<Self> {
        let unusable = |path: &Path, error: &dyn std::fmt::Display| {
            Error::Invalid(format!("cannot use {} for TLS: {error}", path.display()))
        };
        let chain = CertificateDer::pem_file_iter(certificate).and_then(Iterator::collect);
        let chain: Vec<_> = chain.map_err(|error| unusable(certificate, &error))?;
        let private = PrivateKeyDer::from_pem_file(key).map_err(|error| unusable(key, &error))?;
        let config = rustls::ServerConfig::builder_with_provider(stemma_outbound::tls_provider().into())
            .with_safe_default_protocol_versions()
            .and_then(|config| config.with_no_client_auth().with_single_cert(chain, private));
        Ok(Self(Arc::new(config.map_err(|error| unusable(certificate, &error))?).into()))
    }
}

/// Serves until [`Service::close`] is called. Each key may make `rate` requests a second.
pub async fn serve(
    service: Arc<Service>,
    pages: Router<Arc<Service>>,
    doors: Vec<Door>,
    rate: u32,
) -> std::io::Result<()> {
    let metrics = Arc::new(metrics::Metrics::new(service.clone()));
    let router = super::router(service.clone(), pages)
        .merge(metrics::route(metrics.clone()))
        .layer(from_fn_with_state(Arc::new(lanes::Lanes::default()), lanes::assign))
        .layer(from_fn_with_state(Arc::new(rate::Rates::new(rate)), rate::limit))
        .layer(from_fn_with_state(Arc::new(intake::Intake::default()), intake::bound))
        .layer(from_fn_with_state(metrics, metrics::observe));
    let graceful = GracefulShutdown::new();
    let accepting = doors.into_iter().map(|door| accept(door, &router, &graceful));
    tokio::select! {
        failed = futures_util::future::try_join_all(accepting) => drop(failed?),
        () = service.closing() => {}
    }
    tokio::time::timeout(GRACE, graceful.shutdown()).await.ok();
    Ok(())
}

async fn accept(Door { listener, tls }: Door, router: &Router, graceful: &GracefulShutdown) -> std::io::Result<()> {
    listener.set_nonblocking(true)?;
    let (listener, places) = (TcpListener::from_std(listener)?, Arc::new(Semaphore::new(MOST_CONNECTIONS)));
    while let Ok(place) = places.clone().acquire_owned().await {
        let stream = match listener.accept().await.and_then(|(stream, _)| tuned(stream)) {
            Ok(stream) => stream,
            Err(error) => {
                // Most often the process is out of file descriptors, until some connection ends.
                tracing::warn!(%error, "a connection could not be accepted");
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            }
        };
        let (tls, router, watcher) = (tls.clone(), router.clone(), graceful.watcher());
        tokio::spawn(async move {
            match tls {
                None => converse(stream, router, watcher).await,
                Some(Tls(tls)) => {
                    if let Ok(Ok(stream)) = tokio::time::timeout(CLIENT_PATIENCE, tls.accept(stream)).await {
                        converse(stream, router, watcher).await;
                    }
                }
            }
            drop(place);
        });
    }
    Ok(())
}

fn tuned(stream: TcpStream) -> std::io::Result<TcpStream> {
    stream.set_nodelay(true)?;
    #[cfg(target_os = "linux")]
    socket2::SockRef::from(&stream).set_tcp_user_timeout(Some(CLIENT_PATIENCE))?;
    Ok(stream)
}

async fn converse(stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static, router: Router, watcher: Watcher) {
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(CLIENT_PATIENCE);
    // A client that hangs up or stalls is no fault of the server's.
    watcher.watch(builder.serve_connection(TokioIo::new(stream), TowerToHyperService::new(router))).await.ok();
}
