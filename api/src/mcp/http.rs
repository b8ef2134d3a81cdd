//! Streamable HTTP. No session lives in memory, so any node can answer any request, before or after a restart.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use rmcp::model::CallToolResult;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use stemma_graph::Scope;

use super::{METADATA_PATH, PATH, SESSION_HEADER, Server, failure};
use crate::http::Problem;
use crate::http::request::{Asking, Raw, bearer, blocking};
use stemma_service::Service;

pub(crate) fn router(_service: &Arc<Service>) -> Router<Arc<Service>> {
    Router::new().route(PATH, post(answer))
}

#[derive(Default, serde::Deserialize)]
struct Envelope {
    method: String,
}

async fn answer(
    State(service): State<Arc<Service>>,
    parts: Parts,
    request: Result<Asking, Problem>,
    Raw(body): Raw,
) -> Result<Response, Response> {
    let has_token = bearer(&parts.headers).is_some();
    let call = request.map_err(|problem| challenge(&service, problem, has_token.then_some("invalid_token")))?.by;
    let lacking = call.caller.require_any(&[Scope::Read, Scope::Write]).err();
    lacking.map_or(Ok(()), |error| Err(challenge(&service, error.into(), Some("insufficient_scope"))))?;
    let Envelope { method } = serde_json::from_slice(&body).unwrap_or_default();
    if method != "tools/call" {
        // So that a wrong address fails as the client connects, and not in the middle of a conversation.
        let (service, call) = (service.clone(), call.clone());
        blocking(move || service.check_reader(&call)).await.map_err(IntoResponse::into_response)?;
    }

    let session = parts.headers.get(SESSION_HEADER).map(|id| String::from_utf8_lossy(id.as_bytes()).into_owned());
    let config = configuration(&service);
    let server = Server(Arc::new(move |tool, arguments| {
        let output =
            service.connect(&call, session.as_deref()).and_then(|call| (tool.operation)(&service, &call, arguments));
        output.map_or_else(|error| failure(Problem::from(error).detail), CallToolResult::structured)
    }));
    let transport =
        StreamableHttpService::new(move || Ok(server.clone()), Arc::new(NeverSessionManager::default()), config);
    let mut response = transport.handle(Request::from_parts(parts, axum::body::Body::from(body))).await.into_response();
    if method == "initialize" {
        let session = HeaderValue::from_str(&hex::encode(rand::random::<[u8; 16]>())).ok();
        response.headers_mut().extend(session.map(|id| (header::HeaderName::from_static(SESSION_HEADER), id)));
    }
    Ok(response)
}

/// A web page is refused unless it is this server's own. Any host name will do: a page that rebinds one has no key.
fn configuration(service: &Service) -> StreamableHttpServerConfig {
    let own_origin = service.public_url().and_then(|url| {
        let url: Uri = url.parse().ok()?;
        let port = url.port_u16().unwrap_or(if url.scheme_str()? == "https" { 443 } else { 80 });
        Some(format!("{}://{}:{port}", url.scheme_str()?, url.host()?))
    });
    let stateless = StreamableHttpServerConfig::default().with_legacy_session_mode(false).with_json_response(true);
    stateless.disable_allowed_hosts().with_allowed_origins(own_origin).enforce_origin_validation()
}

/// A refusal that tells an OAuth client where to get a token, and for which scopes.
fn challenge(service: &Service, problem: Problem, error: Option<&str>) -> Response {
    let is_about_token = problem.status() == StatusCode::UNAUTHORIZED || error == Some("insufficient_scope");
    let mut response = problem.into_response();
    if let Some((resource, url)) = service.protected_resource(PATH).zip(service.public_url()).filter(|_| is_about_token)
    {
        let error = error.map(|error| format!(r#"error="{error}", "#)).unwrap_or_default();
        let scopes = resource.scopes_supported.join(" ");
        let value = format!(r#"Bearer {error}resource_metadata="{url}{METADATA_PATH}{PATH}", scope="{scopes}""#);
        if let Ok(value) = HeaderValue::from_str(&value) {
            response.headers_mut().insert(header::WWW_AUTHENTICATE, value);
        }
    }
    response
}
