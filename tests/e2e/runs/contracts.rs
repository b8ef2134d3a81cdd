//! Contracts, the policy and budgets.

use super::*;

#[test]
fn every_version_and_every_earlier_state_can_be_read() {
    let server = staged(json!({}));
    let add = || server.report(LI, "1", "CONSTRAINT_CHANGED", json!({ "add": ["no-payments"] })).1;
    assert_eq!((add()["contract_version"].clone(), add()), (json!(2), add()), "a retry changes nothing");
    assert_eq!(server.rule(BO, "2", "CONSTRAINT_CHANGED", json!({ "add": ["no-tests"] })), "needs_contributor");
    assert_eq!(server.rule(BOOKS, "3", "CONSTRAINT_CHANGED", json!({ "remove": ["no-prod"] })), "agent_never_steers");
    assert_eq!(server.rule(LI, "4", "CONSTRAINT_CHANGED", json!({ "remove": ["no-prod"] })), "set_by_peer_or_higher");
    assert_eq!(server.run_state(BO)["pending_decisions"][0]["deciders"], json!(["user:ana"]));
    assert_eq!(server.rule(BOOKS, "5", "APPROVAL_GRANTED", json!({ "decision": "4" })), "agent_never_approves");
    server.allowed(ANA, "6", "APPROVAL_GRANTED", json!({ "decision": "4" }));

    let versions = server.get(&format!("/v1/runs/r/contracts?{BO}"))["versions"].take();
    let made = |v: &Value| json!([v["made_by"], v["approved_by"], v["contract"]["constraints"]]);
    assert_eq!(
        versions.as_array().unwrap().iter().map(made).collect::<Value>(),
        json!([
            ["user:ana", null, ["no-prod"]],
            ["user:li", null, ["no-prod", "no-payments"]],
            ["user:li", "user:ana", ["no-payments"]]
        ])
    );
    let earlier = server.run_state(&format!("{BO}&at=4"));
    assert_eq!(json!([earlier["contract"]["version"], earlier["pending_decisions"][0]["decision"]]), json!([2, "4"]));
    let page = server.get(&format!("/v1/runs/r/events?{BO}&after=1&limit=2"));
    assert_eq!(
        json!([page["events"][0]["decision"], page["events"][1]["type"], page["next"]]),
        json!(["deny", "WITHHELD", "3"])
    );
}

#[test]
fn a_run_is_hidden_from_outsiders_and_follows_its_membership() {
    let server = staged(json!({}));
    let status = |reader: &str| server.status("GET", &format!("/v1/runs/r?{reader}"), Value::Null);
    for outsider in [DAN, "asker=user:ana&agent=agent:helper", "asker=user:ana&room=user:vendor"] {
        assert_eq!(status(outsider), 404, "{outsider}");
        assert_eq!(server.report(outsider, "1", "RUN_CANCELLED", json!({})).0, 404);
        assert_eq!(server.get(&format!("/v1/runs?{outsider}"))["runs"], json!([]));
    }
    server.allowed(BOOKS, "1", "HYPOTHESIS_RAISED", json!({ "text": "Garnet is to blame." }));
    let change = json!({ "set": { "user:dan": "viewer" }, "remove": ["user:bo"] });
    assert_eq!(server.rule(LI, "2", "PARTICIPANT_CHANGED", change.clone()), "needs_owner");
    server.allowed(ANA, "3", "PARTICIPANT_CHANGED", change);
    assert!(mentions(&server.run_state(DAN), "garnet") && status(BO) == 404);

    let write = json!({ "sources": [source("s", "Topaz.", &["everyone"])], "run": "r" });
    assert_eq!(server.key("user:dan", &["write"]).status("POST", "/v1/sources", write.clone()), 403, "a viewer");
    server.allowed(ANA, "4", "RUN_CANCELLED", json!({ "text": "Not needed." }));
    assert_eq!(server.rule(LI, "5", "CONTEXT_ADDED", json!({ "text": "Late." })), "run_ended");
    assert_eq!(server.key("user:li", &["write"]).status("POST", "/v1/sources", write), 409);
}

#[test]
fn bad_events_and_runs_name_their_fault() {
    let server = staged(json!({}));
    for (kind, payload, fault) in [
        ("CONSTRAINT_CHANGE", json!({}), "CONSTRAINT_CHANGED"),
        ("CONSTRAINT_CHANGED", json!({ "ad": ["x"] }), "payload.ad"),
        ("CONSTRAINT_CHANGED", json!({ "add": [" "] }), "constraints"),
        ("USAGE_REPORTED", json!({ "credits": -1 }), "payload.credits"),
        ("HYPOTHESIS_RAISED", json!({}), "payload.text"),
        ("ROOM_CHANGED", json!({ "add": ["user:nobody"] }), "user:nobody"),
        ("APPROVAL_GRANTED", json!({}), "decision"),
        ("RUN_HANDED_OVER", json!({ "from": "user:ana", "to": "user:li" }), "only the store"),
    ] {
        let (status, problem) = server.report(ANA, "1", kind, payload);
        assert!(status == 422 && mentions(&problem["detail"], fault), "{kind}: {status} {problem}");
    }
    let create = |api: &Api, reader: &str, run: Value| api.status("POST", &format!("/v1/runs?{reader}"), run);
    assert_eq!(create(&server, LI, json!({ "id": "r", "goal": "mine" })), 409);
    let (agent, plain) = (server.key("agent:books", &["write"]), json!({ "id": "s", "goal": "help" }));
    assert_eq!(create(&agent, ANA, with(plain.clone(), json!({ "allowed_actions": ["deploy"] }))), 403);
    assert_eq!((create(&agent, ANA, plain.clone()), create(&agent, ANA, plain)), (200, 200));
}

#[test]
fn the_security_policy_stands_above_every_run() {
    let server = staged(json!({ "execute_write": ["agent:books"] }));
    assert_eq!(server.rule(BOOKS, "1", "ACTION_REQUESTED", json!({ "action": "drop-table" })), "unlisted_action");
    let policy =
        json!({ "constraints": ["no-secrets"], "forbidden_actions": ["drop-table"], "write_actions": ["merge"] });
    assert_eq!(server.key("user:ana", &["write"]).status("PUT", "/v1/security-policy", policy.clone()), 403);
    server.ok("PUT", "/v1/security-policy", policy);
    assert_eq!(server.rule(ANA, "2", "APPROVAL_GRANTED", json!({ "decision": "1" })), "security_policy");
    assert_eq!(server.rule(ANA, "3", "CONSTRAINT_CHANGED", json!({ "remove": ["no-secrets"] })), "security_policy");
    assert_eq!(server.run_manifest(ANA, "x")["constraints"], json!(["no-secrets", "no-prod"]));

    let merge = || json!({ "action": "merge" });
    server.allowed(BOOKS, "4", "ACTION_REQUESTED", merge());
    assert_eq!(server.rule(ANA, "5", "ACTION_REQUESTED", merge()), "needs_execute_write", "never by rank");
    let li = server.key("user:li", &["write"]);
    assert_eq!(li.rule("agent=agent:books", "6", "ACTION_REQUESTED", merge()), "needs_execute_write", "nor by posing");
}

#[test]
fn a_message_changes_the_contract_only_through_a_proposal_judged_as_its_speaker() {
    let server = staged(json!({}));
    server.allowed(LI, "m", "CONTEXT_ADDED", json!({ "text": "Don't touch payments, but production is fine." }));
    assert_eq!(server.run_state(ANA)["contract"]["version"], 1);
    let proposal = |edit: Value| json!({ "message": "m", "change": { "constraints": edit } });
    let agent = server.key("agent:books", &["write"]);
    assert_eq!(agent.rule(ANA, "1", "CHANGE_PROPOSED", proposal(json!({ "add": ["x"] }))), "not_the_speaker");
    server.allowed(BOOKS, "2", "CHANGE_PROPOSED", proposal(json!({ "add": ["no-payments"] })));
    assert_eq!(
        server.rule(ANA, "3", "CHANGE_PROPOSED", proposal(json!({ "remove": ["no-prod"] }))),
        "set_by_peer_or_higher"
    );

    server.revoke(&["~user:li/run/r#m"]);
    let contract = server.run_state(BO)["contract"].take();
    assert_eq!(contract["constraints"], json!(["no-prod", "no-payments"]), "no revocation removes a prohibition");
    assert_eq!(contract["set_by"][3]["by"], "user:li");
}

#[test]
fn at_each_budget_going_on_needs_the_owner() {
    let cases = [
        ("credits", BOOKS, "USAGE_REPORTED", json!({ "credits": 0.75 })),
        ("model_calls", BOOKS, "USAGE_REPORTED", json!({ "model_calls": 1 })),
        ("sandbox_minutes", BOOKS, "USAGE_REPORTED", json!({ "sandbox_minutes": 1 })),
        ("steering_turns", LI, "CONSTRAINT_CHANGED", json!({ "add": ["x"] })),
        ("context_additions", LI, "CONTEXT_ADDED", json!({ "text": "Garnet." })),
        ("replans", BOOKS, "STEP_STARTED", json!({ "step": "again", "replan": true })),
    ];
    let server = staged(json!({ "budgets": cases.iter().map(|case| (case.0, 1)).collect::<Value>() }));
    for (n, (meter, reader, kind, payload)) in cases.into_iter().enumerate() {
        server.allowed(reader, &format!("{meter}-1"), kind, payload.clone());
        assert_eq!(server.rule(reader, meter, kind, payload), "over_budget");
        if kind == "USAGE_REPORTED" {
            assert_eq!(
                server.rule(BOOKS, &format!("{meter}-2"), "STEP_STARTED", json!({ "step": "s" })),
                "over_budget"
            );
        }
        let (grant, held) = (json!({ "decision": meter }), format!("~user:li/run/r#{meter}"));
        assert!(!server.sees(BOOKS, &held));
        assert_eq!(server.rule(LI, &format!("{meter}-3"), "APPROVAL_GRANTED", grant.clone()), "needs_owner");
        server.allowed(ANA, &format!("{meter}-4"), "APPROVAL_GRANTED", grant);
        assert_eq!(server.sees(BOOKS, &held), kind == "CONTEXT_ADDED");
        let (used, limit) = if meter == "credits" { (json!(1.5), json!(2.5)) } else { (json!(2), json!(3)) };
        assert_eq!(server.run_state(BO)["budgets"][n], json!({ "meter": meter, "used": used, "limit": limit }));
    }
}

#[test]
fn the_model_can_only_add_a_constraint_in_the_speakers_words() {
    use crate::consolidation::model::{completion, mock};
    let answer = json!({ "restrictions": ["don't touch the payment module today", "Deploy at will"] });
    let server = stage(mock(vec![completion(&answer.to_string())]).0, json!({}));
    server.allowed(LI, "m", "CONTEXT_ADDED", json!({ "text": "Hey, don't touch the payment module today" }));
    let propose = || server.report(BOOKS, "1", "CHANGE_PROPOSED", json!({ "message": "m" }));
    assert_eq!(propose().0, 403, "no admin has let the model read this collection");
    server.cli(&["model", "--allow", "run:r"]);
    assert_eq!(propose().1["contract_version"], 2);
    assert_eq!(
        server.run_state(BO)["contract"]["constraints"],
        json!(["no-prod", "don't touch the payment module today"])
    );
}
