//! What the compiler refuses to code that holds only a reader's view. Each case comes with a twin that compiles, so
//! that it fails for the reason given and not for a slip.

macro_rules! cases {
    ($($name:ident: $code:ident { $($refused:tt)* } but { $($allowed:tt)* })*) => {$(
        #[doc = concat!("```compile_fail,", stringify!($code), "\n", cases!(@body $($refused)*), "\n```")]
        #[doc = concat!("```no_run\n", cases!(@body $($allowed)*), "\n```")]
        mod $name {}
    )*};
    (@body $($code:tt)*) => {
        stringify!(
            use stemma_graph::*;
            fn case(view: &View, node: Node, store: &Store, system: &System) { let _ = { $($code)* }; }
        )
    };
}

cases! {
    a_view_makes_no_reader: E0061
        { Reader::alone(view.directory(), "user:boss") }
        but { Reader::alone(system, view.directory(), "user:boss") }

    a_reader_cannot_be_changed_into_another: E0616
        { view.reader().unwrap().clone().parties.clear() }
        but { view.reader().unwrap().clone().parties().len() }

    a_view_leads_to_no_other_view: E0061
        { view.snapshot().view(view.reader().unwrap()) }
        but { view.snapshot().view(system, view.reader().unwrap()) }

    a_view_leads_to_no_unfiltered_view: E0061
        { view.snapshot().unfiltered() }
        but { view.snapshot().unfiltered(system) }

    a_view_leads_to_no_records: E0061
        { view.snapshot().records() }
        but { view.snapshot().records(system) }

    a_store_leads_to_no_ledger: E0061
        { store.ledger() }
        but { store.ledger(system) }

    the_capability_cannot_be_made: E0423
        { view.snapshot().unfiltered(&System(0)) }
        but { view.snapshot().unfiltered(&System::clone(system)) }

    the_capability_cannot_be_taken_from_a_snapshot: E0616
        { view.snapshot().unfiltered(&view.snapshot().system) }
        but { view.snapshot().unfiltered(system) }

    the_capability_cannot_be_taken_from_a_reader: E0616
        { view.snapshot().unfiltered(&view.reader().unwrap().system) }
        but { view.snapshot().unfiltered(system) }

    a_node_cannot_be_made_from_its_number: E0451
        { Node { view, id: NodeId(7) } }
        but { view.node(NodeId(7)) }

    a_source_has_no_words_off_the_receipt: E0616
        { node.source().unwrap().text.len() }
        but { node.source().unwrap().version }

    a_node_has_no_words_off_the_receipt: E0624
        { node.stored_text() }
        but { node.text() }

    weighing_brings_no_words_out: E0277
        { view.weigh(|| node.text().into_owned()) }
        but { view.weigh(|| node.text().len()) }

    weighing_puts_no_words_aside: E0594
        { let mut kept = String::new(); view.weigh(|| { kept = node.text().into_owned(); true }) }
        but { let mut kept = String::new(); view.weigh(|| { kept == node.text() }) }

    a_borrowed_view_cannot_take_its_receipt_away: E0507
        { view.with_receipt(|_| ()) }
        but { view.snapshot().view(system, view.reader().unwrap()).with_receipt(|_| ()) }
}
