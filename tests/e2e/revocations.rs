//! Revoking and lifting.

use crate::harness::*;
use crate::lineage::each;

const MARGINS: &str = "The gross margin on industrial pumps fell to eleven percent in the second quarter.";
const OUTLOOK: &str = "Management expects a slow recovery once the new foundry contract takes effect next spring.";
const CHINESE: &str = "华东仓库的交货周期从下个月起延长到两周。";

#[test]
fn a_dry_run_lists_copies_and_changes_nothing() {
    let server = Server::organization();
    let report = [MARGINS, OUTLOOK, CHINESE, "Thanks, all."].join("\n\n");
    let public = |id, text: &str| source(id, text, &["everyone"]);
    server.add([
        public("report", &report),
        public("renamed", &report.to_uppercase()),
        public("draft", &report.replace("eleven", "twelve")),
        public(
            "pasted",
            &format!("Did you all see this one? {OUTLOOK} I would not have guessed it from the call we had."),
        ),
        public("pasted-zh", &format!("转发：{CHINESE}")),
        public("topical", "The margin on pumps was discussed in the second quarter. Thanks, all."),
        with(public("derived", MARGINS), json!({ "derived_from": { "sources": ["report"] } })),
    ]);
    let impact = server.post("/v1/revocations", json!({ "sources": ["report"], "dry_run": true }));
    assert_eq!(each(&impact["copies"], "source"), ["renamed", "draft", "pasted", "pasted-zh"]);
    assert_eq!(each(&impact["copies"], "likeness"), ["exact", "near", "passage", "passage"]);
    assert!(impact["id"].is_null() && server.sees(BO, "report"));
    assert!(server.cli(&["revoke", "report", "--dry-run"]).contains("renamed"));
}

#[test]
fn a_lifted_revocation_leaves_others_in_force() {
    let server = Server::organization();
    let filed = |id| with(source(id, "Sick note.", &["everyone"]), json!({ "collection": "hr" }));
    server.add([filed("a"), filed("b")]);
    let whole = server.post("/v1/revocations", json!({ "collection": "hr" }));
    server.revoke(&["a"]);
    assert_eq!(server.add([filed("c")]), ["revoked"]);
    server.cli(&["lift", whole["id"].as_str().unwrap()]);
    assert_eq!(["a", "b", "c"].map(|id| server.sees(BO, id)), [false, true, true]);
    assert_eq!(server.get("/v1/revocations")["revocations"][0]["sources"], json!(["a"]));
}
