//! Writing facts and verdicts.

use std::sync::Arc;

use easy_ext::ext;
use stemma_graph::fact::{Fact, Origin, Verdict};
use stemma_graph::{
    CLOCK_SKEW, Derived, DerivedFrom, Draft, Error, InRun, Input, Node, NodeId, NodeKind, PrincipalKind, Reader,
    Relation, Result, Status, Time, View, check_time,
};
use stemma_text::fold_name;
use unicode_segmentation::UnicodeSegmentation;

use crate::When;
use crate::index::NodeIndexed;
use crate::prelude::*;

/// A fact is a sentence or a few; anything longer is a source.
const MOST_TEXT_BYTES: usize = 64 << 10;
const MOST_SUPERSEDED: usize = 1_000;
/// Fewer words in common than this are chance.
const LEAST_SHARED_WORDS: usize = 2;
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

    /// Looks through sources to what they cite in turn, or a guess could be firmed up by posting it in plain words.
    pub(crate) fn support(&self, view: &View<'_>, inputs: &[Input], claim: &str) -> Support {
        let cited = inputs.iter().rev().filter(|input| input.relation.is_citation());
        let mut open: Vec<Node> = cited.filter_map(|input| view.reach(input.node)).collect();
        let (mut support, mut followed) = (Support::default(), foldhash::HashSet::default());
        while let Some(node) = open.pop() {
            match self.worth(node, claim) {
                Worth::Firm => return Support { is_firm: true, ..Support::default() },
                Worth::Guess(qualifier) => {
                    let verdict = node.verdicts(When::default()).next();
                    let confirmation = verdict.filter(|verdict| verdict.verdict().is_some_and(|it| it.confirms));
                    support.confirmation = support.confirmation.or(confirmation.map(Node::id));
                    support.guess.get_or_insert(qualifier);
                }
                Worth::ThatOf(source) if followed.insert(source.id()) => open.extend(citations(source)),
                Worth::ThatOf(_) | Worth::Nothing => {}
            }
        }
        Support { is_firm: support.confirmation.is_some(), ..support }
    }

    /// The qualifier of `text`, unless `claim` restates one of its plain sentences more than any hedged one.
    fn hedge(&self, text: &str, claim: &str) -> Option<String> {
        let (qualifier, claim) = ((self.qualifier)(text)?, fold_name(claim));
        let words: foldhash::HashSet<&str> = claim.split(' ').collect();
        let closeness = |sentence: &str| {
            let shared = fold_name(sentence).split(' ').filter(|word| words.contains(word)).count();
            (shared, (self.qualifier)(sentence).is_some())
        };
        let closest = text.unicode_sentences().map(closeness).max();
        closest.is_none_or(|(shared, is_hedged)| is_hedged || shared < LEAST_SHARED_WORDS).then_some(qualifier)
    }

    fn worth<'v>(&self, node: Node<'v>, claim: &str) -> Worth<'v> {
        match (node.indexed_fact(), node.kind()) {
            (Some(fact), _) if fact.status == Status::Speculative => return Worth::Guess(fact.qualifier.clone()),
            (Some(_), _) => return Worth::Firm,
            (None, NodeKind::Source | NodeKind::Verdict) => return Worth::Nothing,
            (None, _) => {}
        }
        if let Some(qualifier) = self.hedge(&node.text(), claim) {
            return Worth::Guess(Some(qualifier.into()));
        }
        let is_agent = |author| node.view().directory().get(author).kind == PrincipalKind::Agent;
        match node.source_node().zip(node.source()) {
            Some((_, source)) if source.authoritative => Worth::Firm,
            Some((source, _)) if citations(source).next().is_some() => Worth::ThatOf(source),
            Some((_, source)) if source.author.is_some_and(is_agent) => Worth::Guess(None),
            None if node.note().is_some() => Worth::Guess(None),
            _ => Worth::Firm,
        }
    }
}

/// What one cited thing adds to a write.
enum Worth<'v> {
    Firm,
    /// With its qualifier, if it has one.
    Guess(Option<Box<str>>),
    /// As much as what this source cites.
    ThatOf(Node<'v>),
    /// A source counts through its passages.
    Nothing,
}

fn citations(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    node.inputs().filter(|(_, relation)| relation.is_citation()).map(|(input, _)| input)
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

#[ext(DraftFacts)]
pub impl Draft<'_> {
    fn write_fact(&mut self, new: &NewFact, writer: &Writer<'_>) -> Result<NodeId> {
        let text = new.text.trim();
        if text.is_empty() {
            return Err(Error::Invalid("text: a fact needs words".into()));
        }
        Error::check_limit("text", text.len(), MOST_TEXT_BYTES, "bytes")?;
        Error::check_limit("supersedes", new.supersedes.len(), MOST_SUPERSEDED, "entries")?;
        check_time("occurred_at", new.occurred_at)?;
        if !writer.is_connector && new.occurred_at.is_some_and(|time| time > self.now() + CLOCK_SKEW) {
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
        let support = writer.support(&view, &inputs, text);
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
    fn write_verdict(&mut self, fact: NodeId, confirms: bool, reader: &Reader, evidence: Vec<Input>) -> Result<NodeId> {
        let by = reader.actor();
        if self.directory().get(by).kind != PrincipalKind::User {
            return Err(Error::Forbidden("a verdict is never given by or through an agent".into()));
        }
        if !self.directory().has_role(by, VERIFIER) {
            return Err(Error::Forbidden(format!("a verdict needs the role `{VERIFIER}`")));
        }
        let inputs = [vec![Relation::Cites.of(fact)], evidence].concat();
        self.add(Derived::Verdict(Arc::new(Verdict { confirms, by })), inputs)
    }
}

fn superseded(view: &View<'_>, id: &str) -> Result<NodeId> {
    let node = view.find(id).filter(|node| node.kind().is_memory());
    let node = node.ok_or_else(|| Error::not_found("memory", id).at("supersedes"))?;
    let advice = match node.indexed_fact().map(|fact| &fact.origin) {
        Some(Origin::Written { .. } | Origin::Extracted { .. }) => return Ok(node.id()),
        Some(Origin::Field(_)) => "is a field's value; write the field instead",
        Some(Origin::Merge(_)) => "is a merge; undo it instead",
        None => "is not a fact; recall with `kinds: [\"fact\"]` finds the facts in a passage",
    };
    Err(Error::Invalid(format!("supersedes: `{id}` {advice}")))
}
