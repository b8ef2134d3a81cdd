use super::*;

fn user(id: &str, name: &str) -> Value {
    json!({ "id": id, "team_id": "T1", "real_name": name, "profile": { "email": format!("{name}@example.org") } })
}

fn said(ts: &str, user: &str, text: &str) -> Value {
    json!({ "type": "message", "ts": ts, "user": user, "text": text })
}

fn workspace() -> Vec<(&'static str, Value)> {
    let users = json!([
        user("U1", "Ana"),
        user("U2", "Bo"),
        user("U3", "Li"),
        with(user("U4", "Gus"), json!({ "is_restricted": true })),
        with(user("U5", "Max"), json!({ "team_id": "T9" })),
        user("U6", "Noor"),
        { "id": "U7", "team_id": "T1", "is_bot": true, "profile": { "bot_id": "B7", "real_name": "Pager" } },
    ]);
    let general = json!([
        said("1772600000.000100", "U1", "<@U2> the ferry leaves at six &amp; returns at nine"),
        with(said("1772600100.000200", "U8", "Noted."), json!({ "thread_ts": "1772600000.000100" })),
        with(said("1772600200.000300", "U6", "joined"), json!({ "subtype": "channel_join" })),
        { "ts": "1772600300.000400", "subtype": "bot_message", "bot_id": "B7", "text": "Disk is full." },
    ]);
    vec![
        ("users.json", users),
        ("channels.json", json!([{ "id": "C1", "name": "general", "members": ["U1", "U4"] }])),
        ("groups.json", json!([{ "id": "G1", "name": "pay", "members": ["U1", "U3"] }])),
        ("dms.json", json!([{ "id": "D1", "members": ["U1", "U2"] }])),
        ("general/2026-03-04.json", general),
        ("pay/2026-03-04.json", json!([said("1772600400.000100", "U3", "Bonuses are paid in May.")])),
        ("D1/2026-03-04.json", json!([said("1772600500.000100", "U2", "Lunch?")])),
    ]
}

/// The workspace in a folder of its own, with some files replaced or added.
fn export(importer: &Importer, folder: &str, changed: &[(&str, Value)]) {
    for (name, content) in workspace().iter().chain(changed) {
        importer.json(&format!("{folder}/{name}"), content.clone());
    }
}

const FERRY: &str = "slack:C1/1772600000.000100";
const BONUS: &str = "slack:G1/1772600400.000100";
const LUNCH: &str = "slack:D1/1772600500.000100";

#[test]
fn each_conversation_has_the_readers_that_it_has_in_slack() {
    let importer = Importer::new("exports");
    export(&importer, "march", &[("lost/2026-03-04.json", json!([said("1772600600.000100", "U1", "Unlisted.")]))]);
    let report = importer.import("march", &["--readers", "everyone"]);
    assert_eq!(noted(&report, "held_back"), ["lost/2026-03-04.json"]);
    assert_eq!(report["unmatched"], json!(["user:max@example.org", "user:slack-U8"]));

    assert_eq!(importer.audience(FERRY), ["ana", "bo", "li"]);
    assert_eq!(importer.audience(BONUS), ["ana", "li"]);
    assert!(importer.audience(LUNCH).is_empty());
    for (asker, sees) in [("U6", true), ("U4", true), ("U5", false), ("U8", false)] {
        assert_eq!(importer.sees(&format!("asker={asker}"), FERRY), sees, "{asker}");
    }
    assert!(!importer.sees("asker=user:ana&room=group:slack-C1", BONUS), "a guest is in the room");
    assert!(importer.sees("asker=user:ana&room=group:slack-G1", BONUS));

    let ferry = importer.source(BO, FERRY);
    assert_eq!(ferry["text"], "@Bo the ferry leaves at six & returns at nine");
    assert_eq!((&ferry["author"], &ferry["collection"]), (&json!("user:ana"), &json!("general")));
    assert_eq!(importer.source(BO, "slack:C1/1772600100.000200")["thread"], FERRY);
    assert_eq!(importer.source(BO, "slack:C1/1772600300.000400")["author"], "agent:slack-U7");

    importer.import("march", &["--direct-messages"]);
    assert_eq!(importer.audience(LUNCH), ["ana", "bo"]);
}

#[test]
fn importing_again_from_a_folder_or_a_zip_changes_nothing() {
    let importer = Importer::new("exports");
    export(&importer, "march", &[]);
    assert_eq!(changes(&importer.import("march", &[])), 4);
    let again = importer.import("march", &[]);
    assert_eq!((changes(&again), &again["files_read"]), (0, &json!(0)));

    let windows = |(name, content): (&str, Value)| {
        (
            format!("Export März/{}", name.replace(".json", ".JSON")),
            format!("\u{FEFF}{content:#}").replace('\n', "\r\n"),
        )
    };
    let files: Vec<_> = workspace().into_iter().map(windows).collect();
    importer.write(
        "März 4.ZIP",
        zip(&files.iter().map(|(name, content)| (name.as_str(), content.clone())).collect::<Vec<_>>()),
    );
    let zipped = importer.import("März 4.ZIP", &[]);
    assert_eq!((changes(&zipped), &zipped["sources"]["unchanged"]), (0, &json!(4)));
    assert_eq!(importer.get("/v1/imports")["imports"].as_array().unwrap().len(), 1);
}

#[test]
fn exports_give_the_same_store_in_either_order() {
    let edited = json!({ "text": "The ferry leaves at seven.", "edited": { "ts": "1772700000.000000" } });
    let april = [
        ("channels.json", json!([])),
        (
            "groups.json",
            json!([{ "id": "C1", "name": "general", "members": ["U1"] }, { "id": "G1", "name": "pay", "members": ["U1"] }]),
        ),
        (
            "general/2026-03-04.json",
            json!([
                with(said("1772600000.000100", "U1", ""), edited),
                with(
                    said("1772600100.000200", "USLACKBOT", "This message was deleted."),
                    json!({ "subtype": "tombstone" })
                ),
            ]),
        ),
        ("general/2026-04-04.json", json!([said("1775300000.000100", "U1", "Quiet here.")])),
    ];
    for order in [["march", "april", "march"], ["april", "march", "march"]] {
        let importer = Importer::new("exports");
        export(&importer, "april", &april);
        export(&importer, "march", &[]);
        for month in order {
            importer.import(month, &[]);
        }
        importer.import("march", &["--complete", "--yes"]);
        assert_eq!(importer.source(ANA, FERRY)["text"], "The ferry leaves at seven.", "{order:?}");
        assert!(importer.audience("slack:C1/1772600100.000200").is_empty(), "{order:?}");
        for id in [FERRY, BONUS, "slack:C1/1772600300.000400", "slack:C1/1775300000.000100"] {
            assert_eq!(importer.audience(id), ["ana"], "{order:?} {id}");
        }
    }
}

#[test]
fn logs_of_edits_and_deletions_apply_to_their_messages() {
    let importer = Importer::new("exports");
    let original = said("1772600000.000100", "U1", "at six");
    let logs = json!([
        { "subtype": "message_changed", "ts": "1772700000.000000", "user": "U2", "text": "At eight.", "original": original },
        { "subtype": "message_deleted", "ts": "1772700001.000000", "deleted_ts": "1772600300.000400" },
    ]);
    export(&importer, "march", &[("general/2026-03-05.json", logs)]);
    importer.import("march", &[]);
    importer.import("march", &[]);
    let ferry = importer.source(ANA, FERRY);
    assert_eq!((&ferry["text"], &ferry["author"]), (&json!("At eight."), &json!("user:ana")));
    assert!(importer.audience("slack:C1/1772600300.000400").is_empty());
}

#[test]
fn an_import_deactivates_but_never_reactivates_or_promotes_against_an_admin() {
    let importer = Importer::new("exports");
    importer.principals(json!([{ "id": "user:bo", "active": false }, { "id": "user:ana", "external": true }]));
    let users = json!([user("U1", "Ana"), user("U2", "Bo"), with(user("U3", "Li"), json!({ "deleted": true }))]);
    export(&importer, "march", &[("users.json", users)]);
    importer.import("march", &[]);
    assert_eq!(importer.principal("U1")["external"], true);
    assert_eq!(
        (&importer.principal("U2")["active"], &importer.principal("U3")["active"]),
        (&json!(false), &json!(false))
    );
    assert_eq!(importer.principal("U4")["external"], true, "only a roster names them");

    export(&importer, "march", &[]);
    importer.import("march", &[]);
    assert_eq!(importer.principal("U3")["active"], false);
}

#[test]
fn a_public_channel_of_a_grid_is_open_to_its_own_workspace_alone() {
    let importer = Importer::new("grid");
    let elsewhere = |id, name| with(user(id, name), json!({ "team_id": "T2" }));
    let (ana, bo) = (user("W1", "Ana"), elsewhere("W2", "Bo"));
    let li = with(elsewhere("W3", "Li"), json!({ "enterprise_user": { "teams": ["T2", "T1"] } }));
    let (noor, gus) = (user("W6", "Noor"), with(user("W4", "Gus"), json!({ "is_restricted": true })));
    importer.json("org_users.json", json!([ana, bo, li, noor, gus]));
    importer.json("teams/east/users.json", json!([ana, bo, li, noor, gus]));
    importer.json(
        "teams/east/channels.json",
        json!([{ "id": "C1", "name": "general" }, { "id": "C2", "name": "pay", "is_private": true }]),
    );
    importer.json("channels.json", json!([{ "id": "C3", "name": "shared", "members": ["W2"] }]));
    for channel in ["teams/east/general", "teams/east/pay", "shared"] {
        importer.json(&format!("{channel}/2026-03-04.json"), json!([said("1772600000.000100", "W6", "Hello.")]));
    }
    importer.import("", &[]);
    assert_eq!(importer.audience(FERRY), ["ana", "li"]);
    assert!(importer.sees("asker=W6", FERRY) && !importer.sees("asker=W4", FERRY));
    assert!(importer.audience("slack:C2/1772600000.000100").is_empty());
    assert_eq!(importer.audience("slack:C3/1772600000.000100"), ["bo"]);

    importer.json("teams/east/users.json", json!([ana, noor]));
    importer.import("", &[]);
    assert_eq!(importer.audience(FERRY), ["ana"]);
}

#[test]
fn a_broken_day_fails_alone_and_a_dry_run_stores_nothing() {
    let importer = Importer::new("exports");
    export(&importer, "march", &[]);
    let rehearsal = importer.import("march", &["--dry-run"]);
    assert_eq!(rehearsal["joins"]["group:slack-G1 (#pay)"], json!(["user:ana", "user:li"]));
    assert_eq!(rehearsal["gains"]["group:slack-G1-readers"]["first"], json!([BONUS]));
    assert!(importer.audience(BONUS).is_empty() && importer.get("/v1/imports")["imports"] == json!([]));

    importer.write("march/general/2026-03-04.json", "[{");
    assert_eq!(noted(&importer.refused("march", &[]), "failed"), ["general/2026-03-04.json"]);
    assert_eq!(importer.audience(BONUS), ["ana", "li"]);
    assert!(importer.cli(&["imports"]).contains("1 failed"));
}
