//! Derivations that are deep or pass through many reader lists, and writes that come in a flood.

use chrono::TimeDelta;
use stemma_graph::revocation::Selector;
use stemma_graph::{Draft, NewPrincipal, Reader, Relation, Result};

use crate::{new_store, put, sees, source};

#[test]
fn a_chain_of_a_hundred_thousand_derivations_needs_no_stack() {
    let (_folder, store, system) = new_store();
    let first = store.write(|draft| {
        let first = draft.put_source(&source("0", "The root.", &["everyone"]), vec![], None)?.node.unwrap();
        let mut last = first;
        for n in 1..=100_000 {
            let link = source(&n.to_string(), "", &["everyone"]);
            last = draft.put_source(&link, vec![Relation::Cites.of(last)], None)?.node.unwrap();
        }
        Result::<_>::Ok(first)
    });
    let snapshot = store.snapshot().unwrap();
    let view = snapshot.view(&system, &Reader::alone(&system, snapshot.directory(), "user:bo").unwrap());
    assert_eq!(view.source("100000").unwrap().sources().len(), 100_001);

    store.write(|draft| put(draft, &source("0", "The root.", &["user:ana"]))).unwrap();
    assert!(sees(&store, &system, "user:ana", "100000") && !sees(&store, &system, "user:bo", "100000"));
    store.write(|draft| draft.revoke(Selector::Sources(vec![first.clone().unwrap()]), "", None)).unwrap();
    assert!(!sees(&store, &system, "user:ana", "100000"));
    assert!(view.source("100000").is_some(), "a snapshot never changes");
}

#[test]
fn every_list_counts_along_a_chain_and_around_a_cycle() {
    let (_folder, store, system) = new_store();
    let readers = |n: usize, more: &[&str]| {
        let own = format!("user:{n}");
        source(&n.to_string(), "Words.", &[&[own.as_str()], more].concat())
    };
    let last = store.write(|draft| {
        let mut last = None;
        for n in 0..300 {
            draft.put_principals(&[NewPrincipal::new(format!("user:{n}"))])?;
            let inputs = last.map(|node| Relation::Saw.of(node)).into_iter().collect();
            last = draft.put_source(&readers(n, &["user:ana", "user:bo"]), inputs, None)?.node;
        }
        Result::<_>::Ok(last.unwrap())
    });
    store.write(|draft| put(draft, &readers(150, &["user:ana"]))).unwrap();
    assert!(
        sees(&store, &system, "user:bo", "149")
            && !sees(&store, &system, "user:bo", "299")
            && sees(&store, &system, "user:ana", "299")
    );

    // The first is edited by someone who had read the last.
    let saw_last = vec![Relation::Saw.of(last.unwrap())];
    store.write(|draft| draft.put_source(&readers(0, &["user:ana", "user:bo"]), saw_last.clone(), None)).unwrap();
    assert!(!sees(&store, &system, "user:bo", "0") && sees(&store, &system, "user:ana", "0"));
    store.write(|draft| put(draft, &readers(150, &["user:ana", "user:bo"]))).unwrap();
    assert!(sees(&store, &system, "user:bo", "0"));
}

#[test]
fn only_thousands_of_sources_at_once_are_a_flood() {
    let (_folder, store, _) = new_store();
    let is_flood = |batch: usize, sources: usize| {
        let write = |draft: &mut Draft| {
            (0..sources).try_for_each(|n| put(draft, &source(&format!("{batch}/{n}"), "", &["everyone"])))?;
            Result::<_>::Ok([0, 1].map(|later| draft.is_flooded(draft.now() + TimeDelta::seconds(later))))
        };
        store.write(write).unwrap()
    };
    assert_eq!((is_flood(0, 100), is_flood(1, 2_000)), ([false, false], [true, false]));
}
