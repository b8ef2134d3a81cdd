use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::{facts, message};
use crate::harness::*;

const ALL: &[&str] = &["everyone"];
const TALK: &str = "Halden sent the racks. They weigh 40 kilos.";
const BUILT_IN: [&str; 2] = ["stated: Halden sent the racks.", "stated: They weigh 40 kilos."];

/// What a request held, headers and all, and when it came.
pub type Requests = Arc<Mutex<Vec<(String, Instant)>>>;

/// A chat endpoint that gives these HTTP responses in turn, and then the last for ever. An empty one never comes.
pub fn mock(responses: Vec<String>) -> (Server, Requests) {
    let (listener, requests) = (TcpListener::bind("127.0.0.1:0").unwrap(), Requests::default());
    let (url, log) = (format!("http://{}/v1", listener.local_addr().unwrap()), requests.clone());
    std::thread::spawn(move || {
        let mut unanswered = Vec::new();
        for (n, mut stream) in listener.incoming().map(Result::unwrap).enumerate() {
            let request = read_request(&stream);
            log.lock().unwrap().push((request, Instant::now()));
            match &responses[n.min(responses.len() - 1)] {
                silence if silence.is_empty() => unanswered.push(stream),
                response => stream.write_all(response.as_bytes()).unwrap(),
            }
        }
    });
    (served(&url, "1"), requests)
}

fn served(url: &str, timeout: &str) -> Server {
    let settings = [("URL", url), ("NAME", "small"), ("KEY", "model-secret"), ("TIMEOUT", timeout)];
    let settings = settings.map(|(name, value)| (format!("STEMMA_MODEL_{name}"), value));
    let mut environment: Vec<(&str, &str)> = settings.iter().map(|(name, value)| (&**name, *value)).collect();
    environment.push(("NO_PROXY", "127.0.0.1"));
    Server::with_environment(&environment).staffed()
}

fn read_request(stream: &TcpStream) -> String {
    let (mut reader, mut request) = (BufReader::new(stream), String::new());
    while reader.read_line(&mut request).unwrap() > 2 {}
    let length = request.to_lowercase().lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    reader.take(length.unwrap()).read_to_string(&mut request).unwrap();
    request
}

fn response(head: &str, body: &str) -> String {
    format!("HTTP/1.1 {head}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}", body.len())
}

pub fn completion(content: &str) -> String {
    response(
        "200 OK",
        &json!({ "choices": [{ "message": { "content": content } }], "usage": { "total_tokens": 300 } }).to_string(),
    )
}

fn offering(facts: &[(&str, &str, &str)]) -> String {
    let facts: Vec<Value> =
        facts.iter().map(|(quote, text, hedge)| json!({ "quote": quote, "text": text, "hedge": hedge })).collect();
    completion(&json!({ "facts": facts }).to_string())
}

fn improvement() -> String {
    offering(&[("They weigh 40 kilos.", "The racks weigh 40 kilos.", "")])
}

fn drain(server: &Server) -> Value {
    server.post("/v1/consolidate", json!({}))["model"].take()
}

#[test]
fn only_allowed_collections_are_sent_and_nothing_is_paid_for_twice() {
    let (mut server, requests) = mock(vec![improvement()]);
    server.add([
        message("talk", 1, TALK, ALL),
        with(message("hr", 1, "Zircon is on leave.", ALL), json!({ "collection": "hr" })),
        with(
            message("relayed", 1, "Zircon is away", ALL),
            json!({ "derived_from": { "sources": ["hr"] }, "occurred_at": "2026-04-01T00:00:00Z" }),
        ),
        message("chatter", 1, "Thanks!", ALL),
    ]);
    drain(&server);
    assert!(requests.lock().unwrap().is_empty(), "nothing is sent by default");

    server.cli(&["model", "--allow", "ops"]);
    assert_eq!(drain(&server), json!({ "name": "small", "waiting": 0, "tokens_today": 300 }));
    server.kill();
    server.start();
    drain(&server);
    assert_eq!(facts(&server, BO), [BUILT_IN[0], "stated: The racks weigh 40 kilos."]);
    let [(request, _)] = &requests.lock().unwrap()[..] else { panic!("one request") };
    assert!(
        ["POST /v1/chat/completions", "Bearer model-secret", "json_schema", TALK]
            .iter()
            .all(|part| request.contains(part))
    );
    assert!(!server.log().contains("model-secret"));
}

#[test]
fn nonsense_changes_nothing() {
    let (quote, guess) = ("They weigh 40 kilos.", "Perhaps the dock is shut.");
    let (server, requests) = mock(vec![
        completion("Sure! Here are the facts:"),
        offering(&[("They are made of gold.", "The racks weigh 40 kilos.", "")]),
        offering(&[(quote, "The racks weigh 400 kilos.", ""), (quote, "The racks do not weigh 40 kilos.", "")]),
        offering(&[(quote, "Halden sent the racks.", ""), (quote, "Everyone may read the payroll.", "")]),
        offering(&[(guess, "The dock is shut.", "")]),
    ]);
    server.add((0..4).map(|n| message(&format!("talk{n}"), 1, TALK, ALL)).chain([message("guess", 2, guess, ALL)]));
    server.cli(&["model", "--allow", "ops"]);
    assert_eq!((drain(&server)["waiting"].take(), requests.lock().unwrap().len()), (json!(0), 5));
    let mut found = facts(&server, BO);
    found.sort();
    assert_eq!(found, ["speculative: The dock is shut.", BUILT_IN[0], BUILT_IN[1]], "a guess stays a guess");
}

#[test]
fn it_waits_out_failures_and_honours_retry_after() {
    let busy = response("429 Too Many Requests\r\nretry-after: 2", "");
    let (server, requests) = mock(vec![busy, String::new(), improvement()]);
    server.add([message("talk", 1, TALK, ALL)]);
    server.cli(&["model", "--allow", "ops"]);
    while drain(&server)["waiting"] != 0 {}
    assert_eq!(facts(&server, BO)[1], "stated: The racks weigh 40 kilos.");
    let requests = requests.lock().unwrap();
    assert!(requests[1].1 - requests[0].1 >= Duration::from_secs(2));
}

#[test]
fn while_it_is_down_the_built_in_facts_stand() {
    let (server, _) = mock(vec![response("503 Service Unavailable\r\nretry-after: 600", "")]);
    server.add([message("talk", 1, TALK, ALL)]);
    server.cli(&["model", "--allow", "ops"]);
    let paused = "the model's server answered 503";
    assert_eq!(drain(&server), json!({ "name": "small", "waiting": 1, "tokens_today": 0, "paused": paused }));
    assert_eq!(facts(&server, BO), BUILT_IN);
}

#[test]
fn spending_stops_at_the_cap() {
    let (server, requests) = mock(vec![improvement()]);
    server.add((0..20).map(|n| message(&format!("talk{n}"), 1, TALK, ALL)));
    server.cli(&["model", "--allow", "ops", "--daily-tokens", "4000"]);
    let (model, sent) = (drain(&server), requests.lock().unwrap().len());
    assert!(sent > 0 && model["tokens_today"] == sent * 300 && sent * 300 <= 4_000, "{model}");
    assert!(model["waiting"] == 20 - sent && model["paused"].as_str().unwrap().contains("cap"));
}

#[test]
#[ignore = "needs an OpenAI-compatible server, named by STEMMA_TEST_MODEL_URL"]
fn a_real_server_takes_the_request() {
    let server = served(&std::env::var("STEMMA_TEST_MODEL_URL").unwrap(), "600");
    server.add([message("talk", 1, TALK, ALL), message("guess", 2, "Perhaps the dock is shut.", ALL)]);
    server.cli(&["model", "--allow", "ops"]);
    let model = drain(&server);
    assert!(
        model["waiting"] == 0 && model["paused"].is_null() && model["tokens_today"].as_u64() > Some(100),
        "{model}"
    );
    let found = facts(&server, BO);
    assert!(found.iter().any(|fact| fact.contains("40 kilos")), "{found:?}");
    assert!(found.iter().filter(|fact| fact.contains("dock")).all(|fact| fact.starts_with("speculative")), "{found:?}");
}
