//! OIDC tokens, SCIM and room rosters.

mod issuer;
mod scim;
mod tokens;

pub use issuer::Issuer;

use crate::harness::*;

#[test]
fn a_roster_key_keeps_rooms_and_nothing_else() {
    let server = Server::organization();
    server.add([source("memo", "Budgets close in May.", &["everyone"])]);
    let bot = server.key("agent:helper", &["roster"]);
    let in_room = format!("{ANA}&room=group:room/ops");
    let room = bot.post("/v1/rooms/ops", json!({ "members": ["user:ana", "user:bo"] }));
    assert_eq!(room, json!({ "group": "group:room/ops", "members": ["user:ana", "user:bo"] }));
    assert!(server.sees(&in_room, "memo"));

    bot.post("/v1/rooms/ops", json!({ "add": ["stranger@example.org"], "remove": ["user:bo"] }));
    assert_eq!(bot.get("/v1/rooms/ops")["members"], json!(["user:ana", "user:stranger@example.org"]));
    assert!(!server.sees(&in_room, "memo"), "a stranger in the room is a guest");
    server.cli(&["room", "ops", "--remove", "Stranger@example.org"]);
    assert!(server.sees(&in_room, "memo"));

    bot.post("/v1/rooms/group:finance", json!({ "members": ["agent:helper"] }));
    assert!(!mentions(&server.get("/v1/principals/group:finance"), "helper"));
    assert_eq!(bot.status("POST", "/v1/rooms/ops", json!({ "add": ["group:unknown"] })), 422);
    assert_eq!(bot.status("POST", "/v1/principals", json!({ "principals": [] })), 403);
    assert_eq!(bot.status("GET", &format!("/v1/sources/memo?{ANA}"), Value::Null), 403);
    assert_eq!(server.key("user:ana", &["read", "write"]).status("POST", "/v1/rooms/ops", json!({})), 403);
}
