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
    let desk = Desk::new("teams");
    desk.json("march/members.json", roster(&[("ana", ALWAYS), ("bo", "2026-03-05T00:00:00Z")]));
    desk.json(
        "march/page.json",
        json!({ "value": [message(CHAT, "1", 4, "Before Bo."), message(CHAT, "2", 6, "With Bo.")] }),
    );
    desk.import("march", &["--readers", "everyone"]);
    assert_eq!((desk.audience(EARLY), desk.audience(LATE)), (vec!["ana"], vec!["ana", "bo"]));
    assert_eq!(desk.source(ANA, EARLY)["author"], "user:ana");

    // A later export has only what is new, and Bo has left.
    desk.json("april/members.json", roster(&[("ana", ALWAYS), ("li", ALWAYS)]));
    desk.json("april/delta.json", json!([message(CHAT, "3", 20, "Without Bo.")]));
    desk.import("april", &[]);
    assert_eq!((desk.audience(EARLY), desk.audience(LATE)), (vec!["ana", "li"], vec!["ana", "li"]));
    assert_eq!(desk.import("march", &[])["outdated_rosters"], 1);
    desk.import("april", &["--name", "nightly"]);
    assert_eq!(desk.import("march", &["--name", "nightly", "--complete", "--yes"])["removal"]["spared"], 1);
    assert_eq!(desk.audience(LATE), ["ana", "li"]);
}

#[test]
fn without_a_roster_it_needs_readers() {
    let desk = Desk::new("teams");
    desk.json("page.json", json!([message(CHAT, "1", 4, "Here."), message("19:b@thread.v2", "1", 4, "There.")]));
    assert!(mentions(&desk.refused("", &[]), "--readers"));
    assert!(desk.audience(EARLY).is_empty());

    desk.write("members.json", &roster(&[("ana", ALWAYS)]).to_string()[..150]);
    desk.refused("", &["--readers", "everyone"]);
    assert!(desk.audience(EARLY).is_empty(), "a broken roster is not the absence of one");

    desk.remove("members.json");
    assert_eq!(changes(&desk.import("", &["--readers", "user:bo"])), 2);
    assert_eq!(desk.source(BO, "teams:19:b@thread.v2/1")["text"], "There.");
}

#[test]
fn the_latest_version_holds_whichever_page_comes_first() {
    let desk = Desk::new("teams");
    let later = "2026-03-09T00:00:00Z";
    let edited = with(message(CHAT, "1", 4, "Edited."), json!({ "lastModifiedDateTime": later }));
    let deleted = with(message(CHAT, "2", 4, ""), json!({ "deletedDateTime": later }));
    let notice = with(message(CHAT, "3", 4, "<systemEventMessage/>"), json!({ "messageType": "unknownFutureValue" }));
    desk.json("a.json", json!([edited, deleted, notice]));
    desk.json("b.json", json!([message(CHAT, "1", 4, "First."), message(CHAT, "2", 4, "Regretted.")]));
    assert_eq!(changes(&desk.import("", &["--readers", "everyone"])), 1);
    assert_eq!(desk.source(ANA, EARLY)["text"], "Edited.");
    assert!(desk.audience(LATE).is_empty());
}
