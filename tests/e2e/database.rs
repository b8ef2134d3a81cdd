//! The way to PostgreSQL, and a database that restarts, is damaged or loses entries.

use std::io::{Read, Write};
use std::time::Duration;

use rand::prelude::*;

use crate::acknowledged::Acknowledged;
use crate::harness::*;
use crate::serving::self_signed;

fn execute(database: &str, statements: &str) {
    postgres::Client::connect(database, postgres::NoTls).unwrap().batch_execute(statements).unwrap();
}

/// The same database on this machine, under a name that is not this machine's.
fn named(database: &str, host: &str) -> String {
    format!("{}&hostaddr=127.0.0.1", database.replace("127.0.0.1", host))
}

#[test]
#[ignore = "needs openssl, and PostgreSQL with the certificate for database.test that STEMMA_TEST_CERTIFICATE names"]
fn another_host_is_reached_by_tls_and_only_with_the_right_certificate() {
    let (database, certificate) = (new_database().unwrap(), std::env::var("STEMMA_TEST_CERTIFICATE").unwrap());
    let node = Server::on(Some(&named(&database, "database.test")), &[("SSL_CERT_FILE", &certificate)]).staffed();
    node.add([source("memo", "Budgets close in May.", &["everyone"])]);
    assert!(node.sees(ANA, "memo"));
    let mut client = postgres::Client::connect(&database, postgres::NoTls).unwrap();
    assert!(!client.query("SELECT FROM pg_stat_ssl WHERE ssl", &[]).unwrap().is_empty());

    let [stranger, _] = self_signed(node.home.path(), "DNS:database.test");
    for (url, trusted) in [
        (named(&database, "database.test"), &stranger),
        (named(&database, "other.test"), &certificate),
        (format!("{database}&sslmode=require"), &certificate),
        (format!("{database}&sslmode=verify-full"), &certificate),
    ] {
        let mut listing = command(&node.home.path().join("other"));
        let output =
            listing.args(["principals", "list", "--database", &url]).env("SSL_CERT_FILE", trusted).output().unwrap();
        let refusal = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success() && refusal.contains("invalid peer certificate"), "{url}: {refusal}");
    }
}

#[test]
fn a_host_that_declines_tls_is_told_nothing() {
    let (home, listener) = (tempfile::tempdir().unwrap(), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    let url = format!("postgres://stemma:sesame@{}/stemma?connect_timeout=9", listener.local_addr().unwrap());
    let heard = std::thread::spawn(move || {
        let (mut stream, mut rest) = (listener.accept().unwrap().0, Vec::new());
        stream.read_exact(&mut [0; 8]).and_then(|()| stream.write_all(b"N")).unwrap();
        stream.read_to_end(&mut rest).ok();
        rest
    });
    let refusal = cli_error(home.path(), &["principals", "list", "--database", &named(&url, "database.test")]);
    assert!(refusal.contains("does not support TLS") && !refusal.contains("sesame"), "{refusal}");
    assert_eq!(heard.join().unwrap(), b"");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_damaged_ledger_is_refused_with_the_reason() {
    for (damage, reason) in [
        ("UPDATE stemma_entries SET content = content || 'x' WHERE revision = 2", "revision 2: its content"),
        ("UPDATE stemma_entries SET at = at + 1 WHERE revision = 2", "revision 2: its hash"),
        ("DELETE FROM stemma_entries WHERE revision = 1", "revision 1: the entry is missing"),
        ("UPDATE stemma_store SET format = 99", "format 99"),
    ] {
        let database = new_database().unwrap();
        let mut node = Server::on(Some(&database), &[]).staffed();
        node.kill();
        execute(&database, damage);
        let refusal = cli_error(&node.data(), &["principals", "list"]);
        assert!(refusal.contains(reason), "{refusal}");
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_node_whose_entries_were_lost_in_a_failover_neither_reads_nor_writes() {
    let database = new_database().unwrap();
    let old = Server::on(Some(&database), &[]).staffed();
    old.add([source("report", "The margin fell.", &["group:team"])]);
    old.settle();
    old.principals(json!([{ "id": "user:lost" }]));
    let is_refusing = || {
        let read = old.send("GET", &format!("/v1/sources/report?{BO}"), Value::Null);
        let written = old.send("POST", "/v1/principals", json!({ "principals": [{ "id": "user:late" }] }));
        [read, written].iter().all(|(status, problem)| *status == 500 && mentions(problem, "damaged"))
    };
    execute(&database, "DELETE FROM stemma_entries WHERE revision = (SELECT max(revision) FROM stemma_entries)");
    assert!(is_refusing(), "the ledger is shorter");

    let new = Server::on(Some(&database), &[]);
    new.principals(json!([{ "id": "group:team", "members": ["user:ana"] }]));
    assert!(is_refusing(), "the ledger is as long again, and says something else");
    new.principals(json!([{ "id": "user:later" }]));
    assert!(is_refusing(), "the ledger is longer");
    new.cli(&["verify"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_restore_that_fails_leaves_no_store_without_its_withdrawals() {
    let (server, database) = (Server::on_sqlite().staffed(), new_database().unwrap());
    let [backup, withdrawals, data] = ["backup", "withdrawals", "new"].map(|name| server.home.path().join(name));
    let [backup, withdrawals] = [&backup, &withdrawals].map(|path| path.to_str().unwrap());
    server.add([source("report", "The margin fell.", &["everyone"])]);
    let header: Value = server.cli(&["backup", backup, "--json"]).parse().unwrap();
    server.revoke(&["report"]);
    server.cli(&["withdrawals", "save", withdrawals]);

    // The database takes the backup's own entries, and fails at the one that withdraws.
    drop(stemma_graph::ledger::open(&data, Some(&database)).unwrap());
    execute(
        &database,
        &format!("ALTER TABLE stemma_entries ADD CONSTRAINT room CHECK (revision <= {})", header["revision"]),
    );
    let restore = ["restore", backup, "--withdrawals", withdrawals, "--database", &database];
    assert!(cli_error(&data, &restore).contains("room"));
    execute(&database, "ALTER TABLE stemma_entries DROP CONSTRAINT room");
    assert!(cli(&data, &restore).contains("1 revocation"), "the database was left empty");
    assert!(!Server::on(Some(&database), &[]).sees(ANA, "report"));
}

#[test]
#[ignore = "needs PostgreSQL, and STEMMA_TEST_RESTART to be a command that restarts it; run it alone"]
fn restarting_the_database_under_two_working_nodes_loses_nothing() {
    let (database, restart) = (new_database().unwrap(), std::env::var("STEMMA_TEST_RESTART").unwrap());
    let nodes = [(); 2].map(|()| Server::on(Some(&database), &[]).staffed());
    let mut clients = [1, 2].map(|seed| (Acknowledged::default(), StdRng::seed_from_u64(seed)));
    for round in 0..rounds(3, 30) {
        std::thread::scope(|scope| {
            for ((promised, rng), (place, node)) in clients.iter_mut().zip((0..).zip(&nodes)) {
                // Each goes on until a request fails, or until it is plain that none has met the restart.
                scope.spawn(move || promised.work(node, 2 * round + place, 100, rng));
            }
            std::thread::sleep(Duration::from_millis(StdRng::seed_from_u64(round).random_range(100..500)));
            assert!(std::process::Command::new("sh").args(["-c", &restart]).status().unwrap().success());
        });
        clients.iter().for_each(|(promised, _)| nodes.iter().for_each(|node| promised.check(node)));
    }
    assert!(clients.iter().all(|(promised, _)| !promised.kept.is_empty()));
    assert_eq!(nodes[0].add([source("later", "It goes on.", &["everyone"])]), ["created"]);
    nodes[1].cli(&["verify"]);
}
