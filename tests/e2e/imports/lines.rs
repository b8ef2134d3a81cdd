use std::process::Stdio;

use super::*;

fn line(id: &str, text: &str) -> String {
    format!("{}\n", json!({ "id": id, "text": text, "occurred_at": "2026-03-04T09:30:00Z" }))
}

#[test]
fn standard_input_takes_sources_and_events() {
    let importer = Importer::new("feed");
    let event = json!({ "id": "9", "source": "erp", "type": "order.shipped", "time": "2026-03-04T09:30:00Z", "data": { "order": "PO-7" } });
    let mut process = command(&importer.data());
    let mut process = process
        .args(["import", "-", "--readers", "user:bo"])
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    write!(process.stdin.take().unwrap(), "{event}\r\n\r\n{}", source("memo", "For Li.", &["li@example.org"])).unwrap();
    assert!(process.wait().unwrap().success());
    assert_eq!(importer.source(BO, "event:erp/9")["text"], "order.shipped\norder: PO-7");
    assert_eq!(importer.audience("memo"), ["li"]);
}

#[test]
fn a_bad_line_is_named_and_the_others_are_stored() {
    let importer = Importer::new("feed");
    let misaddressed = source("b", "Lost.", &["group:nobody"]);
    importer.write("feed.jsonl", format!("{}{{\"id\": \n{misaddressed}\n{}", line("a", "One."), line("c", "Three.")));
    for _ in 0..2 {
        let report = importer.refused("feed.jsonl", &["--readers", "everyone"]);
        assert!(mentions(&report, "line 2") && mentions(&report, "group:nobody"), "{report}");
    }
    assert!(importer.sees(BO, "a") && importer.sees(BO, "c"));
}

#[test]
fn an_interrupted_import_resumes_where_it_stopped() {
    let importer = Importer::new("feed");
    let lines: String = (0..2_100).map(|n| line(&format!("n{n}"), "Tick.")).collect();
    let options = ["--name", "ticks", "--readers", "user:bo"];
    let mut process =
        command(&importer.data()).args(["import", "-"]).args(options).stdin(Stdio::piped()).spawn().unwrap();
    process.stdin.as_mut().unwrap().write_all(lines.as_bytes()).unwrap();
    while !importer.sees(BO, "n0") {
        assert!(process.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(20));
    }
    process.kill().unwrap();
    process.wait().unwrap();
    assert!(importer.cli(&["imports"]).contains("unfinished"));

    importer.write("ticks.jsonl", &lines);
    let resumed = importer.import("ticks.jsonl", &options)["sources"].take();
    let (created, unchanged) = (resumed["created"].as_u64().unwrap(), resumed["unchanged"].as_u64().unwrap());
    assert!(created <= 1_100 && created + unchanged == 2_100, "{resumed}");
    assert!(importer.sees(BO, "n2099") && !importer.cli(&["imports"]).contains("unfinished"));
}

#[test]
fn only_a_connector_imports_and_only_an_admin_changes_the_directory() {
    let importer = Importer::new("feed");
    let (reader, connector) = (importer.key("user:bo", &["read", "write"]), importer.key("user:bo", &["ingest"]));
    let batches = format!("/v1/imports/{}/batches", "0".repeat(32));
    assert_eq!(reader.status("GET", "/v1/imports", Value::Null), 403);
    assert_eq!(reader.status("POST", &batches, json!({})), 403);
    assert_eq!(connector.status("POST", &batches, json!({})), 200);
    let person = json!({ "id": "user:ana", "aliases": ["ana@example.org", "bo-at-home@example.org"] });
    assert_eq!(connector.status("POST", &batches, json!({ "people": [person] })), 403);
}
