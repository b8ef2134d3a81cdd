use std::time::{Duration, Instant};

use super::{facts, message, supplier};
use crate::harness::*;

const ALL: &[&str] = &["everyone"];

#[test]
fn the_job_runs_by_itself_and_grades_what_it_reads() {
    let server = Server::organization();
    let echo = json!({ "author": "agent:helper", "derived_from": { "sources": ["guess"] } });
    server.add([
        message("plain", 1, "Hi all! I renewed the Porto lease. Any objections?", ALL),
        message("guess", 2, "Maybe the proxy drops uploads.", ALL),
        with(message("echo", 3, "The proxy is at fault.", ALL), echo),
        with(message("policy", 4, "Refunds take five days.", ALL), json!({ "authoritative": true })),
        with(message("quoted", 5, "The lease has lapsed.", ALL), json!({ "author": null, "tethered_to": ["old"] })),
    ]);
    let deadline = Instant::now() + Duration::from_secs(60);
    while server.get("/v1/consolidation")["settled"] == false && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(10));
    }
    let wanted = [
        "stated: Bo renewed the Porto lease.",
        "speculative: Maybe the proxy drops uploads.",
        "speculative: The proxy is at fault.",
        "verified: Refunds take five days.",
    ];
    assert_eq!(facts(&server, LI), wanted);
    assert!(server.cli(&["consolidate", "--status"]).contains("up to date"));
    assert_eq!(server.key("user:li", &["read", "write"]).status("POST", "/v1/consolidate", json!({})), 403);
}

#[test]
fn only_a_single_valued_slot_is_superseded_and_talk_never_overwrites_a_field() {
    let server = Server::organization();
    supplier(&server, "erp", ALL, json!({ "code": "k1", "name": "Halden", "lead_days": 14 }));
    server.add([
        message("a", 1, "Mei is CFO of Norvik.", ALL),
        message("b", 2, "Mei runs Norvik's audit.", ALL),
        message("c", 3, "Halden's lead time is now three weeks.", ALL),
        message("d", 4, "Ivo is the CFO of Norvik.", &["group:finance"]),
    ]);
    server.settle();
    let (audit, dispute) = ("stated: Mei runs Norvik's audit.", "disputed: Halden's lead time is now three weeks.");
    assert_eq!(facts(&server, BO), ["stated: Mei is CFO of Norvik.", audit, dispute]);
    assert_eq!(facts(&server, LI), [audit, dispute, "stated: Ivo is the CFO of Norvik."]);
    assert_eq!(server.get(&format!("/v1/entities/supplier:k1?{BO}"))["fields"]["lead_days"]["value"], 14);
}

#[test]
fn a_kill_in_mid_backlog_loses_and_repeats_nothing() {
    let mut server = Server::organization();
    server.add((0..3_000).map(|n| message(&format!("m{n}"), 2, &format!("Pallet {n} left the dock."), ALL)));
    for _ in 0..2 {
        std::thread::sleep(Duration::from_millis(150));
        server.kill();
        server.start();
    }
    assert_eq!(server.post("/v1/consolidate", json!({})), json!({ "settled": true, "backlog": 0 }));
    assert_eq!(server.get(&format!("/v1/summary?collection=ops&month=2026-03&{BO}"))["considered"], 3_000);
}

#[test]
fn a_data_folder_is_consolidated_from_the_command_line() {
    let home = tempfile::tempdir().unwrap();
    let (text, at) = ("昨天到货", "2026-03-02T00:30:00+08:00");
    cli(home.path(), &["sources", "add", "note", text, "--collection", "ops", "--at", at]);
    cli(home.path(), &["consolidate"]);
    let summary = cli(home.path(), &["summary", "2026-03", "--collection", "ops"]);
    assert!(summary.contains("昨天（2026-03-01）到货 [^1]") && summary.contains("[^1]: note"), "{summary}");
    assert!(cli_error(home.path(), &["summary", "March", "--collection", "ops"]).contains("2026-03"));
}
