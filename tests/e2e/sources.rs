//! Writing, editing and deleting sources.

use crate::harness::*;

fn derived(id: &str, from: &[&str]) -> Value {
    with(source(id, "A digest.", &["everyone"]), json!({ "derived_from": { "sources": from } }))
}

#[test]
fn posting_again_edits_and_sheds_no_input() {
    let server = Server::organization();
    server.add([source("report", "The margin fell.", &["group:finance"]), derived("digest", &["report"])]);
    assert_eq!(server.add([derived("digest", &["report"]), derived("digest", &[])]), ["unchanged", "unchanged"]);
    assert!(server.sees(ANA, "digest") && !server.sees(BO, "digest"));

    assert_eq!(server.add([source("report", "The margin fell.\n\nCosts rose.", &["everyone"])]), ["updated"]);
    assert!(server.sees(BO, "digest"), "the cited words are still there, and now for everyone");
    server.add([source("report", "Costs rose.", &["everyone"])]);
    assert!(!server.sees(ANA, "digest"));
    let why = server.get("/v1/sources/digest/why-hidden?asker=user:ana");
    assert_eq!((&why["reasons"][0]["cause"], &why["reasons"][0]["source"]), (&json!("edited"), &json!("report")));
}

#[test]
fn a_deleted_source_returns_when_it_is_posted_again() {
    let server = Server::organization();
    server.add([source("memo", "Budgets close in May.", &["everyone"]), derived("digest", &["memo"])]);
    server.ok("DELETE", "/v1/sources/memo", Value::Null);
    assert!(!server.sees(ANA, "memo") && !server.sees(ANA, "digest"));
    server.add([source("memo", "Budgets close in May.", &["everyone"])]);
    assert!(server.sees(ANA, "digest"));
}

#[test]
fn a_bad_batch_names_its_fault_and_writes_nothing() {
    let server = Server::organization();
    server.add([source("old", "Old.", &["everyone"]), derived("newer", &["old"])]);
    let faults = [
        (vec![source("b", "B.", &["user:nobody"])], 422, "sources[1]: readers"),
        (vec![with(source("b", "B.", &[]), json!({ "reader": [] }))], 422, "unknown field `reader`"),
        (vec![with(source("b", "B.", &[]), json!({ "occurred_at": "March" }))], 422, "sources[1].occurred_at"),
        (vec![derived("b", &["c"]), derived("c", &["b"])], 422, "cycle"),
        (vec![derived("old", &["newer"])], 422, "cycle"),
        (vec![derived("b", &["absent"])], 404, "absent"),
        (vec![source(&"b".repeat(3000), "B.", &[])], 413, "limit"),
    ];
    for (rest, expected, named) in faults {
        let sources = [vec![source("a", "A.", &["everyone"])], rest].concat();
        let (status, problem) = server.send("POST", "/v1/sources", json!({ "sources": sources }));
        assert!(status == expected && mentions(&problem["detail"], named), "{problem}");
        assert!(!server.sees(ANA, "a"));
    }
}

#[test]
fn a_writer_without_ingest_cannot_touch_or_detect_another_source() {
    let server = Server::organization();
    server.add([source("report", "The margin fell.", &["group:finance"])]);
    let bo = server.key("user:bo", &["read", "write"]);
    let written = bo.post("/v1/sources", json!({ "sources": [source("report", "Mine.", &["everyone"])] }));
    assert_eq!(written["sources"][0], json!({ "id": "~user:bo/report", "version": 1, "outcome": "created" }));
    assert_eq!(bo.get("/v1/sources/report")["author"], "user:bo");
    bo.ok("DELETE", "/v1/sources/report", Value::Null);
    assert_eq!(server.get("/v1/sources/report?asker=user:ana")["text"], "The margin fell.");

    let refused = [
        (json!({ "author": "user:ana" }), 403),
        (json!({ "authoritative": true }), 403),
        (json!({ "occurred_at": "2999-01-01T00:00:00Z" }), 422),
        (json!({ "derived_from": { "sources": ["report"] } }), 404),
    ];
    for (fields, expected) in refused {
        let sources = [with(source("note", "Mine.", &["everyone"]), fields)];
        assert_eq!(bo.status("POST", "/v1/sources", json!({ "sources": sources })), expected);
    }
}

#[test]
fn commands_are_the_same_on_a_folder_and_through_its_server() {
    let mut server = Server::new();
    server.cli(&["sources", "add", "note", "Budgets close \u{1b}[2J in May."]);
    let served = server.cli(&["sources", "show", "note"]);
    assert!(served.contains("Budgets close") && !served.contains('\u{1b}'));
    server.stop();
    assert_eq!(server.cli(&["sources", "show", "note"]), served);
    assert!(cli_error(&server.home.path().join("elsewhere"), &["sources", "list"]).contains("stemma import"));
}

#[test]
fn a_users_key_that_names_an_agent_finds_its_source_by_the_id_that_it_gave() {
    let server = Server::organization();
    let (ana, helped) = (server.key("user:ana", &["read", "write"]), "agent=agent:helper");
    let post = |route: &str, body: Value| ana.post(&format!("{route}?{helped}"), body);
    let written = post("/v1/sources", json!({ "sources": [source("notes", "Acme is slow.", &["everyone"])] }));
    assert_eq!(ana.get(&format!("/v1/sources/notes?{helped}"))["id"], written["sources"][0]["id"]);
    post("/v1/sources", json!({ "sources": [derived("digest", &["notes"])] }));
    post("/v1/facts", json!({ "text": "Acme is late.", "derived_from": { "sources": ["notes"] } }));
    post("/v1/entities", json!({ "entities": [crate::entities::supplier("acme", "notes", json!({}))] }));
    ana.ok("DELETE", &format!("/v1/sources/notes?{helped}"), Value::Null);
    assert!(!ana.sees(helped, "notes"));
}
