//! The policy: one pure function from a run, an actor and an event to a ruling.

use stemma_graph::Directory;

use crate::security::restricts;
use crate::{
    Action, Actor, Amendment, Amounts, Approval, Artifact, ArtifactStatus, Authority, Decision, Event, Finding, Meter,
    Name, Party, Rule, Ruling, Run, RunStatus, SecurityPolicy, Version,
};

/// All that the policy looks at.
#[derive(Clone, Copy)]
pub struct Situation<'a> {
    pub run: &'a Run,
    pub security: &'a SecurityPolicy,
    pub directory: &'a Directory,
}

/// Judges `event` by `actor`. A missing permission and the security policy deny; the contract and its budgets hold an
/// event for an owner's approval. `subject` is the earlier event that this one refers to, with its words.
pub fn judge(situation: Situation<'_>, actor: &Actor, event: &Event, subject: Option<&Event>) -> Ruling {
    let Situation { run, security, directory } = situation;
    let Some(authority) = run.audience.authority(&actor.id, directory) else {
        return Ruling::new(Rule::Outsider, Authority::Viewer);
    };
    let case = Case { situation, run, security, actor, authority, subject };
    let mut ruling = Ruling::new(case.check(event).err().unwrap_or(Rule::Permitted), authority);
    if ruling.decision == Decision::Deny {
        return ruling;
    }
    if let Event::ApprovalGranted(Approval { artifact: Some(hash), .. }) = event
        && let Some(version) = run.version(hash)
    {
        ruling.roles = situation.roles_held(version, &actor.id);
    }
    if !exceeded(run, &security.budgets, event).is_empty() {
        return Ruling::new(Rule::SecurityBudget, authority);
    }
    let extension = exceeded(run, &run.contract.budgets, event);
    if ruling.decision == Decision::Allow && !extension.is_empty() {
        ruling = Ruling::new(Rule::OverBudget, authority);
    }
    Ruling { extension, ..ruling }
}

/// The limits that `event` would pass, each with a new limit under which the run could go on.
fn exceeded(run: &Run, limits: &Amounts, event: &Event) -> Amounts {
    let cost = event.cost();
    let passed = limits.iter().filter_map(|(meter, limit)| {
        let used = run.usage.get(meter).unwrap_or_default();
        let needed = used.plus(cost.get(meter).unwrap_or_default());
        let spent = event.starts_work() && Meter::REPORTED.contains(&meter) && used >= limit;
        (spent || (needed > used && needed > limit)).then(|| (meter, limit.extended_past(needed)))
    });
    Amounts(passed.collect())
}

/// `Err` holds the first rule that stands in an event's way.
type Check = Result<(), Rule>;

fn require(condition: bool, otherwise: Rule) -> Check {
    if condition { Ok(()) } else { Err(otherwise) }
}

struct Case<'a> {
    situation: Situation<'a>,
    run: &'a Run,
    security: &'a SecurityPolicy,
    subject: Option<&'a Event>,
    actor: &'a Actor,
    authority: Authority,
}

impl Case<'_> {
    /// In each arm the rules that deny come before those that an approval overrides.
    fn check(&self, event: &Event) -> Check {
        // Bills arrive late, a verifier may come by later still, and an ended run must be able to shed a reader.
        let outlives_run = matches!(
            event,
            Event::UsageReported(_)
                | Event::HypothesisSettled(_)
                | Event::ParticipantChanged(_)
                | Event::RoomChanged(_)
        );
        require(outlives_run || self.run.status == RunStatus::Open, Rule::RunEnded)?;
        match event {
            Event::ContextAdded(_) => self.steers(),
            Event::ConstraintChanged(_) | Event::ContractChanged(_) | Event::ChangeProposed(_) => self.amends(event),
            Event::ParticipantChanged(_) | Event::RunCancelled(_) => self.owns(),
            // The engine is the one who knows who is in the channel.
            Event::RoomChanged(_) if self.actor.engine => Ok(()),
            Event::RoomChanged(_) => self.owns(),
            Event::StepStarted(_) | Event::HypothesisRaised(_) | Event::UsageReported(_) => self.works(),
            Event::ActionRequested(action) => self.acts(action),
            Event::HypothesisSettled(settlement) => {
                match settlement.verdict {
                    Finding::Confirm => self.verifies()?,
                    Finding::Refute => self.verifies().or_else(|_| self.works())?,
                }
                require(self.run.is_open_hypothesis(&settlement.hypothesis), Rule::NotOpen)
            }
            Event::ArtifactCreated(artifact) => self.works().and(self.continues(artifact)),
            Event::ApprovalRequested(request) => self.works().and(self.under_review(&request.artifact).map(drop)),
            Event::ApprovalGranted(approval) => self.settles(approval, true),
            Event::ApprovalRefused(approval) => self.settles(approval, false),
            Event::FieldChangeRequested(_) => self.works().and(Err(Rule::MirrorField)),
            Event::ConsultationRequested(request) => {
                self.works().and(require(self.run.contract.consultants.contains(&request.agent), Rule::NotAConsultant))
            }
            Event::ReplyPosted(_) => require(self.is_run_agent(), Rule::NeedsRunAgent),
            // Anyone else could claim a reset in order to write what they were given without its inputs.
            Event::ContextReset(_) => require(self.actor.engine, Rule::NeedsEngine),
            Event::RunCompleted(_) if self.is_run_agent() => Ok(()),
            Event::RunCompleted(_) => self.owns(),
            Event::RunCreated(_)
            | Event::RunHandedOver(_)
            | Event::UpstreamConfirmed(_)
            | Event::ConsultationAnswered(_)
            | Event::Withheld(_) => Err(Rule::NeedsEngine),
        }
    }

    fn verifies(&self) -> Check {
        let verifier = self.actor.id.is_person() && self.actor.id.has_role("verifier", self.situation.directory);
        require(verifier, Rule::NeedsVerifier)
    }

    fn is_run_agent(&self) -> bool {
        let audience = &self.run.audience;
        let owns = |person| audience.authority(person, self.situation.directory) == Some(Authority::Owner);
        audience.agent.as_ref() == Some(&self.actor.id) && self.actor.via.iter().all(owns)
    }

    fn steers(&self) -> Check {
        require(self.actor.id.is_person(), Rule::AgentNeverSteers)?;
        require(self.authority >= Authority::Contributor, Rule::NeedsContributor)
    }

    fn owns(&self) -> Check {
        require(self.actor.id.is_person(), Rule::AgentNeverSteers)?;
        require(self.authority == Authority::Owner, Rule::NeedsOwner)
    }

    fn works(&self) -> Check {
        let by_person = self.actor.parties().any(Party::is_person);
        let otherwise = if by_person { Rule::NeedsContributor } else { Rule::NeedsRunAgent };
        require(self.run.audience.lets_work(self.actor, self.situation.directory), otherwise)
    }

    fn amends(&self, event: &Event) -> Check {
        if let Event::ChangeProposed(proposal) = event {
            let speaker = self.run.speaker(&proposal.message);
            require(speaker.is_some_and(|speaker| speaker.id == self.actor.id), Rule::NotTheSpeaker)?;
        }
        self.steers()?;
        let Some(change) = event.amendment() else { return Ok(()) };
        require(!self.lifts_security(&change), Rule::SecurityPolicy)?;
        if change.appoints() {
            self.owns()?;
        }
        let outranks =
            |by, authority| authority < self.authority || (authority == self.authority && by == &self.actor.id);
        let mut lifted = self.run.contract.set_by.iter().filter(|setting| change.lifts(setting));
        require(lifted.all(|setting| outranks(&setting.by, setting.authority)), Rule::SetByPeerOrHigher)?;
        require(self.authority == Authority::Owner || !change.widens(&self.run.contract), Rule::WidensContract)
    }

    fn lifts_security(&self, change: &Amendment) -> bool {
        let SecurityPolicy { constraints, forbidden_actions, write_actions, .. } = self.security;
        let mut unforbidden = change.forbidden_actions.remove.iter().chain(&change.allowed_actions.add);
        change.constraints.remove.iter().any(|constraint| constraints.contains(constraint))
            || unforbidden.any(|action| listed(forbidden_actions, action))
            || change.write_actions.remove.iter().any(|action| listed(write_actions, action))
    }

    fn acts(&self, request: &Action) -> Check {
        let (contract, action) = (&self.run.contract, &request.action);
        self.works()?;
        require(!listed(&self.security.forbidden_actions, action), Rule::SecurityPolicy)?;
        if listed(&self.security.write_actions, action) || listed(&contract.write_actions, action) {
            let granted = |party: &Party| party.is_among(&contract.execute_write, self.situation.directory);
            require(self.actor.parties().all(granted), Rule::NeedsExecuteWrite)?;
        }
        if let Some(hash) = &request.artifact {
            let status = self.run.current_version(hash).map(|version| self.situation.status(version));
            require(status == Some(ArtifactStatus::Approved), Rule::ArtifactNotApproved)?;
        }
        require(!listed(&contract.forbidden_actions, action), Rule::ForbiddenAction)?;
        require(contract.allowed_actions.contains(action), Rule::UnlistedAction)?;
        let in_scope = |scope| contract.scopes.is_empty() || contract.scopes.contains(scope);
        require(request.scope.iter().all(in_scope), Rule::OutOfScope)
    }

    /// Otherwise a migration could pass a patch's gate by changing its type, or under a second name.
    fn continues(&self, artifact: &Artifact) -> Check {
        let previous = self.run.versions(&artifact.name).next_back();
        require(previous.is_none_or(|version| version.artifact.kind == artifact.kind), Rule::ArtifactMismatch)?;
        let twin = self.run.version(&artifact.hash);
        require(twin.is_none_or(|version| version.artifact.name == artifact.name), Rule::ArtifactMismatch)
    }

    fn under_review(&self, hash: &Name) -> Result<&Version, Rule> {
        self.run.current_version(hash).filter(|version| version.refusal.is_none()).ok_or(Rule::NotOpen)
    }

    fn settles(&self, approval: &Approval, grants: bool) -> Check {
        require(self.actor.id.is_person(), Rule::AgentNeverApproves)?;
        if let Some(hash) = &approval.artifact {
            let version = self.under_review(hash)?;
            require(!self.situation.roles_held(version, &self.actor.id).is_empty(), Rule::NeedsReviewRole)?;
            return require(!(grants && version.is_by(&self.actor.id)), Rule::OwnRequest);
        }
        let request = approval.decision.as_deref().and_then(|id| self.run.pending_request(id)).ok_or(Rule::NotOpen)?;
        let own = request.actor.is(&self.actor.id);
        if !grants {
            return if own { Ok(()) } else { self.owns() };
        }
        self.owns()?;
        require(!own, Rule::OwnRequest)?;
        // An approval overrides the contract only: the request must still be one that its requester may make.
        let again = judge(self.situation, &request.actor, self.subject.unwrap_or(&request.event), None);
        let counted = matches!(request.event, Event::UsageReported(_));
        require(counted || again.decision != Decision::Deny, again.rule)
    }
}

fn listed(restrictions: &[Name], action: &Name) -> bool {
    restrictions.iter().any(|restriction| restricts(restriction, action))
}

#[cfg(test)]
mod tests;
