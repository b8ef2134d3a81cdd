//! Summaries and patterns: what is filed under each topic, and keeping their digests up to date.
//!
//! Everything is filed by label, so nothing is picked, dropped or counted because of what another audience said.

mod assembled;
mod bloom;
mod group;
mod line;
mod pattern;
mod summary;

use foldhash::{HashMap, HashSet};
use stemma_graph::digest::{Month, Topic};
use stemma_graph::{Draft, Label, Node, NodeId, Result, Unfiltered};
use stemma_knowledge::prelude::*;
use stemma_text::language::words;

use self::bloom::BloomIndex;
use self::group::{Group, Rewrite};
use self::line::is_small_talk;
use self::pattern::Recurrence;
use crate::facts::extracted;
use crate::job::{BatchOutcome, LeasedWriter};

pub use self::assembled::{Assembled, Subject, assemble};
pub(crate) use self::line::Line;

/// A projection of the ledger, held in memory and made anew at each start.
#[derive(Default)]
pub(crate) struct Topics {
    groups: Vec<Group>,
    by_key: HashMap<(Topic, Label), usize>,
    by_digest: HashMap<NodeId, usize>,
    /// Most things happen once, and get no group until they happen again.
    firsts: HashMap<([u8; 16], Label), Line>,
    stale: HashSet<usize>,
    bloom: BloomIndex,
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
    pub fn file(&mut self, view: &Unfiltered, passage: Node) {
        let Some(source) = passage.source().filter(|_| passage.is_live()) else { return };
        if passage.source_node().is_some_and(Node::is_quotation) {
            return;
        }
        let (label, month) = (passage.label(), Month::of(source.occurred_at));
        let mut lines = Vec::new();
        for (node, fact) in extracted(passage) {
            self.outdate_digests_of(node);
            let text = node.text();
            let words = words(&text);
            let line = Line::of_fact(node, &words);
            lines.push((line, node));
            if let Some(name) = passage.collection().filter(|_| !is_small_talk(node, &words)) {
                self.add(Topic::Collection { name: name.into(), month }, label, line);
            }
            if let Some(recurrence) = Recurrence::of(fact, &words) {
                self.add_instance(recurrence.key(), label, line.by_time(node.occurred_at()));
            }
        }
        self.add_mentions(view, passage, |_| true, || lines);
        self.bloom.add(passage.id(), &passage.text());
    }

    /// The passages filed so far that may hold one of these names.
    pub fn may_hold(&self, names: &HashSet<String>) -> Vec<NodeId> {
        self.bloom.may_hold(names)
    }

    /// Files an earlier passage under those of the new `names` that it holds.
    pub fn link(&mut self, view: &Unfiltered, passage: Node, names: &HashSet<String>) {
        let lines = || extracted(passage).map(|(node, _)| (Line::of_fact(node, &words(&node.text())), node)).collect();
        self.add_mentions(view, passage, |name| names.contains(name), lines);
    }

    /// Brings up to `most` stale groups up to date, in one write.
    pub fn rewrite(&mut self, writer: &LeasedWriter, view: &Unfiltered, most: usize) -> Result<BatchOutcome> {
        let batch: Vec<usize> = self.stale.iter().take(most).copied().collect();
        if batch.is_empty() {
            return Ok(BatchOutcome::Done);
        }
        let _span = tracing::debug_span!("rewrite_digests", topics = batch.len()).entered();
        let rewrites: Vec<(usize, Rewrite)> =
            batch.iter().filter_map(|&group| Some((group, self.groups[group].plan(view)?))).collect();
        let commit = |draft: &mut Draft| {
            let Some(changed) = draft.changed_since(view.snapshot().revision()) else { return Ok(Vec::new()) };
            let changed: HashSet<NodeId> = changed.collect();
            rewrites.iter().map(|(_, rewrite)| rewrite.commit(draft, &writer.system, &changed)).collect()
        };
        let mut written = if rewrites.is_empty() { None } else { writer.write(commit)? }.into_iter().flatten();
        for group in &batch {
            self.stale.remove(group);
        }
        let mut outcome = BatchOutcome::Done;
        for (group, rewrite) in rewrites {
            let Some(added) = written.next().flatten() else {
                self.stale.insert(group);
                outcome = BatchOutcome::Deferred;
                continue;
            };
            for digest in &rewrite.retired {
                self.by_digest.remove(digest);
            }
            self.by_digest.extend(added.iter().map(|&digest| (digest, group)));
            self.groups[group].digests = [rewrite.kept, added].concat();
        }
        // Iterating a set costs its capacity, which a backlog leaves large.
        self.stale.shrink_to(self.stale.len() * 2);
        Ok(outcome)
    }

    fn add_mentions<'v>(
        &mut self,
        view: &Unfiltered,
        passage: Node<'v>,
        wanted: impl Fn(&str) -> bool,
        lines: impl FnOnce() -> Vec<(Line, Node<'v>)>,
    ) {
        let mut matches = view.name_matches(&passage.text());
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
