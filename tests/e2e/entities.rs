//! Types, field writes, reads at two times, and merges.

use crate::harness::*;

/// Sources `jan` to `apr` are for everyone, and `deal`, of May, is for finance.
pub fn records() -> Server {
    let server = Server::organization();
    let dated = |(month, id): (u32, &str)| {
        let readers = if id == "deal" { "group:finance" } else { "everyone" };
        with(source(id, "A record.", &[readers]), json!({ "occurred_at": format!("2026-0{month}-01T00:00:00Z") }))
    };
    server.add((1..).zip(["jan", "feb", "mar", "apr", "deal"]).map(dated));
    server
}

pub fn supplier(code: &str, source: &str, fields: Value) -> Value {
    json!({ "type": "supplier", "source": source, "fields": with(json!({ "code": code }), fields) })
}

/// Writes as Ana, and returns the first outcome.
#[track_caller]
pub fn write(api: &Api, writes: impl IntoIterator<Item = Value>) -> Value {
    api.post(&format!("/v1/entities?{ANA}"), json!({ "entities": Vec::from_iter(writes) }))["entities"][0].take()
}

fn attempt(api: &Api, write: Value) -> (u16, Value) {
    api.send("POST", &format!("/v1/entities?{ANA}"), json!({ "entities": [write] }))
}

#[track_caller]
fn field(api: &Api, query: &str, name: &str) -> Value {
    api.get(&format!("/v1/entities/supplier:acme?{query}"))["fields"][name].take()
}

fn ids(page: &Value, list: &str) -> Vec<String> {
    page[list].as_array().unwrap().iter().map(|it| it["id"].as_str().unwrap().replace("supplier:", "")).collect()
}

#[test]
fn a_value_is_read_as_it_held_and_as_it_was_known() {
    let mut server = records();
    write(
        &server,
        [supplier("acme", "jan", json!({ "lead_days": 14 })), supplier("acme", "apr", json!({ "lead_days": 7 }))],
    );
    let then = encoded(field(&server, BO, "lead_days")["known_at"].as_str().unwrap());
    let late = write(&server, [supplier("acme", "feb", json!({ "lead_days": 21 }))]);
    assert_eq!((&late["changed"], &late["outranked"]), (&json!([]), &json!(["lead_days"])));
    write(&server, [supplier("acme", "deal", json!({ "lead_days": null }))]);
    server.kill();
    server.start();

    let march = format!("{BO}&as_of=2026-03-03T00:00:00Z");
    assert_eq!(field(&server, &march, "lead_days")["sources"], json!(["feb"]));
    assert_eq!(field(&server, &format!("{march}&known_at={then}"), "lead_days")["value"], 14);
    assert_eq!(
        (field(&server, BO, "lead_days")["value"].take(), field(&server, LI, "lead_days")),
        (json!(7), Value::Null)
    );
    let timeline = server.cli(&["entities", "timeline", "supplier:acme", "--field", "lead_days", "--as", "user:bo"]);
    assert_eq!((timeline.lines().count(), timeline.matches("archived").count()), (4, 2), "{timeline}");
    let diff = server.get(&format!("/v1/entities/supplier:acme/diff?{BO}&from=2026-01-15T00:00:00Z&hindsight=true"));
    let (before, after) = (&diff["fields"]["lead_days"]["before"], &diff["fields"]["lead_days"]["after"]);
    assert_eq!(
        (&before["value"], &after["sources"], &diff["fields"]["code"]),
        (&json!(14), &json!(["apr"]), &Value::Null)
    );

    let moved = json!({ "occurred_at": "2026-06-01T00:00:00Z", "authoritative": true });
    server.add([with(source("feb", "A record.", &["everyone"]), moved)]);
    let now = field(&server, BO, "lead_days");
    assert_eq!(
        (&now["value"], &now["status"]),
        (&json!(21), &json!("verified")),
        "the source's time and authority count at once"
    );
}

#[test]
fn a_retry_stores_nothing_and_another_source_is_a_second_witness() {
    let server = records();
    for (source, changed) in [("jan", json!(["code", "lead_days"])), ("jan", json!([])), ("feb", json!([]))] {
        assert_eq!(write(&server, [supplier("acme", source, json!({ "lead_days": 14 }))])["changed"], changed);
    }
    assert_eq!(
        server.get(&format!("/v1/entities/supplier:acme/timeline?{BO}"))["entries"].as_array().unwrap().len(),
        4
    );
    assert_eq!(field(&server, BO, "lead_days")["sources"], json!(["jan", "feb"]));
    server.revoke(&["jan"]);
    assert_eq!(field(&server, BO, "lead_days")["sources"], json!(["feb"]));
}

#[test]
fn sixteen_writers_lose_no_update() {
    let server = records();
    write(&server, [supplier("acme", "feb", json!({ "lead_days": 0 }))]);
    std::thread::scope(|scope| {
        for source in ["jan", "feb", "mar", "apr"].repeat(4) {
            let api = &*server;
            scope.spawn(move || {
                let (mut seen, mut done) = (field(api, ANA, "lead_days"), 0);
                while done < 3 {
                    let next = supplier("acme", source, json!({ "lead_days": seen["value"].as_i64().unwrap() + 1 }));
                    match attempt(api, with(next, json!({ "expect": { "lead_days": seen["fact"] } }))) {
                        (200, _) => done += 1,
                        (409, mut problem) => seen = problem["current"]["lead_days"].take(),
                        other => panic!("{other:?}"),
                    }
                }
            });
        }
    });
    let counted = field(&server, BO, "lead_days");
    assert_eq!((&counted["value"], &counted["status"]), (&json!(48), &json!("stated")));
}

#[test]
fn a_checked_write_with_an_id_can_be_retried() {
    let server = records();
    write(&server, [supplier("acme", "jan", json!({ "lead_days": 14 }))]);
    let expect = json!({ "expect": { "lead_days": field(&server, ANA, "lead_days")["fact"] } });
    let checked = |id: &str, days: u32| {
        with(with(supplier("acme", "feb", json!({ "lead_days": days })), expect.clone()), json!({ "write_id": id }))
    };
    assert_eq!(write(&server, [checked("a", 15)])["changed"], json!(["lead_days"]));
    assert_eq!(write(&server, [checked("a", 15)]), json!({ "id": "supplier:acme", "changed": [] }));
    for other in [checked("b", 15), checked("b", 15), checked("a", 16)] {
        assert_eq!(attempt(&server, other).0, 409);
    }
    write(&server, [supplier("acme", "feb", json!({ "lead_days": 30 }))]);
    write(&server, [checked("a", 15)]);
    assert_eq!(field(&server, ANA, "lead_days")["value"], 30, "a late retry undoes nothing");
}

#[test]
fn expect_is_judged_on_what_the_writer_sees() {
    let server = records();
    write(&server, [supplier("acme", "deal", json!({ "lead_days": 3 }))]);
    let first = with(supplier("acme", "jan", json!({ "lead_days": 14 })), json!({ "expect": { "lead_days": null } }));
    let (status, problem) = attempt(&server.key("user:ana", &["write"]), first.clone());
    assert_eq!((status, &problem["current"]), (409, &Value::Null), "a key that cannot read is not shown the value");
    assert_eq!(server.status("POST", &format!("/v1/entities?{BO}"), json!({ "entities": [first] })), 200);
}

#[test]
fn writes_obey_their_type_and_a_batch_is_atomic() {
    let server = records();
    let fields = json!({ "code": { "type": "text" }, "price": { "type": "decimal", "mirror": true }, "days": { "type": "integer" } });
    let definition = |fields: &Value| json!({ "key": ["code"], "fields": fields, "writers": ["group:finance"] });
    server.ok("PUT", "/v1/types/supplier", definition(&fields));
    let (good, bad) =
        (supplier("acme", "jan", json!({ "days": 3 })), supplier("acme", "jan", json!({ "days": "soon" })));
    let (status, problem) = server.send("POST", &format!("/v1/entities?{ANA}"), json!({ "entities": [good, bad] }));
    assert!(status == 422 && mentions(&problem, "entities[1]: fields.days: expected an integer"), "{problem}");
    assert_eq!(server.status("GET", &format!("/v1/entities/supplier:acme?{ANA}"), Value::Null), 404);
    assert_eq!(server.status("POST", &format!("/v1/entities?{BO}"), json!({ "entities": [good] })), 403);
    let priced = supplier("acme", "jan", json!({ "price": "9.90", "days": 3 }));
    assert_eq!(attempt(&server.key("user:ana", &["write"]), priced.clone()).0, 403);
    write(&server, [priced]);

    let redefine = |change: Value| server.send("PUT", "/v1/types/supplier", definition(&with(fields.clone(), change)));
    let (status, problem) = redefine(json!({ "price": { "type": "integer" } }));
    assert!(status == 409 && mentions(&problem, "`price` are not an integer"), "{problem}");
    assert_eq!(server.status("DELETE", "/v1/types/supplier", Value::Null), 409);
    assert_eq!(redefine(json!({ "days": { "type": "decimal", "many": true } })).0, 200);
    assert_eq!(field(&server, BO, "days")["value"], json!(["3"]));
}

#[test]
fn listings_filter_sort_and_page_and_links_may_come_first() {
    let server = records();
    let child = |n: i64| supplier(&format!("s{n}"), "jan", json!({ "lead_days": n % 4, "parent": "acme" }));
    write(&server, (1..=11).map(child).chain([supplier("s2", "deal", json!({ "lead_days": 0 }))]));
    let list = |query: &str| {
        server.get(&format!("/v1/entities?type=supplier&where=lead_days%3E1&sort=-lead_days&limit=4&{query}"))
    };
    let first = list(BO);
    assert_eq!(
        (ids(&first, "entities"), &first["total"]),
        (["s3", "s7", "s11", "s2"].map(String::from).into(), &json!(6))
    );
    assert_eq!(ids(&list(&format!("{BO}&cursor={}", first["next"].as_str().unwrap())), "entities"), ["s6", "s10"]);
    assert_eq!(list(LI)["total"], 5);
    let page = |cursor: &str| server.get(&format!("/v1/entities?type=supplier&sort=lead_days&limit=2&{BO}{cursor}"));
    let pages =
        std::iter::successors(Some(page("")), |last| Some(page(&format!("&cursor={}", last["next"].as_str()?))));
    assert_eq!(
        pages.flat_map(|page| ids(&page, "entities")).collect::<Vec<_>>().join(" "),
        "s4 s8 s1 s5 s9 s2 s6 s10 s3 s7 s11"
    );

    assert_eq!(attempt(&server, supplier("s1", "jan", json!({ "parent": "shop:acme" }))).0, 422);
    let parent = || server.get(&format!("/v1/entities/supplier:s1/neighbours?{BO}"))["neighbours"][0].take();
    assert_eq!(parent()["known"], false);
    server.cli(&[
        "entities",
        "set",
        "supplier",
        "code=acme",
        "name=Acme",
        "aliases+=ACM",
        "--source",
        "feb",
        "--as",
        "user:bo",
    ]);
    assert_eq!(
        (parent()["name"].take(), field(&server, BO, "aliases")["value"].take()),
        (json!("Acme"), json!(["ACM"]))
    );
    assert_eq!(server.get(&format!("/v1/entities/supplier:acme/neighbours?{BO}&direction=in"))["total"], 11);
}

#[test]
fn a_merge_holds_for_its_readers_and_can_be_undone() {
    let server = records();
    write(
        &server,
        [
            supplier("acme", "jan", json!({ "name": "Acme" })),
            supplier("acme2", "feb", json!({ "name": "Acme", "lead_days": 9 })),
        ],
    );
    let all = |reader: &str| ids(&server.get(&format!("/v1/entities?type=supplier&{reader}")), "entities");
    assert_eq!(all(LI), ["acme", "acme2"], "equal names merge nothing");
    let merge = json!({ "entity": "supplier:acme2", "into": "supplier:acme", "source": "deal" });
    assert_eq!(server.status("POST", "/v1/merges?asker=user:ana&agent=agent:books", merge.clone()), 403);
    server.post(&format!("/v1/merges?{ANA}"), merge);
    assert_eq!((all(LI).len(), all(BO).len()), (1, 2));
    assert_eq!(server.get(&format!("/v1/entities/supplier:acme2?{LI}"))["id"], "supplier:acme");
    assert_eq!(field(&server, LI, "lead_days")["value"], 9);
    server.cli(&["entities", "unmerge", "supplier:acme2", "--source", "deal", "--as", "user:li"]);
    assert_eq!((all(LI).len(), field(&server, LI, "lead_days")), (2, Value::Null));
}

#[test]
fn talk_disputes_a_value_only_for_those_who_know_the_name() {
    let server = records();
    write(
        &server,
        [
            supplier("acme", "jan", json!({ "lead_days": 14 })),
            supplier("acme", "deal", json!({ "aliases": ["Falcon"] })),
        ],
    );
    server.add([with(
        source("chat", "Falcon's lead time is now 3 weeks.", &["everyone"]),
        json!({ "author": "user:bo" }),
    )]);
    server.settle();
    let disputed = field(&server, LI, "lead_days");
    assert_eq!((&disputed["value"], &disputed["status"]), (&json!(14), &json!("stated")));
    assert_eq!(field(&server, BO, "lead_days")["disputed_by"], Value::Null);
    let said = |reader: &str| {
        let memory = server.get(&format!("/v1/memories/{}?{reader}", disputed["disputed_by"][0].as_str().unwrap()));
        json!([memory["status"], memory["archived"], memory["entities"]])
    };
    assert_eq!([said(LI), said(BO)], [json!(["disputed", false, ["supplier:acme"]]), json!(["stated", false, []])]);
    write(&server, [supplier("acme", "apr", json!({ "lead_days": 30 }))]);
    assert_eq!(said(LI), json!(["stated", true, ["supplier:acme"]]));
}

#[test]
fn recall_finds_present_values_by_the_entitys_name() {
    let server = records();
    write(
        &server,
        [
            supplier("s1", "jan", json!({ "name": "Borealis", "lead_days": 14 })),
            supplier("s1", "feb", json!({ "lead_days": 21 })),
        ],
    );
    let found = server.recall(BO, "Borealis lead time");
    assert!(mentions(&found, "lead days: 21") && !mentions(&found, "lead days: 14"), "{found}");
}
