//! `tests/stores/format-1/demo.sqlite` is the fictional demo after `stemma revoke chat:purchasing/3` and
//! `stemma erase chat:suzhou/2`.

use crate::harness::*;

const INES: &str = "asker=user:ines";

#[test]
fn the_demo_of_format_1_opens_whole() {
    let mut server = Server::on_sqlite();
    server.stop();
    std::fs::remove_dir_all(server.data()).unwrap();
    std::fs::create_dir(server.data()).unwrap();
    std::fs::write(server.data().join("ledger.sqlite"), include_bytes!("../../stores/format-1/demo.sqlite")).unwrap();
    server.start();
    server.cli(&["verify"]);

    assert_eq!(server.get(&format!("/v1/sources?{INES}"))["sources"].as_array().unwrap().len(), 20);
    assert!(server.shows(INES, "credit line") && !server.shows("asker=user:tomas", "credit line"));
    assert!(server.shows(INES, "Prepayments to Tidewell") && !server.shows(INES, "Gothenburg"));
    assert_eq!(server.add([source("chat:suzhou/2", "Again.", &["everyone"])]), ["revoked"]);
    let summaries = server.post(&format!("/v1/recall?{INES}"), json!({ "query": "Tidewell", "kinds": ["summary"] }));
    assert!(mentions(&summaries, "battery packs"));

    let lead_days = |query: &str| {
        server.get(&format!("/v1/entities/supplier:tidewell?{INES}{query}"))["fields"]["lead_days"].take()
    };
    assert_eq!([&lead_days("")["value"], &lead_days("&as_of=2026-02-01T00:00:00Z")["value"]], [21, 14]);
    assert_eq!(server.get(&format!("/v1/runs/battery-second-source?{INES}"))["contract"]["version"], 2);
    let touched =
        server.post("/v1/revocations", json!({ "sources": ["drive:finance/credit-review"], "dry_run": true }));
    let manifest = server.get(&format!("/v1/manifests/{}?{INES}", touched["manifests"][0].as_str().unwrap()));
    assert!(mentions(&manifest["prompt"], "credit line"));

    let revocation = server.get("/v1/revocations")["revocations"][0]["id"].take();
    server.ok("DELETE", &format!("/v1/revocations/{}", revocation.as_str().unwrap()), Value::Null);
    assert!(server.shows(INES, "Gothenburg"));
}
