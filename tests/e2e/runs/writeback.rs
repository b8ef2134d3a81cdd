//! What a run writes back, and who may see it.

use super::*;

/// The agent repeats the report in every event that can carry words.
fn repeat_everywhere(api: &Api) {
    let word = "garnet";
    for (n, (kind, payload)) in [
        ("STEP_STARTED", json!({ "step": word, "text": word })),
        ("HYPOTHESIS_RAISED", json!({ "text": word })),
        ("ACTION_REQUESTED", json!({ "action": word })),
        ("ACTION_REQUESTED", json!({ "action": "test", "scope": word })),
        ("ACTION_REQUESTED", json!({ "action": "deploy", "arguments": { "why": word } })),
        (
            "ARTIFACT_CREATED",
            json!({ "name": "p", "type": "patch", "hash": "h", "step": word, "reference": word, "text": word }),
        ),
        ("APPROVAL_REQUESTED", json!({ "artifact": "h" })),
        ("REPLY_POSTED", json!({ "text": word })),
    ]
    .into_iter()
    .enumerate()
    {
        assert_ne!(api.report(BOOKS, &n.to_string(), kind, payload).1["decision"], "deny", "{kind}");
    }
}

#[test]
fn an_agents_words_leave_no_trace_for_those_who_may_not_see_what_it_read() {
    let server = staged(json!({}));
    let untouched = server.whole_run(BO);
    server.give_report();
    repeat_everywhere(&server.key("agent:books", &["read", "write"]));
    assert_eq!(server.run_state(LI)["pending_decisions"].as_array().unwrap().len(), 3);
    assert_eq!(server.whole_run(BO), untouched);
    for route in ["/decisions/2?", "/artifacts/p?", "/events?after=1&", "?at=1&"] {
        assert_eq!(server.status("GET", &format!("/v1/runs/r{route}{BO}"), Value::Null), 404, "{route}");
    }

    let revocation = server.revoke(&["report"]);
    assert_eq!((server.whole_run(ANA), &revocation["runs"]), (untouched, &json!(["r"])));
    assert_eq!(server.report(ANA, "yes", "APPROVAL_GRANTED", json!({ "decision": "4" })).0, 404);
    server.ok("DELETE", &format!("/v1/revocations/{}", revocation["id"].as_str().unwrap()), Value::Null);
    server.allowed(ANA, "yes", "APPROVAL_GRANTED", json!({ "decision": "4" }));
}

#[test]
fn erasing_a_source_takes_the_agents_words_out_of_the_run() {
    let server = stage(Server::on_sqlite().staffed(), json!({}));
    server.give_report();
    repeat_everywhere(&server);
    server.rule(BOOKS, "denied", "CONSTRAINT_CHANGED", json!({ "add": ["garnet"] }));
    server.post("/v1/erasures", json!({ "sources": ["report"], "reason": "asked" }));
    let files = std::fs::read_dir(server.data()).unwrap().map(|entry| entry.unwrap().path());
    for file in files.filter(|path| path.is_file()) {
        assert!(!std::fs::read(&file).unwrap().windows(6).any(|bytes| bytes == b"garnet"), "{}", file.display());
    }
    assert_eq!(server.report(BOOKS, "a", "HYPOTHESIS_RAISED", json!({ "text": "More." })).0, 409);
    server.allowed(BOOKS, "b", "CONTEXT_RESET", json!({}));
    server.allowed(BOOKS, "c", "HYPOTHESIS_RAISED", json!({ "text": "Afresh." }));
}

#[test]
fn erasure_reaches_the_ids_and_names_that_the_agent_chose() {
    let server = Server::organization();
    server.principals(json!([{ "id": "agent:legal" }, { "id": "group:audit", "members": ["agent:legal"] }]));
    let mut server = stage(server, json!({ "consultants": ["agent:legal"] }));
    let fields = json!({ "number": { "type": "integer" }, "price": { "type": "integer", "mirror": true } });
    server.ok("PUT", "/v1/types/part", json!({ "key": ["number"], "fields": fields }));
    server.add([source("erp", "A sync.", &["everyone"])]);
    let part = json!({ "type": "part", "fields": { "number": 7, "price": 140 }, "source": "erp" });
    server.post(&format!("/v1/entities?{ANA}"), json!({ "entities": [part] }));
    server.allowed(BOOKS, "first", "ARTIFACT_CREATED", json!({ "name": "p", "type": "patch", "hash": "h" }));
    let untouched = server.whole_run(ANA);
    server.give_report();
    let events = [
        (BOOKS, "HYPOTHESIS_RAISED", json!({ "text": "It fell." })),
        (ANA, "HYPOTHESIS_SETTLED", json!({ "hypothesis": "garnet0", "verdict": "confirm" })),
        (BOOKS, "ARTIFACT_CREATED", json!({ "name": "garnet.md", "type": "garnet", "hash": "garnet" })),
        (BOOKS, "APPROVAL_REQUESTED", json!({ "artifact": "garnet" })),
        (BOOKS, "FIELD_CHANGE_REQUESTED", json!({ "entity": "part:7", "field": "price", "value": 1 })),
        (ANA, "APPROVAL_GRANTED", json!({ "decision": "garnet4" })),
        (BOOKS, "CONSULTATION_REQUESTED", json!({ "agent": "agent:legal", "text": "Is it safe?" })),
        (BOOKS, "REPLY_POSTED", json!({ "text": "It fell." })),
        (BOOKS, "ARTIFACT_CREATED", json!({ "name": "p", "type": "patch", "hash": "garnet2" })),
    ];
    let play = |api: &Api| {
        let report = |(n, (reader, kind, payload))| api.report(reader, &format!("garnet{n}"), kind, payload);
        Vec::from_iter(events.clone().into_iter().enumerate().map(report))
    };
    let answers = play(&server);
    assert!(answers.iter().all(|(status, answer)| *status == 200 && answer["decision"] != "deny"), "{answers:?}");

    server.post("/v1/erasures", json!({ "sources": ["report"] }));
    assert_eq!((play(&server), server.whole_run(ANA)), (answers.clone(), untouched.clone()));
    server.cli(&["verify"]);
    server.kill();
    assert_eq!(crate::erasure::left_in(&server.data(), &["garnet"]), [""; 0]);
    server.start();
    assert_eq!((play(&server), server.whole_run(ANA)), (answers, untouched));
}

#[test]
fn only_an_engine_resets_the_context() {
    let server = staged(json!({}));
    let agent = server.key("agent:books", &["read", "write"]);
    server.give_report();
    assert_eq!(agent.rule(ANA, "1", "CONTEXT_RESET", json!({})), "needs_engine");
    agent.allowed(ANA, "2", "HYPOTHESIS_RAISED", json!({ "text": "Garnet." }));
    server.allowed(BOOKS, "3", "CONTEXT_RESET", json!({}));
    server.run_state(ANA);
    agent.allowed(ANA, "4", "HYPOTHESIS_RAISED", json!({ "text": "Topaz." }));
    // Reading the run gives the agent its old words again.
    agent.run_state(ANA);
    agent.allowed(ANA, "5", "HYPOTHESIS_RAISED", json!({ "text": "Beryl." }));
    let seen = server.whole_run(BO);
    assert_eq!(["garnet", "topaz", "beryl"].map(|word| mentions(&seen, word)), [false, true, false]);
}

#[test]
fn what_is_said_becomes_a_source_and_an_import_cannot_free_a_reply() {
    let server = staged(json!({}));
    server.give_report();
    server.allowed(LI, "1", "CONTEXT_ADDED", json!({ "text": "The topaz rollout began at nine." }));
    assert!(server.shows(BO, "topaz") && !server.shows(DAN, "topaz"));

    let reply = json!({ "text": "Garnet margins are thin.", "source": "slack:C1/2.000" });
    assert_eq!(server.key("agent:books", &["write"]).report(ANA, "2", "REPLY_POSTED", reply.clone()).0, 403);
    server.allowed(BOOKS, "2", "REPLY_POSTED", reply);
    assert_eq!(server.add([source("slack:C1/2.000", "Garnet margins are thin.", &["everyone"])]), ["updated"]);
    assert!(server.shows(LI, "garnet") && !server.shows(BO, "garnet"));

    server.add([source("slack:C1/3.000", "Beryl too.", &["everyone"])]);
    server.allowed(BOOKS, "3", "REPLY_POSTED", json!({ "text": "Beryl too.", "source": "slack:C1/3.000" }));
    server.revoke(&["report"]);
    assert!(!server.shows(LI, "garnet") && !server.shows(LI, "beryl") && server.shows(LI, "topaz"));
}

#[test]
fn a_hypothesis_stays_run_state_until_a_verifier_confirms_it() {
    let server = staged(json!({}));
    server.add([source("log", "The gateway rejects tokens.", &["everyone"])]);
    server.run_manifest(BOOKS, "gateway");
    server.allowed(BOOKS, "h", "HYPOTHESIS_RAISED", json!({ "text": "The garnet cache is stale." }));
    server.settle();
    assert!(!server.shows(ANA, "garnet"));
    assert_eq!(server.run_manifest(ANA, "gateway")["current_hypotheses"][0]["text"], "The garnet cache is stale.");

    let confirm = json!({ "hypothesis": "h", "verdict": "confirm", "readers": ["user:dan"] });
    assert_eq!(server.rule(BOOKS, "1", "HYPOTHESIS_SETTLED", confirm.clone()), "needs_verifier");
    assert_eq!(server.rule(LI, "2", "HYPOTHESIS_SETTLED", confirm.clone()), "needs_verifier");
    server.allowed(ANA, "3", "HYPOTHESIS_SETTLED", confirm);
    let fact = server.recall(DAN, "garnet")[0].take();
    assert_eq!(json!([fact["status"], fact["sources"]]), json!(["verified", ["log"]]));
    assert!(!server.shows("asker=agent:helper", "garnet"));
    assert_eq!(server.run_manifest(ANA, "gateway")["current_hypotheses"], json!([]));
}

#[test]
fn the_run_learns_which_manifests_are_stale() {
    let server = staged(json!({}));
    server.add([source("report", "The zircon margin fell.", &["group:finance"])]);
    server.add([source("menu", "The quartz canteen opens.", &["everyone", "user:vendor"])]);
    let [report, menu] = ["zircon", "quartz"].map(|query| server.run_manifest(BOOKS, query)["id"].take());
    let stale = || {
        let listed = server.get(&format!("/v1/runs/r/manifests?{ANA}&stale=true"))["manifests"].take();
        listed.as_array().unwrap().iter().map(|it| json!([it["id"], it["in_context"]])).collect::<Value>()
    };
    server.allowed(BOOKS, "1", "HYPOTHESIS_RAISED", json!({ "text": "Garnet." }));
    assert_eq!(stale(), json!([]));
    server.allowed(BOOKS, "2", "ROOM_CHANGED", json!({ "add": ["user:vendor"] }));
    assert_eq!(stale(), json!([[report, true]]));
    assert!(mentions(&server.run_state(ANA), "garnet"));
    assert!(!mentions(&server.get(&format!("/v1/runs/r/cards?{ANA}")), "garnet"), "cards are for the room");

    server.revoke(&["menu"]);
    server.allowed(BOOKS, "3", "CONTEXT_RESET", json!({}));
    assert_eq!(stale(), json!([[report, false], [menu, false]]));
}

#[test]
fn a_manifest_reads_again_as_it_was_made() {
    let server = staged(json!({}));
    server.rule(BOOKS, "1", "ACTION_REQUESTED", json!({ "action": "deploy" }));
    let first = server.run_manifest(ANA, "x");
    server.allowed(ANA, "2", "APPROVAL_REFUSED", json!({ "decision": "1" }));
    server.allowed(LI, "3", "CONSTRAINT_CHANGED", json!({ "add": ["no-payments"] }));
    server.ok("PUT", "/v1/security-policy", json!({ "constraints": ["no-secrets"] }));
    assert_eq!(server.get(&format!("/v1/manifests/{}?{ANA}", first["id"].as_str().unwrap())), first);
}
