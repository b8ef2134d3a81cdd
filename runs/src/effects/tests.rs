use std::sync::Arc;

use serde_json::json;
use stemma_graph::{NewPrincipal, Store};

use super::*;
use crate::{Entrant, Offboarding, create_run, offboard};

/// Ana's run with an agent. Bo contributes, and Cy is outside it.
struct Fixture {
    store: Arc<Store>,
    system: System,
    journal: Journal,
    _folder: tempfile::TempDir,
}

fn parse<T: serde::de::DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

impl Fixture {
    fn new(budgets: Value) -> Self {
        let (folder, journal) = (tempfile::tempdir().unwrap(), Journal::default());
        let (store, system) = stemma_knowledge::open(folder.path()).unwrap();
        let new =
            parse(json!({"id": "run", "goal": "fix", "participants": {"user:bo": "contributor"}, "budgets": budgets}));
        let open = |draft: &mut Draft| {
            let ids = draft.put_principals(&["user:ana", "agent:bot", "user:bo", "user:cy"].map(NewPrincipal::new))?;
            let reader = Reader::new(&system, draft.directory(), ids[0], Some(ids[1]), &[], true)?;
            create_run(draft, &journal, &reader, false, &new)
        };
        store.write(open).unwrap();
        Self { store, system, journal, _folder: folder }
    }

    /// With the person's own key, which lacks the scope `ingest`.
    fn report(&self, who: &str, id: &str, kind: &str, payload: Value) -> Result<Decision> {
        let event = parse::<NewEvent>(json!({"event_id": id, "type": kind, "payload": payload})).parse()?;
        self.store.write(|draft| {
            let reader = &Reader::alone(&self.system, draft.directory(), who)?;
            let entrant = Entrant { reader, binding: None, operation: NewEvent::OPERATION };
            let mut run = self.journal.enter(draft, draft.records(), "run", entrant)?;
            let actor = Actor::of(reader, Some(reader.asker()), false, draft.directory());
            let reporter = Reporter { reader, actor, key: "key", ingest: Err(Error::Forbidden("no `ingest`".into())) };
            Ok(report_event(draft, &self.system, &mut run, &reporter, id, event.clone())?.0.decision)
        })
    }

    fn say(&self, who: &str, id: &str, text: &str) -> Result<Decision> {
        self.report(who, id, "CONTEXT_ADDED", json!({"text": text}))
    }

    /// The texts of the sources that `who` may read.
    fn seen_by(&self, who: &str) -> Vec<String> {
        let snapshot = self.store.snapshot().unwrap();
        let view = snapshot.view(&self.system, &Reader::alone(&self.system, snapshot.directory(), who).unwrap());
        view.sources().map(|source| source.text().into_owned()).collect()
    }
}

#[test]
fn a_held_message_reaches_the_agent_only_once_it_is_approved() {
    let run = Fixture::new(json!({"context_additions": 0}));
    assert_eq!(run.say("user:bo", "hint", "Try the cache.").unwrap(), Decision::RequireOverrideApproval);
    assert_eq!(run.seen_by("user:ana"), ["Try the cache."]);
    assert!(run.seen_by("agent:bot").is_empty());

    let approve = |who, id| run.report(who, id, "APPROVAL_GRANTED", json!({"decision": "hint"})).unwrap();
    assert_eq!(approve("user:bo", "own"), Decision::Deny);
    assert!(run.seen_by("agent:bot").is_empty());
    assert_eq!(approve("user:ana", "yes"), Decision::Allow);
    assert_eq!(run.seen_by("agent:bot"), ["Try the cache."]);
}

#[test]
fn a_newcomer_is_given_what_was_said_before_they_joined() {
    let run = Fixture::new(json!({}));
    run.say("user:bo", "hint", "Try the cache.").unwrap();
    assert!(run.seen_by("user:cy").is_empty());
    assert!(matches!(run.say("user:cy", "early", "Hello."), Err(Error::NotFound(_))));

    run.report("user:ana", "join", "PARTICIPANT_CHANGED", json!({"set": {"user:cy": "viewer"}})).unwrap();
    assert_eq!(run.seen_by("user:cy"), ["Try the cache."]);
}

#[test]
fn a_repeated_event_changes_nothing() {
    let run = Fixture::new(json!({}));
    for text in ["Try the cache.", "Try the index."] {
        assert_eq!(run.say("user:bo", "hint", text).unwrap(), Decision::Allow);
    }
    assert_eq!(run.seen_by("user:ana"), ["Try the cache."]);
}

#[test]
fn naming_a_messages_source_needs_the_scope_ingest() {
    let run = Fixture::new(json!({}));
    let named = run.report("user:bo", "hint", "CONTEXT_ADDED", json!({"text": "Hello.", "source": "slack:1"}));
    assert!(matches!(named, Err(Error::Forbidden(_))));
    assert!(run.seen_by("user:ana").is_empty());
}

#[test]
fn a_successor_takes_over_a_leavers_run_with_its_history() {
    let run = Fixture::new(json!({}));
    run.say("user:bo", "hint", "Try the cache.").unwrap();
    let to_cy = Offboarding { transfer_to: "user:cy".into() };
    let left = run.store.write(|draft| offboard(draft, &run.system, &run.journal, "user:ana", &to_cy)).unwrap();
    assert_eq!(left.runs, ["run"]);
    assert_eq!(run.seen_by("user:cy"), ["Try the cache."]);
    assert_eq!(run.report("user:cy", "end", "RUN_CANCELLED", json!({})).unwrap(), Decision::Allow);
}
