//! Reading an entity, its timeline and its neighbours, and listing a type.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use stemma_graph::{EntityId, Error, Result, View};
use stemma_knowledge::prelude::*;
use stemma_knowledge::{Direction, Entity, EntityPage, FieldState, Neighbour, Selection, TimelineEntry, When};
use utoipa::{IntoParams, ToSchema};

use crate::{Call, Paging, Service};

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct EntityQuery {
    /// The time at which the values held. The present, if omitted.
    pub as_of: Option<DateTime<Utc>>,
    /// Leave out what the store learned after this time.
    pub known_at: Option<DateTime<Utc>>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ListQuery {
    #[serde(rename = "type")]
    pub type_name: String,
    /// A field, one of `=` `!=` `<` `<=` `>` `>=` `~` (contains), and a value; `fax=` has no value. Repeat it for more.
    #[serde(rename = "where", default)]
    #[param(required = false)]
    pub filters: Vec<String>,
    /// A field, after `-` for descending order. The id, if omitted.
    pub sort: Option<String>,
    /// The time at which the values held. The present, if omitted.
    pub as_of: Option<DateTime<Utc>>,
    /// Leave out what the store learned after this time.
    pub known_at: Option<DateTime<Utc>>,
    /// The `next` of the page before.
    pub cursor: Option<String>,
    /// 100 by default, 10,000 at most.
    pub limit: Option<usize>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct TimelineQuery {
    /// Only this field.
    pub field: Option<String>,
    /// Leave out what came to hold after this time. If omitted, values dated in the future are listed too.
    pub as_of: Option<DateTime<Utc>>,
    /// Leave out what the store learned after this time.
    pub known_at: Option<DateTime<Utc>>,
    /// The `next` of the page before.
    pub cursor: Option<String>,
    /// 100 by default, 10,000 at most.
    pub limit: Option<usize>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct NeighbourQuery {
    /// Only links in fields of this name.
    pub field: Option<String>,
    /// Only neighbours of this type.
    #[serde(rename = "type")]
    pub type_name: Option<String>,
    /// Only links from this entity (`out`) or to it (`in`).
    #[param(inline)]
    pub direction: Option<Direction>,
    /// The time at which the links held. The present, if omitted.
    pub as_of: Option<DateTime<Utc>>,
    /// Leave out what the store learned after this time.
    pub known_at: Option<DateTime<Utc>>,
    /// The `next` of the page before.
    pub cursor: Option<String>,
    /// 100 by default, 10,000 at most.
    pub limit: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct TimelinePage {
    /// The latest first.
    pub entries: Vec<TimelineEntry>,
    pub next: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct NeighbourPage {
    pub neighbours: Vec<Neighbour>,
    /// How many there are, on all pages together.
    pub total: usize,
    pub next: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct DiffQuery {
    /// Compare what was believed at this time…
    pub from: DateTime<Utc>,
    /// …with what was believed at this one. The present, if omitted.
    pub to: Option<DateTime<Utc>>,
    /// Use today's knowledge for both, and so compare what held.
    #[serde(default)]
    #[param(required = false)]
    pub hindsight: bool,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct EntityDiff {
    /// The fields whose value or status differs, by name.
    pub fields: BTreeMap<String, FieldDiff>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct FieldDiff {
    pub before: Option<FieldState>,
    /// Its `sources` say why it changed.
    pub after: Option<FieldState>,
}

impl ListQuery {
    pub(crate) fn selection(&self) -> (Selection<'_>, When) {
        let selection = Selection { type_name: &self.type_name, filters: &self.filters, sort: self.sort.as_deref() };
        (selection, When { as_of: self.as_of, known_at: self.known_at })
    }
}

impl Service {
    pub fn entity(&self, call: &Call, id: &str, EntityQuery { as_of, known_at }: EntityQuery) -> Result<Entity> {
        self.read(call, "entity", |view| {
            view.at(When { as_of, known_at }).entity(&id.into()).ok_or_else(|| Error::not_found("entity", id))
        })
    }

    pub fn entity_diff(
        &self,
        call: &Call,
        id: &str,
        DiffQuery { from, to, hindsight }: DiffQuery,
    ) -> Result<EntityDiff> {
        if to.is_some_and(|to| to < from) {
            return Err(Error::Invalid("to: must not be before `from`".into()));
        }
        self.read(call, "entity_diff", |view| {
            let id = EntityId::from(id);
            view.now().known_members(&id)?;
            let fields = |as_of: Option<DateTime<Utc>>| {
                let entity = view.at(When { as_of, known_at: as_of.filter(|_| !hindsight) }).entity(&id);
                entity.map(|entity| entity.fields).unwrap_or_default()
            };
            let (before, after) = (fields(Some(from)), fields(to));
            let diff = |name: &String| FieldDiff { before: before.get(name).cloned(), after: after.get(name).cloned() };
            let gist = |state: &Option<FieldState>| state.as_ref().map(|state| (state.value.clone(), state.status));
            let diffs = before.keys().chain(after.keys()).map(|name| (name.clone(), diff(name)));
            Ok(EntityDiff { fields: diffs.filter(|(_, diff)| gist(&diff.before) != gist(&diff.after)).collect() })
        })
    }

    pub fn entities(&self, call: &Call, query: &ListQuery) -> Result<EntityPage> {
        self.read(call, "entities", |view| {
            let ((selection, when), paging) = (query.selection(), Paging::new(view.snapshot(), None, query.limit)?);
            view.at(when).list(selection, query.cursor.as_deref(), paging.limit)
        })
    }

    pub fn timeline(&self, call: &Call, id: &str, query: &TimelineQuery) -> Result<TimelinePage> {
        self.read(call, "timeline", |view| {
            let as_of_view = view.at(When { as_of: query.as_of, known_at: query.known_at });
            let mut facts = as_of_view.timeline(&id.into(), query.field.as_deref())?;
            facts.retain(|fact| query.as_of.is_none_or(|as_of| fact.occurred_at() <= as_of));
            let (facts, next) = page(view, facts, query.cursor.as_deref(), query.limit)?;
            Ok(TimelinePage {
                entries: facts.into_iter().filter_map(|fact| as_of_view.timeline_entry(fact)).collect(),
                next,
            })
        })
    }

    pub fn neighbours(&self, call: &Call, id: &str, query: &NeighbourQuery) -> Result<NeighbourPage> {
        self.read(call, "neighbours", |view| {
            let (as_of_view, id) = (view.at(When { as_of: query.as_of, known_at: query.known_at }), EntityId::from(id));
            as_of_view.known_members(&id)?;
            let mut links = as_of_view.links(&id);
            links.retain(|(direction, field, other)| {
                query.direction.is_none_or(|wanted| wanted == *direction)
                    && query.field.as_deref().is_none_or(|wanted| wanted == *field)
                    && query.type_name.as_deref().is_none_or(|wanted| wanted == other.type_name())
            });
            let total = links.len();
            let (links, next) = page(view, links, query.cursor.as_deref(), query.limit)?;
            Ok(NeighbourPage {
                neighbours: links.into_iter().map(|link| as_of_view.neighbour(&id, link)).collect(),
                total,
                next,
            })
        })
    }
}

/// Items are numbered from the end, so that new ones at the front of a timeline shift no later page.
fn page<T>(view: &View, items: Vec<T>, cursor: Option<&str>, limit: Option<usize>) -> Result<(Vec<T>, Option<String>)> {
    let paging = Paging::new(view.snapshot(), cursor, limit)?;
    let numbered = (0..items.len() as u64).rev().zip(items);
    Ok(paging.take(view.snapshot(), numbered.filter(|(number, _)| paging.after.is_none_or(|after| *number < after))))
}
