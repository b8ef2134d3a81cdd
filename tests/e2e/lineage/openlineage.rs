//! OpenLineage, in and out.

use super::{BOOKS, answer_in_run, each, write_fact};
use crate::harness::*;

fn event(job: &str, inputs: &[&str], outputs: &[&str]) -> Value {
    let named = |names: &[&str]| Vec::from_iter(names.iter().map(|name| json!({ "namespace": "dw", "name": name })));
    json!({ "eventType": "START", "eventTime": "2026-03-01T02:00:00", "run": { "runId": "1" },
        "job": { "namespace": "nightly", "name": job }, "inputs": named(inputs), "outputs": named(outputs) })
}

/// `raw` becomes `clean` and then `mart`, which finance sees, and from which everyone has a table.
fn piped() -> Server {
    let server = Server::organization();
    server.add([with(
        source("table", "Acme ships in 14 days.", &["everyone"]),
        json!({ "tethered_to": ["dataset:dw/mart"] }),
    )]);
    server.post("/api/v1/lineage?readers=group:finance", event("publish", &["clean", "mart"], &["mart"]));
    server.post("/api/v1/lineage/batch?readers=group:finance", json!([event("tidy", &["raw"], &["clean"])]));
    server
}

#[test]
fn a_fact_traces_back_through_jobs_and_goes_with_a_revoked_dataset() {
    let server = piped();
    let fact = write_fact(&server, "Order by Monday.", json!({ "sources": ["table"] }));
    let up = |reader| server.get(&format!("/v1/lineage?memory={fact}&kinds=job,dataset&{reader}"));
    let upstream = ["dataset:dw/mart", "job:nightly/publish", "dataset:dw/clean", "job:nightly/tidy", "dataset:dw/raw"];
    assert_eq!(each(&up(ANA)["nodes"], "id")[1..], upstream);
    assert_eq!(up(BO)["total"], 0);

    let revocation = server.revoke(&["dataset:dw/raw"]);
    assert!(!server.sees(BO, "table"));
    server.post("/api/v1/lineage", event("tidy", &["raw"], &["clean"]));
    assert!(!server.sees(BO, "table"));
    server.ok("DELETE", &format!("/v1/revocations/{}", revocation["id"].as_str().unwrap()), Value::Null);
    assert!(server.sees(BO, "table"));
}

#[test]
fn events_add_up_and_bad_ones_are_refused() {
    let server = piped();
    let mut documented = event("tidy", &[], &[]);
    documented["job"]["facets"] = json!({ "sql": { "query": "SELECT *\n\nFROM raw" }, "other": {} });
    server.post("/api/v1/lineage", documented);
    server.post("/api/v1/lineage", with(event("tidy", &[], &[]), json!({ "eventType": "COMPLETE" })));
    let job = server.get(&format!("/v1/sources/{}?{LI}", encoded("job:nightly/tidy")));
    assert_eq!((&job["text"], &job["version"]), (&json!("tidy\n\nSQL: SELECT * FROM raw"), &json!(2)));
    assert!(server.cli(&["openlineage", "list", "--as", "user:li"]).ends_with("2 jobs and 3 datasets.\n"));

    assert_eq!(server.key("user:ana", &["read", "write"]).status("POST", "/api/v1/lineage", event("x", &[], &[])), 403);
    for bad in
        [json!({ "eventTime": "2026-03-01T02:00:00Z" }), with(event("x", &[], &[]), json!({ "eventTime": "noon" }))]
    {
        assert_eq!(server.status("POST", "/api/v1/lineage", bad), 422);
    }
}

#[test]
fn a_run_is_exported_with_what_it_was_given() {
    let server = piped();
    answer_in_run(&server, "Acme", "It takes 14 days.");
    server.post(
        &format!("/v1/runs/r/events?{BOOKS}"),
        json!({ "event_id": "e2", "type": "RUN_COMPLETED", "payload": {} }),
    );
    let events = server.get(&format!("/v1/runs/r/openlineage?{ANA}"));
    assert_eq!(each(&events, "eventType"), ["START", "COMPLETE"]);
    assert_eq!(
        events[1]["inputs"],
        json!([{ "namespace": "dw", "name": "mart" }, { "namespace": "stemma", "name": "table" }])
    );
    assert_eq!(server.status("GET", &format!("/v1/runs/r/openlineage?{BO}"), Value::Null), 404);
}
