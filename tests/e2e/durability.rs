//! A node that is killed, runs out of disk, loses its indexes or has its clock jump keeps every write that it acknowledged.

use std::path::Path;
use std::time::Duration;

use rand::prelude::*;

use crate::acknowledged::Acknowledged;
use crate::erasure::left_in;
use crate::harness::*;

#[test]
fn kills_at_random_moments_lose_nothing() {
    for seed in 0..rounds(1, 20) {
        let (mut server, mut promised, mut rng) =
            (Server::organization(), Acknowledged::default(), StdRng::seed_from_u64(seed));
        for round in 0..10 {
            let (api, moment) = (Api::clone(&server), Duration::from_millis(rng.random_range(20..400)));
            std::thread::scope(|scope| {
                let client = scope.spawn(|| promised.work(&api, round, usize::MAX, &mut rng));
                std::thread::sleep(moment);
                assert!(!client.is_finished(), "a request failed before the kill: {}", server.log());
                server.kill();
            });
            server.start();
            promised.check(&server);
        }
        server.settle();
        let newest = promised.kept.last().unwrap();
        let below = server.get(&format!("/v1/lineage?source={newest}&direction=down&{ANA}"));
        let facts = below["nodes"].as_array().unwrap().iter().filter(|node| node["kind"] == "fact");
        assert_eq!(facts.count(), 1, "consolidation resumed without a duplicate");
        server.cli(&["verify"]);
        server.kill();
        assert_eq!(left_in(&server.data(), &Vec::from_iter(promised.erased.iter().map(String::as_str))), [""; 0]);
    }
}

#[test]
fn a_backup_that_is_cut_off_leaves_the_one_before_it() {
    use std::io::{Read, Write};
    let server = Server::organization();
    let file = server.home.path().join("backup.zip");
    server.cli(&["backup", file.to_str().unwrap()]);
    let sound = std::fs::read(&file).unwrap();
    // A stand-in for a server that dies in mid-answer, behind a proxy that states no length.
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    for length in [0, sound.len() / 2, sound.len() - 30] {
        let refusal = std::thread::scope(|scope| {
            scope.spawn(|| {
                let mut stream = listener.accept().unwrap().0;
                stream
                    .write_all(&[b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n", &sound[..length]].concat())
                    .unwrap();
                stream.shutdown(std::net::Shutdown::Write).unwrap();
                stream.read_to_end(&mut Vec::new()).ok();
            });
            cli_error(&server.data(), &["backup", file.to_str().unwrap(), "--server", &url, "--key", ROOT_KEY])
        });
        assert!(refusal.contains("not a sound backup") && std::fs::read(&file).unwrap() == sound, "{refusal}");
    }
}

#[test]
fn a_ledger_that_is_cut_short_or_overwritten_is_refused_and_left_alone() {
    let mut server = Server::on_sqlite().staffed();
    server.add([source("filler", &"Pallets and crates? ".repeat(20_000), &["everyone"])]);
    server.stop();
    let file = server.data().join("ledger.sqlite");
    let sound = std::fs::read(&file).unwrap();
    for damaged in [&sound[..sound.len() / 2], &sound[..50], &vec![7; sound.len()]] {
        std::fs::write(&file, damaged).unwrap();
        let refusal = cli_error(&server.data(), &["principals", "list"]);
        assert!(refusal.contains("ledger"), "{refusal}");
        assert!(std::fs::read(&file).unwrap() == damaged);
    }
}

#[test]
#[ignore = "needs STEMMA_TEST_FAKETIME to be the path of libfaketime"]
fn a_clock_that_jumps_loses_nothing_and_undoes_nothing() {
    let (library, folder) = (std::env::var("STEMMA_TEST_FAKETIME").unwrap(), tempfile::tempdir().unwrap());
    let (clock, draft) = (folder.path().join("clock"), folder.path().join("draft"));
    let set = |offset: &str| std::fs::write(&draft, offset).and_then(|()| std::fs::rename(&draft, &clock)).unwrap();
    set("+0d");
    let environment = [
        ("LD_PRELOAD", library.as_str()),
        ("FAKETIME_TIMESTAMP_FILE", clock.to_str().unwrap()),
        ("FAKETIME_NO_CACHE", "1"),
        ("FAKETIME_DONT_FAKE_MONOTONIC", "1"),
    ];
    let mut server = Server::with_environment(&environment).staffed();
    let tomorrow = chrono::Utc::now() + chrono::TimeDelta::days(1);
    let key = server.post("/v1/keys", json!({ "principal": "user:ana", "scopes": ["read"], "expires_at": tomorrow }));
    let (mut promised, mut rng) = (Acknowledged::default(), StdRng::seed_from_u64(1));
    for (round, offset) in (0..).zip(["-400d", "+400d", "+0d"]) {
        set(offset);
        promised.work(&server, round, 20, &mut rng).unwrap();
        promised.check(&server);
        let status = server.with_key(key["key"].as_str().unwrap()).status("GET", "/v1/whoami", Value::Null);
        assert_eq!(status, if offset == "+400d" { 401 } else { 200 }, "a key expires by the node's clock");
    }
    server.kill();
    server.start();
    promised.check(&server);
    server.cli(&["verify"]);
}

fn files_under(folder: &Path) -> Vec<std::path::PathBuf> {
    let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

#[test]
fn an_index_that_is_gone_cut_short_or_out_of_date_is_rebuilt() {
    let mut server = Server::organization();
    let filler: String = (0..5_000).map(|n| format!("{n}?\n\n")).collect();
    server.add([source("old", "The zircon margin fell.", &["everyone"]), source("filler", &filler, &["user:bo"])]);
    server.fill_a_block();
    server.stop();
    let is_projection = |path: &std::path::PathBuf| !path.file_name().unwrap().to_string_lossy().starts_with("ledger.");
    let projections =
        |server: &Server| files_under(&server.data()).into_iter().filter(is_projection).collect::<Vec<_>>();
    let earlier: Vec<_> = projections(&server).into_iter().map(|path| (std::fs::read(&path).unwrap(), path)).collect();
    assert!(earlier.len() > 1, "there is an index to damage");

    server.start();
    server.add([
        source("old", "The garnet margin rose.", &["everyone"]),
        source("new", "Quartz prices held.", &["everyone"]),
    ]);
    server.settle();
    for damage in ["out of date", "cut short", "gone"] {
        server.stop();
        for path in projections(&server) {
            let bytes = std::fs::read(&path).unwrap();
            match damage {
                "cut short" => std::fs::write(path, &bytes[..bytes.len() / 2]).unwrap(),
                _ => std::fs::remove_file(path).unwrap(),
            }
        }
        earlier
            .iter()
            .filter(|_| damage == "out of date")
            .for_each(|(bytes, path)| std::fs::write(path, bytes).unwrap());
        server.start();
        assert!(server.shows(BO, "4711"), "{damage}");
        assert!(server.shows(ANA, "garnet") && server.shows(ANA, "quartz") && !server.shows(ANA, "zircon"), "{damage}");
        server.settle();
    }
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs the right to mount a file system"]
fn a_full_disk_refuses_writes_whole_and_loses_nothing() {
    let mut server = Server::on_sqlite();
    server.stop();
    let data = server.data();
    let system = |program, words: &[&str]| {
        assert!(std::process::Command::new(program).args(words).arg(&data).status().unwrap().success())
    };
    system("mount", &["-t", "tmpfs", "-o", "size=3m", "tmpfs"]);
    server.start();
    let mut server = server.staffed();
    let filler = "Pallets and crates. ".repeat(2_000);
    let write = |api: &Api, id: &str| {
        api.status(
            "POST",
            "/v1/sources",
            json!({ "sources": [source(id, &format!("Parcel {id}.\n\n{filler}"), &["everyone"])] }),
        )
    };
    let kept = (0..1_000).map(|n| format!("n{n}x")).take_while(|id| write(&server, id) == 200).collect();
    let promised = Acknowledged { kept, ..Acknowledged::default() };
    assert!((1..1_000).contains(&promised.kept.len()) && !server.sees(ANA, &format!("n{}x", promised.kept.len())));
    promised.check(&server);

    system("mount", &["-o", "remount,size=64m"]);
    assert_eq!(write(&server, "later"), 200, "it recovers once there is room");
    server.kill();
    server.start();
    promised.check(&server);
    server.kill();
    system("umount", &[]);
}

#[test]
#[cfg(unix)]
fn the_data_folder_is_private_to_its_owner() {
    use std::os::unix::fs::PermissionsExt;
    let server = Server::organization();
    server.add([source("memo", "Budgets close in May.", &["everyone"])]);
    server.settle();
    for path in files_under(&server.data()).into_iter().chain([server.data()]) {
        assert!(path.metadata().map_or(true, |it| it.permissions().mode() & 0o077 == 0), "{}", path.display());
    }
}
