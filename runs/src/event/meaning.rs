//! What an event needs, costs and changes, whatever its run.

use std::borrow::Cow;

use serde_json::Value;
use stemma_graph::{Directory, Error, Result};

use super::Event;
use crate::{Amendment, Amounts, Meter, Party};

impl Event {
    /// The type as the API spells it.
    pub fn kind(&self) -> String {
        match self {
            Self::Withheld(withheld) => withheld.kind.clone(),
            _ => self.to_json().get("type").and_then(Value::as_str).unwrap_or_default().to_owned(),
        }
    }

    pub(super) fn to_json(&self) -> Value {
        serde_json::to_value(self).unwrap_or_default()
    }

    /// Refuses an event that a caller may not report, or that lacks what its type needs.
    pub fn check(&self) -> Result<()> {
        let needs = |field: &str, value: &str| match value.trim().is_empty() {
            true => Err(Error::Invalid(format!("`payload.{field}` is required for {}", self.kind()))),
            false => Ok(()),
        };
        match self {
            Self::ContextAdded(message) | Self::ReplyPosted(message) => needs("text", &message.text),
            Self::HypothesisRaised(remark) => needs("text", &remark.text),
            Self::ConsultationRequested(request) => needs("text", &request.text),
            Self::FieldChangeRequested(change) => needs("entity", &change.entity).and(needs("field", &change.field)),
            Self::ApprovalGranted(approval) | Self::ApprovalRefused(approval)
                if approval.decision.is_some() == approval.artifact.is_some() =>
            {
                Err(Error::Invalid("`payload` must name either one `decision` or one `artifact` hash".into()))
            }
            Self::UsageReported(usage) if usage.iter().any(|(meter, _)| !Meter::REPORTED.contains(&meter)) => Err(
                Error::Invalid("`payload`: only `credits`, `model_calls` and `sandbox_minutes` are reported".into()),
            ),
            Self::RunCreated(_)
            | Self::RunHandedOver(_)
            | Self::UpstreamConfirmed(_)
            | Self::ConsultationAnswered(_)
            | Self::Withheld(_) => Err(Error::Invalid("`type`: only the store writes events of this type".into())),
            _ => Ok(()),
        }
    }

    /// The change to the contract that this asks for.
    pub fn amendment(&self) -> Option<Cow<'_, Amendment>> {
        match self {
            Self::ConstraintChanged(edit) => {
                Some(Cow::Owned(Amendment { constraints: edit.clone(), ..Amendment::default() }))
            }
            Self::ContractChanged(change) => Some(Cow::Borrowed(change)),
            Self::ChangeProposed(proposal) => proposal.change.as_ref().map(Cow::Borrowed),
            _ => None,
        }
    }

    /// What this draws from the budgets.
    pub(crate) fn cost(&self) -> Amounts {
        match self {
            Self::UsageReported(usage) => usage.clone(),
            Self::ContextAdded(_) => Amounts::one(Meter::ContextAdditions),
            Self::StepStarted(step) if step.replan => Amounts::one(Meter::Replans),
            // Changing a budget is free, or an owner at the limit of steering turns could not raise it.
            _ if self.amendment().is_some_and(|change| !change.only_budgets()) => Amounts::one(Meter::SteeringTurns),
            _ => Amounts::default(),
        }
    }

    /// Whether this sets the agent to more work, whose cost is reported later.
    pub(crate) fn starts_work(&self) -> bool {
        matches!(self, Self::StepStarted(_) | Self::ActionRequested(_) | Self::ConsultationRequested(_))
    }

    /// Replaces each alias by its principal's id. An unknown name is bad input.
    pub fn resolve(&mut self, directory: &Directory) -> Result<()> {
        let all = |parties: &mut [Party]| parties.iter_mut().try_for_each(|party| party.resolve(directory));
        match self {
            Self::ParticipantChanged(change) => {
                change.set = Party::resolve_keys(&change.set, directory)?;
                all(&mut change.remove)
            }
            Self::RoomChanged(edit) => edit.resolve(directory),
            Self::ContractChanged(change) => change.resolve(directory),
            Self::ChangeProposed(proposal) => proposal.change.iter_mut().try_for_each(|c| c.resolve(directory)),
            Self::HypothesisSettled(settlement) => all(&mut settlement.readers),
            Self::ConsultationRequested(request) => request.agent.resolve(directory),
            Self::RunCreated(opening) => {
                let participants = Party::resolve_keys(&opening.audience.participants, directory);
                opening.audience.participants = participants.map_err(|error| error.at("participants"))?;
                opening.terms.resolve(directory)
            }
            _ => Ok(()),
        }
    }
}
