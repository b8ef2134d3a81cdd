//! The review queue.

use crate::consolidation::{facts, message, supplier};
use crate::harness::*;

const ALL: &[&str] = &["everyone"];
const FINANCE: &[&str] = &["group:finance"];

fn items(server: &Api, reader: &str, kind: &str) -> Vec<Value> {
    server.settle();
    serde_json::from_value(server.get(&format!("/v1/review?kind={kind}&{reader}"))["items"].take()).unwrap()
}

fn resolve(server: &Api, reader: &str, item: &Value, resolution: Value) -> (u16, Value) {
    server.send("POST", &format!("/v1/review/{}?{reader}", item["id"].as_str().unwrap()), resolution)
}

fn lead_days(server: &Api, reader: &str) -> Value {
    server.get(&format!("/v1/entities/supplier:k1?{reader}"))["fields"]["lead_days"]["value"].take()
}

#[test]
fn a_secret_dispute_is_settled_only_for_those_who_see_it() {
    for (action, afterwards) in [("accept", json!(21)), ("refute", json!(14)), ("confirm", Value::Null)] {
        let server = Server::organization();
        supplier(&server, "erp", ALL, json!({ "code": "k1", "name": "Halden", "lead_days": 14 }));
        server.add([message("talk", 3, "Halden's lead time is now 21 days.", FINANCE)]);
        let [dispute] = &items(&server, ANA, "dispute")[..] else { panic!("one dispute") };
        assert!(items(&server, BO, "dispute").is_empty());
        assert_eq!(resolve(&server, BO, dispute, json!({ "action": "dismiss" })).0, 404);
        assert_eq!(resolve(&server, LI, dispute, json!({ "action": "confirm" })).0, 403, "Li is no verifier");
        assert_eq!(resolve(&server, ANA, dispute, json!({ "action": "restate" })).0, 422);

        assert_eq!(resolve(&server, ANA, dispute, json!({ "action": action })).0, 200);
        assert!(items(&server, LI, "dispute").is_empty(), "{action}");
        assert_eq!((lead_days(&server, LI), lead_days(&server, BO)), (afterwards, json!(14)));
    }
}

#[test]
fn two_peoples_values_for_one_field_are_a_dispute() {
    let server = Server::organization();
    for (day, (user, days)) in (1..).zip([("user:li", 14), ("user:bo", 30)]) {
        server.add([message(user, day, "Notes", ALL)]);
        let entity = json!({ "type": "supplier", "fields": { "code": "k1", "lead_days": days }, "source": user });
        server.key(user, &["read", "write"]).post("/v1/entities", json!({ "entities": [entity] }));
    }
    let [dispute] = &items(&server, ANA, "dispute")[..] else { panic!("one dispute") };
    let earlier = json!({ "action": "confirm", "memory": dispute["memories"][1]["id"] });
    assert_eq!((resolve(&server, ANA, dispute, earlier).0, lead_days(&server, BO)), (200, json!(14)));
}

#[test]
fn what_several_people_say_is_offered_for_confirmation() {
    let server = Server::organization();
    let text = "The depot opens at six.";
    server.add([message("a", 1, text, ALL), with(message("b", 2, text, ALL), json!({ "author": "user:li" }))]);
    server.add([message("c", 3, "The yard was paved.", ALL)]);
    let [item] = &items(&server, ANA, "confirmation")[..] else { panic!("one fact") };
    assert_eq!(resolve(&server, BO, item, json!({ "action": "dismiss" })).0, 200);
    assert!(items(&server, BO, "confirmation").is_empty());
    assert!(server.cli(&["review", "--as", "user:ana"]).contains("2 people have said so."));
    server.cli(&["resolve", item["id"].as_str().unwrap(), "confirm", "--as", "user:ana"]);
    assert!(items(&server, ANA, "confirmation").is_empty());
    assert!(facts(&server, BO).contains(&format!("verified: {text}")));
}

#[test]
fn a_frequent_name_becomes_an_entity_and_a_similar_one_is_merged() {
    let server = Server::organization();
    let texts = ["Halden Marine sent the racks.", "We paid Halden Marine.", "Is Halden Marine open on Monday?"];
    server.add((1..).zip(texts).map(|(day, text)| message(&format!("m{day}"), day, text, ALL)));
    let [proposal] = &items(&server, ANA, "entity")[..] else { panic!("one name") };
    assert_eq!(resolve(&server, ANA, proposal, json!({ "action": "accept" })).0, 422);
    let (_, created) = resolve(&server, ANA, proposal, json!({ "action": "accept", "type": "supplier" }));
    assert_eq!(created["entity"], "supplier:halden-marine");
    assert!(items(&server, ANA, "entity").is_empty());

    supplier(&server, "erp", FINANCE, json!({ "code": "k1", "name": "Halden Marine Ltd", "lead_days": 14 }));
    let [merge] = &items(&server, ANA, "merge")[..] else { panic!("one pair") };
    assert_eq!(resolve(&server, ANA, merge, json!({ "action": "accept" })).0, 200);
    let merged = |reader: &str| server.get(&format!("/v1/entities/supplier:halden-marine?{reader}"));
    assert!(merged(LI)["fields"]["lead_days"]["value"] == 14 && !mentions(&merged(BO), "k1"));
    assert!(items(&server, ANA, "merge").is_empty());
}

#[test]
fn a_writer_is_told_of_a_lost_fact_but_not_its_words() {
    let server = Server::organization();
    server.add([message("memo", 1, "The rent is 900 euros.", ALL)]);
    server.post(
        &format!("/v1/facts?{LI}"),
        json!({ "text": "Zircon rent is 900.", "derived_from": { "sources": ["memo"] } }),
    );
    server.add([message("memo", 1, "The rent is 950 euros.", ALL)]);
    let [lost] = &items(&server, LI, "orphan")[..] else { panic!("one fact") };
    assert!(!mentions(lost, "zircon") && items(&server, BO, "orphan").is_empty());
    assert!(items(&server, &format!("{LI}&room=user:bo"), "orphan").is_empty());
    let (status, restated) =
        resolve(&server, LI, lost, json!({ "action": "restate", "text": "Our rent rose to 950." }));
    assert!(status == 200 && restated["memory"].is_string() && items(&server, LI, "orphan").is_empty());
}
