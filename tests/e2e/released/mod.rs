//! Stores that released versions wrote. Every later version must open each of them, whole.

mod demo;
mod fixture;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use stemma_graph::ledger::{self, Append, Chain, Content};

use crate::backup::restored;
use crate::erasure::left_in;
use crate::harness::*;

/// What the version that wrote a store said of it.
#[derive(Serialize, Deserialize)]
struct Fixture {
    head: String,
    /// By route, the status and the body.
    answers: BTreeMap<String, (u16, Value)>,
    receipts: Value,
}

fn file(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stores/format-1").join(name)
}

fn fixture() -> Fixture {
    serde_json::from_slice(&std::fs::read(file("answers.json")).unwrap()).unwrap()
}

/// `now` without the fields that answers have gained since `then`.
fn like(then: &Value, now: &Value) -> Value {
    match (then, now) {
        (Value::Object(then), Value::Object(_)) => then.iter().map(|(name, it)| (name, like(it, &now[name]))).collect(),
        (Value::Array(_), Value::Array(now)) => now.iter().enumerate().map(|(at, it)| like(&then[at], it)).collect(),
        _ => now.clone(),
    }
}

#[track_caller]
fn assert_whole(server: &Server) {
    let Fixture { head, answers, receipts } = fixture();
    let mut kept = server.get("/v1/audit/receipts?limit=200")["receipts"].take();
    kept.as_array_mut()
        .unwrap()
        .retain(|receipt| receipts.as_array().unwrap().iter().any(|it| it["id"] == receipt["id"]));
    assert_eq!(like(&receipts, &kept), receipts);
    server.settle();
    for (route, then) in answers {
        let (status, now) = server.send("GET", &route, Value::Null);
        assert_eq!((status, like(&then.1, &now)), then, "{route}");
    }
    server.cli(&["verify", "--expect", &head]);
}

fn database_of(server: &Server) -> Option<postgres::Client> {
    let url = std::fs::read_to_string(server.data().with_extension("url")).ok()?;
    Some(postgres::Client::connect(&url, postgres::NoTls).unwrap())
}

fn copy_to_postgresql(database: &mut postgres::Client, ledger: &Path) {
    use rusqlite::types::Value::{Blob, Integer, Null, Real, Text};
    let mut script = std::fs::read_to_string(file("postgresql.sql")).unwrap();
    let sqlite = rusqlite::Connection::open(ledger).unwrap();
    for table in ["entries", "receipts", "shown"] {
        let mut select = sqlite.prepare(&format!("SELECT * FROM {table}")).unwrap();
        let (width, mut rows) = (select.column_count(), select.query([]).unwrap());
        while let Some(row) = rows.next().unwrap() {
            let cells = (0..width).map(|column| match row.get_unwrap(column) {
                Null => "NULL".into(),
                Integer(number) => number.to_string(),
                Real(number) => number.to_string(),
                Text(text) => format!("'{text}'"),
                Blob(bytes) => format!(r"'\x{}'", String::from_iter(bytes.iter().map(|byte| format!("{byte:02x}")))),
            });
            script += &format!("INSERT INTO stemma_{table} VALUES ({});", Vec::from_iter(cells).join(", "));
        }
    }
    script += "INSERT INTO stemma_store (format, last_receipt) SELECT 1, max(number) FROM stemma_receipts";
    database.batch_execute(&script).unwrap();
}

/// A stopped server whose ledger is as format 1 left it, on PostgreSQL if the tests are given one.
fn of_format_1() -> Server {
    let mut server = Server::on_sqlite();
    server.kill();
    std::fs::remove_dir_all(server.data()).unwrap();
    std::fs::create_dir(server.data()).unwrap();
    let ledger = server.data().join("ledger.sqlite");
    std::fs::copy(file("ledger.sqlite"), &ledger).unwrap();
    if let Some(url) = new_database() {
        std::fs::write(server.data().with_extension("url"), url).unwrap();
        copy_to_postgresql(&mut database_of(&server).unwrap(), &ledger);
        std::fs::remove_file(ledger).unwrap();
    }
    server
}

fn format_of(server: &Server) -> i32 {
    match database_of(server) {
        Some(mut database) => database.query_one("SELECT format FROM stemma_store", &[]).unwrap().get(0),
        None => rusqlite::Connection::open(server.data().join("ledger.sqlite"))
            .and_then(|file| file.pragma_query_value(None, "user_version", |row| row.get(0)))
            .unwrap(),
    }
}

/// Appends an entry with these bytes after its salt and mark.
fn append(server: &Server, bytes: &[u8]) {
    let url = std::fs::read_to_string(server.data().with_extension("url")).ok();
    let (ledger, mut content) = (ledger::open(&server.data(), url.as_deref()).unwrap(), Content::salted());
    let (revision, hash) = Chain::default().follow(&*ledger).unwrap();
    content.0.extend(bytes);
    ledger.append(&[Append::seal(&hash, revision + 1, chrono::Utc::now(), content, Vec::new())]).unwrap();
}

#[test]
fn a_ledger_of_format_1_gives_the_same_answers_and_is_marked_as_upgraded() {
    let mut server = of_format_1();
    assert_eq!(format_of(&server), 1);
    server.start();
    assert_whole(&server);
    server.stop();
    assert_eq!(format_of(&server), 2);
    server.start();
    assert_eq!(server.log().matches("upgraded the store to format 2").count(), 1);
}

#[test]
fn a_backup_and_an_export_of_format_1_give_the_same_answers() {
    for name in ["backup.zip", "export.zip"] {
        assert_whole(&restored(&[file(name).to_str().unwrap()]).0);
    }
}

#[test]
fn a_kill_at_any_moment_of_the_upgrade_loses_nothing() {
    let mut server = of_format_1();
    let (mut wait, mut kills_after_the_upgrade) = (Duration::from_millis(1), 0);
    while kills_after_the_upgrade < 3 {
        let mut starting = command(&server.data());
        starting.args(["serve", "--listen", "127.0.0.1:0"]).env("STEMMA_ROOT_KEY", ROOT_KEY);
        let mut process = starting.stderr(std::process::Stdio::null()).spawn().unwrap();
        std::thread::sleep(wait);
        assert!(process.try_wait().unwrap().is_none(), "it does not start after a kill");
        process.kill().and_then(|()| process.wait()).unwrap();
        kills_after_the_upgrade += i32::from(format_of(&server) == 2);
        wait = wait.mul_f32(1.2);
    }
    server.start();
    assert_whole(&server);
}

#[test]
fn erasure_reaches_into_entries_of_format_1_and_their_head_stays_provable() {
    let mut server = of_format_1();
    assert_eq!(left_in(&server.data(), &["quartz"]), ["quartz"]);
    server.start();
    assert_eq!(
        server.add([source("hr", "Again.", &["everyone"]), source("new", "Jasper.", &["everyone"])]),
        ["revoked", "created"]
    );
    server.post("/v1/erasures", json!({ "sources": ["lifted"] }));
    for form in ["backup", "export"] {
        let archive = server.home.path().join(form);
        server.cli(&[form, archive.to_str().unwrap()]);
        let copy = restored(&[archive.to_str().unwrap()]).0;
        copy.cli(&["verify", "--expect", &fixture().head]);
        assert!(copy.shows(ANA, "jasper") && copy.shows(ANA, "valves") && !copy.shows(ANA, "quartz"));
    }
    server.kill();
    assert_eq!(left_in(&server.data(), &["quartz"]), [""; 0]);
}

#[test]
fn a_store_that_cannot_be_read_is_not_upgraded_and_the_refusal_says_why() {
    // In CBOR: a change of variant 99, and the start of a change that breaks off.
    for (bytes, reason) in [(&[0x81, 0x18, 99][..], "written by a newer version"), (&[0x82, 11], "is damaged at")] {
        let server = of_format_1();
        append(&server, bytes);
        let refusal = cli_error(&server.data(), &["principals", "list"]);
        assert!(refusal.contains(reason), "{refusal}");
        assert_eq!(format_of(&server), 1);
    }
}
