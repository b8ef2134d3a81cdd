//! The promise: a store that holds everything, and has been through edits, deletions and revocations, gives a reader
//! the same answers as one that only ever held what that reader may see in the end.

use std::collections::{BTreeMap, BTreeSet};

use rand::prelude::*;

use crate::harness::*;

/// In `Server::organization`: each list, and whether Ana in front of Bo is on it. Li writes fields, so is on all.
const LISTS: [(&[&str], bool); 5] = [
    (&["everyone"], true),
    (&["group:team", "user:li"], true),
    (&["user:ana", "user:bo", "group:audit"], true),
    (&["group:finance"], false),
    (&["user:bo", "user:li", "user:vendor"], false),
];
const READER: &str = "asker=user:ana&room=user:bo";
const NAMES: [&str; 6] = ["Larch", "Marlin", "Nettle", "Larch Works", "Project Owl", "云杉"];
const GOODS: [&str; 4] = ["rotors", "spokes", "saddles", "chains"];
const SAYINGS: [&str; 9] = [
    "WHO shipped the GOODS COUNT days late.",
    "WHO's lead time is now COUNT days.",
    "Apparently WHO will stop making GOODS.",
    "Has WHO sent the GOODS?",
    "Yes, last week.",
    "The GOODS from WHO failed inspection.\n\nWe sent COUNT of them back.",
    "WHO的交货期是COUNT天。",
    "WHO可能要涨价。",
    "Thanks!",
];

struct Plan {
    source: Value,
    /// What the full store is given first.
    earlier: Option<Value>,
    withdrawn: bool,
    visible: bool,
    fields: Option<Value>,
}

fn invent(rng: &mut StdRng) -> Vec<Plan> {
    let mut plans: Vec<Plan> = Vec::new();
    for n in 0..90 {
        let mut say = || {
            let saying = SAYINGS.choose(rng).unwrap().replace("WHO", NAMES.choose(rng).unwrap());
            saying.replace("GOODS", GOODS.choose(rng).unwrap()).replace("COUNT", &rng.random_range(2..6).to_string())
        };
        let (text, other_text, (readers, readable)) = (say(), say(), *LISTS.choose(rng).unwrap());
        let input = plans.choose(rng).filter(|_| rng.random_bool(0.1));
        let source = with(
            source(&format!("m{n}"), &text, readers),
            json!({
                "occurred_at": format!("2026-0{}-{:02}T09:{:02}:00Z", rng.random_range(2..4), rng.random_range(1..28), n % 60),
                "author": (["user:ana", "user:li", "user:bo"].choose(rng)),
                "collection": format!("room{}", rng.random_range(0..2)),
                "authoritative": rng.random_bool(0.1),
                "derived_from": { "sources": Vec::from_iter(input.map(|input| &input.source["id"])) },
            }),
        );
        let change = [json!({ "text": other_text }), json!({ "readers": LISTS.choose(rng).unwrap().0 })];
        let earlier = rng
            .random_bool(0.2)
            .then(|| with(source.clone(), with(change.choose(rng).unwrap().clone(), json!({ "derived_from": {} }))));
        let field = [json!({ "name": NAMES.choose(rng) }), json!({ "lead_days": rng.random_range(2..6) })];
        let fields = rng
            .random_bool(0.25)
            .then(|| with(field.choose(rng).unwrap().clone(), json!({ "code": format!("v{}", n % 4) })));
        let withdrawn = rng.random_bool(0.1);
        let visible = readable && !withdrawn && input.is_none_or(|input| input.visible);
        plans.push(Plan { source, earlier, withdrawn, visible, fields });
    }
    plans
}

fn fill<'p>(server: &Server, plans: impl Iterator<Item = &'p Plan> + Clone) {
    server.add(plans.clone().map(|plan| plan.source.clone()));
    for plan in plans {
        if let Some(fields) = &plan.fields {
            let entity = json!({ "type": "supplier", "fields": fields, "source": plan.source["id"] });
            server.post(&format!("/v1/entities?{LI}"), json!({ "entities": [entity] }));
        }
    }
    server.settle();
}

/// Without what depends on the moment or the store: minted ids, versions and times of writing.
fn comparable(value: &Value) -> Value {
    let is_minted = |text: &str| ["mem_", "man_", "cur_"].iter().any(|prefix| text.contains(prefix));
    match value {
        Value::Object(fields) => {
            let kept =
                fields.iter().filter(|(name, _)| !["version", "known_at", "created_at"].contains(&name.as_str()));
            kept.map(|(name, value)| (name.clone(), comparable(value))).collect()
        }
        Value::Array(items) => items.iter().map(comparable).collect(),
        Value::String(text) if is_minted(text) => Value::Null,
        Value::Number(number) if number.is_f64() => format!("{:.4}", number.as_f64().unwrap()).into(),
        other => other.clone(),
    }
}

fn observe(server: &Server) -> BTreeMap<String, Value> {
    let mut seen = BTreeMap::new();
    let mut look = |route: String, body: Value| {
        let joint = if route.contains('?') { '&' } else { '?' };
        let (status, answer) =
            server.send(if body.is_null() { "GET" } else { "POST" }, &format!("{route}{joint}{READER}"), body.clone());
        assert!(status == 200 || status == 404, "{route}: {answer}");
        seen.insert(format!("{route} {body}"), comparable(&answer));
    };
    let count = "SELECT ?p (COUNT(*) AS ?n) { ?s ?p ?o } GROUP BY ?p ORDER BY ?p";
    look(format!("/v1/sparql?query={}", encoded(count)), Value::Null);
    for route in ["/v1/collections", "/v1/entities?type=supplier", "/v1/summary?collection=room0&month=2026-03"] {
        look(route.into(), Value::Null);
    }
    for n in 0..4 {
        look(format!("/v1/entities/supplier:v{n}"), Value::Null);
        look(format!("/v1/entities/supplier:v{n}/timeline"), Value::Null);
    }
    for query in NAMES.iter().chain(&GOODS).chain(&["what was late in March", "lead time", "涨价"]) {
        look("/v1/recall".into(), json!({ "query": query, "now": "2026-06-01T00:00:00Z", "include_archived": true }));
        look("/v1/manifests".into(), json!({ "query": query, "max_tokens": 600 }));
    }
    seen
}

#[test]
fn a_reader_cannot_tell_the_two_worlds_apart() {
    for seed in 0..rounds(3, 40) {
        let plans = invent(&mut StdRng::seed_from_u64(seed));
        let id = |plan: &Plan| plan.source["id"].as_str().unwrap().to_owned();
        let (full, small) = (Server::organization(), Server::organization());
        full.add(plans.iter().filter_map(|plan| plan.earlier.clone()));
        full.settle();
        fill(&full, plans.iter());
        for (n, plan) in plans.iter().filter(|plan| plan.withdrawn).enumerate() {
            match n % 2 {
                0 => full.revoke(&[&id(plan)]),
                _ => full.ok("DELETE", &format!("/v1/sources/{}", id(plan)), Value::Null),
            };
        }
        let listed = full.get(&format!("/v1/sources?{READER}"));
        let listed: BTreeSet<_> =
            listed["sources"].as_array().unwrap().iter().map(|it| it["id"].as_str().unwrap().to_owned()).collect();
        assert_eq!(listed, plans.iter().filter(|plan| plan.visible).map(id).collect(), "seed {seed}");

        full.settle();
        fill(&small, plans.iter().filter(|plan| plan.visible));
        let (full, small) = (observe(&full), observe(&small));
        assert!(full.values().filter(|answer| answer["memories"].get(0).is_some()).count() > 6);
        for (question, answer) in full {
            assert_eq!(answer, small[&question], "seed {seed}: {question}");
        }
    }
}
