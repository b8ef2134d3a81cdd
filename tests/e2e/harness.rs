//! Starts the binary on a scratch folder and speaks to it.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output};
use std::time::{Duration, Instant};

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
pub use serde_json::{Value, json};
use tempfile::TempDir;

pub const ROOT_KEY: &str = "a-root-key-for-tests-only";

// Readers in `Server::organization`, as query strings.
pub const ANA: &str = "asker=user:ana";
pub const LI: &str = "asker=user:li";
pub const BO: &str = "asker=user:bo";

/// The binary on `data`, with meaning search off so that no model is needed.
pub fn command(data: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_stemma"));
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("STEMMA_")) {
        command.env_remove(name);
    }
    command.env("STEMMA_DATA", data).env("STEMMA_EMBEDDINGS", "off");
    command.envs(std::fs::read_to_string(data.with_extension("url")).map(|url| ("STEMMA_DATABASE", url)));
    command
}

/// The URL of a new schema on the PostgreSQL server that `STEMMA_TEST_DATABASE` names, if it is set.
pub fn new_database() -> Option<String> {
    let (server, schema) = (std::env::var("STEMMA_TEST_DATABASE").ok()?, format!("test{}", rand::random::<u64>()));
    let mut client = postgres::Client::connect(&server, postgres::NoTls).unwrap();
    client.batch_execute(&format!("CREATE SCHEMA {schema}")).unwrap();
    Some(format!("{server}?options=-csearch_path%3D{schema}"))
}

/// Runs a command that must succeed, and returns what it printed.
#[track_caller]
pub fn cli(data: &Path, arguments: &[&str]) -> String {
    let Output { status, stdout, stderr } = command(data).args(arguments).output().unwrap();
    assert!(status.success(), "stemma {arguments:?}: {}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

/// Runs a command that must fail, and returns its message.
#[track_caller]
pub fn cli_error(data: &Path, arguments: &[&str]) -> String {
    let output = command(data).args(arguments).output().unwrap();
    assert!(!output.status.success(), "stemma {arguments:?} succeeded");
    String::from_utf8(output.stderr).unwrap()
}

/// `usual`, or `thorough` where `STEMMA_TEST_THOROUGH` is set.
pub fn rounds(usual: u64, thorough: u64) -> u64 {
    if std::env::var_os("STEMMA_TEST_THOROUGH").is_some() { thorough } else { usual }
}

/// An id as a segment of a path or a value in a query.
pub fn encoded(id: &str) -> String {
    utf8_percent_encode(id, NON_ALPHANUMERIC).to_string()
}

pub fn source(id: &str, text: &str, readers: &[&str]) -> Value {
    json!({ "id": id, "text": text, "readers": readers, "occurred_at": "2026-03-02T09:00:00Z" })
}

/// `object` with the fields of `more`.
pub fn with(mut object: Value, more: Value) -> Value {
    object.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    object
}

/// Whether `word` is anywhere in `answer`, in any letter case.
pub fn mentions(answer: &Value, word: &str) -> bool {
    answer.to_string().to_lowercase().contains(&word.to_lowercase())
}

/// Calls a server with one key. A route includes its query string.
#[derive(Clone)]
pub struct Api {
    pub url: String,
    pub key: String,
    agent: ureq::Agent,
}

impl Api {
    /// The status, and the body as JSON or else as a string.
    pub fn try_send(&self, method: &str, route: &str, body: &Value) -> Result<(u16, Value), ureq::Error> {
        let request = ureq::http::Request::builder()
            .method(method)
            .uri(format!("{}{route}", self.url))
            .header("authorization", format!("Bearer {}", self.key))
            .header("content-type", "application/json")
            .body(if body.is_null() { String::new() } else { body.to_string() })?;
        let mut response = self.agent.run(request)?;
        let bytes = response.body_mut().with_config().limit(1 << 30).read_to_vec()?;
        let answer = serde_json::from_slice(&bytes).unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into());
        Ok((response.status().as_u16(), answer))
    }

    #[track_caller]
    pub fn send(&self, method: &str, route: &str, body: Value) -> (u16, Value) {
        self.try_send(method, route, &body).unwrap()
    }

    #[track_caller]
    pub fn status(&self, method: &str, route: &str, body: Value) -> u16 {
        self.send(method, route, body).0
    }

    #[track_caller]
    pub fn ok(&self, method: &str, route: &str, body: Value) -> Value {
        let (status, answer) = self.send(method, route, body);
        assert!((200..300).contains(&status), "{method} {route} answered {status}: {answer}");
        answer
    }

    #[track_caller]
    pub fn get(&self, route: &str) -> Value {
        self.ok("GET", route, Value::Null)
    }

    #[track_caller]
    pub fn post(&self, route: &str, body: Value) -> Value {
        self.ok("POST", route, body)
    }

    /// The same server, with a new key of `principal`.
    #[track_caller]
    pub fn key(&self, principal: &str, scopes: &[&str]) -> Self {
        let issued = self.post("/v1/keys", json!({ "principal": principal, "scopes": scopes }));
        self.with_key(issued["key"].as_str().unwrap())
    }

    pub fn with_key(&self, key: &str) -> Self {
        Self { key: key.into(), ..self.clone() }
    }

    #[track_caller]
    pub fn principals(&self, principals: Value) {
        self.post("/v1/principals", json!({ "principals": principals }));
    }

    /// Writes sources, and returns each one's outcome.
    #[track_caller]
    pub fn add(&self, sources: impl IntoIterator<Item = Value>) -> Vec<String> {
        let written = self.post("/v1/sources", json!({ "sources": Vec::from_iter(sources) }));
        written["sources"].as_array().unwrap().iter().map(|it| it["outcome"].as_str().unwrap().into()).collect()
    }

    #[track_caller]
    pub fn sees(&self, reader: &str, source: &str) -> bool {
        let status = self.status("GET", &format!("/v1/sources/{}?{reader}", encoded(source)), Value::Null);
        assert!(status == 200 || status == 404, "{status}");
        status == 200
    }

    #[track_caller]
    pub fn revoke(&self, sources: &[&str]) -> Value {
        self.post("/v1/revocations", json!({ "sources": sources, "reason": "withdrawn" }))
    }

    /// Writes so many nodes that the word index puts the earlier ones on disk. Awaited sources are the cheapest.
    pub fn fill_a_block(&self) {
        let awaited = json!({ "tethered_to": Vec::from_iter((0..1 << 18).map(|n| n.to_string())) });
        self.add([with(source("block", "Filler?", &["user:bo"]), awaited)]);
        self.settle();
    }

    #[track_caller]
    pub fn settle(&self) {
        self.post("/v1/consolidate", json!({}));
    }

    #[track_caller]
    pub fn recall(&self, reader: &str, query: &str) -> Value {
        self.post(&format!("/v1/recall?{reader}"), json!({ "query": query, "limit": 50 }))["memories"].take()
    }

    /// Whether a search for `word` brings it back.
    #[track_caller]
    pub fn shows(&self, reader: &str, word: &str) -> bool {
        mentions(&self.recall(reader, word), word)
    }
}

/// A server that is killed when it is dropped. It reads as an [`Api`] with the root key.
pub struct Server {
    api: Api,
    process: Option<Child>,
    environment: Vec<(String, String)>,
    /// Holds the data folder and the log, and has room for a test's own files.
    pub home: TempDir,
}

impl std::ops::Deref for Server {
    type Target = Api;

    fn deref(&self) -> &Api {
        &self.api
    }
}

impl Server {
    pub fn new() -> Self {
        Self::with_environment(&[])
    }

    /// On PostgreSQL if the tests are given one, and else on SQLite.
    pub fn with_environment(environment: &[(&str, &str)]) -> Self {
        Self::on(new_database().as_deref(), environment)
    }

    /// For a test that is about the ledger's file.
    pub fn on_sqlite() -> Self {
        Self::on(None, &[])
    }

    pub fn on(database: Option<&str>, environment: &[(&str, &str)]) -> Self {
        let agent = stemma_outbound::web_client().proxy(None).max_redirects(0).build().new_agent();
        let mut server = Self {
            api: Api { url: String::new(), key: ROOT_KEY.into(), agent },
            process: None,
            environment: environment.iter().map(|&(name, value)| (name.into(), value.into())).collect(),
            home: TempDir::new().unwrap(),
        };
        if let Some(url) = database {
            std::fs::write(server.data().with_extension("url"), url).unwrap();
        }
        server.start();
        server
    }

    /// Ana (a verifier), Li and `agent:books` are in finance, Li through `group:audit`. Bo, `agent:helper` and the
    /// guest `user:vendor` are not. `group:team` is Ana and Bo.
    pub fn organization() -> Self {
        Self::new().staffed()
    }

    /// With the principals of [`Self::organization`].
    pub fn staffed(self) -> Self {
        self.principals(json!([
            { "id": "user:ana", "name": "Ana", "roles": ["verifier"] },
            { "id": "user:li", "name": "Li" },
            { "id": "user:bo", "name": "Bo" },
            { "id": "user:vendor", "external": true },
            { "id": "agent:helper" },
            { "id": "agent:books" },
            { "id": "group:audit", "members": ["user:li"] },
            { "id": "group:finance", "members": ["user:ana", "group:audit", "agent:books"] },
            { "id": "group:team", "members": ["user:ana", "user:bo"] },
        ]));
        self
    }

    pub fn data(&self) -> PathBuf {
        self.home.path().join("data")
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(self.home.path().join("log")).unwrap()
    }

    /// Runs a command through this server.
    #[track_caller]
    pub fn cli(&self, arguments: &[&str]) -> String {
        cli(&self.data(), arguments)
    }

    /// Starts it again after [`Self::kill`] or [`Self::stop`], on a new port.
    pub fn start(&mut self) {
        let doorbell = self.data().join("server.json");
        std::fs::remove_file(&doorbell).ok();
        let log = std::fs::File::options().create(true).append(true).open(self.home.path().join("log")).unwrap();
        let mut command = command(&self.data());
        command.args(["serve", "--listen", "127.0.0.1:0"]).env("STEMMA_ROOT_KEY", ROOT_KEY);
        let process = self.process.insert(command.envs(self.environment.clone()).stderr(log).spawn().unwrap());
        let deadline = Instant::now() + Duration::from_secs(120);
        while process.try_wait().unwrap().is_none() && Instant::now() < deadline {
            if let Ok(bytes) = std::fs::read(&doorbell) {
                self.api.url = serde_json::from_slice::<Value>(&bytes).unwrap()["url"].as_str().unwrap().into();
                self.get("/healthz");
                return;
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        panic!("the server did not start: {}", self.log());
    }

    pub fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            process.kill().unwrap();
            process.wait().unwrap();
        }
    }

    /// Asks it to stop, and checks that it does so cleanly.
    pub fn stop(&mut self) {
        self.signal("TERM");
        assert!(self.process.take().unwrap().wait().unwrap().success(), "{}", self.log());
    }

    pub fn process_id(&self) -> u32 {
        self.process.as_ref().unwrap().id()
    }

    pub fn signal(&self, name: &str) {
        let line = format!("kill -{name} {}", self.process_id());
        assert!(Command::new("sh").args(["-c", &line]).status().unwrap().success());
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
}
