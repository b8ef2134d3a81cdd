//! Writing facts and verdicts.

use std::sync::Arc;

use chrono::Datelike;

use super::{Fact, Origin, Status, Verdict, When};
use crate::{
    Derived, DerivedFrom, Draft, Error, InRun, Input, Node, NodeId, NodeKind, PrincipalId, PrincipalKind, Reader,
    Relation, Result, Time, View,
};

/// A fact is a sentence or a few; anything longer is a source.
const MOST_TEXT_BYTES: usize = 64 << 10;
const MOST_SUPERSEDED: usize = 1_000;
const VERIFIER: &str = "verifier";

/// A fact in the writer's own words.
#[derive(Debug, Clone, Default)]
pub struct NewFact {
    pub text: String,
    pub derived_from: DerivedFrom,
    /// The present, if `None`.
    pub occurred_at: Option<Time>,
    /// The ids of facts that it replaces, for those who see it.
    pub supersedes: Vec<String>,
}

/// Who writes, and with what standing.
#[derive(Clone, Copy)]
pub struct Writer<'a> {
    pub reader: &'a Reader,
    /// The key has the scope `ingest`.
    pub is_connector: bool,
    pub run: Option<&'a InRun>,
    /// The words that hedge some part of a text.
    pub qualifier: fn(&str) -> Option<String>,
}

/// What the things that a write cites are worth together.
#[derive(Default)]
pub(crate) struct Support {
    is_firm: bool,
    /// The first guess among them, with its qualifier.
    guess: Option<Option<Box<str>>>,
    /// A verdict without which one of them would be a guess. The write must cite it, or it would give it away.
    confirmation: Option<NodeId>,
}

impl Writer<'_> {
    pub(crate) fn is_agent(&self, view: &View<'_>) -> bool {
        view.directory().get(self.reader.actor()).kind == PrincipalKind::Agent
    }

    pub(crate) fn support(&self, view: &View<'_>, inputs: &[Input]) -> Support {
        let mut support = Support::default();
        let cited = inputs.iter().filter(|input| input.relation.is_citation());
        // A source is cited through its passages.
        for node in cited.filter_map(|input| view.reach(input.node)).filter(|node| node.kind() != NodeKind::Source) {
            match self.guess(node) {
                None => return Support { is_firm: true, ..Support::default() },
                Some(qualifier) => {
                    let verdict = node.verdicts(When::default()).next();
                    let confirmation = verdict.filter(|verdict| verdict.verdict().is_some_and(|v| v.confirms));
                    support.confirmation = support.confirmation.or(confirmation.map(Node::id));
                    support.guess.get_or_insert(qualifier);
                }
            }
        }
        Support { is_firm: support.confirmation.is_some(), ..support }
    }

    /// `Some` if the node is a guess, with its qualifier if it has one.
    fn guess(&self, node: Node<'_>) -> Option<Option<Box<str>>> {
        if let Some(fact) = node.fact() {
            return (fact.status == Status::Speculative).then(|| fact.qualifier.clone());
        }
        let is_agents = |by: PrincipalId| node.view().directory().get(by).kind == PrincipalKind::Agent;
        let source = node.source().filter(|source| !source.authoritative);
        // Otherwise an agent could firm up its own words by posting them first.
        let is_unbacked = node.note().is_some() || source.is_some_and(|source| source.author.is_some_and(is_agents));
        let text = node.text();
        let hedged = (self.qualifier)(&text);
        hedged.map(|qualifier| Some(qualifier.into())).or(is_unbacked.then_some(None))
    }
}

impl Support {
    /// The status and qualifier of unhedged words with this support.
    pub fn grade(self, by_agent: bool) -> (Status, Option<Box<str>>) {
        match self.guess {
            _ if self.is_firm => (Status::Stated, None),
            None if !by_agent => (Status::Stated, None),
            guess => (Status::Speculative, guess.flatten()),
        }
    }
}

pub(crate) fn check_time(field: &str, time: Option<Time>) -> Result<()> {
    match time {
        Some(time) if !(1..=9999).contains(&time.year()) => {
            Err(Error::Invalid(format!("{field}: the year must be between 1 and 9999")))
        }
        _ => Ok(()),
    }
}

impl Draft<'_> {
    pub fn write_fact(&mut self, new: &NewFact, writer: &Writer<'_>) -> Result<NodeId> {
        let text = new.text.trim();
        if text.is_empty() {
            return Err(Error::Invalid("text: a fact needs words".into()));
        }
        Error::check_limit("text", text.len(), MOST_TEXT_BYTES, "bytes")?;
        Error::check_limit("supersedes", new.supersedes.len(), MOST_SUPERSEDED, "entries")?;
        check_time("occurred_at", new.occurred_at)?;
        if !writer.is_connector && new.occurred_at.is_some_and(|time| time > self.now() + super::CLOCK_SKEW) {
            return Err(Error::Invalid(
                "occurred_at: only a key with the scope `ingest` writes into the future".into(),
            ));
        }
        let mut inputs = self.inputs(&new.derived_from, Some(writer.reader))?;
        let was_given = match writer.run {
            Some(run) => self.context(&run.id)?.is_some(),
            None => false,
        };
        if inputs.is_empty() && !was_given {
            return Err(Error::Invalid("derived_from: a fact needs at least one source, memory or manifest".into()));
        }
        let view = self.view(writer.reader);
        let supersedes = new.supersedes.iter().map(|id| superseded(&view, id)).collect::<Result<_>>()?;
        let support = writer.support(&view, &inputs);
        inputs.extend(support.confirmation.map(|verdict| Relation::Cites.of(verdict)));
        let (status, qualifier) = match (writer.qualifier)(text) {
            Some(qualifier) => (Status::Speculative, Some(qualifier.into())),
            None => support.grade(writer.is_agent(&view)),
        };
        drop(view);
        if let Some(run) = writer.run {
            inputs.extend(self.inherit(run)?);
        }
        let occurred_at = new.occurred_at.unwrap_or(self.now().fixed_offset());
        let origin = Origin::Written { supersedes, by_connector: writer.is_connector };
        let fact = Fact { qualifier, origin, ..Fact::written(text, status, writer.reader.actor(), occurred_at) };
        self.add(Derived::Fact(Arc::new(fact)), inputs)
    }

    /// Confirms or refutes a fact that `reader` sees, for all who also see `evidence`. The asker must be a user with
    /// the role `verifier`, and no agent may take part.
    pub fn write_verdict(
        &mut self,
        fact: NodeId,
        confirms: bool,
        reader: &Reader,
        evidence: Vec<Input>,
    ) -> Result<NodeId> {
        let by = reader.actor();
        if self.directory.get(by).kind != PrincipalKind::User {
            return Err(Error::Forbidden("a verdict is never given by or through an agent".into()));
        }
        if !self.directory.has_role(by, VERIFIER) {
            return Err(Error::Forbidden(format!("a verdict needs the role `{VERIFIER}`")));
        }
        let inputs = [vec![Relation::Cites.of(fact)], evidence].concat();
        self.add(Derived::Verdict(Arc::new(Verdict { confirms, by })), inputs)
    }
}

fn superseded(view: &View<'_>, id: &str) -> Result<NodeId> {
    let node = view.find(id).filter(|node| node.kind().is_memory());
    let node = node.ok_or_else(|| Error::not_found("memory", id).at("supersedes"))?;
    let advice = match node.fact().map(|fact| &fact.origin) {
        Some(Origin::Written { .. } | Origin::Extracted { .. }) => return Ok(node.id()),
        Some(Origin::Field(_)) => "is a field's value; write the field instead",
        Some(Origin::Merge(_)) => "is a merge; undo it instead",
        None => "is not a fact; recall with `kinds: [\"fact\"]` finds the facts in a passage",
    };
    Err(Error::Invalid(format!("supersedes: `{id}` {advice}")))
}
