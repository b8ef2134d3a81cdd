//! The change feed.

use std::io::{BufRead, BufReader};
use std::time::Duration;

use crate::entities::{records, supplier, write};
use crate::harness::*;

fn lead_days(source: &str, days: i64) -> [Value; 1] {
    [supplier("acme", source, json!({ "lead_days": days }))]
}

/// Each event's value or else its type, and the cursor to go on from.
fn page(api: &Api, reader: &str, cursor: &str) -> (Value, String) {
    let page = api.get(&format!("/v1/changes?{reader}&cursor={cursor}"));
    let events =
        page["events"].as_array().unwrap().iter().map(|event| event.get("value").unwrap_or(&event["type"]).clone());
    (events.collect(), page["cursor"].as_str().unwrap().into())
}

/// Each event's id and data, from the first `ready` on.
fn listen(api: &Api, query: &str, last_id: &str) -> impl Iterator<Item = (String, Value)> + use<> {
    let agent =
        stemma_outbound::web_client().proxy(None).timeout_global(Some(Duration::from_secs(60))).build().new_agent();
    let request = agent.get(format!("{}/v1/changes?{query}", api.url)).header("accept", "text/event-stream");
    let response =
        request.header("authorization", format!("Bearer {}", api.key)).header("last-event-id", last_id).call();
    let mut id = String::new();
    BufReader::new(response.unwrap().into_body().into_reader()).lines().filter_map(move |line| {
        match line.unwrap().split_once(": ")? {
            ("data", data) => Some((id.clone(), serde_json::from_str(data).unwrap())),
            (field, value) => {
                id = if field == "id" { value.into() } else { id.clone() };
                None
            }
        }
    })
}

#[test]
fn an_event_means_that_a_value_changed_for_this_reader() {
    let mut server = records();
    for (source, days) in [("feb", 14), ("mar", 14), ("jan", 9), ("deal", 3), ("apr", 21)] {
        write(&server, lead_days(source, days));
    }
    let ((public, bo), (secret, li)) = (page(&server, BO, "start"), page(&server, LI, "start"));
    assert_eq!([public, secret], [json!(["acme", 14, 21]), json!(["acme", 14, 3])]);
    server.revoke(&["deal"]);
    server.kill();
    server.start();
    assert_eq!(page(&server, BO, &bo).0, json!([]));
    let (events, li) = page(&server, LI, &li);
    assert_eq!([events, page(&server, LI, &li).0], [json!(["reset"]), json!([])]);
    assert_eq!(server.status("GET", &format!("/v1/changes?{BO}&cursor=7"), Value::Null), 422);
}

#[test]
fn a_stream_follows_revocations_resumes_and_ends_with_its_key() {
    let server = records();
    write(&server, lead_days("jan", 14));
    let li = server.key("user:li", &["read"]);
    let mut events = listen(&li, "", "");
    assert!(events.next().unwrap().1["cursor"].is_string());
    write(&server, lead_days("deal", 3));
    assert_eq!(events.next().unwrap().1["value"], 3);
    server.revoke(&["deal"]);
    let (id, restored) = events.next().unwrap();
    assert_eq!((&restored["value"], &restored["sources"]), (&json!(14), &json!(["jan"])));

    drop(events);
    write(&server, lead_days("feb", 21));
    let mut events = listen(&li, "", &id);
    assert_eq!(events.next().unwrap().1["value"], 21);
    server.principals(json!([{ "id": "user:li", "active": false }]));
    assert_eq!(events.last().unwrap().1["status"], 403);
}

#[test]
fn a_value_dated_ahead_is_told_when_its_time_comes() {
    let server = records();
    write(&server, lead_days("jan", 14));
    let mut events = listen(&server, BO, "").skip(1);
    let soon = chrono::Utc::now() + Duration::from_millis(400);
    write(&server, lead_days("jan", 21).map(|write| with(write, json!({ "valid_from": soon }))));
    assert_eq!(events.next().unwrap().1["value"], 21);
    assert!(chrono::Utc::now() >= soon);
}

#[test]
fn a_run_is_told_what_it_was_given_and_has_lost() {
    let server = records();
    write(&server, lead_days("jan", 14));
    server.post(&format!("/v1/runs?{BO}"), json!({ "id": "r1", "goal": "Order valves" }));
    let in_run = format!("{BO}&run=r1");
    let given = server.get(&format!("/v1/entities/supplier:acme?{in_run}"))["fields"]["lead_days"]["fact"].take();
    let cursor = server.get(&format!("/v1/changes?{in_run}"))["cursor"].take();
    server.revoke(&["jan"]);
    let told = server.get(&format!("/v1/changes?{in_run}&cursor={}", cursor.as_str().unwrap()));
    assert!(
        told["events"][0]["type"] == "withdrawn" && told["events"][0]["memories"].as_array().unwrap().contains(&given)
    );
    assert_eq!(page(&server, &in_run, told["cursor"].as_str().unwrap()).0, json!([]));
}
