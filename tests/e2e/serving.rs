//! Starting a server, and what it does under load.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::harness::*;

#[test]
fn the_first_start_makes_a_root_key_and_says_where() {
    let home = tempfile::tempdir().unwrap();
    let mut serving = command(home.path());
    let mut process =
        serving.args(["serve", "--listen", "127.0.0.1:0"]).stderr(std::process::Stdio::piped()).spawn().unwrap();
    let lines = std::io::BufRead::lines(std::io::BufReader::new(process.stderr.as_mut().unwrap()));
    let mut said = String::new();
    let last = lines.map(Result::unwrap).inspect(|line| said += line).find(|line| line.contains("serving")).unwrap();
    let key = std::fs::read_to_string(home.path().join("root.key")).unwrap();
    assert!(said.contains("root.key") && !said.contains(key.trim()));

    let url = last.rsplit(' ').next().unwrap();
    assert!(
        cli(home.path(), &["principals", "set", "user:ana", "--server", url, "--key", key.trim()]).contains("user:ana")
    );
    assert!(cli_error(home.path(), &["serve", "--listen", "127.0.0.1:0"]).contains("another process"));
    process.kill().unwrap();
    process.wait().unwrap();
}

#[test]
fn serving_beyond_loopback_needs_tls_or_a_proxy() {
    let home = tempfile::tempdir().unwrap();
    assert!(cli_error(home.path(), &["serve", "--listen", "0.0.0.0:0"]).contains("--behind-proxy"));
}

#[test]
#[ignore = "needs openssl"]
fn a_server_with_a_certificate_speaks_tls() {
    let home = tempfile::tempdir().unwrap();
    let [certificate, key] = ["cert.pem", "key.pem"].map(|name| home.path().join(name).display().to_string());
    let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test \
                   -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    let mut openssl = std::process::Command::new("openssl");
    assert!(
        openssl
            .args(request.split(' '))
            .args(["-out", &certificate, "-keyout", &key])
            .output()
            .unwrap()
            .status
            .success()
    );

    let server = Server::with_environment(&[("STEMMA_TLS_CERT", &certificate), ("STEMMA_TLS_KEY", &key)]);
    let log = server.log();
    let url = log.split_whitespace().find(|word| word.starts_with("https://")).unwrap();
    let listing = ["principals", "list", "--server", url, "--key", ROOT_KEY];
    assert!(command(home.path()).args(listing).env("SSL_CERT_FILE", &certificate).output().unwrap().status.success());
    assert!(cli_error(home.path(), &listing).contains("certificate"), "an unknown certificate is refused");
}

/// Sends raw bytes, and returns the answer's head and body.
fn exchange(server: &Server, head: &str) -> String {
    let mut stream = TcpStream::connect(server.url.trim_start_matches("http://")).unwrap();
    write!(stream, "{head}\r\nHost: test\r\nConnection: close\r\nAuthorization: Bearer {ROOT_KEY}\r\n\r\n").unwrap();
    let mut answer = String::new();
    stream.read_to_string(&mut answer).unwrap();
    answer.to_lowercase()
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
    let stalled = (0..100).map(|_| TcpStream::connect(server.url.trim_start_matches("http://")).unwrap());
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

#[test]
fn metrics_and_logs_name_routes_and_hold_no_content() {
    let server = Server::with_environment(&[("STEMMA_LOG", "debug")]).staffed();
    server.add([source("zircon-report", "The zircon margin fell.", &["everyone"])]);
    assert!(server.sees(ANA, "zircon-report") && server.shows(ANA, "zircon"));
    let metrics = server.get("/metrics");
    let counted = r#"stemma_request_duration_seconds_count{method="GET",route="/v1/sources/{id}",status="200"} 1"#;
    assert!(metrics.as_str().unwrap().contains(counted) && !mentions(&metrics, "zircon"), "{metrics}");
    assert!(
        server.log().contains("/v1/recall") && !server.log().contains("zircon") && !server.log().contains(ROOT_KEY)
    );
    assert_eq!(server.key("user:ana", &["read"]).status("GET", "/metrics", Value::Null), 403);
    let traced = "GET /healthz HTTP/1.1\r\ntraceparent: 00-000000000000000000000000000000ab-00000000000000cd-01";
    assert!(exchange(&server, traced).contains("x-request-id: 000000000000000000000000000000ab"));
}
