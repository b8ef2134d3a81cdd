//! Erasing one person's data.

use super::left_in;
use crate::harness::*;
use crate::lineage::{each, write_fact};

const ODILE: &str = "user:odile@example.com";
const MINUTES: &str =
    "# Odile Marchetti's review\nBudgets close in May.\n\nWe thanked ODILE MARCHÉTTI.\n\nPumps are late.";

fn odile() -> Value {
    json!([{ "id": ODILE, "name": "Odile Marchetti", "aliases": ["odile@example.com", "U77QX"] }])
}

fn sources() -> [Value; 6] {
    [
        with(source("chat/1", "My zircon4471 results are back.", &["everyone"]), json!({ "author": "U77QX" })),
        with(source("minutes", MINUTES, &["everyone"]), json!({ "kind": "document", "title": "For Marchetti, Odile" })),
        source("hr/odile-marchetti.md", "Salary band topaz5582.", &["group:finance"]),
        source("chat/2", "Ring 555 0142 tonight.", &["everyone"]),
        source("chat/3", "Never mind.", &["everyone"]),
        source("memo", "Odile Lang starts in June.", &["everyone"]),
    ]
}

fn staged() -> Server {
    let server = Server::organization();
    server.principals(odile());
    server.add([source("chat/3", "Mail odile@example.com about garnet9920.", &["everyone"])]);
    server.add(sources());
    write_fact(&server, "Odile Marchetti approved it.", json!({ "sources": ["memo"] }));
    server.post(
        &format!("/v1/runs?{ANA}"),
        json!({ "id": "r", "goal": "Plan", "participants": { ODILE: "viewer" }, "constraints": ["Never ring Odile Marchetti"] }),
    );
    server.post("/v1/keys", json!({ "principal": ODILE, "scopes": ["read"], "name": "Marchetti's laptop" }));
    server.post("/v1/revocations", json!({ "collection": "other", "reason": "Odile Marchetti asked" }));
    server.settle();
    server
}

#[test]
fn a_person_is_found_in_every_version_and_erased_for_good() {
    let mut server = staged();
    let found = server.get("/v1/people/odile@example.com/data?name=555-0142");
    assert_eq!(each(&found["items"], "id")[..5], ["chat/3", "chat/1", "minutes", "hr/odile-marchetti.md", "chat/2"]);
    assert_eq!(each(&found["items"], "tie"), ["named", "wrote", "named", "about", "named", "named"]);
    assert!(mentions(&found, "garnet9920") && !mentions(&found, "pumps"));
    let constraints = |server: &Server| server.get(&format!("/v1/runs/r?{ANA}"))["contract"]["constraints"].take();
    assert!(mentions(&constraints(&server), "Odile"));

    let erased =
        server.cli(&["person", "erase", ODILE, "--name", "555-0142", "--reason", "Odile Marchetti wrote in", "-y"]);
    assert!(erased.contains("Erased 2 sources") && erased.contains("kept: 3 sources"), "{erased}");
    for _ in 0..2 {
        let minutes = server.get(&format!("/v1/sources/minutes?{ANA}"));
        assert_eq!(minutes["text"], "# [redacted]\nBudgets close in May.\n\n[redacted]\n\nPumps are late.");
        assert!(minutes["title"] == "[redacted]" && server.shows(ANA, "pumps") && server.shows(ANA, "Lang"));
        assert_eq!(constraints(&server), json!(["Never ring █"]));
        assert!(!mentions(&server.get("/v1/revocations"), "Odile") && !server.shows(ANA, "Marchetti"));
        server.principals(odile());
        assert_eq!(server.add(sources()), ["revoked", "unchanged", "revoked", "unchanged", "unchanged", "unchanged"]);
        assert_eq!(server.get("/v1/people/U77QX/data")["items"], json!([]));
        server.kill();
        let words = ["marchetti", "marchétti", "odile@", "u77qx", "zircon4471", "topaz5582", "garnet9920", "555 0142"];
        assert_eq!(left_in(&server.data(), &words), [""; 0]);
        server.start();
    }
    server.cli(&["verify"]);
}

#[test]
fn whole_sources_can_go_and_items_can_be_kept() {
    let server = staged();
    assert_eq!(server.status("POST", "/v1/people/U77QX/erasure", json!({ "keep": ["memo"] })), 422);
    server.post("/v1/people/U77QX/erasure", json!({ "whole_sources": true, "keep": ["chat/3"] }));
    assert_eq!(["minutes", "chat/3", "memo"].map(|id| server.sees(ANA, id)), [false, true, true]);
}
