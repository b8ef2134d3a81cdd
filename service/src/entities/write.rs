//! Writing fields, and merging.

use serde::{Deserialize, Serialize};
use stemma_graph::{Error, Result, Scope, Status};
use stemma_knowledge::prelude::*;
use stemma_knowledge::{EntityWrite, EntityWritten, FieldState, Memory, NewMerge};
use utoipa::ToSchema;

use crate::facts::bare_fact;
use crate::{Call, Service};

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct EntityBatch {
    /// Written in order, and all or none. 10,000 at most.
    pub entities: Vec<EntityWrite>,
    /// The run that they are written in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct EntityOutcomes {
    pub entities: Vec<EntityWritten>,
}

impl Service {
    pub fn write_entities(&self, call: &Call, mut batch: EntityBatch) -> Result<EntityOutcomes> {
        let call = call.in_run(batch.run.as_deref())?;
        let written = self.write(&call, "write_entities", |draft, admitted| {
            call.caller.resolve_sources(
                &draft.view(&admitted.reader),
                batch.entities.iter_mut().map(|write| &mut write.source),
            );
            draft.write_entities(&batch.entities, &admitted.writer(&call))
        });
        match written {
            Err(Error::Stale { detail, .. }) if !call.caller.has(Scope::Read) => Err(Error::Conflict(detail)),
            // The present values are content like any other, so they go on a receipt.
            Err(Error::Stale { detail, current }) => self.read(&call, "write_entities", |view| {
                let states = current.as_object().into_iter().flat_map(|fields| fields.values());
                let facts = states.filter_map(|state| view.find(&FieldState::deserialize(state).ok()?.fact)?.fact());
                facts.for_each(drop);
                Err(Error::Stale { detail, current })
            }),
            other => other.map(|entities| EntityOutcomes { entities }),
        }
    }

    /// Merges an entity into another or undoes that, and returns the fact that says so.
    pub fn merge_entities(&self, call: &Call, mut merge: NewMerge) -> Result<Memory> {
        let (node, bare) = self.write(call, "merge_entities", |draft, admitted| {
            call.caller.resolve_sources(&draft.view(&admitted.reader), [&mut merge.source]);
            let node = draft.merge_entities(&merge, &admitted.writer(call))?;
            let occurred_at = merge.valid_from.unwrap_or(draft.now().fixed_offset());
            Ok((node, bare_fact(draft, node, "", Some(Status::Stated), occurred_at)))
        })?;
        self.as_given(call, "merge_entities", node, bare)
    }
}
