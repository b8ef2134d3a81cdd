//! Random histories, checked against a naive model and against a store that never held what is hidden.

use std::collections::BTreeMap;
use std::sync::Arc;

use chrono::{DateTime, TimeDelta, Utc};
use rand::prelude::*;
use serde_json::{Value as Json, json};
use stemma_graph::fact::{Fact, Merge, Origin};
use stemma_graph::revocation::Selector;
use stemma_graph::{Derived, Draft, EntityId, NewPrincipal, NewSource, Reader, Result, Snapshot, Status, System, View};

use crate::index::ViewIndex;
use crate::prelude::*;
use crate::{Entity, EntityWrite, FeedEvent, Follower, Selection, When, Writer};

const CODES: [&str; 4] = ["aa1", "bb2", "cc3", "dd4"];
const NAMES: [&str; 4] = ["Acme", "Acme Labs", "Borealis", "三号仓"];

/// One source, and what the clerk writes on its word.
#[derive(Debug, Clone)]
struct Step {
    source: String,
    day: i64,
    is_secret: bool,
    is_revoked: bool,
    is_authoritative: bool,
    by_connector: bool,
    code: &'static str,
    act: Act,
}

#[derive(Debug, Clone)]
enum Act {
    Write(&'static str, Json),
    /// The field's value, which a verifier then rules on.
    Rule(Json, bool),
    Merge(Option<&'static str>),
}

fn day(number: i64) -> DateTime<Utc> {
    DateTime::UNIX_EPOCH + TimeDelta::days(20_000 + number)
}

fn id(code: &str) -> EntityId {
    EntityId::new("supplier", &[code])
}

fn history(rng: &mut StdRng) -> Vec<Step> {
    let step = |number| {
        let (days, name, code) = (rng.random_range(1..5), NAMES.choose(rng).unwrap(), *CODES.choose(rng).unwrap());
        let act = match rng.random_range(0..12) {
            0..4 => Act::Write("lead_days", json!(days)),
            4 => Act::Write("lead_days", Json::Null),
            5 => Act::Write("name", json!(name)),
            6 => Act::Write(
                "aliases",
                [json!([name]), json!({"add": name}), json!({"remove": name})].choose(rng).unwrap().clone(),
            ),
            7 | 8 => Act::Write("parent", json!(code)),
            9 | 10 => Act::Rule(json!(days), rng.random()),
            _ => Act::Merge(rng.random_bool(0.7).then_some(code)),
        };
        Step {
            source: format!("s{number:02}"),
            day: rng.random_range(0..25),
            is_secret: rng.random_bool(0.3),
            is_revoked: rng.random_bool(0.1),
            is_authoritative: rng.random_bool(0.1),
            by_connector: rng.random_bool(0.7),
            code: CODES.choose(rng).unwrap(),
            act,
        }
    };
    (0..40).map(step).collect()
}

impl Step {
    fn is_visible(&self) -> bool {
        !self.is_secret && !self.is_revoked
    }

    fn apply(&self, system: &System, draft: &mut Draft<'_>) -> Result<()> {
        let (readers, source) =
            (vec![if self.is_secret { "user:clerk" } else { "everyone" }.into()], self.source.clone());
        let new = NewSource::new(&source, "A record.", readers, day(self.day).fixed_offset());
        draft.put_source(&NewSource { authoritative: self.is_authoritative, ..new }, Vec::new(), None)?;
        let reader = Reader::alone(system, draft.directory(), "user:clerk")?;
        let writer = Writer { reader: &reader, is_connector: self.by_connector, run: None, qualifier: |_| None };
        let (field, value) = match &self.act {
            Act::Write(field, value) => (*field, value),
            Act::Rule(value, _) => ("lead_days", value),
            Act::Merge(into) => {
                // Stored directly, since whether the writer is refused depends on what the writer sees.
                let inputs = draft.view(&reader).source(&source).unwrap().cited().collect();
                let merge = Merge { entity: id(self.code), into: into.map(id) };
                let fact = Fact::wordless(Origin::Merge(merge.into()), Status::Stated, None);
                return draft.add(Derived::Fact(Arc::new(fact)), inputs).map(drop);
            }
        };
        let fields = [("code".into(), json!(self.code)), (field.into(), value.clone())].into();
        draft.write_entities(
            &[EntityWrite { type_name: "supplier".into(), fields, source, ..Default::default() }],
            &writer,
        )?;
        if let Act::Rule(_, confirms) = self.act {
            let fact = *draft.view(&reader).index().facts(&id(self.code), field).last().unwrap();
            draft.write_verdict(fact, confirms, &reader, Vec::new())?;
        }
        Ok(())
    }
}

/// The snapshot after each step and, at the end, after each revocation.
fn play(steps: &[Step]) -> (Vec<Arc<Snapshot>>, System) {
    let folder = tempfile::tempdir().unwrap();
    let (store, system) = crate::open(folder.path()).unwrap();
    let write = |plan: &dyn Fn(&mut Draft<'_>) -> Result<()>| {
        store.write(plan).unwrap();
        store.snapshot().unwrap()
    };
    let clerk = NewPrincipal { roles: Some(vec!["verifier".into()]), ..NewPrincipal::new("user:clerk") };
    let mut snapshots =
        vec![write(&|draft| draft.put_principals(&[clerk.clone(), NewPrincipal::new("user:bo")]).map(drop))];
    snapshots.extend(
        steps.chunks(5).map(|steps| write(&|draft| steps.iter().try_for_each(|step| step.apply(&system, draft)))),
    );
    snapshots.extend(steps.iter().filter(|step| step.is_revoked).map(|step| {
        write(&|draft| {
            let source = draft.unfiltered(&system).source(&step.source).unwrap().id();
            draft.revoke(Selector::Sources(vec![source]), "", None).map(drop)
        })
    }));
    (snapshots, system)
}

fn bo(system: &System, snapshot: &Snapshot) -> Reader {
    Reader::alone(system, snapshot.directory(), "user:bo").unwrap()
}

/// Without minted ids and the times of writing, which differ between any two stores.
fn comparable(json: Json) -> Json {
    match json {
        Json::String(id) if id.starts_with("mem_") => Json::Null,
        Json::Array(items) => items.into_iter().map(comparable).collect(),
        Json::Object(members) => members
            .into_iter()
            .filter(|(name, _)| name != "known_at")
            .map(|(name, it)| (name, comparable(it)))
            .collect(),
        other => other,
    }
}

fn observe(steps: &[Step]) -> Json {
    let (snapshots, system) = play(steps);
    let snapshot = snapshots.last().unwrap();
    let view = snapshot.view(&system, &bo(&system, snapshot));
    let mut seen = Vec::new();
    for at in [view.now(), view.at(When { as_of: Some(day(12)), known_at: None })] {
        for entity in CODES.map(id) {
            let timeline = at
                .timeline(&entity, None)
                .map(|facts| Vec::from_iter(facts.into_iter().map(|it| at.timeline_entry(it))));
            let neighbours = Vec::from_iter(at.links(&entity).into_iter().map(|link| at.neighbour(&entity, link)));
            seen.push(json!([at.entity(&entity), timeline.ok(), neighbours, view.names_of(&entity)]));
        }
        let selection =
            Selection { type_name: "supplier", filters: &["lead_days!=2".into()], sort: Some("-lead_days") };
        seen.push(json!(at.list(selection, None, 2).unwrap()));
    }
    let mut follower =
        Follower::new(&system, snapshot.clone(), bo(&system, snapshot), Some(Follower::BEGINNING)).unwrap();
    let events =
        Vec::from_iter(follower.advance(snapshot, &view, usize::MAX, &|_| true).into_iter().map(|(event, _)| event));
    let mentions = format!("{:?}", view.mentions("Acme Labs and borealis sent CC3 to 三号仓。"));
    comparable(json!([seen, events, mentions, view.similar_entities()]))
}

#[test]
fn a_reader_gets_what_a_store_without_the_hidden_sources_gives() {
    for seed in 0..20 {
        let steps = history(&mut StdRng::seed_from_u64(seed));
        let visible: Vec<Step> = steps.iter().filter(|step| step.is_visible()).cloned().collect();
        assert_eq!(observe(&steps), observe(&visible), "seed {seed}");
    }
}

#[test]
fn the_value_at_a_time_is_the_latest_visible_one_in_any_order_of_arrival() {
    for seed in 0..10 {
        let mut steps = history(&mut StdRng::seed_from_u64(seed));
        steps.retain(|step| matches!(step.act, Act::Write("lead_days", _)));
        let mut days: Vec<i64> = (0..steps.len() as i64).collect();
        days.shuffle(&mut StdRng::seed_from_u64(seed));
        for (step, day) in steps.iter_mut().zip(days) {
            (step.day, step.by_connector, step.is_authoritative) = (day, true, false);
        }
        let (mut snapshots, system) = play(&steps);
        let snapshot = snapshots.pop().unwrap();
        let view = snapshot.view(&system, &bo(&system, &snapshot));
        for (code, as_of) in CODES.iter().flat_map(|code| (0..20).map(move |as_of| (code, as_of))) {
            let holding = steps.iter().filter(|step| step.is_visible() && step.code == *code && step.day <= as_of);
            let expected = match holding.max_by_key(|step| step.day).map(|step| &step.act) {
                Some(Act::Write(_, value)) => value.clone(),
                _ => Json::Null,
            };
            let entity = view.at(When { as_of: Some(day(as_of)), known_at: None }).entity(&id(code));
            assert_eq!(json!(entity)["fields"]["lead_days"]["value"], expected, "seed {seed}, {code} on day {as_of}");
        }
    }
}

/// Every value of every entity, read one entity at a time.
fn values(view: &View<'_>) -> BTreeMap<(EntityId, String), Json> {
    let entities = CODES.iter().filter_map(|code| view.now().entity(&id(code)));
    let fields = entities
        .flat_map(|Entity { id, fields, .. }| fields.into_iter().map(move |(name, it)| ((id.clone(), name), it.value)));
    fields.collect()
}

#[test]
fn listings_and_a_copy_kept_by_the_feed_agree_with_single_reads() {
    for seed in 0..20 {
        let mut steps = history(&mut StdRng::seed_from_u64(seed));
        // A merge event stands for the change in every link to the merged entity.
        steps.retain(|step| !matches!(step.act, Act::Write("parent", _)));
        // Sources that arrive in order let a listing take its short way.
        if seed % 2 == 0 {
            steps.retain(|step| seed % 4 == 0 || matches!(step.act, Act::Write(..)));
            steps.sort_by_key(|step| step.day);
            steps.iter_mut().for_each(|step| step.is_authoritative = seed % 3 == 0 && step.day > 15);
        }
        let ((snapshots, system), mut copy) = (play(&steps), BTreeMap::new());
        let mut follower = Follower::new(&system, snapshots[0].clone(), bo(&system, &snapshots[0]), None).unwrap();
        for snapshot in &snapshots {
            let view = snapshot.view(&system, &bo(&system, snapshot));
            for (event, _) in follower.advance(snapshot, &view, usize::MAX, &|_| true) {
                match event {
                    FeedEvent::Value { entity, field, value, .. } => {
                        let before = copy.insert((entity, field), value.clone()).unwrap_or_default();
                        assert_ne!(before, value, "seed {seed}: an event without a change");
                    }
                    FeedEvent::Merge { entity, into: Some(_) } => copy.retain(|(id, _), _| *id != entity),
                    FeedEvent::Merge { into: None, .. } => {}
                    other => panic!("seed {seed}: {other:?}"),
                }
            }
            copy.retain(|_, value| !value.is_null());
            assert_eq!(copy, values(&view), "seed {seed}");

            let mut resumed =
                Follower::new(&system, snapshot.clone(), bo(&system, snapshot), Some(&follower.cursor())).unwrap();
            assert_eq!(resumed.advance(snapshot, &view, 1, &|_| true), [], "seed {seed}");

            let selection = Selection { type_name: "supplier", filters: &["lead_days>=2".into()], sort: None };
            let listed = view.now().list(selection, None, 10).unwrap().entities.into_iter().map(|entity| entity.id);
            let slow = copy.iter().filter(|((_, field), value)| field == "lead_days" && value.as_i64() >= Some(2));
            assert_eq!(Vec::from_iter(listed), Vec::from_iter(slow.map(|((id, _), _)| id.clone())), "seed {seed}");
        }
    }
}
