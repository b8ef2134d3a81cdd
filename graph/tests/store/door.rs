//! The parts of the door that hold at run time: one capability for each store, and receipts that nobody has to ask for.

use stemma_graph::{Node, NodeId, View};

use super::*;

#[test]
#[should_panic = "for another store"]
fn one_store_s_capability_opens_no_other() {
    let ((_folder, store, _), (_other, _, foreign)) = (new_store(), new_store());
    store.snapshot().unwrap().unfiltered(&foreign);
}

#[test]
#[should_panic = "for another store"]
fn one_store_s_capability_reads_no_other_s_records() {
    let ((_folder, store, _), (_other, _, foreign)) = (new_store(), new_store());
    store.snapshot().unwrap().records(&foreign);
}

#[test]
#[should_panic = "for another store"]
fn a_reader_made_with_one_store_s_capability_gets_no_view_of_another() {
    let ((_folder, store, _), (_other, _, foreign)) = (new_store(), new_store());
    let _ = store.write(|draft| {
        let reader = Reader::alone(&foreign, draft.directory(), "user:ana")?;
        Ok::<_, stemma_graph::Error>(draft.view(&reader).sources().count())
    });
}

/// The receipt that `read` leaves, and the nodes of the source that it is given and of that source's passage.
fn receipt_of(read: impl Fn(&View, Node)) -> (Vec<NodeId>, [NodeId; 2]) {
    let (_folder, store, system) = new_store();
    let memo = NewSource {
        title: Some("Budgets".into()),
        url: Some("https://wiki.example/budgets".into()),
        collection: Some("wiki".into()),
        thread: Some("may".into()),
        ..source("memo", "Budgets close in May.", &["everyone"])
    };
    store.write(|draft| put(draft, &memo)).unwrap();
    let snapshot = store.snapshot().unwrap();
    let view = snapshot.view(&system, &Reader::alone(&system, snapshot.directory(), "user:ana").unwrap());
    let (nodes, receipt) = view.with_receipt(|view| {
        let memo = view.source("memo").unwrap();
        read(view, memo);
        [memo.id(), memo.passages().next().unwrap().id()]
    });
    (receipt, nodes)
}

#[test]
fn every_way_to_a_source_s_words_puts_it_on_the_receipt() {
    let (receipt, both) = receipt_of(|_, memo| assert_eq!(memo.text(), "Budgets close in May."));
    assert_eq!(receipt, both);
    let ways: [fn(Node) -> Option<&str>; 5] =
        [|it| it.source_id(), |it| it.title(), |it| it.url(), |it| it.collection(), |it| it.thread()];
    for way in ways {
        let (receipt, [memo, _]) = receipt_of(|_, memo| assert!(way(memo).is_some()));
        assert_eq!(receipt, [memo]);
    }
}

#[test]
fn words_that_are_only_weighed_or_given_up_are_not_on_the_receipt() {
    assert_eq!(receipt_of(|view, memo| assert!(view.weigh(|| memo.text().contains("May")))).0, []);
    assert_eq!(receipt_of(|view, memo| assert!(view.attempt(|| memo.text().find("June")).is_none())).0, []);
    let (receipt, both) = receipt_of(|view, memo| {
        view.weigh(|| memo.text().len());
        assert!(view.attempt(|| memo.text().find("May")).is_some());
    });
    assert_eq!(receipt, both);
}
