//! SPARQL and the RDF view.

use std::collections::BTreeSet;

use rand::prelude::*;

use super::write_fact;
use crate::harness::*;

fn ask(server: &Api, reader: &str, query: &str) -> (u16, Value) {
    server.send("GET", &format!("/v1/sparql?{reader}&query={}", encoded(query)), Value::Null)
}

/// Each row's terms as SPARQL writes them.
#[track_caller]
fn rows(server: &Api, reader: &str, query: &str) -> Vec<Vec<String>> {
    let (status, answer) = ask(server, reader, query);
    assert_eq!(status, 200, "{query}: {answer}");
    let written = |term: &Value| match (term["type"].as_str(), term["datatype"].as_str()) {
        (Some("uri"), _) => format!("<{}>", term["value"].as_str().unwrap()),
        (_, Some(datatype)) => format!("{}^^<{datatype}>", term["value"]),
        _ => term["value"].to_string(),
    };
    let names = answer["head"]["vars"].as_array().unwrap();
    let row = |row: &Value| names.iter().map(|name| written(&row[name.as_str().unwrap()])).collect();
    answer["results"]["bindings"].as_array().unwrap().iter().map(row).collect()
}

/// The status, media type and body of the answer to a POST.
fn post(server: &Api, content_type: &str, accept: &str, body: &str) -> (u16, String, String) {
    let agent = stemma_outbound::web_client().proxy(None).build().new_agent();
    let request =
        agent.post(format!("{}/v1/sparql?{ANA}", server.url)).header("authorization", format!("Bearer {ROOT_KEY}"));
    let mut response = request.header("content-type", content_type).header("accept", accept).send(body).unwrap();
    let media_type = response.headers()["content-type"].to_str().unwrap().into();
    (response.status().as_u16(), media_type, response.body_mut().read_to_string().unwrap())
}

/// Two suppliers, a superseded value, a guess, a written fact and a restricted report.
fn supplied() -> Server {
    let server = Server::organization();
    let fields = json!({ "code": { "type": "text" }, "name": { "type": "text", "naming": true },
        "lead_days": { "type": "integer" }, "parent": { "type": "link", "to": "maker" } });
    server.ok("PUT", "/v1/types/maker", json!({ "key": ["code"], "fields": fields }));
    let later =
        json!({ "occurred_at": "2026-04-01T09:00:00Z", "author": "user:bo", "title": "Sync", "collection": "erp" });
    server.add([
        source("erp 1", "Acme ships pumps.\n\nI think Acme might be late.", &["everyone"]),
        with(source("erp 2", "=Acme is quicker now.", &["everyone"]), later),
        source("report", "The zircon margin fell.", &["group:finance"]),
    ]);
    for (source, fields) in [
        ("erp 1", json!({ "code": "group", "name": "Holdings" })),
        ("erp 1", json!({ "code": "acme", "name": "Acme", "lead_days": 21, "parent": "maker:group" })),
        ("erp 2", json!({ "code": "acme", "lead_days": 14 })),
        ("report", json!({ "code": "zircon" })),
    ] {
        let entities = json!({ "entities": [{ "type": "maker", "fields": fields, "source": source }] });
        server.post(&format!("/v1/entities?{ANA}"), entities);
    }
    write_fact(&server, "Garnet pricing needs a review.", json!({ "sources": ["erp 1", "report"] }));
    server.settle();
    server
}

#[test]
fn every_pattern_agrees_with_the_full_listing() {
    let (server, mut rng) = (supplied(), StdRng::seed_from_u64(7));
    let all = rows(&server, ANA, "SELECT ?s ?p ?o { ?s ?p ?o }");
    assert_eq!(BTreeSet::from_iter(&all).len(), all.len());
    let mut samples = all.clone();
    samples.shuffle(&mut rng);
    let mut seen = BTreeSet::new();
    // One triple for each property and kind of value.
    samples.retain(|triple| seen.insert((triple[1].clone(), triple[2].split(':').nth(2).map(String::from))));
    for (triple, bound) in samples.iter().flat_map(|triple| (1..8).map(move |bound| (triple, bound))) {
        let is_bound = |place: usize| bound >> place & 1 == 1;
        let terms = [0, 1, 2].map(|n| if is_bound(n) { triple[n].clone() } else { format!("?v{n}") });
        let [s, p, o] = &terms;
        let mut found = rows(&server, ANA, &format!("SELECT ({s} AS ?s) ({p} AS ?p) ({o} AS ?o) {{ {s} {p} {o} }}"));
        let mut wanted: Vec<_> =
            all.iter().filter(|t| (0..3).all(|n| !is_bound(n) || t[n] == triple[n])).cloned().collect();
        found.sort();
        wanted.sort();
        assert_eq!(found, wanted, "{terms:?}");
    }
}

#[test]
fn the_view_is_the_readers_and_the_worked_queries_have_answers() {
    let server = supplied();
    let everything = |reader| ask(&server, reader, "SELECT * { ?s ?p ?o }").1;
    assert!(mentions(&everything(ANA), "garnet") && mentions(&everything(ANA), "maker:zircon"));
    assert!(!mentions(&everything(BO), "garnet") && !mentions(&everything(BO), "zircon"));
    assert_eq!(
        ask(&server, BO, "ASK { { source:report ?p ?o } UNION { entity:maker:zircon ?p ?o } }").1["boolean"],
        false
    );
    let quick = "SELECT ?name { ?maker field:lead_days ?days ; field:parent/rdfs:label ?name FILTER (?days < 20) }";
    assert!(rows(&server, BO, quick).contains(&vec!["\"Holdings\"".into()]));

    let anchored = "SELECT ?text { ?fact a st:Fact ; st:text ?text ; st:source/st:id 'erp 1' ; \
        prov:wasDerivedFrom+ source:report OPTIONAL { ?fact st:qualifier ?hedge } FILTER (!BOUND(?hedge)) }";
    assert_eq!(rows(&server, ANA, anchored), [["\"Garnet pricing needs a review.\""]]);

    let page = include_str!("../../../docs/sparql.md");
    for (title, query) in stemma_lineage::sparql::examples() {
        assert!(!rows(&server, BO, query).is_empty() && page.contains(query), "{title}");
    }
    let exported = server.cli(&["rdf", "--format", "ntriples", "--as", "user:bo"]);
    assert_eq!(exported.lines().count(), rows(&server, BO, "SELECT * { ?s ?p ?o }").len());
    assert!(
        server.cli(&["sparql", "SELECT * { source:report st:id ?id }", "--as", "user:ana"]).contains("report\n1 row")
    );
}

#[test]
fn results_do_not_follow_the_order_of_writing() {
    let listed = |order: [usize; 3]| {
        let server = Server::organization();
        for n in order {
            server.add([source(&format!("s{n}"), &format!("Pump {n} failed. Valve {n} held."), &["everyone"])]);
            server.settle();
        }
        ["SELECT ?text { ?s st:text ?text }", "SELECT ?id (COUNT(*) AS ?n) { ?m st:source/st:id ?id } GROUP BY ?id"]
            .map(|query| rows(&server, ANA, query))
    };
    assert_eq!(listed([0, 1, 2]), listed([2, 0, 1]));
}

#[test]
fn the_protocol_negotiates_formats_and_refuses_updates() {
    let (server, direct) = (supplied(), "application/sparql-query");
    let select = "SELECT ?text { ?p st:source source:erp%202 ; a st:Passage ; st:text ?text }";
    let (_, media_type, body) = post(&server, direct, "application/sparql-results+xml;q=0.5, text/csv", select);
    assert_eq!((media_type.as_str(), body.as_str()), ("text/csv; charset=utf-8", "text\r\n'=Acme is quicker now.\r\n"));
    let form = post(&server, "application/x-www-form-urlencoded", "*/*", "query=DESCRIBE+entity%3Amaker%3Aacme");
    assert!(form.1 == "text/turtle" && form.2.contains("field:lead_days 14"), "{form:?}");
    for (content_type, body, status) in [
        (direct, "CLEAR ALL", 400),
        (direct, "LOAD <urn:example:data>", 400),
        (direct, "ASK { SERVICE SILENT <urn:example:other> {} }", 400),
        (direct, "ASK {", 400),
        ("application/sparql-query; charset=UTF-16", "ASK {}", 400),
        ("application/x-www-form-urlencoded", "query=ASK{}&query=ASK{}", 400),
        ("application/sparql-update", "CLEAR ALL", 415),
    ] {
        assert_eq!(post(&server, content_type, "*/*", body).0, status, "{body}");
    }
}

#[test]
fn a_query_past_a_limit_is_stopped_and_the_next_is_answered() {
    let server = Server::with_environment(&[("STEMMA_SPARQL_SECONDS", "3"), ("STEMMA_SPARQL_MIB", "64")]).staffed();
    let numbers = (0..400).map(|n| format!("{n} ")).collect::<String>();
    let product =
        |names: &str| names.chars().map(|name| format!("VALUES ?{name} {{ {numbers} }} ")).collect::<String>();
    let doubling = (0..40).map(|n| format!("BIND (CONCAT(?v{n}, ?v{n}) AS ?v{}) ", n + 1)).collect::<String>();
    let mut cases = vec![
        (format!("ASK {{ FILTER {}1{} }}", "(".repeat(1_000), ")".repeat(1_000)), "nesting"),
        (format!("ASK {{}} # {}", "x".repeat(300_000)), "bytes"),
        (format!("ASK {{ FILTER ({}0) }}", "!".repeat(200_000)), "query"),
        (format!("SELECT (COUNT(*) AS ?n) {{ {} }}", product("abcde")), "stopped"),
        (format!("SELECT * {{ {} }}", product("ab")), "answer has more than|stopped"),
    ];
    if cfg!(target_os = "linux") {
        cases.push((format!("SELECT (STRLEN(?v40) AS ?n) {{ BIND (\"text\" AS ?v0) {doubling} }}"), "64 MiB"));
    }
    for (query, reasons) in cases {
        let (status, _, body) = post(&server, "application/sparql-query", "*/*", &query);
        assert!((400..500).contains(&status) && reasons.split('|').any(|reason| body.contains(reason)), "{body:.300}");
        assert_eq!(ask(&server, ANA, "ASK {}").1["boolean"], true);
    }
}

#[test]
fn what_a_query_read_in_a_run_is_inherited_even_by_an_ask() {
    let server = supplied();
    server.post(&format!("/v1/runs?{ANA}"), json!({ "id": "r", "goal": "Look into margins" }));
    let asked = "ASK { ?p st:source source:report ; st:text ?text FILTER CONTAINS(?text, 'fell') }";
    assert_eq!(ask(&server, &format!("{ANA}&run=r"), asked).1["boolean"], true);
    let fact = json!({ "text": "It went down.", "derived_from": { "sources": ["erp 1"] } });
    let route =
        format!("/v1/memories/{}?{ANA}", server.post(&format!("/v1/facts?{ANA}&run=r"), fact)["id"].as_str().unwrap());
    server.revoke(&["report"]);
    assert_eq!(server.status("GET", &route, Value::Null), 404);
}
