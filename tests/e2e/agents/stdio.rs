//! `stemma mcp` on a folder of notes.

use std::time::{Duration, Instant};

use super::client::Mcp;
use crate::harness::*;

#[track_caller]
fn eventually(mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "it never came to hold");
        std::thread::sleep(Duration::from_millis(50));
    }
}

#[test]
fn clients_share_a_followed_folder_and_outlive_each_other() {
    let home = tempfile::tempdir().unwrap();
    let (data, notes) = (home.path().join("data"), home.path().join("my notes"));
    std::fs::create_dir(&notes).unwrap();
    std::fs::write(notes.join("garden.md"), "# Garden\n\nPlant the quince in March.\n").unwrap();
    let connect = || Mcp::stdio(&data, &[notes.to_str().unwrap()]);
    let mut first = connect();
    assert!(first.recalls("quince"), "the first answer waits for the import");
    let mut second = connect();
    second.call("remember", json!({ "text": "I prefer oolong." }));
    assert!(first.recalls("oolong") && cli(&data, &["sources", "list"]).contains("garden.md"));

    first.hang_up();
    assert!(second.recalls("quince"));
    let mut third = connect();
    assert!(third.recalls("oolong"));
    // This one holds the store now, and is killed.
    drop(second);
    std::fs::write(notes.join("garden.md"), "# Garden\n\nPlant the medlar in March.\n").unwrap();
    eventually(|| third.recalls("medlar"));
    assert!(!third.recalls("quince"));
    std::fs::write(notes.join("shed.md"), "Oil the shears.").unwrap();
    std::fs::remove_file(notes.join("garden.md")).unwrap();
    eventually(|| third.recalls("shears") && !third.recalls("medlar"));
    third.hang_up();
    assert!(!data.join("server.json").exists());
}

#[test]
fn it_needs_no_folder_and_names_a_wrong_one() {
    let home = tempfile::tempdir().unwrap();
    let data = home.path().join("data");
    assert!(cli_error(&data, &["mcp", "no-such-folder"]).contains("no-such-folder is not a folder"));
    let mut clients = [(); 3].map(|()| Mcp::stdio(&data, &[]));
    let fact = clients[0].call("remember", json!({ "text": "The wifi is called heron." }));
    assert!(fact["status"] == "stated" && clients.iter_mut().all(|client| client.recalls("heron")));
}
