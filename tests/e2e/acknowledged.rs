//! A seeded client for the tests of faults, which remembers what it has been promised.

use rand::prelude::*;

use crate::harness::*;

/// What a client has been promised.
#[derive(Default)]
pub struct Acknowledged {
    pub kept: Vec<String>,
    /// Revoked or erased.
    pub withdrawn: Vec<String>,
    pub erased: Vec<String>,
}

impl Acknowledged {
    /// Imports, consolidates, revokes, erases and backs up, for `steps` or until a request fails.
    pub fn work(&mut self, api: &Api, round: u64, steps: usize, rng: &mut StdRng) -> Option<()> {
        let ok =
            |method, route: &str, body| api.try_send(method, route, &body).ok().filter(|(status, _)| *status < 300);
        for step in 0..steps {
            match rng.random_range(0..10) {
                0 => drop(ok("POST", "/v1/consolidate", json!({}))?),
                1 => drop(ok("GET", "/v1/backup", Value::Null)?),
                kind @ 2..5 if !self.kept.is_empty() => {
                    let id = self.kept.swap_remove(rng.random_range(0..self.kept.len()));
                    let route = if kind == 2 { "/v1/erasures" } else { "/v1/revocations" };
                    ok("POST", route, json!({ "sources": [id], "reason": "withdrawn" }))?;
                    self.erased.extend((kind == 2).then(|| id.clone()));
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
        Some(())
    }

    pub fn check(&self, server: &Server) {
        let listed = server.get(&format!("/v1/sources?limit=10000&{ANA}"));
        let ids: Vec<&str> =
            listed["sources"].as_array().unwrap().iter().map(|it| it["id"].as_str().unwrap()).collect();
        assert_eq!(self.kept.iter().find(|id| !ids.contains(&id.as_str())), None, "an acknowledged write is gone");
        assert_eq!(self.withdrawn.iter().find(|id| ids.contains(&id.as_str())), None, "a revocation was undone");
        assert!(self.kept.iter().rev().take(3).all(|id| server.shows(ANA, id)));
        assert!(self.withdrawn.iter().rev().take(3).all(|id| !server.shows(ANA, id)));
    }
}
