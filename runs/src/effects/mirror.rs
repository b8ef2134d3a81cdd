//! Changing a mirror field: a pending decision, then a connector's work upstream, and only then the mirror.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use stemma_graph::{Draft, EntityId, Error, Input, Reader, Records, Relation, Result, System, View};
use stemma_knowledge::prelude::*;
use stemma_knowledge::{EntityWrite, EntityWritten, Writer};
use utoipa::ToSchema;

use crate::{Entry, Event, FieldChange, Journal, Party, Run, UpstreamReceipt};

/// Approved changes that no connector has reported on yet.
const QUEUE: &str = "run/upstream/";

#[derive(Debug, Serialize, ToSchema)]
pub struct UpstreamChange {
    pub run: String,
    pub decision: String,
    /// If the upstream system no longer has `old_value`, the approver did not see what this would replace.
    pub change: FieldChange,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct UpstreamChanges {
    /// In the order of their approval.
    pub changes: Vec<UpstreamChange>,
}

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ChangeReceipt {
    /// The source that holds the upstream system's receipt. Its readers see the new value.
    pub source: String,
}

#[derive(Serialize, Deserialize)]
struct Queued {
    run: String,
    decision: String,
}

pub(crate) fn queue_key(run: &str, decision: &str) -> String {
    format!("{QUEUE}{run}\n{decision}")
}

/// Validates a request as the run sees the entity, and fills in the old value. Returns that value as an input.
pub(super) fn complete(draft: &Draft, reader: &Reader, run: &Run, change: &mut FieldChange) -> Result<Option<Input>> {
    let view = draft.view(&run.join(reader.clone(), draft.directory())?);
    let valid =
        view.mirror_change(&change.entity, &change.field, &change.value).map_err(|error| error.at("payload"))?;
    let old_value = valid.current.and_then(|fact| view.field_value(fact)).unwrap_or_default();
    *change = FieldChange { entity: valid.entity.as_str().into(), field: valid.field, value: valid.value, old_value };
    Ok(valid.current.map(|fact| Relation::Saw.of(fact)))
}

pub(super) fn queue(draft: &mut Draft, run: &Run, request: &Entry) -> Result<()> {
    let queued = Queued { run: run.id.to_string(), decision: request.id.clone() };
    draft.put_record(&queue_key(&queued.run, &queued.decision), &queued)
}

/// The change that a request asks for, unless what it rests on has been withdrawn.
fn requested(view: &View, run: &Run, decision: &str) -> Option<FieldChange> {
    let entry = run.entry(decision)?;
    match entry.event.with_words(view.node(entry.words?).filter(|note| note.is_live())?) {
        Event::FieldChangeRequested(change) => Some(*change),
        _ => None,
    }
}

/// The approved changes that wait for a connector. `view` is the unfiltered one.
pub fn upstream_changes(view: &View, records: &Records, journal: &Journal) -> Result<UpstreamChanges> {
    let mut queued: Vec<_> = records.under(QUEUE, "").map(|(_, record)| record).collect();
    queued.sort_by_key(|record| record.revision);
    let mut changes = Vec::new();
    for record in queued {
        let Queued { run, decision } = record.value()?;
        let change = requested(view, &journal.find(view.snapshot(), records, &run)?, &decision);
        changes.extend(change.map(|change| UpstreamChange { run, decision, change }));
    }
    Ok(UpstreamChanges { changes })
}

/// Writes an approved change to the mirror, on the word of the upstream receipt. A repeat writes nothing, so an error
/// in `connector` counts only if there is something to write.
pub fn confirm_upstream(
    draft: &mut Draft,
    system: &System,
    mut run: Run,
    decision: &str,
    receipt: &ChangeReceipt,
    connector: Result<Writer>,
) -> Result<EntityWritten> {
    let (view, key) = (draft.unfiltered(system), queue_key(run.id.as_str(), decision));
    let change = requested(&view, &run, decision).ok_or_else(|| Error::not_found("field change", decision))?;
    let entity = EntityId::from(change.entity.as_str());
    if run.answer_to(decision).is_some() {
        return Ok(EntityWritten { id: entity, changed: Vec::new(), outranked: Vec::new() });
    }
    if draft.records().record(&key).is_none() {
        return Err(Error::Conflict(format!("the change `{decision}` has not been approved")));
    }
    drop(view);
    let writer = connector?;
    let mut fields = key_fields(&draft.view(writer.reader), &entity)?;
    fields.insert(change.field, change.value);
    let (type_name, source) = (entity.type_name().into(), receipt.source.clone());
    let mut written =
        draft.write_entities(&[EntityWrite { type_name, fields, source, ..Default::default() }], &writer)?;
    draft.remove_record(&key)?;
    let event = Event::UpstreamConfirmed(UpstreamReceipt { decision: decision.into() });
    let connector = Party::of(writer.reader.actor(), draft.directory());
    let entry = Entry::of_store(&format!("upstream/{decision}"), draft.now(), &connector, event);
    let about = run.entry(decision).and_then(|request| request.words);
    Journal::append(draft, &mut run, Entry { about, ..entry })?;
    written.pop().ok_or_else(|| Error::not_found("entity", &change.entity))
}

fn key_fields(view: &View, id: &EntityId) -> Result<BTreeMap<String, serde_json::Value>> {
    let found = view.entity_type(id.type_name()).zip(view.now().entity(id));
    let (definition, entity) = found.ok_or_else(|| Error::not_found("entity", id.as_str()))?;
    let key = entity.fields.into_iter().filter(|(name, _)| definition.key.contains(name));
    Ok(key.map(|(name, state)| (name, state.value)).collect())
}
