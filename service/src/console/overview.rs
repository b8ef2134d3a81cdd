//! The size of one reader's memory, and its latest facts.

use std::cmp::Reverse;

use stemma_graph::{Node, NodeId, PrincipalId, Result, Status};
use stemma_knowledge::prelude::*;
use stemma_knowledge::{Memory, When};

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
            let now = When::default();
            let (latest, example) = view.weigh(|| {
                let nodes = view.visible().ones().rev().filter_map(|index| view.node(NodeId(index as u32)));
                let mut spoken: Vec<Node<'_>> =
                    nodes.take(MOST_LOOKED_AT).filter(|node| node.is_spoken_fact()).take(CANDIDATES).collect();
                spoken.retain(|node| node.standing(now).is_some_and(|standing| !standing.archived));
                spoken.sort_by_cached_key(|node| (Reverse(node.occurred_at()), node.text()));
                let example = spoken.iter().copied().min_by_key(|&fact| Reverse(interest(fact)));
                spoken.truncate(LATEST_FACTS);
                (spoken, example)
            });
            let latest = latest.into_iter().filter_map(|node| node.memory(now)).collect();
            Ok(Overview { sources: view.sources().count(), latest, example: example.and_then(|node| node.memory(now)) })
        })
    }
}
