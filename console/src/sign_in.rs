//! Signing in with a key or a one-time link, and signing out.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{RawQuery, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{Html, IntoResponse, Redirect, Response};
use maud::{Markup, html};
use serde::Deserialize;
use stemma_graph::Error;

use super::assets::icon;
use super::browser::{Cookie, is_cross_site};
use super::link::Link;
use super::visit::{Result, check_form, respond};
use super::{frame, oidc, text, widgets};
use stemma_api::http::Problem;
use stemma_service::{Call, Service, Who};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Fields {
    key: String,
    code: String,
    token: String,
    /// The view that the browser had asked for.
    pub next: Option<String>,
}

impl Fields {
    pub fn read(encoded: impl AsRef<[u8]>) -> Self {
        serde_html_form::from_bytes(encoded.as_ref()).unwrap_or_default()
    }
}

fn page(status: StatusCode, next: Option<&str>, message: Markup) -> Response {
    let has_provider = oidc::is_offered();
    let body = html! {
        main.entrance {
            .brand { (frame::brand()) }
            form.card.stack method="post" action=(Link::to("/sign-in")) {
                div { h1 { "Sign in" } p.quiet { "Your organization's memory, and where each part of it came from." } }
                (message)
                @if has_provider {
                    a.button.primary href=(Link::to("/oidc").with_each("next", next)) { "Use single sign-on" }
                }
                @if let Some(next) = next { input type="hidden" name="next" value=(next); }
                (widgets::field("API key", "", html! {
                    input type="password" name="key" required autofocus[!has_provider] autocomplete="current-password";
                }))
                button.primary[!has_provider] { "Sign in" }
            }
            p.quiet { "On the server, " code { "stemma console" } " prints a link that signs you in." }
        }
    };
    (status, Html(frame::document("Sign in", body).into_string())).into_response()
}

/// The sign-in page, saying what went wrong.
pub fn refusal(problem: &Problem, next: Option<&str>) -> Response {
    page(
        problem.status(),
        next,
        html! { p.notice.bad role="alert" { (icon("alert")) (text::message(&problem.detail)) } },
    )
}

/// Replaces the browser's session with one for `call`, and leads on to `next`.
pub fn admit(service: &Service, headers: &HeaderMap, call: Result<Call>, next: Option<&str>) -> Response {
    match call.and_then(|call| Ok(service.open_session(call)?)) {
        Ok(secret) => {
            Cookie::SESSION.read(headers).inspect(|former| service.close_session(former));
            let next = next.and_then(Link::parse).unwrap_or_else(|| Link::to(""));
            Cookie::SESSION.set(headers, Some(&secret), Redirect::to(&next.to_string()).into_response())
        }
        Err(problem) => refusal(&problem, next),
    }
}

pub async fn show(RawQuery(query): RawQuery) -> Response {
    page(StatusCode::OK, Fields::read(query.unwrap_or_default()).next.as_deref(), html! {})
}

pub async fn with_key(State(service): State<Arc<Service>>, headers: HeaderMap, body: Bytes) -> Response {
    respond(move || {
        let Fields { key, next, .. } = Fields::read(body);
        let caller = match is_cross_site(&headers) {
            true => Err(Error::Forbidden("another site cannot sign you in".into())),
            false => service.authenticate(key.trim()),
        };
        let call = caller.map(|caller| Call { caller, who: Who::default() });
        admit(&service, &headers, call.map_err(Into::into), next.as_deref())
    })
    .await
}

pub async fn with_link(State(service): State<Arc<Service>>, headers: HeaderMap, RawQuery(query): RawQuery) -> Response {
    respond(move || {
        let call = service.redeem_console_link(&Fields::read(query.unwrap_or_default()).code);
        if call.is_err() && Cookie::SESSION.read(&headers).is_some_and(|secret| service.session(secret).is_some()) {
            return Redirect::to(&Link::to("").to_string()).into_response();
        }
        admit(&service, &headers, call.map_err(Into::into), None)
    })
    .await
}

pub async fn sign_out(State(service): State<Arc<Service>>, headers: HeaderMap, body: Bytes) -> Response {
    let leave = Redirect::to(&Link::to("/sign-in").to_string()).into_response();
    let secret = Cookie::SESSION.read(&headers).unwrap_or_default();
    match service.session(secret).map(|session| check_form(&session, &headers, &Fields::read(body).token)) {
        Some(Ok(())) => {
            service.close_session(secret);
            Cookie::SESSION.set(&headers, None, leave)
        }
        Some(Err(problem)) => refusal(&problem, None),
        None => leave,
    }
}
