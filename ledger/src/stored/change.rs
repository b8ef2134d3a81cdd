//! The changes of which an entry is made. The graph's types of the same names say what each part means.

use super::{Bytes, Data, Derived, Moment, NodeId, PrincipalId, TypeChange, records};

records! {
    #[cbor(flat)]
    pub enum Change {
        #[n(0)] Genesis { #[n(0)] secret: Bytes<32> },
        #[n(1)] Principal(#[n(0)] PrincipalId, #[n(1)] Principal),
        #[n(2)] Key(#[n(0)] Key),
        #[n(3)] Source(#[n(0)] Box<SourceVersion>),
        #[n(4)] Awaited { #[n(0)] id: String },
        #[n(5)] Deleted(#[n(0)] NodeId),
        #[n(6)] Derived(#[n(0)] Derived, #[n(1)] Vec<Input>),
        #[n(7)] Retired(#[n(0)] NodeId),
        #[n(8)] Audience { #[n(0)] node: NodeId, #[n(1)] run: String, #[n(2)] readers: Vec<PrincipalId> },
        #[n(9)] Given { #[n(0)] run: String, #[n(1)] context: Option<NodeId>, #[n(2)] through: u64 },
        #[n(10)] Revoked { #[n(0)] selector: Selector, #[n(1)] reason: String, #[n(2)] by: Option<PrincipalId> },
        #[n(11)] Lifted(#[n(0)] u64),
        #[n(12)] Record { #[n(0)] key: String, #[n(1)] value: Option<Data> },
        #[n(13)] Entities(#[n(0)] TypeChange),
        #[n(14)] Erasure(#[n(0)] ErasureStep),
    }

    pub struct Principal {
        #[n(0)] pub id: String,
        #[n(1)] pub kind: PrincipalKind,
        #[n(2)] pub name: Option<String>,
        #[n(3)] pub aliases: Vec<String>,
        #[n(4)] pub roles: Vec<String>,
        #[n(5)] pub active: bool,
        #[n(6)] pub external: bool,
        #[n(7)] pub members: Vec<PrincipalId>,
        #[n(8)] pub acts_for: Vec<PrincipalId>,
    }

    #[cbor(index_only)]
    #[serde(rename_all = "snake_case")]
    pub enum PrincipalKind { #[n(0)] User, #[n(1)] Agent, #[n(2)] Group }

    pub struct Key {
        #[n(0)] pub hash: Bytes<32>,
        #[n(1)] pub principal: PrincipalId,
        #[n(2)] pub scopes: Vec<Scope>,
        #[n(3)] pub name: Option<String>,
        #[n(4)] pub created_at: Moment,
        #[n(5)] pub expires_at: Option<Moment>,
        #[n(6)] pub revoked: bool,
        #[n(7)] pub binding: Option<Binding>,
    }

    #[cbor(index_only)]
    #[serde(rename_all = "snake_case")]
    pub enum Scope {
        #[n(0)] Read, #[n(1)] Write, #[n(2)] Ingest, #[n(3)] Delegate, #[n(4)] Audit, #[n(5)] Admin, #[n(6)] Roster,
    }

    pub struct Binding {
        #[n(0)] pub run: String,
        #[n(1)] pub asker: PrincipalId,
        #[n(2)] pub agent: Option<PrincipalId>,
        #[n(3)] pub room: Vec<PrincipalId>,
        #[n(4)] pub vouched: bool,
    }

    pub struct SourceVersion {
        #[n(0)] pub node: Option<NodeId>,
        #[n(1)] pub id: String,
        #[n(2)] pub text: String,
        #[n(3)] pub kind: SourceKind,
        #[n(4)] pub occurred_at: Moment,
        #[n(5)] pub author: Option<PrincipalId>,
        #[n(6)] pub authoritative: bool,
        #[n(7)] pub collection: Option<String>,
        #[n(8)] pub thread: Option<String>,
        #[n(9)] pub title: Option<String>,
        #[n(10)] pub url: Option<String>,
        #[n(11)] pub readers: Vec<PrincipalId>,
        #[n(12)] pub spans: Vec<Span>,
        #[n(13)] pub inputs: Vec<Input>,
    }

    #[cbor(index_only)]
    #[serde(rename_all = "snake_case")]
    pub enum SourceKind { #[n(0)] Message, #[n(1)] Document, #[n(2)] Event }

    pub struct Span { #[n(0)] pub node: NodeId, #[n(1)] pub words: Stretch, #[n(2)] pub heading: Stretch }

    pub struct Stretch { #[n(0)] pub start: u32, #[n(1)] pub end: u32 }

    pub struct Input { #[n(0)] pub node: NodeId, #[n(1)] pub relation: Relation }

    #[cbor(index_only)]
    pub enum Relation { #[n(0)] Cites, #[n(1)] Saw, #[n(2)] Tethered, #[n(3)] Describes }

    #[cbor(flat)]
    pub enum Selector {
        #[n(0)] Sources(#[n(0)] Vec<NodeId>),
        #[n(1)] Collection(#[n(0)] String),
        #[n(2)] Author(#[n(0)] PrincipalId),
    }

    #[cbor(flat)]
    pub enum ErasureStep {
        #[n(0)] Erased(#[n(0)] Box<Erasure>),
        #[n(1)] Restated { #[n(0)] through: u64 },
        #[n(2)] Purged { #[n(0)] through: u64 },
    }

    pub struct Erasure {
        #[n(0)] pub nodes: Vec<NodeId>,
        #[n(1)] pub tombstones: Vec<Bytes<32>>,
        #[n(2)] pub redacted: Vec<NodeId>,
        #[n(3)] pub people: Vec<PrincipalId>,
        #[n(4)] pub names: Names,
        #[n(5)] pub rewritten: Vec<(String, Data)>,
        #[n(6)] pub dropped: Vec<Bytes<32>>,
        #[n(7)] pub reasons: Vec<u64>,
    }

    pub struct Names { #[n(0)] pub folded: Vec<String>, #[n(1)] pub renamed: Option<(String, String)> }
}
