//! Outgoing HTTP.

use ureq::config::ConfigBuilder;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::AgentScope;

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
