//! The redirects and the cookie with which a browser signs in through the organization's OpenID provider.

use std::sync::Arc;

use axum::extract::{RawQuery, State};
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Redirect, Response};
use stemma_identity::oidc::{Callback, Settings};
use stemma_service::{Call, Service, Who};

use super::browser::Cookie;
use super::link::Link;
use super::sign_in;
use super::visit::respond;

pub const CALLBACK: &str = "/oidc/callback";
/// Browsers drop a cookie of more than 4,096 bytes, and a view's address is encoded once more to go into it.
const MOST_NEXT_BYTES: usize = 1_000;

pub fn is_offered() -> bool {
    Settings::from_env().client_id.is_some()
}

pub async fn start(State(service): State<Arc<Service>>, headers: HeaderMap, RawQuery(query): RawQuery) -> Response {
    respond(move || {
        let next = sign_in::Fields::read(query.unwrap_or_default()).next.filter(|it| it.len() <= MOST_NEXT_BYTES);
        match service.begin_sign_in(&Link::to(CALLBACK).to_string(), next.clone()) {
            Ok((provider, attempt)) => {
                let onward = Redirect::to(&provider).into_response();
                Cookie::ATTEMPT.set(&headers, serde_html_form::to_string(&attempt).ok().as_deref(), onward)
            }
            Err(error) => sign_in::refusal(&error.into(), next.as_deref()),
        }
    })
    .await
}

pub async fn finish(State(service): State<Arc<Service>>, headers: HeaderMap, RawQuery(query): RawQuery) -> Response {
    respond(move || {
        let callback: Callback = serde_html_form::from_str(&query.unwrap_or_default()).unwrap_or_default();
        let attempt = Cookie::ATTEMPT.read(&headers).and_then(|kept| serde_html_form::from_str(kept).ok());
        let returned = match callback.answering(attempt) {
            Ok(returned) => returned,
            Err(error) => return sign_in::refusal(&error.into(), None),
        };
        let next = returned.next();
        let caller = service.finish_sign_in(&Link::to(CALLBACK).to_string(), returned);
        let call = caller.map(|caller| Call { caller, who: Who::default() }).map_err(Into::into);
        Cookie::ATTEMPT.set(&headers, None, sign_in::admit(&service, &headers, call, next.as_deref()))
    })
    .await
}
