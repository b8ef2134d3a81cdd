//! Backing up, restoring and moving a store.

use std::io::{Read, Write};
use std::path::Path;

use crate::erasure::left_in;
use crate::harness::*;
use crate::lineage::{answer_in_run, write_fact};

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

/// A server on a store that has been restored with these arguments, and what the command printed.
pub fn restored(arguments: &[&str]) -> (Server, String) {
    let mut server = Server::new();
    server.kill();
    std::fs::remove_dir_all(server.data()).unwrap();
    if let Some(url) = new_database() {
        std::fs::write(server.data().with_extension("url"), url).unwrap();
    }
    let printed = cli(&server.data(), &[["restore"].as_slice(), arguments].concat());
    server.start();
    (server, printed)
}

#[test]
fn a_backup_and_an_export_each_bring_back_the_same_store() {
    let server = Server::organization();
    let fields = json!({ "code": { "type": "text" }, "price": { "type": "decimal" }, "since": { "type": "date" } });
    server.ok("PUT", "/v1/types/part", json!({ "key": ["code"], "fields": fields }));
    let abroad = json!({ "occurred_at": "2026-03-02T09:00:00.123456789+08:00" });
    server.add([
        with(source("memo", "Acme 的交货期是 14 天。", &["everyone"]), abroad),
        source("hr", "Zircon4471.", &["everyone"]),
    ]);
    let part = json!({ "type": "part", "fields": { "code": "p1", "price": "12.50", "since": "2026-01-31" }, "source": "memo" });
    server.post(&format!("/v1/entities?{ANA}"), json!({ "entities": [part] }));
    let (manifest, key) = (answer_in_run(&server, "Acme", "14 days."), server.key("user:ana", &["read"]).key);
    server.post("/v1/erasures", json!({ "sources": ["hr"] }));
    server.settle();
    let head = server.get("/v1/audit/chain")["hash"].take();
    let routes = [format!("/v1/manifests/{manifest}"), "/v1/entities/part:p1".into(), "/v1/lineage?source=memo".into()];
    for command in ["backup", "export"] {
        let file = server.home.path().join(command);
        server.cli(&[command, text(&file)]);
        let (copy, printed) = restored(&[text(&file)]);
        assert!(printed.contains("No file of withdrawals"), "{printed}");
        copy.cli(&["verify", "--expect", head.as_str().unwrap()]);
        for route in &routes {
            assert_eq!(copy.with_key(&key).get(route), server.with_key(&key).get(route));
        }
        assert!(copy.shows(ANA, "Acme") && copy.add([source("hr", "Again.", &["everyone"])]) == ["revoked"]);
    }
    assert_eq!(server.key("user:ana", &["admin"]).status("GET", "/v1/backup", Value::Null), 403);
}

#[test]
fn an_old_backup_is_restored_without_what_was_withdrawn_since() {
    let apart = tempfile::tempdir().unwrap();
    let (backup, withdrawals) = (apart.path().join("backup.zip"), apart.path().join("withdrawals.json"));
    let server = Server::with_environment(&[("STEMMA_WITHDRAWALS", text(&withdrawals))]).staffed();
    server.principals(json!([{ "id": "user:u7", "name": "Odile Marchetti" }]));
    let public = |id, text| source(id, text, &["everyone"]);
    server.add([
        public("hr", "Zircon4471."),
        public("draft", "Old plan."),
        public("memo", "Pumps are late.\n\nAsk Odile Marchetti."),
    ]);
    let fact = write_fact(&server, "Garnet9920 knows.", json!({ "sources": ["draft"] }));
    let key = server.key("user:bo", &["read"]).key;
    server.cli(&["backup", text(&backup)]);

    server.add([public("newer", "Leaked.")]);
    server.revoke(&["draft", "newer"]);
    server.post("/v1/erasures", json!({ "sources": ["hr"] }));
    server.post("/v1/redactions", json!({ "memories": [fact] }));
    server.post("/v1/people/user:u7/erasure", json!({}));
    server.post("/v1/people/user:bo/offboarding", json!({ "transfer_to": "user:li" }));
    let words = ["zircon4471", "garnet9920", "marchetti"];
    assert!(!words.iter().any(|word| std::fs::read_to_string(&withdrawals).unwrap().to_lowercase().contains(word)));

    let (mut copy, _) = restored(&[text(&backup), "--withdrawals", text(&withdrawals)]);
    assert_eq!(copy.add([public("newer", "Leaked."), public("hr", "Zircon4471.")]), ["revoked"; 2]);
    assert!(!copy.sees(ANA, "draft") && copy.shows(ANA, "pumps"));
    assert_eq!(copy.with_key(&key).status("GET", "/v1/sources", Value::Null), 401);
    assert!(copy.cli(&["withdrawals", "apply", text(&withdrawals)]).contains("0 revocations, 0 erased"));
    copy.cli(&["verify"]);
    copy.kill();
    assert_eq!(left_in(&copy.data(), &words), [""; 0]);
    assert!(cli_error(&Server::new().data(), &["withdrawals", "apply", text(&withdrawals)]).contains("another store"));
}

#[test]
fn a_revocation_succeeds_though_the_file_of_withdrawals_must_wait() {
    let apart = tempfile::tempdir().unwrap();
    let (drive, withdrawals) = (apart.path().join("drive"), apart.path().join("drive/withdrawals.json"));
    let mut server = Server::with_environment(&[("STEMMA_WITHDRAWALS", text(&withdrawals))]).staffed();
    server.add([source("draft", "Old plan.", &["everyone"])]);
    assert!(server.revoke(&["draft"])["id"].is_string());
    assert!(mentions(&server.get("/metrics"), "withdrawals_file_behind 1") && server.log().contains("out of date"));
    server.kill();
    std::fs::create_dir(drive).unwrap();
    server.start();
    let kept = std::fs::read_to_string(&withdrawals).unwrap();
    assert!(kept.contains("draft") && mentions(&server.get("/metrics"), "withdrawals_file_behind 0"));

    drop(Server::with_environment(&[("STEMMA_WITHDRAWALS", text(&withdrawals))]));
    assert_eq!(std::fs::read_to_string(&withdrawals).unwrap(), kept, "a store that starts empty leaves it alone");
}

#[test]
fn a_start_keeps_withdrawals_that_a_restored_store_has_yet_to_apply() {
    let apart = tempfile::tempdir().unwrap();
    let (backup, withdrawals) = (apart.path().join("backup.zip"), apart.path().join("withdrawals.json"));
    let mut server = Server::on(None, &[("STEMMA_WITHDRAWALS", text(&withdrawals))]).staffed();
    server.add([source("draft", "Old plan?", &["everyone"])]);
    server.cli(&["backup", text(&backup)]);
    server.revoke(&["draft"]);
    server.kill();
    let kept = std::fs::read_to_string(&withdrawals).unwrap();

    std::fs::remove_dir_all(server.data()).unwrap();
    cli(&server.data(), &["restore", text(&backup)]);
    for round in 0..3 {
        server.start();
        server.add([source(&format!("later{round}"), "New plan?", &["everyone"])]);
        server.kill();
    }
    assert_eq!(std::fs::read_to_string(&withdrawals).unwrap(), kept);
}

#[test]
fn a_damaged_archive_restores_nothing() {
    let server = Server::on_sqlite().staffed();
    server.add([source("memo", "Pay 100 dollars?", &["everyone"])]);
    let [sound, altered, cut, data] = ["sound", "altered", "cut", "new"].map(|name| server.home.path().join(name));
    server.cli(&["export", text(&sound)]);
    let both = ["entries.jsonl", "contents.bin"];
    for (edited, cause) in [(&both[..], "does not match its commitment"), (&both[..1], "changes are not those")] {
        let mut from = zip::ZipArchive::new(std::fs::File::open(&sound).unwrap()).unwrap();
        let mut to = zip::ZipWriter::new(std::fs::File::create(&altered).unwrap());
        for name in ["store.json", "entries.jsonl", "contents.bin", "receipts.jsonl"] {
            let mut bytes = Vec::new();
            from.by_name(name).unwrap().read_to_end(&mut bytes).unwrap();
            if edited.contains(&name) {
                let at = bytes.windows(7).position(|words| words == b"Pay 100").unwrap();
                bytes[at..at + 7].copy_from_slice(b"Pay 900");
            }
            to.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
            to.write_all(&bytes).unwrap();
        }
        to.finish().unwrap();
        assert!(cli_error(&data, &["restore", text(&altered)]).contains(cause), "{edited:?}");
    }
    std::fs::write(&cut, &std::fs::read(&sound).unwrap()[..900]).unwrap();
    assert!(cli_error(&data, &["restore", text(&cut)]).contains("not a sound backup"));
    assert!(!data.exists());
    assert!(cli_error(&server.data(), &["restore", text(&sound)]).contains("holds a store already"));
}

#[test]
#[ignore = "needs STEMMA_TEST_DATABASE"]
fn a_ledger_moves_to_postgresql() {
    let (mut server, url) = (Server::on_sqlite().staffed(), new_database().unwrap());
    server.add([source("memo", "Acme ships in 14 days.", &["everyone"])]);
    let manifest = answer_in_run(&server, "Acme", "14 days.");
    assert!(cli_error(&server.data(), &["move", "--to", &url]).contains("another process"));
    server.stop();
    cli(&server.data(), &["move", "--to", &url]);
    assert!(!server.data().join("ledger.sqlite").exists());
    std::fs::write(server.data().with_extension("url"), url).unwrap();
    server.start();
    assert!(mentions(&server.get(&format!("/v1/manifests/{manifest}?{ANA}")), "14 days"));
    let next = server.post(&format!("/v1/manifests?{ANA}"), json!({ "query": "Acme", "max_tokens": 500 }));
    assert_ne!(next["id"], manifest);
}
