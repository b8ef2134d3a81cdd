//! Written facts, verdicts and supersession.

use crate::harness::*;

fn office() -> Server {
    let server = Server::organization();
    server.add([
        source("memo", "The pumps shipped on Monday.", &["everyone"]),
        source("hunch", "I think the cache is causing the failures.", &["everyone"]),
        source("deal", "The new price is 12 dollars.", &["group:finance"]),
    ]);
    server
}

#[track_caller]
fn write(api: &Api, reader: &str, text: &str, source: &str, more: Value) -> Value {
    api.post(
        &format!("/v1/facts?{reader}"),
        with(json!({ "text": text, "derived_from": { "sources": [source] } }), more),
    )
}

fn verdicts(fact: &Value, reader: &str) -> String {
    format!("/v1/facts/{}/verdicts?{reader}", fact["id"].as_str().unwrap())
}

/// The fact's status for a reader, after `!` if it is archived.
#[track_caller]
fn standing(api: &Api, reader: &str, fact: &Value) -> String {
    let memory = api.get(&format!("/v1/memories/{}?{reader}", fact["id"].as_str().unwrap()));
    format!("{}{}", if memory["archived"] == true { "!" } else { "" }, memory["status"].as_str().unwrap())
}

#[test]
fn a_fact_needs_visible_inputs() {
    let server = office();
    let attempt =
        |from: Value| server.send("POST", &format!("/v1/facts?{BO}"), json!({ "text": "So.", "derived_from": from }));
    assert_eq!(attempt(json!({})).0, 422);
    let (hidden, absent) = (attempt(json!({ "sources": ["deal"] })), attempt(json!({ "sources": ["none"] })));
    assert_eq!((hidden.0, hidden.1.to_string().replace("deal", "none")), (404, absent.1.to_string()));

    let blind = write(&server.key("user:bo", &["write"]), "", "They left.", "memo", json!({}));
    assert!(!mentions(&blind, "pumps"), "a key that cannot read gets no quotation");
    assert!(mentions(&write(&server, BO, "They left.", "memo", json!({}))["citations"], "pumps"));
}

#[test]
fn a_guess_cannot_be_firmed_up_by_rewording() {
    let server = office();
    let status = |reader, text, source| write(&server, reader, text, source, json!({}))["status"].take();
    assert_eq!(status(BO, "The pumps are on their way.", "memo"), "stated");
    assert_eq!(status(BO, "The pumps are probably late.", "memo"), "speculative");
    let echo = write(&server, "asker=user:bo&agent=agent:helper", "The cache is the cause.", "hunch", json!({}));
    assert_eq!([&echo["status"], &echo["qualifier"], &echo["speaker"]], ["speculative", "I think", "agent:helper"]);

    server.add([source("mixed", "The alert fired at nine. Maybe the disk is full.", &["everyone"])]);
    let restated = ["The alert fired.", "The disk is full."].map(|text| status(BO, text, "mixed"));
    assert_eq!(restated, ["stated", "speculative"]);
    let repost = json!({ "derived_from": { "sources": ["hunch"] } });
    server.add([with(source("repost", "The cache causes the failures.", &["everyone"]), repost)]);
    assert_eq!(status(BO, "The cache is at fault.", "repost"), "speculative");

    let again = json!({ "text": "It is the cache.", "derived_from": { "memories": [echo["id"]] } });
    assert_eq!(server.post(&format!("/v1/facts?{BO}"), again.clone())["status"], "speculative");
    server.post(&verdicts(&echo, ANA), json!({ "verdict": "confirm", "derived_from": { "sources": ["deal"] } }));
    assert_eq!(server.post(&format!("/v1/facts?{BO}"), again.clone())["status"], "speculative");
    let informed = server.post(&format!("/v1/facts?{LI}"), again);
    assert_eq!(informed["status"], "stated");
    let route = format!("/v1/memories/{}?{BO}", informed["id"].as_str().unwrap());
    assert_eq!(server.status("GET", &route, Value::Null), 404, "its status would give the secret verdict away");
}

#[test]
fn a_verdict_takes_a_verifier_and_counts_for_those_who_see_its_evidence() {
    let server = office();
    let (fact, confirm) = (write(&server, BO, "The pumps left.", "memo", json!({})), json!({ "verdict": "confirm" }));
    for reader in [BO, "asker=user:ana&agent=agent:helper"] {
        assert_eq!(server.status("POST", &verdicts(&fact, reader), confirm.clone()), 403);
    }
    assert_eq!(server.post(&verdicts(&fact, ANA), confirm)["status"], "verified");
    server.post(&verdicts(&fact, ANA), json!({ "verdict": "refute", "derived_from": { "sources": ["deal"] } }));
    assert_eq!([standing(&server, LI, &fact), standing(&server, BO, &fact)], ["!refuted", "verified"]);
    server.revoke(&["deal"]);
    assert_eq!(standing(&server, LI, &fact), "verified");
}

#[test]
fn superseding_is_per_reader_and_within_the_writers_standing() {
    let server = office();
    let old = write(&server, BO, "The price is 10 dollars.", "memo", json!({}));
    let over = json!({ "supersedes": [old["id"]] });
    write(&server, LI, "The price might be 11 dollars.", "memo", over.clone());
    assert_eq!(standing(&server, LI, &old), "stated", "a guess archives nothing");
    write(&server, LI, "The price is 12 dollars.", "deal", over.clone());
    assert_eq!([standing(&server, LI, &old), standing(&server, BO, &old)], ["!stated", "stated"]);
    server.revoke(&["deal"]);

    let rival = write(&server.key("user:li", &["read", "write"]), "", "The price is 13 dollars.", "memo", over.clone());
    assert_eq!([standing(&server, BO, &old), standing(&server, BO, &rival)], ["disputed", "disputed"]);
    server.post(&verdicts(&old, ANA), json!({ "verdict": "confirm" }));
    assert_eq!([standing(&server, BO, &old), standing(&server, BO, &rival)], ["verified", "disputed"]);
    server.post(&verdicts(&rival, ANA), json!({ "verdict": "confirm" }));
    assert_eq!(standing(&server, BO, &rival), "disputed", "two verified facts that contradict each other");
    server.post(&verdicts(&old, ANA), json!({ "verdict": "refute" }));
    assert_eq!([standing(&server, BO, &old), standing(&server, BO, &rival)], ["!refuted", "verified"]);
}
