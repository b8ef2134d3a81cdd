//! A Stemma server of this very binary, driven over HTTP.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use axum::Json;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use stemma_graph::{Key, NewSource};

use super::report::{Sheet, Unit};
use super::timing::time;
use super::{Contender, Revoker, Searcher, Writer};
use crate::scale::language::Embedder;
use crate::scale::{self, Asker, Organization};

pub const BATCH: usize = 1_000;

/// Serves `embedder` on loopback as an OpenAI-compatible endpoint, and returns its URL.
pub fn serve_embeddings(embedder: Arc<Embedder>) -> Result<String> {
    #[derive(Deserialize)]
    struct Texts {
        input: Vec<String>,
    }
    #[derive(Serialize)]
    struct Embedding {
        index: usize,
        embedding: Vec<i16>,
    }
    let embed = async move |Json(texts): Json<Texts>| {
        let vectors =
            texts.input.iter().enumerate().map(|(index, text)| Embedding { index, embedding: embedder.embed(text) });
        Json(std::collections::BTreeMap::from([("data", vectors.collect::<Vec<_>>())]))
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))?;
    let url = format!("http://{}/v1", listener.local_addr()?);
    let listener = axum::serve::ListenerExt::tap_io(listener, |stream| drop(stream.set_nodelay(true)));
    let router = axum::Router::new().route("/v1/embeddings", axum::routing::post(embed));
    std::thread::spawn(move || runtime.block_on(async { axum::serve(listener, router).await }));
    Ok(url)
}

pub struct Node {
    pub data: PathBuf,
    endpoint: String,
    key: String,
    url: String,
    agent: ureq::Agent,
    process: Option<Child>,
}

impl Node {
    /// Starts a server on an empty `data` and gives it the whole organization.
    pub fn load(data: &Path, endpoint: &str, organization: Organization, sheet: &mut Sheet) -> Result<Self> {
        eprintln!("Stemma, {} messages", organization.messages);
        std::fs::remove_dir_all(data).ok();
        let agent =
            stemma_outbound::web_client().proxy(None).max_idle_connections(64).max_idle_connections_per_host(64);
        let (data, endpoint, key) = (data.into(), endpoint.into(), Key::new_secret());
        let mut node =
            Self { data, endpoint, key, url: String::new(), agent: agent.build().new_agent(), process: None };
        node.start()?;
        let loading = time(|| {
            node.post("/v1/principals", &json!({ "principals": organization.principals() }))?;
            let erp =
                NewSource::new("erp", "An export", vec!["everyone".into()], organization.message(0).source.occurred_at);
            node.add(vec![&erp])?;
            for start in (0..organization.suppliers()).step_by(BATCH) {
                let numbers = start..organization.suppliers().min(start + BATCH);
                let entities: Vec<Value> = numbers.map(|number| organization.supplier(number, &erp.id)).collect();
                node.post(&format!("/v1/entities?asker={}", Asker::Auditor.id()), &json!({ "entities": entities }))?;
            }
            for start in (0..organization.messages).step_by(BATCH) {
                let batch: Vec<_> =
                    (start..organization.messages.min(start + BATCH)).map(|n| organization.message(n)).collect();
                node.add(batch.iter().map(|message| &message.source).collect())?;
            }
            node.post(
                "/v1/revocations",
                &json!({ "sources": organization.revoked().map(scale::id).collect::<Vec<_>>() }),
            )?;
            node.settle()
        })?;
        sheet.note("Load all, with indexes (and in Stemma, consolidation)", Unit::Seconds, loading / 1e3);
        Ok(node)
    }

    pub fn command(&self) -> Result<Command> {
        let mut command = Command::new(std::env::current_exe()?);
        for name in ["STEMMA_DATABASE", "STEMMA_SERVER", "STEMMA_KEY"] {
            command.env_remove(name);
        }
        command.env("STEMMA_DATA", &self.data).env("STEMMA_LOG", "warn").stdout(Stdio::null());
        command.env("STEMMA_EMBEDDINGS", &self.endpoint).env("STEMMA_EMBEDDINGS_MODEL", "generated");
        Ok(command)
    }

    /// Returns once it listens.
    pub fn start(&mut self) -> Result<()> {
        let doorbell = self.data.join("server.json");
        std::fs::remove_file(&doorbell).ok();
        let process =
            self.command()?.args(["serve", "--listen", "127.0.0.1:0"]).env("STEMMA_ROOT_KEY", &self.key).spawn()?;
        let (process, deadline) = (self.process.insert(process), Instant::now() + Duration::from_secs(600));
        while process.try_wait()?.is_none() && Instant::now() < deadline {
            if let Ok(bytes) = std::fs::read(&doorbell) {
                self.url = serde_json::from_slice::<Value>(&bytes)?["url"].as_str().context("no address")?.into();
                return Ok(());
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        bail!("the server did not start")
    }

    /// `signal` is `TERM` or `KILL`.
    pub fn stop(&mut self, signal: &str) -> Result<()> {
        self.process.take().map_or(Ok(()), |process| super::timing::stop(process, signal))
    }

    pub fn send(&self, method: &str, route: &str, body: Vec<u8>) -> Result<Vec<u8>> {
        let request = ureq::http::Request::builder().method(method).uri([&self.url, route].concat());
        let request = request.header("authorization", format!("Bearer {}", self.key)).body(body)?;
        let mut response = self.agent.run(request)?;
        let answer = response.body_mut().with_config().limit(u64::MAX).read_to_vec()?;
        ensure!(response.status().is_success(), "{method} {route}: {}", String::from_utf8_lossy(&answer));
        Ok(answer)
    }

    pub fn get(&self, route: &str) -> Result<Vec<u8>> {
        self.send("GET", route, Vec::new())
    }

    pub fn post(&self, route: &str, body: &impl Serialize) -> Result<Vec<u8>> {
        self.send("POST", route, serde_json::to_vec(body)?)
    }

    pub fn settle(&self) -> Result<Vec<u8>> {
        self.post("/v1/consolidate", &json!({}))
    }

    /// A server answers by words alone until it has reached the endpoint and read its stored vectors.
    pub fn await_vectors(&self) -> Result<()> {
        loop {
            let status: Value = serde_json::from_slice(&self.get("/v1/recall/status")?)?;
            match status["embeddings"]["state"].as_str() {
                Some("ready") => return Ok(()),
                Some("idle" | "connecting" | "loading") => std::thread::sleep(Duration::from_millis(10)),
                _ => bail!("search by meaning did not start: {status}"),
            }
        }
    }

    /// The first source of each of the ten best memories. `reader` is a query string.
    pub fn recall(&self, reader: &str, query: &str) -> Result<Vec<String>> {
        #[derive(Deserialize)]
        struct Found {
            sources: Vec<String>,
        }
        #[derive(Deserialize)]
        struct Answer {
            memories: Vec<Found>,
        }
        let answer = self.post(&format!("/v1/recall?{reader}"), &json!({ "query": query, "limit": 10 }))?;
        let Answer { memories } = serde_json::from_slice(&answer)?;
        Ok(memories.into_iter().filter_map(|found| found.sources.into_iter().next()).collect())
    }

    pub fn lift_latest(&self) -> Result<()> {
        let listed: Value = serde_json::from_slice(&self.get("/v1/revocations")?)?;
        let latest = listed["revocations"].as_array().and_then(|all| all.last()?["id"].as_str());
        self.send("DELETE", &format!("/v1/revocations/{}", latest.context("nothing is revoked")?), Vec::new()).map(drop)
    }

    /// One of the server's own gauges.
    pub fn gauge(&self, name: &str) -> Result<f64> {
        let metrics = String::from_utf8(self.get("/metrics")?)?;
        let value =
            metrics.lines().find_map(|line| line.strip_prefix("stemma_")?.strip_prefix(name)?.strip_prefix(' '));
        Ok(value.with_context(|| format!("the server reports no {name}"))?.parse()?)
    }

    fn add(&self, sources: Vec<&NewSource>) -> Result<()> {
        self.post("/v1/sources", &std::collections::BTreeMap::from([("sources", sources)])).map(drop)
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        self.stop("TERM").ok();
    }
}

impl Contender for Node {
    fn searcher(&self, asker: Asker) -> Result<Searcher<'_>> {
        let reader = format!("asker={}", asker.id());
        Ok(Box::new(move |question| {
            let sources = self.recall(&reader, &question.text)?;
            Ok(sources.iter().filter_map(|id| id.strip_prefix('m')?.parse().ok()).collect())
        }))
    }

    fn writer(&self) -> Result<Writer<'_>> {
        Ok(Box::new(|batch| self.add(batch.iter().map(|(_, message)| &message.source).collect())))
    }

    fn revoker(&self) -> Result<Revoker<'_>> {
        Ok(Box::new(|| self.post("/v1/revocations", &json!({ "sources": [scale::id(0)] })).map(drop)))
    }

    fn lift(&self) -> Result<()> {
        self.lift_latest().and_then(|()| self.settle()).map(drop)
    }
}
