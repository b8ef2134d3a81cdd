//! What an event writes into the graph: sources for what was said, notes for other words, facts once confirmed.

use std::sync::Arc;

use stemma_graph::fact::Fact;
use stemma_graph::source::own_id;
use stemma_graph::{
    Derived, Draft, Error, InRun, Input, NewSource, NodeId, NodeKind, Note, Relation, Result, Status, System, View,
};
use stemma_knowledge::prelude::*;

use super::{Reporter, mirror, newcomers};
use crate::{Authority, Decision, Entry, Event, EventReport, Finding, Message, NoteContent, Party, Run, Settlement};

/// Writes on behalf of one event of a run.
#[derive(Clone, Copy)]
pub(super) struct EventWriter<'a> {
    pub system: &'a System,
    pub reporter: &'a Reporter<'a>,
    pub run: &'a Run,
}

impl EventWriter<'_> {
    /// Moves the entry's words into a node.
    pub fn store_words(self, draft: &mut Draft, entry: &mut Entry) -> Result<()> {
        if let Event::ContextAdded(message) | Event::ReplyPosted(message) = &entry.event {
            entry.words = Some(self.say(draft, entry, message)?);
            entry.event.take_words();
            return Ok(());
        }
        if self.run.is_wordless(&entry.actor, &entry.event) {
            return Ok(());
        }
        let mut inputs: Vec<Input> = entry.about.map(|node| Relation::Saw.of(node)).into_iter().collect();
        if let Event::FieldChangeRequested(change) = &mut entry.event {
            inputs.extend(mirror::complete(draft, self.reporter.reader, self.run, change)?);
        }
        let kind = entry.event.note_kind();
        if let Some(words) = entry.event.take_words() {
            inputs.extend(given(draft, self.run)?);
            entry.words = Some(note(draft, self.run, &entry.actor.id, kind, words, inputs)?);
        }
        Ok(())
    }

    /// Does what an allowed or approved event does beyond the run's own state. `event` is the entry's, with its words.
    pub fn carry_out(
        self,
        draft: &mut Draft,
        entry: &Entry,
        event: &Event,
        subject: Option<&EventReport>,
    ) -> Result<()> {
        let Self { system, run, .. } = self;
        match (event, subject) {
            (Event::ContextReset(_), _) => draft.reset_context(run.id.as_str()),
            (Event::ParticipantChanged(change), _) => {
                let joining = draft.directory().resolve_all(&Vec::from_iter(change.set.keys()))?;
                newcomers::open_history(draft, system, run, &joining)
            }
            (Event::ContextAdded(_), _) if entry.ruling.decision != Decision::Allow => {
                let audience = run.in_run(draft.directory())?.audience;
                newcomers::open_nodes(draft, system, run, entry.words.into_iter().collect(), &audience)
            }
            (Event::FieldChangeRequested(_), _) => mirror::queue(draft, run, entry),
            (Event::ConsultationRequested(request), _) => self.consult(draft, entry, request),
            (Event::HypothesisSettled(settlement), Some(raised)) if settlement.verdict == Finding::Confirm => {
                self.confirm(draft, raised, settlement)
            }
            (Event::ApprovalGranted(_), Some(request)) => match run.pending_request(&request.event_id) {
                Some(held) => self.carry_out(draft, held, &request.event, None),
                None => Ok(()),
            },
            _ => Ok(()),
        }
    }

    /// Records a message or a reply as a source. A person's own words have no inputs; a reply saw all that the run
    /// was given, and keeps those inputs when the chat importer later posts the same id.
    fn say(self, draft: &mut Draft, entry: &Entry, message: &Message) -> Result<NodeId> {
        let Message { source, collection, thread, occurred_at, .. } = message;
        if source.is_some() || collection.is_some() || thread.is_some() || occurred_at.is_some() {
            let fields = "payload: `source`, `collection`, `thread` and `occurred_at`";
            self.reporter.ingest.clone().map_err(|error| error.at(fields))?;
        }
        let (audience, is_reply) = (&self.run.audience, matches!(entry.event, Event::ReplyPosted(_)));
        let readers = if entry.ruling.decision == Decision::Allow {
            audience.readers()
        } else {
            // Until it is approved, only those who decide on it may read it.
            let owners = audience.participants.iter().filter(|(_, rank)| **rank == Authority::Owner);
            owners.map(|(owner, _)| owner).chain([&audience.owner, &entry.actor.id]).collect()
        };
        let mut new = self.message_source(entry, message, readers);
        if source.is_some() {
            let view = draft.unfiltered(self.reporter.ingest.clone()?);
            // The importer came first, and knows the readers better.
            match view.source(&new.id) {
                Some(imported) if is_reply => {
                    new.readers = view.directory().ids(imported.readers().unwrap_or_default())
                }
                Some(imported) => return Ok(imported.id()),
                None => {}
            }
        }
        let inputs = if is_reply { draft.inherit(&self.run.in_run(draft.directory())?)? } else { Vec::new() };
        let written = draft.put_source(&new, inputs, None).map_err(|error| error.at("payload"))?;
        written.node.ok_or_else(|| Error::Conflict(format!("payload: the source `{}` has been erased", new.id)))
    }

    fn message_source<'p>(
        self,
        entry: &Entry,
        message: &Message,
        readers: impl IntoIterator<Item = &'p Party>,
    ) -> NewSource {
        let speaker = entry.actor.id.as_str();
        let own_thread = own_id(speaker, &format!("run/{}", self.run.id));
        // With `#` escaped in the event id, no two events share a source.
        let id = message
            .source
            .clone()
            .unwrap_or_else(|| format!("{own_thread}#{}", entry.id.replace('%', "%25").replace('#', "%23")));
        let at = message.occurred_at.unwrap_or(entry.at.fixed_offset());
        NewSource {
            author: Some(speaker.into()),
            collection: Some(message.collection.clone().unwrap_or_else(|| self.run.collection())),
            thread: message.thread.clone().or(message.source.is_none().then_some(own_thread)),
            ..NewSource::new(id, &message.text, readers.into_iter().map(Party::to_string).collect(), at)
        }
    }

    /// A confirmed hypothesis becomes a fact with the same inputs, and the verifier's verdict on it.
    fn confirm(self, draft: &mut Draft, raised: &EventReport, settlement: &Settlement) -> Result<()> {
        let mut inputs = given_for(&draft.view(self.reporter.reader), raised.node)?;
        let InRun { id, audience } = self.run.in_run(draft.directory())?;
        let audience = [audience, draft.directory().resolve_all(&settlement.readers)?].concat();
        inputs.push(draft.audience(&InRun { id, audience })?);
        let speaker = raised.actor.principal(draft.directory())?;
        let fact = Fact::written(&raised.summary, Status::Speculative, speaker, raised.at.fixed_offset());
        let fact = draft.add(Derived::Fact(Arc::new(fact)), inputs)?;
        draft.write_verdict(fact, true, self.reporter.reader, Vec::new()).map(drop)
    }
}

/// The input that stands for all that the run was given since its last context reset.
pub(super) fn given(draft: &mut Draft, run: &Run) -> Result<Option<Input>> {
    Ok(draft.context(run.id.as_str())?.map(|context| Relation::Saw.of(context)))
}

/// What a note's writer had been given: its inputs, less the audience that it is kept for.
pub(super) fn given_for(view: &View, note: Option<NodeId>) -> Result<Vec<Input>> {
    let note = note.and_then(|node| view.node(node)).ok_or_else(stale_context)?;
    let given = note.inputs().filter(|(input, _)| input.kind() != NodeKind::Audience);
    Ok(given.map(|(input, relation)| relation.of(input.id())).collect())
}

pub(crate) fn stale_context() -> Error {
    Error::Conflict("the run was given something that this reader may not see now; reset its context first".into())
}

/// Writes words as a note for the run's audience.
pub(super) fn note(
    draft: &mut Draft,
    run: &Run,
    by: &Party,
    kind: &str,
    NoteContent { text, data }: NoteContent,
    mut inputs: Vec<Input>,
) -> Result<NodeId> {
    inputs.push(run.confinement(draft.records())?);
    let (by, occurred_at) = (Some(by.principal(draft.directory())?), draft.now().fixed_offset());
    let note = Note { kind: kind.into(), text, data, by, run: Some(run.id.to_string()), occurred_at };
    draft.add(Derived::Note(Arc::new(note)), inputs)
}
