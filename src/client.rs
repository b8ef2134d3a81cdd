//! How commands reach the API: over HTTP, or through the same routes in this process.

use std::io::Read;
use std::sync::Arc;

use anyhow::{Context, Result};
use axum::Router;
use axum::body::{Body, Bytes};
use axum::http::{Method, Request, Response, header};
use http_body_util::BodyExt;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde::de::DeserializeOwned;
use stemma_api::http::Problem;
use stemma_service::Service;
use tokio::runtime::Runtime;
use tower::ServiceExt;

use crate::session::ME;

/// A path and its query string.
#[derive(Debug, Clone)]
pub struct Route {
    path: String,
    query: Vec<String>,
}

impl Route {
    pub fn new(path: &str) -> Self {
        Self { path: path.into(), query: Vec::new() }
    }

    /// Appends a segment, such as an id, to the path.
    pub fn join(mut self, segment: &str) -> Self {
        self.path = format!("{}/{}", self.path, utf8_percent_encode(segment, NON_ALPHANUMERIC)).replace("%2D", "-");
        self
    }

    /// Adds query parameters from a struct or from pairs.
    pub fn with(mut self, parameters: &impl Serialize) -> Result<Self> {
        self.query.extend(Some(serde_html_form::to_string(parameters)?).filter(|query| !query.is_empty()));
        Ok(self)
    }
}

impl From<&str> for Route {
    fn from(path: &str) -> Self {
        Self::new(path)
    }
}

enum Transport {
    Remote { agent: ureq::Agent, url: String },
    Local { router: Router, runtime: Runtime, service: Arc<Service> },
}

/// A refused request fails with a [`Problem`], which `downcast_ref` gives back.
pub struct Client {
    transport: Transport,
    key: String,
}

impl Client {
    pub fn remote(url: &str, key: &str) -> Self {
        let agent = stemma_outbound::web_client().build().new_agent();
        Self { transport: Transport::Remote { agent, url: url.trim_end_matches('/').into() }, key: key.into() }
    }

    pub fn local(service: Arc<Service>, key: String) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let router = runtime.block_on(async { stemma_api::http::router(service.clone(), Router::new()) });
        Ok(Self { transport: Transport::Local { router, runtime, service }, key })
    }

    /// The service, if it runs in this process.
    pub fn service(&self) -> Option<&Arc<Service>> {
        match &self.transport {
            Transport::Local { service, .. } => Some(service),
            Transport::Remote { .. } => None,
        }
    }

    pub fn get<T: DeserializeOwned>(&self, route: impl Into<Route>) -> Result<T> {
        self.json(Method::GET, route.into(), Vec::new())
    }

    pub fn post<T: DeserializeOwned>(&self, route: impl Into<Route>, body: &impl Serialize) -> Result<T> {
        self.json(Method::POST, route.into(), serde_json::to_vec(body)?)
    }

    pub fn put<T: DeserializeOwned>(&self, route: impl Into<Route>, body: &impl Serialize) -> Result<T> {
        self.json(Method::PUT, route.into(), serde_json::to_vec(body)?)
    }

    pub fn delete(&self, route: impl Into<Route>) -> Result<()> {
        self.send(Method::DELETE, &route.into(), &[], Vec::new()).map(drop)
    }

    /// Any request. The answer's body is read as it arrives.
    pub fn send(
        &self,
        method: Method,
        route: &Route,
        headers: &[(&str, &str)],
        body: Vec<u8>,
    ) -> Result<Box<dyn Read + '_>> {
        let origin = match &self.transport {
            Transport::Remote { url, .. } => url,
            Transport::Local { .. } => "",
        };
        let query = if route.query.is_empty() { String::new() } else { format!("?{}", route.query.join("&")) };
        let request = Request::builder().method(method).uri(format!("{origin}{}{query}", route.path));
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let request = request.header(header::AUTHORIZATION, format!("Bearer {}", self.key)).body(body)?;
        let response: Response<Box<dyn Read>> = match &self.transport {
            Transport::Remote { agent, url } => {
                let response = agent.run(request).with_context(|| format!("cannot reach the server at {url}"))?;
                response.map(|body| Box::new(body.into_reader()) as _)
            }
            Transport::Local { router, runtime, .. } => {
                let response = runtime.block_on(router.clone().oneshot(request.map(Body::from)))?;
                response.map(|body| Box::new(BodyReader { runtime, body, chunk: Bytes::new() }) as _)
            }
        };
        let status = response.status();
        if status.is_success() {
            return Ok(response.into_body());
        }
        let unexplained = |_| Problem::new(status, format!("the server answered {status}"));
        let mut problem: Problem = serde_json::from_reader(response.into_body()).unwrap_or_else(unexplained);
        if problem.detail == format!("asker: unknown principal `{ME}`") {
            problem.detail = "say who asks, as in --as user:ana; `stemma principals list` shows who there is".into();
        }
        Err(problem.into())
    }

    fn json<T: DeserializeOwned>(&self, method: Method, route: Route, body: Vec<u8>) -> Result<T> {
        let mut answer = Vec::new();
        self.send(method, &route, &[("content-type", "application/json")], body)?.read_to_end(&mut answer)?;
        let answer = if answer.is_empty() { b"null" } else { answer.as_slice() };
        serde_json::from_slice(answer).context("the server's answer is not what this version of Stemma expects")
    }
}

struct BodyReader<'r> {
    runtime: &'r Runtime,
    body: Body,
    chunk: Bytes,
}

impl Read for BodyReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        while self.chunk.is_empty() {
            let Some(frame) = self.runtime.block_on(self.body.frame()) else { return Ok(0) };
            self.chunk = frame.map_err(std::io::Error::other)?.into_data().unwrap_or_default();
        }
        (&*self.chunk.split_to(self.chunk.len().min(buffer.len()))).read(buffer)
    }
}
