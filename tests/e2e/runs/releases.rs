//! Consultation, releases and widening.

use super::*;

const LEGAL: &str = "asker=agent:legal&agent=agent:legal";

fn with_counsel() -> Server {
    let server = Server::organization();
    server.principals(json!([{ "id": "agent:legal", "roles": ["releaser"] }]));
    server.add([source("case-17", "The beryl lawsuit voided such a clause.", &["agent:legal"])]);
    stage(server, json!({ "consultants": ["agent:legal"] }))
}

fn consult(server: &Server, id: &str) -> (u16, Value) {
    server.report(
        BOOKS,
        id,
        "CONSULTATION_REQUESTED",
        json!({ "agent": "agent:legal", "text": "Is the topaz clause safe?" }),
    )
}

/// The legal agent finds its run, reads the request and a case file, and answers. Returns the opinion's source.
fn advise(server: &Server) -> String {
    let legal = server.key("agent:legal", &["read", "write"]);
    let run = legal.get(&format!("/v1/runs?{LEGAL}&status=open"))["runs"][0]["id"].take();
    let run = run.as_str().unwrap();
    let request = legal.get(&format!("/v1/runs/{run}?{LEGAL}"))["consultations"][0]["request"].take();
    assert!(mentions(&request["payload"]["text"], "topaz") && request["untrusted"] == true, "{request}");
    assert_eq!(legal.status("GET", &format!("/v1/runs/r?{LEGAL}"), Value::Null), 404);
    assert_eq!(server.status("GET", &format!("/v1/runs/{run}?{ANA}"), Value::Null), 404);
    legal.get(&format!("/v1/sources/case-17?{LEGAL}&run={run}"));
    let opinion =
        legal.post(&format!("/v1/runs/{run}/opinion?{LEGAL}"), json!({ "text": "Strike the garnet wording." }));
    opinion["id"].as_str().unwrap().into()
}

#[test]
fn the_buyer_gets_the_opinion_and_no_trace_of_the_files() {
    let server = with_counsel();
    assert_eq!(consult(&server, "1").1["decision"], "allow");
    let opinion = advise(&server);
    let answer = server.run_state(BO)["consultations"][0]["answer"].take();
    assert_eq!(json!([answer["payload"]["text"], answer["untrusted"]]), json!(["Strike the garnet wording.", true]));

    let lineage = server.get(&format!("/v1/lineage?{ANA}&direction=up&source={}", encoded(&opinion)));
    let all =
        json!([server.whole_run(ANA), server.recall(ANA, "garnet"), server.run_manifest(BOOKS, "garnet"), lineage]);
    assert!(mentions(&all[1], "garnet") && !mentions(&all, "beryl") && !mentions(&all, "case-17"), "{all}");
    assert!(!server.shows(DAN, "garnet"));
    let audited = server.get("/v1/releases")["releases"][0].take();
    assert_eq!(json!([audited["id"], audited["by"], audited["sources"]]), json!([opinion, "agent:legal", ["case-17"]]));

    server.revoke(&["case-17"]);
    assert!(!server.shows(ANA, "garnet") && !mentions(&server.whole_run(ANA), "garnet"));
}

#[test]
fn sharing_a_draft_past_its_inputs_is_itself_a_release() {
    let server = with_counsel();
    server.give_report();
    assert_eq!(consult(&server, "1").0, 403);
    server.principals(json!([{ "id": "agent:books", "roles": ["releaser"] }]));
    assert_eq!(consult(&server, "1").1["decision"], "allow");
    advise(&server);
    assert!(server.shows(LI, "garnet") && !server.shows(BO, "garnet"), "the opinion may quote the draft");
    assert_eq!(server.get("/v1/releases")["releases"].as_array().unwrap().len(), 2);
}

#[test]
fn a_release_needs_the_role_and_sight_of_every_input() {
    let server = staged(json!({}));
    server.add([source("report", "The zircon margin fell.", &["group:finance"])]);
    let release = json!({ "id": "m", "text": "Garnet is thin.", "readers": ["user:vendor"], "derived_from": { "sources": ["report"] } });
    let status = |reader: &str| server.status("POST", &format!("/v1/releases?{reader}"), release.clone());
    assert_eq!(status(LI), 403);
    server.principals(json!([{ "id": "user:li", "roles": ["releaser"] }, { "id": "user:bo", "roles": ["releaser"] }]));
    assert_eq!((status(BO), status(LI)), (404, 200));
    let shown = server.recall("asker=user:vendor", "garnet");
    assert!(mentions(&shown, "garnet") && !mentions(&shown, "report"));
    assert_eq!(server.key("user:li", &["read"]).status("GET", "/v1/releases", Value::Null), 403);
    server.revoke(&["report"]);
    assert!(!server.shows("asker=user:vendor", "garnet"));
}

#[test]
fn a_verifier_widens_what_a_run_wrote() {
    let server = staged(json!({}));
    server.add([source("log", "The gateway rejects tokens.", &["everyone"])]);
    let fact = json!({ "text": "Garnet tokens fail.", "derived_from": { "sources": ["log"] }, "run": "r" });
    let widening = json!({ "memory": server.post(&format!("/v1/facts?{BOOKS}"), fact)["id"], "readers": ["user:dan"] });
    let status = |reader: &str| server.status("POST", &format!("/v1/widenings?{reader}"), widening.clone());
    assert_eq!((status(LI), status(BOOKS), server.shows(DAN, "garnet")), (403, 403, false));
    assert_eq!((status(ANA), server.shows(DAN, "garnet")), (204, true));
}

#[test]
fn a_long_list_of_sources_is_never_another_readers_or_an_old_one() {
    let server = Server::organization();
    server.principals(json!([{ "id": "user:li", "roles": ["releaser"] }]));
    let ids: Vec<String> = (0..40).map(|n| format!("file/{n}")).collect();
    server.add(ids.iter().map(|id| source(id, "A file.", &["group:finance"])));
    let release = json!({ "id": "m", "text": "Garnet", "readers": ["everyone"], "derived_from": { "sources": ids } });
    server.post(&format!("/v1/releases?{LI}"), release);
    let id = server.recall(LI, "garnet")[0]["id"].take();
    let count =
        |reader: &str| server.get(&format!("/v1/memories/{}?{reader}", id.as_str().unwrap()))["source_count"].take();
    assert_eq!([count(LI), count(BO), count(LI), count(LI)], [41, 1, 41, 41]);
    server.add([source("file/0", "A file.", &["user:ana"])]);
    assert_eq!(count(LI), 40);
    server.add([source("memo", "A memo.", &["everyone"])]);
    server.add([with(
        source("file/1", "A file.", &["group:finance"]),
        json!({ "derived_from": { "sources": ["memo"] } }),
    )]);
    assert_eq!(count(LI), 41);
    server.principals(json!([{ "id": "group:audit", "members": [] }]));
    assert_eq!(count(LI), 1);
}
