//! Random edits to a folder, against a map of what it holds.

use std::collections::{BTreeMap, BTreeSet};

use rand::prelude::*;

use super::*;

#[test]
fn after_any_edits_a_complete_sync_shows_the_files_that_are_there_and_not_revoked() {
    for seed in 0..rounds(1, 20) {
        let (importer, mut random) = (Importer::new("drive"), StdRng::seed_from_u64(seed));
        let rules = importer.rules("[[rule]]\npath = 'open'\nreaders = ['user:bo']");
        let (mut files, mut revoked) = (BTreeMap::<String, String>::new(), BTreeSet::new());
        for round in 0..12 {
            for step in 0..4 {
                let fresh = format!("{}/{round}-{step}.md", ["open", "open", "shut"].choose(&mut random).unwrap());
                let chosen = files.keys().choose(&mut random).cloned();
                match (chosen, random.random_range(0..4)) {
                    (Some(name), 0) => {
                        importer.remove(&name);
                        files.remove(&name);
                    }
                    (Some(name), 1) => {
                        importer.rename(&name, &fresh);
                        let text = files.remove(&name).unwrap();
                        files.insert(fresh, text);
                    }
                    _ => {
                        let text = format!("a{round}x{step} b{round}x{step}");
                        importer.write(&fresh, &text);
                        files.insert(fresh, text);
                    }
                }
            }
            importer.import("", &["--rules", &rules, "--complete", "--yes"]);
            let listed = importer.get(&format!("/v1/sources?{BO}&limit=100"))["sources"].take();
            let ids: Vec<&str> =
                listed.as_array().unwrap().iter().map(|source| source["id"].as_str().unwrap()).collect();
            let word = |source: &Value, field: &str| source[field].as_str().unwrap().to_owned();
            let shown: BTreeMap<_, _> =
                ids.iter().map(|id| importer.source(BO, id)).map(|s| (word(&s, "url"), word(&s, "text"))).collect();
            let mut expected = files.clone();
            expected.retain(|name, text| name.starts_with("open") && !revoked.contains(text));
            assert_eq!((ids.len(), &shown), (expected.len(), &expected), "seed {seed}, round {round}");
            if let Some(id) = ids.choose(&mut random).filter(|_| round % 3 == 0) {
                revoked.insert(word(&importer.source(BO, id), "text"));
                importer.revoke(&[id]);
            }
        }
    }
}
