//! Measures what a manifest costs for a run of 10 events and for one of 10,000, beside a recall and a durable write.
//!
//! It adds made-up people and sources, so point it at a scratch server:
//!
//! ```sh
//! export STEMMA_ROOT_KEY=a-key-for-this-example
//! stemma serve --data /tmp/cost &
//! cargo run --release --example manifest_cost http://127.0.0.1:7370
//! ```

#[path = "run_engine/stemma.rs"]
mod stemma;

use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use stemma::Stemma;

const SOURCES: usize = 10_000;
const ROUNDS: usize = 300;
const AGENT: &str = "asker=user:ana&agent=agent:helper";
const PARTS: [&str; 7] = ["gateway", "ledger", "cache", "scheduler", "queue", "proxy", "indexer"];
const FAULTS: [&str; 5] = ["timed out", "rejected a token", "ran out of memory", "restarted", "lost its lease"];

fn sentence(n: usize) -> String {
    format!("The {} on host {n} {} during the rollout of build {}.", PARTS[n % 7], FAULTS[n % 5], n % 97)
}

/// Ten kinds in turn. Nothing is ever settled, so the long run has 1,000 each of open hypotheses, pending decisions
/// and versions of artifacts. Each step takes a manifest, and the context is never reset.
fn event(n: usize) -> (&'static str, &'static str, Value) {
    let (text, ana) = (sentence(n), "asker=user:ana");
    match n % 10 {
        0 => (ana, "CONTEXT_ADDED", json!({ "text": text })),
        1 => (AGENT, "STEP_STARTED", json!({ "step": "diagnose" })),
        2 => (AGENT, "ACTION_REQUESTED", json!({ "action": "run-tests" })),
        3 => (AGENT, "ACTION_REQUESTED", json!({ "action": "deploy", "arguments": { "build": n } })),
        4 => (AGENT, "HYPOTHESIS_RAISED", json!({ "text": text })),
        5 => (AGENT, "ARTIFACT_CREATED", json!({ "name": PARTS[n % 7], "type": "patch", "hash": format!("{n:08x}") })),
        6 => (AGENT, "USAGE_REPORTED", json!({ "model_calls": 1 })),
        7 => (AGENT, "REPLY_POSTED", json!({ "text": text })),
        8 => (ana, "CONSTRAINT_CHANGED", json!({ "add": ["No restarts."] })),
        _ => (ana, "CONSTRAINT_CHANGED", json!({ "remove": ["No restarts."] })),
    }
}

fn main() -> Result<()> {
    let stemma = Stemma::from_arguments()?;
    let post = |route: &str, body: Value| stemma.call(route, Some(body));
    let source = |id: String, text: String| json!({ "id": id, "text": text, "readers": ["everyone"], "occurred_at": "2026-03-02T09:00:00Z" });
    post("/v1/principals", json!({ "principals": [{ "id": "user:ana" }, { "id": "agent:helper" }] }))?;
    post(
        "/v1/sources",
        json!({ "sources": (0..SOURCES).map(|n| source(format!("log/{n}"), sentence(n))).collect::<Value>() }),
    )?;
    for (run, events) in [("short", 10), ("long", 10_000)] {
        post(
            &format!("/v1/runs?{AGENT}"),
            json!({ "id": run, "goal": "Fix the rollout.", "allowed_actions": ["run-tests"] }),
        )?;
        for n in 0..events {
            let (reader, kind, payload) = event(n);
            if kind == "STEP_STARTED" {
                post(&format!("/v1/manifests?{AGENT}"), json!({ "run": run, "query": sentence(n) }))?;
            }
            let event = json!({ "event_id": n.to_string(), "type": kind, "payload": payload });
            ensure!(post(&format!("/v1/runs/{run}/events?{reader}"), event)?["decision"] != "deny");
        }
    }
    post("/v1/consolidate", json!({}))?;

    // The four take turns, so that a busy moment slows them alike.
    let names = ["manifest, run of 10 events", "manifest, run of 10,000 events", "recall", "durable write"];
    let mut times = [const { Vec::new() }; 4];
    for round in 0..ROUNDS {
        let query = format!("why has the {} {}", PARTS[round % 7], FAULTS[round % 5]);
        let manifest =
            |run| (format!("/v1/manifests?{AGENT}"), json!({ "run": run, "query": query, "max_tokens": 2000 }));
        let recall = (format!("/v1/recall?{AGENT}"), json!({ "query": query }));
        let write = ("/v1/sources".into(), json!({ "sources": [source(format!("tick/{round}"), "Tick".into())] }));
        for ((route, body), times) in [manifest("short"), manifest("long"), recall, write].into_iter().zip(&mut times) {
            let start = Instant::now();
            post(&route, body)?;
            times.push(start.elapsed());
        }
    }
    let medians = times.map(|mut times| times.select_nth_unstable(ROUNDS / 2).1.as_secs_f64() * 1e3);
    names.iter().zip(medians).for_each(|(name, median)| println!("{name:<32}{median:>7.2} ms"));
    let [short, long, recall, write] = medians;
    println!("long / short {:.2}; long / (2 recalls + 1 write) {:.2}", long / short, long / (2.0 * recall + write));
    Ok(())
}
