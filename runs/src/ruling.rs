//! The policy's answers.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Amounts, Authority, Name};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = PolicyDecision)]
pub enum Decision {
    Allow,
    Deny,
    /// The event is held as a pending decision, and takes effect if an owner approves it.
    RequireOverrideApproval,
}

/// The rule that decided an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = PolicyRule)]
pub enum Rule {
    Permitted,
    RunEnded,
    Outsider,
    AgentNeverSteers,
    AgentNeverApproves,
    NeedsContributor,
    NeedsOwner,
    NeedsRunAgent,
    NeedsEngine,
    NeedsVerifier,
    NeedsExecuteWrite,
    NeedsReviewRole,
    NotTheSpeaker,
    NotAConsultant,
    OwnRequest,
    NotOpen,
    ArtifactNotApproved,
    ArtifactMismatch,
    SecurityPolicy,
    SecurityBudget,
    ForbiddenAction,
    UnlistedAction,
    OutOfScope,
    SetByPeerOrHigher,
    WidensContract,
    OverBudget,
    MirrorField,
}

impl Rule {
    pub fn decision(self) -> Decision {
        match self {
            Self::Permitted => Decision::Allow,
            Self::ForbiddenAction
            | Self::UnlistedAction
            | Self::OutOfScope
            | Self::SetByPeerOrHigher
            | Self::WidensContract
            | Self::OverBudget
            | Self::MirrorField => Decision::RequireOverrideApproval,
            _ => Decision::Deny,
        }
    }

    /// The rule in a sentence, for the person who meets it.
    pub fn reason(self) -> &'static str {
        match self {
            Self::Permitted => "The actor has the permission, and the contract allows it.",
            Self::RunEnded => "The run has ended.",
            Self::Outsider => "The actor is not in the run.",
            Self::AgentNeverSteers => "An agent never steers a run, whoever its asker is.",
            Self::AgentNeverApproves => "An agent never approves or refuses, whoever its asker is.",
            Self::NeedsContributor => "This needs a contributor or higher.",
            Self::NeedsOwner => "This needs an owner of the run.",
            Self::NeedsRunAgent => "Only the run's own agent does this.",
            Self::NeedsEngine => "Only a run engine reports this.",
            Self::NeedsVerifier => "Only a person with the role `verifier` confirms a hypothesis.",
            Self::NeedsExecuteWrite => "The action is a write, and the actor is not named in `execute_write`.",
            Self::NeedsReviewRole => "The actor holds none of the roles that this artifact's gate requires.",
            Self::NotTheSpeaker => "A change is proposed by a run engine or by the speaker of its message.",
            Self::NotAConsultant => "The contract does not name this agent among its `consultants`.",
            Self::OwnRequest => "Nobody approves their own request or artifact.",
            Self::NotOpen => "What this names is already settled, or a newer version has replaced it.",
            Self::ArtifactNotApproved => "The artifact has not passed its gate at this hash.",
            Self::ArtifactMismatch => "An artifact keeps its type, and a hash belongs to one artifact.",
            Self::SecurityPolicy => "The security policy forbids it, and no approval overrides that.",
            Self::SecurityBudget => "The run has reached a ceiling of the security policy.",
            Self::ForbiddenAction => "The contract forbids this action.",
            Self::UnlistedAction => "The contract does not list this action as allowed.",
            Self::OutOfScope => "The action is outside the contract's scopes.",
            Self::SetByPeerOrHigher => "It lifts a term that someone of equal or higher authority set.",
            Self::WidensContract => "It lets the run do more than its owner allowed.",
            Self::OverBudget => "The run has reached a budget.",
            Self::MirrorField => "The field belongs to an upstream system.",
        }
    }
}

/// All that the policy concluded about an event. It is stored with the event, so a later policy changes no history.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ruling {
    pub decision: Decision,
    pub rule: Rule,
    /// The actor's authority at the time.
    pub authority: Authority,
    /// The review roles that an approval fills.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub roles: BTreeSet<Name>,
    /// The budgets that approving a held event would set.
    #[serde(default, skip_serializing_if = "Amounts::is_empty")]
    pub extension: Amounts,
}

impl Ruling {
    pub fn new(rule: Rule, authority: Authority) -> Self {
        Self { decision: rule.decision(), rule, authority, roles: BTreeSet::new(), extension: Amounts::default() }
    }
}
