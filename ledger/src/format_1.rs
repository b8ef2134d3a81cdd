//! Format 1, frozen: `postcard`, which knows fields and variants by position, with JSON in some strings.
//!
//! Its entries are converted as they are read, and stay on disk as they were written. Writing them anew would replace
//! the very bytes to which the chain, and so every hash that an auditor holds, commits.

use std::collections::BTreeMap;

use chrono::{DateTime, FixedOffset, NaiveDate, Utc};
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use crate::convert;
use crate::stored::{self, Convert, Data, NodeId, PrincipalId};

type Time = DateTime<FixedOffset>;

/// Declares types, and converts each to today's type of the same name.
macro_rules! frozen {
    () => {};
    ($(#[$about:meta])* struct $name:ident {
        $($(#[$on:meta])* $field:ident: $kind:ty),* $(,)? $(; $($added:tt)*)?
    } $($rest:tt)*) => {
        #[derive(Serialize, Deserialize)]
        $(#[$about])*
        pub(crate) struct $name { $($(#[$on])* $field: $kind),* }
        convert!(struct $name => stored::$name { $($field),* $(; $($added)*)? });
        frozen!($($rest)*);
    };
    ($(#[$about:meta])* enum $name:ident {
        $($variant:ident $(($($item:ident: $of:ty),*))? $({ $($field:ident: $kind:ty),* })?),* $(,)?
    } $($rest:tt)*) => {
        #[derive(Serialize, Deserialize)]
        $(#[$about])*
        pub(crate) enum $name { $($variant $(($($of),*))? $({ $($field: $kind),* })?),* }
        convert!(enum $name => stored::$name { $($variant $(($($item),*))? $({ $($field),* })?),* });
        frozen!($($rest)*);
    };
}

frozen! {
    enum Change {
        Genesis { secret: [u8; 32] },
        Principal(id: PrincipalId, principal: Principal),
        Key(key: Key),
        Source(version: Box<SourceVersion>),
        Awaited { id: String },
        Deleted(node: NodeId),
        Derived(derived: Derived, inputs: Vec<Input>),
        Retired(node: NodeId),
        Audience { node: NodeId, run: String, readers: Vec<PrincipalId> },
        Given { run: String, context: Option<NodeId>, through: u64 },
        Revoked { selector: Selector, reason: String, by: Option<PrincipalId> },
        Lifted(number: u64),
        Record { key: String, value: Option<Json> },
        Entities(change: TypeChange),
        Erasure(step: ErasureStep),
    }

    struct Principal {
        id: String, kind: PrincipalKind, name: Option<String>, aliases: Vec<String>, roles: Vec<String>, active: bool,
        external: bool, members: Vec<PrincipalId>, acts_for: Vec<PrincipalId>,
    }
    #[serde(rename_all = "snake_case")]
    enum PrincipalKind { User, Agent, Group }
    struct Key {
        hash: [u8; 32], principal: PrincipalId, scopes: Vec<Scope>, name: Option<String>, created_at: DateTime<Utc>,
        expires_at: Option<DateTime<Utc>>, revoked: bool, binding: Option<Binding>,
    }
    #[serde(rename_all = "snake_case")]
    enum Scope { Read, Write, Ingest, Delegate, Audit, Admin, Roster }
    struct Binding { run: String, asker: PrincipalId, agent: Option<PrincipalId>, room: Vec<PrincipalId>, vouched: bool }

    struct SourceVersion {
        node: Option<NodeId>, id: String, text: String, kind: SourceKind, occurred_at: Time, author: Option<PrincipalId>,
        authoritative: bool, collection: Option<String>, thread: Option<String>, title: Option<String>,
        url: Option<String>, readers: Vec<PrincipalId>, spans: Vec<Span>, inputs: Vec<Input>,
    }
    #[serde(rename_all = "snake_case")]
    enum SourceKind { Message, Document, Event }
    struct Span { node: NodeId, words: Stretch, heading: Stretch }
    struct Stretch { start: u32, end: u32 }
    struct Input { node: NodeId, relation: Relation }
    enum Relation { Cites, Saw, Tethered, Describes }

    enum Selector { Sources(nodes: Vec<NodeId>), Collection(name: String), Author(author: PrincipalId) }
    enum ErasureStep { Erased(erasure: Box<Erasure>), Restated { through: u64 }, Purged { through: u64 } }
    struct Erasure {
        nodes: Vec<NodeId>, tombstones: Vec<[u8; 32]>, redacted: Vec<NodeId>, people: Vec<PrincipalId>, names: Names,
        rewritten: Vec<(String, Json)>, dropped: Vec<[u8; 32]>, reasons: Vec<u64>,
    }
    struct Names { folded: Vec<String>, renamed: Option<(String, String)> }

    enum Derived {
        Erased, Fact(fact: Box<Fact>), Verdict(verdict: Box<Verdict>), Digest(digest: Box<Digest>), Note(note: Box<Note>),
        Reading(reading: Box<Reading>), Context,
    }
    struct Fact {
        text: String, status: Status, speaker: Option<PrincipalId>, qualifier: Option<String>, occurred_at: Option<Time>,
        quote: Option<Stretch>, origin: Origin,
    }
    #[serde(rename_all = "snake_case")]
    enum Status { Speculative, Stated, Verified, Disputed, Refuted }
    enum Origin {
        Extracted { slot: Option<Box<Slot>>, by: Option<String> },
        Written { supersedes: Vec<NodeId>, by_connector: bool },
        Field(value: Box<FieldValue>),
        Merge(merge: Box<Merge>),
    }
    struct Slot { subject: String, field: String, value: String }
    struct FieldValue {
        entity: String, field: String, operation: Operation, values: Vec<Value>, source: NodeId, replaces: Option<NodeId>,
        by_connector: bool,
    }
    enum Operation { Set, Add, Remove }
    enum Value {
        Text(text: String), Number(number: Digits), Boolean(truth: bool), Date(day: NaiveDate), Time(time: DateTime<Utc>),
        Link(target: String),
    }
    struct Merge { entity: String, into: Option<String> }
    struct Verdict { confirms: bool, by: PrincipalId }
    struct Digest { topic: Topic, text: String, occurred_at: Time }
    enum Topic {
        Mention { words: String, month: Month }, Collection { name: String, month: Month }, Recurrence(hash: [u8; 16]),
    }
    struct Month { year: i32, number: u32 }
    struct Note { kind: String, text: String, data: Json, by: Option<PrincipalId>, run: Option<String>, occurred_at: Time }
    struct Reading { receipt: u64, kind: ReceiptKind, run: Option<String>, parties: Vec<PrincipalId> }

    enum TypeChange { Defined { name: String, definition: Definition } }
    struct EntityType {
        description: Option<String>, key: Vec<String>, fields: BTreeMap<String, Field>, writers: Option<Vec<String>>,
    }
    struct Field {
        #[serde(rename = "type")] kind: FieldKind, to: Option<String>, #[serde(default)] values: Vec<String>,
        #[serde(default)] many: bool, #[serde(default)] naming: bool, #[serde(default)] mirror: bool,
        #[serde(default)] inferred: bool, #[serde(default)] aliases: Vec<String>, description: Option<String>,
    }
    #[serde(rename_all = "lowercase")]
    enum FieldKind { Text, Integer, Decimal, Boolean, Date, Time, Enum, Link, Principal }

    enum ReceiptKind { Read, Manifest, Post, Audit }
    struct Receipt {
        kind: ReceiptKind, operation: String, at: DateTime<Utc>, revision: u64, key: String, asker: Option<PrincipalId>,
        agent: Option<PrincipalId>, room: Vec<PrincipalId>, parties: Vec<PrincipalId>, run: Option<String>,
        nodes: Vec<NodeId>, layout: Json;
        number: 0
    }
}

/// Empty where there is no value.
#[derive(Serialize, Deserialize)]
pub(crate) struct Json(String);

impl Convert<Option<Data>> for Json {
    fn convert(self) -> Option<Data> {
        serde_json::from_str(&self.0).ok()
    }
}

impl Convert<Data> for Json {
    fn convert(self) -> Data {
        Data::from(&self.0.parse().unwrap_or_default())
    }
}

/// An [`EntityType`] as JSON.
#[derive(Serialize, Deserialize)]
pub(crate) struct Definition(Option<String>);

impl Convert<Option<stored::EntityType>> for Definition {
    fn convert(self) -> Option<stored::EntityType> {
        serde_json::from_str::<EntityType>(&self.0?).ok().convert()
    }
}

/// A decimal's digits, and how many of them follow the point.
#[derive(Serialize, Deserialize)]
pub(crate) struct Digits(i128, u32);

impl Convert<stored::Number> for Digits {
    fn convert(self) -> stored::Number {
        // Format 1 wrote only what was a decimal.
        stored::Number(Decimal::try_from_i128_with_scale(self.0, self.1).unwrap_or_default())
    }
}

/// The content of an entry that an export of format 1 spelled out as its salt and its changes.
pub(crate) fn content(salt: Vec<u8>, changes: &str) -> Option<Vec<u8>> {
    let changes: Vec<Change> = serde_json::from_str(changes).ok()?;
    changes.iter().try_fold(salt, |bytes, change| postcard::to_extend(change, bytes)).ok()
}
