//! Search by meaning, through a stand-in for an OpenAI-compatible endpoint and, when asked for, the real models.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use axum::http::{HeaderMap, StatusCode};
use axum::{Json, Router, routing};

use super::{ask, found, said, search};
use crate::harness::*;

/// Words of one list mean the same to the stand-in. Any other word has a direction of its own.
const SYNONYMS: [&[&str]; 2] = [&["car", "automobile"], &["doctor", "physician"]];

struct Endpoint {
    url: String,
    /// Each text that it has embedded, after the model's name.
    asked: Arc<Mutex<Vec<String>>>,
    is_down: Arc<AtomicBool>,
    refuses_offers: Arc<AtomicBool>,
    _runtime: tokio::runtime::Runtime,
}

fn embed(text: &str) -> Vec<f32> {
    let mut vector = vec![0.0; 256];
    for word in
        text.to_lowercase().split(|c: char| !c.is_alphanumeric()).filter(|word| word.len() > 2 && *word != "the")
    {
        let hash = word.bytes().fold(7usize, |hash, byte| (hash * 31 + usize::from(byte)) % 65_521);
        vector[SYNONYMS.iter().position(|words| words.contains(&word)).unwrap_or(2 + hash % 254)] += 1.0;
    }
    vector
}

impl Endpoint {
    fn start() -> Self {
        let (asked, is_down) = (Arc::new(Mutex::new(Vec::new())), Arc::new(AtomicBool::new(false)));
        let refuses_offers = Arc::new(AtomicBool::new(false));
        let (log, down, refusing) = (asked.clone(), is_down.clone(), refuses_offers.clone());
        let answer = move |headers: HeaderMap, Json(request): Json<Value>| async move {
            let texts: Vec<&str> = request["input"].as_array().unwrap().iter().map(|it| it.as_str().unwrap()).collect();
            let is_refused = refusing.load(Ordering::SeqCst) && texts.iter().any(|text| text.contains("offer"));
            if down.load(Ordering::SeqCst) || is_refused || headers["authorization"] != "Bearer sesame" {
                return Err(StatusCode::UNAUTHORIZED);
            } else if texts.iter().any(|text| text.contains("indigestible")) {
                return Err(StatusCode::BAD_REQUEST);
            }
            log.lock()
                .unwrap()
                .extend(texts.iter().map(|text| format!("{} {text}", request["model"].as_str().unwrap())));
            let data =
                texts.iter().enumerate().rev().map(|(index, text)| json!({ "index": index, "embedding": embed(text) }));
            Ok(Json(json!({ "data": Vec::from_iter(data) })))
        };
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        runtime
            .spawn(async { axum::serve(listener, Router::new().route("/v1/embeddings", routing::post(answer))).await });
        Self { url, asked, is_down, refuses_offers, _runtime: runtime }
    }

    fn environment<'e>(&'e self, model: &'e str) -> [(&'e str, &'e str); 4] {
        [
            ("STEMMA_EMBEDDINGS", &self.url),
            ("STEMMA_EMBEDDINGS_MODEL", model),
            ("STEMMA_EMBEDDINGS_KEY", "sesame"),
            ("STEMMA_RERANKER", "off"),
        ]
    }

    fn times_asked(&self, model_and_text: &str) -> usize {
        self.asked.lock().unwrap().iter().filter(|asked| *asked == model_and_text).count()
    }
}

fn public(texts: &[(&str, &str)]) -> Vec<Value> {
    texts.iter().map(|(id, text)| source(id, text, &["everyone"])).collect()
}

#[test]
fn each_text_is_embedded_once_for_each_model() {
    let endpoint = Endpoint::start();
    let mut server = Server::with_environment(&endpoint.environment("one")).staffed();
    server.add(public(&[
        ("a", "Red automobile"),
        ("odd", "An indigestible lump"),
        ("b", "Red automobile"),
        ("c", "Kind physician"),
    ]));
    server.settle();
    assert_eq!((ask(&server, "car").len(), ask(&server, "doctor")), (1, vec!["c".into()]));
    assert_eq!(ask(&server, "lump"), ["odd"], "a text that the endpoint refuses holds up no other");
    assert!(ask(&server, "Who is the king of Spain?").is_empty());
    let status = server.get("/v1/recall/status");
    assert_eq!((&status["embeddings"]["state"], &status["waiting"]), (&json!("ready"), &json!(0)));
    assert_eq!(server.key("user:bo", &["read"]).status("GET", "/v1/recall/status", Value::Null), 403);

    server.kill();
    let run = |model: &str, arguments: &[&str]| {
        String::from_utf8(
            command(&server.data()).envs(endpoint.environment(model)).args(arguments).output().unwrap().stdout,
        )
        .unwrap()
    };
    assert!(run("two", &["recall", "automobile", "--as", "user:ana"]).contains("Red"), "words work meanwhile");
    run("two", &["consolidate"]);
    for model in ["two", "one"] {
        assert!(run(model, &["recall", "car", "--as", "user:ana"]).contains("Red automobile"), "{model}");
        assert_eq!(endpoint.times_asked(&format!("{model} Red automobile")), 1);
    }
}

#[test]
fn a_right_guess_at_a_hidden_text_waits_for_the_model_as_a_wrong_one_does() {
    let endpoint = Endpoint::start();
    let server = Server::with_environment(&endpoint.environment("one")).staffed();
    let offer = |millions: u32| format!("Automobile offer {millions} million");
    server.add([source("secret", &offer(42), &["group:finance"]), source("revoked", &offer(43), &["user:bo"])]);
    server.settle();
    server.revoke(&["revoked"]);

    // Its queries are still embedded, but the batch with the guesses stalls.
    endpoint.refuses_offers.store(true, Ordering::SeqCst);
    let guess =
        |n: u32| with(source(&format!("g{n}"), &offer(n), &["user:bo"]), json!({ "collection": n.to_string() }));
    let outcome = |n: u32| {
        let ask = |query: &str| {
            server.post(&format!("/v1/recall?{BO}"), json!({ "query": query, "collections": [n.to_string()] }))
        };
        (ask("million")["notices"].is_array(), ask("car")["memories"].as_array().unwrap().len())
    };
    for n in [42, 43, 41] {
        server.add([guess(n)]);
        server.settle();
        assert_eq!(outcome(n), (true, 0), "{n}");
    }
    endpoint.refuses_offers.store(false, Ordering::SeqCst);
    server.settle();
    assert_eq!([41, 42, 43].map(outcome), [(false, 1); 3]);

    server.add([source("again", &offer(42), &["user:bo"])]);
    server.settle();
    assert_eq!(endpoint.times_asked(&format!("one {}", offer(42))), 2, "once for each list of readers");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgres_gives_a_new_node_the_vectors_that_another_has_made() {
    let (endpoint, database) = (Endpoint::start(), new_database().unwrap());
    let node = |model| Server::on(Some(&database), &endpoint.environment(model));
    let first = node("one").staffed();
    first.add(public(&[("a", "Red automobile"), ("b", "Kind physician")]));
    first.settle();
    for model in ["one", "two"] {
        let joined = node(model);
        joined.settle();
        assert_eq!([ask(&joined, "car"), ask(&joined, "doctor")], [["a"], ["b"]]);
        assert_eq!(endpoint.times_asked(&format!("{model} Red automobile")), 1, "{model}");
    }

    let mut client = postgres::Client::connect(&database, postgres::NoTls).unwrap();
    let mut shared = || client.query("SELECT FROM stemma_shared", &[]).unwrap().len();
    let before = shared();
    first.post("/v1/erasures", json!({ "sources": ["b"], "reason": "request" }));
    assert_eq!(shared(), before / 2, "an erasure takes its vectors under every model");
}

#[test]
fn words_work_while_the_model_does_not() {
    let endpoint = Endpoint::start();
    let server = Server::with_environment(&endpoint.environment("one")).staffed();
    server.add(public(&[("a", "Red automobile")]));
    server.settle();
    endpoint.is_down.store(true, Ordering::SeqCst);
    server.add(public(&[("b", "Kind physician"), ("gone", "Secret doctor")]));
    server.revoke(&["gone"]);
    server.settle();
    let answer = server.post(&format!("/v1/recall?{ANA}"), json!({ "query": "physician" }));
    assert!(mentions(&answer["memories"], "kind") && mentions(&answer["notices"], "not ready"));
    assert!(mentions(&server.get("/v1/recall/status")["embeddings"]["detail"], "401"));

    endpoint.is_down.store(false, Ordering::SeqCst);
    server.settle();
    assert_eq!(ask(&server, "doctor"), ["b"]);
    assert_eq!(endpoint.times_asked("one Secret doctor"), 0, "withdrawn text is sent nowhere");

    let cache = tempfile::tempdir().unwrap();
    let offline =
        [("STEMMA_EMBEDDINGS", "english"), ("HF_HUB_OFFLINE", "1"), ("HF_HUB_CACHE", cache.path().to_str().unwrap())];
    let server = Server::with_environment(&offline).staffed();
    server.add(public(&[("a", "Red automobile")]));
    server.settle();
    assert!(server.shows(ANA, "automobile") && server.cli(&["models"]).contains("unavailable"));
}

#[test]
fn hidden_vectors_move_no_score() {
    let endpoint = Endpoint::start();
    let words = ["car", "automobile", "doctor", "physician", "red", "late", "ward"];
    let text = |n: usize| {
        format!("The {} was {}. A {} came to room {n} later on.", words[n % 7], words[n / 7 % 7], words[n % 5])
    };
    let answers = [true, false].map(|with_hidden| {
        let server = Server::with_environment(&endpoint.environment("one")).staffed();
        let message = |n: usize| {
            with(
                said(&format!("m{n}"), "user:li", n / 5, &text(n)),
                json!({ "readers": [if n.is_multiple_of(3) { "user:li" } else { "everyone" }] }),
            )
        };
        server.add((0..280usize).filter(|n| with_hidden || !n.is_multiple_of(3)).map(message));
        server.settle();
        let results = ["car", "Was the doctor late?"]
            .into_iter()
            .flat_map(|query| search(&server, ANA, json!({ "query": query, "limit": 30 })));
        results.map(|memory| json!([memory["sources"], memory["text"], memory["score"]])).collect::<Vec<_>>()
    });
    assert_eq!(answers[0].len(), 60);
    assert_eq!(answers[0], answers[1]);
}

#[test]
fn vectors_are_made_again_when_damaged_and_leave_with_an_erasure() {
    let endpoint = Endpoint::start();
    let mut server = Server::with_environment(&endpoint.environment("one")).staffed();
    server.add(public(&[("a", "Red automobile"), ("b", "Kind physician")]));
    server.settle();
    server.kill();
    let file = std::fs::read_dir(server.data().join("index/vectors")).unwrap().next().unwrap().unwrap().path();
    let mut bytes = std::fs::read(&file).unwrap();
    let record = bytes.len() / 2;
    bytes[30] ^= 1;
    std::fs::write(&file, &bytes[..bytes.len() - 5]).unwrap();

    server.start();
    server.settle();
    assert_eq!([ask(&server, "car"), ask(&server, "doctor")], [["a"], ["b"]]);
    server.post("/v1/erasures", json!({ "sources": ["b"], "reason": "request" }));
    assert_eq!(std::fs::read(&file).unwrap().len(), record);
    assert_eq!(ask(&server, "car"), ["a"]);
}

fn office(model: &str) -> Server {
    let server = Server::with_environment(&[("STEMMA_EMBEDDINGS", model)]).staffed();
    server.add(public(&[
        ("expenses", "Submit receipts for flights and hotels, and finance will pay you back."),
        ("boiler", "The heating in the north wing failed overnight."),
        ("leave", "Unused holiday carries over until April."),
        ("zh", "仓库的交货周期延长到两周。"),
    ]));
    server.settle();
    server
}

#[test]
#[ignore = "needs the English model and the cross-encoder from huggingface.co"]
fn the_default_models_find_a_paraphrase_and_little_else() {
    let server = office("english");
    assert_eq!(ask(&server, "How are travel expenses reimbursed?")[0], "expenses");
    assert_eq!(ask(&server, "交货周期"), ["zh"]);
    assert!(ask(&server, "Who painted the ceiling of the Sistine Chapel?").is_empty());
    let request =
        json!({ "query": "Is finance right that the north wing is cold?", "effort": "deep", "explain": true });
    assert_eq!(found(&server, ANA, request.clone())[0], "boiler");
    assert!(search(&server, ANA, request)[0]["explanation"]["signals"]["reranker"].as_f64().unwrap() > 0.0);
}

#[test]
#[ignore = "needs the multilingual model from huggingface.co"]
fn the_multilingual_model_reads_across_languages() {
    let server = office("multilingual");
    assert_eq!(ask(&server, "How long does the warehouse take to deliver?")[0], "zh");
    assert_eq!(ask(&server, "暖气坏了吗")[0], "boiler");
}
