use std::process::Stdio;
use std::time::Instant;

use super::*;

const ALL: [&str; 2] = ["--readers", "everyone"];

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

    let desk = Desk::new("notes");
    desk.write("trip.md", "# Ferry\n\nIt leaves at six.");
    desk.import("", &[]);
    assert_eq!(desk.source("asker=user:me", "file:notes/trip.md")["title"], "Ferry");
    assert!(desk.audience("file:notes/trip.md").is_empty());
}

#[test]
fn editing_one_paragraph_withdraws_only_what_rests_on_it() {
    let desk = Desk::new("drive");
    backdate(&desk.write("a.md", essay("tea")), 9);
    desk.import("", &ALL);
    desk.settle();
    let memories = || {
        let search = json!({ "query": "tea depot", "kinds": ["passage", "fact"], "limit": 100 });
        let found = desk.post(&format!("/v1/recall?{BO}"), search)["memories"].take();
        found
            .as_array()
            .unwrap()
            .iter()
            .map(|memory| (memory["id"].clone(), memory["text"].clone()))
            .collect::<Vec<_>>()
    };
    let before = memories();
    desk.write("a.md", essay("tea").replace("stocks 7", "stocks 70"));
    assert_eq!(desk.import("", &ALL)["sources"]["updated"], 1);
    let after = memories();
    assert!(before.len() >= 12);
    for memory in &before {
        assert_eq!(after.contains(memory), !mentions(&memory.1, "tea7"), "{memory:?}");
    }
}

#[test]
fn tables_in_a_folder_become_entities_with_the_folders_readers() {
    let desk = Desk::new("drive");
    desk.write("Depots.CSV", "code,name,crates\nd1,Harbour,4\nd2,Hill,9\n");
    assert_eq!(desk.import("", &["--readers", "user:bo"])["tables"][0]["rows"], 2);
    assert!(desk.shows(BO, "Harbour") && !desk.shows(LI, "Harbour"));
}

#[test]
fn a_renamed_file_keeps_its_source_and_its_revocation() {
    let desk = Desk::new("drive");
    desk.write("a.md", essay("tea"));
    desk.write("b.md", essay("rice"));
    desk.import("", &ALL);
    let revocation = desk.revoke(&["file:drive/b.md"]);

    desk.rename("a.md", "old/c.md");
    desk.remove("b.md");
    desk.write("d.md", essay("rice") + "One more line.");
    let report = desk.import("", &["--readers", "everyone", "--complete"]);
    assert_eq!((&report["files_renamed"], &report["sources"]["created"]), (&json!(2), &json!(0)));
    assert_eq!(desk.source(BO, "file:drive/a.md")["url"], "old/c.md");

    desk.write("a.md", "A new file under the old name.");
    desk.write("../elsewhere/copy.txt", essay("rice"));
    desk.import("", &ALL);
    assert_eq!(desk.import("../elsewhere", &ALL)["sources"]["revoked"], 1);
    assert_eq!(desk.source(BO, "file:drive/a.md~2")["url"], "a.md");
    assert!(!mentions(&desk.get(&format!("/v1/sources?{BO}")), "copy.txt") && !desk.sees(BO, "file:drive/b.md"));

    desk.ok("DELETE", &format!("/v1/revocations/{}", revocation["id"].as_str().unwrap()), Value::Null);
    assert!(mentions(&desk.source(BO, "file:drive/b.md"), "One more line"));
    assert_eq!(desk.import("../elsewhere", &ALL)["sources"]["created"], 1);
}

#[test]
fn rules_decide_the_readers_and_hold_back_the_rest() {
    let desk = Desk::new("drive");
    let rules = |pay: &str| {
        format!("[[rule]]\npath = 'public'\nreaders = ['everyone']\n[[rule]]\npath = 'pay'\nreaders = ['{pay}']\n")
    };
    for name in ["public/a.md", "pay/b.md", "pay/c.md", "loose.md"] {
        desk.write(name, name);
    }
    desk.write("stemma-readers.toml", rules("group:finanse"));
    assert!(mentions(&desk.refused("", &[]), "group:finanse"));
    desk.write("stemma-readers.toml", rules("group:finance"));
    assert!(mentions(&desk.refused("", &ALL), "drop --readers"));

    let rehearsal = desk.import("", &["--dry-run"]);
    assert_eq!(rehearsal["gains"]["group:finance"]["first"], json!(["file:drive/pay/b.md", "file:drive/pay/c.md"]));
    assert_eq!(rehearsal["members"]["group:finance"], json!(["agent:books", "user:ana", "user:li"]));
    assert!(desk.audience("file:drive/public/a.md").is_empty());
    assert_eq!(noted(&desk.import("", &[]), "held_back"), ["loose.md"]);
    assert_eq!(desk.audience("file:drive/pay/b.md"), ["ana", "li"]);

    desk.rename("public/a.md", "a.md");
    desk.write("pay/c.md", b"\xFF broken");
    desk.write("stemma-readers.toml", rules("user:ana"));
    desk.refused("", &[]);
    assert_eq!(desk.audience("file:drive/pay/b.md"), ["ana"]);
    assert!(desk.audience("file:drive/public/a.md").is_empty() && desk.audience("file:drive/pay/c.md").is_empty());

    desk.write("../above/drive/stemma-readers.toml", rules("user:ana"));
    desk.write("../above/drive/pay/d.md", "Ruled.");
    assert_eq!(noted(&desk.import("../above", &ALL), "held_back"), ["drive/pay/d.md"]);
}

#[test]
fn only_a_complete_sync_deletes_and_never_much_without_asking() {
    let desk = Desk::new("drive");
    let complete = ["--readers", "everyone", "--complete"];
    (0..10).for_each(|n| drop(desk.write(&format!("{n}.txt"), format!("Note{n}."))));
    desk.import("", &ALL);
    (0..2).for_each(|n| desk.remove(&format!("{n}.txt")));
    assert_eq!(changes(&desk.import("", &ALL)), 0);
    assert!(mentions(&desk.refused("5.txt", &complete), "only a part"));
    assert_eq!(changes(&desk.import("", &complete)), 2);

    (2..4).for_each(|n| desk.remove(&format!("{n}.txt")));
    assert_eq!(desk.refused("", &complete)["removal"]["stopped"], true);
    assert!(desk.sees(BO, "file:drive/2.txt"));
    assert_eq!(changes(&desk.import("", &["--readers", "everyone", "--complete", "--yes"])), 2);
    desk.write("0.txt", "Note0.");
    desk.import("", &complete);
    assert!(desk.sees(BO, "file:drive/0.txt") && !desk.sees(BO, "file:drive/2.txt"));
}

#[test]
fn a_folder_is_known_by_its_files_and_not_by_its_name_alone() {
    let desk = Desk::new("home");
    desk.write("ana/docs/a.md", essay("tea"));
    desk.write("bo/docs/a.md", essay("rice"));
    desk.import("ana/docs", &["--readers", "user:ana"]);
    desk.import("bo/docs", &["--readers", "user:bo"]);
    assert_eq!((desk.audience("file:docs/a.md"), desk.audience("file:docs~2/a.md")), (vec!["ana"], vec!["bo"]));

    desk.write("copy/docs/a.md", essay("tea"));
    assert_eq!(changes(&desk.import("copy/docs", &["--readers", "user:ana"])), 0);
    desk.write("copy/docs/sub/b.md", "Below.");
    desk.import("copy/docs/sub", &["--readers", "user:ana"]);
    assert!(desk.sees(ANA, "file:docs/sub/b.md"));

    backdate(&desk.write("last year/a.md", "Old words."), 365);
    let old = desk.import("last year", &["--readers", "user:ana", "--name", "docs", "--complete", "--yes"]);
    assert_eq!((changes(&old), &old["sources"]["outdated"]), (0, &json!(1)));
}

/// A PDF whose one page draws a form that draws itself.
fn endless_pdf() -> String {
    let resources = "/Resources << /XObject << /X 4 0 R >> >>";
    let objects = [
        "<< /Type /Catalog /Pages 2 0 R >>".to_owned(),
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>".to_owned(),
        format!("<< /Type /Page /Parent 2 0 R /MediaBox [0 0 9 9] {resources} /Contents 4 0 R >>"),
        format!("<< /Subtype /Form {resources} /Length 5 >>\nstream\n/X Do\nendstream"),
    ];
    let (mut file, mut table) = ("%PDF-1.4\n".to_owned(), "0000000000 65535 f \n".to_owned());
    for (number, object) in (1..).zip(objects) {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    format!("{file}xref\n0 5\n{table}trailer\n<< /Size 5 /Root 1 0 R >>\nstartxref\n{}\n%%EOF\n", file.len())
}

#[test]
fn a_file_that_breaks_a_parser_fails_alone_and_one_without_text_is_reported() {
    let desk = Desk::new("drive");
    desk.write("a.pdf", endless_pdf());
    desk.write("b.pdf", endless_pdf().replace("/X Do", "q Q q"));
    desk.write("c.docx", "not a zip");
    desk.write("d.html", "<h1>Fine</h1><p>Words.");
    for _ in 0..2 {
        let report = desk.refused("", &ALL);
        assert_eq!((noted(&report, "failed"), noted(&report, "no_text")), (vec!["a.pdf", "c.docx"], vec!["b.pdf"]));
    }
    assert!(desk.sees(BO, "file:drive/d.html"));
}

#[test]
fn nothing_outside_an_archive_or_a_folder_is_read() {
    let desk = Desk::new("drive");
    let files = [("../up.md", "Up."), ("/root.md", "Root."), ("in/a.md", "In."), ("more.zip", "PK")];
    desk.write("files.zip", zip(&files.map(|(name, content)| (name, content.to_owned()))));
    let report = desk.refused("files.zip", &ALL);
    assert_eq!(
        (noted(&report, "failed"), noted(&report, "not_read")),
        (vec!["../up.md", "/root.md"], vec!["more.zip"])
    );
    assert_eq!((changes(&report), desk.sees(BO, "file:files/in/a.md")), (1, true));

    // The size that the archive's directory declares for its one entry.
    let mut bomb = zip(&[("a.md", "A.".into())]);
    let entry = bomb.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
    bomb[entry + 24..entry + 28].copy_from_slice(&(1_u32 << 30).to_le_bytes());
    desk.write("bomb.zip", bomb);
    assert!(mentions(&desk.refused("bomb.zip", &ALL), "expands"));

    #[cfg(unix)]
    {
        desk.write("linked/a.md", "Own.");
        std::os::unix::fs::symlink(desk.write("secret.md", "Secret."), desk.folder.join("linked/b.md")).unwrap();
        assert_eq!(noted(&desk.import("linked", &ALL), "not_read"), ["b.md"]);
    }
}

#[test]
fn watch_follows_a_folder() {
    let desk = Desk::new("drive");
    desk.write("a.md", "First.");
    let mut watcher = command(&desk.data());
    let mut watcher =
        watcher.arg("import").arg(&desk.folder).args(ALL).arg("--watch").stdout(Stdio::null()).spawn().unwrap();
    let arrives = |id: &str| {
        let deadline = Instant::now() + Duration::from_secs(45);
        while !desk.sees(BO, id) && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(20));
        }
        desk.sees(BO, id)
    };
    let first = arrives("file:drive/a.md");
    desk.write("new/b.md", "Second.");
    let second = arrives("file:drive/new/b.md");
    watcher.kill().unwrap();
    watcher.wait().unwrap();
    assert!(first && second);
}
