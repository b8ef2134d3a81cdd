//! Short-lived keys, apps, and handing runs over.

use std::time::Duration;

use super::*;

fn holding(server: &Server, issued: &Value) -> Api {
    server.with_key(issued["key"].as_str().unwrap())
}

fn reading(api: &Api, route: &str) -> u16 {
    api.status("GET", route, Value::Null)
}

#[test]
fn a_short_lived_key_works_for_one_run_and_reader() {
    let server = staged(json!({}));
    server.add([source("report", "Zircon.", &["group:finance"]), source("diary", "Beryl.", &["user:ana"])]);
    server.post(&format!("/v1/runs?{BOOKS}"), json!({ "id": "other", "goal": "other" }));
    let keys = format!("/v1/runs/r/keys?{ANA}");
    assert_eq!(server.status("POST", &keys, json!({ "scopes": ["delegate"] })), 422);
    assert_eq!(server.key("user:ana", &["read"]).status("POST", &keys, json!({ "scopes": ["write"] })), 403);
    let brief = holding(&server, &server.post(&keys, json!({ "ttl_seconds": 1 })));
    let sandbox = holding(&server, &server.post(&keys, json!({ "scopes": ["read", "write"] })));

    assert!(sandbox.sees("", "report") && !sandbox.sees("", "diary"), "the run's agent is always there");
    for route in ["/v1/sources/report?asker=user:li", "/v1/sources/report?run=other", "/v1/runs/other", "/v1/runs"] {
        assert_eq!(reading(&sandbox, route), 403, "{route}");
    }
    assert_eq!(sandbox.status("POST", "/v1/runs/r/keys", json!({})), 403);
    assert_eq!(sandbox.status("POST", "/v1/runs", json!({ "id": "fresh", "goal": "launder" })), 403);
    assert_eq!(sandbox.rule("", "1", "CONSTRAINT_CHANGED", json!({ "remove": ["no-prod"] })), "agent_never_steers");
    assert_eq!(sandbox.rule("", "2", "CONTEXT_RESET", json!({})), "needs_engine");

    std::thread::sleep(Duration::from_secs(1));
    assert_eq!((reading(&brief, "/v1/runs/r"), reading(&sandbox, "/v1/runs/r")), (401, 200));
    server.allowed(ANA, "3", "RUN_COMPLETED", json!({}));
    assert_eq!(reading(&sandbox, "/v1/sources/report"), 401);
}

/// Li owns an app that Bo may call. Its agent borrows the rights of whoever it works for.
fn registered(server: &Server, more: Value) -> Value {
    server.principals(json!([{ "id": "agent:helper", "acts_for": ["everyone"] }]));
    server.add([source("report", "The zircon margin fell.", &["group:finance"])]);
    let version = json!({ "agent": "agent:helper", "owner": "user:li", "code": "v1", "callers": ["user:bo"] });
    server.ok("PUT", &format!("/v1/apps/digest?{BO}"), with(version, more))["proposed"]["hash"].take()
}

fn approve(server: &Server, reader: &str, hash: &Value) -> u16 {
    server.status("POST", &format!("/v1/apps/digest/approvals?{reader}"), json!({ "hash": hash }))
}

fn start(api: &Api, reader: &str, call: Value) -> (u16, Value) {
    api.send("POST", &format!("/v1/apps/digest/calls?{reader}"), call)
}

#[test]
fn an_app_runs_as_its_owner_only_at_the_approved_version_and_while_the_owner_is_active() {
    let server = Server::organization();
    let (hash, app) = (registered(&server, json!({ "runs_as": "owner" })), server.key("agent:helper", &["read"]));
    let call = json!({ "hash": hash });
    assert!(!app.sees(LI, "report"), "its own key borrows nothing");
    assert_eq!(start(&app, BO, call.clone()).0, 403);
    assert_eq!(
        [BO, "asker=user:li&agent=agent:helper", LI].map(|reader| approve(&server, reader, &hash)),
        [403, 403, 200]
    );
    assert_eq!(
        start(&server.key("user:bo", &["read"]), "agent=agent:helper", call.clone()).0,
        403,
        "not to the caller"
    );
    assert_eq!(start(&app, ANA, call.clone()).0, 404);
    let session = holding(&server, &start(&app, BO, call.clone()).1);
    assert!(session.sees("", "report"));

    let newer = registered(&server, json!({ "runs_as": "owner", "code": "v2" }));
    assert_eq!((start(&app, BO, json!({ "hash": newer })).0, session.sees("", "report")), (403, true));
    for active in [false, true] {
        server.principals(json!([{ "id": "user:li", "active": active }]));
        assert_eq!((reading(&session, "/v1/sources/report"), start(&app, BO, call.clone()).0), (403, 403));
    }
}

#[test]
fn setuid_lends_the_owners_rights_for_named_operations_only() {
    let server = Server::organization();
    let hash = registered(&server, json!({ "runs_as": "setuid", "operations": ["source"] }));
    approve(&server, LI, &hash);
    let app = server.key("agent:helper", &["read"]);
    let session =
        |operation: &str| holding(&server, &start(&app, BO, json!({ "hash": hash, "operation": operation })).1);
    let (as_owner, as_caller) = (session("source"), session("sources"));
    assert!(as_owner.sees("", "report") && !as_caller.sees("", "report"));
    assert_eq!((reading(&as_owner, "/v1/sources"), reading(&as_caller, "/v1/sources")), (403, 200));
    server.cli(&["apps", "withdraw", "digest", "--as", "user:li"]);
    assert_eq!(reading(&as_owner, "/v1/sources/report"), 403);
}

#[test]
fn an_app_that_runs_as_its_caller_has_the_callers_rights() {
    let server = Server::organization();
    let hash = registered(&server, json!({ "runs_as": "caller" }));
    approve(&server, LI, &hash);
    let sees = |asker: &str| {
        let (_, issued) = start(&server, &format!("{asker}&agent=agent:helper"), json!({ "hash": hash }));
        holding(&server, &issued).sees("", "report")
    };
    assert_eq!((sees(LI), sees(BO)), (true, false));
}
