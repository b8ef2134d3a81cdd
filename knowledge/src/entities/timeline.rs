//! An entity's history, and its neighbours along links.

use std::collections::BTreeSet;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use stemma_graph::fact::{Operation, Origin};
use stemma_graph::{EntityId, Error, Node, Result, Status, Value};
use utoipa::ToSchema;

use crate::AsOfView;
use crate::facts::slot::Settlement;
use crate::prelude::*;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum EntryKind {
    Set,
    Cleared,
    Added,
    Removed,
    Merged,
    Unmerged,
}

/// One thing that was written about an entity.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct TimelineEntry {
    pub fact: String,
    pub kind: EntryKind,
    /// The id that it was written under, which differs between entities that were merged.
    pub entity: EntityId,
    /// Absent for a merge.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    /// For a merge, the entity that was joined.
    pub value: Json,
    pub status: Status,
    pub archived: bool,
    /// The fact that archived it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub superseded_by: Option<String>,
    pub valid_from: DateTime<Utc>,
    pub known_at: DateTime<Utc>,
    pub source: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub speaker: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    /// This entity's field points to the neighbour.
    Out,
    /// The neighbour's field points to this entity.
    In,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Neighbour {
    pub id: EntityId,
    pub direction: Direction,
    pub field: String,
    /// False for a link whose target the reader knows nothing of.
    pub known: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
}

impl<'v> AsOfView<'v> {
    /// The ids that are one with `entity`, if the reader sees a fact about any of them.
    pub fn known_members(self, entity: &EntityId) -> Result<Vec<EntityId>> {
        let members = Some(self.members(entity)).filter(|members| members.iter().any(|member| self.knows(member)));
        members.ok_or_else(|| Error::not_found("entity", entity.as_str()))
    }

    /// The facts about an entity, or about one of its fields, whatever their date: the latest first.
    pub fn timeline(self, entity: &EntityId, field: Option<&str>) -> Result<Vec<Node<'v>>> {
        let (members, index) = (self.known_members(entity)?, self.index());
        let mut nodes: Vec<_> = match field {
            Some(name) => {
                self.view.known_type(entity.type_name())?.field(name).map_err(Error::Invalid)?;
                members.iter().flat_map(|id| index.facts(id, name)).copied().collect()
            }
            None => members.iter().flat_map(|id| index.all_facts(id).chain(index.merges.get(id))).collect(),
        };
        nodes.sort_unstable();
        nodes.dedup();
        let known = nodes.into_iter().rev().filter_map(|node| self.known(node));
        let mut facts: Vec<Node<'v>> = known.collect();
        facts.sort_by_cached_key(|node| std::cmp::Reverse(node.occurred_at()));
        Ok(facts)
    }

    /// A fact of [`Self::timeline`] as the reader is given it.
    pub fn timeline_entry(self, node: Node<'v>) -> Option<TimelineEntry> {
        let (fact, outcome) = (node.fact()?, self.outcome(node)?);
        let (kind, entity, field, value) = match &fact.origin {
            Origin::Field(write) => {
                let kind = match write.operation {
                    Operation::Set if write.values.is_empty() => EntryKind::Cleared,
                    Operation::Set => EntryKind::Set,
                    Operation::Add => EntryKind::Added,
                    Operation::Remove => EntryKind::Removed,
                };
                let value = self.field(&write.entity, &write.field)?.show(&write.values);
                (kind, &write.entity, Some(write.field.to_string()), value)
            }
            Origin::Merge(merge) => {
                let kind = if merge.into.is_some() { EntryKind::Merged } else { EntryKind::Unmerged };
                (kind, &merge.entity, None, merge.into.as_ref().map(EntityId::as_str).into())
            }
            Origin::Extracted { .. } | Origin::Written { .. } => return None,
        };
        Some(TimelineEntry {
            fact: node.public_id(),
            kind,
            entity: entity.clone(),
            field,
            value,
            status: outcome.standing.status,
            archived: outcome.standing.archived,
            superseded_by: outcome.successor.and_then(|successor| self.known(successor)).map(Node::public_id),
            valid_from: node.occurred_at().to_utc(),
            known_at: node.known_at(),
            source: node.source_id()?.into(),
            speaker: fact.speaker.map(|speaker| self.view.directory().get(speaker).id.clone()),
        })
    }

    /// The links from an entity and then those to it, each by field and id. [`Self::neighbour`] gives one out.
    pub fn links(self, entity: &EntityId) -> Vec<(Direction, &'v str, EntityId)> {
        let entity = self.canonical(entity);
        let fields = self.view.entity_type(entity.type_name()).into_iter().flat_map(|definition| &definition.fields);
        let mut links = Vec::new();
        for (name, field) in fields.filter(|(_, field)| field.to.is_some()) {
            let claims = self.claims(&self.members_for(&entity, name), name);
            let held = Settlement::of(&claims);
            let targets = held.shown(field.many).into_iter().filter_map(|held| held.value.as_link());
            let targets: BTreeSet<EntityId> = targets.map(|to| self.canonical(to)).collect();
            links.extend(targets.into_iter().map(|to| (Direction::Out, &name[..], to)));
        }
        let incoming = self.pointing_to(&Value::Link(entity));
        links.extend(incoming.into_iter().map(|(field, from)| (Direction::In, field, from)));
        links
    }

    /// One of [`Self::links`] as the reader is given it.
    pub fn neighbour(self, entity: &EntityId, (direction, field, id): (Direction, &str, EntityId)) -> Neighbour {
        // Reading a field puts its facts on the receipt.
        self.state(if direction == Direction::Out { entity } else { &id }, field);
        Neighbour { known: self.known_members(&id).is_ok(), name: self.name(&id), id, direction, field: field.into() }
    }

    /// The value of an entity's first naming field. It goes on the receipt.
    pub fn name(self, id: &EntityId) -> Option<String> {
        let fields = self.view.entity_type(id.type_name())?.naming_fields();
        fields.into_iter().find_map(|(name, _)| Some(self.state(id, name)?.value.as_str()?.to_owned()))
    }
}
