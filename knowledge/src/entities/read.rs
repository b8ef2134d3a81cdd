//! An entity as one reader has it at one time.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use easy_ext::ext;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use stemma_graph::{EntityId, Node, NodeId, Status, Value, View};
use utoipa::ToSchema;

use crate::facts::slot::{Claim, Held, Settlement, Strength};
use crate::index::NodeIndexed;
use crate::prelude::*;
use crate::{AsOfView, Field};

const MOST_SOURCES: usize = 100;
const MOST_OBJECTIONS: usize = 20;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Entity {
    /// If the id that was asked for has been merged into another, that other.
    pub id: EntityId,
    #[serde(rename = "type")]
    pub type_name: String,
    /// The fields that have a value.
    pub fields: BTreeMap<String, FieldState>,
    /// The ids that have been merged into this one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub merged: Vec<EntityId>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct FieldState {
    /// A list if the field is many-valued.
    pub value: Json,
    /// The fact that stands for the value: the one to name in `expect`, to cite, or to give a verdict on.
    pub fact: String,
    pub status: Status,
    /// Each source that bears the value out: that of `fact` first, 100 at most.
    pub sources: Vec<String>,
    /// Who wrote `fact`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub speaker: Option<String>,
    /// Since when the value has held.
    pub valid_from: DateTime<Utc>,
    /// When the store learned `fact`.
    pub known_at: DateTime<Utc>,
    /// Facts that say otherwise and are unresolved, from other writers or from talk.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub disputed_by: Vec<String>,
}

impl<'v> AsOfView<'v> {
    /// `None` unless the reader sees some fact about it. It has no fields at a time when none had a value.
    pub fn entity(self, id: &EntityId) -> Option<Entity> {
        let (definition, mut members) = (self.view.entity_type(id.type_name())?, self.known_members(id).ok()?);
        let subjects = self.subjects(&members[0]);
        let mut fields = BTreeMap::new();
        for (name, field) in &definition.fields {
            let claims = self.claims(if definition.is_key(name) { &members[..1] } else { &members }, name);
            let Some(mut state) = self.field_state(&claims, field) else { continue };
            let objections = self.objections(&members[0], &subjects, name, field).into_iter().take(MOST_OBJECTIONS);
            state.disputed_by.extend(objections.filter_map(|node| self.known(node)).map(Node::public_id));
            fields.insert(name.clone(), state);
        }
        Some(Entity { id: members.remove(0), type_name: id.type_name().into(), fields, merged: members })
    }

    /// A field's values, in order. Links lead to the ids under which the reader finds their targets.
    pub fn values(self, entity: &EntityId, name: &str) -> Vec<Value> {
        let Some(field) = self.field(entity, name) else { return Vec::new() };
        self.shown_values(&Settlement::of(&self.claims(&self.members_for(entity, name), name)), field)
    }

    /// One field as the reader is given it, without what talk says of it.
    pub(crate) fn state(self, entity: &EntityId, name: &str) -> Option<FieldState> {
        self.field_state(&self.claims(&self.members_for(entity, name), name), self.field(entity, name)?)
    }

    pub(crate) fn field(self, entity: &EntityId, name: &str) -> Option<&'v Field> {
        self.view.entity_type(entity.type_name())?.fields.get(name)
    }

    /// The one way from a settlement to values, and so where their facts go on the receipt.
    pub(crate) fn shown_values(self, settlement: &Settlement<'_>, field: &Field) -> Vec<Value> {
        let shown =
            |held: &Held| held.value.as_link().map_or_else(|| held.value.clone(), |to| Value::Link(self.canonical(to)));
        let held = settlement.shown(field.many);
        held.iter().filter_map(|held| held.chief()).for_each(|chief| self.give(chief.node));
        let mut values: Vec<Value> = held.into_iter().map(shown).collect();
        values.sort_unstable();
        values.dedup();
        values
    }

    pub(crate) fn field_state(self, claims: &[Claim<'_>], field: &Field) -> Option<FieldState> {
        let settlement = Settlement::of(claims);
        let shown = settlement.shown(field.many);
        let first = *shown.first()?;
        // A set changes with any write to it, so its last write stands for it.
        let chief = if field.many { claims.last()? } else { first.chief()? };
        let witnesses = || shown.iter().flat_map(|held| held.witnesses.iter().copied());
        let mut backing: Vec<&Claim> = witnesses().collect();
        backing.sort_by_key(|claim| (claim.node != chief.node, std::cmp::Reverse((claim.time, claim.source))));
        let mut seen = foldhash::HashSet::default();
        let backing = backing.iter().filter(|claim| seen.insert(claim.source)).take(MOST_SOURCES);
        let source = |claim: &&Claim| self.known(claim.node)?.source_id().map(String::from);
        let is_other = |held: &&Held| !field.many && held.value != first.value && held.strength > Strength::Guess;
        let others = settlement.held().filter(is_other).filter_map(|held| self.known(held.chief()?.node));
        let is_disputed = !field.many && settlement.rivals(first).next().is_some();
        let fact = self.known(chief.node)?;
        Some(FieldState {
            value: field.show(&self.shown_values(&settlement, field)),
            fact: fact.public_id(),
            status: if is_disputed { Status::Disputed } else { shown.iter().map(|held| held.strength).min()?.into() },
            sources: backing.filter_map(source).collect(),
            speaker: fact.fact()?.speaker.map(|speaker| self.view.directory().get(speaker).id.clone()),
            valid_from: if field.many { chief.time } else { first.witnesses.first()?.time },
            known_at: fact.known_at(),
            disputed_by: others.take(MOST_OBJECTIONS).map(Node::public_id).collect(),
        })
    }

    /// Each field and entity that holds `target`, a link or a principal's id, in order.
    pub(crate) fn pointing_to(self, target: &Value) -> Vec<(&'v str, EntityId)> {
        let spellings = match target {
            Value::Link(id) => self.members(id).iter().map(EntityId::to_string).collect(),
            other => vec![other.to_string()],
        };
        let facts = spellings.iter().flat_map(|spelling| self.index().links.get(spelling.as_str()));
        let values = facts.filter_map(|node| self.known(node)?.indexed_fact()?.field_value());
        let mut found: Vec<(&str, EntityId)> =
            values.map(|value| (&*value.field, self.canonical(&value.entity))).collect();
        found.sort_unstable();
        found.dedup();
        found.retain(|(field, entity)| self.view.weigh(|| self.values(entity, field).contains(target)));
        found
    }
}

#[ext(ViewEntities)]
pub impl View<'_> {
    /// The field values that the reader sees of an entity, archived ones too, in the order of writing.
    fn facts_about(&self, entity: &EntityId) -> Vec<NodeId> {
        let now = self.now();
        let members = now.members(entity);
        let mut facts: Vec<NodeId> = members.iter().flat_map(|member| now.index().all_facts(member)).collect();
        facts.retain(|node| now.known(*node).is_some());
        facts.sort_unstable();
        facts
    }

    /// An id that is about to be given out. It holds a business key, so a fact of its entity goes on the receipt.
    fn given_id(&self, entity: &EntityId) -> EntityId {
        if self.has_receipt() {
            self.facts_about(entity).into_iter().take(1).for_each(|fact| self.now().give(fact));
        }
        entity.clone()
    }

    /// What a field value's fact says, as the API shows it. This goes on the read's receipt.
    fn field_value(&self, node: NodeId) -> Option<Json> {
        let value = self.node(node)?.fact()?.field_value()?;
        Some(self.now().field(&value.entity, &value.field)?.show(&value.values))
    }

    /// The entities that this one links to at present, and those that link to it, in order of id.
    fn linked_entities(&self, entity: &EntityId) -> Vec<EntityId> {
        let mut linked: Vec<EntityId> = self.now().links(entity).into_iter().map(|(.., id)| id).collect();
        linked.sort_unstable();
        linked.dedup();
        linked
    }
}
