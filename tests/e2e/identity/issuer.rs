//! An OpenID provider on a port of this machine.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use axum::http::{StatusCode, Uri};
use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, EncodingKey, Header};

use crate::harness::{Value, json, with};

/// What PKCS #8 puts before the seed of an Ed25519 key.
const KEY_PREFIX: [u8; 16] = [0x30, 0x2e, 2, 1, 0, 0x30, 5, 6, 3, 0x2b, 0x65, 0x70, 4, 0x22, 4, 0x20];

pub struct Issuer {
    pub url: String,
    pub requests: Arc<AtomicUsize>,
    answers: Arc<Mutex<HashMap<String, Value>>>,
    key: (String, EncodingKey),
    _runtime: tokio::runtime::Runtime,
}

fn new_key() -> (String, EncodingKey) {
    let der = [KEY_PREFIX.as_slice(), &rand::random::<[u8; 32]>()].concat();
    (rand::random::<u64>().to_string(), EncodingKey::from_ed_der(&der))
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
        let public = json!(Jwk::from_encoding_key(&self.key.1, Algorithm::EdDSA).unwrap());
        let unusable = [json!({ "kty": "oct", "k": "c2VjcmV0", "kid": "shared" }), json!({ "kty": "unheard-of" })];
        self.answer("/keys", json!({ "keys": [unusable[0], unusable[1], with(public, json!({ "kid": self.key.0 }))] }));
    }

    /// A token with these claims. Unless they say otherwise it is this issuer's, and lasts five minutes.
    pub fn sign(&self, claims: Value) -> String {
        let usual = json!({ "iss": self.url, "exp": chrono::Utc::now().timestamp() + 300 });
        let header = Header { kid: Some(self.key.0.clone()), ..Header::new(Algorithm::EdDSA) };
        jsonwebtoken::encode(&header, &with(usual, claims), &self.key.1).unwrap()
    }
}
