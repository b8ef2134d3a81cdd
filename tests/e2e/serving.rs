//! Starting a server, and watching it.

use crate::harness::*;
use crate::overload::exchange;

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

/// Makes a certificate that is its own authority, and returns its path and its key's.
pub fn self_signed(folder: &std::path::Path, name: &str) -> [String; 2] {
    let [certificate, key] = ["cert.pem", "key.pem"].map(|file| folder.join(file).display().to_string());
    let request = format!(
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test \
         -addext subjectAltName={name} -addext basicConstraints=CA:FALSE"
    );
    let mut openssl = std::process::Command::new("openssl");
    openssl.args(request.split(' ')).args(["-out", &certificate, "-keyout", &key]);
    assert!(openssl.output().unwrap().status.success());
    [certificate, key]
}

#[test]
#[ignore = "needs openssl"]
fn a_server_with_a_certificate_speaks_tls() {
    let home = tempfile::tempdir().unwrap();
    let [certificate, key] = self_signed(home.path(), "IP:127.0.0.1");
    let server = Server::with_environment(&[("STEMMA_TLS_CERT", &certificate), ("STEMMA_TLS_KEY", &key)]);
    let log = server.log();
    let url = log.split_whitespace().find(|word| word.starts_with("https://")).unwrap();
    let listing = ["principals", "list", "--server", url, "--key", ROOT_KEY];
    assert!(command(home.path()).args(listing).env("SSL_CERT_FILE", &certificate).output().unwrap().status.success());
    assert!(cli_error(home.path(), &listing).contains("certificate"), "an unknown certificate is refused");
}

#[test]
fn the_debug_log_times_each_stage_of_a_request_and_of_a_job() {
    let server = Server::with_environment(&[("STEMMA_LOG", "debug")]).staffed();
    server.add([source("report", "The margin fell.", &["everyone"])]);
    server.settle();
    assert!(server.shows(ANA, "margin"));
    let log = server.log();
    let is_timed = |within: &str, stage: &str| {
        let ends = |line: &str| line.contains(&format!("{stage}: close")) || line.contains(&format!("{stage}{{"));
        log.lines().any(|line| line.contains(within) && line.contains("time.busy") && ends(line))
    };
    for stage in ["admit", "read", "search", "by_words", "rank", "receipt"] {
        assert!(is_timed("/v1/recall", stage), "{stage}: {log}");
    }
    assert!(
        is_timed("/v1/sources", "plan") && is_timed("/v1/sources", "sync") && is_timed("", "extract_facts"),
        "{log}"
    );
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
