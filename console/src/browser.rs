//! What the console asks of a browser: its cookies, where a form may come from, and what a page may load.

use axum::http::{HeaderMap, HeaderValue, header};
use axum::response::Response;

use super::link::ROOT;

const CONTENT_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
                              form-action 'self'; frame-ancestors 'none'; base-uri 'none'";

#[derive(Clone, Copy)]
pub struct Cookie(&'static str);

impl Cookie {
    pub const SESSION: Self = Self("stemma_session");
    /// Holds a sign-in's secret while the browser is at the identity provider.
    pub const ATTEMPT: Self = Self("stemma_sign_in");

    pub fn read(self, request: &HeaderMap) -> Option<&str> {
        let lines = request.get_all(header::COOKIE).into_iter().flat_map(|line| line.as_bytes().split(|&b| b == b';'));
        lines.filter_map(|pair| str::from_utf8(pair).ok()?.trim().strip_prefix(self.0)?.strip_prefix('=')).next()
    }

    /// Sets it until the browser closes or, with `None`, removes it.
    pub fn set(self, request: &HeaderMap, value: Option<&str>, mut response: Response) -> Response {
        // `Lax`, so that a link to a view works from a chat, and the identity provider can send the browser back.
        let mut line = format!("{}={}; Path={ROOT}; HttpOnly; SameSite=Lax", self.0, value.unwrap_or_default());
        line.extend(value.is_none().then_some("; Max-Age=0"));
        line.extend(is_secure(request).then_some("; Secure"));
        if let Ok(line) = HeaderValue::from_str(&line) {
            response.headers_mut().append(header::SET_COOKIE, line);
        }
        response
    }
}

fn text<'h>(request: &'h HeaderMap, name: &str) -> Option<&'h str> {
    request.get(name)?.to_str().ok()
}

/// Whether the browser came over TLS. Where nothing says, it has unless it is on this machine: beyond loopback the
/// server refuses to start without.
fn is_secure(request: &HeaderMap) -> bool {
    let is_local = |host: &str| ["localhost", "127.", "[::1]"].iter().any(|start| host.starts_with(start));
    match text(request, "origin").or_else(|| text(request, "x-forwarded-proto")) {
        Some(scheme) => scheme.starts_with("https"),
        None => !text(request, "host").is_some_and(is_local),
    }
}

/// Whether another site made the browser send this. Browsers send `Sec-Fetch-Site` only to HTTPS and to localhost.
pub fn is_cross_site(request: &HeaderMap) -> bool {
    match (text(request, "sec-fetch-site"), text(request, "origin")) {
        (Some(site), _) => !matches!(site, "same-origin" | "none"),
        (None, Some(origin)) => origin.split_once("://").map(|(_, host)| host) != text(request, "host"),
        (None, None) => false,
    }
}

pub async fn add_security_headers(mut response: Response) -> Response {
    let policies = [
        (header::CONTENT_SECURITY_POLICY, CONTENT_POLICY),
        // An address holds ids and search words, which a source's own site must not learn.
        (header::REFERRER_POLICY, "same-origin"),
    ];
    response.headers_mut().extend(policies.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}
