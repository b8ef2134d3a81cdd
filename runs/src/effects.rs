//! Reporting an event: it is judged, its words go into the graph, and it is stored whatever the ruling.

pub(crate) mod consultation;
pub(crate) mod mirror;
pub(crate) mod newcomers;
pub(crate) mod restrictions;
#[cfg(test)]
mod tests;
pub(crate) mod writeback;

use serde::de::value::MapDeserializer;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};
use stemma_graph::receipt::{Receipt, ReceiptKind};
use stemma_graph::{Draft, Error, Reader, Result, System, check_id};
use utoipa::ToSchema;

use self::writeback::EventWriter;
use crate::{
    Actor, Decision, Entry, Event, EventReport, Journal, Rule, Run, RunView, SecurityPolicy, Situation, Withheld, judge,
};

const MOST_ID_BYTES: usize = 256;
/// A long reply or a tool's arguments. An artifact's content stays outside.
const MOST_PAYLOAD_BYTES: usize = 1 << 20;

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewEvent {
    /// Unique within the run. Repeating one returns its first answer, and changes nothing.
    pub event_id: String,
    /// One of the types of `RunEvent`, such as `ACTION_REQUESTED`.
    #[serde(rename = "type")]
    pub kind: String,
    /// As `RunEvent` gives it for the type.
    #[serde(default, deserialize_with = "object_or_null")]
    #[schema(value_type = Object, required = false)]
    pub payload: Map<String, Value>,
}

fn object_or_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Map<String, Value>, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

impl NewEvent {
    /// What receipts and delegations call reporting one.
    pub const OPERATION: &str = "report_event";

    pub fn parse(&self) -> Result<Event> {
        check_id("event_id", &self.event_id, MOST_ID_BYTES)?;
        if self.event_id.starts_with(Entry::OWN_IDS) {
            return Err(Error::Invalid(format!("event_id: ids that begin with `{}` are the store's", Entry::OWN_IDS)));
        }
        let payload = Value::from(self.payload.clone());
        Error::check_limit("payload", payload.to_string().len(), MOST_PAYLOAD_BYTES, "bytes")?;
        // With the type first, an error can name the field of the payload.
        let fields = MapDeserializer::new([("type", Value::from(&*self.kind)), ("payload", payload)].into_iter());
        let event: Event = serde_path_to_error::deserialize(fields)
            .map_err(|error| Error::Invalid(format!("in the body: {error}")))?;
        event.check().map(|()| event)
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct EventAnswer {
    pub decision: Decision,
    /// The rule that decided.
    pub rule: Rule,
    /// That rule in a sentence.
    pub reason: String,
    /// The contract's version just after the event.
    pub contract_version: u32,
}

impl EventAnswer {
    fn to(run: &Run, event_id: &str) -> Option<Self> {
        let (ruling, contract_version) = (&run.entry(event_id)?.ruling, run.version_after(event_id)?);
        Some(Self {
            decision: ruling.decision,
            rule: ruling.rule,
            reason: ruling.rule.reason().into(),
            contract_version,
        })
    }
}

/// Who reports an event.
pub struct Reporter<'a> {
    pub reader: &'a Reader,
    pub actor: Actor,
    /// The id of their key, as receipts name it.
    pub key: &'a str,
    /// The capability if that key has the scope `ingest`, and otherwise the refusal. Only some payloads need it.
    pub ingest: Result<&'a System>,
}

/// Judges and stores an event, unless `run` has one with this id already. A reply comes with a receipt, which is to be
/// recorded once the write is durable.
pub fn report_event(
    draft: &mut Draft,
    system: &System,
    run: &mut Run,
    reporter: &Reporter,
    event_id: &str,
    event: Event,
) -> Result<(EventAnswer, Option<Receipt>)> {
    let (stored_id, mut posted) = (run.stored_id(draft, event_id), None);
    if run.entry(&stored_id).is_none() {
        let entry = record(draft, EventWriter { system, reporter, run }, &stored_id, event)?;
        posted = post_receipt(draft, reporter, run, &entry)?;
        Journal::append(draft, run, entry)?;
    }
    let answer = EventAnswer::to(run, &stored_id).ok_or_else(|| Error::not_found("event", event_id))?;
    Ok((answer, posted))
}

fn record(draft: &mut Draft, writer: EventWriter, id: &str, mut event: Event) -> Result<Entry> {
    let EventWriter { reporter, run, .. } = writer;
    event.resolve(draft.directory()).map_err(|error| error.at("payload"))?;
    event.amendment().map(|change| change.check(&run.contract)).transpose().map_err(|e| e.at("payload"))?;
    let security = SecurityPolicy::current(draft.records())?;
    let subject = subject(draft, reporter.reader, run, &security, &event)?;
    let actor = run.actor_of(reporter.actor.clone(), &event);
    let situation = Situation { run, security: &security, directory: draft.directory() };
    let ruling = judge(situation, &actor, &event, subject.as_ref().map(|subject| &subject.event));
    let about = subject.as_ref().and_then(|subject| subject.node);
    let mut entry = Entry { id: id.into(), at: draft.now(), revision: 0, actor, event, ruling, words: None, about };
    match entry.ruling.decision {
        Decision::Deny => withhold(&mut entry, run),
        Decision::RequireOverrideApproval => writer.store_words(draft, &mut entry)?,
        Decision::Allow => {
            let event = entry.event.clone();
            writer.store_words(draft, &mut entry)?;
            writer.carry_out(draft, &entry, &event, subject.as_ref())?;
        }
    }
    Ok(entry)
}

/// The earlier event that `event` refers to, which the reader must see.
fn subject(
    draft: &Draft,
    reader: &Reader,
    run: &Run,
    security: &SecurityPolicy,
    event: &Event,
) -> Result<Option<EventReport>> {
    let Some((name, entry)) = run.subject(event) else { return Ok(None) };
    let view = draft.view(reader);
    let seen = entry.and_then(|entry| RunView::new(run, security, &view).event(entry));
    seen.map(Some).ok_or_else(|| Error::not_found("event or artifact", name).at("payload"))
}

/// A denied event is on the record without its words. From an agent, any part of a payload could be such words.
fn withhold(entry: &mut Entry, run: &Run) {
    if run.is_wordless(&entry.actor, &entry.event) || matches!(entry.event, Event::UsageReported(_)) {
        return;
    }
    if !entry.actor.id.is_person() || entry.event.take_words().is_some() {
        entry.event = Event::Withheld(Withheld { kind: entry.event.kind() });
    }
}

/// Notes that the room was shown a reply, so that revoking what it rests on can name them.
fn post_receipt(draft: &Draft, reporter: &Reporter, run: &Run, entry: &Entry) -> Result<Option<Receipt>> {
    let (Event::ReplyPosted(_), Some(reply)) = (&entry.event, entry.words) else { return Ok(None) };
    let room = run.join(reporter.reader.clone(), draft.directory())?;
    let receipt = draft.receipt(ReceiptKind::Post, NewEvent::OPERATION, reporter.key, Some(&room));
    Ok(Some(Receipt { run: Some(run.id.to_string()), nodes: vec![reply], ..receipt }))
}
