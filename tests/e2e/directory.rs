//! Principals, keys, and how a call names its reader.

use crate::harness::*;

#[test]
fn every_party_must_be_a_reader() {
    let server = Server::organization();
    server.add([source("report", "The margin fell.", &["group:finance"]), source("notice", "Open.", &["everyone"])]);
    assert!(server.sees(ANA, "report") && server.sees(LI, "report") && !server.sees(BO, "report"));
    assert!(server.sees("asker=user:ana&agent=agent:books&room=group:audit", "report"));
    assert!(!server.sees("asker=user:ana&agent=agent:helper", "report"));
    assert!(!server.sees("asker=user:ana&room=group:team", "report"));
    assert!(!server.sees("asker=user:bo&room=user:vendor", "notice"));

    server.principals(json!([{ "id": "user:bo", "active": false }, { "id": "group:audit", "members": [] }]));
    assert!(server.sees("asker=user:ana&room=group:team", "report"), "an inactive member is in no room");
    assert!(!server.sees(LI, "report"));
    assert_eq!(server.status("GET", "/v1/sources/notice?asker=user:bo", Value::Null), 403);
}

#[test]
fn an_agent_borrows_rights_only_when_the_asker_or_an_engine_calls() {
    let server = Server::organization();
    server.add([source("report", "The margin fell.", &["group:finance"])]);
    server.principals(json!([{ "id": "agent:helper", "acts_for": ["user:ana"] }]));
    let with_helper = "asker=user:ana&agent=agent:helper";
    assert!(server.sees(with_helper, "report"));
    assert!(server.key("user:ana", &["read"]).sees(with_helper, "report"));
    assert!(!server.key("agent:helper", &["read"]).sees(with_helper, "report"));
    assert!(!server.sees("asker=user:li&agent=agent:helper", "report"));
}

#[test]
fn aliases_work_wherever_an_id_does() {
    let server = Server::organization();
    server.principals(json!([{ "id": "user:bo", "aliases": ["Bo@example.com", "U042"] }]));
    server.add([source("mail", "Lunch at noon.", &["bo@EXAMPLE.com"])]);
    assert_eq!(server.get("/v1/sources/mail?asker=U042")["readers"], json!(["user:bo"]));
    assert_eq!(server.get("/v1/principals/U042")["name"], "Bo", "an omitted field keeps its value");
    let taken = json!({ "principals": [{ "id": "user:new" }, { "id": "user:li", "aliases": ["U042"] }] });
    assert_eq!(server.status("POST", "/v1/principals", taken), 422);
    assert_eq!(server.status("GET", "/v1/principals/user:new", Value::Null), 404, "a batch is atomic");
}

#[test]
fn nothing_widens_a_read_by_accident() {
    let server = Server::organization();
    server.principals(json!([{ "id": "group:empty" }]));
    server.add([source("notice", "Open.", &["everyone"])]);
    let queries = [
        ("", "asker"),
        ("asker=user:ana&asker=user:bo", "asker"),
        ("asker=user:nobody", "user:nobody"),
        ("asker=group:team", "asker"),
        ("asker=user:ana&agent=", "agent"),
        ("asker=user:ana&agent=user:bo", "agent"),
        ("asker=user:ana&room=", "room"),
        ("asker=user:ana&room=group:empty", "group:empty"),
        ("asker=user:ana&rooms=user:bo", "rooms"),
    ];
    for (query, named) in queries {
        let (status, problem) = server.send("GET", &format!("/v1/sources/notice?{query}"), Value::Null);
        assert!(matches!(status, 400 | 422) && mentions(&problem["detail"], named), "{query}: {problem}");
    }
}

#[test]
fn a_key_is_held_to_its_principal_and_scopes_until_it_ends() {
    let server = Server::organization();
    server.add([source("notice", "Open.", &["everyone"])]);
    let read = |api: &Api, query: &str| api.status("GET", &format!("/v1/sources/notice?{query}"), Value::Null);
    let (bo, books) = (server.key("user:bo", &["read"]), server.key("agent:books", &["read"]));
    assert_eq!([read(&bo, ""), read(&bo, ANA), read(&books, ""), read(&books, ANA)], [200, 403, 422, 200]);
    assert_eq!(read(&books, "asker=user:ana&agent=agent:helper"), 403);
    assert_eq!(read(&server.key("agent:books", &["read", "write"]), ANA), 422, "it must name a run");
    assert_eq!(read(&server.key("user:bo", &["write"]), ""), 403);
    assert_eq!(read(&server.with_key("stemma_wrong"), BO), 401);
    assert_eq!(bo.status("GET", "/v1/keys", Value::Null), 403);

    let listed = server.get("/v1/keys");
    assert!(!mentions(&listed, &bo.key) && !server.log().contains(&bo.key));
    server.ok("DELETE", &format!("/v1/keys/{}", listed["keys"][0]["id"].as_str().unwrap()), Value::Null);
    server.principals(json!([{ "id": "agent:books", "active": false }]));
    assert_eq!([read(&bo, ""), read(&books, ANA)], [401, 403]);

    let unspeakable = json!({ "principal": "user:li", "scopes": ["read"], "expires_at": "9999-12-31T23:59:59-05:00" });
    assert!(mentions(&server.send("POST", "/v1/keys", unspeakable).1["detail"], "expires_at: the year"));
    let expiry = chrono::Utc::now() + chrono::TimeDelta::seconds(2);
    let brief = server.post("/v1/keys", json!({ "principal": "user:li", "scopes": ["read"], "expires_at": expiry }));
    std::thread::sleep((expiry - chrono::Utc::now()).to_std().unwrap_or_default());
    assert_eq!(read(&server.with_key(brief["key"].as_str().unwrap()), ""), 401);
}
