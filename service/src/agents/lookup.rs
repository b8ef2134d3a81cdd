//! Reads in the form in which a model asks for them.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use stemma_graph::Result;
use stemma_knowledge::prelude::*;
use stemma_knowledge::{Entity, When};
use stemma_lineage::Lineage;
use utoipa::ToSchema;

use crate::lineage::LineageQuery;
use crate::{Call, Service};

/// More would crowd a model's context.
const MOST_ENTITIES: usize = 10;
const MOST_LINEAGE_NODES: usize = 40;

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct EntityLookup {
    /// An id such as `supplier:acme`, or a name as people say it.
    pub name: String,
    /// The time at which the values held. The present, if omitted.
    pub as_of: Option<DateTime<Utc>>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct NamedEntities {
    /// Empty if the name is not known, and several if it is ambiguous.
    pub entities: Vec<Entity>,
}

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct WhyQuestion {
    /// The `id` of a memory, or the `fact` of an entity's field.
    pub memory: String,
}

impl Service {
    pub fn look_up_entities(&self, call: &Call, EntityLookup { name, as_of }: EntityLookup) -> Result<NamedEntities> {
        self.read(call, "entity", |view| {
            let as_of_view = view.at(When { as_of, known_at: None });
            if let Some(entity) = as_of_view.entity(&name.as_str().into()) {
                return Ok(NamedEntities { entities: vec![entity] });
            }
            let mut ids = view.entities_named(&name);
            if ids.is_empty() {
                ids = view.mentions(&name).into_iter().map(|mention| mention.entity).collect();
            }
            ids.sort_unstable();
            ids.dedup();
            Ok(NamedEntities {
                entities: ids.iter().filter_map(|id| as_of_view.entity(id)).take(MOST_ENTITIES).collect(),
            })
        })
    }

    /// The nearest of what a memory rests on.
    pub fn why(&self, call: &Call, WhyQuestion { memory }: WhyQuestion) -> Result<Lineage> {
        let query = LineageQuery { memory: Some(memory), limit: Some(MOST_LINEAGE_NODES), ..LineageQuery::default() };
        self.lineage(call, &query)
    }
}
