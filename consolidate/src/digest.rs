//! Summaries and patterns: what is filed under each topic, and keeping their digests up to date.
//!
//! Everything is filed by label, so nothing is picked, dropped or counted because of what another audience said.

mod assembled;
mod line;
mod pattern;
mod sieve;
mod summary;

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use stemma_graph::digest::{Digest, Month, Topic};
use stemma_graph::{Derived, Draft, Input, Label, Node, NodeId, NodeKind, Relation, Result, System, View};

pub use self::assembled::{Assembled, Subject, assemble};
pub(crate) use self::line::Line;
use self::pattern::Recurrence;
use self::sieve::Sieve;
use crate::facts::extracted;
use crate::job::Desk;
use crate::language::words;

/// All that one audience said on one topic.
struct Group {
    topic: Topic,
    label: Label,
    /// Only ever added to. Whether one still belongs is checked when it is about to be used.
    lines: Vec<Line>,
    /// Those that are not retired, hidden ones included.
    digests: Vec<NodeId>,
}

/// A projection of the ledger, held in memory and made anew at each start.
#[derive(Default)]
pub(crate) struct Topics {
    groups: Vec<Group>,
    by_key: HashMap<(Topic, Label), usize>,
    by_digest: HashMap<NodeId, usize>,
    /// Most things happen once, and get no group until they happen again.
    firsts: HashMap<([u8; 16], Label), Line>,
    stale: HashSet<usize>,
    sieve: Sieve,
}

/// What must be written for one group.
struct Rewrite {
    group: usize,
    label: Label,
    kept: Vec<NodeId>,
    retired: Vec<NodeId>,
    added: Vec<(Arc<Digest>, Vec<Input>)>,
}

impl Topics {
    pub fn is_current(&self) -> bool {
        self.stale.is_empty()
    }

    /// Takes note of a node that is new or `changed`, if it is a digest or in one. `node` is `None` if it is erased.
    pub fn visit(&mut self, id: NodeId, node: Option<Node>, changed: bool) {
        if let Some(&group) = self.by_digest.get(&id) {
            self.stale.extend(changed.then_some(group));
        } else if let Some((node, digest)) = node.filter(|n| !n.is_retired()).and_then(|n| Some((n, n.digest()?))) {
            let group = self.group(digest.topic.clone(), node.label());
            self.groups[group].digests.push(id);
            self.by_digest.insert(id, group);
        } else if let Some(node) = node.filter(|_| changed) {
            self.outdate_digests_of(node);
        }
    }

    /// Files a passage and its facts under each of their topics.
    pub fn file(&mut self, passage: Node) {
        let Some(source) = passage.source().filter(|_| passage.is_live()) else { return };
        if passage.source_node().is_some_and(Node::is_quotation) {
            return;
        }
        let (label, month) = (passage.label(), Month::of(source.occurred_at));
        let mut lines = Vec::new();
        for (node, fact) in extracted(passage) {
            self.outdate_digests_of(node);
            let words = words(&fact.text);
            let line = Line::of_fact(node, &words);
            lines.push((line, node));
            if let Some(name) = passage.collection() {
                self.add(Topic::Collection { name: name.into(), month }, label, line);
            }
            if let Some(recurrence) = Recurrence::of(fact, &words) {
                self.add_instance(recurrence.key(), label, line.by_time(node.occurred_at()));
            }
        }
        self.add_mentions(passage, |_| true, || lines);
        self.sieve.add(passage.id(), &passage.text());
    }

    /// The passages filed so far that may hold one of these names.
    pub fn may_hold(&self, names: &HashSet<String>) -> Vec<NodeId> {
        self.sieve.may_hold(names)
    }

    /// Files an earlier passage under those of the new `names` that it holds.
    pub fn link(&mut self, passage: Node, names: &HashSet<String>) {
        let lines = || extracted(passage).map(|(node, fact)| (Line::of_fact(node, &words(&fact.text)), node)).collect();
        self.add_mentions(passage, |name| names.contains(name), lines);
    }

    /// Brings up to `most` stale groups up to date, in one write.
    pub fn rewrite(&mut self, desk: &Desk, view: &View, most: usize) -> Result<()> {
        let batch: Vec<usize> = self.stale.iter().take(most).copied().collect();
        let rewrites: Vec<Rewrite> = batch.iter().filter_map(|&group| self.groups[group].plan(group, view)).collect();
        let written = match rewrites.is_empty() {
            true => Vec::new(),
            false => {
                desk.write(|draft| rewrites.iter().map(|rewrite| rewrite.commit(draft, &desk.system)).collect())?
            }
        };
        for group in &batch {
            self.stale.remove(group);
        }
        for (rewrite, added) in rewrites.into_iter().zip(written) {
            let Some(added) = added else {
                self.stale.insert(rewrite.group);
                continue;
            };
            for digest in &rewrite.retired {
                self.by_digest.remove(digest);
            }
            self.by_digest.extend(added.iter().map(|&digest| (digest, rewrite.group)));
            self.groups[rewrite.group].digests = [rewrite.kept, added].concat();
        }
        // Iterating a set costs its capacity, which a backlog leaves large.
        self.stale.shrink_to(self.stale.len() * 2);
        Ok(())
    }

    fn add_mentions<'v>(
        &mut self,
        passage: Node<'v>,
        wanted: impl Fn(&str) -> bool,
        lines: impl FnOnce() -> Vec<(Line, Node<'v>)>,
    ) {
        let mut matches = passage.view().name_matches(&passage.text());
        matches.retain(|found| wanted(&found.words));
        if matches.is_empty() {
            return;
        }
        let (label, month, lines) = (passage.label(), Month::of(passage.occurred_at()), lines());
        for found in matches {
            let topic = Topic::Mention { words: found.words.into(), month };
            let quotes = |fact: Node| {
                let quote = fact.fact().and_then(|fact| fact.quote);
                quote.is_some_and(|quote| (quote.start as usize..quote.end as usize).contains(&found.range.start))
            };
            let group = self.group(topic, label);
            let quoting = lines.iter().filter(|(_, fact)| quotes(*fact)).map(|(line, _)| *line);
            self.groups[group].lines.extend(quoting.chain([Line::of_passage(passage)]));
        }
    }

    fn add_instance(&mut self, key: [u8; 16], label: Label, line: Line) {
        let first = *self.firsts.entry((key, label)).or_insert(line);
        if first.node != line.node || self.by_key.contains_key(&(Topic::Recurrence(key), label)) {
            self.add(Topic::Recurrence(key), label, first);
            self.add(Topic::Recurrence(key), label, line);
        }
    }

    fn add(&mut self, topic: Topic, label: Label, line: Line) {
        let group = self.group(topic, label);
        self.groups[group].lines.push(line);
    }

    /// The group, which is then stale.
    fn group(&mut self, topic: Topic, label: Label) -> usize {
        let group = *self.by_key.entry((topic, label)).or_insert_with_key(|(topic, _)| {
            self.groups.push(Group { topic: topic.clone(), label, lines: Vec::new(), digests: Vec::new() });
            self.groups.len() - 1
        });
        self.stale.insert(group);
        group
    }

    fn outdate_digests_of(&mut self, node: Node) {
        self.stale.extend(node.dependents().filter_map(|(dependent, _)| self.by_digest.get(&dependent.id())));
    }
}

impl Group {
    /// `None` if its digests are as they should be. A digest's text follows from its inputs, so those are compared.
    fn plan(&mut self, group: usize, view: &View) -> Option<Rewrite> {
        self.lines.sort();
        self.lines.dedup();
        let member = |id| view.node(id).filter(|&node| self.holds(node));
        let wanted = match self.topic {
            Topic::Recurrence(_) => pattern::runs(self.lines.iter().filter_map(|line| member(line.node)).collect()),
            _ => summary::pick(&self.lines, member).into_iter().collect(),
        };
        let present = self.digests.iter().filter_map(|&id| view.node(id));
        let present = present.filter(|digest| digest.is_live() && digest.label() == self.label);
        let present: HashMap<Vec<Input>, NodeId> = present
            .map(|digest| (digest.inputs().map(|(node, how)| how.of(node.id())).collect(), digest.id()))
            .collect();

        let (mut kept, mut added) = (Vec::new(), Vec::new());
        for nodes in wanted {
            let inputs = inputs(&nodes);
            match present.get(&inputs) {
                Some(&digest) => kept.push(digest),
                None => added.extend(self.digest(&nodes).map(|digest| (Arc::new(digest), inputs))),
            }
        }
        let retired: Vec<NodeId> = self.digests.iter().copied().filter(|digest| !kept.contains(digest)).collect();
        (!added.is_empty() || !retired.is_empty()).then_some(Rewrite { group, label: self.label, kept, retired, added })
    }

    fn holds(&self, node: Node) -> bool {
        let said_in = |month: Month| node.quoted().is_some_and(|passage| Month::of(passage.occurred_at()) == month);
        let belongs = || match &self.topic {
            Topic::Mention { month, .. } => said_in(*month),
            Topic::Collection { name, month } => {
                said_in(*month) && node.quoted().and_then(Node::collection) == Some(name)
            }
            Topic::Recurrence(_) => true,
        };
        node.is_live() && node.label() == self.label && belongs() && !is_refuted_for_all(node)
    }

    fn digest(&self, nodes: &[Node]) -> Option<Digest> {
        let text = match &self.topic {
            Topic::Mention { words, month } => summary::text(&spelling(*nodes.first()?, words)?, *month, nodes),
            Topic::Collection { name, month } => summary::text(name, *month, nodes),
            Topic::Recurrence(_) => pattern::text(nodes)?,
        };
        let is_pattern = matches!(self.topic, Topic::Recurrence(_));
        let times = nodes.iter().filter_map(|&node| if is_pattern { Some(node) } else { node.quoted() });
        let occurred_at = times.map(Node::occurred_at).max()?;
        Some(Digest { topic: self.topic.clone(), text: text.into(), occurred_at })
    }
}

impl Rewrite {
    /// The new digests, or `None` if an input has changed since it was planned.
    fn commit(&self, draft: &mut Draft<'_>, system: &System) -> Result<Option<Vec<NodeId>>> {
        let view = draft.unfiltered(system);
        let stands =
            |input: &Input| view.node(input.node).is_some_and(|node| node.is_live() && node.label() == self.label);
        let mut inputs = self.added.iter().flat_map(|(_, inputs)| inputs);
        if !inputs.all(stands) {
            return Ok(None);
        }
        self.retired.iter().try_for_each(|&digest| draft.retire(digest))?;
        self.added
            .iter()
            .map(|(digest, inputs)| draft.add(Derived::Digest(digest.clone()), inputs.clone()).map(Some))
            .collect()
    }
}

/// A fact answers for its source's time already; a bare passage does not.
fn inputs(nodes: &[Node]) -> Vec<Input> {
    let dated = nodes.iter().filter(|node| node.kind() == NodeKind::Passage).filter_map(|node| node.source_node());
    nodes
        .iter()
        .map(|node| Relation::Cites.of(node.id()))
        .chain(dated.map(|s| Relation::Describes.of(s.id())))
        .collect()
}

/// Only a verdict with the fact's own label is known to all who see the digest, so no other may change it.
fn is_refuted_for_all(fact: Node) -> bool {
    let verdicts = fact.dependents().filter(|(node, _)| node.is_live() && node.label() == fact.label());
    let on_it =
        verdicts.filter(|(verdict, _)| verdict.inputs().next().is_some_and(|(first, _)| first.id() == fact.id()));
    on_it.filter_map(|(node, _)| node.verdict()).next().is_some_and(|latest| !latest.confirms)
}

/// A name as one of the digest's own inputs spells it: the spelling on record may be another audience's.
fn spelling(node: Node, words: &str) -> Option<String> {
    let text = node.quoted()?.text();
    let found = node.view().name_matches(&text).into_iter().find(|found| found.words == words)?;
    text.get(found.range).map(str::to_owned)
}
