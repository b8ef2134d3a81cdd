//! Erasure, redaction, holds and retention.

mod person;

use std::path::{Path, PathBuf};

use stemma_graph::erasure::Targets;
use stemma_graph::ledger;

use crate::harness::*;
use crate::lineage::{answer_in_run, each, write_fact};

fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

/// Those of `words` that are in a file of a stopped server's folder, or in its ledger.
pub fn left_in<'w>(data: &Path, words: &[&'w str]) -> Vec<&'w str> {
    let mut bytes = Vec::new();
    files(data).iter().for_each(|file| bytes.extend(std::fs::read(file).unwrap()));
    if let Ok(url) = std::fs::read_to_string(data.with_extension("url")) {
        let entries = ledger::open(data, Some(&url)).unwrap().read(0, usize::MAX >> 8).unwrap();
        bytes.extend(entries.into_iter().flat_map(|entry| entry.content.0));
    }
    let text = String::from_utf8_lossy(&bytes).to_lowercase();
    words.iter().copied().filter(|word| text.contains(&word.to_lowercase())).collect()
}

fn passage(server: &Api, word: &str) -> String {
    let found = server.post(&format!("/v1/recall?{ANA}"), json!({ "query": word, "kinds": ["passage"] }));
    found["memories"][0]["id"].as_str().unwrap().into()
}

#[test]
fn erasure_leaves_no_word_anywhere_and_the_chain_whole() {
    let mut server = Server::organization();
    let about =
        json!({ "title": "Topaz5582", "url": "https://example.com/opal7", "thread": "beryl3", "collection": "jade8" });
    server.add([with(source("hr/onyx6", "An early draft names Agate1203.", &["everyone"]), about.clone())]);
    let written = with(source("hr/onyx6", "Zircon4471 is on medical leave.", &["everyone"]), about);
    server.add([written.clone(), source("memo", "Budgets close in May.", &["everyone"])]);
    write_fact(&server, "Garnet9920 covers the leave.", json!({ "sources": ["hr/onyx6"] }));
    let manifest = answer_in_run(&server, "medical leave", "Ask Pearl3345 instead.");
    server.fill_a_block();
    assert!(server.shows(ANA, "zircon4471"));
    server.post("/v1/revocations", json!({ "sources": ["hr/onyx6"], "reason": "It names Coral7781" }));
    let words = [
        "zircon4471",
        "garnet9920",
        "topaz5582",
        "agate1203",
        "pearl3345",
        "coral7781",
        "opal7",
        "beryl3",
        "jade8",
        "onyx6",
    ];
    server.stop();
    assert_eq!(left_in(&server.data(), &words), words);
    assert_eq!(left_in(&server.data().join("index/words"), &["zircon"]), ["zircon"]);
    server.start();

    let erased = server.post("/v1/erasures", json!({ "sources": ["hr/onyx6"], "reason": "request" }));
    assert_eq!(
        (&erased["sources"], &erased["runs"], &erased["receipt"]["complete"]),
        (&json!(1), &json!(["r"]), &json!(true))
    );
    assert!(!mentions(&server.get("/v1/revocations"), "coral"));
    assert!(!mentions(&server.get(&format!("/v1/audit/receipts/{manifest}")), "zircon"));
    assert_eq!(server.add([written.clone()]), ["revoked"]);
    server.kill();
    assert_eq!(left_in(&server.data(), &words), [""; 0]);
    assert_eq!(left_in(&server.data().join("index/words"), &["zircon"]), [""; 0]);

    server.start();
    assert!(server.shows(ANA, "budgets") && server.add([written]) == ["revoked"]);
    server.cli(&["verify", "--expect", erased["receipt"]["hash"].as_str().unwrap()]);
    assert_eq!(server.post("/v1/erasures", json!({ "sources": ["hr/onyx6"] }))["sources"], 0);
    assert_eq!(server.status("POST", "/v1/erasures", json!({ "sources": ["unknown"] })), 404);
    assert_eq!(server.key("user:ana", &["audit"]).status("POST", "/v1/erasures", json!({ "sources": ["memo"] })), 403);
}

#[test]
fn an_erasure_that_was_interrupted_is_finished_at_the_next_start() {
    let mut server = Server::on_sqlite().staffed();
    server.add([source("hr", "Zircon4471 is on leave.", &["everyone"])]);
    server.stop();
    let (store, system) = stemma_knowledge::open(&server.data()).unwrap();
    let node = store.snapshot().unwrap().unfiltered(&system).source("hr").unwrap().id();
    store.write(|draft| draft.erase(&Targets { nodes: vec![node], ..Targets::default() })).unwrap();
    drop(store);
    assert_eq!(left_in(&server.data(), &["zircon4471"]).len(), 1);
    server.start();
    server.kill();
    assert_eq!(left_in(&server.data(), &["zircon4471"]), [""; 0]);
}

#[test]
fn a_redacted_passage_stays_out_and_the_rest_of_its_source_stays_in() {
    let mut server = Server::organization();
    let text = "# 会议\nBudgets close in May.\n\nZircon4471 is ill.\n\n# Later\nPumps are late.\n\nZircon4471 is ill.";
    let minutes = with(source("minutes", text, &["everyone"]), json!({ "kind": "document" }));
    server.add([minutes.clone()]);
    let kept = write_fact(&server, "Chase the order.", json!({ "memories": [passage(&server, "pumps")] }));
    write_fact(&server, "Garnet9920 stands in.", json!({ "sources": ["minutes"] }));
    server.settle();
    let erased = server.post("/v1/redactions", json!({ "memories": [passage(&server, "zircon4471")] }));
    assert_eq!((&erased["sources"], &erased["redacted"]), (&json!(0), &json!(1)));
    for _ in 0..2 {
        assert_eq!(server.add([minutes.clone()]), ["unchanged"]);
        assert_eq!(
            server.get(&format!("/v1/sources/minutes?{ANA}"))["text"],
            text.replace("Zircon4471 is ill.", "[redacted]")
        );
        let citation = &server.get(&format!("/v1/memories/{kept}?{ANA}"))["citations"][0];
        assert_eq!((&citation["quote"], &citation["heading"]), (&json!("Pumps are late."), &json!("Later")));
        assert!(server.shows(ANA, "budgets") && !mentions(&server.recall(ANA, "redacted"), "redacted"));
        server.kill();
        assert_eq!(left_in(&server.data(), &["zircon4471", "garnet9920"]), [""; 0]);
        server.start();
    }
    assert_eq!(server.add([with(minutes, json!({ "text": format!("Quorum was met.\n\n{text}") }))]), ["updated"]);
    assert!(!server.shows(ANA, "zircon4471") && server.shows(ANA, "quorum"));
    server.cli(&["verify"]);
}

#[test]
fn erasing_a_collection_covers_later_arrivals() {
    let server = Server::organization();
    let filed = |id| with(source(id, "Sick note.", &["everyone"]), json!({ "collection": "hr" }));
    server.add([filed("a")]);
    assert!(
        server.cli(&["erase", "--collection", "hr", "--dry-run"]).contains("would erase 1 source")
            && server.sees(ANA, "a")
    );
    assert!(server.cli(&["erase", "--collection", "hr", "--yes"]).contains("stemma verify --expect"));
    assert_eq!(server.add([filed("b"), source("c", "Sick note.", &["everyone"])]), ["revoked", "created"]);
}

#[test]
fn a_hold_blocks_erasure_and_retention_until_it_is_released() {
    let server = Server::organization();
    let chat = |id, at| with(source(id, "Hello.", &["everyone"]), json!({ "collection": "chat", "occurred_at": at }));
    let filing = with(source("filing", "As said.", &["everyone"]), json!({ "derived_from": { "sources": ["cited"] } }));
    let (long_ago, now) = ("2001-01-01T00:00:00Z".to_owned(), chrono::Utc::now().to_rfc3339());
    server.add([chat("old", &long_ago), chat("cited", &long_ago), chat("new", &now), filing]);
    server.cli(&["holds", "place", "case-7", "filing"]);
    for blocked in ["filing", "cited"] {
        let (status, problem) = server.send("POST", "/v1/erasures", json!({ "sources": ["new", blocked] }));
        assert!(status == 409 && mentions(&problem, "case-7") && server.sees(ANA, "new"), "{problem}");
    }
    assert_eq!(server.status("PUT", "/v1/retention", json!({ "collections": { "chat": 0 } })), 422);
    server.cli(&["retention", "set", "--collection", "chat", "--days", "30"]);
    assert_eq!(server.post("/v1/retention/sweep", json!({})), json!({ "sources": 1, "held": 1, "receipts": 0 }));
    assert_eq!(["old", "cited", "new"].map(|id| server.sees(ANA, id)), [false, true, true]);
    server.cli(&["holds", "release", "case-7"]);
    server.cli(&["retention", "sweep"]);
    assert_eq!(["cited", "filing", "new"].map(|id| server.sees(ANA, id)), [false, false, true]);
    assert_eq!(each(&server.get("/v1/erasures")["erasures"], "reason"), ["The retention period ran out"; 2]);
}

#[test]
fn old_receipts_expire_unless_an_open_run_needs_them() {
    let mut server = Server::on_sqlite().staffed();
    server.add([source("memo", "Acme ships in 14 days.", &["everyone"])]);
    server.recall(BO, "Acme");
    answer_in_run(&server, "Acme", "It takes 14 days.");
    server.stop();
    {
        let ledger = ledger::open(&server.data(), None).unwrap();
        let mut receipts = ledger.receipts(ledger::ReceiptScan::All, 0, 100).unwrap();
        ledger.remove_receipts(&receipts).unwrap();
        receipts.iter_mut().for_each(|receipt| receipt.at.0 -= chrono::TimeDelta::days(40));
        ledger.add_receipts(&receipts).unwrap();
    }
    server.start();
    server.cli(&["retention", "set", "--receipts", "--days", "30"]);
    assert_eq!(server.post("/v1/retention/sweep", json!({}))["receipts"], 1);
    assert_eq!(each(&server.get("/v1/audit/receipts")["receipts"], "kind"), ["manifest", "post"]);
}
