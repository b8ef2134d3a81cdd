//! A server that is given too much: large input, many requests, and clients that stall.

use std::io::{ErrorKind, Read, Write};
use std::net::TcpStream;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::harness::*;

const MIB: usize = 1 << 20;
/// Only so that a server that never ends a connection fails the test, and does not hang it.
const GIVE_UP: Duration = Duration::from_secs(150);

fn connect(server: &Server) -> TcpStream {
    let stream = TcpStream::connect(server.url.trim_start_matches("http://")).unwrap();
    stream.set_read_timeout(Some(GIVE_UP)).unwrap();
    stream.set_write_timeout(Some(GIVE_UP)).unwrap();
    stream
}

/// A connection on which the head of a request has been sent.
fn begin(server: &Server, head: &str) -> TcpStream {
    let mut stream = connect(server);
    write!(stream, "{head}\r\nHost: test\r\nAuthorization: Bearer {ROOT_KEY}\r\n\r\n").unwrap();
    stream
}

/// All that arrives until the server ends the connection, in lower case.
fn until_ended(mut stream: TcpStream) -> String {
    let mut answer = Vec::new();
    if let Err(error) = stream.read_to_end(&mut answer) {
        assert_eq!(error.kind(), ErrorKind::ConnectionReset);
    }
    String::from_utf8_lossy(&answer).to_lowercase()
}

pub fn exchange(server: &Server, head: &str) -> String {
    until_ended(begin(server, &format!("{head}\r\nConnection: close")))
}

#[test]
fn input_past_a_limit_is_refused_before_it_is_read() {
    let server = Server::organization();
    let answer = exchange(&server, "POST /v1/sources HTTP/1.1\r\nContent-Length: 9000000000");
    assert!(answer.starts_with("http/1.1 413") && answer.contains("64 mib"), "{answer}");
    let nested = (0..200).fold(json!(1), |inner, _| json!([inner]));
    assert_eq!(
        server.status("POST", &format!("/v1/entities?{ANA}"), json!({ "entities": [{ "fields": { "a": nested } }] })),
        422
    );
    assert_eq!(server.status("POST", &format!("/v1/recall?{ANA}"), json!({ "query": "a ".repeat(100_000) })), 413);
}

#[test]
fn a_body_of_unstated_length_is_cut_off_at_the_limit() {
    let server = Server::new();
    let mut stream = begin(&server, "POST /v1/sources HTTP/1.1\r\nTransfer-Encoding: chunked");
    let chunk = format!("{MIB:x}\r\n{}\r\n", " ".repeat(MIB));
    (0..65).for_each(|_| stream.write_all(chunk.as_bytes()).unwrap());
    assert!(until_ended(stream).starts_with("http/1.1 413"));
}

#[test]
fn one_past_each_stated_limit_is_refused_by_name_and_stores_nothing() {
    let server = Server::organization();
    let (long, many) = (|bytes| "a".repeat(bytes), |count, item: &str| json!(vec![item; count]));
    let memo = |fields| ("/v1/sources", json!({ "sources": [with(source("memo", "Words.", &["everyone"]), fields)] }));
    let person = |fields| ("/v1/principals", json!({ "principals": [with(json!({ "id": "user:new" }), fields)] }));
    let crowded = format!("/v1/recall?{ANA}{}", "&room=user:bo".repeat(2_001));
    let cases = [
        ("sources", 10_000, ("/v1/sources", json!({ "sources": vec![source("m", "Words.", &["everyone"]); 10_001] }))),
        ("text", 16 * MIB, memo(json!({ "text": long(16 * MIB + 1) }))),
        ("id", 2_048, memo(json!({ "id": long(2_049) }))),
        ("collection", 2_048, memo(json!({ "collection": long(2_049) }))),
        ("thread", 2_048, memo(json!({ "thread": long(2_049) }))),
        ("title", 8_192, memo(json!({ "title": long(8_193) }))),
        ("url", 8_192, memo(json!({ "url": long(8_193) }))),
        ("readers", 100_000, memo(json!({ "readers": many(100_001, "user:bo") }))),
        ("derived_from", 100_000, memo(json!({ "derived_from": { "sources": many(100_001, "m") } }))),
        ("sources", 100_000, ("/v1/revocations", json!({ "sources": many(100_001, "m") }))),
        (
            "principals",
            100_000,
            ("/v1/principals", json!({ "principals": vec![json!({ "id": "user:new" }); 100_001] })),
        ),
        ("id", 512, person(json!({ "id": format!("user:{}", long(508)) }))),
        ("name", 512, person(json!({ "name": long(513) }))),
        ("aliases", 512, person(json!({ "aliases": [long(513)] }))),
        ("aliases", 1_000, person(json!({ "aliases": many(1_001, "new") }))),
        ("room", 2_000, (&crowded, json!({ "query": "words" }))),
    ];
    let head = server.get("/v1/audit/chain")["hash"].take();
    for (field, limit, (route, body)) in cases {
        let (status, problem) = server.send("POST", route, body);
        let is_named =
            mentions(&problem["detail"], field) && mentions(&problem["detail"], &format!("limit is {limit}"));
        assert!(status == 413 && is_named, "{field}: {status} {:.300}", problem.to_string());
    }
    assert_eq!(server.status("GET", &format!("/v1/sources?limit=10001&{ANA}"), Value::Null), 422);
    assert_eq!(server.get("/v1/audit/chain")["hash"], head);
}

#[test]
fn uploads_past_the_cap_on_memory_are_turned_away_and_a_revocation_is_not() {
    let server = Server::organization();
    server.add([source("report", "The margin fell.", &["everyone"])]);
    // Each lacks its last byte, so the server holds all the rest. Nine are more than 512 MiB.
    let (body, head) = (vec![b' '; 60 * MIB], format!("POST /v1/sources HTTP/1.1\r\nContent-Length: {}", 60 * MIB + 1));
    let upload = || {
        let mut stream = begin(&server, &format!("{head}\r\nConnection: close"));
        stream.write_all(&body).ok();
        stream
    };
    let finish = |mut stream: TcpStream| {
        stream.write_all(b"x").ok();
        until_ended(stream)
    };
    let mut uploads: Vec<TcpStream> = (0..9).map(|_| upload()).collect();
    server.revoke(&["report"]);
    assert!(!server.sees(ANA, "report"));
    let refusal = until_ended(uploads.pop().unwrap());
    assert!(refusal.starts_with("http/1.1 503") && refusal.contains("retry-after"), "{refusal}");

    for mut stream in uploads {
        stream.shutdown(std::net::Shutdown::Write).unwrap();
        stream.read_to_end(&mut Vec::new()).ok();
    }
    assert!(finish(upload()).starts_with("http/1.1 422"), "there is room again, so it is read");
}

#[test]
#[ignore = "waits a minute"]
fn a_client_that_stalls_is_hung_up_on() {
    let server = Server::organization();
    let (silent, mut in_head) = (connect(&server), connect(&server));
    in_head.write_all(b"GET /healthz HTTP/1.1\r\nHo").unwrap();
    let mut in_body = begin(&server, "POST /v1/revocations HTTP/1.1\r\nContent-Length: 9");
    in_body.write_all(b"{").unwrap();
    let idle = begin(&server, "GET /healthz HTTP/1.1");

    // It asks for more than the sockets hold, and reads none of it. Sending fails once the server has given up.
    #[cfg(target_os = "linux")]
    {
        let (mut deaf, request) = (connect(&server), b"GET /openapi.json HTTP/1.1\r\nHost: test\r\n\r\n".repeat(1_000));
        let ended = (0..10_000).find_map(|_| deaf.write_all(&request).err()).unwrap();
        assert!(
            matches!(ended.kind(), ErrorKind::ConnectionReset | ErrorKind::BrokenPipe | ErrorKind::TimedOut),
            "{ended}"
        );
    }
    assert_eq!([until_ended(silent), until_ended(in_head)], ["", ""]);
    assert!(until_ended(in_body).starts_with("http/1.1 408"));
    assert!(until_ended(idle).starts_with("http/1.1 200"));
    server.get("/healthz");
}

#[test]
fn a_key_over_its_rate_is_told_to_wait_but_can_still_revoke() {
    let server = Server::with_environment(&[("STEMMA_RATE_LIMIT", "2")]).staffed();
    server.add([source("report", "The margin fell.", &["everyone"])]);
    let ana = server.key("user:ana", &["read"]);
    let refusal =
        (0..100).map(|_| exchange(&server, "GET /v1/whoami HTTP/1.1")).find(|it| it.starts_with("http/1.1 429"));
    assert!(refusal.unwrap().contains("retry-after: 1"));
    server.revoke(&["report"]);
    assert!(!ana.sees("", "report"), "another key has its own allowance");
}

#[test]
fn a_revocation_gets_through_a_saturated_server() {
    let server = Server::organization();
    server.add((0..300).map(|n| source(&format!("m{n}"), &format!("Parcel {n} arrived late."), &["everyone"])));
    let (ana, busy) = (server.key("user:ana", &["read"]), AtomicBool::new(true));
    // Clients that never finish a request must hold nothing that others need.
    let stalled = (0..100).map(|_| connect(&server));
    let head = format!("POST /v1/recall HTTP/1.1\r\nAuthorization: Bearer {}\r\nContent-Length: 9\r\n\r\n{{", ana.key);
    let _stalled: Vec<_> = stalled.inspect(|stream| { stream }.write_all(head.as_bytes()).unwrap()).collect();
    std::thread::scope(|scope| {
        for _ in 0..100 {
            scope.spawn(|| {
                while busy.load(Ordering::Relaxed) {
                    assert!(matches!(ana.status("POST", "/v1/recall", json!({ "query": "parcel" })), 200 | 503));
                }
            });
        }
        let in_flight = || {
            let metrics = server.get("/metrics");
            let line =
                metrics.as_str().unwrap().lines().find_map(|line| line.strip_prefix("stemma_requests_in_flight "));
            line.unwrap().parse::<u32>().unwrap()
        };
        let saturated = (0..2_000).any(|_| in_flight() > 100 + 64);
        let revoked = server.try_send("POST", "/v1/revocations", &json!({ "sources": ["m7"] }));
        busy.store(false, Ordering::Relaxed);
        assert!(saturated && revoked.unwrap().0 == 200);
    });
    assert!(!ana.sees("", "m7"));
}
