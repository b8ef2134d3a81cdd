//! An OpenID provider on a port of this machine.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use axum::http::{StatusCode, Uri};
use base64::prelude::*;
use ring::signature::{Ed25519KeyPair, KeyPair};

use crate::harness::{Value, json, with};

pub struct Issuer {
    pub url: String,
    pub requests: Arc<AtomicUsize>,
    answers: Arc<Mutex<HashMap<String, Value>>>,
    key: (String, Ed25519KeyPair),
    _runtime: tokio::runtime::Runtime,
}

fn new_key() -> (String, Ed25519KeyPair) {
    (rand::random::<u64>().to_string(), Ed25519KeyPair::from_seed_unchecked(&rand::random::<[u8; 32]>()).unwrap())
}

pub fn jwt<S: AsRef<[u8]>>(header: Value, claims: &Value, sign: impl FnOnce(&[u8]) -> S) -> String {
    let signed = [&header, claims].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(sign(signed.as_bytes())))
}

impl Issuer {
    pub fn start() -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (answers, requests) = (Arc::<Mutex<HashMap<String, Value>>>::default(), Arc::<AtomicUsize>::default());
        let (served, counted) = (answers.clone(), requests.clone());
        let router = axum::Router::new().fallback(move |uri: Uri, _: axum::body::Bytes| {
            counted.fetch_add(1, Ordering::Relaxed);
            let answer = served.lock().unwrap().get(uri.path()).cloned().map(axum::Json);
            async move { ([("cache-control", "max-age=1")], answer.ok_or(StatusCode::NOT_FOUND)) }
        });
        runtime.spawn(axum::serve(listener, router).into_future());
        let mut issuer = Self { url: url.clone(), requests, answers, key: new_key(), _runtime: runtime };
        let discovery = json!({
            "issuer": url,
            "jwks_uri": format!("{url}/keys"),
            "authorization_endpoint": format!("{url}/authorize"),
            "token_endpoint": format!("{url}/token"),
        });
        issuer.answer("/.well-known/openid-configuration", discovery);
        issuer.rotate();
        issuer
    }

    /// Serves `document` at `path`, to any method.
    pub fn answer(&self, path: &str, document: Value) {
        self.answers.lock().unwrap().insert(path.into(), document);
    }

    /// Withdraws its key for a new one. Beside it stand keys that must not be used.
    pub fn rotate(&mut self) {
        self.key = new_key();
        let point = BASE64_URL_SAFE_NO_PAD.encode(self.key.1.public_key());
        let public = json!({ "kty": "OKP", "crv": "Ed25519", "alg": "EdDSA", "x": point, "kid": self.key.0 });
        let unusable = [json!({ "kty": "oct", "k": "c2VjcmV0", "kid": "shared" }), json!({ "kty": "unheard-of" })];
        self.answer("/keys", json!({ "keys": [unusable[0], unusable[1], public] }));
    }

    /// A token with these claims. Unless they say otherwise it is this issuer's, and lasts five minutes.
    pub fn sign(&self, claims: Value) -> String {
        let usual = json!({ "iss": self.url, "exp": chrono::Utc::now().timestamp() + 300 });
        let header = json!({ "typ": "JWT", "alg": "EdDSA", "kid": self.key.0 });
        jwt(header, &with(usual, claims), |message| self.key.1.sign(message))
    }
}
