//! Disputes, lost facts, facts worth confirming, and merges.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use stemma_graph::fact::Origin;
use stemma_graph::{Node, NodeId, NodeKind, Status, View};
use stemma_knowledge::When;
use stemma_knowledge::prelude::*;
use stemma_text::fold_name;
use stemma_text::language::{Class, WordSlice, words};

use super::ReviewAction::{Accept, Confirm, Refute, Restate};
use super::{Finding, ReviewKind};
use crate::facts::extracted;

/// Suggestions come from the latest passages that the reader sees, so that the queue stays quick in a large store.
const RECENT_PASSAGES: usize = 5_000;

pub(super) fn recent_passages<'v>(view: &'v View) -> impl Iterator<Item = Node<'v>> {
    view.sources().rev().flat_map(Node::passages).take(RECENT_PASSAGES)
}

pub(super) fn disputes(view: &View) -> Vec<Finding> {
    let now = When::default();
    let facts = view.challengers().into_iter();
    let mut disputed: Vec<Node> =
        facts.filter(|fact| fact.standing(now).is_some_and(|s| s.status == Status::Disputed && !s.archived)).collect();
    disputed.sort_by_cached_key(|&fact| newest_first(fact));
    let mut listed = HashSet::default();
    let mut findings = Vec::new();
    for fact in disputed {
        if listed.contains(&fact.id()) {
            continue;
        }
        let sides: Vec<Node> = std::iter::once(fact).chain(fact.rivals(now)).collect();
        let nodes: Vec<NodeId> = sides.iter().map(|side| side.id()).collect();
        listed.extend(nodes.iter().copied());
        let (reason, actions): (_, &[_]) = match super::resolution::objection(&sides) {
            Some((_, _, value)) => {
                (format!("A statement contradicts `{}` of {}.", value.field, value.entity), &[Confirm, Refute, Accept])
            }
            None => (format!("{} facts contradict each other.", sides.len()), &[Confirm, Refute]),
        };
        let key: Vec<String> = sides.iter().map(|side| side.public_id()).collect();
        findings.push(Finding { nodes, ..Finding::new(view, ReviewKind::Dispute, &key.join(" "), reason, actions) });
    }
    findings
}

pub(super) fn orphans(view: &View) -> Vec<Finding> {
    let findings = view.orphans().into_iter().map(|orphan| {
        let day = orphan.written_at.date_naive();
        let reason =
            format!("The fact {} that you wrote on {day} is withdrawn: an input was edited or removed.", orphan.id);
        Finding { sources: orphan.sources, ..Finding::new(view, ReviewKind::Orphan, &orphan.id, reason, &[Restate]) }
    });
    findings.collect()
}

pub(super) fn confirmations(view: &View) -> Vec<Finding> {
    let mut same: HashMap<String, Vec<Node>> = HashMap::default();
    for passage in recent_passages(view) {
        let facts = passage.dependents().map(|(node, _)| node);
        let written =
            facts.filter(|node| node.fact().is_some_and(|fact| matches!(fact.origin, Origin::Written { .. })));
        for fact in written.chain(extracted(passage).map(|(node, _)| node)) {
            same.entry(fold_name(&fact.text())).or_default().push(fact);
        }
    }
    let mut worthy: Vec<_> = same.into_iter().filter_map(|(text, facts)| Some((worth(facts)?, text))).collect();
    worthy.sort_by_cached_key(|((merit, _, fact), _)| (Reverse(*merit), newest_first(*fact)));
    let findings = worthy.into_iter().map(|((_, reason, fact), text)| Finding {
        nodes: vec![fact.id()],
        ..Finding::new(view, ReviewKind::Confirmation, &text, reason, &[Confirm, Refute])
    });
    findings.collect()
}

/// Of facts with the same words, how much a verdict would settle, why, and the one to give it on.
fn worth(mut facts: Vec<Node<'_>>) -> Option<(usize, String, Node<'_>)> {
    let standing = |fact: &Node| fact.standing(When::default());
    if facts.iter().filter_map(standing).any(|standing| matches!(standing.status, Status::Verified | Status::Refuted)) {
        return None;
    }
    facts.retain(|fact| standing(fact).is_some_and(|standing| standing.status == Status::Stated && !standing.archived));
    facts.sort_by_cached_key(|&fact| newest_first(fact));
    facts.dedup_by_key(|fact| fact.id());
    let latest = *facts.first()?;
    let speakers = facts.iter().filter_map(|fact| fact.fact()?.speaker).collect::<HashSet<_>>().len();
    let relying = facts.iter().flat_map(|fact| fact.dependents());
    let uses = relying.filter(|(node, how)| how.is_citation() && node.kind() != NodeKind::Digest).count();
    let (merit, reason) = match () {
        _ if uses > 0 => (3 + uses, "Other memories rest on it.".into()),
        _ if speakers > 1 => (1 + speakers, format!("{speakers} people have said so.")),
        _ if latest.fact()?.slot().is_some() => (2, "It gives a field a value.".into()),
        _ if words(&latest.text()).has(Class::Decisive) && !latest.entity_ids().is_empty() => {
            (1, "It reports a decision or a change.".into())
        }
        _ => return None,
    };
    Some((merit, reason, latest))
}

pub(super) fn merges(view: &View) -> Vec<Finding> {
    let findings = view.similar_entities().into_iter().map(|(into, entity)| {
        let (key, reason) = (format!("{entity}\n{into}"), format!("{entity} and {into} have similar names."));
        Finding { entities: vec![entity, into], ..Finding::new(view, ReviewKind::Merge, &key, reason, &[Accept]) }
    });
    findings.collect()
}

/// Ties break on content, so the order is the same in every store.
fn newest_first(fact: Node) -> impl Ord + use<> {
    let source = fact.source_id().map(String::from);
    (Reverse(fact.occurred_at()), source, fact.text().into_owned())
}
