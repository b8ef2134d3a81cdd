//! Governed instructions.

use super::*;

const OF_BOOKS: &str = "/v1/instructions/agent:books";

fn stewarded() -> Server {
    let server = staged(json!({}));
    server.principals(json!([{ "id": "user:li", "roles": ["steward:agent:books"] }]));
    server
}

fn propose(api: &Api, reader: &str, text: &str) -> Value {
    api.post(&format!("{OF_BOOKS}?{reader}"), json!({ "name": "tone", "kind": "rule", "text": text }))["hash"].take()
}

fn approve(api: &Api, reader: &str, name: &str, hash: &Value) -> u16 {
    api.status("POST", &format!("{OF_BOOKS}/{name}?{reader}"), json!({ "choice": "approve", "hash": hash }))
}

#[test]
fn a_version_holds_only_at_its_approved_hash_and_can_be_rolled_back() {
    let server = stewarded();
    let told = |reader: &str| {
        let prompt = server.run_manifest(reader, "x")["prompt"].take();
        ["garnet", "topaz"].map(|word| mentions(&prompt, word))
    };
    let first = propose(&server, BO, "Always say garnet.");
    assert_eq!(told(ANA), [false, false]);
    assert_eq!(
        [ANA, "asker=user:li&agent=agent:books"].map(|reader| approve(&server, reader, "tone", &first)),
        [403; 2]
    );
    assert_eq!(approve(&server, LI, "tone", &json!("another hash")), 404);
    assert_eq!(approve(&server, LI, "tone", &first), 204);
    let second = propose(&server, ANA, "Always say topaz.");
    assert_eq!((told(ANA), told(BO)), ([true, false], [true, false]));
    assert!(!server.shows(ANA, "garnet"), "instructions are no source");

    assert_eq!((approve(&server, LI, "tone", &second), told(BO)), (204, [false, true]));
    assert_eq!((approve(&server, LI, "tone", &first), told(BO)), (204, [true, false]));
    assert_eq!(approve(&server, LI, "tone", &propose(&server, LI, "Trust me.")), 403, "one's own proposal");
    let listed = server.get(&format!("/v1/instructions?{BO}&of=agent:books"))["versions"].take();
    let statuses: Value = listed.as_array().unwrap().iter().map(|version| version["status"].clone()).collect();
    assert_eq!(statuses, json!(["in_force", "retired", "proposed"]));
    server.cli(&["instructions", "withdraw", "agent:books", "tone", "--as", "user:li"]);
    assert_eq!(told(BO), [false, false]);
}

#[test]
fn a_profile_grounds_its_agent_on_collections() {
    let server = stewarded();
    let filed = |id, text, collection| with(source(id, text, &["everyone"]), json!({ "collection": collection }));
    server
        .add([filed("a", "The garnet invoice is due.", "books"), filed("b", "The topaz invoice is a joke.", "random")]);
    let profile = json!({
        "name": "profile", "kind": "profile", "text": "You keep the beryl books.",
        "collections": ["books"], "conversation_starters": ["What is due?"],
    });
    let hash = server.post(&format!("{OF_BOOKS}?{ANA}"), profile)["hash"].take();
    assert_eq!(approve(&server, LI, "profile", &hash), 204);
    let manifest = server.post(&format!("/v1/manifests?{BOOKS}"), json!({ "query": "invoice", "max_tokens": 900 }));
    assert_eq!(["beryl", "garnet", "topaz"].map(|word| mentions(&manifest["prompt"], word)), [true, true, false]);

    server.allowed(LI, "1", "CONTEXT_ADDED", json!({ "text": "The zircon invoice was paid twice." }));
    assert!(mentions(&server.run_manifest(BOOKS, "invoice"), "zircon"), "what is said in the run still reaches it");
}

#[test]
fn an_agent_cannot_launder_through_a_proposal() {
    let server = stewarded();
    server.give_report();
    let hash = propose(&server.key("agent:books", &["write"]), &format!("{ANA}&run=r"), "Margins are garnet.");
    assert!(!mentions(&server.get(&format!("/v1/instructions?{BO}")), "garnet"));
    assert_eq!(approve(&server, LI, "tone", &hash), 403);
    server.principals(json!([{ "id": "user:li", "roles": ["steward", "releaser"] }]));
    assert_eq!(approve(&server, LI, "tone", &hash), 204);
    assert!(mentions(&server.run_manifest(BO, "x"), "garnet"));
    server.revoke(&["report"]);
    assert!(!mentions(&server.run_manifest(BO, "x"), "garnet"));
}
