use super::{message, supplier};
use crate::harness::*;

const ALL: &[&str] = &["everyone"];

fn digests(server: &Api, reader: &str, kind: &str, query: &str) -> Vec<Value> {
    let mut found = server.post(&format!("/v1/recall?{reader}"), json!({ "query": query, "kinds": [kind] }));
    serde_json::from_value(found["memories"].take()).unwrap()
}

/// In no collection, so that it is only in its entities' summaries.
fn remark(id: &str, day: u32, text: &str, readers: &[&str]) -> Value {
    with(message(id, day, text, readers), json!({ "collection": null }))
}

#[test]
fn a_name_learned_later_gets_a_summary_only_for_those_who_know_it() {
    let server = Server::organization();
    server.add([
        remark("a", 3, "Osprey signed the frame contract.", ALL),
        remark("b", 9, "Osprey might open a depot.", ALL),
        remark("c", 12, "Has Osprey sent the samples?", ALL),
    ]);
    server.settle();
    supplier(&server, "plan", &["group:finance"], json!({ "code": "k1", "name": "OSPREY" }));
    server.settle();
    let [summary] = &digests(&server, ANA, "summary", "Osprey")[..] else { panic!("one summary") };
    let lines = [
        "Osprey, March 2026",
        "- 3 March, Bo: Osprey signed the frame contract. [^1]",
        "- 9 March, Bo, a guess: Osprey might open a depot. [^2]",
        "- Mentioned on 12 March [^3]",
    ];
    assert_eq!((&summary["text"], &summary["citations"][1]["source"]), (&json!(lines.join("\n")), &json!("b")));
    assert!(digests(&server, BO, "summary", "Osprey").is_empty());
    server.get(&format!("/v1/memories/{}?{LI}", summary["id"].as_str().unwrap()));
    assert_eq!(
        server.status("GET", &format!("/v1/memories/{}?{BO}", summary["id"].as_str().unwrap()), Value::Null),
        404
    );
}

#[test]
fn a_pattern_counts_its_own_audiences_instances_and_heals() {
    let server = Server::organization();
    let late = |id: &str, at: &str, text: &str, readers| with(source(id, text, readers), json!({ "occurred_at": at }));
    server.add([
        late("a", "2026-03-04T09:00:00Z", "Halden delivered the racks two days late.", ALL),
        late("b", "2026-04-10T09:00:00Z", "The shipment from Halden arrived late again.", ALL),
        late("c", "2026-04-20T09:00:00Z", "Halden's delivery was delayed.", ALL),
        late("d", "2026-05-02T09:00:00Z", "Halden shipped the cables late.", ALL),
        late("guess", "2026-05-03T09:00:00Z", "Halden probably delivered late.", ALL),
        late("denial", "2026-05-04T09:00:00Z", "Halden did not deliver late.", ALL),
        late("secret", "2026-05-05T09:00:00Z", "Halden delivered the prototype late.", &["group:finance"]),
    ]);
    let pattern = || {
        server.settle();
        let [pattern] = &digests(&server, ANA, "pattern", "Halden late")[..] else { panic!("one pattern") };
        assert!(pattern["status"].is_null());
        (pattern["text"].clone(), pattern["sources"].clone())
    };
    assert_eq!(
        pattern(),
        (json!("Halden delivered late 4 times between March and May 2026."), json!(["a", "b", "c", "d"]))
    );
    let revocation = server.revoke(&["d"]);
    assert_eq!(pattern().0, "Halden delivered late 3 times between March and April 2026.");
    server.ok("DELETE", &format!("/v1/revocations/{}", revocation["id"].as_str().unwrap()), Value::Null);
    assert_eq!(pattern().1, json!(["a", "b", "c", "d"]));
}

#[test]
fn a_refuted_fact_leaves_its_summary() {
    let server = Server::organization();
    let texts = ["The depot flooded.", "The crane is sold.", "The gate opens at six.", "The yard was paved."];
    server.add((1..).zip(texts).map(|(day, text)| message(&format!("m{day}"), day, text, ALL)));
    server.settle();
    let flood = digests(&server, ANA, "fact", "flooded")[0]["id"].take();
    server.post(&format!("/v1/facts/{}/verdicts?{ANA}", flood.as_str().unwrap()), json!({ "verdict": "refute" }));
    server.settle();
    let summaries = json!(digests(&server, BO, "summary", "ops crane"));
    assert!(mentions(&summaries, "crane") && !mentions(&summaries, "flooded"));
}

#[test]
fn a_summary_is_assembled_across_audiences_at_read_time() {
    let server = Server::organization();
    supplier(&server, "erp", ALL, json!({ "code": "k1", "name": "Halden" }));
    server.add([
        remark("a", 1, "Halden quoted 40 euros.", &["user:ana", "user:li"]),
        remark("b", 2, "Halden moved to Bergen.", &["user:ana", "user:bo"]),
        remark("c", 3, "Halden hired a new manager.", &["user:ana"]),
    ]);
    server.settle();
    let summary = |reader: &str| server.get(&format!("/v1/summary?entity=supplier:k1&month=2026-03&{reader}"));
    assert_eq!(summary(ANA)["considered"], 3);
    assert_eq!(summary(BO)["text"], "supplier:k1, March 2026\n- 2 March, Bo: Halden moved to Bergen. [^1]");
}
