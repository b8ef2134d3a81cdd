//! The nodes that rest on others: facts, verdicts, summaries, notes and reads.

use super::{Bytes, Data, Day, Moment, NodeId, Number, PrincipalId, ReceiptKind, Stretch, records};

records! {
    #[cbor(flat)]
    pub enum Derived {
        #[n(0)] Erased,
        #[n(1)] Fact(#[n(0)] Box<Fact>),
        #[n(2)] Verdict(#[n(0)] Box<Verdict>),
        #[n(3)] Digest(#[n(0)] Box<Digest>),
        #[n(4)] Note(#[n(0)] Box<Note>),
        #[n(5)] Reading(#[n(0)] Box<Reading>),
        #[n(6)] Context,
    }

    pub struct Fact {
        #[n(0)] pub text: String,
        #[n(1)] pub status: Status,
        #[n(2)] pub speaker: Option<PrincipalId>,
        #[n(3)] pub qualifier: Option<String>,
        #[n(4)] pub occurred_at: Option<Moment>,
        #[n(5)] pub quote: Option<Stretch>,
        #[n(6)] pub origin: Origin,
    }

    #[cbor(index_only)]
    #[serde(rename_all = "snake_case")]
    pub enum Status { #[n(0)] Speculative, #[n(1)] Stated, #[n(2)] Verified, #[n(3)] Disputed, #[n(4)] Refuted }

    #[cbor(flat)]
    pub enum Origin {
        #[n(0)] Extracted { #[n(0)] slot: Option<Box<Slot>>, #[n(1)] by: Option<String> },
        #[n(1)] Written { #[n(0)] supersedes: Vec<NodeId>, #[n(1)] by_connector: bool },
        #[n(2)] Field(#[n(0)] Box<FieldValue>),
        #[n(3)] Merge(#[n(0)] Box<Merge>),
    }

    pub struct Slot { #[n(0)] pub subject: String, #[n(1)] pub field: String, #[n(2)] pub value: String }

    pub struct FieldValue {
        #[n(0)] pub entity: String,
        #[n(1)] pub field: String,
        #[n(2)] pub operation: Operation,
        #[n(3)] pub values: Vec<Value>,
        #[n(4)] pub source: NodeId,
        #[n(5)] pub replaces: Option<NodeId>,
        #[n(6)] pub by_connector: bool,
    }

    #[cbor(index_only)]
    pub enum Operation { #[n(0)] Set, #[n(1)] Add, #[n(2)] Remove }

    #[cbor(flat)]
    pub enum Value {
        #[n(0)] Text(#[n(0)] String),
        #[n(1)] Number(#[n(0)] Number),
        #[n(2)] Boolean(#[n(0)] bool),
        #[n(3)] Date(#[n(0)] Day),
        #[n(4)] Time(#[n(0)] Moment),
        #[n(5)] Link(#[n(0)] String),
    }

    pub struct Merge { #[n(0)] pub entity: String, #[n(1)] pub into: Option<String> }

    pub struct Verdict { #[n(0)] pub confirms: bool, #[n(1)] pub by: PrincipalId }

    pub struct Digest { #[n(0)] pub topic: Topic, #[n(1)] pub text: String, #[n(2)] pub occurred_at: Moment }

    #[cbor(flat)]
    pub enum Topic {
        #[n(0)] Mention { #[n(0)] words: String, #[n(1)] month: Month },
        #[n(1)] Collection { #[n(0)] name: String, #[n(1)] month: Month },
        #[n(2)] Recurrence(#[n(0)] Bytes<16>),
    }

    pub struct Month { #[n(0)] pub year: i32, #[n(1)] pub number: u32 }

    pub struct Note {
        #[n(0)] pub kind: String,
        #[n(1)] pub text: String,
        #[n(2)] pub data: Option<Data>,
        #[n(3)] pub by: Option<PrincipalId>,
        #[n(4)] pub run: Option<String>,
        #[n(5)] pub occurred_at: Moment,
    }

    pub struct Reading {
        #[n(0)] pub receipt: u64,
        #[n(1)] pub kind: ReceiptKind,
        #[n(2)] pub run: Option<String>,
        #[n(3)] pub parties: Vec<PrincipalId>,
    }
}
