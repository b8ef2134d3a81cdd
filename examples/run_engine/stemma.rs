//! A connection to a server.

use anyhow::{Context, Result, ensure};
use serde_json::Value;

/// Speaks JSON to a server with one key.
pub struct Stemma {
    http: ureq::Agent,
    pub url: String,
    key: String,
}

impl Stemma {
    pub fn new(url: &str, key: &str) -> Self {
        let http = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().new_agent();
        Self { http, url: url.into(), key: key.into() }
    }

    /// To the address in the program's first argument, with the root key from the environment.
    pub fn from_arguments() -> Result<Self> {
        let url = std::env::args().nth(1).context("give the server's address, such as http://127.0.0.1:7370")?;
        Ok(Self::new(&url, &std::env::var("STEMMA_ROOT_KEY").context("set STEMMA_ROOT_KEY to the server's root key")?))
    }

    /// A POST with `body`, or a GET without one.
    pub fn call(&self, route: &str, body: Option<Value>) -> Result<Value> {
        let (url, key) = (format!("{}{route}", self.url), format!("Bearer {}", self.key));
        let mut response = match body {
            Some(body) => self.http.post(url).header("Authorization", key).send_json(body)?,
            None => self.http.get(url).header("Authorization", key).call()?,
        };
        let answer: Value = response.body_mut().read_json()?;
        ensure!(response.status().is_success(), "{route}: {}", answer["detail"]);
        Ok(answer)
    }
}
