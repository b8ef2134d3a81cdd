//! Walks every route of the OpenAPI document with a hidden marker, so that a new one cannot be forgotten.

use crate::harness::*;

const MARKER: &str = "zircon";
const QUERY: &str = "Acme margin credit";

/// The operations other than GET that change something, and that a key which can only read is refused.
const WRITES: &str = "
    answer_consultation apply_import_batch approve_app call_app choose_instruction confirm_upstream consolidate
    create_release create_run delete_source edit_roster erase erase_person finish_import import_tables issue_key
    issue_run_key lift merge_entities offboard place_hold post_openlineage_batch post_openlineage_event
    propose_instruction put_model_policy put_principals
    put_security_policy put_sources put_type put_types reapply_withdrawn redact register_app release_hold remove_type
    report_event resolve_review revoke revoke_key set_retention start_import sweep_expired widen withdraw_app write_back
    write_entities write_fact write_verdict";

/// The bodies to send to the operations other than GET that read. `post_sparql` shares all with `GET /v1/sparql`,
/// and the other two hold no content.
fn bodies(operation: &str) -> Option<Vec<Value>> {
    let everything = json!({ "query": QUERY, "limit": 200, "include_archived": true, "explain": true });
    match operation {
        "recall" => {
            Some(vec![everything.clone(), with(everything, json!({ "kinds": ["fact", "summary", "pattern"] }))])
        }
        "create_manifest" => {
            Some(vec![json!({ "query": QUERY, "max_tokens": 4000 }), json!({ "run": "r", "max_tokens": 4000 })])
        }
        "post_sparql" | "console_link" | "copilot_package" => Some(vec![json!({})]),
        _ => None,
    }
}

/// Puts the marker in every kind of thing that rests on a restricted source. Returns the ids of all there is.
fn plant(server: &Server) -> Vec<String> {
    let secret = |n: u32| {
        let report = source(
            &format!("report{n}"),
            &format!("Acme missed the Zircon credit margin by {n} days."),
            &["group:finance"],
        );
        with(
            report,
            json!({ "title": "Zircon file", "collection": "zircon-files", "thread": "zircon", "url": "https://example.com/zircon" }),
        )
    };
    let public =
        with(source("notice", "Acme has a margin on credit sales.", &["everyone"]), json!({ "collection": "news" }));
    server.add((2..6).map(secret).chain([public]));
    let supplier = |source, fields| json!({ "type": "supplier", "source": source, "fields": fields });
    let entities = [
        supplier("notice", json!({ "code": "acme", "name": "Acme" })),
        supplier(
            "report2",
            json!({ "code": "acme", "aliases": ["Zircon"], "country": "Zirconia", "parent": "zircon-group" }),
        ),
        supplier("report2", json!({ "code": "zircon-group", "name": "Zircon Group", "parent": "acme" })),
    ];
    server.post(&format!("/v1/entities?{ANA}"), json!({ "entities": entities }));
    let fact = json!({ "text": "Acme owes Zircon credit.", "derived_from": { "sources": ["notice", "report3"] } });
    let fact = server.post(&format!("/v1/facts?{ANA}"), fact);
    server.settle();

    let books = "asker=user:ana&agent=agent:books";
    server.post(
        &format!("/v1/runs?{books}"),
        json!({ "id": "r", "goal": "review", "participants": { "user:bo": "viewer" } }),
    );
    let manifest =
        server.post(&format!("/v1/manifests?{books}"), json!({ "run": "r", "query": QUERY, "max_tokens": 4000 }));
    let events = [
        ("HYPOTHESIS_RAISED", json!({ "text": "Zircon may default." })),
        (
            "ARTIFACT_CREATED",
            json!({ "name": "memo", "type": "memo", "hash": "00ff", "reference": "zircon.md", "text": "On Zircon." }),
        ),
        ("REPLY_POSTED", json!({ "text": "The Zircon credit margin was missed." })),
    ];
    for (id, (kind, payload)) in events.into_iter().enumerate() {
        server.post(
            &format!("/v1/runs/r/events?{books}"),
            json!({ "event_id": id.to_string(), "type": kind, "payload": payload }),
        );
    }
    server.settle();
    let recalled = server.recall(ANA, MARKER);
    let minted = [&fact["id"], &manifest["id"], &recalled[0]["id"]].map(|id| id.as_str().unwrap());
    ["notice", "report2", "supplier:acme", "supplier", "r", "memo", "0"]
        .into_iter()
        .chain(minted)
        .map(Into::into)
        .collect()
}

/// Every way of filling in an operation's path, its required parameters, and its optional ones one at a time.
fn requests(path: &str, operation: &Value, ids: &[String]) -> Vec<String> {
    let values = |name: &str| -> Vec<String> {
        match name {
            "query" => vec!["SELECT * { ?s ?p ?o }".into(), "CONSTRUCT WHERE { ?s ?p ?o }".into()],
            "month" => vec!["2026-03".into()],
            "from" => vec!["2020-01-01T00:00:00Z".into()],
            "path" => vec!["entities/supplier/acme.md".into(), "tables/supplier.csv".into()],
            "collection" => vec!["news".into()],
            _ => ids.to_vec(),
        }
    };
    let parameters = operation["parameters"].as_array().cloned().unwrap_or_default();
    let (mut routes, mut variants) = (vec![format!("{path}?")], vec![String::new()]);
    for parameter in &parameters {
        let name = parameter["name"].as_str().unwrap();
        let fill = |route: &String| -> Vec<String> {
            let filled = |value: String| match parameter["in"] == "path" {
                true => route.replace(&format!("{{{name}}}"), &encoded(&value)),
                false => format!("{route}{name}={}&", encoded(&value)),
            };
            values(name).into_iter().map(filled).collect()
        };
        if parameter["required"] == true {
            routes = routes.iter().flat_map(fill).collect();
        } else if ["query", "memory", "source", "manifest", "entity", "collection"].contains(&name) {
            variants.extend(fill(&String::new()));
        }
    }
    if parameters.iter().any(|parameter| parameter["name"] == "direction" && path.ends_with("lineage")) {
        variants = variants.iter().flat_map(|it| ["up", "down"].map(|way| format!("{it}direction={way}&"))).collect();
    }
    routes.iter().flat_map(|route| variants.iter().map(move |variant| format!("{route}{variant}"))).collect()
}

#[test]
fn no_route_shows_a_reader_what_is_hidden_from_it() {
    let server = Server::organization();
    let ids = plant(&server);
    let (ana, bo) = (server.key("user:ana", &["read"]), server.key("user:bo", &["read"]));
    let document = server.get("/openapi.json");
    assert_eq!(document["openapi"], "3.1.0");

    let walk = |api: &Api| {
        let mut showing = std::collections::BTreeSet::new();
        for (path, item) in document["paths"].as_object().unwrap() {
            for (method, operation) in item.as_object().unwrap() {
                let name = operation["operationId"].as_str().unwrap();
                if WRITES.split_whitespace().any(|write| write == name) {
                    let status = api.status(&method.to_uppercase(), &path.replace(['{', '}'], ""), json!({}));
                    assert!((400..500).contains(&status), "{name} answered {status}");
                    continue;
                }
                let bodies = if method == "get" { Some(vec![Value::Null]) } else { bodies(name) };
                let bodies = bodies.unwrap_or_else(|| panic!("list `{name}` among the writes, or give it a body"));
                for (route, body) in
                    requests(path, operation, &ids).iter().flat_map(|it| bodies.iter().map(move |body| (it, body)))
                {
                    let (status, answer) =
                        api.send(&method.to_uppercase(), route.trim_end_matches(['?', '&']), body.clone());
                    assert!(status < 500, "{route}: {answer}");
                    showing.extend(mentions(&answer, MARKER).then_some(name));
                }
            }
        }
        showing
    };
    let to_ana = walk(&ana);
    assert!(to_ana.len() >= 18, "the walk must reach the marker for someone who may see it: {to_ana:?}");
    assert_eq!(walk(&bo), [].into(), "unreadable");
    server.post("/v1/revocations", json!({ "collection": "zircon-files" }));
    assert_eq!(walk(&ana), [].into(), "revoked");
}
