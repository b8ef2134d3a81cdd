//! The Copilot package, and the routes that it names.

use crate::files::with_a_secret;
use crate::harness::*;

fn enact(server: &Server, instruction: Value) {
    server.principals(json!([{ "id": "user:li", "roles": ["steward"] }]));
    let proposed = server.post(&format!("/v1/instructions/agent:helper?{BO}"), instruction.clone());
    let route = format!("/v1/instructions/agent:helper/{}?{LI}", instruction["name"].as_str().unwrap());
    server.post(&route, json!({ "choice": "approve", "hash": proposed["hash"] }));
}

#[test]
fn the_package_holds_approved_words_and_its_functions_read_as_the_user() {
    let server = with_a_secret();
    let file = server.home.path().join("helper.zip");
    let make = [
        "copilot",
        "agent:helper",
        "--oauth-reference",
        "ref-1",
        "--url",
        "https://memory.example.com",
        "-o",
        file.to_str().unwrap(),
    ];
    assert!(cli_error(&server.data(), &make).contains("no approved profile"));
    let profile = json!({ "name": "profile", "kind": "profile", "text": "You help buyers.", "conversation_starters": ["Who is late?"] });
    enact(&server, profile.clone());
    server.post(
        &format!("/v1/instructions/agent:helper?{BO}"),
        json!({ "name": "x", "kind": "rule", "text": "Unapproved." }),
    );
    server.principals(json!([{ "id": "agent:helper", "acts_for": ["everyone"] }]));
    let part = |name: &str| -> Value {
        let mut zip = zip::ZipArchive::new(std::fs::File::open(&file).unwrap()).unwrap();
        serde_json::from_reader(zip.by_name(name).unwrap()).unwrap()
    };
    server.cli(&make);
    let (agent, plugin) = (part("declarativeAgent.json"), part("plugin.json"));
    assert!(mentions(&agent["instructions"], "You help buyers.") && !mentions(&agent, "Unapproved"));
    assert_eq!(agent["conversation_starters"][0]["text"], "Who is late?");
    assert_eq!(plugin["runtimes"][0]["auth"], json!({ "type": "OAuthPluginVault", "reference_id": "ref-1" }));
    let instructions = server.get("/v1/files/snapshot?asker=user:bo&agent=agent:helper&folder=instructions");
    assert!(mentions(&instructions, "You help buyers.") && !mentions(&instructions, "Unapproved"));

    let (ana, bo) = (server.key("user:ana", &["read"]), server.key("user:bo", &["read"]));
    let paths = part("openapi.json")["paths"].take();
    assert_eq!(paths.as_object().unwrap().len(), 2);
    for (path, item) in paths.as_object().unwrap() {
        let is_it = |function: &&Value| function["name"] == item["get"]["operationId"];
        let function = plugin["functions"].as_array().unwrap().iter().find(is_it).unwrap();
        assert_eq!(function["description"], item["get"]["description"]);
        let (secret, open) = (ana.get(&format!("{path}?query=Acme")), bo.get(&format!("{path}?query=Acme")));
        assert!(mentions(&secret, "nightjar") && mentions(&open, "acme") && !mentions(&open, "nightjar"), "{open}");
        assert_eq!(bo.status("GET", &format!("{path}?query=Acme&{ANA}"), Value::Null), 403);
    }

    enact(&server, with(profile, json!({ "collections": ["Ops"] })));
    let confined = ana.get("/v1/copilot/helper/search?query=pumps+Acme");
    assert!(mentions(&confined, "Order pumps") && !mentions(&confined, "Acme"), "{confined}");
    assert_eq!(ana.status("GET", "/v1/copilot/helper/records?query=Acme", Value::Null), 403);
    enact(&server, json!({ "name": "long", "kind": "rule", "text": "Be brief. ".repeat(900) }));
    assert!(cli_error(&server.data(), &make).contains("the limit is 8000"), "instructions are never clipped");
}
