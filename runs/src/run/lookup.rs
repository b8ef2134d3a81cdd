//! Questions about a run's state. None of them filters for a reader.

use std::sync::Arc;

use super::{Entry, Place, Run};
use crate::{Actor, Approval, Contract, Decision, Event, Name, Version};

impl Run {
    /// Every event, oldest first.
    pub fn entries(&self) -> impl DoubleEndedIterator<Item = &Arc<Entry>> + ExactSizeIterator {
        self.entries.iter()
    }

    pub(crate) fn place(&self, id: &str) -> Option<Place> {
        self.places.get(id).map(|(place, _)| *place)
    }

    pub fn entry(&self, id: &str) -> Option<&Arc<Entry>> {
        self.entries.get(self.place(id)?)
    }

    /// The contract's version just after an event.
    pub fn version_after(&self, id: &str) -> Option<u32> {
        self.places.get(id).map(|(_, version)| *version)
    }

    /// The run as it stood after its leading events for which `keep` holds; `None` if there is none.
    pub fn rewound(&self, keep: impl Fn(Place, &Entry) -> bool) -> Option<Self> {
        if self.entries.last().is_some_and(|last| keep(self.entries.len() - 1, last)) {
            return Some(self.clone());
        }
        let kept = self.entries.iter().enumerate().take_while(|(place, entry)| keep(*place, entry));
        let mut entries = kept.map(|(_, entry)| entry.clone());
        let mut run = Self::open(self.id.clone(), entries.next()?)?;
        entries.for_each(|entry| run.apply(entry));
        Some(run)
    }

    /// The run as it stood just after an event.
    pub fn at(&self, id: &str) -> Option<Self> {
        let last = self.place(id)?;
        self.rewound(|place, _| place <= last)
    }

    /// Who said the message of a `CONTEXT_ADDED` event that was not denied.
    pub fn speaker(&self, message: &str) -> Option<&Actor> {
        let entry = self.entry(message)?;
        (matches!(entry.event, Event::ContextAdded(_)) && entry.ruling.decision != Decision::Deny)
            .then_some(&entry.actor)
    }

    /// Whose authority an event is judged with: its reporter's, but the speaker's for a change that an engine proposes.
    pub fn actor_of(&self, reporter: Actor, event: &Event) -> Actor {
        match event {
            Event::ChangeProposed(proposal) if reporter.engine => self.speaker(&proposal.message).cloned(),
            _ => None,
        }
        .unwrap_or(reporter)
    }

    /// The name by which `event` refers to an earlier one, and that event if there is one.
    pub fn subject<'e>(&self, event: &'e Event) -> Option<(&'e str, Option<&Arc<Entry>>)> {
        let by_id = |id: &'e String| (id.as_str(), self.entry(id));
        let by_hash = |hash: &'e Name| (hash.as_str(), self.version(hash).map(|version| &version.created));
        match event {
            Event::ApprovalGranted(Approval { decision, artifact, .. })
            | Event::ApprovalRefused(Approval { decision, artifact, .. }) => {
                decision.as_ref().map(by_id).or(artifact.as_ref().map(by_hash))
            }
            Event::ApprovalRequested(request) => Some(by_hash(&request.artifact)),
            Event::ActionRequested(action) => action.artifact.as_ref().map(by_hash),
            Event::HypothesisSettled(settlement) => Some(by_id(&settlement.hypothesis)),
            Event::ChangeProposed(proposal) => Some(by_id(&proposal.message)),
            _ => None,
        }
    }

    /// Whether an event is safe to keep whole: an action with no arguments, in names that a person chose.
    pub fn is_wordless(&self, actor: &Actor, event: &Event) -> bool {
        let Event::ActionRequested(request) = event else { return false };
        let Contract { allowed_actions, forbidden_actions, write_actions, scopes, .. } = &*self.contract;
        let known = [allowed_actions, forbidden_actions, write_actions].iter().any(|l| l.contains(&request.action))
            && request.scope.iter().all(|scope| scopes.contains(scope));
        request.arguments.is_null() && (known || actor.id.is_person())
    }

    /// How many events are held for an owner.
    pub fn held_count(&self) -> usize {
        self.pending.len()
    }

    pub fn pending_request(&self, id: &str) -> Option<&Arc<Entry>> {
        self.entries.get(self.place(id).filter(|place| self.pending.contains(place))?)
    }

    /// Whether an event was allowed, outright or by an approval.
    pub fn took_effect(&self, entry: &Entry) -> bool {
        let settled = self.place(&entry.id).and_then(|place| self.entries.get(*self.decided.get(&place)?));
        entry.ruling.decision == Decision::Allow
            || settled.is_some_and(|approval| matches!(approval.event, Event::ApprovalGranted(_)))
    }

    /// The answer to a consultation, or the upstream receipt of a field change.
    pub fn answer_to(&self, id: &str) -> Option<&Arc<Entry>> {
        self.entries.get(*self.answers.get(&self.place(id)?)?)
    }

    pub(crate) fn is_open_hypothesis(&self, id: &str) -> bool {
        self.place(id).is_some_and(|place| self.open_hypotheses.contains(&place))
    }

    /// The newest version that has this hash.
    pub(crate) fn version(&self, hash: &Name) -> Option<&Version> {
        self.artifacts.get(self.by_hash.get(hash)?)
    }

    pub(crate) fn artifact_count(&self) -> usize {
        self.by_name.len()
    }

    /// The versions of an artifact, oldest first.
    pub(crate) fn versions(&self, name: &Name) -> impl DoubleEndedIterator<Item = &Version> + use<'_> {
        self.by_name.get(name).into_iter().flatten().filter_map(|place| self.artifacts.get(place))
    }

    /// The version with this hash, unless a newer one has replaced it.
    pub(crate) fn current_version(&self, hash: &Name) -> Option<&Version> {
        self.versions(&self.version(hash)?.artifact.name).next_back().filter(|version| version.artifact.hash == *hash)
    }
}
