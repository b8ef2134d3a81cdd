//! Starting each join at the one thing that it names. The optimiser knows nothing of the data, and takes `?s a st:Source`
//! to be narrower than a path from one memory.

use spargebra::Query;
use spargebra::algebra::GraphPattern;
use spargebra::term::{NamedNodePattern, TermPattern};

use crate::rdf::{Space, Term, Word};

pub(super) fn anchor(query: &mut Query) {
    let (Query::Select { pattern, .. }
    | Query::Construct { pattern, .. }
    | Query::Describe { pattern, .. }
    | Query::Ask { pattern, .. }) = query;
    let mut open = vec![pattern];
    while let Some(pattern) = open.pop() {
        if let Some(anchored) = anchored(pattern) {
            *pattern = anchored;
            continue;
        }
        match pattern {
            GraphPattern::Union { left, right } => open.extend([&mut **left, &mut **right]),
            // The right side starts from what the left one binds.
            GraphPattern::Join { left: inner, .. }
            | GraphPattern::LeftJoin { left: inner, .. }
            | GraphPattern::Minus { left: inner, .. }
            | GraphPattern::Filter { inner, .. }
            | GraphPattern::Extend { inner, .. }
            | GraphPattern::OrderBy { inner, .. }
            | GraphPattern::Project { inner, .. }
            | GraphPattern::Distinct { inner }
            | GraphPattern::Reduced { inner }
            | GraphPattern::Slice { inner, .. }
            | GraphPattern::Group { inner, .. } => open.push(&mut **inner),
            _ => {}
        }
    }
}

/// For a join of nothing but triples and paths, whose order is free: the same, with an anchor evaluated first.
fn anchored(pattern: &GraphPattern) -> Option<GraphPattern> {
    let (mut open, mut parts) = (vec![pattern], Vec::new());
    while let Some(pattern) = open.pop() {
        match pattern {
            GraphPattern::Join { left, right } => open.extend([&**right, &**left]),
            GraphPattern::Bgp { patterns } => {
                parts.extend(patterns.iter().map(|triple| GraphPattern::Bgp { patterns: vec![triple.clone()] }));
            }
            GraphPattern::Path { .. } => parts.push(pattern.clone()),
            _ => return None,
        }
    }
    let anchor = parts.remove(parts.iter().position(is_anchor)?);
    let rest = parts.into_iter().reduce(|left, right| GraphPattern::Join { left: left.into(), right: right.into() })?;
    Some(GraphPattern::Lateral { left: anchor.into(), right: rest.into() })
}

fn is_anchor(part: &GraphPattern) -> bool {
    let term = |node: &oxrdf::NamedNode| Term::from(oxrdf::Term::from(node.clone()));
    let is_one_thing = |end: &TermPattern| match end {
        TermPattern::NamedNode(node) => {
            matches!(term(node).id(), Some((Space::Source | Space::Memory | Space::Entity, _)))
        }
        _ => false,
    };
    match part {
        GraphPattern::Path { subject, object, .. } => is_one_thing(subject) || is_one_thing(object),
        GraphPattern::Bgp { patterns } => patterns.iter().any(|triple| {
            let is_id = matches!(&triple.predicate, NamedNodePattern::NamedNode(p) if term(p) == Term::Word(Word::Id));
            let is_literal = matches!(triple.object, TermPattern::Literal(_));
            is_one_thing(&triple.subject) || is_one_thing(&triple.object) || (is_id && is_literal)
        }),
        _ => false,
    }
}
