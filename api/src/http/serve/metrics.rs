//! Prometheus metrics, and a trace of each request. Both name a route by its template, so neither holds an id.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Router;
use axum::extract::{MatchedPath, Request, State};
use axum::http::{HeaderMap, HeaderValue, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use stemma_graph::Error;
use tracing::Instrument;

use crate::http::Problem;
use crate::http::request::{authenticate, blocking};
use stemma_service::Service;

/// A request that takes longer is logged at the default level.
const SLOW: Duration = Duration::from_secs(2);

type Durations = Family<[(&'static str, String); 3], Histogram, fn() -> Histogram>;

pub(super) struct Metrics {
    service: Arc<Service>,
    durations: Durations,
    in_flight: Gauge,
}

impl Metrics {
    pub fn new(service: Arc<Service>) -> Self {
        // From a quarter of a millisecond to half a minute.
        let durations = Durations::new_with_constructor(|| Histogram::new(exponential_buckets(0.000_25, 2.0, 18)));
        Self { service, durations, in_flight: Gauge::default() }
    }
}

pub(super) fn route(metrics: Arc<Metrics>) -> Router {
    Router::new().route("/metrics", get(scrape)).with_state(metrics)
}

async fn scrape(State(metrics): State<Arc<Metrics>>, headers: HeaderMap) -> Result<Response, Problem> {
    let caller = authenticate(&headers, &metrics.service).await?;
    let text = blocking(move || {
        let mut registry = Registry::with_prefix("stemma");
        registry.register("request_duration_seconds", "Time to the start of an answer", metrics.durations.clone());
        registry.register("requests_in_flight", "Requests being answered", metrics.in_flight.clone());
        for (name, help, value) in metrics.service.gauges(&caller)? {
            registry.register(name, help, ConstGauge::new(value));
        }
        let mut text = String::new();
        encode(&mut text, &registry).map(|()| text).map_err(|error| Error::Storage(error.to_string()))
    });
    let kind = [(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")];
    Ok((kind, text.await?).into_response())
}

/// Counts a request until it is answered or its client goes.
struct InFlight<'g>(&'g Gauge);

impl Drop for InFlight<'_> {
    fn drop(&mut self) {
        self.0.dec();
    }
}

pub(super) async fn observe(State(metrics): State<Arc<Metrics>>, request: Request, next: Next) -> Response {
    let route = request.extensions().get::<MatchedPath>().map_or("unknown", MatchedPath::as_str).to_owned();
    // Any token is a valid method, and each would be a series of its own.
    let known = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"].into_iter().find(|known| request.method() == *known);
    let (method, trace, start) = (known.unwrap_or("other"), trace_id(request.headers()), Instant::now());

    metrics.in_flight.inc();
    let _counted = InFlight(&metrics.in_flight);
    let span = tracing::info_span!("request", %trace, %method, %route);
    let mut response = next.run(request).instrument(span.clone()).await;

    let (status, elapsed) = (response.status().as_u16(), start.elapsed());
    span.in_scope(|| match elapsed > SLOW {
        true => tracing::info!(status, ?elapsed, "answered slowly"),
        false => tracing::debug!(status, ?elapsed, "answered"),
    });
    let labels = [("method", method.to_owned()), ("route", route), ("status", status.to_string())];
    metrics.durations.get_or_create(&labels).observe(elapsed.as_secs_f64());
    response
        .headers_mut()
        .extend(HeaderValue::try_from(trace).map(|id| (header::HeaderName::from_static("x-request-id"), id)));
    response
}

/// The trace id of a W3C `traceparent` header, or a new one.
fn trace_id(headers: &HeaderMap) -> String {
    let given = headers.get("traceparent").and_then(|value| value.to_str().ok()?.split('-').nth(1));
    let valid =
        given.filter(|id| id.len() == 32).and_then(|id| u128::from_str_radix(id, 16).ok()).filter(|&id| id != 0);
    format!("{:032x}", valid.unwrap_or_else(rand::random))
}
