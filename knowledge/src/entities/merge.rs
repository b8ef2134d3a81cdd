//! Merging two entities, and undoing it. A merge is a fact like any other, so it holds only for those who see it.

use std::sync::Arc;

use easy_ext::ext;
use serde::{Deserialize, Serialize};
use stemma_graph::fact::{Fact, Merge, Origin};
use stemma_graph::{Derived, Draft, EntityId, Error, Input, Node, NodeId, Result, Status, Time, check_time};
use utoipa::ToSchema;

use crate::index::NodeIndexed;
use crate::prelude::*;
use crate::{AsOfView, Writer};

/// A person's word that an entity is the same as another, or that it is not after all.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewMerge {
    /// The entity that gives up its id.
    pub entity: EntityId,
    /// The entity that it joins. Null undoes an earlier merge of `entity`.
    #[serde(deserialize_with = "Option::deserialize")]
    #[schema(required)]
    pub into: Option<EntityId>,
    /// The source that says so. Only its readers see the two as one.
    pub source: String,
    /// From when this holds. The source's `occurred_at`, if omitted.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, format = DateTime)]
    pub valid_from: Option<Time>,
}

impl<'v> AsOfView<'v> {
    /// The id under which the reader finds this entity: its own, unless it was merged into another.
    pub fn canonical(self, entity: &EntityId) -> EntityId {
        let mut path = vec![entity];
        while let Some(next) = path.last().and_then(|last| self.merged_into(last)) {
            // Two people who could not see each other's merge may have closed a ring.
            if let Some(ring) = path.iter().position(|earlier| *earlier == next) {
                return path[ring..].iter().copied().min().unwrap_or(entity).clone();
            }
            path.push(next);
        }
        path.pop().unwrap_or(entity).clone()
    }

    /// The ids that are one entity with this one: the canonical id, and then the others in order.
    pub fn members(self, entity: &EntityId) -> Vec<EntityId> {
        let (mut members, mut next) = (vec![self.canonical(entity)], 0);
        while let Some(member) = members.get(next).cloned() {
            for merge in self.index().merges.get(&member).filter_map(|node| self.known(node)?.indexed_fact()?.merge()) {
                if self.merged_into(&merge.entity) == Some(&member) && !members.contains(&merge.entity) {
                    members.push(merge.entity.clone());
                }
            }
            next += 1;
        }
        members[1..].sort_unstable();
        members
    }

    /// The ids whose facts count for a field of this entity. Each keeps its own key.
    pub(crate) fn members_for(self, entity: &EntityId, field: &str) -> Vec<EntityId> {
        let is_key = self.view.entity_type(entity.type_name()).is_some_and(|definition| definition.is_key(field));
        if is_key { vec![entity.clone()] } else { self.members(entity) }
    }

    /// The statement that decides whether `entity` is merged into another.
    pub(crate) fn latest_merge(self, entity: &EntityId) -> Option<Node<'v>> {
        let is_about =
            |node: &Node| node.indexed_fact().and_then(Fact::merge).is_some_and(|merge| merge.entity == *entity);
        let statements = self.index().merges.get(entity).filter_map(|node| self.known(node)).filter(is_about);
        let holding = statements.filter(|node| node.occurred_at() <= self.as_of && self.strength(*node).is_some());
        holding.max_by_key(|node| (node.occurred_at(), node.id()))
    }

    fn merged_into(self, entity: &EntityId) -> Option<&'v EntityId> {
        self.latest_merge(entity)?.indexed_fact()?.merge()?.into.as_ref()
    }
}

#[ext(DraftMerges)]
pub impl Draft<'_> {
    /// Records a merge or its undoing, and returns the fact. Repeating one stores nothing.
    fn merge_entities(&mut self, new: &NewMerge, writer: &Writer<'_>) -> Result<NodeId> {
        check_time("valid_from", new.valid_from)?;
        let view = self.view(writer.reader);
        let now = view.now();
        if writer.is_agent(&view) {
            return Err(Error::Forbidden("entities merge on a person's word, never by or through an agent".into()));
        }
        if let Some(unknown) = [&new.entity].into_iter().chain(&new.into).find(|id| !now.knows(id)) {
            return Err(Error::not_found("entity", unknown.as_str()));
        }
        view.writable_type(new.entity.type_name(), writer.reader.actor())?;
        let source = view.source(&new.source).ok_or_else(|| Error::not_found("source", &new.source))?;
        let latest = now.latest_merge(&new.entity);
        let is_repeat = |latest: &Node| {
            let says_so = latest.indexed_fact().filter(|fact| fact.occurred_at == new.valid_from).and_then(Fact::merge);
            says_so.is_some_and(|merge| merge.into == new.into)
                && latest.label() == source.label()
                && latest.quoted().and_then(Node::source_node).map(Node::id) == Some(source.id())
        };
        if let Some(repeated) = latest.filter(is_repeat) {
            return Ok(repeated.id());
        }
        let refusal = match &new.into {
            Some(into) if into.type_name() != new.entity.type_name() => Some("only entities of one type merge".into()),
            Some(into) if now.canonical(into) == new.entity || *into == new.entity => {
                Some(format!("`{into}` is `{}` already", new.entity))
            }
            None if now.merged_into(&new.entity).is_none() => Some(format!("`{}` is not merged", new.entity)),
            _ if new.valid_from.is_none()
                && latest.is_some_and(|latest| latest.occurred_at() > source.occurred_at()) =>
            {
                Some("the source is older than the merge that it would replace; give `valid_from`".into())
            }
            _ => None,
        };
        if let Some(refusal) = refusal {
            return Err(Error::Invalid(refusal));
        }
        let mut inputs: Vec<Input> = source.cited().collect();
        drop(view);
        if let Some(run) = writer.run {
            inputs.extend(self.inherit(run)?);
        }
        let origin = Origin::Merge(Merge { entity: new.entity.clone(), into: new.into.clone() }.into());
        let fact = Fact::wordless(origin, Status::Stated, Some(writer.reader.actor()));
        self.add(Derived::Fact(Arc::new(Fact { occurred_at: new.valid_from, ..fact })), inputs)
    }
}
