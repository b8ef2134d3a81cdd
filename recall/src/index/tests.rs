//! Random histories against an index that is built afresh, and against a store that never held the hidden part.
//! In tests a block has 64 nodes, so a few hundred writes cross many of them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rand::prelude::*;
use stemma_graph::erasure::Targets;
use stemma_graph::{NewPrincipal, NewSource, NodeSet, Reader, SourceKind, Store, System};
use tempfile::TempDir;

use crate::{Recall, Search, Settings};

const WORDS: [&str; 10] = ["valve", "pump", "gasket", "late", "price", "order", "Ana", "交货期", "yes", "why?"];
const QUERIES: [&str; 5] = ["valve", "late pump", "What did Ana say of the gasket price in March?", "交货", "title3"];

struct World {
    home: TempDir,
    store: Arc<Store>,
    system: System,
}

impl World {
    fn new() -> Self {
        let home = TempDir::new().unwrap();
        let (store, system) = stemma_knowledge::open(home.path()).unwrap();
        store
            .write(|draft| draft.put_principals(&[NewPrincipal::new("user:ana"), NewPrincipal::new("user:bo")]))
            .unwrap();
        Self { home, store, system }
    }

    fn recall(&self, folder: &str) -> Recall {
        let folder = self.home.path().join(folder);
        Recall::start(self.store.clone(), self.system.clone(), &folder, Settings::words_only(), false).unwrap()
    }

    fn put<'s>(&self, sources: impl IntoIterator<Item = &'s NewSource> + Clone) {
        self.store
            .write(|draft| sources.clone().into_iter().try_for_each(|it| draft.put_source(it, vec![], None).map(drop)))
            .unwrap();
    }

    fn erase(&self, id: &str) {
        let node = self.store.snapshot().unwrap().unfiltered(&self.system).source(id).unwrap().id();
        self.store.write(|draft| draft.erase(&Targets { nodes: vec![node], ..Targets::default() })).unwrap();
    }

    /// What Ana gets: sources, text and score.
    fn ask(&self, recall: &Recall, query: &str) -> Vec<(Vec<String>, String, Option<f64>)> {
        let snapshot = self.store.snapshot().unwrap();
        let view = snapshot.view(&self.system, &Reader::alone(&self.system, snapshot.directory(), "user:ana").unwrap());
        let search = Search { limit: Some(20), now: "2026-06-01T00:00:00Z".parse().ok(), ..Search::new(query) };
        let found = recall.search(&view, &search).unwrap().memories;
        found.into_iter().map(|it| (it.memory.sources, it.memory.text, it.memory.score)).collect()
    }
}

fn invent(rng: &mut StdRng, number: usize) -> NewSource {
    let paragraph = |rng: &mut StdRng| {
        (0..rng.random_range(1..6)).map(|_| *WORDS.choose(rng).unwrap()).collect::<Vec<_>>().join(" ")
    };
    let text = (0..rng.random_range(1..3)).map(|_| paragraph(rng)).collect::<Vec<_>>().join("\n\n");
    let at = format!("2026-0{}-01T{:02}:00:00Z", rng.random_range(2..5), rng.random_range(0..8)).parse().unwrap();
    let people = ["user:ana", "user:bo"];
    NewSource {
        kind: if rng.random_bool(0.2) { SourceKind::Document } else { SourceKind::Message },
        title: rng.random_bool(0.3).then(|| format!("title{}", rng.random_range(0..5))),
        author: people.choose(rng).map(|&id| id.into()),
        collection: rng.random_bool(0.8).then(|| format!("c{}", rng.random_range(0..2))),
        thread: rng.random_bool(0.2).then(|| "thread".into()),
        ..NewSource::new(format!("s{number}"), text, vec![people[usize::from(rng.random_bool(0.4))].into()], at)
    }
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = super::files_in(folder).unwrap().into_iter();
    entries.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

#[test]
fn answers_depend_neither_on_history_nor_on_what_is_hidden() {
    for seed in 0..3 {
        let (mut rng, world) = (StdRng::seed_from_u64(seed), World::new());
        let (mut recall, mut sources) = (world.recall("index"), BTreeMap::new());
        for round in 0..12 {
            let mut batch: Vec<(usize, NewSource)> =
                (round * 15..round * 15 + 15).map(|n| (n, invent(&mut rng, n))).collect();
            for (&number, before) in sources.iter().sample(&mut rng, 4) {
                let (edited, NewSource { text, .. }): (_, &NewSource) = (invent(&mut rng, number), before);
                batch.push((number, if rng.random() { edited } else { NewSource { text: text.clone(), ..edited } }));
            }
            world.put(batch.iter().map(|(_, source)| source));
            sources.extend(batch);
            match rng.random_range(0..5) {
                0 => recall = world.recall("index"),
                1 => world.erase(&sources.remove(&(round * 15)).unwrap().id),
                2 => drop(world.ask(&recall, "valve")),
                _ => recall.settle().unwrap(),
            }
        }
        let small = World::new();
        small.put(sources.values().filter(|source| source.readers == ["user:ana"]));
        let (afresh, alone) = (world.recall("afresh"), small.recall("index"));
        for query in QUERIES {
            let answer = world.ask(&recall, query);
            assert!(!answer.is_empty(), "{query}");
            assert_eq!(answer, world.ask(&afresh, query), "seed {seed}, afresh: {query}");
            assert_eq!(answer, small.ask(&alone, query), "seed {seed}, alone: {query}");
        }
    }
}

#[test]
fn the_texts_of_some_nodes_are_those_that_each_has() {
    let (mut rng, world) = (StdRng::seed_from_u64(8), World::new());
    world.put(&(0..400).map(|number| invent(&mut rng, number)).collect::<Vec<_>>());
    let recall = world.recall("index");
    recall.settle().unwrap();
    let catalog = &recall.engine.index.read().catalog;
    for share in [0.02, 0.5, 1.0] {
        let nodes: NodeSet = (0..catalog.next_node() as usize - 9).filter(|_| rng.random_bool(share)).collect();
        let is_held = |&text: &u32| catalog.copies(text).any(|node| nodes.contains(node as usize));
        let expected: Vec<usize> = (0..catalog.text_count()).filter(is_held).map(|text| text as usize).collect();
        assert!(!expected.is_empty());
        assert_eq!(Vec::from_iter(catalog.texts_of(&nodes).ones()), expected);
    }
}

/// A world of 100 sources, each with a word of its own, whose first three blocks are on disk.
fn sealed_world(word: &str) -> World {
    let (world, at) = (World::new(), "2026-03-01T00:00:00Z".parse().unwrap());
    let source = |n| NewSource::new(format!("s{n}"), format!("{word}{n}x"), vec!["user:ana".into()], at);
    world.put(&(0..100).map(source).collect::<Vec<_>>());
    world.recall("index").settle().unwrap();
    assert_eq!(super::files_in(&world.home.path().join("index/words")).unwrap().len(), 3);
    world
}

#[test]
fn files_that_are_damaged_or_of_another_ledger_are_rebuilt() {
    let world = sealed_world("parcel");
    let finds_all = |world: &World, word: &str| {
        let recall = world.recall("index");
        assert!((0..100).all(|n| world.ask(&recall, &format!("{word}{n}x"))[0].0 == [format!("s{n}")]));
        recall.settle().unwrap();
    };
    let damages: [fn(&mut Vec<u8>); 3] = [
        |bytes| bytes.iter_mut().take(20).for_each(|byte| *byte ^= 1),
        |bytes| bytes.truncate(bytes.len() / 2),
        Vec::clear,
    ];
    for damage in damages {
        for file in &files(&world.home.path().join("index/words")) {
            let mut bytes = fs::read(file).unwrap();
            damage(&mut bytes);
            fs::write(file, bytes).unwrap();
        }
        finds_all(&world, "parcel");
    }
    let other = sealed_world("pallet");
    fs::remove_dir_all(other.home.path().join("index")).unwrap();
    fs::rename(world.home.path().join("index"), other.home.path().join("index")).unwrap();
    finds_all(&other, "pallet");
}

#[test]
fn erased_terms_leave_the_disk_also_when_the_process_was_down() {
    let world = sealed_world("parcel");
    let on_disk = |term: &str| {
        let holds = |file: &_| String::from_utf8_lossy(&fs::read(file).unwrap()).contains(term);
        files(&world.home.path().join("index/words")).iter().any(holds)
    };
    let running = world.recall("index");
    running.settle().unwrap();
    assert!(on_disk("parcel7x"));
    world.erase("s7");
    running.purge().unwrap();
    assert!(!on_disk("parcel7x") && on_disk("parcel8x") && on_disk("parcel40x"));

    drop(running);
    world.erase("s40");
    world.recall("index").purge().unwrap();
    assert!(!on_disk("parcel40x") && on_disk("parcel8x"));
}
