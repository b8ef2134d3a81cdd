//! Committing on SQLite: in groups, when the disk fails, and opening what is damaged or not ours to touch.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use rand::prelude::*;
use stemma_graph::ledger::{self, Append, Entry, Lease, Ledger, ReceiptScan, Sqlite};
use stemma_graph::receipt::Receipt;
use stemma_graph::{Error, NodeId, Store};

use crate::{add_people, new_store, put, sees, source};

/// A slow disk on which some syncs fail, before or after the data has reached it.
struct Unreliable {
    ledger: Sqlite,
    failure_rate: Mutex<(f64, StdRng)>,
    syncs: AtomicUsize,
}

macro_rules! passed_on {
    ($($name:ident($($argument:ident: $kind:ty),*) -> $answer:ty;)*) => {
        $(fn $name(&self, $($argument: $kind),*) -> ledger::Result<$answer> { self.ledger.$name($($argument),*) })*
    };
}

impl Ledger for Unreliable {
    fn append(&self, group: &[Append]) -> ledger::Result<()> {
        self.syncs.fetch_add(1, Ordering::Relaxed);
        std::thread::sleep(Duration::from_millis(5));
        let (rate, rng) = &mut *self.failure_rate.lock();
        let fails = rng.random_bool(*rate);
        if !fails || rng.random() {
            self.ledger.append(group)?;
        }
        if fails { Err(ledger::Error::Storage("the sync failed".into())) } else { Ok(()) }
    }

    passed_on! {
        upgrade() -> bool;
        head_elsewhere() -> Option<u64>;
        read(revision: u64, bytes: usize) -> Vec<Entry>;
        scrub() -> ();
        add_receipts(receipts: &[Receipt]) -> Vec<u64>;
        receipts(scan: ReceiptScan<'_>, after: u64, limit: usize) -> Vec<Receipt>;
        remove_receipts(receipts: &[Receipt]) -> ();
        lease(lease: Lease, term: Duration) -> bool;
        share(space: &str, values: &[(NodeId, Vec<u8>)]) -> ();
        shared(space: &str, nodes: &[NodeId]) -> Vec<(NodeId, Vec<u8>)>;
        unshare(nodes: &[NodeId]) -> ();
    }
}

#[test]
fn writes_share_syncs_and_a_failed_one_loses_nothing_acknowledged() {
    let folder = tempfile::tempdir().unwrap();
    let failure_rate = Mutex::new((0.0, StdRng::seed_from_u64(7)));
    let disk = Arc::new(Unreliable { ledger: Sqlite::open(folder.path()).unwrap(), failure_rate, syncs: 0.into() });
    let (store, system) = Store::on(disk.clone(), ()).unwrap();
    add_people(&store);
    disk.failure_rate.lock().0 = 0.25;

    let write = |id: &String| {
        let written = store.write(|draft| {
            let count: usize = draft.records().get("count")?.unwrap_or(0);
            draft.put_record("count", &(count + 1))?;
            put(draft, &source(id, "Words.", &["everyone"]))
        });
        assert!(written.is_err() || sees(&store, &system, "user:ana", id));
        written.is_ok()
    };
    let ids: Vec<String> = (0..320).map(|n| n.to_string()).collect();
    let acknowledged: Vec<&String> = std::thread::scope(|scope| {
        let writer = |ids: &'static [String]| scope.spawn(|| ids.iter().filter(|id| write(id)).collect::<Vec<_>>());
        let writers: Vec<_> = ids.clone().leak().chunks(20).map(writer).collect();
        writers.into_iter().flat_map(|writer| writer.join().unwrap()).collect()
    });
    assert!((1..ids.len()).contains(&acknowledged.len()) && disk.syncs.load(Ordering::Relaxed) < ids.len());

    drop((store, disk));
    let (store, system) = Store::open(folder.path(), ()).unwrap();
    assert!(acknowledged.iter().all(|id| sees(&store, &system, "user:ana", id)));
    let stored = ids.iter().filter(|id| sees(&store, &system, "user:ana", id)).count();
    assert_eq!(
        store.snapshot().unwrap().records(&system).get("count").unwrap(),
        Some(stored),
        "each is whole or absent"
    );
}

#[test]
fn a_plan_that_fails_leaves_no_trace() {
    let (_folder, store, system) = new_store();
    let before = store.snapshot().unwrap().revision();
    let failed = store.write(|draft| {
        put(draft, &source("good", "Words.", &["everyone"]))?;
        put(draft, &source("bad", "Words.", &["user:nobody"]))
    });
    assert!(failed.is_err() && !sees(&store, &system, "user:ana", "good"));
    assert_eq!(store.snapshot().unwrap().revision(), before);
}

#[test]
fn a_store_in_use_is_refused() {
    let (folder, _store, _) = new_store();
    assert!(matches!(Store::open(folder.path(), ()), Err(Error::Ledger(ledger::Error::Locked(_)))));
}

#[test]
fn a_damaged_or_newer_ledger_is_refused_with_the_reason_and_left_alone() {
    let faults = [
        (
            "UPDATE entries SET content = CAST(replace(content, 'May', 'Mai') AS BLOB) WHERE revision = 3",
            "revision 3: its content",
        ),
        ("UPDATE entries SET at = at + 1 WHERE revision = 2", "revision 2: its hash"),
        ("DELETE FROM entries WHERE revision = 2", "revision 2: the entry is missing"),
        ("PRAGMA user_version = 99", "format 99"),
        ("PRAGMA application_id = 5", "not a Stemma ledger"),
    ];
    for (damage, reason) in faults {
        let (folder, store, _) = new_store();
        store.write(|draft| put(draft, &source("memo", "Budgets close in May.", &["everyone"]))).unwrap();
        drop(store);
        let file = folder.path().join(Sqlite::FILE);
        rusqlite::Connection::open(&file).unwrap().execute_batch(damage).unwrap();
        let before = std::fs::read(&file).unwrap();
        let refusal = Store::open(folder.path(), ()).err().unwrap().to_string();
        assert!(refusal.contains(reason), "{refusal}");
        assert!(std::fs::read(&file).unwrap() == before);
    }
}

#[test]
fn time_in_the_ledger_never_runs_backwards() {
    let (folder, store, system) = new_store();
    // As if the clock had been a year ahead at the last write.
    let last = store.ledger(&system).read(1, 0).unwrap().remove(0);
    let previous = store.ledger(&system).read(0, 0).unwrap().remove(0).hash;
    let at = last.at + 365 * 86_400 * 1_000_000;
    let linked = [&previous[..], &last.revision.to_le_bytes(), &at.to_le_bytes(), &last.commitment].concat();
    drop(store);
    let file = rusqlite::Connection::open(folder.path().join(Sqlite::FILE)).unwrap();
    file.execute("UPDATE entries SET at = ?1, hash = ?2 WHERE revision = 2", (at, blake3::hash(&linked).as_bytes()))
        .unwrap();
    drop(file);

    let (store, system) = Store::open(folder.path(), ()).unwrap();
    store.write(|draft| put(draft, &source("memo", "Words.", &["everyone"]))).unwrap();
    assert!(store.snapshot().unwrap().time().timestamp_micros() > at && sees(&store, &system, "user:ana", "memo"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgres_plans_are_judged_against_the_head_however_slow() {
    let (server, schema) = (std::env::var("STEMMA_TEST_DATABASE").unwrap(), format!("test{}", rand::random::<u64>()));
    postgres::Client::connect(&server, postgres::NoTls)
        .unwrap()
        .batch_execute(&format!("CREATE SCHEMA {schema}"))
        .unwrap();
    let (url, folders) =
        (format!("{server}?options=-csearch_path%3D{schema}"), [(); 3].map(|()| tempfile::tempdir().unwrap()));
    let nodes =
        folders.each_ref().map(|folder| Store::on(ledger::open(folder.path(), Some(&url)).unwrap(), ()).unwrap());
    let stores = nodes.each_ref().map(|(store, _)| store.clone());
    add_people(&stores[0]);
    std::thread::scope(|scope| {
        for (node, store) in stores.iter().enumerate().flat_map(|node| [node; 2]) {
            scope.spawn(move || {
                for _ in 0..50 {
                    let counted = store.write(|draft| {
                        let count: u32 = draft.records().get("count")?.unwrap_or(0);
                        std::thread::sleep(Duration::from_millis(5 * node as u64));
                        put(draft, &source(&count.to_string(), "Words.", &["everyone"]))?;
                        draft.put_record("count", &(count + 1))
                    });
                    counted.unwrap();
                }
            });
        }
    });
    assert!(
        nodes
            .iter()
            .all(|(store, system)| sees(store, system, "user:ana", "299") && !sees(store, system, "user:ana", "300"))
    );
}
