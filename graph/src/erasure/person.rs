//! Finding what a person wrote and where they are named, in every version of every source.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Names;
use crate::ledger::stored::Convert;
use crate::source::{SourceVersion, Stretch, passage};
use crate::{
    Change, EntityId, Error, Node, NodeId, NodeKind, PrincipalId, Result, Store, System, View, Wordless, ledger,
};

/// How something is tied to a person. Where several hold, the first counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = PersonTie)]
pub enum Tie {
    /// They wrote it.
    Wrote,
    /// It is a field of their entity, or a source whose id or collection names them. No part of it can stay.
    About,
    /// Its words name them.
    Named,
}

/// A source or a derived node that is tied to a person.
#[derive(Debug, Clone)]
pub(super) struct Finding {
    pub node: NodeId,
    pub tie: Tie,
    /// The passages that name them, present and earlier ones.
    pub passages: BTreeSet<NodeId>,
    /// The headings, titles, addresses and threads that do.
    pub words: BTreeSet<String>,
}

/// Whatever gives out its words also reads its node, which stands for them.
impl Wordless for Finding {}

impl Finding {
    fn new(node: NodeId, tie: Tie) -> Self {
        Self { node, tie, passages: BTreeSet::new(), words: BTreeSet::new() }
    }

    /// The nodes that go if as little as possible is erased.
    pub fn least(&self, view: &View<'_>) -> Vec<NodeId> {
        let is_source = view.node(self.node).is_some_and(|node| node.kind() == NodeKind::Source);
        if is_source && self.tie == Tie::Named { self.passages.iter().copied().collect() } else { vec![self.node] }
    }

    /// The finding for one version of a source, if it has one.
    fn in_version(source: Node<'_>, version: &SourceVersion, person: PrincipalId, names: &Names) -> Option<Self> {
        let places = names.places(&version.text);
        let is_named = |stretch: Stretch| {
            let after = places.partition_point(|place| place.end <= stretch.start as usize);
            places.get(after).is_some_and(|place| place.start < stretch.end as usize)
        };
        let cuts = if places.is_empty() { Vec::new() } else { passage::cut(&version.text, version.kind) };
        let headings = cuts.into_iter().map(|(_, heading)| heading).filter(|&heading| is_named(heading));
        let about = [&version.title, &version.url, &version.thread].into_iter().flatten().filter(|t| names.are_in(t));
        let words: BTreeSet<String> = headings.map(|at| at.of(&version.text).into()).chain(about.cloned()).collect();
        let passages: BTreeSet<NodeId> = version.spans.iter().filter(|s| is_named(s.words)).map(|s| s.node).collect();
        let tie = if version.author == Some(person) {
            Tie::Wrote
        } else if names.are_in(&version.id) || version.collection.as_deref().is_some_and(|name| names.are_in(name)) {
            Tie::About
        } else {
            (!passages.is_empty() || !words.is_empty()).then_some(Tie::Named)?
        };
        Some(Self { node: source.id(), tie, passages, words })
    }
}

impl Store {
    /// All that is tied to `person` in an unfiltered view, less what rests on another finding: sources first.
    pub(super) fn findings(
        &self,
        system: &System,
        view: &View<'_>,
        person: PrincipalId,
        names: &Names,
        entities: &BTreeSet<EntityId>,
    ) -> Result<Vec<Finding>> {
        let mut sources: BTreeMap<NodeId, Finding> = BTreeMap::new();
        ledger::walk(self.ledger(system), 0, |entry| {
            let changes = if entry.revision <= view.snapshot.revision() { entry.changes()? } else { Vec::new() };
            for change in changes {
                let Change::Source(version) = change.convert() else { continue };
                let source = view.source(&version.id);
                if let Some(mut found) = source.and_then(|node| Finding::in_version(node, &version, person, names)) {
                    let known = sources.entry(found.node).or_insert_with(|| Finding::new(found.node, found.tie));
                    known.tie = known.tie.min(found.tie);
                    known.passages.append(&mut found.passages);
                    known.words.append(&mut found.words);
                }
            }
            Ok::<_, Error>(())
        })?;
        let mut findings: Vec<Finding> = sources.into_values().collect();
        let covered = view.descendants(&findings.iter().flat_map(|found| found.least(view)).collect::<Vec<_>>());
        let others = (0..view.snapshot.next_node().0).map(NodeId).filter(|node| covered.binary_search(node).is_err());
        let tied = |node: Node<'_>| Some(Finding::new(node.id(), tie(node, person, names, entities)?));
        findings.extend(others.filter_map(|node| tied(view.node(node)?)));
        Ok(findings)
    }
}

/// How a derived node is tied to a person. A field that they filled in is their source's word, and not theirs.
fn tie(node: Node<'_>, person: PrincipalId, names: &Names, entities: &BTreeSet<EntityId>) -> Option<Tie> {
    let (fact, note) = (node.fact(), node.note());
    let field = fact.and_then(|fact| fact.field_value());
    if !matches!(node.kind(), NodeKind::Fact | NodeKind::Digest | NodeKind::Note) {
        None
    } else if field.is_none() && fact.and_then(|fact| fact.speaker).or(note.and_then(|note| note.by)) == Some(person) {
        Some(Tie::Wrote)
    } else if field.is_some_and(|field| entities.contains(&field.entity)) {
        Some(Tie::About)
    } else {
        (names.are_in(&node.text())
            || note.is_some_and(|note| note.data.as_ref().is_some_and(|data| names.are_in(&data.tree().to_string()))))
        .then_some(Tie::Named)
    }
}
