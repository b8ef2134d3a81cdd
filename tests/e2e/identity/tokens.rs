//! Bearer tokens from an OpenID provider.

use std::sync::atomic::Ordering;
use std::time::Duration;

use base64::prelude::*;
use ring::hmac;

use super::issuer::{Issuer, jwt};
use crate::harness::*;

const URL: &str = "https://memory.example.com";

fn trusting(issuer: &Issuer) -> Server {
    let settings = [("STEMMA_OIDC_ISSUER", issuer.url.as_str()), ("STEMMA_PUBLIC_URL", URL), ("NO_PROXY", "*")];
    let server = Server::with_environment(&settings).staffed();
    server.principals(json!([{ "id": "user:ana", "aliases": ["00u1"] }, { "id": "user:bo", "aliases": ["00u2"] }]));
    server.add([source("budget", "Budgets close in May.", &["group:finance"])]);
    server
}

fn ana(more: Value) -> Value {
    with(json!({ "sub": "00u1", "aud": URL, "scope": "openid stemma.read" }), more)
}

fn read(server: &Server, token: &str) -> (u16, Value) {
    server.with_key(token).send("GET", "/v1/sources/budget", Value::Null)
}

#[test]
fn only_a_current_signed_token_for_this_server_passes() {
    let issuer = Issuer::start();
    let (server, now) = (trusting(&issuer), chrono::Utc::now().timestamp());
    let good = issuer.sign(ana(json!({})));
    assert_eq!(read(&server, &good).0, 200);
    assert_eq!(read(&server, &issuer.sign(ana(json!({ "aud": ["other", format!("{URL}/mcp")] })))).0, 200);

    let [header, claims, signature] = good.split('.').collect::<Vec<_>>()[..] else { panic!("{good}") };
    let lasting = ana(json!({ "iss": issuer.url, "exp": now + 9_000 }));
    let shared = json!({ "typ": "JWT", "alg": "HS256", "kid": "shared" });
    let secret = hmac::Key::new(hmac::HMAC_SHA256, b"secret");
    let refused = [
        (issuer.sign(ana(json!({ "exp": now - 2 }))), "expired"),
        (issuer.sign(ana(json!({ "exp": now - 9_000 }))), "expired"),
        (issuer.sign(ana(json!({ "exp": null }))), "no `exp`"),
        (issuer.sign(ana(json!({ "nbf": now + 200 }))), "not valid yet"),
        (issuer.sign(ana(json!({ "aud": "https://other.example.com" }))), "another audience"),
        (issuer.sign(ana(json!({ "aud": null }))), "no `aud`"),
        (issuer.sign(ana(json!({ "iss": "https://other.example.com" }))), "another issuer"),
        (format!("{}.{claims}.", BASE64_URL_SAFE_NO_PAD.encode(r#"{"alg":"none"}"#)), "not a signed JWT"),
        (format!("{header}.{}.{signature}", BASE64_URL_SAFE_NO_PAD.encode(lasting.to_string())), "current key"),
        (Issuer::start().sign(lasting.clone()), "current key"),
        (jwt(shared, &lasting, |message| hmac::sign(&secret, message)), "current key"),
    ];
    for (token, reason) in refused {
        let (status, problem) = read(&server, &token);
        assert!(status == 401 && mentions(&problem, reason), "{reason}: {problem}");
    }
    assert!(!server.log().contains(signature));
}

#[test]
fn a_token_is_its_subject_and_no_more() {
    let issuer = Issuer::start();
    let server = trusting(&issuer);
    let status = |more| read(&server, &issuer.sign(ana(more))).0;
    assert_eq!(status(json!({ "sub": "00u2" })), 404);
    assert_eq!(status(json!({ "scope": null, "scp": ["Stemma.Read"] })), 200);
    for more in [json!({ "sub": "nobody" }), json!({ "sub": "group:finance" }), json!({ "scope": "openid read" })] {
        assert_eq!(status(more), 403);
    }
    let bo = server.with_key(&issuer.sign(ana(json!({ "sub": "00u2", "scope": "stemma.read stemma.delegate" }))));
    assert_eq!(bo.status("GET", &format!("/v1/sources/budget?{ANA}"), Value::Null), 403);
    server.principals(json!([{ "id": "user:bo", "roles": ["delegate", "admin"] }]));
    assert_eq!(bo.get("/v1/whoami")["scopes"], json!(["read", "delegate"]));
    server.principals(json!([{ "id": "user:ana", "active": false }]));
    assert_eq!(status(json!({})), 403);
}

#[test]
fn keys_rotate() {
    let mut issuer = Issuer::start();
    let (server, old) = (trusting(&issuer), issuer.sign(ana(json!({}))));
    assert_eq!(read(&server, &old).0, 200);
    issuer.rotate();
    std::thread::sleep(Duration::from_millis(1_100));
    assert_eq!(read(&server, &old).0, 401);
    let new = issuer.sign(ana(json!({})));
    assert_eq!(read(&server, &new).0, 200);

    let (before, start) = (issuer.requests.load(Ordering::Relaxed), std::time::Instant::now());
    (0..30).for_each(|_| assert_eq!(read(&server, &old).0, 401));
    let fetches = (issuer.requests.load(Ordering::Relaxed) - before) as u64 / 2;
    assert!(fetches <= start.elapsed().as_secs() + 1, "unknown keys must not flood the provider");

    issuer.answer("/keys", json!("down for repairs"));
    std::thread::sleep(Duration::from_millis(1_100));
    assert_eq!(read(&server, &new).0, 200, "known keys outlast an outage");
}

#[test]
fn a_client_is_told_where_to_get_a_token() {
    let issuer = Issuer::start();
    let server = trusting(&issuer);
    let metadata = server.with_key("").get("/.well-known/oauth-protected-resource/mcp");
    assert_eq!(metadata["resource"], format!("{URL}/mcp"));
    assert_eq!(metadata["authorization_servers"], json!([issuer.url]));
    assert_eq!(server.get("/.well-known/oauth-protected-resource")["resource"], URL);

    let mut unsafe_issuer = command(&server.home.path().join("other"));
    let output = unsafe_issuer.args(["sources", "add", "a", "b"]).env("STEMMA_OIDC_ISSUER", "ftp://127.0.0.1").output();
    assert!(String::from_utf8_lossy(&output.unwrap().stderr).contains("must be an https address"));
}
