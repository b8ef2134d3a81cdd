//! Recall by words, and how it ranks.

mod meaning;

use crate::harness::*;

/// A message in the channel `ops`, at a minute past nine on 2 March 2026.
pub fn said(id: &str, author: &str, minute: usize, text: &str) -> Value {
    let more =
        json!({ "author": author, "collection": "ops", "occurred_at": format!("2026-03-02T09:{minute:02}:00Z") });
    with(source(id, text, &["everyone"]), more)
}

pub fn dated(id: &str, day: &str, text: &str) -> Value {
    with(source(id, text, &["everyone"]), json!({ "occurred_at": format!("{day}T09:00:00Z") }))
}

#[track_caller]
pub fn search(api: &Api, reader: &str, request: Value) -> Vec<Value> {
    api.post(&format!("/v1/recall?{reader}"), request)["memories"].as_array().unwrap().clone()
}

/// The first source of each result.
#[track_caller]
pub fn found(api: &Api, reader: &str, request: Value) -> Vec<String> {
    search(api, reader, request).iter().map(|memory| memory["sources"][0].as_str().unwrap().into()).collect()
}

#[track_caller]
pub fn ask(api: &Api, query: &str) -> Vec<String> {
    found(api, ANA, json!({ "query": query, "kinds": ["passage"], "now": "2026-06-17T12:00:00Z" }))
}

#[test]
fn words_are_found_in_every_script_and_a_query_is_never_syntax() {
    let server = Server::organization();
    let texts = [
        ("zh", "华东仓库的交货周期延长到两周"),
        ("ja", "東京の倉庫でサーバーが停止しました"),
        ("ko", "부산 창고에서 배송이 지연되었습니다"),
        ("fr", "Le CAFÉ de Zürich"),
        ("code", "We ship C++ (beta) bindings, NOT \"plain\" ones"),
        ("plan", "Plan C was dropped"),
    ];
    server.add(texts.map(|(id, text)| source(id, text, &["everyone"])));
    for (query, id) in [
        ("交货周期", "zh"),
        ("仓库 交货", "zh"),
        ("ｻｰﾊﾞｰ", "ja"),
        ("倉庫", "ja"),
        ("창고", "ko"),
        ("배송 지연", "ko"),
        ("cafe ＺＵＲＩＣＨ", "fr"),
        ("C++ (beta)", "code"),
        ("c++", "code"),
        ("NOT", "code"),
        ("\"shipping", "code"),
    ] {
        assert_eq!(ask(&server, query), [id], "{query}");
    }
    for query in ["\"", "", "*", "text:(", "zircon"] {
        assert!(ask(&server, query).is_empty(), "{query}");
    }
    let page: String = (0..1_200).map(|n| format!("w{n} ")).chain(["zurich".into()]).collect();
    assert_eq!(ask(&server, &page)[0], "fr");
}

#[test]
fn bad_requests_name_their_field() {
    let server = Server::organization();
    for (request, field) in [
        (json!({ "query": "x", "limit": 0 }), "limit"),
        (json!({ "query": "x", "limit": 1_001 }), "limit"),
        (json!({ "query": "x".repeat(40_000) }), "query"),
        (json!({ "query": "x", "kinds": ["note"] }), "kinds"),
        (json!({ "query": "x", "as_of": "March" }), "as_of"),
        (json!({ "query": "x", "room": ["user:bo"] }), "room"),
        (json!({}), "query"),
    ] {
        let (status, problem) = server.send("POST", &format!("/v1/recall?{ANA}"), request);
        assert!([400, 413, 422].contains(&status) && mentions(&problem["detail"], field), "{problem}");
    }
    for time in ["0001-01-01T00:00:00Z", "9999-12-31T23:59:59Z"] {
        search(
            &server,
            ANA,
            json!({ "query": "next year, 999 years ago", "now": time, "as_of": time, "known_at": time }),
        );
    }
}

#[test]
fn filters_apply_before_the_cut() {
    let server = Server::organization();
    server.add((0..300).map(|n| {
        with(source(&format!("n{n}"), &format!("pump pump {n}"), &["everyone"]), json!({ "collection": "noise" }))
    }));
    let before = chrono::Utc::now();
    server.add([with(
        dated("old", "2025-01-01", "One pump among many other words was repaired."),
        json!({ "collection": "ops" }),
    )]);
    let fact = server.post(
        &format!("/v1/facts?{ANA}"),
        json!({ "text": "The pump works again.", "derived_from": { "sources": ["old"] } }),
    );
    let filtered = |filter| search(&server, ANA, with(json!({ "query": "pump" }), filter));

    assert_eq!(filtered(json!({ "limit": 250 })).len(), 250);
    assert_eq!(filtered(json!({ "collections": ["ops", "absent"] })).len(), 2);
    assert_eq!(filtered(json!({ "as_of": "2025-06-01T00:00:00Z" })).len(), 1);
    assert!(filtered(json!({ "kinds": ["fact"], "collections": ["ops"] })).iter().any(|it| it["id"] == fact["id"]));
    assert!(filtered(json!({ "known_at": before, "collections": ["ops"] })).is_empty());
    for list in ["kinds", "collections", "entities"] {
        assert!(filtered(json!({ list: [] })).is_empty(), "{list}");
    }
}

#[test]
fn a_reply_is_found_by_the_question_that_the_reader_sees() {
    let server = Server::organization();
    server.add([
        said("answer", "user:li", 3, "Hamburg, since January."),
        with(
            said("question", "user:ana", 2, "Which port handles the turbine shipments?"),
            json!({ "readers": ["group:finance"] }),
        ),
        with(said("days-later", "user:bo", 0, "Lunch is here."), json!({ "occurred_at": "2026-03-09T09:00:00Z" })),
        with(said("elsewhere", "user:bo", 3, "Good morning."), json!({ "collection": "social" })),
    ]);
    assert_eq!(ask(&server, "Where do the turbine shipments arrive?"), ["answer", "question"]);
    assert!(found(&server, BO, json!({ "query": "Where do the turbine shipments arrive?" })).is_empty());
}

#[test]
fn keywords_return_no_bystanders() {
    let server = Server::organization();
    server.add((0..9).map(|n| {
        said(&format!("m{n}"), "user:li", n, &if n == 4 { "INV-2231 is paid.".into() } else { format!("Chatter {n}.") })
    }));
    assert_eq!(ask(&server, "inv-2231"), ["m4"]);
}

#[test]
fn speakers_and_dates_boost_but_do_not_filter() {
    let server = Server::organization();
    server.add([
        with(dated("li-march", "2026-03-10", "The budget is tight."), json!({ "author": "user:li" })),
        with(dated("bo-may", "2026-05-10", "The budget is fine."), json!({ "author": "user:bo" })),
        with(dated("ana-june", "2026-06-10", "The budget is spent."), json!({ "author": "user:ana" })),
    ]);
    for (query, best) in [
        ("What did Li say about the budget?", "li-march"),
        ("what did bo say about the budget", "bo-may"),
        ("budget last March", "li-march"),
        ("budget in Q1", "li-march"),
        ("上个月 budget", "bo-may"),
        ("What is the current budget?", "ana-june"),
    ] {
        let ranked = ask(&server, query);
        assert_eq!((ranked[0].as_str(), ranked.len()), (best, 3), "{query}");
    }
    assert_eq!(ask(&server, "What did Ana say last week?")[0], "ana-june");
}

#[test]
fn a_title_and_a_heading_find_their_passages_until_they_change() {
    let server = Server::organization();
    let handbook = |title: &str| {
        let text = "# Leave\n\nFive days carry over.\n\n# Travel\n\nTake the train.";
        with(source("handbook", text, &["everyone"]), json!({ "kind": "document", "title": title }))
    };
    server.add([handbook("Zircon rules")]);
    assert_eq!(server.recall(ANA, "travel")[0]["text"], "Take the train.");
    assert!(server.shows(ANA, "zircon"));
    server.add([handbook("Garnet rules")]);
    assert!(server.shows(ANA, "garnet") && server.recall(ANA, "zircon") == json!([]));
}

#[test]
fn a_passage_its_facts_and_its_repeats_are_one_result() {
    let server = Server::organization();
    let text = "The search index is stored in Postgres. I think the canteen closes early.";
    server
        .add((0..80).map(|n| source(&format!("copy{n}"), text, &[if n == 0 { "group:finance" } else { "everyone" }])));
    server.add([source(
        "other",
        "Postgres was upgraded on a quiet Sunday after a long and careful review.",
        &["everyone"],
    )]);
    server.settle();
    for (reader, copies) in [(ANA, 80), (BO, 79)] {
        for kinds in [json!(["passage", "fact"]), json!(["fact"])] {
            let results = search(&server, reader, json!({ "query": "Postgres index", "kinds": kinds }));
            assert_eq!((results.len(), &results[0]["source_count"]), (2, &json!(copies)));
        }
    }
    let passage = &server.recall(ANA, "canteen")[0];
    assert_eq!((&passage["kind"], passage["facts"].as_array().unwrap().len()), (&json!("passage"), 1));
    assert_eq!(passage["facts"][0]["status"], "speculative");
    let route = format!("/v1/memories/{}?{ANA}", passage["facts"][0]["id"].as_str().unwrap());
    assert_eq!(server.get(&route)["qualifier"], "I think");
}

/// Acme, whose codename only finance knows, and its parent Borealis.
pub fn suppliers(server: &Server) {
    let naming = json!({ "type": "text", "naming": true });
    let fields = json!({ "code": { "type": "text" }, "name": naming, "codename": naming,
        "lead_days": { "type": "integer" }, "parent": { "type": "link", "to": "supplier" } });
    server.ok("PUT", "/v1/types/supplier", json!({ "key": ["code"], "fields": fields }));
    server.add([dated("erp", "2026-01-01", "Sync."), source("deal", "Deal.", &["group:finance"])]);
    let entity = |source: &str, fields: Value| json!({ "type": "supplier", "source": source, "fields": fields });
    let entities = [
        entity("erp", json!({ "code": "k2", "name": "Borealis" })),
        entity("erp", json!({ "code": "k1", "name": "Acme", "lead_days": 14, "parent": "supplier:k2" })),
        entity("deal", json!({ "code": "k1", "codename": "Falcon", "lead_days": 3 })),
    ];
    server.post(&format!("/v1/entities?{ANA}"), json!({ "entities": entities }));
}

#[test]
fn entities_are_followed_as_far_as_the_reader_knows_them() {
    let server = Server::organization();
    suppliers(&server);
    let texts = [
        ("alias", "Falcon missed a delivery."),
        ("parent", "Borealis missed a payment."),
        ("other", "Cobalt missed a meeting."),
    ];
    server.add(texts.map(|(id, text)| source(id, text, &["everyone"])));
    assert_eq!(ask(&server, "What has Acme missed?"), ["alias", "parent", "other"]);
    assert_eq!(found(&server, BO, json!({ "query": "Acme", "kinds": ["passage"] })), ["parent"]);

    let about = json!({ "query": "missed", "entities": ["supplier:k1"] });
    assert_eq!(found(&server, ANA, about.clone()), ["alias"]);
    assert!(found(&server, BO, about).is_empty());

    let lead = |reader, more| search(&server, reader, with(json!({ "query": "Acme lead days" }), more));
    assert!(mentions(&lead(ANA, json!({}))[0]["text"], ": 3") && mentions(&lead(BO, json!({}))[0]["text"], ": 14"));
    assert!(!lead(ANA, json!({})).iter().any(|it| mentions(&it["text"], ": 14")));
    assert_eq!(lead(ANA, json!({ "include_archived": true })).iter().filter(|it| it["archived"] == true).count(), 1);
    assert!(mentions(&lead(ANA, json!({ "as_of": "2026-02-01T00:00:00Z" }))[0]["text"], ": 14"));
}

#[test]
fn an_explanation_sums_to_the_score_and_the_command_line_shows_it() {
    let server = Server::organization();
    server.add([
        said("q", "user:ana", 1, "Is the boiler fixed?"),
        said("a", "user:li", 2, "The boiler needs a new valve."),
    ]);
    for memory in search(&server, ANA, json!({ "query": "What did Li say of the boiler in March?", "explain": true })) {
        let sum: f64 =
            memory["explanation"]["signals"].as_object().unwrap().values().map(|it| it.as_f64().unwrap()).sum();
        assert!((sum - memory["score"].as_f64().unwrap()).abs() < 1e-4, "{memory}");
    }
    let printed = server.cli(&["recall", "Li", "boiler", "--explain", "--as", "user:ana"]);
    assert!(
        printed.starts_with("1. The boiler needs")
            && printed.contains("speaker +")
            && printed.contains("matched boiler"),
        "{printed}"
    );
    assert!(server.cli(&["models"]).contains("Meaning:  off"));

    let deep = server.post(&format!("/v1/recall?{ANA}"), json!({ "query": "boiler", "effort": "deep" }));
    assert!(mentions(&deep["notices"], "fast ranking") && mentions(&deep["memories"], "valve"));
}

#[test]
fn evaluate_measures_a_folder_with_and_without_each_signal() {
    let home = tempfile::tempdir().unwrap();
    let write = |name: &str, records: &[Value]| {
        std::fs::write(
            home.path().join(name),
            records.iter().map(|record| format!("{record}\r\n")).collect::<String>(),
        )
        .unwrap();
    };
    let (data, folder) = (home.path().join("data"), home.path().to_str().unwrap());
    assert!(cli_error(&data, &["evaluate", folder]).contains("sources.jsonl"));
    write("principals.jsonl", &[json!({ "id": "user:li" })]);
    write("sources.jsonl", &[said("a", "user:li", 1, "The boiler leaks."), dated("b", "2026-01-01", "Lunch is here.")]);
    let question = |query: &str| json!({ "asker": "user:li", "query": query, "evidence": ["a"] });
    write("questions.jsonl", &[question("boiler"), question("heating")]);
    let report: Value = serde_json::from_str(&cli(&data, &["evaluate", folder, "--ablate", "--json"])).unwrap();
    let figures =
        |at: usize| (&report["figures"][at]["without"], report["figures"][at]["recall_at_10"].as_f64().unwrap());
    assert_eq!((figures(0), figures(1)), ((&Value::Null, 0.5), (&json!("words"), 0.0)));
    assert!(!data.exists(), "it works in a scratch store");
}
