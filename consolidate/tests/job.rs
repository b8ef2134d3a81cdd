//! Random histories against a fresh store that holds only what one reader can see at the end.

#![cfg(test)]

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use stemma_consolidate::Job;
use stemma_graph::{Draft, NewPrincipal, NewSource, NodeId, Reader, Result, Store, System};
use stemma_knowledge::prelude::*;
use stemma_knowledge::{EntityWrite, MemoryKind, When, Writer};

const NAMES: [&str; 4] = ["Norvik", "Norvik Marine", "Osprey", "北辰"];
const SENTENCES: [&str; 8] = [
    "{} delivered the racks # days late.",
    "{} failed the audit.",
    "I think {} might close plant #.",
    "{}'s lead time is now # days.",
    "Did {} confirm order #?",
    "I paid {} yesterday.",
    "Thanks all!",
    "{} 的交货期改为 # 天。",
];
const AUDIENCES: [&[&str]; 3] = [&["everyone"], &["user:ana", "user:clerk"], &["user:clerk"]];

struct World {
    store: Arc<Store>,
    system: System,
    job: Arc<Job>,
    _folder: tempfile::TempDir,
}

impl World {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (store, system) = stemma_knowledge::open(folder.path()).unwrap();
        let world = Self { job: Job::new(store.clone(), system.clone(), None), store, system, _folder: folder };
        world.write(|draft| draft.put_principals(&["user:ana", "user:clerk"].map(NewPrincipal::new)));
        world
    }

    fn write<T>(&self, plan: impl FnMut(&mut Draft) -> Result<T>) {
        self.store.write(plan).unwrap();
    }

    fn put(&self, source: &NewSource) {
        self.write(|draft| draft.put_source(source, vec![], None));
    }

    /// A source whose id starts with `name:` gives a supplier that name.
    fn put_name(&self, source: &NewSource) {
        self.put(source);
        let Some(name) = source.id.strip_prefix("name:") else { return };
        let fields = [("code".into(), format!("k{}", name.len()).into()), ("name".into(), name.into())].into();
        let write =
            [EntityWrite { type_name: "supplier".into(), fields, source: source.id.clone(), ..Default::default() }];
        self.write(|draft| {
            let reader = Reader::alone(&self.system, draft.directory(), "user:clerk")?;
            draft
                .write_entities(&write, &Writer { reader: &reader, is_connector: true, run: None, qualifier: |_| None })
        });
    }

    fn restart(&mut self) {
        self.job = Job::new(self.store.clone(), self.system.clone(), None);
    }

    fn revision(&self) -> u64 {
        self.store.snapshot().unwrap().revision()
    }

    /// Every memory that Ana gets, without its id.
    fn seen(&self) -> Vec<(MemoryKind, String)> {
        let snapshot = self.store.snapshot().unwrap();
        let view = snapshot.view(&self.system, &Reader::alone(&self.system, snapshot.directory(), "user:ana").unwrap());
        let memories = (0..snapshot.next_node().0).filter_map(|id| view.node(NodeId(id))?.memory(When::default()));
        let mut seen: Vec<_> =
            memories.map(|m| (m.kind, format!("{:?}", stemma_knowledge::Memory { id: String::new(), ..m }))).collect();
        seen.sort();
        seen
    }
}

fn invent(id: String, rng: &mut StdRng) -> NewSource {
    let mut sentence = || {
        let (form, name) = (SENTENCES.choose(rng).unwrap(), NAMES.choose(rng).unwrap());
        form.replace("{}", name).replace('#', &rng.random_range(2..6).to_string())
    };
    let text = if id.starts_with("name:") { "Catalogue".into() } else { [sentence(), sentence()].join("\n\n") };
    let (month, day, second) = (rng.random_range(3..5), rng.random_range(10..28), rng.random_range(10..60));
    let at = format!("2026-0{month}-{day}T09:{}:{second}+08:00", rng.random_range(10..60)).parse().unwrap();
    let readers = AUDIENCES.choose(rng).unwrap().iter().map(|&reader| reader.into()).collect();
    let (author, collection) = (["user:ana", "user:clerk"].choose(rng), ["ops", "sales"].choose(rng));
    NewSource {
        author: author.map(|&id| id.into()),
        collection: collection.map(|&name| name.into()),
        ..NewSource::new(id, text, readers, at)
    }
}

#[test]
fn what_a_reader_gets_at_rest_depends_only_on_the_live_sources_that_they_see() {
    let mut kinds = BTreeSet::new();
    for seed in 0..8 {
        let (mut rng, mut busy) = (StdRng::seed_from_u64(seed), World::new());
        let mut live: BTreeMap<String, NewSource> = BTreeMap::new();
        let mut deleted = Vec::new();
        // A second job races with the writes and with the first, as a node whose lease has lapsed would.
        let rival = (seed % 2 == 1).then(|| Job::new(busy.store.clone(), busy.system.clone(), None).start().unwrap());
        for _ in 0..150 {
            let id = format!("s{}", rng.random_range(0..70));
            let fresh = invent(id.clone(), &mut rng);
            let posted = match (rng.random_range(0..20), live.get(&id).cloned()) {
                (0..=3, _) => {
                    busy.job.drain().unwrap();
                    continue;
                }
                (4, _) => {
                    busy.restart();
                    continue;
                }
                (5, _) => invent(format!("name:{}", NAMES.choose(&mut rng).unwrap()), &mut rng),
                (6..=8, Some(_)) => {
                    busy.write(|draft| draft.delete_source(&id));
                    deleted.extend(live.remove(&id));
                    continue;
                }
                (9, _) => deleted.pop().unwrap_or(fresh),
                (10 | 11, Some(old)) => NewSource { readers: fresh.readers, ..old },
                (12, Some(old)) => NewSource { collection: fresh.collection, ..old },
                (13, Some(old)) => NewSource { occurred_at: fresh.occurred_at, ..old },
                (14, Some(old)) => NewSource { text: format!("{}\n\n{}", fresh.text, old.text), ..old },
                _ => fresh,
            };
            busy.put_name(&posted);
            live.insert(posted.id.clone(), posted);
        }
        drop(rival);
        busy.job.drain().unwrap();

        let small = World::new();
        live.values().filter(|source| source.readers != ["user:clerk"]).for_each(|source| small.put_name(source));
        small.job.drain().unwrap();
        let (with, without) = (busy.seen(), small.seen());
        let difference = with.iter().zip(&without).find(|(a, b)| a != b);
        assert!(with == without, "seed {seed}: {difference:#?}");
        kinds.extend(with.into_iter().map(|(kind, _)| kind));

        let revision = busy.revision();
        busy.restart();
        busy.job.drain().unwrap();
        assert_eq!(busy.revision(), revision, "a restart at rest writes nothing");
    }
    assert_eq!(kinds.len(), 4, "every kind of memory was compared");
}
