//! An event's words: taking them out for the graph, putting them back for a reader, and saying them in a line.

use std::fmt::Display;
use std::mem::take;

use serde_json::Value;
use stemma_graph::{Data, Node};

use super::{Approval, Event, FieldChange, Finding, Message};
use crate::{Amendment, Edit, Name};

/// The content of the note that holds an event's words.
#[derive(Debug)]
pub struct NoteContent {
    pub text: String,
    /// The whole event as JSON, unless `text` is all the words that it has.
    pub data: Option<Data>,
}

impl Event {
    /// The words of an event that has them in one field.
    fn text_mut(&mut self) -> Option<&mut String> {
        match self {
            Self::HypothesisRaised(remark) | Self::RunCompleted(remark) | Self::RunCancelled(remark) => {
                Some(&mut remark.text)
            }
            Self::ApprovalGranted(approval) | Self::ApprovalRefused(approval) => Some(&mut approval.text),
            Self::ConsultationRequested(request) => Some(&mut request.text),
            Self::ConsultationAnswered(answer) => Some(&mut answer.text),
            _ => None,
        }
    }

    /// What lineage calls the note that holds this event's words.
    pub fn note_kind(&self) -> &'static str {
        match self {
            Self::StepStarted(_) => "step",
            Self::ActionRequested(_) | Self::FieldChangeRequested(_) => "request",
            Self::HypothesisRaised(_) => "hypothesis",
            Self::ArtifactCreated(_) => "artifact",
            Self::ConsultationRequested(_) => "consultation",
            _ => "remark",
        }
    }

    /// Takes out whatever may repeat a source, and leaves what the projection needs.
    pub fn take_words(&mut self) -> Option<NoteContent> {
        if let Some(text) = self.text_mut() {
            return (!text.is_empty()).then(|| NoteContent { text: take(text), data: None });
        }
        let words = NoteContent { text: self.summary(), data: Some(Data::from(&self.to_json())) };
        let blank = Name::built_in("withheld");
        match self {
            Self::ContextAdded(message) | Self::ReplyPosted(message) => *message = Message::default(),
            Self::StepStarted(step) => (step.step, step.text) = (blank, String::new()),
            Self::ActionRequested(action) => {
                (action.action, action.scope, action.arguments) = (blank, None, Value::Null)
            }
            Self::ArtifactCreated(artifact) => (artifact.step, artifact.reference, artifact.text) = Default::default(),
            Self::FieldChangeRequested(change) => **change = FieldChange::default(),
            _ => return None,
        }
        Some(words)
    }

    /// The event with the words that `node`, a note or a source, holds for it.
    pub fn with_words(&self, node: Node<'_>) -> Self {
        let mut event = self.clone();
        match (&mut event, node.note().and_then(|note| note.data.as_ref())) {
            (_, Some(data)) => return data.read("an event").unwrap_or(event),
            (Self::ContextAdded(message) | Self::ReplyPosted(message), _) => {
                *message = Message {
                    text: node.text().into_owned(),
                    source: Some(node.public_id()),
                    collection: node.collection().map(Into::into),
                    thread: node.thread().map(Into::into),
                    occurred_at: Some(node.occurred_at()),
                };
            }
            (other, _) => other.text_mut().into_iter().for_each(|text| *text = node.text().into_owned()),
        }
        event
    }

    /// The event in a line of plain text, with no event id in it.
    pub fn summary(&self) -> String {
        let and = |head: String, tail: &str| if tail.is_empty() { head } else { format!("{head}: {tail}") };
        let settled = |verb: &str, approval: &Approval| match &approval.artifact {
            Some(hash) => and(format!("{verb} {hash}"), &approval.text),
            None => and(format!("{verb} a request"), &approval.text),
        };
        match self {
            Self::ContextAdded(message) | Self::ReplyPosted(message) => message.text.clone(),
            Self::ConstraintChanged(_) | Self::ContractChanged(_) | Self::ChangeProposed(_) => {
                self.amendment().map(|change| change.summary()).unwrap_or_default()
            }
            Self::ParticipantChanged(change) => {
                let add = change.set.iter().map(|(party, rank)| format!("{party} as {}", rank.label())).collect();
                let remove = change.remove.iter().map(ToString::to_string).collect();
                listed("participant", &Edit { add, remove }).collect::<Vec<_>>().join("; ")
            }
            Self::RoomChanged(edit) => listed("room member", edit).collect::<Vec<_>>().join("; "),
            Self::StepStarted(step) => and(step.step.to_string(), &step.text),
            Self::ActionRequested(action) => {
                let scope = action.scope.iter().map(|scope| format!(" in {scope}"));
                let artifact = action.artifact.iter().map(|hash| format!(" on {hash}"));
                let arguments = (!action.arguments.is_null()).then(|| format!(" with {}", action.arguments));
                [action.action.to_string()].into_iter().chain(scope).chain(artifact).chain(arguments).collect()
            }
            Self::UsageReported(usage) => {
                let spent = usage.iter().map(|(meter, amount)| format!("{}: {amount}", meter.label()));
                format!("usage of {}", spent.collect::<Vec<_>>().join(", "))
            }
            Self::HypothesisRaised(remark) => remark.text.clone(),
            Self::HypothesisSettled(settlement) if settlement.verdict == Finding::Confirm => "confirmed".into(),
            Self::HypothesisSettled(_) => "refuted".into(),
            Self::ArtifactCreated(artifact) => and(format!("{} {}", artifact.kind, artifact.name), &artifact.text),
            Self::ApprovalRequested(request) => format!("review {}", request.artifact),
            Self::ApprovalGranted(approval) => settled("approved", approval),
            Self::ApprovalRefused(approval) => settled("refused", approval),
            Self::FieldChangeRequested(change) => {
                format!("change {} of {} from {} to {}", change.field, change.entity, change.old_value, change.value)
            }
            Self::ConsultationRequested(request) => and(format!("consult {}", request.agent), &request.text),
            Self::ConsultationAnswered(answer) => answer.text.clone(),
            Self::ContextReset(_) => "cleared the model's context".into(),
            Self::RunCompleted(remark) => and("completed".into(), &remark.text),
            Self::RunCancelled(remark) => and("cancelled".into(), &remark.text),
            Self::RunCreated(opening) => opening.terms.summary(),
            Self::RunHandedOver(handover) => format!("handed over from {} to {}", handover.from, handover.to),
            Self::UpstreamConfirmed(_) => "the upstream system made the change".into(),
            Self::Withheld(withheld) => withheld.kind.clone(),
        }
    }
}

impl Amendment {
    fn summary(&self) -> String {
        let gate = |(kind, roles): (&Name, &std::collections::BTreeSet<Name>)| {
            format!("a {kind} needs [{}]", roles.iter().map(Name::as_str).collect::<Vec<_>>().join(", "))
        };
        let parts = (self.goal.iter().map(|goal| format!("set the goal to \"{goal}\"")))
            .chain(listed("scope", &self.scopes))
            .chain(listed("constraint", &self.constraints))
            .chain(listed("allowed action", &self.allowed_actions))
            .chain(listed("forbidden action", &self.forbidden_actions))
            .chain(listed("write action", &self.write_actions))
            .chain(listed("execute-write for", &self.execute_write))
            .chain(listed("consultant", &self.consultants))
            .chain(self.gates.iter().map(gate))
            .chain(self.budgets.iter().map(|(meter, limit)| format!("limit {} to {limit}", meter.label())));
        parts.collect::<Vec<_>>().join("; ")
    }
}

fn listed<'a, T: Display>(what: &'a str, edit: &'a Edit<T>) -> impl Iterator<Item = String> + 'a {
    let removed = edit.remove.iter().map(move |item| format!("remove {what} \"{item}\""));
    removed.chain(edit.add.iter().map(move |item| format!("add {what} \"{item}\"")))
}
