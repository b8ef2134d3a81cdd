//! The HTTP client for model hubs and embedding endpoints.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use ureq::config::Config;
use ureq::http::Uri;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{DefaultConnector, NextTimeout};

/// Short, so that a machine without a network is soon known to have no model.
const CONNECT: Duration = Duration::from_secs(5);

/// Brief, so that an endpoint that moves is soon found again.
const ADDRESSES_KEPT: Duration = Duration::from_secs(5);

/// A client that trusts the platform's certificates, and gives up after `stall` without a byte.
#[expect(deprecated, reason = "ring has no post-quantum key exchange, but builds with a C compiler alone")]
pub fn http_agent(stall: Duration) -> ureq::Agent {
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let config = ureq::Agent::config_builder()
        .tls_config(tls.build())
        .user_agent(concat!("stemma/", env!("CARGO_PKG_VERSION")))
        .timeout_resolve(Some(CONNECT))
        .timeout_connect(Some(CONNECT))
        .timeout_per_read(Some(stall));
    ureq::Agent::with_parts(config.build(), DefaultConnector::new(), LatestAddresses::default())
}

/// ureq starts a thread and looks the host up for every request, even on an open connection. Each query would wait for that.
#[derive(Debug, Default)]
struct LatestAddresses(Mutex<Option<(Uri, Instant, ResolvedSocketAddrs)>>);

impl Resolver for LatestAddresses {
    fn resolve(&self, uri: &Uri, config: &Config, timeout: NextTimeout) -> Result<ResolvedSocketAddrs, ureq::Error> {
        let latest = self.0.lock().clone().filter(|(known, at, _)| known == uri && at.elapsed() < ADDRESSES_KEPT);
        if let Some((.., addresses)) = latest {
            return Ok(addresses);
        }
        let addresses = DefaultResolver::default().resolve(uri, config, timeout)?;
        *self.0.lock() = Some((uri.clone(), Instant::now(), addresses.clone()));
        Ok(addresses)
    }
}
