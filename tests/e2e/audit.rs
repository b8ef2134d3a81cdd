//! Receipts, earlier versions, the chain, and offboarding.

use crate::harness::*;
use crate::lineage::{BOOKS, answer_in_run, each};

/// An agent answers from a report, which is then corrected and withdrawn.
fn answered() -> (Server, String) {
    let server = Server::organization();
    server.principals(json!([{ "id": "user:mei" }]));
    let report = |text| source("report", text, &["group:finance", "user:bo", "user:mei"]);
    server.add([report("Acme ships in 14 days."), source("memo", "Acme moved offices.", &["everyone"])]);
    server.settle();
    let manifest = answer_in_run(&server, "Acme", "Expect it in 14 days.");
    assert!(server.sees(BO, "report"));
    server.add([report("Acme ships in 30 days.")]);
    server.revoke(&["report"]);
    (server, manifest)
}

#[test]
fn a_reply_is_explained_by_the_words_as_they_were_served() {
    let (server, manifest) = answered();
    let why = server.get("/v1/audit/why?said=14%20days&person=user:li");
    let (statement, given) = (&why["statements"][0], &why["statements"][0]["given"][0]);
    assert_eq!(
        (&why["total"], &statement["id"], &given["receipt"]["id"]),
        (&json!(1), &json!("chat:reply"), &json!(manifest))
    );
    let quote = json!({ "source": "report", "quote": "Acme ships in 14 days.", "version": 1, "present_version": 2 });
    assert!(given["grounds"][0]["quotes"] == json!([quote]) && given["grounds"][0]["withdrawn"] == true, "{given}");
    let printed = server.cli(&["audit", "why", "14 days", "--agent", "agent:books"]);
    assert!(printed.contains("from report, version 1 (now 2)") && !printed.contains("offices"), "{printed}");
    for other in ["said=4%20days", "said=14&person=user:bo", "said=14&to=2020-01-01T00:00:00Z"] {
        assert_eq!(server.get(&format!("/v1/audit/why?{other}"))["total"], 0, "{other}");
    }
    assert!(mentions(&server.get(&format!("/v1/audit/receipts/{manifest}"))["manifest"]["prompt"], "14 days"));
    assert_eq!(
        each(&server.get("/v1/audit/sources/report")["versions"], "text"),
        ["Acme ships in 14 days.", "Acme ships in 30 days."]
    );
}

#[test]
fn exposure_keeps_models_rooms_readers_and_the_merely_allowed_apart() {
    let (server, manifest) = answered();
    let exposure = server.get("/v1/audit/exposure?source=report");
    assert_eq!(each(&exposure["given_to_models"]["receipts"], "id"), [manifest]);
    assert_eq!(exposure["posted_to_rooms"]["parties"], json!(["agent:books", "user:ana", "user:li"]));
    assert_eq!(
        (&exposure["read_by_people"]["parties"], &exposure["merely_allowed"]),
        (&json!(["user:bo"]), &json!(["user:mei"]))
    );
    let revocation = each(&server.get("/v1/revocations")["revocations"], "id").remove(0);
    assert!(server.cli(&["audit", "exposure", &revocation]).contains("Merely allowed to read it: user:mei."));
}

#[test]
fn receipts_are_searched_and_each_look_is_logged() {
    let (server, manifest) = answered();
    let kinds = |query: &str| each(&server.get(&format!("/v1/audit/receipts?{query}"))["receipts"], "kind");
    assert_eq!(kinds("run=r"), ["manifest", "post"]);
    assert_eq!(kinds("agent=agent:books&kind=post&from=2020-01-01T00:00:00Z"), ["post"]);
    assert!(kinds("person=user:bo") == ["read"] && kinds("from=2200-01-01T00:00:00Z").is_empty());
    let first = server.get("/v1/audit/receipts?run=r&limit=1");
    assert_eq!(kinds(&format!("run=r&cursor={}", first["next"].as_str().unwrap())), ["post"]);

    let route = format!("/v1/audit/receipts/{manifest}");
    for content in
        [route.as_str(), "/v1/audit/sources/report", "/v1/audit/why?said=14", "/v1/audit/lineage?source=report"]
    {
        assert_eq!(server.key("user:mei", &["read", "admin"]).status("GET", content, Value::Null), 403);
    }
    assert_eq!(server.key("user:mei", &["read"]).status("GET", "/v1/audit/receipts", Value::Null), 403);
    server.key("user:mei", &["audit"]).get(&route);
    assert_eq!(kinds("person=user:mei"), ["audit"]);
    assert_eq!(server.get("/v1/audit/exposure?source=report")["audited"]["parties"], json!(["user:mei"]));
}

#[test]
fn one_flipped_byte_fails_verification_and_names_its_entry() {
    let mut server = Server::on_sqlite().staffed();
    server.add([source("memo", "Zircon budgets close in May?", &["everyone"])]);
    let revision = server.get("/v1/audit/chain")["entries"].clone();
    server.add([source("later", "Hello.", &["everyone"])]);
    assert!(cli_error(&server.data(), &["verify", "--expect", &"0".repeat(64)]).contains("expected hash"));
    server.stop();
    assert!(cli(&server.data(), &["verify"]).contains("sound"));
    let path = server.data().join("ledger.sqlite");
    let mut bytes = std::fs::read(&path).unwrap();
    let at = bytes.windows(6).position(|window| window == b"Zircon").unwrap();
    bytes[at] ^= 1;
    std::fs::write(path, bytes).unwrap();
    assert!(cli_error(&server.data(), &["verify"]).contains(&format!("at revision {revision}:")));
}

#[test]
fn damage_under_a_running_server_is_found() {
    let server = Server::on_sqlite().staffed();
    let database = rusqlite::Connection::open(server.data().join("ledger.sqlite")).unwrap();
    database.execute("UPDATE entries SET at = at + 1 WHERE revision = 2", []).unwrap();
    assert!(cli_error(&server.data(), &["verify"]).contains("at revision 2:"));
}

#[test]
fn offboarding_ends_keys_and_delegations_and_hands_over_runs() {
    let server = Server::organization();
    server.principals(json!([{ "id": "agent:helper", "acts_for": ["user:ana", "user:bo"] }]));
    let own = server.key("user:ana", &["read"]);
    server.post(&format!("/v1/runs?{BOOKS}"), json!({ "id": "r", "goal": "Ship", "forbidden_actions": ["deploy"] }));
    let request = json!({ "event_id": "e1", "type": "ACTION_REQUESTED", "payload": { "action": "deploy" } });
    server.post(&format!("/v1/runs/r/events?{BOOKS}"), request);
    assert_eq!(server.status("POST", "/v1/people/user:ana/offboarding", json!({ "transfer_to": "agent:books" })), 422);

    let done: Value = server.cli(&["offboard", "user:ana", "--transfer-to", "user:li", "--json"]).parse().unwrap();
    let wanted = json!({ "user": "user:ana", "keys": 1, "agents": ["agent:helper"], "apps": [], "runs": ["r"], "pending_decisions": 1 });
    assert_eq!(done, wanted);
    assert_eq!(own.status("GET", "/v1/sources", Value::Null), 401);
    let approval = json!({ "event_id": "e2", "type": "APPROVAL_GRANTED", "payload": { "decision": "e1" } });
    assert_eq!(server.post(&format!("/v1/runs/r/events?{LI}"), approval)["decision"], "allow");
}
