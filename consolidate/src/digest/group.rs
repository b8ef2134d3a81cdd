//! The digests that one audience's words on one topic should have, and the write that brings them about.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use stemma_graph::digest::{Digest, Month, Topic};
use stemma_graph::{Derived, Draft, Input, Label, Node, NodeId, NodeKind, Relation, Result, System, Unfiltered};
use stemma_knowledge::When;
use stemma_knowledge::prelude::*;

use super::{Line, pattern, summary};

/// All that one audience said on one topic.
pub(super) struct Group {
    pub topic: Topic,
    pub label: Label,
    /// Only ever added to. Whether one still belongs is checked when it is about to be used.
    pub lines: Vec<Line>,
    /// Those that are not retired, hidden ones included.
    pub digests: Vec<NodeId>,
}

pub(super) struct Rewrite {
    pub kept: Vec<NodeId>,
    pub retired: Vec<NodeId>,
    added: Vec<(Arc<Digest>, Vec<Input>)>,
}

impl Group {
    /// `None` if its digests are as they should be. A digest's text follows from its inputs, so those are compared.
    pub fn plan(&mut self, view: &Unfiltered) -> Option<Rewrite> {
        self.lines.sort();
        self.lines.dedup();
        self.digests.retain(|&id| view.node(id).is_some_and(|digest| !digest.is_retired()));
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
                None => added.extend(self.digest(view, &nodes).map(|digest| (Arc::new(digest), inputs))),
            }
        }
        let retired: Vec<NodeId> = self.digests.iter().copied().filter(|digest| !kept.contains(digest)).collect();
        (!added.is_empty() || !retired.is_empty()).then_some(Rewrite { kept, retired, added })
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

    fn digest(&self, view: &Unfiltered, nodes: &[Node]) -> Option<Digest> {
        let text = match &self.topic {
            Topic::Mention { words, month } => summary::text(&spelling(view, *nodes.first()?, words)?, *month, nodes),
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
    /// The new digests, or `None` if it rests on a node that has `changed` since it was planned, or is done already.
    pub fn commit(
        &self,
        draft: &mut Draft<'_>,
        system: &System,
        changed: &HashSet<NodeId>,
    ) -> Result<Option<Vec<NodeId>>> {
        let view = draft.unfiltered(system);
        let is_overtaken = |(digest, inputs): &(Arc<Digest>, Vec<Input>)| {
            let first = inputs.first().and_then(|input| view.node(input.node));
            let others = first.into_iter().flat_map(Node::dependents).map(|(other, _)| other);
            let mut unknown = others.filter(|other| other.is_live() && !self.retired.contains(&other.id()));
            unknown.any(|other| other.digest() == Some(digest))
                || inputs.iter().any(|input| changed.contains(&input.node))
        };
        if self.added.iter().any(is_overtaken) {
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
    let mut shared =
        fact.verdicts(When::default()).filter(|verdict| verdict.is_live() && verdict.label() == fact.label());
    shared.find_map(Node::verdict).is_some_and(|latest| !latest.confirms)
}

/// A name as one of the digest's own inputs spells it: the spelling on record may be another audience's.
fn spelling(view: &Unfiltered, node: Node, words: &str) -> Option<String> {
    let text = node.quoted()?.text();
    let found = view.name_matches(&text).into_iter().find(|found| found.words == words)?;
    text.get(found.range).map(str::to_owned)
}
