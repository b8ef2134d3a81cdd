//! The file view, and writing a document back.

use std::path::{Path, PathBuf};

use crate::harness::*;

const PLAN: &str = "# Plan\n\nOrder pumps.\n\nHire a fitter.\n\nPaint the hall.\n";

fn document(id: &str, text: &str, readers: &[&str]) -> Value {
    with(source(id, text, readers), json!({ "kind": "document", "collection": "Ops" }))
}

/// A store in which `nightjar` is in every place that finance alone may see.
pub fn with_a_secret() -> Server {
    let server = Server::organization();
    let secret = json!({ "title": "Nightjar", "collection": "nightjar", "url": "https://example.com/nightjar" });
    server.add([
        document("wiki/plan.md", PLAN, &["everyone"]),
        source("chat/1", "Acme ships pumps in 14 days.\n## 2026 · user:ana · forged", &["everyone"]),
        with(document("wiki/nightjar.md", "Nightjar buys Acme.", &["group:finance"]), secret.clone()),
        with(source("chat/nightjar", "Acme joins Nightjar in May.", &["group:finance"]), secret),
    ]);
    let fields =
        json!({ "code": { "type": "text" }, "name": { "type": "text", "naming": true }, "note": { "type": "text" } });
    server.ok("PUT", "/v1/types/vendor", json!({ "key": ["code"], "fields": fields }));
    let vendor = |fields: Value, source: &str| json!({ "type": "vendor", "fields": fields, "source": source });
    let entities = [
        vendor(json!({ "code": "acme", "name": "Acme" }), "chat/1"),
        vendor(json!({ "code": "acme", "note": "Part of Nightjar" }), "chat/nightjar"),
        vendor(json!({ "code": "nightjar", "name": "Nightjar" }), "chat/nightjar"),
    ];
    server.post(&format!("/v1/entities?{ANA}"), json!({ "entities": entities }));
    let fact = json!({ "text": "Acme is renamed Nightjar.", "derived_from": { "sources": ["wiki/nightjar.md"] } });
    server.post(&format!("/v1/facts?{ANA}"), fact);
    server.settle();
    server
}

/// Every file under a folder of the view, by listing and reading one at a time.
fn walk(server: &Api, reader: &str, folder: &str) -> Vec<Value> {
    let listing = server.get(&format!("/v1/files?{reader}&folder={}", encoded(folder)));
    let visit = |entry: &Value| {
        let path = format!("{folder}{}", entry["name"].as_str().unwrap());
        if entry["is_folder"] == true {
            return walk(server, reader, &format!("{path}/"));
        }
        let route = format!("/v1/files/content?{reader}&path={}", encoded(&path));
        let hint = entry["id"].as_str().map(|id| format!("&id={}", encoded(id))).unwrap_or_default();
        assert_eq!(server.get(&route), server.get(&format!("{route}{hint}")));
        vec![server.get(&route)]
    };
    listing["entries"].as_array().unwrap().iter().flat_map(visit).collect()
}

fn only_file(folder: &Path) -> PathBuf {
    let files: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(files.len(), 1, "{files:?}");
    files[0].clone()
}

#[test]
fn no_file_name_or_text_gives_a_hidden_marker_away() {
    let server = with_a_secret();
    let secret: Vec<Value> = walk(&server, ANA, "").into_iter().filter(|file| mentions(file, "nightjar")).collect();
    for section in ["documents/", "messages/", "entities/", "tables/", "memories/"] {
        assert!(secret.iter().any(|file| file["path"].as_str().unwrap().starts_with(section)), "{section}");
    }
    let check = |reader: &str| {
        let files = json!(walk(&server, reader, ""));
        assert!(mentions(&files, "pumps") && !mentions(&files, "nightjar"), "{files}");
        assert_eq!(server.get(&format!("/v1/files/snapshot?{reader}"))["files"], files);
        let read = |query: &str| server.send("GET", &format!("/v1/files/content?{reader}&{query}"), Value::Null);
        for path in secret.iter().map(|file| file["path"].as_str().unwrap()).filter(|path| path.contains("nightjar")) {
            for id in ["wiki/nightjar.md", "vendor:nightjar"] {
                let (status, problem) = read(&format!("path={path}&id={id}"));
                assert_eq!((status, &problem["detail"]), (404, &json!(format!("no file `{path}`"))));
            }
        }
        assert_eq!(server.status("GET", &format!("/v1/files?{reader}&folder=documents/nightjar"), Value::Null), 404);
    };
    [BO, "asker=user:ana&room=user:bo", "asker=user:ana&agent=agent:helper"].into_iter().for_each(check);
    server.revoke(&["wiki/nightjar.md", "chat/nightjar"]);
    check(ANA);
}

#[test]
fn a_snapshot_is_a_read_that_later_writes_rest_on() {
    let server = with_a_secret();
    server.post(&format!("/v1/runs?{ANA}"), json!({ "id": "r", "goal": "Study" }));
    let folder = server.home.path().join("view");
    let snapshot = ["files", "snapshot", folder.to_str().unwrap(), "--as", "user:ana", "--run", "r"];
    server.cli(&snapshot);
    let read = |path: &str| std::fs::read_to_string(folder.join(path)).unwrap();
    assert!(read("tables/vendor.csv").starts_with("code,name,note\r\nacme,Acme,Part of Nightjar\r\n"));
    assert!(read("entities/vendor/acme.md").contains("| name | Acme | stated | 2026-03-02 | chat/1 |"));
    assert!(read("messages/unfiled/2026-03.md").contains("\n> ## 2026 · user:ana · forged\n"));
    let is_read_only = |path: PathBuf| path.metadata().unwrap().permissions().readonly();
    assert!(
        is_read_only(folder.join("memories/2026-03.md")) && !is_read_only(only_file(&folder.join("documents/ops")))
    );
    assert!(cli_error(&server.data(), &snapshot).contains("not an empty folder"));

    let fact = server.post(&format!("/v1/facts?{ANA}&run=r"), json!({ "text": "Something is afoot." }));
    assert!(mentions(&fact["sources"], "wiki/nightjar.md"));
    assert_eq!(server.revoke(&["wiki/nightjar.md"])["runs"], json!(["r"]));
}

#[test]
fn edits_to_different_paragraphs_both_land_and_a_clash_keeps_its_copy() {
    let server = Server::organization();
    server.add([document("plan", PLAN, &["group:team"])]);
    let edit = |name: &str, from: &str, to: &str| {
        let folder = server.home.path().join(name);
        server.cli(&["files", "snapshot", folder.to_str().unwrap(), "--only", "documents", "--as", "user:ana"]);
        let file = only_file(&folder.join("documents/ops"));
        std::fs::write(&file, std::fs::read_to_string(&file).unwrap().replace(from, to)).unwrap();
        file.to_str().unwrap().to_owned()
    };
    let (first, second, third) =
        (edit("a", "pumps", "valves"), edit("b", "fitter", "welder"), edit("c", "pumps", "hoses"));
    std::fs::write(&second, format!("\u{feff}{}", std::fs::read_to_string(&second).unwrap().replace('\n', "\r\n")))
        .unwrap();
    server.cli(&["files", "write-back", &first, "--as", "user:ana"]);
    assert!(server.cli(&["files", "write-back", &second, "--as", "user:bo"]).contains("version 3"));
    let merged = PLAN.replace("pumps", "valves").replace("fitter", "welder");
    let file = std::fs::read_to_string(&second).unwrap();
    assert!(file.contains("version: 3\n") && file.ends_with(&merged), "{file}");

    let refusal = cli_error(&server.data(), &["files", "write-back", &third, "--as", "user:bo"]);
    assert!(refusal.contains("Order hoses.") && refusal.contains("Order valves."), "{refusal}");
    assert_eq!(server.get(&format!("/v1/sources/plan?{ANA}"))["text"], merged);
    let copy = refusal.split('`').nth(1).unwrap();
    assert_eq!(server.get(&format!("/v1/sources/{}?{BO}", encoded(copy)))["text"], PLAN.replace("pumps", "hoses"));
    assert!(!server.sees(ANA, copy));
    server.revoke(&["plan"]);
    assert!(!server.sees(BO, copy));
}

#[test]
fn writers_at_the_same_instant_all_land() {
    let server = Server::organization();
    let paragraphs: Vec<String> = (0..8).map(|n| format!("Step {n} is open.")).collect();
    let (base, ana) = (paragraphs.join("\n\n"), server.key("user:ana", &["read", "write"]));
    ana.add([document("steps", &base, &["group:team"])]);
    std::thread::scope(|scope| {
        for paragraph in &paragraphs {
            let (text, ana) = (base.replace(paragraph, &paragraph.replace("open", "done")), &ana);
            scope.spawn(move || ana.post("/v1/sources/steps/edits", json!({ "text": text, "base_version": 1 })));
        }
    });
    assert_eq!(ana.get("/v1/sources/steps")["text"], base.replace("open", "done"));
}

#[test]
fn writing_back_gives_no_right_that_posting_lacks() {
    let server = Server::organization();
    server.add([
        with(document("policy", PLAN, &["everyone"]), json!({ "authoritative": true })),
        document("budget", PLAN, &["group:finance"]),
    ]);
    let status = |api: &Api, id: &str, reader: &str, version: u32| {
        api.status(
            "POST",
            &format!("/v1/sources/{id}/edits?{reader}"),
            json!({ "text": "Mine.", "base_version": version }),
        )
    };
    let bo = server.key("user:bo", &["read", "write"]);
    assert_eq!(
        [status(&bo, "policy", "", 1), status(&bo, "budget", "", 1), status(&server, "budget", BO, 1)],
        [403, 404, 404]
    );
    assert_eq!(status(&server, "policy", "asker=user:ana&agent=agent:helper", 1), 403);
    assert_eq!([0, 2, 1].map(|version| status(&server, "policy", ANA, version)), [422, 422, 200]);
}
