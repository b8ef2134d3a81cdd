//! The background job: facts, summaries and patterns, and the optional model.

mod digests;
mod facts;
pub mod model;

use crate::harness::*;

/// Bo's message in the collection `ops`, on a day of March.
pub fn message(id: &str, day: u32, text: &str, readers: &[&str]) -> Value {
    let at = format!("2026-03-{day:02}T09:00:00Z");
    with(source(id, text, readers), json!({ "author": "user:bo", "collection": "ops", "occurred_at": at }))
}

/// Gives a supplier some fields, on the word of a new source from January.
pub fn supplier(server: &Api, source_id: &str, readers: &[&str], fields: Value) {
    server.add([with(source(source_id, "Catalogue", readers), json!({ "occurred_at": "2026-01-05T00:00:00Z" }))]);
    let entity = json!({ "type": "supplier", "fields": fields, "source": source_id });
    server.post(&format!("/v1/entities?{ANA}"), json!({ "entities": [entity] }));
}

/// The current facts of `ops` in March, each as its status and its text.
pub fn facts(server: &Api, reader: &str) -> Vec<String> {
    let summary = server.get(&format!("/v1/summary?collection=ops&month=2026-03&{reader}"));
    let word = |value: &Value| value.as_str().unwrap().to_owned();
    summary["facts"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| format!("{}: {}", word(&it["status"]), word(&it["text"])))
        .collect()
}
