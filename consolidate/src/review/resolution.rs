//! Settling a review item in one atomic write. Each action is an ordinary write, with that write's own checks.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use stemma_graph::fact::FieldValue;
use stemma_graph::{
    DerivedFrom, Draft, EntityId, Error, IdKind, NewSource, Node, NodeId, Records, Relation, Result, SourceKind, View,
};
use stemma_knowledge::prelude::*;
use stemma_knowledge::{EntityWrite, FieldKind, NewFact, NewMerge, Writer, quantity};
use stemma_text::fold_name;
use utoipa::ToSchema;

use super::{Finding, ReviewAction, ReviewKind, dismissal, open};

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Resolution {
    pub action: ReviewAction,
    /// Which of the item's facts to confirm or refute. The first, if omitted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory: Option<String>,
    /// The type of a proposed entity.
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub type_name: Option<String>,
    /// The fields of a proposed entity. Its name is filled in, and a key of one field is made from that.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub fields: BTreeMap<String, Json>,
    /// The new words of a lost fact.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// What a restated fact rests on. By default, the sources that it cited and that are still there.
    #[serde(default, skip_serializing_if = "DerivedFrom::is_empty")]
    pub derived_from: DerivedFrom,
}

/// What a resolution wrote or ruled on.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct Resolved {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub entity: Option<EntityId>,
}

/// Finds the item in `view`, which is the writer's, and returns the write that settles it. The search is kept out of
/// the write, where it would hold up everyone else's.
pub fn resolve<'a>(
    view: &View,
    records: &Records,
    id: &str,
    resolution: &'a Resolution,
) -> Result<impl Fn(&mut Draft<'_>, &Writer<'_>) -> Result<Resolved> + use<'a>> {
    let kind = ReviewKind::ALL.into_iter().find(|kind| id.split('_').next() == Some(kind.name()));
    let finding = kind.and_then(|kind| open(view, records, kind).into_iter().find(|finding| finding.id == id));
    let finding = finding.ok_or_else(|| Error::not_found("review item", id))?;
    if !finding.actions.contains(&resolution.action) {
        return Err(Error::Invalid(format!("action: this item takes {}", serde_json::json!(finding.actions))));
    }
    let mark = dismissal(view, id);
    Ok(move |draft: &mut Draft<'_>, writer: &Writer<'_>| {
        let view = draft.view(writer.reader);
        if finding.nodes.iter().any(|&node| view.node(node).is_none()) {
            return Err(Error::not_found("review item", &finding.id));
        }
        drop(view);
        match (resolution.action, finding.kind) {
            (ReviewAction::Confirm | ReviewAction::Refute, _) => rule(draft, &finding, resolution, writer),
            (ReviewAction::Accept, ReviewKind::Merge) => merge(draft, &finding, writer),
            (ReviewAction::Accept, kind) => {
                let view = draft.view(writer.reader);
                let write = if kind == ReviewKind::Entity {
                    new_entity(&view, &finding, resolution)
                } else {
                    new_value(&view, &finding)
                }?;
                drop(view);
                let written = draft.write_entities(&[write], writer)?.pop();
                match written.as_ref().and_then(|written| written.outranked.first()) {
                    Some(field) => Err(Error::Conflict(format!(
                        "a later or a verified value of `{field}` stands; refute that first"
                    ))),
                    None => Ok(Resolved { entity: written.map(|written| written.id), memory: None }),
                }
            }
            (ReviewAction::Restate, _) => {
                draft.put_record(&mark, &()).and_then(|()| restate(draft, &finding, resolution, writer))
            }
            (ReviewAction::Dismiss, _) => draft.put_record(&mark, &()).map(|()| Resolved::default()),
        }
    })
}

fn rule(draft: &mut Draft<'_>, finding: &Finding, resolution: &Resolution, writer: &Writer<'_>) -> Result<Resolved> {
    let id = |node: NodeId| draft.mint(IdKind::Node, node.0.into());
    let chosen =
        finding.nodes.iter().copied().find(|&node| resolution.memory.as_ref().is_none_or(|named| *named == id(node)));
    let chosen = chosen.ok_or_else(|| Error::Invalid("memory: name one of the item's own memories".into()))?;
    let (resolved, confirms) =
        (Resolved { memory: Some(id(chosen)), entity: None }, resolution.action == ReviewAction::Confirm);
    draft.write_verdict(chosen, confirms, writer.reader, Vec::new())?;
    // A rival is refuted on the strength of the winner, and so only for those who see that.
    for &rival in finding.nodes.iter().filter(|&&node| confirms && node != chosen) {
        draft.write_verdict(rival, false, writer.reader, vec![Relation::Cites.of(chosen)])?;
    }
    Ok(resolved)
}

/// If the first side of a dispute is a statement against a field's value: the statement, and that value's fact.
pub(super) fn objection<'v>(sides: &[Node<'v>]) -> Option<(Node<'v>, Node<'v>, &'v FieldValue)> {
    let statement = *sides.first().filter(|side| side.fact().is_some_and(|fact| fact.slot().is_some()))?;
    sides.iter().find_map(|&side| Some((statement, side, side.fact()?.field_value()?)))
}

fn new_value(view: &View, finding: &Finding) -> Result<EntityWrite> {
    let sides: Vec<Node> = finding.nodes.iter().filter_map(|&node| view.node(node)).collect();
    let write = objection(&sides).and_then(|(statement, current, value)| {
        let (definition, words) = (view.entity_type(value.entity.type_name())?, &*statement.fact()?.slot()?.value);
        let said = match definition.fields.get(&*value.field)?.kind {
            FieldKind::Integer | FieldKind::Decimal => quantity(words, &value.field)?.to_string().parse().ok()?,
            FieldKind::Link => view.entities_named(words).first()?.as_str().into(),
            _ => Json::from(words),
        };
        let entity = view.now().entity(&value.entity)?;
        let key = definition.key.iter().filter_map(|name| Some((name.clone(), entity.fields.get(name)?.value.clone())));
        Some(EntityWrite {
            type_name: entity.type_name.clone(),
            fields: key.chain([(value.field.to_string(), said)]).collect(),
            source: statement.source_id()?.into(),
            valid_from: statement.fact()?.occurred_at,
            expect: [(value.field.to_string(), Some(current.public_id()))].into(),
            write_id: None,
        })
    });
    write.ok_or_else(|| Error::Conflict("the statement no longer gives that field a value".into()))
}

fn new_entity(view: &View, finding: &Finding, resolution: &Resolution) -> Result<EntityWrite> {
    let type_name =
        resolution.type_name.clone().ok_or_else(|| Error::Invalid("type: say what kind of entity it is".into()))?;
    let (definition, name) = (view.known_type(&type_name)?, finding.name.as_deref().unwrap_or_default());
    let naming = definition
        .fields
        .iter()
        .filter(|(_, field)| field.naming)
        .min_by_key(|(name, field)| (*name != "name", field.many));
    let mut fields = resolution.fields.clone();
    if let Some((naming, _)) = naming {
        fields.entry(naming.clone()).or_insert_with(|| name.into());
    }
    if let [key] = &definition.key[..] {
        let slug = if name.is_ascii() { fold_name(name).replace(' ', "-") } else { name.into() };
        fields.entry(key.clone()).or_insert_with(|| slug.into());
    }
    let source = finding.nodes.first().and_then(|&passage| view.node(passage)?.source_id());
    Ok(EntityWrite { type_name, fields, source: source.unwrap_or_default().into(), ..EntityWrite::default() })
}

/// The reviewer's word needs a source. It rests on a fact about each entity, so it is hidden from whoever does not know both.
fn merge(draft: &mut Draft<'_>, finding: &Finding, writer: &Writer<'_>) -> Result<Resolved> {
    let view = draft.view(writer.reader);
    let gone = || Error::not_found("review item", &finding.id);
    let [entity, into] = &finding.entities[..] else { return Err(gone()) };
    let witness = |id| view.facts_about(id).into_iter().min().map(|fact| Relation::Saw.of(fact)).ok_or_else(gone);
    let inputs = vec![witness(entity)?, witness(into)?];
    let reviewer = view.directory().get(writer.reader.actor()).id.clone();
    drop(view);
    let id = format!("review:{}", draft.mint(IdKind::Cursor, draft.next_node().0.into()));
    let mut readers = draft.directory().ids(writer.reader.present());
    readers.push("everyone".into());
    let source = NewSource {
        kind: SourceKind::Event,
        author: Some(reviewer),
        ..NewSource::new(&id, "Review queue", readers, draft.now().fixed_offset())
    };
    draft.put_source(&source, inputs, writer.run)?;
    draft.merge_entities(
        &NewMerge { entity: entity.clone(), into: Some(into.clone()), source: id, valid_from: None },
        writer,
    )?;
    Ok(Resolved { entity: Some(into.clone()), memory: None })
}

fn restate(draft: &mut Draft<'_>, finding: &Finding, resolution: &Resolution, writer: &Writer<'_>) -> Result<Resolved> {
    let text = resolution.text.clone().ok_or_else(|| Error::Invalid("text: give the fact's new words".into()))?;
    let remaining = || DerivedFrom { sources: finding.sources.clone(), ..DerivedFrom::default() };
    let derived_from =
        Some(resolution.derived_from.clone()).filter(|named| !named.is_empty()).unwrap_or_else(remaining);
    let fact = draft.write_fact(&NewFact { text, derived_from, ..NewFact::default() }, writer)?;
    Ok(Resolved { memory: Some(draft.mint(IdKind::Node, fact.0.into())), entity: None })
}
