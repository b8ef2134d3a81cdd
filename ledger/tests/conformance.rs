//! What every ledger must do. PostgreSQL is tested where `STEMMA_TEST_DATABASE` names a server.
#![allow(clippy::unwrap_used)]

use std::sync::Arc;
use std::time::Duration;

use stemma_ledger::stored::{Moment, NodeId, Receipt, ReceiptKind};
use stemma_ledger::{self as ledger, Append, Content, Entry, Error, Lease, Ledger, ReceiptScan};
use tempfile::TempDir;

fn append(revision: u64, content: &[u8], restated: &[(u64, &[u8])]) -> Append {
    let (commitment, hash, content) = ([revision as u8; 32], [!revision as u8; 32], Content(content.into()));
    let entry = Entry { revision, at: revision as i64, commitment, restatements: vec![0, 1], hash, content };
    Append { entry, restated: restated.iter().map(|(revision, bytes)| (*revision, Content(bytes.to_vec()))).collect() }
}

fn entries_are_appended_in_whole_groups(ledger: &dyn Ledger) {
    let contents =
        |after, bytes| ledger.read(after, bytes).unwrap().into_iter().map(|e| e.content.0).collect::<Vec<_>>();
    assert!(contents(0, 100).is_empty());
    ledger.append(&[append(1, b"one\0", &[]), append(2, b"two", &[])]).unwrap();
    let outrun = ledger.append(&[append(3, b"three", &[(1, b"lost")]), append(2, b"again", &[])]);
    assert!(matches!(outrun, Err(Error::Outrun)));
    assert_eq!(contents(0, 100), [&b"one\0"[..], b"two"]);

    ledger.append(&[append(3, b"three", &[(1, b"1")])]).unwrap();
    ledger.scrub().unwrap();
    assert_eq!(contents(0, 2), [&b"1"[..], b"two"]);
    assert_eq!((contents(1, 0), contents(3, 100).len()), (vec![b"two".to_vec()], 0));
    assert_eq!(format!("{:?}", ledger.read(1, 0).unwrap()[0]), format!("{:?}", append(2, b"two", &[]).entry));
}

fn receipts_are_found_by_run_and_by_node(ledger: &dyn Ledger) {
    let receipt = |kind, run: Option<&str>, nodes: &[u32]| Receipt {
        run: run.map(Into::into),
        nodes: nodes.iter().copied().map(NodeId).collect(),
        number: 0,
        kind,
        operation: "test".into(),
        at: Moment(Default::default()),
        revision: 1,
        key: "key".into(),
        asker: None,
        agent: None,
        room: Vec::new(),
        parties: Vec::new(),
        layout: None,
    };
    let batch = [
        receipt(ReceiptKind::Read, None, &[5]),
        receipt(ReceiptKind::Manifest, None, &[5, 9, 5]),
        receipt(ReceiptKind::Read, Some("run"), &[7]),
    ];
    let numbers = ledger.add_receipts(&batch).unwrap();
    let found =
        |scan, after, limit| ledger.receipts(scan, after, limit).unwrap().iter().map(|r| r.number).collect::<Vec<_>>();
    let (all, some, none) = ([1, 5, 7, 9].map(NodeId), [6, 7, 8].map(NodeId), [4, 6, 10].map(NodeId));
    assert_eq!(found(ReceiptScan::All, 0, usize::MAX), numbers);
    assert_eq!(found(ReceiptScan::All, numbers[0], 1), numbers[1..2]);
    assert_eq!(found(ReceiptScan::OfRun("run"), 0, 10), numbers[2..]);
    assert_eq!(found(ReceiptScan::Showing(&all), 0, 10), numbers[1..]);
    assert_eq!(found(ReceiptScan::Showing(&some), 0, 10), numbers[2..]);
    assert!(found(ReceiptScan::OfRun("run\0"), 0, 10).is_empty());
    assert!(found(ReceiptScan::Showing(&none), 0, 10).is_empty());

    ledger.remove_receipts(&ledger.receipts(ReceiptScan::All, numbers[1], 10).unwrap()).unwrap();
    assert_eq!(found(ReceiptScan::Showing(&all), 0, 10), numbers[1..2]);
    assert!(ledger.add_receipts(&batch[..1]).unwrap()[0] > numbers[2], "a number is never used again");
    assert_eq!(ledger.add_receipts(&[Receipt { number: 500, ..batch[0].clone() }]).unwrap(), [500]);
    assert!(ledger.add_receipts(&batch[..1]).unwrap()[0] > 500);
}

fn conforms(ledger: &dyn Ledger) {
    assert!(!ledger.upgrade().unwrap());
    entries_are_appended_in_whole_groups(ledger);
    receipts_are_found_by_run_and_by_node(ledger);
    assert!(ledger.lease(Lease::Consolidation, Duration::from_secs(60)).unwrap());
}

#[test]
fn sqlite_conforms() {
    conforms(&*ledger::open(TempDir::new().unwrap().path(), None).unwrap());
}

/// Nodes on one new schema.
fn nodes<const N: usize>() -> [(Arc<dyn Ledger>, TempDir); N] {
    let (server, schema) = (std::env::var("STEMMA_TEST_DATABASE").unwrap(), format!("test{}", rand::random::<u64>()));
    let mut client = postgres::Client::connect(&server, postgres::NoTls).unwrap();
    client.batch_execute(&format!("CREATE SCHEMA {schema}")).unwrap();
    let url = format!("{server}?options=-csearch_path%3D{schema}");
    [(); N].map(|()| TempDir::new().unwrap()).map(|folder| (ledger::open(folder.path(), Some(&url)).unwrap(), folder))
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgres_conforms() {
    conforms(&*nodes::<1>()[0].0);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgres_nodes_share_leases_and_computed_values() {
    let [(one, _), (other, _)] = &nodes();
    let lease = |node: &Arc<dyn Ledger>, seconds| node.lease(Lease::Appending, Duration::from_secs(seconds)).unwrap();
    assert!(lease(one, 60) && !lease(other, 60) && lease(one, 60));
    assert!(matches!(other.append(&[append(1, b"waits", &[])]), Err(Error::Outrun)));
    one.append(&[append(1, b"goes", &[])]).unwrap();
    assert!(lease(one, 0) && lease(other, 60));

    one.share("model", &[(NodeId(1), vec![1]), (NodeId(2), vec![2])]).unwrap();
    other.unshare(&[NodeId(1)]).unwrap();
    assert_eq!(other.shared("model", &[NodeId(1), NodeId(2)]).unwrap(), [(NodeId(2), vec![2])]);
    assert!(other.shared("another", &[NodeId(2)]).unwrap().is_empty());
}
