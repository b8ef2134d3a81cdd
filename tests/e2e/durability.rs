//! A node that is killed, runs out of disk or loses its indexes keeps every write that it acknowledged.

use std::path::Path;
use std::time::Duration;

use rand::prelude::*;

use crate::harness::*;

/// What a client has been promised.
#[derive(Default)]
struct Acknowledged {
    kept: Vec<String>,
    withdrawn: Vec<String>,
}

impl Acknowledged {
    /// Imports, consolidates, revokes, erases and backs up, until the server stops answering.
    fn work(&mut self, api: &Api, round: u64, rng: &mut StdRng) -> Option<()> {
        let ok =
            |method, route: &str, body| api.try_send(method, route, &body).ok().filter(|(status, _)| *status < 300);
        for step in 0.. {
            match rng.random_range(0..10) {
                0 => drop(ok("POST", "/v1/consolidate", json!({}))?),
                1 => drop(ok("GET", "/v1/backup", Value::Null)?),
                kind @ 2..5 if !self.kept.is_empty() => {
                    let id = self.kept.swap_remove(rng.random_range(0..self.kept.len()));
                    let route = if kind == 2 { "/v1/erasures" } else { "/v1/revocations" };
                    ok("POST", route, json!({ "sources": [id], "reason": "withdrawn" }))?;
                    self.withdrawn.push(id);
                }
                _ => {
                    let ids: Vec<String> =
                        (0..rng.random_range(1..8)).map(|n| format!("r{round}s{step}n{n}x")).collect();
                    let sources = ids.iter().map(|id| source(id, &format!("Parcel {id} arrived late."), &["everyone"]));
                    ok("POST", "/v1/sources", json!({ "sources": sources.collect::<Vec<_>>() }))?;
                    self.kept.extend(ids);
                }
            }
        }
        None
    }

    fn check(&self, server: &Server) {
        let listed = server.get(&format!("/v1/sources?limit=10000&{ANA}"));
        let ids: Vec<&str> =
            listed["sources"].as_array().unwrap().iter().map(|it| it["id"].as_str().unwrap()).collect();
        assert_eq!(self.kept.iter().find(|id| !ids.contains(&id.as_str())), None, "an acknowledged write is gone");
        assert_eq!(self.withdrawn.iter().find(|id| ids.contains(&id.as_str())), None, "a revocation was undone");
        assert!(self.kept.iter().rev().take(3).all(|id| server.shows(ANA, id)));
        assert!(self.withdrawn.iter().rev().take(3).all(|id| !server.shows(ANA, id)));
    }
}

#[test]
fn kills_at_random_moments_lose_nothing() {
    for seed in 0..rounds(1, 20) {
        let (mut server, mut promised, mut rng) =
            (Server::organization(), Acknowledged::default(), StdRng::seed_from_u64(seed));
        for round in 0..10 {
            let (api, moment) = (Api::clone(&server), Duration::from_millis(rng.random_range(20..400)));
            std::thread::scope(|scope| {
                let client = scope.spawn(|| promised.work(&api, round, &mut rng));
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
    }
}

fn files_under(folder: &Path) -> Vec<std::path::PathBuf> {
    let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

#[test]
fn an_index_that_is_gone_cut_short_or_out_of_date_is_rebuilt() {
    let mut server = Server::organization();
    // Enough passages to fill a block of the index, which is then written to disk.
    let filler: String = (0..66_000).map(|n| format!("{n}?\n\n")).collect();
    server.add([source("old", "The zircon margin fell.", &["everyone"]), source("filler", &filler, &["user:bo"])]);
    server.settle();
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
    let promised = Acknowledged { kept, withdrawn: Vec::new() };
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
