//! Facts: written, extracted, the value of a field, or a merge.
//!
//! A stored fact never changes. Whether it is current, disputed or confirmed depends on the other facts that a reader
//! sees, and is settled at each read by the crate `stemma-knowledge`.

use std::borrow::Cow;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use utoipa::ToSchema;

use crate::source::Stretch;
use crate::{EntityId, Node, NodeId, PrincipalId, Time, Value};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// A guess.
    Speculative,
    /// Someone said so.
    Stated,
    /// The organization's long-term memory.
    Verified,
    /// Contradicted, and unresolved.
    Disputed,
    /// Shown false.
    Refuted,
}

#[derive(Debug, Clone)]
pub struct Fact {
    /// Read it through [`Node::text`]. It is empty for a field value and a merge, whose text is made from their
    /// parts, and may be for an extracted fact whose text is its quote.
    pub text: Box<str>,
    /// The status that it was written with.
    pub status: Status,
    pub speaker: Option<PrincipalId>,
    pub qualifier: Option<Box<str>>,
    /// `None`: the time of the source that it quotes.
    pub occurred_at: Option<Time>,
    /// Where its verbatim quote lies in the passage that is its first input.
    pub quote: Option<Stretch>,
    pub origin: Origin,
}

/// How a fact came to be.
#[derive(Debug, Clone)]
pub enum Origin {
    Extracted {
        slot: Option<Box<Slot>>,
        /// The language model that extracted it; `None` for the built-in extractor.
        by: Option<Box<str>>,
    },
    Written {
        supersedes: Box<[NodeId]>,
        by_connector: bool,
    },
    // Boxed, since most facts are extracted and would pay for their size.
    Field(Box<FieldValue>),
    Merge(Box<Merge>),
}

/// The single-valued slot that an extracted fact fills, in the speaker's words. What they name is settled per reader.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Slot {
    pub subject: Box<str>,
    pub field: Box<str>,
    pub value: Box<str>,
}

/// One write to one field of an entity.
#[derive(Debug, Clone)]
pub struct FieldValue {
    pub entity: EntityId,
    pub field: Arc<str>,
    pub operation: Operation,
    /// Ascending. To set no values is to clear the field.
    pub values: SmallVec<[Value; 1]>,
    /// The source that says so, whose time and `authoritative` count as they stand at each read.
    pub source: NodeId,
    /// The fact that the writer had checked with `expect`.
    pub replaces: Option<NodeId>,
    pub by_connector: bool,
}

/// What a write does to a field's values. Only a many-valued field is added to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    Set,
    Add,
    Remove,
}

/// A person's word that `entity` is the same as `into`, or with `None`, that it stands alone again.
#[derive(Debug, Clone)]
pub struct Merge {
    pub entity: EntityId,
    pub into: Option<EntityId>,
}

/// A verifier's ruling on the fact that is its first input.
#[derive(Debug, Clone)]
pub struct Verdict {
    pub confirms: bool,
    pub by: PrincipalId,
}

impl Fact {
    /// A fact in its speaker's own words, which supersedes nothing.
    pub fn written(text: &str, status: Status, speaker: PrincipalId, occurred_at: Time) -> Self {
        let origin = Origin::Written { supersedes: Box::default(), by_connector: false };
        Self { text: text.into(), occurred_at: Some(occurred_at), ..Self::wordless(origin, status, Some(speaker)) }
    }

    pub fn wordless(origin: Origin, status: Status, speaker: Option<PrincipalId>) -> Self {
        Self { text: Box::default(), status, speaker, qualifier: None, occurred_at: None, quote: None, origin }
    }

    pub fn is_extracted(&self) -> bool {
        matches!(self.origin, Origin::Extracted { .. })
    }

    /// Whether it is in someone's words, as opposed to a field value or a merge.
    pub fn is_spoken(&self) -> bool {
        matches!(self.origin, Origin::Extracted { .. } | Origin::Written { .. })
    }

    #[inline]
    pub fn slot(&self) -> Option<&Slot> {
        if let Origin::Extracted { slot, .. } = &self.origin { slot.as_deref() } else { None }
    }

    #[inline]
    pub fn field_value(&self) -> Option<&FieldValue> {
        if let Origin::Field(value) = &self.origin { Some(value) } else { None }
    }

    #[inline]
    pub fn merge(&self) -> Option<&Merge> {
        if let Origin::Merge(merge) = &self.origin { Some(merge) } else { None }
    }

    /// The facts that its writer said it replaces. Some may be hidden from a reader of this one.
    pub fn supersedes(&self) -> &[NodeId] {
        if let Origin::Written { supersedes, .. } = &self.origin { supersedes } else { &[] }
    }

    /// The same for every reader, so it holds ids and never a name, which may be secret.
    pub(crate) fn text<'v>(&'v self, node: Node<'v>) -> Cow<'v, str> {
        match &self.origin {
            Origin::Extracted { .. } if self.text.is_empty() => {
                match self.quote.zip(node.quoted().map(Node::stored_text)) {
                    Some((quote, Cow::Borrowed(passage))) => quote.of(passage).into(),
                    Some((quote, Cow::Owned(passage))) => quote.of(&passage).to_owned().into(),
                    None => Cow::Borrowed(""),
                }
            }
            Origin::Extracted { .. } | Origin::Written { .. } => Cow::Borrowed(&self.text),
            Origin::Field(value) => value.text().into(),
            Origin::Merge(merge) => match &merge.into {
                Some(into) => format!("{} is the same as {into}", merge.entity).into(),
                None => format!("{} is an entity of its own", merge.entity).into(),
            },
        }
    }

    pub(crate) fn occurred_at(&self, node: Node<'_>) -> Option<Time> {
        self.occurred_at.or_else(|| match self.field_value() {
            Some(value) => Some(node.view.snapshot.graph.source(value.source)?.occurred_at),
            None => Some(node.quoted()?.source()?.occurred_at),
        })
    }

    /// The passage that it quotes, and the words.
    pub(crate) fn quote<'v>(&self, node: Node<'v>) -> Option<(Node<'v>, String)> {
        let (quote, passage) = (self.quote?, node.quoted()?);
        Some((passage, quote.of(&passage.stored_text()).to_owned()))
    }
}

impl FieldValue {
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.values.iter().filter_map(Value::as_text)
    }

    /// `supplier acme, lead days: 14`
    fn text(&self) -> String {
        let values: Vec<String> = self.values.iter().map(Value::to_string).collect();
        let change = match self.operation {
            Operation::Set if values.is_empty() => "(cleared)",
            Operation::Set => "",
            Operation::Add => "also ",
            Operation::Remove => "no longer ",
        };
        let (type_name, field) = (self.entity.type_name().replace('_', " "), self.field.replace('_', " "));
        format!("{type_name} {}, {field}: {change}{}", self.entity.key(), values.join(", "))
    }
}
