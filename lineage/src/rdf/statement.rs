//! What the RDF view says of one node or entity.

use foldhash::HashSet;
use stemma_graph::{EntityId, Node, NodeKind, Relation, Status, Value, View};
use stemma_knowledge::prelude::*;
use stemma_knowledge::{MemoryKind, When};

use super::term::{Space, Term, Word};
use crate::activity::{ActivityKind, model_of};
use crate::{order, provenance};

/// The properties of nodes, in the order in which they are listed.
pub(super) const PROPERTIES: [Word; 29] = {
    use Word::*;
    [
        Type,
        Id,
        Kind,
        Title,
        Heading,
        Text,
        Url,
        Collection,
        Thread,
        Authoritative,
        Status,
        Archived,
        Qualifier,
        Confirms,
        About,
        Field,
        Value,
        Mentions,
        OccurredAt,
        GeneratedAtTime,
        WasAttributedTo,
        WasGeneratedBy,
        Model,
        InSource,
        WasQuotedFrom,
        WasDerivedFrom,
        Cites,
        Saw,
        SupersededBy,
    ]
};

/// A retired node is looked through, so that the graph does not depend on how consolidation was batched.
pub(super) fn is_listed(node: Node<'_>) -> bool {
    !provenance::is_plumbing(node) && !node.is_retired()
}

pub(super) fn name(node: Node<'_>) -> Term {
    if node.kind() == NodeKind::Source { Space::Source } else { Space::Memory }.term(&node.public_id())
}

/// The values of one property of a node.
pub(super) fn objects(node: Node<'_>, property: Word) -> Vec<Term> {
    let (now, field) = (node.view().now(), node.fact().and_then(|fact| fact.field_value()));
    let entity = |id: &EntityId| Space::Entity.term(now.canonical(id).as_str());
    let mut terms: Vec<Term> = match property {
        Word::Type => vec![Term::Word(class(node)), Term::Word(Word::ProvEntity)],
        Word::WasDerivedFrom => return inputs(node, |_| true),
        Word::Cites => return inputs(node, Relation::is_citation),
        Word::Saw => return inputs(node, |relation| relation == Relation::Saw),
        Word::WasGeneratedBy => {
            let activity = ActivityKind::of(node).map(|kind| Space::Activity.term(kind.name()));
            node.run().map(|run| Space::Run.term(run)).or(activity).into_iter().collect()
        }
        Word::Mentions if node.kind().is_memory() && field.is_none() => node.entity_ids().iter().map(entity).collect(),
        Word::Value => {
            let term = |value: &Value| value.as_link().map_or_else(|| Term::value(value), entity);
            field.iter().flat_map(|field| &field.values).map(term).collect()
        }
        Word::About => field.map(|field| entity(&field.entity)).into_iter().collect(),
        Word::Field => field.map(|field| Space::Field.term(&field.field)).into_iter().collect(),
        _ => object(node, property).into_iter().collect(),
    };
    if terms.len() > 1 {
        let mut seen = HashSet::default();
        terms.retain(|term| seen.insert(term.clone()));
    }
    terms
}

/// The value of a property that has one at most.
fn object(node: Node<'_>, property: Word) -> Option<Term> {
    let source = || node.source().filter(|_| node.kind() == NodeKind::Source);
    let standing = || node.standing(When::default());
    Some(match property {
        Word::Id => Term::text(&node.public_id()),
        Word::Kind => match source() {
            Some(source) if node.kind_name() == "source" => Term::text(&format!("{:?}", source.kind).to_lowercase()),
            _ => Term::text(node.kind_name()),
        },
        Word::Title => Term::text(source().and(node.title())?),
        Word::Url => Term::text(source().and(node.url())?),
        Word::Collection => Term::text(source().and(node.collection())?),
        Word::Thread => Term::text(source().and(node.thread())?),
        Word::Authoritative => Term::boolean(source()?.authoritative),
        Word::Heading => Term::text(node.heading()?),
        // A source's words are in its passages.
        Word::Text if !matches!(node.kind(), NodeKind::Source | NodeKind::Verdict) => Term::text(&node.text()),
        Word::Status => Term::text(status_name(standing()?.status)),
        Word::Archived => Term::boolean(standing()?.archived),
        Word::Qualifier => Term::text(node.fact()?.qualifier.as_deref()?),
        Word::SupersededBy => name(node.fact().and_then(|_| node.successor(When::default()))?),
        Word::Confirms => Term::boolean(node.verdict()?.confirms),
        Word::OccurredAt => Term::time(node.occurred_at().to_utc()),
        Word::GeneratedAtTime => Term::time(node.known_at()),
        Word::WasAttributedTo => Space::Principal.term(&node.view().directory().get(node.speaker()?).id),
        Word::Model => Term::text(model_of(node)?),
        Word::InSource if matches!(node.kind(), NodeKind::Passage | NodeKind::Fact) => {
            name(node.quoted()?.source_node()?)
        }
        Word::WasQuotedFrom => name(node.fact()?.quote.and_then(|_| node.quoted())?),
        _ => return None,
    })
}

fn status_name(status: Status) -> &'static str {
    match status {
        Status::Speculative => "speculative",
        Status::Stated => "stated",
        Status::Verified => "verified",
        Status::Disputed => "disputed",
        Status::Refuted => "refuted",
    }
}

fn class(node: Node<'_>) -> Word {
    match (node.memory_kind(), node.kind()) {
        (Some(MemoryKind::Passage), _) => Word::Passage,
        (Some(MemoryKind::Fact), _) => Word::Fact,
        (Some(MemoryKind::Summary), _) => Word::Summary,
        (Some(MemoryKind::Pattern), _) => Word::Pattern,
        (None, NodeKind::Source) => Word::Source,
        (None, NodeKind::Verdict) => Word::Verdict,
        (None, _) => Word::Note,
    }
}

fn inputs(node: Node<'_>, chosen: impl Fn(Relation) -> bool) -> Vec<Term> {
    let mut inputs = Vec::new();
    provenance::look_through(node, Node::all_inputs, is_listed, &mut HashSet::default(), |input, relation| {
        inputs.extend(chosen(relation).then_some(input));
    });
    let mut inputs = order::all(node.view(), &inputs);
    inputs.dedup_by_key(|input| input.id());
    inputs.into_iter().map(name).collect()
}

/// An entity's properties and their values at present: all, or the one that is `wanted`.
pub(super) fn of_entity(view: &View<'_>, entity: &EntityId, wanted: Option<&Term>) -> Vec<(Term, Term)> {
    let mut pairs = Vec::new();
    let mut add = |property: Term, values: &dyn Fn() -> Vec<Term>| {
        if wanted.is_none_or(|wanted| *wanted == property) {
            pairs.extend(values().into_iter().map(|value| (property.clone(), value)));
        }
    };
    add(Term::Word(Word::Type), &|| vec![Space::Type.term(entity.type_name()), Term::Word(Word::Entity)]);
    add(Term::Word(Word::Id), &|| vec![Term::text(entity.as_str())]);
    add(Term::Word(Word::Label), &|| view.names_of(entity).iter().map(|name| Term::text(name)).collect());
    for field in view.entity_type(entity.type_name()).iter().flat_map(|definition| definition.fields.keys()) {
        add(Space::Field.term(field), &|| view.now().values(entity, field).iter().map(Term::value).collect());
    }
    pairs
}
