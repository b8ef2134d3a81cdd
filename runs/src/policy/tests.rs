use std::sync::Arc;

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};
use stemma_graph::{Directory, NewPrincipal};

use super::*;
use crate::{Entry, Party};

fn parse<T: serde::de::DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

fn directory() -> Directory {
    let folder = tempfile::tempdir().unwrap();
    let (store, _) = stemma_knowledge::open(folder.path()).unwrap();
    let plain = ["user:owner", "user:peer", "user:repo", "user:dev", "user:dev2", "user:guest", "user:out"];
    let mut principals: Vec<NewPrincipal> = plain.into_iter().map(NewPrincipal::new).collect();
    principals.extend(parse::<Vec<NewPrincipal>>(json!([
        {"id": "user:backend", "roles": ["backend", "verifier"]}, {"id": "user:dba", "roles": ["dba"]},
        {"id": "agent:bot", "roles": ["verifier", "dba"]}, {"id": "agent:other"},
        {"id": "group:devs", "members": ["user:dev", "user:dev2"]}])));
    store.write(|draft| draft.put_principals(&principals)).unwrap();
    store.snapshot().unwrap().directory().clone()
}

/// A run that events are played into, as the service would.
#[derive(Clone)]
struct Stage<'a> {
    run: Run,
    security: SecurityPolicy,
    directory: &'a Directory,
}

fn entry(id: String, actor: Actor, event: Event, ruling: Ruling) -> Arc<Entry> {
    Arc::new(Entry { id, at: Default::default(), revision: 0, actor, event, ruling, words: None, about: None })
}

impl<'a> Stage<'a> {
    fn new(directory: &'a Directory) -> Self {
        let opening = parse(json!({"type": "RUN_CREATED", "payload": {
            "audience": {"owner": "user:owner", "agent": "agent:bot", "room": ["user:guest"], "participants": {
                "user:peer": "owner", "user:repo": "repository_owner", "group:devs": "contributor",
                "user:backend": "contributor", "user:dba": "viewer", "agent:other": "owner"}},
            "terms": {
                "goal": "fix", "constraints": {"add": ["no-prod"]}, "scopes": {"add": ["auth"]},
                "allowed_actions": {"add": ["test", "merge"]}, "forbidden_actions": {"add": ["deploy"]},
                "execute_write": {"add": ["agent:bot"]}, "consultants": {"add": ["agent:other"]},
                "gates": {"patch": ["backend"]}, "budgets": {"credits": 10, "replans": 1}}}}));
        let security = parse(json!({
            "constraints": ["no-secrets"], "forbidden_actions": ["drop"], "write_actions": ["merge"],
            "gates": {"migration": ["backend", "dba"]}, "budgets": {"credits": 100}}));
        let owner = Actor { id: "user:owner".into(), engine: false, via: None };
        let created = entry("0".into(), owner, opening, Ruling::new(Rule::Permitted, Authority::Owner));
        Self { run: Run::open("run".parse().unwrap(), created).unwrap(), security, directory }
    }

    /// Events get the ids 1, 2, … An actor that ends in `!` is named by a run engine, and `agent/user` by a user's key.
    fn play(&mut self, actor: &str, kind: &str, payload: Value) -> Rule {
        let event: Event = parse(json!({"type": kind, "payload": payload}));
        let (actor, via) = actor.split_once('/').map_or((actor, None), |(agent, person)| (agent, Some(person.into())));
        let reporter = Actor { id: actor.trim_end_matches('!').into(), engine: actor.ends_with('!'), via };
        let actor = self.run.actor_of(reporter, &event);
        let situation = Situation { run: &self.run, security: &self.security, directory: self.directory };
        let ruling = judge(situation, &actor, &event, None);
        let rule = ruling.rule;
        let id = self.run.entries().len().to_string();
        self.run.apply(entry(id, actor, event, ruling));
        rule
    }
}

/// Each scene starts from a fresh run. A line is an actor, an event's type and payload, and the rule that decides it.
#[test]
fn the_table_of_rules() {
    let directory = directory();
    let mut met = std::collections::BTreeSet::new();
    for scene in include_str!("scenes.txt").split("\n\n") {
        let mut stage = Stage::new(&directory);
        for line in scene.lines().filter(|line| !line.starts_with('#')) {
            let (rest, expected) = line.rsplit_once(" -> ").unwrap();
            let [actor, kind, payload] = rest.splitn(3, ' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
            let rule = stage.play(actor, kind, serde_json::from_str(payload).unwrap());
            assert_eq!(json!(rule), expected, "{line}");
            met.insert(expected);
        }
    }
    assert_eq!(met.len(), Rule::MirrorField as usize + 1, "every rule has a line");
}

#[test]
fn a_request_is_judged_again_when_it_is_approved() {
    let directory = directory();
    let mut stage = Stage::new(&directory);
    assert_eq!(stage.play("agent:bot", "ACTION_REQUESTED", json!({"action": "deploy"})), Rule::ForbiddenAction);
    stage.security.forbidden_actions.push("deploy".parse().unwrap());
    assert_eq!(stage.play("user:owner", "APPROVAL_GRANTED", json!({"decision": "1"})), Rule::SecurityPolicy);
}

/// The model remembers who set each constraint, and at what rank. Whenever one leaves the contract, it must have been
/// lifted by someone above all those setters, by its one setter, or with the approval of a second person who is an owner.
#[test]
fn no_order_of_events_lets_a_lower_authority_remove_a_higher_ones_constraint() {
    let directory = directory();
    let actors =
        ["user:owner", "user:peer", "user:repo", "user:dev", "user:dev2", "user:guest", "agent:bot", "agent:other"];
    let (mut lifted, mut overridden, mut held) = (0, 0, 0);
    for seed in 0..150 {
        let (mut random, mut stage) = (StdRng::seed_from_u64(seed), Stage::new(&directory));
        let mut setters = vec![("no-prod".to_owned(), Party::from("user:owner"), Authority::Owner)];
        for n in 1..60 {
            let pick = |random: &mut StdRng| -> Vec<&str> {
                ["no-prod", "a", "b"].into_iter().filter(|_| random.random_bool(0.35)).collect()
            };
            let edit = json!({"add": pick(&mut random), "remove": pick(&mut random)});
            let earlier = random.random_range(0.max(n - 6)..n).to_string();
            let (actor, other) = (*actors.choose(&mut random).unwrap(), *actors.choose(&mut random).unwrap());
            let rank = *["viewer", "contributor", "repository_owner", "owner"].choose(&mut random).unwrap();
            let (kind, payload) = match random.random_range(0..10) {
                0..3 => ("CONSTRAINT_CHANGED", edit),
                3 => ("CONTRACT_CHANGED", json!({"constraints": edit})),
                4 => ("CONTEXT_ADDED", json!({"text": "lift it"})),
                5 => ("CHANGE_PROPOSED", json!({"message": earlier, "change": {"constraints": edit}})),
                6 => ("PARTICIPANT_CHANGED", json!({"set": {other: rank}})),
                _ => ("APPROVAL_GRANTED", json!({"decision": earlier})),
            };
            let before = stage.run.clone();
            let engine = if random.random_bool(0.5) { "!" } else { "" };
            let rule = stage.play(&format!("{actor}{engine}"), kind, payload);
            held += usize::from(rule == Rule::SetByPeerOrHigher);
            if rule != Rule::Permitted {
                assert_eq!(stage.run.contract.constraints, before.contract.constraints, "seed {seed}");
                continue;
            }
            let last = stage.run.entries().next_back().unwrap();
            let rank_of = |who: &Party| before.audience.authority(who, &directory).unwrap();
            let approved = before.pending_request(&earlier).filter(|_| kind == "APPROVAL_GRANTED");
            let request = approved.unwrap_or(last);
            let change = request.event.amendment().unwrap_or_default();
            let (who, rank) = (&request.actor.id, request.ruling.authority);
            for (term, setter, setters_rank) in
                setters.iter().filter(|(term, ..)| change.constraints.remove.contains(term))
            {
                assert!(who.is_person() && last.actor.id.is_person(), "seed {seed}: an agent lifted {term}");
                if approved.is_some() {
                    assert!(rank_of(&last.actor.id) == Authority::Owner && last.actor.id != *who, "seed {seed}");
                    overridden += 1;
                } else {
                    let rank = rank_of(who);
                    assert!(rank > *setters_rank || (rank == *setters_rank && who == setter), "seed {seed}: {term}");
                    lifted += 1;
                }
            }
            setters.retain(|(term, ..)| !change.constraints.remove.contains(term));
            setters.extend(change.constraints.add.iter().map(|term| (term.clone(), who.clone(), rank)));
            let modelled: std::collections::BTreeSet<&String> = setters.iter().map(|(term, ..)| term).collect();
            assert_eq!(modelled, stage.run.contract.constraints.iter().collect(), "seed {seed}");
        }
    }
    assert!(lifted > 50 && overridden > 50 && held > 50, "too tame: {lifted} {overridden} {held}");
}
