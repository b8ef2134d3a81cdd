//! Random operations against a naive model of the design's rules of visibility.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rand::prelude::*;
use stemma_graph::revocation::Selector;
use stemma_graph::{Derived, Error, Input, NewPrincipal, NodeId, Note, Reader, Relation, Store, System};

use crate::source;

const USERS: [&str; 4] = ["user:u0", "user:u1", "user:u2", "user:guest"];
const GROUPS: [&str; 3] = ["group:g0", "group:g1", "group:g2"];
const PARAGRAPHS: [&str; 4] = ["First.", "Second.", "Third.", "Fourth."];

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Thing {
    Source(String),
    Passage(String, &'static str),
    Note(u32),
}

#[derive(Default, Clone)]
struct Source {
    paragraphs: Vec<&'static str>,
    readers: Vec<&'static str>,
    collection: String,
    deleted: bool,
}

#[derive(Default)]
struct Model {
    members: BTreeMap<&'static str, Vec<&'static str>>,
    inactive: BTreeSet<&'static str>,
    sources: BTreeMap<String, Source>,
    inputs: BTreeMap<Thing, Vec<(Relation, Thing)>>,
    /// By id: the collection that it watches, and the sources that it has covered.
    revocations: BTreeMap<String, (Option<String>, BTreeSet<String>)>,
    nodes: BTreeMap<Thing, NodeId>,
}

impl Model {
    fn expand(&self, names: &[&'static str]) -> BTreeSet<&'static str> {
        let mut found: BTreeSet<&str> = names.iter().copied().collect();
        for _ in 0..=GROUPS.len() {
            for name in found.clone().into_iter().filter(|name| !self.inactive.contains(name)) {
                found.extend(if name == "everyone" {
                    &USERS[..3]
                } else {
                    self.members.get(name).map_or(&[][..], |m| m)
                });
            }
        }
        found.into_iter().filter(|name| USERS.contains(name) && !self.inactive.contains(name)).collect()
    }

    /// `thing` and everything above it along the relations that `follows` accepts.
    fn above(&self, thing: &Thing, follows: impl Fn(Relation) -> bool) -> Vec<Thing> {
        let mut found = vec![thing.clone()];
        for next in 0.. {
            let Some(inputs) = found.get(next).map(|it| self.inputs.get(it).cloned().unwrap_or_default()) else {
                break;
            };
            for (relation, input) in inputs {
                if follows(relation) && !found.contains(&input) {
                    found.push(input);
                }
            }
        }
        found
    }

    fn sees(&self, parties: &BTreeSet<&str>, thing: &Thing) -> bool {
        let source = |thing: &Thing| match thing {
            Thing::Source(id) => self.sources.get_key_value(id),
            _ => None,
        };
        let withdrawn = |(id, source): (&String, &Source)| {
            source.deleted || self.revocations.values().any(|(_, covered)| covered.contains(id))
        };
        let unreadable = |(_, source): (&String, &Source)| !parties.is_subset(&self.expand(&source.readers));
        let edited =
            |it: &Thing| matches!(it, Thing::Passage(id, words) if !self.sources[id].paragraphs.contains(words));
        !self.above(thing, |_| true).iter().filter_map(source).any(withdrawn)
            && !self.above(thing, |how| how != Relation::Tethered).iter().filter_map(source).any(unreadable)
            && !self.above(thing, |how| how == Relation::Cites).iter().any(edited)
    }
}

struct Trial {
    rng: StdRng,
    model: Model,
    store: Arc<Store>,
    system: System,
}

impl Trial {
    fn some<T: Clone>(&mut self, from: &[T], most: usize) -> Vec<T> {
        let count = self.rng.random_range(0..=most);
        from.sample(&mut self.rng, count).cloned().collect()
    }

    fn some_inputs(&mut self, most: usize) -> (Vec<(Relation, Thing)>, Vec<Input>) {
        let things = self.some(&self.model.nodes.keys().cloned().collect::<Vec<_>>(), most);
        let relations = [Relation::Cites, Relation::Saw, Relation::Tethered];
        let input = |thing: Thing| {
            let relation = *relations.choose(&mut self.rng).unwrap();
            ((relation, thing.clone()), relation.of(self.model.nodes[&thing]))
        };
        things.into_iter().map(input).unzip()
    }

    fn change_directory(&mut self) {
        let everybody = [&USERS[..], &GROUPS, &["everyone"]].concat();
        let (id, active) = (*everybody[..7].choose(&mut self.rng).unwrap(), self.rng.random_bool(0.85));
        let members = GROUPS.contains(&id).then(|| self.some(&everybody, 3));
        let names = members.as_ref().map(|members| members.iter().map(ToString::to_string).collect());
        let batch = [NewPrincipal { active: Some(active), members: names, ..NewPrincipal::new(id) }];
        self.store.write(|draft| draft.put_principals(&batch)).unwrap();
        self.model.members.extend(members.map(|members| (id, members)));
        self.model.inactive.retain(|other| *other != id);
        self.model.inactive.extend((!active).then_some(id));
    }

    fn put_source(&mut self) {
        let (id, collection) =
            (format!("s{}", self.rng.random_range(0..12)), format!("c{}", self.rng.random_range(0..4)));
        let paragraphs = self.some(&PARAGRAPHS, 4);
        let mut readers = self.some(&[&USERS[..], &GROUPS].concat(), 3);
        readers.extend(self.rng.random_bool(0.6).then_some("everyone"));
        let most = usize::from(self.rng.random_bool(0.3));
        let (mut things, inputs) = self.some_inputs(most);
        let mut new = source(&id, &paragraphs.join("\n\n"), &readers);
        new.collection = Some(collection.clone());
        if self.rng.random_bool(0.1) {
            new.tethered_to.push(format!("s{}", self.rng.random_range(0..12)));
            things.push((Relation::Tethered, Thing::Source(new.tethered_to[0].clone())));
        }
        let me = Thing::Source(id.clone());
        match self.store.write(|draft| draft.put_source(&new, inputs.clone(), None)) {
            Err(Error::Invalid(_)) => return assert!(self.model.above(&things[0].1, |_| true).contains(&me)),
            written => assert!(written.unwrap().node.is_some()),
        }

        let snapshot = self.store.snapshot().unwrap();
        let view = snapshot.unfiltered(&self.system);
        let node = view.source(&id).unwrap();
        self.model.nodes.insert(me.clone(), node.id());
        self.model.inputs.entry(me.clone()).or_default().extend(things);
        assert_eq!(node.passages().map(|passage| passage.text()).collect::<Vec<_>>(), paragraphs);
        for (passage, words) in node.passages().zip(&paragraphs) {
            let thing = Thing::Passage(id.clone(), words);
            assert_eq!(*self.model.nodes.entry(thing.clone()).or_insert(passage.id()), passage.id());
            self.model.inputs.insert(thing, vec![(Relation::Cites, me.clone())]);
        }
        for (_, covered) in self.model.revocations.values_mut().filter(|(of, _)| of.as_ref() == Some(&collection)) {
            covered.insert(id.clone());
        }
        self.model.sources.insert(id, Source { paragraphs, readers, collection, deleted: false });
    }

    fn add_note(&mut self) {
        let (things, inputs) = self.some_inputs(3);
        let occurred_at = Default::default();
        let note = Note { kind: "test".into(), text: "A note.".into(), data: None, by: None, run: None, occurred_at };
        let added = self.store.write(|draft| draft.add(Derived::Note(note.clone().into()), inputs.clone()));
        assert_eq!(added.is_ok(), things.iter().any(|(how, _)| *how != Relation::Tethered));
        if let Ok(node) = added {
            self.model.nodes.insert(Thing::Note(node.0), node);
            self.model.inputs.insert(Thing::Note(node.0), things);
        }
    }

    fn withdraw(&mut self) {
        let Some((id, chosen)) = self.model.sources.iter_mut().choose(&mut self.rng) else { return };
        if self.rng.random_bool(0.3) {
            chosen.deleted = true;
            self.store.write(|draft| draft.delete_source(id)).unwrap();
            return;
        }
        let (id, collection) = (id.clone(), self.rng.random_bool(0.4).then(|| chosen.collection.clone()));
        let by_id = Selector::Sources(vec![self.model.nodes[&Thing::Source(id.clone())]]);
        let selector = collection.clone().map_or(by_id, Selector::Collection);
        let is_covered =
            |(other, it): &(&String, &Source)| collection.as_ref().map_or(**other == id, |c| *c == it.collection);
        let covered = self.model.sources.iter().filter(is_covered).map(|(id, _)| id.clone()).collect();
        let revocation = self.store.write(|draft| draft.revoke(selector.clone(), "", None)).unwrap();
        self.model.revocations.insert(revocation, (collection, covered));
    }

    fn lift(&mut self) {
        if let Some(id) = self.model.revocations.keys().choose(&mut self.rng).cloned() {
            self.store.write(|draft| draft.lift(&id)).unwrap();
            self.model.revocations.remove(&id);
        }
    }

    /// Returns how many things the reader saw, and how many it did not.
    fn check(&mut self, seed: u64) -> [usize; 2] {
        let (asker, room) = (*USERS.choose(&mut self.rng).unwrap(), self.some(&[&USERS[..], &GROUPS].concat(), 1));
        let snapshot = self.store.snapshot().unwrap();
        let directory = snapshot.directory();
        let reader = Reader::new(
            &self.system,
            directory,
            directory.resolve(asker).unwrap(),
            None,
            &directory.resolve_all(&room).unwrap(),
            false,
        );
        let is_valid = [asker].iter().chain(&room).all(|&name| !self.model.expand(&[name]).is_empty());
        assert_eq!(reader.is_ok(), is_valid, "seed {seed}");
        let (Ok(reader), mut counts) = (reader, [0; 2]) else { return [0; 2] };

        let parties = self.model.expand(&[&[asker], &room[..]].concat());
        let (view, unfiltered) = (snapshot.view(&self.system, &reader), snapshot.unfiltered(&self.system));
        for (thing, &node) in &self.model.nodes {
            let expected = self.model.sees(&parties, thing);
            let unobstructed = unfiltered.obstacles(unfiltered.node(node).unwrap(), reader.parties()).is_empty();
            let found = [view.node(node).is_some(), view.visible().contains(node.index()), unobstructed];
            assert_eq!(found, [expected; 3], "seed {seed}: {thing:?} for {parties:?}");
            counts[usize::from(!expected)] += 1;
        }
        assert_eq!(view.visible().count_ones(..), counts[0], "seed {seed}");
        counts
    }
}

#[test]
fn visibility_agrees_with_the_model() {
    let mut totals = [0; 2];
    for seed in 0..24 {
        let folder = tempfile::tempdir().unwrap();
        let (store, system) = Store::open(folder.path(), ()).unwrap();
        let principal = |id: &&str| NewPrincipal { external: Some(*id == "user:guest"), ..NewPrincipal::new(*id) };
        let principals: Vec<_> = USERS.iter().chain(&GROUPS).map(principal).collect();
        store.write(|draft| draft.put_principals(&principals)).unwrap();
        let mut trial = Trial { rng: StdRng::seed_from_u64(seed), model: Model::default(), store, system };
        for step in 1..=100 {
            match trial.rng.random_range(0..20) {
                0..3 => trial.change_directory(),
                3..11 => trial.put_source(),
                11..16 => trial.add_note(),
                16..18 => trial.withdraw(),
                _ => trial.lift(),
            }
            if step % 40 == 0 {
                drop(trial.store);
                (trial.store, trial.system) = Store::open(folder.path(), ()).unwrap();
            }
            let counts = trial.check(seed);
            totals = [totals[0] + counts[0], totals[1] + counts[1]];
        }
    }
    assert!(totals.iter().all(|&total| total > 5_000), "the trials must show and hide plenty: {totals:?}");
}
