//! The size of one reader's memory, and its latest facts.

use std::cmp::Reverse;

use stemma_graph::fact::When;
use stemma_graph::{Memory, Node, NodeId, PrincipalId, Result, Status};

use crate::{Call, Service};

const LATEST_FACTS: usize = 5;
/// How many of the facts that were learned last are considered.
const CANDIDATES: usize = 200;
/// Of the reader's newest nodes, in looking for those. A large table's values must not make the page slow.
const MOST_LOOKED_AT: usize = 300_000;

#[derive(Debug)]
pub struct Overview {
    pub sources: usize,
    /// Of the facts that were learned last from talk, the current ones that were said last.
    pub latest: Vec<Memory>,
    /// Of those same facts, one to explain the product by.
    pub example: Option<Memory>,
}

/// How much of the product a fact would show: a quote, readers left out, an entity, standing, descendants.
fn interest(fact: Node<'_>) -> impl Ord {
    let (is_quoted, status) = fact.fact().map(|fact| (fact.is_extracted(), fact.status)).unzip();
    let is_restricted =
        fact.quoted().and_then(Node::readers).is_some_and(|list| !list.contains(&PrincipalId::EVERYONE));
    let descendants = fact.dependents().take(CANDIDATES).count();
    (is_quoted, is_restricted, !fact.entity_ids().is_empty(), status == Some(Status::Verified), descendants)
}

impl Service {
    pub fn overview(&self, call: &Call) -> Result<Overview> {
        self.read(call, "overview", |view| {
            let nodes = view.visible().ones().rev().filter_map(|index| view.node(NodeId(index as u32)));
            let facts = nodes.take(MOST_LOOKED_AT).filter(|node| node.fact().is_some_and(|fact| fact.is_spoken()));
            let mut spoken: Vec<Node<'_>> = facts.take(CANDIDATES).collect();
            spoken.sort_by_cached_key(|node| (Reverse(node.occurred_at()), node.text()));
            let now = When::default();
            let is_current = |node: &&Node<'_>| node.standing(now).is_some_and(|standing| !standing.archived);
            let latest = spoken.iter().filter(is_current).take(LATEST_FACTS);
            let latest = latest.filter_map(|node| node.memory(now)).collect();
            spoken.sort_by_cached_key(|&fact| Reverse(interest(fact)));
            let example = spoken.iter().find(is_current).and_then(|node| node.memory(now));
            Ok(Overview { sources: view.sources().count(), latest, example })
        })
    }
}
