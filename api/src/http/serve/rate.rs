//! A limit on each key's requests a second.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use lru::LruCache;
use parking_lot::Mutex;
use stemma_graph::Key;

use super::lanes::is_urgent;
use crate::http::Problem;
use crate::http::request::bearer;

/// A key that has been quiet may use this much of its allowance at once.
const BURST: Duration = Duration::from_secs(2);
const KEYS_REMEMBERED: NonZeroUsize = NonZeroUsize::MIN.saturating_add(100_000);

pub(super) struct Rates {
    per_second: u32,
    /// By key, the moment up to which its allowance is spent.
    spent: Mutex<LruCache<[u8; 32], Instant>>,
}

impl Rates {
    pub fn new(per_second: u32) -> Self {
        let mut spent = LruCache::unbounded();
        spent.resize(KEYS_REMEMBERED);
        Self { per_second: per_second.max(1), spent: Mutex::new(spent) }
    }

    /// Spends one request, or says how long to wait.
    fn spend(&self, key: [u8; 32], now: Instant) -> Option<Duration> {
        let mut spent = self.spent.lock();
        let until = spent.get_or_insert_mut(key, || now);
        let next = (*until).max(now) + Duration::from_secs(1) / self.per_second;
        let wait = Some(next.duration_since(now + BURST)).filter(|wait| !wait.is_zero());
        if wait.is_none() {
            *until = next;
        }
        wait
    }
}

pub(super) async fn limit(State(rates): State<Arc<Rates>>, request: Request, next: Next) -> Response {
    let key = bearer(request.headers()).filter(|_| !is_urgent(&request)).map(Key::hash);
    let Some(wait) = key.and_then(|key| rates.spend(key, Instant::now())) else { return next.run(request).await };
    let detail = format!("this key is over its limit of {} requests a second", rates.per_second);
    let retry = [(header::RETRY_AFTER, wait.as_secs_f64().ceil().to_string())];
    (retry, Problem::new(StatusCode::TOO_MANY_REQUESTS, detail)).into_response()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_is_allowed_and_then_the_rate() {
        let (rates, start) = (&Rates::new(10), Instant::now());
        let allowed =
            |key, at| (0..100).filter(move |_| rates.spend([key; 32], start + Duration::from_secs(at)).is_none());
        assert_eq!([allowed(1, 0).count(), allowed(1, 1).count(), allowed(2, 1).count()], [20, 10, 20]);
    }
}
