//! Writing fields: validation, `expect`, and leaving out what is stored already.

use std::collections::BTreeMap;
use std::sync::Arc;

use easy_ext::ext;
use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use stemma_graph::fact::{Fact, FieldValue, Operation, Origin};
use stemma_graph::{
    CLOCK_SKEW, Derived, Draft, EntityId, Error, Input, Node, NodeId, Result, Status, Time, Value, View, check_time,
};
use utoipa::ToSchema;

use crate::entities::parse::operations;
use crate::entities::schema::pinning;
use crate::facts::slot::{Claim, Settlement};
use crate::index::NodeIndexed;
use crate::prelude::*;
use crate::{AsOfView, EntityType, Writer};

/// Larger loads are tables.
const MOST_WRITES: usize = 10_000;
/// The records of the writes that had a `write_id`.
const WRITTEN: &str = "entities/written/";

/// New values for some fields of one entity. Fields that are left out keep theirs.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct EntityWrite {
    #[serde(rename = "type")]
    pub type_name: String,
    /// Must hold the key. Null clears a field. A many-valued field takes a list, which replaces its values, or
    /// `{"add": […], "remove": […]}`.
    pub fields: BTreeMap<String, Json>,
    /// The source that says so. Only its readers see these values.
    pub source: String,
    /// From when the values hold. The source's `occurred_at`, if omitted.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, format = DateTime)]
    pub valid_from: Option<Time>,
    /// For some fields, the `fact` that the writer last read, or null for "has no value yet". If another value is
    /// current, nothing is written.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub expect: BTreeMap<String, Option<String>>,
    /// Any text that is new for each write, such as a UUID. If this very write has succeeded before, it succeeds
    /// again and stores nothing, whatever `expect` would say by now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub write_id: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct EntityWritten {
    pub id: EntityId,
    /// The fields whose present value this write changed, as its writer sees them. Of several writes to one
    /// field in a batch, only the one that gave the final value has changed it.
    pub changed: Vec<String>,
    /// The fields that were stored but do not show what was written: a later or a stronger value stands.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outranked: Vec<String>,
}

/// A valid new value for a mirror field, which only its upstream system can make true.
#[derive(Debug, Clone)]
pub struct MirrorChange {
    pub entity: EntityId,
    pub field: String,
    /// As the API shows it.
    pub value: Json,
    /// The fact of the value that it would replace.
    pub current: Option<NodeId>,
}

#[ext(ViewMirrors)]
pub impl View<'_> {
    /// Checks a proposed value for a mirror field of an entity that the reader sees.
    fn mirror_change(&self, entity: &str, name: &str, value: &Json) -> Result<MirrorChange> {
        let (now, id) = (self.now(), EntityId::from(entity));
        if !now.knows(&id) {
            return Err(Error::not_found("entity", entity));
        }
        let definition = self.known_type(id.type_name())?;
        let field = definition.field(name).map_err(Error::Invalid)?;
        if !field.mirror || definition.is_key(name) {
            return Err(Error::Invalid(format!("`{name}` is not a mirror field that can change; write it directly")));
        }
        let value = field.show(&field.parse_all(value, self).map_err(|error| error.at("value"))?);
        let current = now.state(&id, name).and_then(|state| self.find(&state.fact)).map(Node::id);
        Ok(MirrorChange { entity: id, field: name.into(), value, current })
    }
}

/// One write, checked and ready to store.
struct Plan {
    id: EntityId,
    facts: Vec<Fact>,
    inputs: Vec<Input>,
}

/// What a batch does to one field of one entity. It is settled once, however many writes there are.
struct Effect {
    before: Vec<Value>,
    /// Each fact, with the place of its write in the batch.
    facts: Vec<(usize, Arc<Fact>)>,
}

#[ext(DraftEntities)]
pub impl Draft<'_> {
    /// Writes a batch in order, so each `expect` is judged on the writes before it.
    fn write_entities(&mut self, writes: &[EntityWrite], writer: &Writer<'_>) -> Result<Vec<EntityWritten>> {
        Error::check_limit("entities", writes.len(), MOST_WRITES, "entries")?;
        let (mut inherited, mut answers) = (None, Vec::with_capacity(writes.len()));
        let mut effects: HashMap<(EntityId, Arc<str>), Effect> = HashMap::default();
        for (at, write) in writes.iter().enumerate() {
            let is_retry = self.note_write(write, writer)?;
            let view = self.view(writer.reader);
            let planned =
                plan(view.now(), write, writer, is_retry).map_err(|error| error.at(format_args!("entities[{at}]")));
            let Plan { id, facts, mut inputs } = planned?;
            let facts: Vec<Arc<Fact>> = facts.into_iter().map(Arc::new).collect();
            for (fact, value) in facts.iter().filter_map(|fact| Some((fact, fact.field_value()?))) {
                let untouched = || Effect { before: view.now().values(&id, &value.field), facts: Vec::new() };
                effects
                    .entry((id.clone(), value.field.clone()))
                    .or_insert_with(untouched)
                    .facts
                    .push((at, fact.clone()));
            }
            let pin = pinning(&view, &write.type_name);
            drop(view);
            if let Some(run) = writer.run.filter(|_| inherited.is_none() && !facts.is_empty()) {
                inherited = Some(self.inherit(run)?);
            }
            inputs.extend(inherited.iter().flatten());
            pin.map(|pin| self.change_type(pin)).transpose()?;
            facts.into_iter().try_for_each(|fact| self.add(Derived::Fact(fact), inputs.clone()).map(drop))?;
            answers.push(EntityWritten { id, changed: Vec::new(), outranked: Vec::new() });
        }
        let view = self.view(writer.reader);
        effects.iter().for_each(|((id, field), effect)| effect.report(view.now(), id, field, &mut answers));
        for names in answers.iter_mut().flat_map(|answer| [&mut answer.changed, &mut answer.outranked]) {
            names.sort_unstable();
            names.dedup();
        }
        Ok(answers)
    }
}

#[ext]
impl Draft<'_> {
    /// Says whether this writer has made this write before. Its content alone cannot tell: two workers who count up
    /// from the same value send the same write, and one of them must be refused.
    fn note_write(&mut self, write: &EntityWrite, writer: &Writer<'_>) -> Result<bool> {
        if write.write_id.is_none() {
            return Ok(false);
        }
        let whole = (writer.reader.asker(), writer.reader.agent(), writer.run.map(|run| &run.id), write);
        let hash = self.fingerprint(&serde_json::to_vec(&whole).map_err(std::io::Error::from)?);
        let key = [WRITTEN, &hex::encode(&hash[..16])].concat();
        let is_retry = self.records().record(&key).is_some();
        self.put_record(&key, &true).map(|()| is_retry)
    }
}

impl Effect {
    fn report(&self, now: AsOfView<'_>, id: &EntityId, field: &str, answers: &mut [EntityWritten]) {
        let after = now.values(id, field);
        let is_shown = |fact: &Fact| fact.field_value().is_some_and(|value| shows(now, value, &after));
        for (at, _) in self.facts.iter().filter(|(_, fact)| !is_shown(fact)) {
            answers[*at].outranked.push(field.into());
        }
        let cause = self.facts.iter().find(|(_, fact)| is_shown(fact)).or(self.facts.last());
        if let Some((at, _)) = cause.filter(|_| after != self.before) {
            answers[*at].changed.push(field.into());
        }
    }
}

fn shows(now: AsOfView<'_>, written: &FieldValue, values: &[Value]) -> bool {
    let is_shown = |value: &Value| {
        values
            .binary_search(&value.as_link().map_or_else(|| value.clone(), |to| Value::Link(now.canonical(to))))
            .is_ok()
    };
    match written.operation {
        Operation::Set => written.values.len() >= values.len() && written.values.iter().all(is_shown),
        Operation::Add => written.values.iter().all(is_shown),
        Operation::Remove => !written.values.iter().any(is_shown),
    }
}

fn plan(now: AsOfView<'_>, write: &EntityWrite, writer: &Writer<'_>, is_retry: bool) -> Result<Plan> {
    let (view, actor) = (now.view, writer.reader.actor());
    let definition = view.writable_type(&write.type_name, actor)?;
    check_time("valid_from", write.valid_from)?;
    if !writer.is_connector && write.valid_from.is_some_and(|time| time > now.as_of + CLOCK_SKEW) {
        return Err(Error::Invalid("valid_from: only a key with the scope `ingest` writes into the future".into()));
    }
    let operations = operations(definition, write, view, writer.is_connector)?;
    let key = |part: &str| operations.iter().find(|(name, ..)| *name == part)?.1.first()?.1.first();
    let id = definition.id(&write.type_name, key).map_err(|error| error.at("fields"))?;
    let source = view.source(&write.source).ok_or_else(|| Error::not_found("source", &write.source))?;
    if is_retry {
        return Ok(Plan { id, facts: Vec::new(), inputs: Vec::new() });
    }
    let checked = check_expectations(now, definition, &id, write)?;

    let inputs: Vec<Input> = source.cited().collect();
    let by_agent = writer.is_agent(view);
    let by_connector = writer.is_connector && !by_agent;
    let (status, qualifier) =
        if by_connector { (Status::Stated, None) } else { writer.support(view, &inputs, "").grade(by_agent) };
    let mut plan = Plan { id, facts: Vec::new(), inputs };
    for (name, operations) in operations {
        let replaces = checked.get(name).copied();
        let value = |(operation, values)| {
            let (entity, field) = (plan.id.clone(), name.into());
            FieldValue { entity, field, operation, values, source: source.id(), replaces, by_connector }
        };
        let values: Vec<FieldValue> = operations.into_iter().map(value).collect();
        let is_in_force = || {
            let present = now.values(&plan.id, name);
            values.iter().all(|value| shows(now, value, &present))
        };
        if is_stored(now, &values, write.valid_from, writer) && (replaces.is_none() || is_in_force()) {
            continue;
        }
        plan.facts.extend(values.into_iter().map(|value| Fact {
            qualifier: qualifier.clone(),
            occurred_at: write.valid_from,
            ..Fact::wordless(Origin::Field(value.into()), status, Some(actor))
        }));
    }
    Ok(plan)
}

/// For each field whose expected value is still current, the latest fact on it.
fn check_expectations<'a>(
    now: AsOfView<'_>,
    definition: &EntityType,
    id: &EntityId,
    write: &'a EntityWrite,
) -> Result<BTreeMap<&'a str, NodeId>> {
    let (mut checked, mut stale) = (BTreeMap::new(), BTreeMap::new());
    for (name, expected) in &write.expect {
        let field = definition.field(name).map_err(|cause| Error::Invalid(format!("expect: {cause}")))?;
        let claims = now.claims(&now.members_for(id, name), name);
        let settlement = Settlement::of(&claims);
        // Any witness of the value will do: a second witness does not make a writer stale.
        let current: Vec<&Claim> = match settlement.winner() {
            Some(_) if field.many => claims.last().into_iter().collect(),
            winner => winner.map(|held| held.witnesses.clone()).unwrap_or_default(),
        };
        let is_expected =
            |claim: &&Claim| expected.as_ref().and_then(|id| now.view.find(id)).map(Node::id) == Some(claim.node);
        if current.iter().any(is_expected) || (expected.is_none() && current.is_empty()) {
            checked.extend(claims.last().map(|last| (name.as_str(), last.node)));
        } else {
            stale.insert(name.as_str(), now.field_state(&claims, field));
        }
    }
    if stale.is_empty() {
        return Ok(checked);
    }
    let fields = stale.keys().copied().collect::<Vec<_>>().join(", ");
    let detail =
        format!("expect: {fields} of `{id}` no longer has the expected value; `current` holds the present one");
    Err(Error::Stale { detail, current: serde_json::json!(stale) })
}

/// Whether this source's last word on the field, for the same time and the same readers, says just this.
fn is_stored(now: AsOfView<'_>, values: &[FieldValue], valid_from: Option<Time>, writer: &Writer<'_>) -> bool {
    let Some(first) = values.first() else { return true };
    let earlier = now.index().writes_like(first, valid_from).filter_map(|node| {
        let node = now.known(node)?;
        let value = node.indexed_fact().filter(|fact| fact.occurred_at == valid_from)?.field_value()?;
        (value.source == first.source).then_some((node, value))
    });
    let is_same = |((node, old), new): &((Node, &FieldValue), &FieldValue)| {
        let run = node.inputs().find_map(|(input, _)| input.audience()).map(|audience| &audience.run);
        (old.operation, &old.values) == (new.operation, &new.values)
            && (old.by_connector || !new.by_connector)
            && (run.is_none() || run == writer.run.map(|run| &run.id))
    };
    earlier.zip(values.iter().rev()).filter(is_same).count() == values.len()
}
