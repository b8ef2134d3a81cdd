//! Why an agent said something: from its words to what it had been given, and on to the sources as they stood then.

use std::collections::BTreeSet;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use stemma_graph::ledger::ReceiptScan;
use stemma_graph::receipt::{Receipt, ReceiptKind};
use stemma_graph::{Error, Node, NodeId, NodeKind, PrincipalKind, Result, Status, Time};
use stemma_knowledge::When;
use stemma_knowledge::prelude::*;
use stemma_text::fold_name;
use utoipa::{IntoParams, ToSchema};

use super::receipts::party;
use super::{Audit, ReceiptInfo, ShownItem};

const MOST_STATEMENTS: usize = 10;
const MOST_READS: usize = 20;
const MOST_GROUNDS: usize = 50;

/// Names `said`, `id` or both.
#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct WhyQuery {
    /// Words of the statement, such as `14 days`.
    pub said: Option<String>,
    /// The source id of a reply, or the id of a memory.
    pub id: Option<String>,
    pub agent: Option<String>,
    /// Someone in whose presence it was said.
    pub person: Option<String>,
    pub run: Option<String>,
    pub from: Option<DateTime<Utc>>,
    pub to: Option<DateTime<Utc>>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Explanations {
    /// The latest ten, newest first.
    pub statements: Vec<Explanation>,
    pub total: usize,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = StatementExplanation)]
pub struct Explanation {
    pub id: String,
    pub text: String,
    pub by: Option<String>,
    #[schema(value_type = String, format = DateTime)]
    pub occurred_at: Time,
    pub run: Option<String>,
    /// Those to whom it was posted.
    pub told: Vec<String>,
    /// What it cites itself.
    pub cites: Vec<Ground>,
    /// What its writer had been given: those that hold the words first, then the latest; 20 at most.
    pub given: Vec<GivenRead>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct GivenRead {
    /// None once its retention period has run out.
    pub receipt: Option<ReceiptInfo>,
    /// Those that hold the words first; 50 at most.
    pub grounds: Vec<Ground>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Ground {
    #[serde(flatten)]
    pub item: ShownItem,
    /// As the manifest served it; for another read, as all sources had it then.
    pub status: Option<Status>,
    /// Whether it holds every word of `said`.
    pub matches: bool,
    pub quotes: Vec<Quote>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = VersionedQuote)]
pub struct Quote {
    pub source: String,
    pub quote: String,
    /// The source's version at the time.
    pub version: u32,
    pub present_version: u32,
}

/// The folded words of `said`.
struct Phrase(String);

impl Phrase {
    fn is_in(&self, text: &str) -> bool {
        self.0.is_empty() || format!(" {} ", fold_name(text)).contains(&format!(" {} ", self.0))
    }

    /// In any order, since a field reads "lead days: 14".
    fn is_among(&self, text: &str) -> bool {
        let folded = fold_name(text);
        !self.0.is_empty() && self.0.split(' ').all(|word| folded.split(' ').any(|other| other == word))
    }
}

impl<'a> Audit<'a> {
    /// The agents' statements that `query` names, each with what it rests on.
    pub fn why(&self, query: &WhyQuery) -> Result<Explanations> {
        let phrase = Phrase(fold_name(query.said.as_deref().unwrap_or_default()));
        let mut found = self.view.weigh(|| self.statements(query, &phrase))?;
        found.sort_by_key(|node| std::cmp::Reverse((node.occurred_at(), node.id())));
        let explained = found.iter().take(MOST_STATEMENTS).map(|node| self.explain_statement(*node, &phrase));
        Ok(Explanations { statements: explained.collect::<Result<_>>()?, total: found.len() })
    }

    fn statements(&self, query: &WhyQuery, phrase: &Phrase) -> Result<Vec<Node<'a>>> {
        let view = self.view;
        if let Some(id) = &query.id {
            let node = view.source(id).or_else(|| view.find(id));
            return Ok(vec![node.ok_or_else(|| Error::not_found("source or memory", id))?]);
        }
        if phrase.0.is_empty() {
            return Err(Error::Invalid("name what was `said`, or its `id`".into()));
        }
        let directory = view.directory();
        let (agent, person) =
            (party(directory, "agent", query.agent.as_deref())?, party(directory, "person", query.person.as_deref())?);
        let is_by_agent = |node: &Node| {
            let is_own = node.kind() != NodeKind::Passage && !node.fact().is_some_and(|fact| fact.is_extracted());
            let by = node.speaker().filter(|&by| directory.get(by).kind == PrincipalKind::Agent);
            is_own && by.is_some_and(|by| agent.is_none_or(|agent| agent == by))
        };
        let is_wanted = |node: &Node| {
            query.from.is_none_or(|from| from <= node.occurred_at())
                && query.to.is_none_or(|to| node.occurred_at() <= to)
                && query.run.as_deref().is_none_or(|run| node.run() == Some(run))
                && phrase.is_in(&node.text())
        };
        let nodes = (0..view.snapshot().next_node().0).filter_map(|node| view.node(NodeId(node)));
        let mut found = Vec::new();
        for node in nodes.filter(is_by_agent).filter(is_wanted) {
            let posts = if person.is_some() { self.posts(node)? } else { Vec::new() };
            let was_told = |person| posts.iter().any(|post| post.parties.contains(&person));
            found.extend(person.is_none_or(was_told).then_some(node));
        }
        Ok(found)
    }

    fn posts(&self, node: Node<'_>) -> Result<Vec<Receipt>> {
        let mut receipts = self.store.receipts().scan(ReceiptScan::Showing(&[node.id()]), 0, usize::MAX)?;
        receipts.retain(|receipt| receipt.kind == ReceiptKind::Post);
        Ok(receipts)
    }

    fn explain_statement(&self, node: Node<'_>, phrase: &Phrase) -> Result<Explanation> {
        let directory = self.view.directory();
        let told: BTreeSet<_> = self.posts(node)?.into_iter().flat_map(|post| post.parties).collect();
        let cited = node.inputs().filter(|(_, how)| how.is_citation()).map(|(input, _)| input);
        let mut readings = readings_above(node);
        let holds_words =
            |reading: &Node| self.view.weigh(|| reading.inputs().any(|(item, _)| phrase.is_among(&item.text())));
        readings.sort_by_cached_key(|reading| std::cmp::Reverse((holds_words(reading), reading.id())));
        let given = readings.into_iter().take(MOST_READS).map(|reading| self.given_read(reading, phrase));
        Ok(Explanation {
            id: node.public_id(),
            text: node.text().into_owned(),
            by: node.speaker().map(|by| directory.get(by).id.clone()),
            occurred_at: node.occurred_at(),
            run: node.run().map(Into::into),
            told: directory.ids(told),
            cites: self.grounds(cited, node.known_at(), phrase)?,
            given: given.collect::<Result<_>>()?,
        })
    }

    fn given_read(&self, reading: Node<'_>, phrase: &Phrase) -> Result<GivenRead> {
        let receipt =
            reading.reading().map(|reading| self.store.receipts().get(reading.receipt)).transpose()?.flatten();
        let at = receipt.as_ref().and_then(|receipt| self.view.snapshot().time_of(receipt.revision));
        let items = reading.inputs().map(|(item, _)| item);
        let mut grounds = self.grounds(items, at.unwrap_or_else(|| reading.known_at()), phrase)?;
        if let Some(receipt) = receipt.as_ref().filter(|receipt| receipt.kind == ReceiptKind::Manifest) {
            let served = (self.render_manifest)(receipt)?;
            for memory in [served.verified_facts, served.claims, served.current_hypotheses].concat() {
                grounds.iter_mut().filter(|g| g.item.id == memory.id).for_each(|ground| ground.status = memory.status);
            }
        }
        Ok(GivenRead { receipt: receipt.map(|receipt| ReceiptInfo::of(self.view, &receipt)), grounds })
    }

    fn grounds<'v>(
        &self,
        items: impl Iterator<Item = Node<'v>>,
        at: DateTime<Utc>,
        phrase: &Phrase,
    ) -> Result<Vec<Ground>> {
        let items = items.filter(|item| item.kind() != NodeKind::Source);
        let mut items: Vec<(bool, Node)> =
            items.map(|item| (self.view.weigh(|| phrase.is_among(&item.text())), item)).collect();
        items.sort_by_key(|(matches, _)| !matches);
        let ground = |(matches, item): (bool, Node)| {
            let quote = |citation: stemma_graph::Citation| {
                let (version, present_version) = self.versions_of(&citation.source, at)?;
                Ok(Quote { source: citation.source, quote: citation.quote, version, present_version })
            };
            Ok(Ground {
                item: ShownItem::of(item),
                status: item.standing(When { as_of: Some(at), known_at: Some(at) }).map(|standing| standing.status),
                matches,
                quotes: item.citations().into_iter().map(quote).collect::<Result<_>>()?,
            })
        };
        items.into_iter().take(MOST_GROUNDS).map(ground).collect()
    }

    /// A source's version at `moment`, and now.
    fn versions_of(&self, id: &str, moment: DateTime<Utc>) -> Result<(u32, u32)> {
        let Some((node, source)) = self.view.source(id).and_then(|node| Some((node, node.source()?))) else {
            return Ok((0, 0));
        };
        if source.version == 1 {
            return Ok((1, 1));
        }
        let versions = self.store.versions(self.system, node)?;
        Ok((versions.partition_point(|(written, _)| *written <= moment) as u32, source.version))
    }
}

/// The reads that a node was written after, through its run's contexts.
fn readings_above(node: Node<'_>) -> Vec<Node<'_>> {
    let (mut open, mut seen, mut readings) = (vec![node], BTreeSet::new(), Vec::new());
    while let Some(node) = open.pop() {
        for (input, _) in node.inputs().filter(|(input, _)| seen.insert(input.id())) {
            match input.kind() {
                NodeKind::Context => open.push(input),
                NodeKind::Reading => readings.push(input),
                _ => {}
            }
        }
    }
    readings
}
