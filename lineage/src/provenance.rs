//! A node's neighbours as people think of them. Readings, contexts and audiences are plumbing, and are looked through.

use foldhash::HashSet;
use stemma_graph::{Node, NodeId, NodeKind, Relation};

pub(crate) fn is_plumbing(node: Node<'_>) -> bool {
    matches!(node.kind(), NodeKind::Reading | NodeKind::Context | NodeKind::Audience | NodeKind::Erased)
}

/// Calls `found` with each node that `step` reaches from `start` and at which the walk `stops`, going on through the
/// others. `passed` holds those that have been gone through, so a caller that keeps it pays for each only once.
pub(crate) fn look_through<'v, I: Iterator<Item = (Node<'v>, Relation)>>(
    start: Node<'v>,
    step: impl Fn(Node<'v>) -> I,
    stops: impl Fn(Node<'v>) -> bool,
    passed: &mut HashSet<NodeId>,
    mut found: impl FnMut(Node<'v>, Relation),
) {
    let (mut next, mut open) = (Some((start, Relation::Cites)), Vec::new());
    while let Some((node, so_far)) = next {
        for (other, relation) in step(node) {
            // A path is as loose as its loosest link.
            let relation = if relation.is_citation() || so_far == Relation::Tethered { so_far } else { relation };
            if stops(other) {
                found(other, relation);
            } else if passed.insert(other.id()) {
                open.push((other, relation));
            }
        }
        next = open.pop();
    }
}
