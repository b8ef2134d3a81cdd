//! Provisioning, in the dialects that identity providers speak.

use crate::harness::*;

fn create(server: &Api, endpoint: &str, resource: Value) -> (String, String) {
    let (status, created) = server.send("POST", &format!("/scim/v2/{endpoint}"), resource);
    assert_eq!(status, 201, "{created}");
    (created["id"].as_str().unwrap().into(), created["meta"]["location"].as_str().unwrap().into())
}

fn patch(server: &Api, location: &str, operations: Value) -> Value {
    server.ok("PATCH", location, json!({ "Operations": operations }))
}

fn found(server: &Api, endpoint: &str, filter: &str) -> Value {
    server.get(&format!("/scim/v2/{endpoint}?filter={}", encoded(filter)))["totalResults"].take()
}

#[test]
fn leaving_takes_effect_at_the_next_read() {
    let mut server = Server::organization();
    server.principals(json!([{ "id": "user:ana", "aliases": ["ana@example.com", "U01"] }]));
    let emails = json!([{ "value": "Ana@example.com", "type": "work" }]);
    let (id, location) =
        create(&server, "Users", json!({ "userName": "aruiz", "externalId": "00u1", "emails": emails }));
    assert_eq!(server.get("/v1/principals/00u1")["id"], "user:ana", "one person has one principal");
    let (_, buyers) = create(&server, "Groups", json!({ "displayName": "Buyers EU", "members": [{ "value": id }] }));
    server.add([source("memo", "Prices rise in May.", &["group:buyers-eu"])]);
    let status = |server: &Server| server.status("GET", &format!("/v1/sources/memo?{ANA}"), Value::Null);

    let (join, leave) =
        (json!({ "op": "Add", "path": "members", "value": [{ "value": id }] }), json!({ "op": "Remove" }));
    for leaving in [
        with(join.clone(), leave.clone()),
        with(leave.clone(), json!({ "path": format!("members[value eq \"{id}\"]") })),
        with(leave, json!({ "path": "members" })),
        json!({ "op": "replace", "value": { "members": [] } }),
    ] {
        assert_eq!(status(&server), 200);
        patch(&server, &buyers, json!([leaving]));
        assert_eq!(status(&server), 404);
        patch(&server, &buyers, json!([join]));
    }
    let department = "urn:ietf:params:scim:schemas:extension:enterprise:2.0:User:department";
    for leaving in [
        json!([{ "op": "Add", "path": department, "value": "Gone" }, { "op": "Replace", "path": "active", "value": "False" }]),
        json!([{ "op": "replace", "value": { "active": false } }]),
    ] {
        assert_eq!(patch(&server, &location, leaving)["active"], false);
        assert_eq!(status(&server), 403);
        server.ok("PUT", &location, json!({ "userName": "aruiz", "active": true, "emails": emails }));
        assert_eq!(status(&server), 200);
    }
    assert_eq!(server.status("DELETE", &location, Value::Null), 204);
    server.kill();
    server.start();
    assert_eq!((status(&server), server.status("GET", &location, Value::Null)), (403, 404));
    assert_eq!(server.get(&buyers)["members"], json!([]));
    assert_eq!(server.get("/v1/principals/user:ana")["aliases"], json!(["U01"]));

    create(&server, "Users", json!({ "userName": "ana@example.com" }));
    assert!(!server.sees("asker=ana@example.com", "memo"), "a newcomer with a leaver's address inherits nothing");
}

#[test]
fn a_provider_takes_over_nothing_by_a_name_alone() {
    let server = Server::organization();
    server.add([source("budget", "Budgets close in May.", &["group:finance"]), source("all", "Hello.", &["everyone"])]);
    let (id, _) = create(&server, "Users", json!({ "userName": "user:ana", "userType": "Guest" }));
    create(&server, "Groups", json!({ "displayName": "Finance", "members": [{ "value": id }] }));
    assert!(!server.sees("asker=user:user:ana", "budget") && !server.sees("asker=user:user:ana", "all"));

    server.principals(json!([
        { "id": "group:finance", "aliases": ["f-1"] },
        { "id": "user:bo", "aliases": ["bo@example.com"], "active": false },
    ]));
    create(&server, "Groups", json!({ "displayName": "Money", "externalId": "f-1", "members": [{ "value": id }] }));
    assert!(server.sees("asker=user:user:ana&agent=agent:books", "budget"), "an admin's alias links the two");
    assert_eq!(server.status("POST", "/scim/v2/Users", json!({ "userName": "bo@example.com" })), 409);
    assert_eq!(server.key("user:ana", &["read", "roster"]).status("GET", "/scim/v2/Users", Value::Null), 403);
}

#[test]
fn users_are_found_paged_and_patched() {
    let server = Server::new();
    let users = ["ana", "bo", "li"].map(|name| create(&server, "Users", json!({ "UserName": name, "password": "x" })));
    let (status, error) = server.send("POST", "/scim/v2/Users", json!({ "userName": "ANA" }));
    assert_eq!((status, &error["scimType"], &error["status"]), (409, &json!("uniqueness"), &json!("409")));
    let page = server.get("/scim/v2/Users?startIndex=2&count=1&attributes=userName");
    assert_eq!((&page["totalResults"], &page["Resources"][0]["userName"]), (&json!(3), &json!("bo")));
    let search = json!({ "startIndex": 2, "count": 1, "attributes": ["userName"] });
    assert_eq!(server.post("/scim/v2/Users/.search", search), page);
    assert!(!mentions(&page, "active") && !mentions(&server.get(&users[0].1), "password"));

    let changes = json!([
        { "op": "Replace", "path": "emails[type eq \"work\"].value", "value": "ana@example.com" },
        { "op": "Add", "value": { "name.givenName": "Ana", "name": { "familyName": "Ruiz" }, "userName": "aruiz" } },
    ]);
    assert_eq!(patch(&server, &users[0].1, changes)["emails"], json!([{ "type": "work", "value": "ana@example.com" }]));
    assert_eq!(server.get("/v1/principals/ana@example.com")["name"], "Ana Ruiz");
    for (filter, total) in [("userName eq \"ana\"", 0), ("userName eq \"ARuiz\"", 1), ("not (emails pr)", 2)] {
        assert_eq!(found(&server, "Users", filter), total, "{filter}");
    }
    let half_bad = json!([{ "op": "remove", "path": "emails" }, { "op": "add", "path": "active", "value": "maybe" }]);
    assert_eq!(server.status("PATCH", &users[0].1, json!({ "Operations": half_bad })), 400);
    assert_eq!(found(&server, "Users", "emails pr"), 1, "a patch is atomic");
    assert_eq!(server.send("GET", "/scim/v2/Users?filter=userName", Value::Null).1["scimType"], "invalidFilter");
    assert_eq!(server.get("/scim/v2/Schemas")["totalResults"], 2);
}

#[test]
fn only_the_providers_word_that_someone_is_staff_brings_a_guest_inside() {
    let server = Server::organization();
    server.principals(json!([{ "id": "user:vendor", "aliases": ["vendor@example.com"] }]));
    let is_external = |name: &str| server.get(&format!("/v1/principals/{}", encoded(name)))["external"] == true;
    for (name, user_type, expected) in [
        ("vendor@example.com", Value::Null, true),
        ("kim_other.example#EXT#@example.com", Value::Null, true),
        ("lee", json!("Contractor"), true),
        ("max", json!("Employee"), false),
        ("noor", Value::Null, false),
    ] {
        let (_, location) = create(&server, "Users", json!({ "userName": name, "userType": user_type }));
        assert_eq!(is_external(name), expected, "{name}");
        server.ok("PUT", &location, json!({ "userName": name }));
        assert_eq!(is_external(name), expected, "{name}, without a type");
        server.ok("PUT", &location, json!({ "userName": name, "userType": "Member" }));
        assert!(!is_external(name), "{name}");
    }
}
