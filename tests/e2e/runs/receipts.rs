//! What a run writes rests on all that its reads told it, and on nothing else.

use super::*;
use crate::lineage::write_fact;

/// Whether a fact that a new run writes after this read can be widened to Bo, who is outside finance.
fn reaches_bo(server: &Server, read: &str) -> bool {
    let run = format!("r{}", rand::random::<u64>());
    server.post(&format!("/v1/runs?{BOOKS}"), json!({ "id": run, "goal": "Look around" }));
    server.get(&format!("{read}&{BOOKS}&run={run}"));
    let fact = json!({ "text": "I have learned something.", "derived_from": { "sources": ["public"] } });
    let fact = server.post(&format!("/v1/facts?{BOOKS}&run={run}"), fact)["id"].take();
    server.post(&format!("/v1/widenings?{ANA}"), json!({ "memory": fact, "readers": ["everyone"] }));
    server.status("GET", &format!("/v1/memories/{}?{BO}", fact.as_str().unwrap()), Value::Null) == 200
}

#[test]
fn a_former_name_a_count_and_a_ruling_all_count_as_read() {
    let server = Server::organization();
    let earlier = json!({ "occurred_at": "2026-01-01T00:00:00Z" });
    server.add([
        with(source("secret", "Codenames?", &["group:finance"]), earlier),
        source("public", "Suppliers?", &["everyone"]),
        source("talk", "Acme's lead time is 21 days.", &["everyone"]),
    ]);
    for (source, fields) in [
        ("secret", json!({ "code": "s1", "name": "Kestrel", "aliases": ["Bluefin"] })),
        ("public", json!({ "code": "s1", "name": "Acme" })),
        ("secret", json!({ "code": "s2", "name": "Nightjar" })),
        ("public", json!({ "code": "s2", "name": "Borealis" })),
    ] {
        let entities = json!([{ "type": "supplier", "source": source, "fields": fields }]);
        server.post(&format!("/v1/entities?{ANA}"), json!({ "entities": entities }));
    }
    let refuted = write_fact(&server, "The yard closes at six.", json!({ "sources": ["public"] }));
    let verdict = json!({ "verdict": "refute", "derived_from": { "sources": ["secret"] } });
    server.post(&format!("/v1/facts/{refuted}/verdicts?{ANA}"), verdict);
    server.settle();

    let sparql = |query| format!("/v1/sparql?query={}", encoded(query));
    for telling in [
        sparql(r#"SELECT ?name { ?entity st:id "supplier:s2"; rdfs:label ?name }"#),
        sparql("SELECT (COUNT(?passage) AS ?count) { ?passage a st:Passage }"),
        sparql("SELECT ?ruling { ?verdict st:confirms ?ruling }"),
        format!("/v1/lineage?memory={refuted}&direction=down"),
    ] {
        assert!(!reaches_bo(&server, &telling), "{telling}");
    }
    let extracted = server.post(&format!("/v1/recall?{BO}"), json!({ "query": "lead time", "kinds": ["fact"] }));
    let extracted = extracted["memories"][0]["id"].as_str().unwrap();
    assert!(
        reaches_bo(&server, &format!("/v1/memories/{extracted}?")),
        "a secret alias that is not shown costs nothing"
    );
}
