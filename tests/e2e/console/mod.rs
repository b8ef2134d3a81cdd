//! The console's sessions and guards. What a person does with its pages is tested in `tests/browser`.

mod browser;
mod pages;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use browser::Browser;
use sha2::{Digest, Sha256};

use crate::harness::*;
use crate::identity::Issuer;

#[test]
fn a_stranger_is_led_to_sign_in_and_then_to_the_view_asked_for() {
    let server = Server::organization();
    let mut browser = Browser::new(&server);
    assert_eq!(browser.get("/").header("location"), "/console");
    assert_eq!(browser.get("/console").header("location"), "/console/sign-in");
    assert!(browser.get("/console/keys").header("location").ends_with("sign-in?next=%2Fconsole%2Fkeys"));
    assert_eq!(browser.post("/console/sign-in", &[("key", "wrong")]).status, 401);

    let entered = browser.post("/console/sign-in", &[("key", ROOT_KEY), ("next", "/console/keys")]);
    assert_eq!(entered.header("location"), "/console/keys");
    let cookie = entered.header("set-cookie");
    assert!(cookie.ends_with("; HttpOnly; SameSite=Lax") && !cookie.contains(ROOT_KEY), "{cookie}");
    let page = browser.get("/console/keys");
    assert_eq!((page.status, page.header("cache-control")), (200, "no-store"));
    assert!(page.header("content-security-policy").starts_with("default-src 'none'; script-src 'self';"));

    browser.headers.push(("x-forwarded-proto", "https"));
    let again = browser.post("/console/sign-in", &[("key", ROOT_KEY), ("next", "//elsewhere.example")]);
    assert_eq!(again.header("location"), "/console");
    assert!(again.header("set-cookie").ends_with("; Secure"));
}

#[test]
fn a_session_ends_with_its_key_or_on_signing_out() {
    let server = Server::organization();
    let ana = server.key("user:ana", &["read"]);
    let (mut first, mut second) = (Browser::signed_in(&ana), Browser::signed_in(&ana));
    let kept = first.cookies.clone();
    first.submit("/console/sign-out", &[]);
    first.cookies = kept;
    assert_eq!((first.get("/console").status, second.get("/console").status), (303, 200));

    server.ok("DELETE", &format!("/v1/keys/{}", ana.get("/v1/whoami")["key"].as_str().unwrap()), Value::Null);
    assert_eq!(second.get("/console").status, 303);
    let agent = server.key("agent:helper", &["read"]);
    assert_eq!(Browser::new(&server).post("/console/sign-in", &[("key", &agent.key)]).status, 403);
}

#[test]
fn a_form_needs_its_own_sessions_token_and_site() {
    let server = Server::organization();
    server.add([source("memo", "Budgets close in May.", &["everyone"])]);
    let (mut browser, mut other) = (Browser::signed_in(&server), Browser::signed_in(&server));
    for token in [String::new(), other.form_token()] {
        assert_eq!(browser.post("/console/revoke", &[("token", &token), ("source", "memo")]).status, 403);
    }
    for foreign in [("sec-fetch-site", "same-site"), ("origin", "http://elsewhere.example")] {
        browser.headers = vec![foreign];
        assert_eq!(browser.submit("/console/revoke", &[("source", "memo")]).status, 403);
        assert_eq!(browser.post("/console/sign-in", &[("key", ROOT_KEY)]).status, 403);
    }
    assert!(server.sees(BO, "memo"));
    assert_eq!(other.submit("/console/revoke", &[("source", "memo")]).status, 303);
    assert!(!server.sees(BO, "memo"));
}

#[test]
fn a_printed_link_works_once() {
    let server = Server::organization();
    let link = server.cli(&["console", "--as", "user:li"]);
    let route = link.trim().strip_prefix(&server.url).unwrap();
    let mut browser = Browser::new(&server);
    assert_eq!(browser.get(route).status, 303);
    assert!(browser.page("/console").contains("/console/sources?asker=user:li"));
    assert_eq!(Browser::new(&server).get(route).status, 401);
    assert_eq!(server.key("user:bo", &["read"]).status("POST", &format!("/v1/console/links?{LI}"), json!({})), 403);
}

#[test]
fn single_sign_on_checks_the_state_and_the_nonce() {
    let issuer = Issuer::start();
    let server = Server::with_environment(&[
        ("STEMMA_OIDC_ISSUER", &issuer.url),
        ("STEMMA_OIDC_CLIENT_ID", "console"),
        ("STEMMA_PUBLIC_URL", "https://memory.example"),
        ("NO_PROXY", "*"),
    ]);
    server.principals(json!([{ "id": "user:ana", "aliases": ["subject-1"], "roles": ["admin"] }]));
    let mut browser = Browser::new(&server);
    let mut attempt = |wrong: &str| {
        let onward = browser.get("/console/oidc?next=/console/keys");
        let (endpoint, query) = onward.header("location").split_once('?').unwrap();
        assert_eq!(endpoint, format!("{}/authorize", issuer.url));
        let asked: std::collections::HashMap<String, String> = serde_html_form::from_str(query).unwrap();
        assert_eq!(asked["redirect_uri"], "https://memory.example/console/oidc/callback");
        let verifier = browser.cookies["stemma_sign_in"].split('&').find_map(|it| it.strip_prefix("verifier="));
        assert_eq!(asked["code_challenge"], BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(verifier.unwrap())));

        let echo = |name: &str| if name == wrong { "another" } else { asked[name].as_str() };
        let token = issuer.sign(json!({ "sub": "subject-1", "aud": "console", "nonce": echo("nonce") }));
        // Entra ID's v1.0 endpoint gives the lifetime as a string.
        let tokens = json!({ "access_token": "a", "token_type": "Bearer", "expires_in": "3599", "id_token": token });
        issuer.answer("/token", tokens);
        let back = browser.get(&format!("/console/oidc/callback?code=c&state={}", echo("state")));
        (back.status, back.header("location").to_owned())
    };
    assert_eq!([attempt("state").0, attempt("nonce").0], [401, 401]);
    assert_eq!(attempt(""), (303, "/console/keys".into()));
    browser.page("/console/keys");
    server.principals(json!([{ "id": "user:ana", "roles": [] }]));
    assert_eq!(browser.get("/console/keys").status, 403);
}
