//! RDF terms in a form that is cheap to compare and to send, and the vocabulary.

use std::borrow::Cow;
use std::sync::Arc;

use chrono::{DateTime, SecondsFormat, Utc};
use oxrdf::vocab::xsd;
use oxrdf::{BlankNode, Literal, NamedNode};
use percent_encoding::{percent_decode_str, percent_encode_byte};
use serde::{Deserialize, Serialize};
use stemma_graph::Value;

const ST: &str = "urn:stemma:ns#";
const PROV: &str = "http://www.w3.org/ns/prov#";
const RDF: &str = "http://www.w3.org/1999/02/22-rdf-syntax-ns#";
const RDFS: &str = "http://www.w3.org/2000/01/rdf-schema#";

/// Declared in every query and export.
pub(crate) fn prefixes() -> impl Iterator<Item = (&'static str, String)> {
    let fixed =
        [("st", ST), ("prov", PROV), ("rdf", RDF), ("rdfs", RDFS), ("xsd", "http://www.w3.org/2001/XMLSchema#")];
    let spaces = Space::ALL.map(|space| (space.name(), format!("urn:stemma:{}:", space.name())));
    fixed.into_iter().map(|(prefix, iri)| (prefix, iri.into())).chain(spaces)
}

macro_rules! words {
    ($($word:ident = $namespace:ident $local:literal,)*) => {
        /// The classes and properties of the vocabulary.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub(crate) enum Word { $($word,)* }

        impl Word {
            const ALL: &[(Self, &str, &str)] = &[$((Self::$word, $namespace, $local),)*];
        }
    };
}

words! {
    Type = RDF "type",
    Label = RDFS "label",
    WasDerivedFrom = PROV "wasDerivedFrom",
    WasQuotedFrom = PROV "wasQuotedFrom",
    WasAttributedTo = PROV "wasAttributedTo",
    WasGeneratedBy = PROV "wasGeneratedBy",
    GeneratedAtTime = PROV "generatedAtTime",
    Id = ST "id",
    Kind = ST "kind",
    Text = ST "text",
    Title = ST "title",
    Heading = ST "heading",
    Url = ST "url",
    Collection = ST "collection",
    Thread = ST "thread",
    Authoritative = ST "authoritative",
    OccurredAt = ST "occurredAt",
    InSource = ST "source",
    Cites = ST "cites",
    Saw = ST "saw",
    Status = ST "status",
    Archived = ST "archived",
    Qualifier = ST "qualifier",
    SupersededBy = ST "supersededBy",
    Model = ST "model",
    About = ST "about",
    Field = ST "field",
    Value = ST "value",
    Mentions = ST "mentions",
    Confirms = ST "confirms",
    ProvEntity = PROV "Entity",
    Source = ST "Source",
    Passage = ST "Passage",
    Fact = ST "Fact",
    Summary = ST "Summary",
    Pattern = ST "Pattern",
    Verdict = ST "Verdict",
    Note = ST "Note",
    Entity = ST "Entity",
}

/// The kinds of thing that have IRIs of the form `urn:stemma:KIND:ID`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Space {
    Source,
    Memory,
    Entity,
    Type,
    Field,
    Principal,
    Run,
    Activity,
}

impl Space {
    const ALL: [Self; 8] =
        [Self::Source, Self::Memory, Self::Entity, Self::Type, Self::Field, Self::Principal, Self::Run, Self::Activity];

    fn name(self) -> &'static str {
        ["source", "memory", "entity", "type", "field", "principal", "run", "activity"][self as usize]
    }

    /// Letters of any script stay as they are, so that people can type the IRI.
    pub fn term(self, id: &str) -> Term {
        let mut iri = ["urn:stemma:", self.name(), ":"].concat();
        for c in id.chars() {
            if c.is_alphanumeric() || "-._~:/@".contains(c) {
                iri.push(c);
            } else {
                iri.extend(c.encode_utf8(&mut [0; 4]).bytes().map(percent_encode_byte));
            }
        }
        Term::Iri(iri.into())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Datatype {
    Boolean,
    Integer,
    Decimal,
    Date,
    DateTime,
}

const DATATYPES: [(Datatype, oxrdf::NamedNodeRef<'_>); 5] = [
    (Datatype::Boolean, xsd::BOOLEAN),
    (Datatype::Integer, xsd::INTEGER),
    (Datatype::Decimal, xsd::DECIMAL),
    (Datatype::Date, xsd::DATE),
    (Datatype::DateTime, xsd::DATE_TIME),
];

/// Each RDF term has one form. None holds a node's number, so no hash table orders results by it.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Term {
    Word(Word),
    Iri(Arc<str>),
    Text(Arc<str>),
    Typed(Datatype, Arc<str>),
    /// Only queries have this and what follows.
    Blank(Arc<str>),
    /// A text and its language.
    Tagged(Arc<(String, String)>),
    /// A literal and the IRI of its datatype.
    Foreign(Arc<(String, String)>),
}

impl Term {
    pub fn text(text: &str) -> Self {
        Self::Text(text.into())
    }

    pub fn boolean(truth: bool) -> Self {
        Self::Typed(Datatype::Boolean, truth.to_string().into())
    }

    pub fn time(time: DateTime<Utc>) -> Self {
        Self::Typed(Datatype::DateTime, time.to_rfc3339_opts(SecondsFormat::AutoSi, true).into())
    }

    pub fn value(value: &Value) -> Self {
        match value {
            Value::Text(text) => Self::Text(text.clone()),
            Value::Number(number) => {
                let datatype = if number.is_integer() { Datatype::Integer } else { Datatype::Decimal };
                Self::Typed(datatype, number.normalize().to_string().into())
            }
            Value::Boolean(truth) => Self::boolean(*truth),
            Value::Date(date) => Self::Typed(Datatype::Date, date.to_string().into()),
            Value::Time(time) => Self::time(*time),
            Value::Link(entity) => Space::Entity.term(entity.as_str()),
        }
    }

    /// The space and the id, if this is exactly what [`Space::term`] makes of them.
    pub fn id(&self) -> Option<(Space, Cow<'_, str>)> {
        let Self::Iri(iri) = self else { return None };
        let (name, id) = iri.strip_prefix("urn:stemma:")?.split_once(':')?;
        let space = Space::ALL.into_iter().find(|space| space.name() == name)?;
        let id = percent_decode_str(id).decode_utf8().ok()?;
        (space.term(&id) == *self).then_some((space, id))
    }
}

impl From<oxrdf::Term> for Term {
    fn from(term: oxrdf::Term) -> Self {
        match term {
            oxrdf::Term::NamedNode(node) => {
                let iri = node.as_str();
                let word = Word::ALL.iter().find(|(_, namespace, local)| iri.strip_prefix(namespace) == Some(*local));
                word.map_or_else(|| Self::Iri(iri.into()), |(word, ..)| Self::Word(*word))
            }
            oxrdf::Term::BlankNode(node) => Self::Blank(node.as_str().into()),
            oxrdf::Term::Literal(literal) => {
                let (value, datatype) = (literal.value(), literal.datatype());
                match (literal.language(), DATATYPES.iter().find(|(_, iri)| *iri == datatype)) {
                    (Some(language), _) => Self::Tagged(Arc::new((value.into(), language.into()))),
                    (None, Some((known, _))) => Self::Typed(*known, value.into()),
                    (None, None) if datatype == xsd::STRING => Self::text(value),
                    (None, None) => Self::Foreign(Arc::new((value.into(), datatype.as_str().into()))),
                }
            }
        }
    }
}

impl From<&Term> for oxrdf::Term {
    fn from(term: &Term) -> Self {
        match term {
            Term::Word(word) => {
                let (_, namespace, local) = Word::ALL[*word as usize];
                NamedNode::new_unchecked([namespace, local].concat()).into()
            }
            Term::Iri(iri) => NamedNode::new_unchecked(&**iri).into(),
            Term::Text(text) => Literal::new_simple_literal(&**text).into(),
            Term::Typed(datatype, value) => {
                Literal::new_typed_literal(&**value, DATATYPES[*datatype as usize].1).into()
            }
            Term::Blank(id) => BlankNode::new_unchecked(&**id).into(),
            Term::Tagged(pair) => Literal::new_language_tagged_literal_unchecked(&pair.0, &pair.1).into(),
            Term::Foreign(pair) => Literal::new_typed_literal(&pair.0, NamedNode::new_unchecked(&pair.1)).into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_id_makes_a_valid_iri_and_comes_back() {
        for id in ["chat:ops/1841", "a b#c?d%20<e>\"", "shop:三号仓", "~user:ana/notes.md", "\u{fffd}\u{e000}😀"] {
            let term = Space::Source.term(id);
            let oxrdf::Term::NamedNode(node) = oxrdf::Term::from(&term) else { panic!("not an IRI") };
            assert_eq!(Term::from(oxrdf::Term::from(NamedNode::new(node.as_str()).unwrap())), term);
            assert_eq!(term.id(), Some((Space::Source, id.into())));
        }
        assert_eq!(Term::Iri("urn:stemma:source:%61".into()).id(), None);
    }
}
