//! Artifacts and their gates, mirror fields, and the cards that ask for decisions.

use super::*;

#[test]
fn a_gate_needs_each_role_and_a_new_version_voids_approvals() {
    let server = staged(json!({ "gates": { "migration": ["backend", "dba"] } }));
    let version =
        |hash: &str| json!({ "name": "m", "type": "migration", "hash": hash, "reference": "git:1", "step": "fix" });
    let (merge, first) = (json!({ "action": "merge", "artifact": "h1" }), json!({ "artifact": "h1" }));
    server.allowed(BOOKS, "1", "ARTIFACT_CREATED", version("h1"));
    assert_eq!(server.rule(ANA, "2", "APPROVAL_GRANTED", first.clone()), "needs_review_role");
    server.allowed(MEI, "3", "APPROVAL_GRANTED", first.clone());
    assert_eq!(server.rule(BOOKS, "4", "ACTION_REQUESTED", merge.clone()), "artifact_not_approved");

    server.allowed(ANA, "5", "PARTICIPANT_CHANGED", json!({ "set": { "user:dan": "viewer" } }));
    let waiting = server.run_state(BO)["pending_decisions"][0].take();
    assert_eq!(
        json!([waiting["artifact"], waiting["needs"], waiting["deciders"]]),
        json!(["h1", ["dba"], ["user:dan"]])
    );
    server.allowed(DAN, "6", "APPROVAL_GRANTED", first.clone());
    server.allowed(BOOKS, "7", "ACTION_REQUESTED", merge.clone());

    server.allowed(BOOKS, "8", "ARTIFACT_CREATED", version("h2"));
    assert_eq!(server.rule(BOOKS, "9", "ACTION_REQUESTED", merge), "artifact_not_approved");
    assert_eq!(server.rule(DAN, "10", "APPROVAL_GRANTED", first), "not_open");
    let versions = server.get(&format!("/v1/runs/r/artifacts/m?{BO}"))["versions"].take();
    let brief =
        |v: &Value| json!([v["version"], v["hash"], v["status"], v["reference"], v["step"], v["missing_roles"]]);
    assert_eq!(brief(&versions[0]), json!([2, "h2", "in_review", "git:1", "fix", ["backend", "dba"]]));
    assert_eq!(brief(&versions[1]), json!([1, "h1", "superseded", "git:1", "fix", []]));
    let manifest = server.run_manifest(ANA, "x");
    assert_eq!(
        json!([manifest["artifacts"][0]["hash"], manifest["pending_decisions"][0]["artifact"]]),
        json!(["h2", "h2"])
    );
}

#[test]
fn a_late_reviewer_gets_the_runs_own_history_and_nothing_else() {
    let server = staged(json!({ "gates": { "migration": ["dba"] } }));
    let migration = |hash: &str| json!({ "name": hash, "type": "migration", "hash": hash });
    server.allowed(LI, "1", "CONTEXT_ADDED", json!({ "text": "The garnet table is slow." }));
    server.run_manifest(BOOKS, "garnet");
    server.allowed(BOOKS, "2", "REPLY_POSTED", json!({ "text": "Garnet needs an index." }));
    server.post(&format!("/v1/facts?{BOOKS}"), json!({ "text": "Garnet has no index.", "run": "r" }));
    server.run_manifest(BOOKS, "garnet");
    server.allowed(BOOKS, "3", "ARTIFACT_CREATED", migration("open"));
    server.allowed(LI, "4", "CONTEXT_ADDED", json!({ "text": "Beryl.", "source": "slack:C1/4" }));
    server.add([source("slack:C1/4", "Beryl.", &["group:finance"])]);
    server.give_report();
    server.allowed(BOOKS, "5", "ARTIFACT_CREATED", migration("closed"));

    server.allowed(ANA, "6", "PARTICIPANT_CHANGED", json!({ "set": { "user:dan": "viewer" } }));
    server.allowed(DAN, "7", "APPROVAL_GRANTED", json!({ "artifact": "open" }));
    assert_eq!(server.report(DAN, "8", "APPROVAL_GRANTED", json!({ "artifact": "closed" })).0, 404);
    assert!(!server.sees(DAN, "report") && !server.sees(DAN, "slack:C1/4"));
}

#[test]
fn an_artifact_with_no_gate_is_a_draft_until_its_owner_is_asked() {
    let server = staged(json!({}));
    let (status, hash) = (|| server.run_state(BO)["artifacts"][0]["status"].take(), json!({ "artifact": "h" }));
    server.allowed(BOOKS, "1", "ARTIFACT_CREATED", json!({ "name": "notes", "type": "report", "hash": "h" }));
    assert_eq!(status(), "draft");
    server.allowed(BOOKS, "2", "APPROVAL_REQUESTED", hash.clone());
    assert_eq!(status(), "in_review");
    server.allowed(ANA, "3", "APPROVAL_REFUSED", with(hash, json!({ "text": "Too long." })));
    assert_eq!(status(), "refused");
}

#[test]
fn a_mirror_changes_only_after_approval_and_the_upstream_receipt() {
    let server = staged(json!({}));
    let fields = json!({ "number": { "type": "integer" }, "price": { "type": "integer", "mirror": true } });
    server.ok("PUT", "/v1/types/part", json!({ "key": ["number"], "fields": fields }));
    server.add(["erp:1", "erp:2"].map(|id| source(id, "A sync.", &["group:finance"])));
    let write = json!({ "type": "part", "fields": { "number": 7, "price": 140 }, "source": "erp:1" });
    server.post(&format!("/v1/entities?{ANA}"), json!({ "entities": [write] }));
    let price = || server.get(&format!("/v1/entities/part:7?{ANA}"))["fields"]["price"]["value"].take();
    let receipt =
        |api: &Api| api.status("POST", &format!("/v1/runs/r/decisions/1/receipt?{ANA}"), json!({ "source": "erp:2" }));

    let change = |value: Value| json!({ "entity": "part:7", "field": "price", "value": value });
    assert_eq!(server.report(BOOKS, "1", "FIELD_CHANGE_REQUESTED", change(json!("dear"))).0, 422);
    assert_eq!(server.rule(BOOKS, "1", "FIELD_CHANGE_REQUESTED", change(json!(155))), "mirror_field");
    let shown = with(change(json!(155)), json!({ "old_value": 140 }));
    assert_eq!(server.run_state(ANA)["pending_decisions"][0]["request"]["payload"], shown);
    assert_eq!(server.run_state(BO)["pending_decisions"], json!([]), "Bo may not see the old price");
    assert_eq!((receipt(&server), server.get("/v1/upstream-changes")["changes"].take()), (409, json!([])));

    server.allowed(ANA, "2", "APPROVAL_GRANTED", json!({ "decision": "1" }));
    assert_eq!((price(), server.get("/v1/upstream-changes")["changes"][0]["change"].take()), (json!(140), shown));
    assert_eq!(receipt(&server.key("user:ana", &["read", "write"])), 403);
    assert_eq!((receipt(&server), receipt(&server), price()), (200, 200, json!(155)));
    assert_eq!(server.get(&format!("/v1/runs/r/decisions/1?{ANA}"))["status"], "applied");
    assert_eq!(server.get("/v1/upstream-changes")["changes"], json!([]));
}

#[test]
fn the_five_cards_show_cost_and_keep_users_text_as_text() {
    let trap = "[x](http://evil.example) {{DATE(2026-03-02T09:00:00Z)}}";
    let server = staged(json!({ "goal": trap, "gates": { "patch": ["backend"] }, "budgets": { "credits": 10 } }));
    server.allowed(BOOKS, "1", "USAGE_REPORTED", json!({ "credits": 2.5 }));
    server.allowed(BOOKS, "2", "ARTIFACT_CREATED", json!({ "name": "p", "type": "patch", "hash": "h" }));
    let cards = |format: &str| server.get(&format!("/v1/runs/r/cards?{BO}&format={format}"))["cards"].take();
    let kinds = || cards("json").as_array().unwrap().iter().map(|card| card["kind"].clone()).collect::<Value>();
    assert_eq!(kinds(), json!(["goal", "progress", "artifact", "decision_needed"]));
    assert_eq!(cards("json")[0]["title"], trap);
    let goal = cards("markdown")[0]["markdown"].take();
    assert!(
        goal.as_str().unwrap().starts_with(r"### Goal: \[x\](http\://evil") && mentions(&goal, "credits: 2.5 of 10")
    );
    let adaptive = cards("adaptive");
    assert!(!mentions(&adaptive[0]["adaptive"], "{{DATE"));

    let mut submitted = adaptive[3]["adaptive"]["actions"][0]["data"].clone();
    server.allowed(MEI, "3", submitted["type"].take().as_str().unwrap(), submitted["payload"].take());
    server.allowed(BOOKS, "4", "RUN_COMPLETED", json!({ "text": "Fixed." }));
    assert_eq!(kinds(), json!(["goal", "progress", "artifact", "final_result"]));
    assert!(mentions(&cards("json")[3], "patch p, version 1, approved"));
}
