//! What can happen in a run.
//!
//! Fields marked as *words* may repeat what a source says. They are never stored with the event:
//! [`Event::take_words`] moves them into a node of the graph, where revocation and erasure reach them.

mod meaning;
mod words;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use stemma_graph::Time;
use utoipa::ToSchema;

pub use self::words::NoteContent;
use crate::{Amendment, Amounts, Audience, Authority, Edit, Name, Party};

/// An event's type and payload.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", content = "payload", rename_all = "SCREAMING_SNAKE_CASE")]
#[schema(as = RunEvent)]
pub enum Event {
    /// A person said something in the run.
    ContextAdded(Message),
    ConstraintChanged(Edit<String>),
    ContractChanged(Box<Amendment>),
    /// A change that a message asks for. It is judged with the authority of the message's speaker.
    ChangeProposed(Box<Proposal>),
    ParticipantChanged(ParticipantChange),
    RoomChanged(Edit<Party>),
    StepStarted(Step),
    ActionRequested(Box<Action>),
    /// Credits, model calls and sandbox minutes spent since the last report.
    UsageReported(Amounts),
    HypothesisRaised(Remark),
    HypothesisSettled(Settlement),
    ArtifactCreated(Box<Artifact>),
    ApprovalRequested(ReviewRequest),
    ApprovalGranted(Approval),
    ApprovalRefused(Approval),
    FieldChangeRequested(Box<FieldChange>),
    ConsultationRequested(Consultation),
    /// The agent said something in the room.
    ReplyPosted(Message),
    /// The engine has cleared the model's context.
    ContextReset(Nothing),
    RunCompleted(Remark),
    RunCancelled(Remark),
    /// Written by the store, as are all that follow.
    RunCreated(Box<Opening>),
    RunHandedOver(Handover),
    UpstreamConfirmed(UpstreamReceipt),
    ConsultationAnswered(ConsultationAnswer),
    /// An event that an agent was denied. Its payload could say anything, so only its type is kept.
    Withheld(Withheld),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = EmptyPayload)]
pub struct Nothing {}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
#[schema(as = RunRemark)]
pub struct Remark {
    /// Words.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub text: String,
}

/// Something said in the run's chat. It becomes a source for the run's audience. All of it is words, and every
/// field but `text` needs the scope `ingest`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
#[schema(as = RunMessage)]
pub struct Message {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub text: String,
    /// The id that the chat importer will give this message.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub collection: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thread: Option<String>,
    /// When it was said; now, if omitted.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, format = DateTime)]
    pub occurred_at: Option<Time>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = ChangeProposal)]
pub struct Proposal {
    /// The `event_id` of the `CONTEXT_ADDED` event that holds the message.
    pub message: String,
    /// If omitted, the configured language model reads the message for restrictions.
    pub change: Option<Amendment>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ParticipantChange {
    /// Who joins, or changes rank.
    pub set: BTreeMap<Party, Authority>,
    pub remove: Vec<Party>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = RunStep)]
pub struct Step {
    /// Words.
    pub step: Name,
    /// Words: what the step is for.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub text: String,
    /// Whether the agent has dropped its plan for a new one.
    #[serde(default)]
    pub replan: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = RunAction)]
pub struct Action {
    pub action: Name,
    /// What it touches, as the contract's `scopes` name it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scope: Option<Name>,
    /// The hash of the artifact that it acts on, which must have passed its gate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub artifact: Option<Name>,
    /// Words: any JSON, shown to whoever must approve.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub arguments: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = HypothesisFinding)]
pub enum Finding {
    Confirm,
    Refute,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = HypothesisSettlement)]
pub struct Settlement {
    /// The `event_id` that raised it.
    pub hypothesis: String,
    pub verdict: Finding,
    /// Who may read the confirmed fact besides the run's audience. What it rests on still restricts it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub readers: Vec<Party>,
}

/// One version of something that the run made. The store keeps its description, not its content.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = RunArtifact)]
pub struct Artifact {
    /// The same name again makes a new version.
    pub name: Name,
    /// Decides the gate: `patch`, `migration`, `report`.
    #[serde(rename = "type")]
    pub kind: Name,
    /// A hash of the content. Approvals name it.
    pub hash: Name,
    /// Words: the step that made it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<Name>,
    /// Words: where the content is.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub reference: String,
    /// Words: what it is.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = ArtifactReviewRequest)]
pub struct ReviewRequest {
    /// The hash of the version to review.
    pub artifact: Name,
}

/// Names one decision or one artifact hash.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
#[schema(as = RunApproval)]
pub struct Approval {
    /// The `event_id` of the request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decision: Option<String>,
    /// The hash of the version.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub artifact: Option<Name>,
    /// Words: a comment.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub text: String,
}

/// A change to a field that an upstream system owns. All of it is words.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
#[schema(as = MirrorFieldChange)]
pub struct FieldChange {
    pub entity: String,
    pub field: String,
    pub value: Value,
    /// The value at the time of the request. The store fills it in.
    pub old_value: Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Consultation {
    /// One of the contract's `consultants`.
    pub agent: Party,
    /// Words: the question, and the draft that it is about.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ConsultationAnswer {
    /// The `event_id` of the request.
    pub consultation: String,
    /// Words: the opinion.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = RunOpening)]
pub struct Opening {
    pub audience: Audience,
    /// The first version of the contract.
    pub terms: Amendment,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
}

/// Why the store itself opened a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[schema(as = RunOrigin)]
pub enum Origin {
    /// An agent's connection, such as one over MCP.
    Connection,
    /// Another run asked this run's agent for an opinion.
    Consultation { run: Name, request: String },
    /// One call of a registered app.
    App {
        app: Name,
        version: String,
        caller: Party,
        /// Under `setuid`, the one operation for which the run has its owner's rights.
        only: Option<Name>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = RunHandover)]
pub struct Handover {
    pub from: Party,
    pub to: Party,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct UpstreamReceipt {
    /// The `event_id` of the request.
    pub decision: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = WithheldEvent)]
pub struct Withheld {
    #[serde(rename = "type")]
    pub kind: String,
}
