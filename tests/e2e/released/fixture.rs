//! Writes the fixture of a store format: a fictional store with every kind of change and receipt in it.

use std::path::PathBuf;

use super::Fixture;
use crate::harness::*;
use crate::lineage::{BOOKS, answer_in_run, write_fact};

fn write_sources(server: &Server) {
    let public = |id, text| source(id, text, &["everyone"]);
    let described = json!({
        "kind": "document", "title": "Terms", "url": "https://wiki.example/terms", "collection": "wiki",
        "authoritative": true, "occurred_at": "2026-03-02T09:00:00.123456789+08:00",
    });
    let chat = |n: u32, text: &str| {
        let said = json!({ "author": "user:li", "collection": "chat", "thread": "t", "occurred_at": format!("2026-03-0{n}T09:00:00Z") });
        with(source(&format!("chat{n}"), text, &["group:finance"]), said)
    };
    server.add([
        with(public("terms", "# Delivery\n\nAcme ships in 14 days.\n\nInvoices go by post."), described.clone()),
        with(public("draft", "Beryl is the old plan."), json!({ "author": "user:vendor", "kind": "event" })),
        with(public("rumour", "Topaz is for sale."), json!({ "collection": "rumours" })),
        with(public("echo", "As the minutes say."), json!({ "tethered_to": ["minutes"] })),
        public("hr", "Zircon4471."),
        public("contacts", "Mail is read daily.\n\nAsk Łucja Møller."),
        public("gone", "Onyx was here."),
        public("lifted", "Quartz is back."),
    ]);
    server.add([chat(1, "Acme 的交货期可能是 21 天。"), chat(2, "The Acme pump failed again.")]);
    server.add((3..7).map(|n| chat(n, "The Acme pump failed again.")));
    server.settle();
    server.add([with(public("terms", "# Delivery\n\nAcme ships in 16 days.\n\nInvoices go by post."), described)]);
    server.add([chat(7, "The Acme pump failed again.")]);
    server.ok("DELETE", &format!("/v1/sources/gone?{ANA}"), Value::Null);

    let notes = server.home.path().join("notes");
    std::fs::create_dir(&notes).unwrap();
    std::fs::write(notes.join("valves.md"), "Valves are checked in June.").unwrap();
    server.cli(&["import", notes.to_str().unwrap(), "--readers", "everyone"]);
}

fn write_knowledge(server: &Server) {
    let fields = json!({
        "code": { "type": "text" }, "names": { "type": "text", "many": true, "naming": true },
        "count": { "type": "integer", "aliases": ["qty"] }, "price": { "type": "decimal", "description": "In euros." },
        "open": { "type": "boolean" }, "due": { "type": "date" }, "seen": { "type": "time" },
        "state": { "type": "enum", "values": ["draft", "signed"] }, "parent": { "type": "link", "to": "part" },
        "owner": { "type": "principal" },
    });
    for name in ["part", "removed"] {
        server.ok("PUT", &format!("/v1/types/{name}"), json!({ "key": ["code"], "fields": fields }));
    }
    server.ok("DELETE", "/v1/types/removed", Value::Null);
    let values = [
        json!({
            "code": "p1", "names": ["Pump"], "count": -3, "price": "12.50", "open": true, "due": "2026-01-31",
            "seen": "2026-03-02T00:30:00+08:00", "state": "signed", "parent": "p2", "owner": "user:ana",
        }),
        json!({ "code": "p1", "names": { "add": "泵" } }),
        json!({ "code": "p1", "names": { "remove": "Pump" } }),
        json!({ "code": "p2", "count": 1 }),
        json!({ "code": "p3", "open": false }),
    ];
    for fields in values {
        let entities = json!([{ "type": "part", "fields": fields, "source": "terms" }]);
        server.post(&format!("/v1/entities?{ANA}"), json!({ "entities": entities }));
    }
    let supplier = json!({ "type": "supplier", "fields": { "code": "acme", "name": "Acme" }, "source": "terms" });
    server.post(&format!("/v1/entities?{ANA}"), json!({ "entities": [supplier] }));
    server.post(&format!("/v1/merges?{ANA}"), json!({ "entity": "part:p3", "into": "part:p2", "source": "terms" }));
    for (text, verdict) in [("Acme is reliable.", "confirm"), ("Acme is cheap.", "refute")] {
        let fact = write_fact(server, text, json!({ "sources": ["terms"] }));
        server.post(&format!("/v1/facts/{fact}/verdicts?{ANA}"), json!({ "verdict": verdict }));
    }
}

/// Returns the id of a manifest.
fn write_runs(server: &Server) -> String {
    server.ok("PUT", "/v1/security-policy", json!({ "constraints": ["no-secrets"] }));
    let rule = json!({ "name": "tone", "kind": "rule", "text": "Be brief." });
    let hash = server.post(&format!("/v1/instructions/agent:books?{ANA}"), rule)["hash"].take();
    server.post(&format!("/v1/instructions/agent:books/tone?{LI}"), json!({ "choice": "approve", "hash": hash }));
    let manifest = answer_in_run(server, "Acme", "16 days.");
    server.get(&format!("/v1/sources/chat1?{BOOKS}&run=r"));
    let hypothesis =
        json!({ "event_id": "e2", "type": "HYPOTHESIS_RAISED", "payload": { "text": "Acme may be late." } });
    server.post(&format!("/v1/runs/r/events?{BOOKS}"), hypothesis);
    server.post(&format!("/v1/runs/r/keys?{BOOKS}"), json!({ "scopes": ["read", "write"] }));
    let job = json!({
        "eventType": "COMPLETE", "eventTime": "2026-03-02T09:00:00Z", "run": { "runId": "3f5e83fa-3480-44ff-99c5-ff943904e5e8" },
        "job": { "namespace": "etl", "name": "load" }, "outputs": [{ "namespace": "warehouse", "name": "parts" }],
    });
    server.post("/api/v1/lineage?readers=everyone", job);
    manifest
}

fn withdraw(server: &Server) {
    server.post("/v1/revocations", json!({ "author": "user:vendor", "reason": "left" }));
    server.post("/v1/revocations", json!({ "collection": "rumours" }));
    let lifted = server.revoke(&["lifted"])["id"].take();
    server.ok("DELETE", &format!("/v1/revocations/{}", lifted.as_str().unwrap()), Value::Null);
    server.post("/v1/erasures", json!({ "sources": ["hr"] }));
    server.post("/v1/people/user:u7/erasure", json!({}));
    server.cli(&["holds", "place", "case-7", "chat2"]);
    server.cli(&["retention", "set", "--collection", "scratch", "--days", "30"]);
}

fn questions(manifest: &str) -> Vec<String> {
    let of_readers = format!(
        "sources? sources/terms? sources/chat1? sources/draft? sources/gone? sources/contacts? collections? types/part? review?
         entities?type=part& entities/part:p1/timeline? entities/part:p3? lineage?source=terms&direction=down&
         summary?collection=chat&month=2026-03& instructions? openlineage? runs/r? runs/r/events? manifests/{manifest}?"
    );
    let of_admins = "principals revocations erasures holds retention imports security-policy";
    let asked = of_readers.split_whitespace().flat_map(|route| [ANA, BO].map(|reader| format!("/v1/{route}{reader}")));
    asked.chain(of_admins.split_whitespace().map(|route| format!("/v1/{route}"))).collect()
}

#[test]
#[ignore = "writes the fixture of a format that is about to be released, into STEMMA_TEST_FIXTURE"]
fn write_the_fixture() {
    let folder = PathBuf::from(std::env::var_os("STEMMA_TEST_FIXTURE").unwrap());
    let mut server = Server::on_sqlite().staffed();
    server.principals(json!([
        { "id": "user:li", "name": "Li", "roles": ["steward:agent:books"] },
        { "id": "user:u7", "name": "Łucja Møller", "aliases": ["lucja@example.com"] },
        { "id": "agent:own", "acts_for": ["user:ana"] },
    ]));
    server.key("user:ana", &["read", "write", "ingest", "delegate", "audit", "admin", "roster"]);
    write_sources(&server);
    write_knowledge(&server);
    server.settle();
    let manifest = write_runs(&server);
    withdraw(&server);
    server.settle();

    let answer = |route: String| (route.clone(), server.send("GET", &route, Value::Null));
    let answers = questions(&manifest).into_iter().map(answer).collect();
    let head = server.get("/v1/audit/chain")["hash"].as_str().unwrap().into();
    let receipts = server.get("/v1/audit/receipts?limit=200")["receipts"].take();
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join("answers.json"), serde_json::to_vec(&Fixture { head, answers, receipts }).unwrap())
        .unwrap();
    for form in ["backup", "export"] {
        server.cli(&[form, folder.join(format!("{form}.zip")).to_str().unwrap()]);
    }
    server.stop();
    std::fs::copy(server.data().join("ledger.sqlite"), folder.join("ledger.sqlite")).unwrap();
}
