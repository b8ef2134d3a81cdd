//! How every HTTP client is set up.

use std::time::Duration;

use ureq::config::ConfigBuilder;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::AgentScope;

/// Short, so that a machine without a network is soon known to have no model.
const CONNECT: Duration = Duration::from_secs(5);

/// Makes `ring` the process's TLS provider: it builds with a C compiler alone.
pub fn install_tls() {
    // It fails only if a provider is installed already.
    tls_provider().install_default().ok();
}

#[expect(deprecated, reason = "ring has no post-quantum key exchange")]
pub fn tls_provider() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// A client that trusts the platform's certificates, and returns an error status as a response.
pub fn web_client() -> ConfigBuilder<AgentScope> {
    install_tls();
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build();
    ureq::Agent::config_builder().tls_config(tls).http_status_as_error(false)
}

/// A [`web_client`] for model hubs and model servers, which gives up soon on one that it cannot connect to.
pub fn model_client() -> ConfigBuilder<AgentScope> {
    web_client()
        .user_agent(concat!("stemma/", env!("CARGO_PKG_VERSION")))
        .timeout_resolve(Some(CONNECT))
        .timeout_connect(Some(CONNECT))
}
