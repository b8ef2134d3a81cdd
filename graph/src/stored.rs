//! Between the types in memory and the records that the ledger stores.

use stemma_ledger::convert;
use stemma_ledger::stored::{self, Convert};

use crate::digest::{Digest, Month, Topic};
use crate::directory::Binding;
use crate::erasure::{Change as ErasureStep, Erasure, Names};
use crate::fact::{Fact, FieldValue, Merge, Operation, Origin, Slot, Verdict};
use crate::revocation::Selector;
use crate::source::{SourceVersion, Span, Stretch};
use crate::{
    Change, Derived, EntityId, Input, Key, Note, Principal, PrincipalKind, Reading, Relation, Scope, SourceKind,
    Status, Value,
};

convert! {
    enum Change <=> stored::Change {
        Genesis { secret }, Principal(id, principal), Key(key), Source(version), Awaited { id }, Deleted(node),
        Derived(derived, inputs), Retired(node), Audience { node, run, readers }, Given { run, context, through },
        Revoked { selector, reason, by }, Lifted(number), Record { key, value }, Entities(change), Erasure(step),
    }

    struct Principal <=> stored::Principal { id, kind, name, aliases, roles, active, external, members, acts_for }
    enum PrincipalKind <=> stored::PrincipalKind { User, Agent, Group }
    struct Key <=> stored::Key { hash, principal, scopes, name, created_at, expires_at, revoked, binding }
    enum Scope <=> stored::Scope { Read, Write, Ingest, Delegate, Audit, Admin, Roster }
    struct Binding <=> stored::Binding { run, asker, agent, room, vouched }

    struct SourceVersion <=> stored::SourceVersion {
        node, id, text, kind, occurred_at, author, authoritative, collection, thread, title, url, readers, spans, inputs,
    }
    enum SourceKind <=> stored::SourceKind { Message, Document, Event }
    struct Span <=> stored::Span { node, words, heading }
    struct Stretch <=> stored::Stretch { start, end }
    struct Input <=> stored::Input { node, relation }
    enum Relation <=> stored::Relation { Cites, Saw, Tethered, Describes }

    enum Selector <=> stored::Selector { Sources(nodes), Collection(name), Author(author) }
    enum ErasureStep <=> stored::ErasureStep { Erased(erasure), Restated { through }, Purged { through } }
    struct Erasure <=> stored::Erasure { nodes, tombstones, redacted, people, names, rewritten, dropped, reasons }

    enum Derived <=> stored::Derived {
        Erased, Fact(fact), Verdict(verdict), Digest(digest), Note(note), Reading(reading), Context,
    }
    struct Fact <=> stored::Fact { text, status, speaker, qualifier, occurred_at, quote, origin }
    enum Status <=> stored::Status { Speculative, Stated, Verified, Disputed, Refuted }
    enum Origin <=> stored::Origin {
        Extracted { slot, by }, Written { supersedes, by_connector }, Field(value), Merge(merge),
    }
    struct Slot <=> stored::Slot { subject, field, value }
    struct FieldValue <=> stored::FieldValue { entity, field, operation, values, source, replaces, by_connector }
    enum Operation <=> stored::Operation { Set, Add, Remove }
    enum Value <=> stored::Value { Text(text), Number(number), Boolean(truth), Date(day), Time(time), Link(target) }
    struct Merge <=> stored::Merge { entity, into }
    struct Verdict <=> stored::Verdict { confirms, by }
    struct Digest <=> stored::Digest { topic, text, occurred_at }
    enum Topic <=> stored::Topic { Mention { words, month }, Collection { name, month }, Recurrence(hash) }
    struct Month <=> stored::Month { year, number }
    struct Note <=> stored::Note { kind, text, data, by, run, occurred_at }
    struct Reading <=> stored::Reading { receipt, kind, run, parties }
}

convert!(struct Names => stored::Names { folded, renamed });

/// The version that stored them may have folded fewer letters.
impl Convert<Names> for stored::Names {
    fn convert(self) -> Names {
        Names { folded: self.folded.iter().map(|name| stemma_text::fold_name(name)).collect(), renamed: self.renamed }
    }
}

impl Convert<String> for EntityId {
    fn convert(self) -> String {
        self.as_str().into()
    }
}

impl Convert<EntityId> for String {
    fn convert(self) -> EntityId {
        self.as_str().into()
    }
}
