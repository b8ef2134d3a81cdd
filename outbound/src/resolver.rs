//! Remembers the addresses of the one server that a client calls.

use std::time::{Duration, Instant};

use parking_lot::Mutex;
use ureq::config::Config;
use ureq::http::Uri;
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::NextTimeout;

/// Brief, so that an endpoint that moves is soon found again.
const ADDRESSES_KEPT: Duration = Duration::from_secs(5);

/// ureq starts a thread and looks the host up for every request, even on an open connection. Each query would wait for that.
#[derive(Debug, Default)]
pub(crate) struct LatestAddresses(Mutex<Option<(Uri, Instant, ResolvedSocketAddrs)>>);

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
