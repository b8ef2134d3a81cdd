//! MCP, and the Copilot package.

mod client;
mod copilot;
mod stdio;

use self::client::{Mcp, WITH_SESSIONS, WITHOUT_SESSIONS, post};
use crate::files::with_a_secret;
use crate::harness::*;
use crate::identity::Issuer;

/// Calls every listed tool with arguments that aim at the secret, and returns each tool's results.
fn walk(client: &mut Mcp, secret_fact: &Value) -> Vec<(String, Value)> {
    let tools = client.request("tools/list", json!({}))["tools"].take();
    let results = |tool: &Value| {
        let name = tool["name"].as_str().unwrap();
        let calls = match name {
            "recall" => json!([{ "query": "Acme", "include_archived": true, "limit": 200 }, { "query": "nightjar" }]),
            "context" => json!([{ "query": "Acme" }]),
            "entity" => json!([{ "name": "Acme" }, { "name": "vendor:nightjar" }, { "name": "Nightjar" }]),
            "why" => json!([{ "memory": secret_fact }]),
            "remember" => json!([{ "text": "Acme is busy.", "derived_from": { "memories": [secret_fact] } }]),
            _ => panic!("the walk has no arguments for the tool `{name}`"),
        };
        (name.to_owned(), calls.as_array().unwrap().iter().map(|it| client.attempt(name, it.clone())).collect())
    };
    tools.as_array().unwrap().iter().map(results).collect()
}

#[test]
fn no_tool_gives_a_hidden_marker_away() {
    let server = with_a_secret();
    let secret_fact = server.get(&format!("/v1/entities/vendor:acme?{ANA}"))["fields"]["note"]["fact"].take();
    let mut ana = Mcp::http(&server.key("user:ana", &["read", "write"]), "", WITH_SESSIONS);
    for (tool, results) in walk(&mut ana, &secret_fact) {
        assert!(mentions(&results, "nightjar"), "{tool} must show the marker to those who may see it: {results}");
    }
    let check = |client: &mut Mcp| {
        for (tool, results) in walk(client, &secret_fact) {
            assert!(!mentions(&results, "nightjar"), "{tool}: {results}");
        }
        assert!(client.recalls("pumps"));
    };
    check(&mut Mcp::http(&server.key("user:bo", &["read", "write"]), "", WITHOUT_SESSIONS));
    check(&mut Mcp::http(&server.key("agent:helper", &["read", "write"]), ANA, WITH_SESSIONS));
    check(&mut Mcp::http(&server, "asker=user:ana&room=user:bo", WITH_SESSIONS));
    check(&mut Mcp::stdio(&server.data(), &["--as", "user:bo"]));
    server.revoke(&["wiki/nightjar.md", "chat/nightjar"]);
    check(&mut ana);
}

#[test]
fn tools_are_described_and_take_no_reader() {
    let server = with_a_secret();
    let mut bo = Mcp::http(&server.key("user:bo", &["read"]), "", WITH_SESSIONS);
    let tools = bo.request("tools/list", json!({}))["tools"].take();
    assert!(!mentions(&tools, "$ref"));
    for tool in tools.as_array().unwrap() {
        let (name, inputs) = (tool["name"].as_str().unwrap(), tool["inputSchema"]["properties"].as_object().unwrap());
        assert_eq!(tool["annotations"]["readOnlyHint"], name != "remember");
        assert!(!tool["outputSchema"]["properties"].as_object().unwrap().is_empty(), "{name}");
        assert!(!inputs.is_empty() && inputs.values().all(|input| mentions(input, "description")), "{name}");
        for party in ["asker", "agent", "room", "run"] {
            let result = bo.attempt(name, json!({ party: "user:ana" }));
            assert!(!inputs.contains_key(party) && mentions(&result, &format!("unknown field `{party}`")), "{result}");
        }
    }
    assert!(mentions(&bo.attempt("remember", json!({ "text": "Hello." })), "scope `write`"));
}

#[test]
fn a_connection_is_a_run_with_or_without_a_session() {
    for version in [WITH_SESSIONS, WITHOUT_SESSIONS] {
        let mut server = Server::organization();
        server.add([source("memo", "The merger closes in May.", &["group:finance"])]);
        let books = server.key("agent:books", &["read", "write"]);
        let mut client = Mcp::http(&books, ANA, version);
        let told = client.call("remember", json!({ "text": "Ana likes oolong." }));
        assert_eq!(told["status"], "speculative");
        assert!(client.recalls("merger"));

        server.kill();
        server.start();
        if let Mcp::Http { url, .. } = &mut client {
            *url = format!("{}/mcp?{ANA}", server.url);
        }
        let learned = client.call("remember", json!({ "text": "Springtime will be busy." }));
        assert_eq!(learned["sources"], json!(["memo"]), "a restart does not end the run");
        assert!(server.shows(ANA, "springtime") && !server.shows(LI, "springtime"));

        assert_eq!(server.revoke(&["memo"])["runs"].as_array().unwrap().len(), 1);
        assert!(!client.recalls("springtime") && !client.recalls("merger") && client.recalls("oolong"));
        let refused = client.attempt("remember", json!({ "text": "Laundered." }));
        assert!(refused["isError"] == true && !server.shows(ANA, "laundered"), "{refused}");
        let mut fresh = Mcp::http(&server.with_key(&books.key), ANA, WITH_SESSIONS);
        fresh.call("remember", json!({ "text": "Ana likes sencha.", "supersedes": [told["id"]] }));
        assert!(fresh.recalls("sencha"));
    }
}

#[test]
fn a_run_key_stays_in_its_run() {
    let server = with_a_secret();
    server.post("/v1/runs?asker=user:ana&agent=agent:books&room=user:bo", json!({ "id": "r", "goal": "Buy pumps" }));
    let issued = server.post(&format!("/v1/runs/r/keys?{ANA}"), json!({ "scopes": ["read", "write"] }));
    let mut sandbox = Mcp::http(&server.with_key(issued["key"].as_str().unwrap()), "", WITH_SESSIONS);
    assert!(mentions(&sandbox.call("context", json!({})), "Buy pumps") && !sandbox.recalls("nightjar"));
}

#[test]
fn a_refusal_says_how_to_get_in() {
    let (issuer, url) = (Issuer::start(), "https://memory.example.com");
    let settings = [("STEMMA_OIDC_ISSUER", issuer.url.as_str()), ("STEMMA_PUBLIC_URL", url), ("NO_PROXY", "*")];
    let server = Server::with_environment(&settings).staffed();
    let token = |scope: &str| issuer.sign(json!({ "sub": "user:bo", "aud": format!("{url}/mcp"), "scope": scope }));
    let list = |query: &str, key: &str, origin: &str| {
        let headers = [("authorization", format!("Bearer {key}")), ("origin", origin.into())];
        let headers = headers.each_ref().map(|(name, value)| (*name, value.as_str()));
        let message = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/list" });
        let response = post(&format!("{}/mcp?{query}", server.url), &headers, &message);
        let challenge = response.headers().get("www-authenticate").map(|value| value.to_str().unwrap().to_owned());
        (response.status().as_u16(), challenge.unwrap_or_default())
    };
    let advice = format!(
        r#"resource_metadata="{url}/.well-known/oauth-protected-resource/mcp", scope="stemma.read stemma.write""#
    );
    assert_eq!(list("", "wrong", url), (401, format!(r#"Bearer error="invalid_token", {advice}"#)));
    assert_eq!(list("", &token("openid"), url), (403, format!(r#"Bearer error="insufficient_scope", {advice}"#)));
    assert_eq!(list("", &token("stemma.read"), url).0, 200);
    assert_eq!(list("", &token("stemma.read"), "https://elsewhere.example.com").0, 403);
    assert_eq!(
        [list(ANA, &token("stemma.read"), url).0, list("", ROOT_KEY, url).0, list("rooom=x", ROOT_KEY, url).0],
        [403, 422, 400]
    );
}
