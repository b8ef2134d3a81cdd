use std::process::Stdio;
use std::time::Instant;

use super::*;

fn essay(topic: &str) -> String {
    (0..12).map(|n| format!("The {topic} depot {topic}{n} stocks {n} {topic} crates.\n\n")).collect()
}

#[test]
fn notes_on_a_laptop_need_no_set_up_and_are_private() {
    let home = tempfile::tempdir().unwrap();
    let (data, notes) = (home.path().join("data"), home.path().join("My nötes"));
    std::fs::create_dir_all(notes.join(".git")).unwrap();
    for (name, content) in
        [("Trip.MD", "\u{FEFF}# Ferry\r\n\r\nIt leaves at six.\r\n"), ("a.png", "dots"), (".git/a.md", "hidden")]
    {
        std::fs::write(notes.join(name), content).unwrap();
    }
    let report = cli(&data, &["import", notes.to_str().unwrap()]);
    assert!(report.contains("1 created") && report.contains("a.png"), "{report}");
    cli(&data, &["import", notes.join("Trip.MD").to_str().unwrap()]);
    assert!(cli(&data, &["imports"]).contains("My nötes"));

    let importer = Importer::new("notes");
    importer.write("trip.md", "# Ferry\n\nIt leaves at six.");
    importer.import("", &[]);
    assert_eq!(importer.source("asker=user:me", "file:notes/trip.md")["title"], "Ferry");
    assert!(importer.audience("file:notes/trip.md").is_empty());
}

#[test]
fn editing_one_paragraph_withdraws_only_what_rests_on_it() {
    let importer = Importer::new("drive");
    backdate(&importer.write("a.md", essay("tea")), 9);
    importer.import("", &ALL);
    importer.settle();
    let memories = || {
        let search = json!({ "query": "tea depot", "kinds": ["passage", "fact"], "limit": 100 });
        let found = importer.post(&format!("/v1/recall?{BO}"), search)["memories"].take();
        found
            .as_array()
            .unwrap()
            .iter()
            .map(|memory| (memory["id"].clone(), memory["text"].clone()))
            .collect::<Vec<_>>()
    };
    let before = memories();
    importer.write("a.md", essay("tea").replace("stocks 7", "stocks 70"));
    assert_eq!(importer.import("", &ALL)["sources"]["updated"], 1);
    let after = memories();
    assert!(before.len() >= 12);
    for memory in &before {
        assert_eq!(after.contains(memory), !mentions(&memory.1, "tea7"), "{memory:?}");
    }
}

#[test]
fn tables_in_a_folder_become_entities_with_the_folders_readers() {
    let importer = Importer::new("drive");
    importer.write("Depots.CSV", "code,name,crates\nd1,Harbour,4\nd2,Hill,9\n");
    assert_eq!(importer.import("", &["--dry-run"])["tables"][0]["rows"], 2);
    assert_eq!(importer.import("", &["--readers", "user:bo"])["tables"][0]["rows"], 2);
    assert!(importer.shows(BO, "Harbour") && !importer.shows(LI, "Harbour"));
}

#[test]
fn whatever_loses_its_rule_loses_its_readers() {
    let importer = Importer::new("drive");
    let at = "2026-03-04T09:30:00Z";
    importer.write("depots.csv", "code,name\nd1,Harbour\n");
    importer.json("feed.jsonl", json!({ "id": "a", "text": "Quay", "occurred_at": at }));
    importer.json(
        "chat.json",
        json!({ "id": "1", "chatId": "19:a", "createdDateTime": at, "body": { "content": "Jetty" } }),
    );
    importer.write("list.eml", "From: ana@example.org\n\nWharf");
    for (rules, shows) in [("readers = ['user:bo']", true), ("readers = []", false), ("readers = ['user:bo']", true)] {
        let rules = importer.rules(&format!("[[rule]]\npath = '**'\n{rules}"));
        assert_eq!(noted(&importer.import("", &["--rules", &rules]), "held_back").len(), if shows { 0 } else { 4 });
        for word in ["Harbour", "Quay", "Jetty", "Wharf"] {
            assert_eq!(importer.shows(BO, word), shows, "{word}");
        }
    }
}

#[test]
fn a_renamed_file_keeps_its_source_and_its_revocation() {
    let importer = Importer::new("drive");
    importer.write("a.md", essay("tea"));
    importer.write("b.md", essay("rice"));
    importer.import("", &ALL);
    let revocation = importer.revoke(&["file:drive/b.md"]);

    importer.rename("a.md", "old/c.md");
    importer.remove("b.md");
    importer.write("d.md", essay("rice") + "One more line.");
    let report = importer.import("", &["--readers", "everyone", "--complete"]);
    assert_eq!((&report["files_renamed"], &report["sources"]["created"]), (&json!(2), &json!(0)));
    assert_eq!(importer.source(BO, "file:drive/a.md")["url"], "old/c.md");

    importer.write("a.md", "A new file under the old name.");
    importer.write("../elsewhere/copy.txt", essay("rice"));
    importer.import("", &ALL);
    assert_eq!(importer.import("../elsewhere", &ALL)["sources"]["revoked"], 1);
    assert_eq!(importer.source(BO, "file:drive/a.md~2")["url"], "a.md");
    assert!(
        !mentions(&importer.get(&format!("/v1/sources?{BO}")), "copy.txt") && !importer.sees(BO, "file:drive/b.md")
    );

    importer.ok("DELETE", &format!("/v1/revocations/{}", revocation["id"].as_str().unwrap()), Value::Null);
    assert!(mentions(&importer.source(BO, "file:drive/b.md"), "One more line"));
    assert_eq!(importer.import("../elsewhere", &ALL)["sources"]["created"], 1);
}

#[test]
fn a_withdrawn_file_that_is_edited_and_moved_to_another_import_does_not_come_back() {
    for route in ["/v1/revocations", "/v1/erasures"] {
        let importer = Importer::new("drive");
        let edited = |topic: &str, line: &str| essay(topic) + line;
        importer.write("tea.md", essay("tea"));
        importer.write("rice.md", essay("rice"));
        importer.import("", &ALL);
        let withdrawal = importer.post(route, json!({ "sources": ["file:drive/tea.md", "file:drive/rice.md"] }));
        let elsewhere = || {
            let sources = importer.import("../elsewhere", &ALL)["sources"].take();
            json!([sources["revoked"], sources["created"]])
        };

        // One is the same file under another name. The other is saved anew, and only its name is the same.
        importer.write("tea.md", edited("tea", "One more line."));
        importer.rename("tea.md", "../elsewhere/drinks.md");
        importer.write("../elsewhere/a/rice.md", edited("rice", "One more line."));
        importer.remove("rice.md");
        importer.import("", &["--readers", "everyone", "--complete", "--yes"]);
        assert_eq!(elsewhere(), json!([2, 0]));

        importer.write("../saved.md", edited("tea", "Another line."));
        importer.rename("../saved.md", "../elsewhere/drinks.md");
        importer.write("../elsewhere/b/rice.md", edited("rice", "From the same template."));
        importer.write("../elsewhere/leaves.md", edited("tea", "From the same template."));
        assert_eq!(elsewhere(), json!([2, 2]), "a like text alone is another document");
        if route == "/v1/revocations" {
            importer.ok("DELETE", &format!("{route}/{}", withdrawal["id"].as_str().unwrap()), Value::Null);
            assert_eq!(elsewhere(), json!([0, 2]));
        }
    }
}

#[test]
fn an_erased_file_leaves_no_name_behind_and_does_not_come_back() {
    let importer = Importer::new("falconry");
    importer.write("zirconplan.md", essay("zircon"));
    importer.import("", &ALL);
    importer.post("/v1/erasures", json!({ "sources": ["file:falconry/zirconplan.md"], "reason": "asked" }));
    importer.rename("zirconplan.md", "zirconplan2.md");
    assert_eq!(importer.import("", &ALL)["sources"]["revoked"], 1);
    for file in std::fs::read_dir(importer.data()).unwrap().filter_map(|file| std::fs::read(file.unwrap().path()).ok())
    {
        let file = String::from_utf8_lossy(&file);
        assert!(!file.contains("zircon") && !file.contains("falconry"));
    }
}

#[test]
fn rules_decide_the_readers_and_hold_back_the_rest() {
    let importer = Importer::new("drive");
    let rules = |pay: &str| {
        format!("[[rule]]\npath = 'public'\nreaders = ['everyone']\n[[rule]]\npath = 'pay'\nreaders = ['{pay}']\n")
    };
    for name in ["public/a.md", "pay/b.md", "pay/c.md", "loose.md"] {
        importer.write(name, name);
    }
    let file = importer.rules(&rules("group:finanse"));
    let ruled = ["--rules", &file];
    assert!(mentions(&importer.refused("", &ruled), "group:finanse"));
    importer.rules(&rules("group:finance"));
    assert!(mentions(&importer.refused("", &[ruled, ALL].concat()), "drop --readers"));

    let rehearsal = importer.import("", &["--rules", &file, "--dry-run"]);
    assert_eq!(rehearsal["gains"]["group:finance"]["first"], json!(["file:drive/pay/b.md", "file:drive/pay/c.md"]));
    assert_eq!(rehearsal["members"]["group:finance"], json!(["agent:books", "user:ana", "user:li"]));
    assert!(importer.audience("file:drive/public/a.md").is_empty());
    assert_eq!(noted(&importer.import("", &ruled), "held_back"), ["loose.md"]);
    assert_eq!(importer.audience("file:drive/pay/b.md"), ["ana", "li"]);

    importer.rename("public/a.md", "a.md");
    importer.write("pay/c.md", b"\xFF broken");
    importer.rules(&rules("user:ana"));
    importer.refused("", &ruled);
    assert_eq!(importer.audience("file:drive/pay/b.md"), ["ana"]);
    assert!(
        importer.audience("file:drive/public/a.md").is_empty() && importer.audience("file:drive/pay/c.md").is_empty()
    );

    importer.write("../above/drive/stemma-readers.toml", rules("user:ana"));
    importer.write("../above/drive/pay/d.md", "Ruled.");
    assert_eq!(noted(&importer.import("../above", &ALL), "held_back"), ["drive/pay/d.md"]);
}

#[test]
fn rules_that_lie_in_the_folder_are_followed_only_when_they_are_named() {
    let importer = Importer::new("drive");
    importer.write("pay.md", "Zircon.");
    let planted = importer.write("stemma-readers.toml", "[[rule]]\npath = '**'\nreaders = ['everyone']");
    for (path, options) in [("", &[][..]), ("pay.md", &[]), ("", &["--readers", "user:ana"])] {
        assert!(mentions(&importer.refused(path, options), "--rules"));
    }
    importer.import("", &["--rules", &importer.rules("[[rule]]\npath = '**'\nreaders = ['user:ana']")]);
    assert_eq!(importer.audience("file:drive/pay.md"), ["ana"]);
    importer.import("", &["--rules", planted.to_str().unwrap()]);
    assert_eq!(importer.audience("file:drive/pay.md"), ["ana", "bo", "li"]);
}

#[test]
fn renaming_a_restricted_folder_stops_the_sync_and_emptying_it_does_not() {
    let importer = Importer::new("drive");
    let rules = "[[rule]]\npath = '**'\nreaders = ['everyone']\n[[rule]]\npath = 'hr'\nreaders = ['user:ana']\n";
    let ruled = ["--rules", &importer.rules(rules)];
    importer.write("hr/plan.md", "Zircon.");
    importer.write("all/menu.md", "Soup.");
    importer.import("", &ruled);
    importer.import("all", &ruled);

    importer.rename("hr", "people");
    for path in ["", "people"] {
        assert!(mentions(&importer.refused(path, &ruled), "matches nothing") && !importer.shows(BO, "zircon"));
    }
    importer.rename("people", "hr");
    importer.remove("hr/plan.md");
    importer.import("", &ruled);
    std::fs::remove_dir(importer.folder.join("hr")).unwrap();
    importer.rules(&format!("{rules}optional = true"));
    importer.import("", &ruled);
}

#[test]
fn only_a_complete_sync_deletes_and_never_much_without_asking() {
    let importer = Importer::new("drive");
    let complete = ["--readers", "everyone", "--complete"];
    (0..10).for_each(|n| drop(importer.write(&format!("{n}.txt"), format!("Note{n}."))));
    importer.import("", &ALL);
    (0..2).for_each(|n| importer.remove(&format!("{n}.txt")));
    assert_eq!(changes(&importer.import("", &ALL)), 0);
    assert!(mentions(&importer.refused("5.txt", &complete), "only a part"));
    assert_eq!(changes(&importer.import("", &complete)), 2);

    (2..4).for_each(|n| importer.remove(&format!("{n}.txt")));
    assert_eq!(importer.refused("", &complete)["removal"]["stopped"], true);
    assert!(importer.sees(BO, "file:drive/2.txt"));
    assert_eq!(changes(&importer.import("", &["--readers", "everyone", "--complete", "--yes"])), 2);
    importer.write("0.txt", "Note0.");
    importer.import("", &complete);
    assert!(importer.sees(BO, "file:drive/0.txt") && !importer.sees(BO, "file:drive/2.txt"));
}

#[test]
fn a_folder_is_known_by_its_files_and_not_by_its_name_alone() {
    let importer = Importer::new("home");
    importer.write("ana/docs/a.md", essay("tea"));
    importer.write("bo/docs/a.md", essay("rice"));
    importer.import("ana/docs", &["--readers", "user:ana"]);
    importer.import("bo/docs", &["--readers", "user:bo"]);
    assert_eq!((importer.audience("file:docs/a.md"), importer.audience("file:docs~2/a.md")), (vec!["ana"], vec!["bo"]));

    importer.write("copy/docs/a.md", essay("tea"));
    assert_eq!(changes(&importer.import("copy/docs", &["--readers", "user:ana"])), 0);
    importer.write("copy/docs/sub/b.md", "Below.");
    importer.import("copy/docs/sub", &["--readers", "user:ana"]);
    assert!(importer.sees(ANA, "file:docs/sub/b.md"));

    backdate(&importer.write("last year/a.md", "Old words."), 365);
    let old = importer.import("last year", &["--readers", "user:ana", "--name", "docs", "--complete", "--yes"]);
    assert_eq!((changes(&old), &old["sources"]["outdated"]), (0, &json!(1)));
}

#[test]
fn watch_follows_a_folder() {
    let importer = Importer::new("drive");
    importer.write("a.md", "First.");
    let mut watcher = command(&importer.data());
    let mut watcher =
        watcher.arg("import").arg(&importer.folder).args(ALL).arg("--watch").stdout(Stdio::null()).spawn().unwrap();
    let arrives = |id: &str| {
        let deadline = Instant::now() + Duration::from_secs(45);
        while !importer.sees(BO, id) && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(20));
        }
        importer.sees(BO, id)
    };
    let first = arrives("file:drive/a.md");
    importer.write("new/b.md", "Second.");
    let second = arrives("file:drive/new/b.md");
    watcher.kill().unwrap();
    watcher.wait().unwrap();
    assert!(first && second);
}
