//! Where a fact stands for one reader at one time: verdicts, its slot, and what supersedes it.

use chrono::{DateTime, Utc};
use easy_ext::ext;
use stemma_graph::fact::Origin;
use stemma_graph::{EntityId, Node, NodeId, Status};

use crate::AsOfView;
use crate::as_of_view::{Outcome, Outcomes};
use crate::facts::slot::{Claim, Held, Reach, Settlement, Strength};
use crate::index::NodeIndexed;
use crate::prelude::*;

/// Enough to act on, and it keeps a slot with thousands of values in dispute linear.
const MOST_RIVALS: usize = 20;

/// The two times from which a question looks at facts. `None` is the present.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct When {
    pub as_of: Option<DateTime<Utc>>,
    pub known_at: Option<DateTime<Utc>>,
}

/// Where a fact stands for one reader.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Standing {
    pub status: Status,
    pub archived: bool,
}

#[ext(NodeStanding)]
pub impl<'v> Node<'v> {
    /// `None` unless this is a fact.
    fn standing(self, when: When) -> Option<Standing> {
        self.view().at(when).outcome(self).map(|outcome| outcome.standing)
    }

    /// The facts with which this one is in dispute.
    fn rivals(self, when: When) -> Vec<Node<'v>> {
        let rivals = self.view().at(when).outcome(self).map(|outcome| outcome.rivals).unwrap_or_default();
        rivals.into_iter().filter_map(|rival| self.view().node(rival)).collect()
    }

    /// The fact that archived this one.
    fn successor(self, when: When) -> Option<Node<'v>> {
        self.view().node(self.view().at(when).outcome(self)?.successor?)
    }

    /// The verdicts on this fact, newest first. The newest decides.
    fn verdicts(self, when: When) -> impl Iterator<Item = Node<'v>> {
        self.view().at(when).verdicts(self.id())
    }

    /// Whether the store knew this node at `known_at`, and it had happened by `as_of`.
    fn holds_at(self, when: When) -> bool {
        when.as_of.is_none_or(|as_of| self.occurred_at() <= as_of) && self.id() < self.view().at(when).horizon
    }
}

impl<'v> AsOfView<'v> {
    fn verdicts(self, fact: NodeId) -> impl Iterator<Item = Node<'v>> {
        self.index().verdicts.get(fact).filter_map(move |verdict| self.known(verdict))
    }

    /// What a fact counts for before it meets any other; `None` if it is refuted.
    pub(crate) fn strength(self, node: Node<'v>) -> Option<Strength> {
        if let Some(verdict) = self.verdicts(node.id()).find_map(Node::indexed_verdict) {
            return verdict.confirms.then_some(Strength::Verified);
        }
        let fact = node.indexed_fact()?;
        let vouched = fact.field_value().filter(|value| value.by_connector);
        let is_authoritative = |source| self.view.node(source).and_then(Node::source).is_some_and(|s| s.authoritative);
        Some(match fact.status {
            Status::Speculative => Strength::Guess,
            Status::Verified => Strength::Verified,
            _ if vouched.is_some_and(|value| is_authoritative(value.source)) => Strength::Verified,
            _ => Strength::Stated,
        })
    }

    pub(crate) fn outcome(self, node: Node<'v>) -> Option<Outcome> {
        let fact = node.indexed_fact()?;
        let mut outcome = self.unchallenged(node);
        let Some(strength) = self.strength(node).filter(|_| !outcome.standing.archived) else { return Some(outcome) };
        // Whatever would have superseded this fact but could not, and whatever it would have superseded.
        let challengers = self.successors(node).filter(|other| self.strength(*other) == Some(strength));
        let challenged = fact.supersedes().iter().filter_map(|&target| self.known(target));
        let open = challengers.chain(challenged).filter(|other| !self.unchallenged(*other).standing.archived);
        if strength > Strength::Guess && node.occurred_at() <= self.as_of {
            outcome.dispute(open.map(Node::id).take(MOST_RIVALS));
        }
        Some(outcome)
    }

    /// The outcome short of disputes that writers have raised with `supersedes`.
    fn unchallenged(self, node: Node<'v>) -> Outcome {
        let Some(strength) = self.strength(node) else { return Outcome::plain(Status::Refuted, true) };
        let speaker = node.indexed_fact().and_then(|fact| fact.speaker);
        let archives = |successor: &Node<'v>| {
            let may_reach = successor.indexed_fact().is_some_and(|fact| {
                fact.speaker == speaker || matches!(fact.origin, Origin::Written { by_connector: true, .. })
            });
            let own = self.strength(*successor).filter(|own| *own > Strength::Guess);
            own.is_some_and(|own| own > strength || (own == strength && may_reach))
        };
        if let Some(successor) = self.successors(node).find(archives) {
            return Outcome { successor: Some(successor.id()), ..Outcome::plain(strength.into(), true) };
        }
        self.in_slot(node).unwrap_or_else(|| Outcome::plain(strength.into(), false))
    }

    /// The written facts that name this one in `supersedes`.
    pub(crate) fn successors(self, node: Node<'v>) -> impl Iterator<Item = Node<'v>> {
        let known = self.index().successors.get(node.id()).filter_map(move |successor| self.known(successor));
        known.filter(move |successor| successor.occurred_at() <= self.as_of)
    }

    fn in_slot(self, node: Node<'v>) -> Option<Outcome> {
        match &node.indexed_fact()?.origin {
            Origin::Field(value) => self.remembered(node.id(), || {
                let field = self.view.entity_type(value.entity.type_name())?.fields.get(&*value.field)?;
                let claims = self.claims(&self.members_for(&value.entity, &value.field), &value.field);
                Some(outcomes(&claims, field.many))
            }),
            Origin::Extracted { slot: Some(slot), .. } => self.remembered(node.id(), || self.talk_outcomes(slot)),
            Origin::Merge(merge) => {
                let latest = self.latest_merge(&merge.entity).filter(|_| node.occurred_at() <= self.as_of)?;
                let successor = Some(latest.id()).filter(|latest| *latest != node.id());
                Some(Outcome { successor, ..Outcome::plain(self.strength(node)?.into(), successor.is_some()) })
            }
            Origin::Extracted { slot: None, .. } | Origin::Written { .. } => None,
        }
    }

    /// The claims that a reader has on one field of some entities, in the order in which they are settled.
    pub(crate) fn claims(self, entities: &[EntityId], field: &str) -> Vec<Claim<'v>> {
        let mut nodes: Vec<NodeId> = entities.iter().flat_map(|id| self.index().facts(id, field)).copied().collect();
        nodes.sort_unstable();
        self.claims_among(&nodes)
    }

    /// As [`Self::claims`], from a field's facts in the order of writing.
    pub(crate) fn claims_among(self, nodes: &[NodeId]) -> Vec<Claim<'v>> {
        let mut claims: Vec<Claim<'v>> = Vec::with_capacity(nodes.len());
        for node in nodes.iter().filter_map(|node| self.known(*node)) {
            let Some((fact, value)) = node.indexed_fact().and_then(|fact| Some((fact, fact.field_value()?))) else {
                continue;
            };
            let Some(strength) = self.strength(node) else { continue };
            let mut time = node.occurred_at().to_utc();
            // A checked update must not be lost just because its source is older than the value that it replaces.
            let replaced = value.replaces.and_then(|old| claims.binary_search_by_key(&old, |claim| claim.node).ok());
            if let Some(replaced) = replaced.filter(|_| fact.occurred_at.is_none()) {
                time = time.max(claims[replaced].time);
            }
            let reach = match (value.replaces, value.by_connector) {
                (Some(_), _) => Reach::Checked,
                (None, true) => Reach::Anyone,
                (None, false) => Reach::Own,
            };
            let (source, operation, values) = (value.source, value.operation, &value.values[..]);
            claims.push(Claim {
                node: node.id(),
                source,
                time,
                strength,
                speaker: fact.speaker,
                reach,
                operation,
                values,
            });
        }
        claims.retain(|claim| claim.time <= self.as_of);
        claims.sort_by_key(|claim| claim.time);
        claims
    }
}

/// The outcome of each of a slot's claims.
pub(crate) fn outcomes(claims: &[Claim<'_>], many: bool) -> Outcomes {
    let settlement = Settlement::of(claims);
    let mut outcomes: Outcomes = claims.iter().map(|c| (c.node, Outcome::plain(c.strength.into(), true))).collect();
    for (node, successor) in &settlement.archived {
        outcomes.entry(*node).and_modify(|outcome| outcome.successor = Some(*successor));
    }
    let chief = |held: &Held<'_>| held.chief().map(|claim| claim.node);
    for held in settlement.held() {
        let rivals: Vec<NodeId> =
            settlement.rivals(held).take(if many { 0 } else { MOST_RIVALS }).filter_map(chief).collect();
        for witness in &held.witnesses {
            let mut outcome = Outcome::plain(witness.strength.into(), false);
            outcome.dispute(rivals.iter().copied());
            outcomes.insert(witness.node, outcome);
        }
    }
    // A clearing holds no value, so it is current for as long as it is the last word.
    if let Some(last) = claims.last().filter(|last| last.asserted().is_empty()) {
        let mut outcome = Outcome::plain(last.strength.into(), false);
        outcome
            .dispute(settlement.held().filter(|held| last.contradicts(held.value)).take(MOST_RIVALS).filter_map(chief));
        outcomes.insert(last.node, outcome);
    }
    outcomes
}

impl Outcome {
    pub(crate) fn plain(status: Status, archived: bool) -> Self {
        Self { standing: Standing { status, archived }, rivals: Vec::new(), successor: None }
    }

    /// A guess stays a guess, whatever contradicts it.
    pub(crate) fn dispute(&mut self, rivals: impl Iterator<Item = NodeId>) {
        if self.standing.status != Status::Speculative {
            self.rivals.extend(rivals);
        }
        if !self.rivals.is_empty() {
            self.standing.status = Status::Disputed;
        }
    }
}
