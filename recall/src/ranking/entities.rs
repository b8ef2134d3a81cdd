//! What the entities in a question add to its words: their other names, their fields, and one step along their links.

use stemma_graph::EntityId;
use stemma_knowledge::prelude::*;
use stemma_text::analyzer;

use super::scope::{Scope, merge};
use super::weighted_terms::WeightedTerm;
use crate::query::Question;
use crate::words::Posting;

/// A linked entity is a hint, not a match.
const LINK_WEIGHT: f32 = 0.25;

/// An entity that is linked to more, as a warehouse is to every order, hints at none of them.
const MOST_LINKS: usize = 16;

/// Only the first entities of a pasted text are followed.
const MOST_ENTITIES: usize = 8;

/// The open memories that hold every word of one of `names`, in no order.
fn naming(scope: &Scope, names: impl IntoIterator<Item = String>) -> Vec<u32> {
    let mut found = Vec::new();
    for name in names {
        let mut lists = analyzer::terms(&name).iter().map(|term| scope.postings(term)).collect::<Vec<_>>();
        lists.sort_by_key(Vec::len);
        let in_all =
            |node: &u32| lists.iter().all(|list| list.binary_search_by_key(node, |posting| posting.node).is_ok());
        found.extend(lists.first().into_iter().flatten().map(|posting| posting.node).filter(in_all));
    }
    found
}

fn fields(scope: &Scope, entity: &EntityId) -> impl Iterator<Item = u32> {
    scope.view.facts_about(entity).into_iter().filter(|node| scope.open.contains(node.index())).map(|node| node.0)
}

/// Every open memory that is about `entity`, and some that only have the words of its name.
pub fn possibly_about(scope: &Scope, entity: &EntityId) -> Vec<u32> {
    let ids = scope.view.now().members(entity).into_iter().map(|id| id.key().to_owned());
    let mut nodes = naming(scope, scope.view.names_of(entity).into_iter().chain(ids));
    nodes.extend(fields(scope, entity));
    nodes
}

/// Lets the words of each entity's name also match its other names and its fields, and adds a term for its links.
pub fn extend(scope: &Scope, question: &Question, weighted_terms: &mut Vec<WeightedTerm>) {
    let view = scope.view;
    let once = |node| Posting { node, count: 1 };
    let mentions = view.mentions(&question.text);
    for mention in mentions.iter().take(MOST_ENTITIES) {
        let is_other = |name: &String| stemma_text::fold_name(name) != mention.words;
        let mut about = naming(scope, view.names_of(&mention.entity).into_iter().filter(is_other));
        about.extend(fields(scope, &mention.entity));
        for (term, weighted) in question.terms.iter().zip(weighted_terms.iter_mut()) {
            if mention.range.contains(&term.word.span.start) {
                weighted.postings.extend(about.iter().copied().map(once));
                merge(&mut weighted.postings);
            }
        }
        let mut linked = view.linked_entities(&mention.entity);
        linked.retain(|entity| mentions.iter().all(|mention| mention.entity != *entity));
        if (1..=MOST_LINKS).contains(&linked.len()) {
            let mut postings = Vec::new();
            for entity in &linked {
                postings
                    .extend(naming(scope, view.names_of(entity)).into_iter().chain(fields(scope, entity)).map(once));
            }
            merge(&mut postings);
            weighted_terms.push(WeightedTerm::hint(format!("linked to {}", mention.entity), LINK_WEIGHT, postings));
        }
    }
}
