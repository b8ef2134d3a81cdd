//! Lineage, SPARQL and OpenLineage.

mod openlineage;
mod sparql;

use std::collections::BTreeSet;

use crate::harness::*;

pub const BOOKS: &str = "asker=user:ana&agent=agent:books";

/// The string at `field` of each item.
pub fn each(items: &Value, field: &str) -> Vec<String> {
    items.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap_or_default().into()).collect()
}

/// Ana writes a fact, and gets its id.
pub fn write_fact(server: &Api, text: &str, derived_from: Value) -> String {
    let fact = server.post(&format!("/v1/facts?{ANA}"), json!({ "text": text, "derived_from": derived_from }));
    fact["id"].as_str().unwrap().into()
}

/// In the run `r`, with Li in the room, `agent:books` is given a manifest and says `reply`. Returns the manifest's id.
pub fn answer_in_run(server: &Api, query: &str, reply: &str) -> String {
    server.post(&format!("/v1/runs?{BOOKS}&room=user:li"), json!({ "id": "r", "goal": "Answer the buyer" }));
    let manifest =
        server.post(&format!("/v1/manifests?{BOOKS}"), json!({ "query": query, "max_tokens": 900, "run": "r" }));
    let event =
        json!({ "event_id": "e1", "type": "REPLY_POSTED", "payload": { "text": reply, "source": "chat:reply" } });
    assert_eq!(server.post(&format!("/v1/runs/r/events?{BOOKS}"), event)["decision"], "allow");
    manifest["id"].as_str().unwrap().into()
}

fn edges(graph: &Value) -> BTreeSet<(String, String)> {
    each(&graph["edges"], "from").into_iter().zip(each(&graph["edges"], "to")).collect()
}

#[test]
fn a_fact_leads_up_to_its_words_and_down_only_for_its_readers() {
    let server = Server::organization();
    server.add([
        source("memo", "Budgets close in May.", &["everyone"]),
        source("report", "Margins fell.", &["group:finance"]),
    ]);
    let fact = write_fact(&server, "Pricing needs a review.", json!({ "sources": ["memo", "report"] }));
    server.settle();

    let up = server.get(&format!("/v1/lineage?memory={fact}&{ANA}"));
    assert_eq!(up["counts"], json!({ "passage": 2, "source": 2 }));
    assert!(edges(&up).contains(&(fact.clone(), "report".into())) && up["truncated"] == false);
    assert_eq!(server.status("GET", &format!("/v1/lineage?memory={fact}&{BO}"), Value::Null), 404);

    let down = |reader| server.get(&format!("/v1/lineage?source=memo&direction=down&{reader}"));
    assert!(each(&down(ANA)["nodes"], "id").contains(&fact));
    assert!(!mentions(&down(BO), &fact) && down(BO)["counts"] == json!({ "fact": 1, "passage": 1 }));
    let nodes = down(BO)["nodes"].take();
    let extracted = nodes.as_array().unwrap().iter().find(|node| node["kind"] == "fact").unwrap();
    assert_eq!(extracted["activity"], json!({ "kind": "extraction", "version": env!("CARGO_PKG_VERSION") }));
    for bad in ["", "source=memo&memory=x", "source=memo&direction=sideways", "source=memo&limit=10001"] {
        assert!([400, 422].contains(&server.status("GET", &format!("/v1/lineage?{bad}&{ANA}"), Value::Null)), "{bad}");
    }
}

#[test]
fn pages_add_up_to_the_whole_and_a_cut_is_marked() {
    let server = Server::organization();
    let derived = |n: usize| json!({ "derived_from": { "sources": [format!("s{}", n / 2), format!("s{}", n / 3)] } });
    server.add([source("s0", "Who?", &["everyone"])]);
    server.add((1..30).map(|n| with(source(&format!("s{n}"), "Who?", &["everyone"]), derived(n))));
    let ask = |more: &str| server.get(&format!("/v1/lineage?source=s0&{ANA}&{more}"));
    let whole = ask("");
    assert_eq!(whole["total"], 59);

    let (mut page, mut nodes, mut joined) = (ask("limit=7"), Vec::new(), Vec::new());
    loop {
        nodes.extend(each(&page["nodes"], "id"));
        joined.extend(edges(&page));
        assert_eq!(page["truncated"], page["next"].is_string());
        let Some(next) = page["next"].as_str() else { break };
        page = ask(&format!("limit=7&cursor={next}"));
    }
    joined.sort();
    assert_eq!((nodes, joined), (each(&whole["nodes"], "id"), Vec::from_iter(edges(&whole))));

    assert!(ask("depth=1")["truncated"] == true && ask("depth=1")["total"] == 3);
    assert!(ask("limit=0")["nodes"] == json!([]) && ask("limit=0")["total"] == 59);
    let passages = ask("kinds=passage");
    assert_eq!((passages["total"].clone(), edges(&passages).len()), (json!(30), 30));
}

#[test]
fn a_manifest_shows_to_its_parties_and_is_looked_through_for_others() {
    let server = Server::organization();
    server.add([source("memo", "Acme ships in 14 days.", &["everyone"])]);
    let manifest = server.post(&format!("/v1/manifests?{ANA}"), json!({ "query": "Acme", "max_tokens": 500 }));
    let manifest = manifest["id"].as_str().unwrap();
    let down = |reader: &str| server.get(&format!("/v1/lineage?source=memo&{reader}"));
    assert!(mentions(&down(ANA), manifest) && !mentions(&down(BO), manifest));
    assert!(!mentions(&down("asker=user:ana&room=user:bo"), manifest));

    let fact = write_fact(&server, "Order by Monday.", json!({ "manifests": [manifest] }));
    let up = |reader: &str| server.get(&format!("/v1/lineage?memory={fact}&{reader}"));
    assert!(edges(&up(ANA)).contains(&(fact.clone(), manifest.into())));
    assert!(!mentions(&up(BO), manifest) && each(&up(BO)["nodes"], "id").contains(&"memo".into()));
    assert!(mentions(&down(BO), &fact));
    assert_eq!(server.status("GET", &format!("/v1/lineage?manifest={manifest}&{BO}"), Value::Null), 404);

    server.revoke(&["memo"]);
    let audited = server.get(&format!("/v1/audit/lineage?manifest={manifest}"));
    assert!(mentions(&audited, "14 days") && audited["nodes"][1]["withdrawn"] == true);
    assert!(!mentions(&server.get(&format!("/v1/lineage?manifest={manifest}&{ANA}")), "14 days"));
}

#[test]
fn lineage_reaches_runs_and_is_drawn_with_text_as_text() {
    let server = Server::organization();
    let memo = source("memo", "Acme ships \"fast\"] <b>in</b> 14 days\\", &["everyone"]);
    server.add([memo.clone()]);
    let manifest = answer_in_run(&server, "Acme", "It takes 14 days.");
    let down = server.get(&format!("/v1/lineage?source=memo&{ANA}"));
    assert!(edges(&down).contains(&("run:r".into(), manifest.clone())));
    assert!(edges(&down).contains(&("chat:reply".into(), manifest)));

    server.add([source("memo", "Corrected.", &["everyone"])]);
    assert!(mentions(&server.get(&format!("/v1/lineage?source=memo&{ANA}")), "chat:reply"));
    assert!(mentions(&server.get(&format!("/v1/lineage?source=chat:reply&direction=up&{ANA}")), "memo"));
    server.add([memo]);

    let drawn = |format| server.cli(&["lineage", "chat:reply", "--up", "--as", "user:ana", "--format", format]);
    assert!(drawn("tree").contains("[written in] run r") && drawn("tree").contains("source memo"));
    assert!(drawn("dot").contains(r#"ships \"fast\"] <b>in</b> 14 days\\"]"#));
    assert!(drawn("mermaid").contains("ships #34;fast#34;#93; #60;b#62;in"));
}
