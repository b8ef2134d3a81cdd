//! Several nodes on one PostgreSQL database.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::harness::*;

fn nodes<const N: usize>() -> [Server; N] {
    let database = new_database().unwrap();
    [(); N].map(|()| Server::on(Some(&database), &[]).staffed())
}

#[test]
#[ignore = "needs PostgreSQL"]
fn what_one_node_acknowledges_holds_on_the_next_read_at_any_other() {
    let nodes = nodes::<3>();
    nodes[0].add([source("report", "The zircon margin fell.", &["group:audit"])]);
    for round in 0..rounds(200, 10_000) as usize {
        let (writer, reader, third) = (&nodes[round % 3], &nodes[(round + 1) % 3], &nodes[(round + 2) % 3]);
        assert!(reader.sees(LI, "report"), "round {round}");
        let revocation = (round % 2 == 0).then(|| writer.revoke(&["report"]));
        if revocation.is_none() {
            writer.principals(json!([{ "id": "group:audit", "members": [] }]));
        }
        assert!(!reader.sees(LI, "report") && !third.shows(LI, "zircon"), "round {round}");
        match revocation {
            Some(it) => {
                drop(third.ok("DELETE", &format!("/v1/revocations/{}", it["id"].as_str().unwrap()), Value::Null))
            }
            None => third.principals(json!([{ "id": "group:audit", "members": ["user:li"] }])),
        }
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn consolidation_fails_over_and_a_paused_node_catches_up() {
    let [first, second] = nodes();
    let facts = |node: &Server, word: &str| {
        let found = node.post(&format!("/v1/recall?{ANA}"), json!({ "query": word, "kinds": ["fact"] }));
        found["memories"].as_array().unwrap().len()
    };
    first.add([source("report", "The zircon margin fell.", &["everyone"])]);
    second.settle();
    assert_eq!([facts(&first, "zircon"), facts(&second, "zircon")], [1, 1]);

    first.signal("STOP");
    second.add([source("memo", "Quartz budgets close in May.", &["everyone"])]);
    second.revoke(&["report"]);
    second.settle();
    assert_eq!(facts(&second, "quartz"), 1);
    first.signal("CONT");
    assert!(!first.shows(ANA, "zircon"));
    first.settle();
    assert_eq!(first.post("/v1/revocations", json!({ "sources": ["memo"], "dry_run": true }))["memories"], 2);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn each_node_purges_an_erasure_before_it_next_serves() {
    let [first, second] = nodes();
    first.add([source("hr", "Zircon4471 is on leave.", &["everyone"])]);
    second.settle();
    assert!(second.shows(ANA, "zircon4471"));
    first.post("/v1/erasures", json!({ "sources": ["hr"], "reason": "request" }));
    assert!(!second.shows(ANA, "zircon4471"));
    let search = std::process::Command::new("grep").args(["-rqi", "zircon4471"]).arg(second.data()).status().unwrap();
    assert_eq!(search.code(), Some(1));
}

/// Passes bytes between a node and the database until it is told to swallow them.
fn relay(database: &str, silent: Arc<AtomicBool>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let target = database.split(['@', '/']).nth(3).unwrap().to_owned();
    let url = database.replace(&target, &listener.local_addr().unwrap().to_string());
    std::thread::spawn(move || {
        for node in listener.incoming().flatten() {
            let server = TcpStream::connect(&target).unwrap();
            for (mut from, mut to) in [(node.try_clone().unwrap(), server.try_clone().unwrap()), (server, node)] {
                let (silent, mut buffer) = (silent.clone(), [0; 8192]);
                std::thread::spawn(move || {
                    while let Ok(count @ 1..) = from.read(&mut buffer)
                        && (silent.load(Ordering::SeqCst) || to.write_all(&buffer[..count]).is_ok())
                    {
                    }
                    to.shutdown(std::net::Shutdown::Both).ok();
                });
            }
        }
    });
    url
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_node_that_is_cut_off_refuses_to_read() {
    let (database, silent) = (new_database().unwrap(), Arc::new(AtomicBool::new(false)));
    let near = Server::on(Some(&database), &[]).staffed();
    let far = Server::on(Some(&relay(&database, silent.clone())), &[]);
    near.add([source("report", "The zircon margin fell.", &["everyone"])]);
    assert!(far.sees(ANA, "report"));

    silent.store(true, Ordering::SeqCst);
    near.revoke(&["report"]);
    assert_eq!(far.status("GET", &format!("/v1/sources/report?{ANA}"), Value::Null), 503);
    assert_eq!(far.status("GET", "/healthz", Value::Null), 503);
    silent.store(false, Ordering::SeqCst);
    assert!(!far.sees(ANA, "report"));
}
