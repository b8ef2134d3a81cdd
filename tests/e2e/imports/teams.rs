use super::*;

fn message(chat: &str, id: &str, day: u32, text: &str) -> Value {
    json!({ "id": id, "chatId": chat, "messageType": "message", "createdDateTime": format!("2026-03-{day:02}T09:00:00Z"),
        "from": { "user": { "id": "ana-guid", "displayName": "Ana" } }, "body": { "contentType": "text", "content": text } })
}

fn roster(members: &[(&str, &str)]) -> Value {
    let member = |(name, since): &(&str, &str)| json!({ "userId": format!("{name}-guid"), "email": format!("{name}@example.org"), "visibleHistoryStartDateTime": since });
    let context = "https://graph.microsoft.com/v1.0/$metadata#chats('19%3Aa%40thread.v2')/members";
    json!({ "@odata.context": context, "value": members.iter().map(member).collect::<Vec<_>>() })
}

const CHAT: &str = "19:a@thread.v2";
const ALWAYS: &str = "0001-01-01T00:00:00Z";
const EARLY: &str = "teams:19:a@thread.v2/1";
const LATE: &str = "teams:19:a@thread.v2/2";

#[test]
fn a_roster_gives_each_member_the_history_that_they_were_shown() {
    let importer = Importer::new("teams");
    importer.json("march/members.json", roster(&[("ana", ALWAYS), ("bo", "2026-03-05T00:00:00Z")]));
    importer.json(
        "march/page.json",
        json!({ "value": [message(CHAT, "1", 4, "Before Bo."), message(CHAT, "2", 6, "With Bo.")] }),
    );
    importer.import("march", &["--readers", "everyone"]);
    assert_eq!((importer.audience(EARLY), importer.audience(LATE)), (vec!["ana"], vec!["ana", "bo"]));
    assert_eq!(importer.source(ANA, EARLY)["author"], "user:ana");

    // A later export has only what is new, and Bo has left.
    importer.json("april/members.json", roster(&[("ana", ALWAYS), ("li", ALWAYS)]));
    importer.json("april/delta.json", json!([message(CHAT, "3", 20, "Without Bo.")]));
    importer.import("april", &[]);
    assert_eq!((importer.audience(EARLY), importer.audience(LATE)), (vec!["ana", "li"], vec!["ana", "li"]));
    assert_eq!(importer.import("march", &[])["outdated_rosters"], 1);
    importer.import("april", &["--name", "nightly"]);
    assert_eq!(importer.import("march", &["--name", "nightly", "--complete", "--yes"])["removal"]["spared"], 1);
    assert_eq!(importer.audience(LATE), ["ana", "li"]);
}

#[test]
fn without_a_roster_it_needs_readers() {
    let importer = Importer::new("teams");
    importer.json("page.json", json!([message(CHAT, "1", 4, "Here."), message("19:b@thread.v2", "1", 4, "There.")]));
    assert!(mentions(&importer.refused("", &[]), "--readers"));
    assert!(importer.audience(EARLY).is_empty());

    importer.write("members.json", &roster(&[("ana", ALWAYS)]).to_string()[..150]);
    importer.refused("", &["--readers", "everyone"]);
    assert!(importer.audience(EARLY).is_empty(), "a broken roster is not the absence of one");

    importer.remove("members.json");
    assert_eq!(changes(&importer.import("", &["--readers", "user:bo"])), 2);
    assert_eq!(importer.source(BO, "teams:19:b@thread.v2/1")["text"], "There.");
}

#[test]
fn the_latest_version_holds_whichever_page_comes_first() {
    let importer = Importer::new("teams");
    let later = "2026-03-09T00:00:00Z";
    let edited = with(message(CHAT, "1", 4, "Edited."), json!({ "lastModifiedDateTime": later }));
    let deleted = with(message(CHAT, "2", 4, ""), json!({ "deletedDateTime": later }));
    let notice = with(message(CHAT, "3", 4, "<systemEventMessage/>"), json!({ "messageType": "unknownFutureValue" }));
    importer.json("a.json", json!([edited, deleted, notice]));
    importer.json("b.json", json!([message(CHAT, "1", 4, "First."), message(CHAT, "2", 4, "Regretted.")]));
    assert_eq!(changes(&importer.import("", &["--readers", "everyone"])), 1);
    assert_eq!(importer.source(ANA, EARLY)["text"], "Edited.");
    assert!(importer.audience(LATE).is_empty());
}

#[test]
fn a_message_that_a_policy_blocks_goes_unless_its_sender_overrode_that() {
    let importer = Importer::new("teams");
    importer.json("page.json", json!([message(CHAT, "1", 4, "Card 4111.")]));
    importer.import("", &ALL);
    for (day, violation, is_shown) in [
        (5, json!({ "dlpAction": "notifySender" }), true),
        (6, json!({ "dlpAction": "notifySender,blockAccess", "userAction": "none" }), false),
        (7, json!({ "dlpAction": "blockAccess", "userAction": "override" }), true),
        (8, json!({ "DlpAction": 4 }), false),
    ] {
        let judged =
            json!({ "policyViolation": violation, "lastModifiedDateTime": format!("2026-03-0{day}T09:00:00Z") });
        importer.json("page.json", json!([with(message(CHAT, "1", 4, "Card 4111."), judged)]));
        importer.import("", &ALL);
        assert_eq!(importer.sees(BO, EARLY), is_shown, "{violation}");
    }
}

#[test]
fn an_expanded_list_of_twenty_five_gives_way_to_a_whole_roster() {
    let importer = Importer::new("teams");
    let names = Vec::from_iter((0..25).map(|n| format!("m{n}")).chain(["bo".into()]));
    let members = Vec::from_iter(names.iter().map(|name| (name.as_str(), ALWAYS)));
    importer.json("page.json", json!([message(CHAT, "1", 4, "Hello.")]));
    importer.json("chats.json", json!({ "value": [{ "id": CHAT, "members": roster(&members[..25])["value"] }] }));
    assert_eq!(noted(&importer.import("", &[]), "partial"), ["chats.json"]);

    backdate(&importer.json("members.json", roster(&members)), 1);
    importer.json("page.json", json!([message(CHAT, "1", 4, "Hello."), message(CHAT, "2", 5, "Again.")]));
    assert_eq!(noted(&importer.import("", &[]), "partial"), [""; 0]);
    assert_eq!(importer.audience(EARLY), ["bo"]);
}
