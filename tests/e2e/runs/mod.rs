//! Runs, and what governs them.

mod contracts;
mod delegation;
#[path = "../../../examples/run_engine/engine.rs"]
mod engine;
#[path = "../../../examples/run_engine/incident.rs"]
mod incident;
mod instructions;
mod receipts;
mod releases;
mod review;
#[expect(dead_code, reason = "the tests pass no arguments")]
#[path = "../../../examples/run_engine/stemma.rs"]
mod stemma;
mod writeback;

use crate::harness::*;

/// The run's agent, asked by its owner.
const BOOKS: &str = "asker=user:ana&agent=agent:books";
const MEI: &str = "asker=user:mei";
const DAN: &str = "asker=user:dan";

/// The run `r`: Ana owns it, `agent:books` works in it, Li and Mei contribute and Bo views. Dan is outside.
fn staged(terms: Value) -> Server {
    stage(Server::organization(), terms)
}

fn stage(server: Server, terms: Value) -> Server {
    server.principals(json!([
        { "id": "user:mei", "roles": ["backend"], "aliases": ["mei@example.com"] },
        { "id": "user:dan", "roles": ["dba"] },
    ]));
    let run = json!({
        "id": "r",
        "goal": "fix sign-in",
        "participants": { "user:li": "contributor", "mei@example.com": "contributor", "user:bo": "viewer" },
        "constraints": ["no-prod"],
        "allowed_actions": ["test", "merge"],
        "forbidden_actions": ["deploy"],
    });
    server.post(&format!("/v1/runs?{BOOKS}"), with(run, terms));
    server
}

impl Api {
    #[track_caller]
    fn report(&self, reader: &str, id: &str, kind: &str, payload: Value) -> (u16, Value) {
        let event = json!({ "event_id": id, "type": kind, "payload": payload });
        self.send("POST", &format!("/v1/runs/r/events?{reader}"), event)
    }

    /// Reports an event to the run `r`, and returns the rule that decided it.
    #[track_caller]
    fn rule(&self, reader: &str, id: &str, kind: &str, payload: Value) -> String {
        let (status, answer) = self.report(reader, id, kind, payload);
        assert_eq!(status, 200, "{answer}");
        answer["rule"].as_str().unwrap().into()
    }

    #[track_caller]
    fn allowed(&self, reader: &str, id: &str, kind: &str, payload: Value) {
        assert_eq!(self.rule(reader, id, kind, payload), "permitted");
    }

    #[track_caller]
    fn run_state(&self, reader: &str) -> Value {
        self.get(&format!("/v1/runs/r?{reader}"))
    }

    /// All that a reader can get of the run `r`.
    #[track_caller]
    fn whole_run(&self, reader: &str) -> Value {
        ["", "/events", "/contracts", "/cards"]
            .iter()
            .map(|part| self.get(&format!("/v1/runs/r{part}?{reader}")))
            .collect()
    }

    #[track_caller]
    fn run_manifest(&self, reader: &str, query: &str) -> Value {
        self.post(&format!("/v1/manifests?{reader}"), json!({ "run": "r", "query": query, "max_tokens": 2000 }))
    }

    /// Adds a report that only finance may read, and gives it to the run's agent.
    #[track_caller]
    fn give_report(&self) {
        self.add([source("report", "The zircon margin fell to 11 percent.", &["group:finance"])]);
        self.get(&format!("/v1/sources/report?{BOOKS}&run=r"));
    }
}

#[test]
fn the_example_engine_plays_an_incident_to_an_approved_patch() {
    let (server, mut transcript) = (Server::new(), Vec::new());
    incident::play(&stemma::Stemma::new(&server.url, ROOT_KEY), &mut transcript).unwrap();
    let run = server.get("/v1/runs/incident-401?asker=user:bo");
    assert_eq!((&run["status"], &run["pending_decisions"]), (&json!("completed"), &json!([])));
    assert_eq!(run["contract"]["constraints"].as_array().unwrap().len(), 2);
    let patch = &run["artifacts"][0];
    assert_eq!(json!([patch["version"], patch["status"], patch["approved_by"]]), json!([2, "approved", ["user:mei"]]));
    assert_eq!(run["hypotheses"][0]["verdict"], "confirm");
    assert!(String::from_utf8(transcript).unwrap().contains("### Final result"));
}

#[test]
fn a_kill_in_mid_run_loses_nothing() {
    let mut server = staged(json!({ "gates": { "patch": ["backend"] }, "budgets": { "credits": 5 } }));
    server.give_report();
    server.allowed(LI, "1", "CONSTRAINT_CHANGED", json!({ "add": ["no-payments"] }));
    server.allowed(BOOKS, "2", "ARTIFACT_CREATED", json!({ "name": "p", "type": "patch", "hash": "h1" }));
    server.allowed(BOOKS, "3", "USAGE_REPORTED", json!({ "credits": 1.5 }));
    assert_eq!(server.rule(BOOKS, "4", "ACTION_REQUESTED", json!({ "action": "deploy" })), "forbidden_action");
    let issued = server.post(&format!("/v1/runs/r/keys?{BOOKS}"), json!({ "scopes": ["read", "write"] }));
    let before = server.whole_run(ANA);
    assert_eq!(before[0]["pending_decisions"].as_array().unwrap().len(), 2);

    server.kill();
    server.start();
    assert_eq!(server.whole_run(ANA), before);
    assert_eq!(server.rule(BOOKS, "4", "ACTION_REQUESTED", json!({ "action": "test" })), "forbidden_action", "a retry");
    server.allowed(ANA, "5", "APPROVAL_GRANTED", json!({ "decision": "4" }));
    let sandbox = server.with_key(issued["key"].as_str().unwrap());
    sandbox.allowed("", "6", "HYPOTHESIS_RAISED", json!({ "text": "Garnet is to blame." }));
    assert!(
        mentions(&server.run_state(LI), "garnet") && !mentions(&server.whole_run(BO), "garnet"),
        "it still inherits"
    );
}

#[test]
fn the_command_line_follows_a_run_and_approves() {
    let server = staged(json!({}));
    server.rule(BOOKS, "go", "ACTION_REQUESTED", json!({ "action": "deploy" }));
    assert!(server.cli(&["runs", "list", "--as", "user:bo"]).contains("fix sign-in"));
    assert!(server.cli(&["runs", "show", "r", "--as", "user:bo"]).contains("--decision \"go\""));
    let approve = |asker| ["runs", "approve", "r", "--decision", "go", "--as", asker];
    assert!(cli_error(&server.data(), &approve("user:li")).contains("needs an owner"));
    server.cli(&approve("user:ana"));
    let log = server.cli(&["runs", "log", "r", "--as", "user:bo"]);
    assert!(log.contains("needs_owner") && log.contains("approved a request"), "{log}");
}
