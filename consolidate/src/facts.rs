//! The facts of a passage: which it has, which it should have, and at what status.

use std::sync::Arc;

use stemma_graph::fact::{Fact, Origin};
use stemma_graph::{Derived, Draft, Node, NodeId, NodeKind, PrincipalKind, Relation, Result, Source, Status, System};

use crate::extract::{Claim, Utterance, extract};
use crate::stance::assertions;

/// The search for something firm under a derived source gives up after this many nodes, so a long chain stays linear.
const MOST_GROUNDS: usize = 1_000;

/// A passage's live extracted facts, newest first.
pub(crate) fn extracted(passage: Node<'_>) -> impl Iterator<Item = (Node<'_>, &Fact)> {
    let facts = passage.dependents().filter_map(|(node, _)| Some((node, node.fact()?)));
    facts.filter(|(node, fact)| fact.is_extracted() && node.is_live())
}

pub(crate) fn utterance<'v>(passage: Node<'v>, source: &Source, text: &'v str) -> Utterance<'v> {
    let speaker = source.author.map(|author| passage.view().directory().get(author).display_name());
    // Whoever uses a store alone is `user:me`, and "I paid" must not become "me paid".
    Utterance { text, speaker: speaker.filter(|&name| name != "me"), at: source.occurred_at }
}

/// A change to one passage's facts.
pub(crate) struct Revision {
    passage: NodeId,
    source: NodeId,
    /// What the plan was made from: the source's version, and the passage's facts.
    version: u32,
    before: Vec<NodeId>,
    pub retired: Vec<NodeId>,
    pub added: Vec<Arc<Fact>>,
}

impl Revision {
    /// No change yet.
    pub fn of(passage: Node<'_>) -> Option<Self> {
        let source = passage.source_node().filter(|_| passage.is_live())?;
        let before = extracted(passage).map(|(node, _)| node.id()).collect();
        let version = source.source()?.version;
        Some(Self { passage: passage.id(), source: source.id(), version, before, retired: vec![], added: vec![] })
    }

    /// What the built-in extractor has to add to a passage. Facts that are there stay, with the verdicts on them,
    /// unless the grounds of their source have changed.
    pub fn built_in(passage: Node<'_>) -> Option<Self> {
        let (mut revision, source) = (Self::of(passage)?, passage.source_node()?);
        let derived = citations(source).next().is_some();
        if source.is_quotation() || !(revision.before.is_empty() || derived) {
            return None;
        }
        let (grounds, text) = (Grounds::of(source), passage.text());
        let overrated = |(_, fact): (Node, &Fact)| fact.status != Status::Speculative;
        let underrated = |(_, fact): (Node, &Fact)| fact.status == Status::Speculative;
        let claims = extract(utterance(passage, source.source()?, &text));
        let stands = match grounds {
            Grounds::Guessed(_) => !extracted(passage).any(overrated),
            Grounds::Firm => {
                !extracted(passage).all(underrated) || claims.iter().all(|claim| claim.qualifier.is_some())
            }
        };
        if claims.is_empty() || (stands && !revision.before.is_empty()) {
            return None;
        }
        revision.retired.clone_from(&revision.before);
        let source = source.source()?;
        revision.added = claims.into_iter().map(|claim| fact(claim, (source, &text), &grounds, None)).collect();
        Some(revision)
    }

    /// Writes it, unless the passage has changed since it was planned: the job will then come to it again.
    pub fn commit(&self, draft: &mut Draft<'_>, system: &System) -> Result<bool> {
        let now = draft.unfiltered(system).node(self.passage).and_then(Self::of);
        if now.is_none_or(|now| now.version != self.version || now.before != self.before) {
            return Ok(false);
        }
        self.retired.iter().try_for_each(|&node| draft.retire(node))?;
        for fact in &self.added {
            let inputs = vec![Relation::Cites.of(self.passage), Relation::Describes.of(self.source)];
            draft.add(Derived::Fact(fact.clone()), inputs)?;
        }
        Ok(true)
    }
}

/// `model` names the model that made the claim, which can never verify it.
pub(crate) fn fact(
    claim: Claim,
    (source, passage): (&Source, &str),
    grounds: &Grounds,
    model: Option<&str>,
) -> Arc<Fact> {
    let (status, qualifier) = match (claim.qualifier, grounds) {
        (Some(own), _) => (Status::Speculative, Some(own.into())),
        (None, Grounds::Guessed(inherited)) => (Status::Speculative, inherited.clone()),
        (None, Grounds::Firm) if source.authoritative && model.is_none() => (Status::Verified, None),
        (None, Grounds::Firm) => (Status::Stated, None),
    };
    Arc::new(Fact {
        text: if claim.text == claim.quote.of(passage) { Box::default() } else { claim.text.into() },
        status,
        speaker: source.author,
        qualifier,
        occurred_at: Some(claim.occurred_at).filter(|&at| at != source.occurred_at),
        quote: Some(claim.quote),
        origin: Origin::Extracted { slot: claim.slot.map(Box::new), by: model.map(Into::into) },
    })
}

/// What a source's plain words rest on.
pub(crate) enum Grounds {
    Firm,
    /// Only guesses, the first of which had this qualifier, or an agent's own words.
    Guessed(Option<Box<str>>),
}

impl Grounds {
    /// Firm if some chain of plain words leads up from the source to a person or a stated fact.
    pub fn of(source: Node<'_>) -> Self {
        let by_agent = |node: Node| {
            let author = node.source().filter(|source| !source.authoritative).and_then(|source| source.author);
            author.is_some_and(|author| node.view().directory().get(author).kind == PrincipalKind::Agent)
        };
        let (mut open, mut seen, mut qualifier) = (vec![source], foldhash::HashSet::default(), None);
        while let Some(node) = open.pop() {
            if !seen.insert(node.id()) {
                continue;
            }
            if let Some(fact) = node.fact() {
                if fact.status != Status::Speculative {
                    return Self::Firm;
                }
                qualifier = qualifier.or_else(|| fact.qualifier.clone());
            } else if let Some(hedge) = (node.kind() == NodeKind::Passage).then(|| only_guesses(&node.text())).flatten()
            {
                qualifier = qualifier.or(Some(hedge));
            } else if node.kind() == NodeKind::Source && citations(node).next().is_none() && !by_agent(node) {
                return Self::Firm;
            } else if seen.len() > MOST_GROUNDS {
                return if by_agent(source) { Self::Guessed(qualifier) } else { Self::Firm };
            } else {
                // A cited source is reached through its passages, whose words decide.
                let direct = |input: &Node| node.kind() == NodeKind::Passage || input.passages().next().is_none();
                open.extend(citations(node).filter(direct));
            }
        }
        Self::Guessed(qualifier)
    }
}

fn citations(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    node.inputs().filter(|(_, relation)| relation.is_citation()).map(|(input, _)| input)
}

/// The first qualifier of a text that claims something, and hedges all that it claims.
fn only_guesses(text: &str) -> Option<Box<str>> {
    let qualifiers: Option<Vec<&str>> = assertions(text).iter().map(|said| said.qualifier).collect();
    qualifiers?.first().map(|&first| first.into())
}
