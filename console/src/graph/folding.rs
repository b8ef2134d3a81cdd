//! Chooses which nodes to draw. The rest of each kind become one node that counts them.

use std::collections::BTreeMap;

use foldhash::HashMap;
use stemma_lineage::{Direction, Lineage, LineageNode, Link};

/// Of one kind on one side: a column that fits a window.
const MOST_OF_A_KIND: usize = 6;

pub enum Shape<'a> {
    Node(&'a LineageNode),
    Fold { kind: &'a str, direction: Direction, count: usize },
}

#[derive(Default)]
pub struct Folded<'a> {
    /// The root comes first.
    pub shapes: Vec<Shape<'a>>,
    /// From an input to what was derived from it, by their places in `shapes`.
    pub edges: BTreeMap<(usize, usize), Link>,
}

impl<'a> Folded<'a> {
    pub fn of(walks: &[&'a Lineage]) -> Self {
        let (mut folded, mut drawn) = (Self::default(), HashMap::default());
        for walk in walks {
            folded.add(walk, &mut drawn);
        }
        for edge in Vec::from_iter(folded.edges.keys().copied()) {
            if folded.has_detour(edge) {
                folded.edges.remove(&edge);
            }
        }
        folded
    }

    /// Whether other edges lead the same way, as they do from a source through its passage to a fact. Drawing it too
    /// would only clutter.
    fn has_detour(&self, (input, derived): (usize, usize)) -> bool {
        let (mut open, mut seen) = (vec![input], vec![false; self.shapes.len()]);
        while let Some(at) = open.pop() {
            // What enters a fold need not be what leaves it.
            if at != input && matches!(self.shapes[at], Shape::Fold { .. }) {
                continue;
            }
            let onward = self.edges.range((at, 0)..(at + 1, 0)).map(|(&edge, _)| edge);
            let others = onward.filter(|&edge| edge != (input, derived)).map(|(_, next)| next);
            open.extend(others.filter(|&next| !std::mem::replace(&mut seen[next], true)));
        }
        seen[derived]
    }

    fn push(&mut self, shape: Shape<'a>) -> usize {
        self.shapes.push(shape);
        self.shapes.len() - 1
    }

    fn add(&mut self, walk: &'a Lineage, drawn: &mut HashMap<&'a str, usize>) {
        let is_up = walk.direction == Direction::Up;
        let mut nearer: HashMap<&str, Vec<&str>> = HashMap::default();
        for edge in &walk.edges {
            let (near, far) = if is_up { (&edge.from, &edge.to) } else { (&edge.to, &edge.from) };
            // Nearly everything touches the root, so that says nothing of which nodes belong together.
            if walk.nodes.first().is_some_and(|root| root.id != *near) {
                nearer.entry(far).or_default().push(near);
            }
        }

        let mut left: BTreeMap<&str, usize> = walk.counts.iter().map(|(kind, count)| (kind.as_str(), *count)).collect();
        let mut nodes = Vec::from_iter(&walk.nodes);
        // A fact cites both its passage and its source, so it can be as near as the passage that should lead to it.
        nodes.sort_by_key(|node| (node.depth, node.kind != "passage"));
        for node in nodes {
            let all = walk.counts.get(&node.kind).copied().unwrap_or_default();
            // Drawing a fold of one would save nothing.
            let is_few = all <= MOST_OF_A_KIND + 1;
            let has_room = left.get(node.kind.as_str()).is_some_and(|left| all - left < MOST_OF_A_KIND);
            let is_joined =
                nearer.get(node.id.as_str()).is_none_or(|near| near.iter().any(|id| drawn.contains_key(id)));
            if node.depth == 0 || is_few || (has_room && is_joined) {
                drawn.entry(&node.id).or_insert_with(|| self.push(Shape::Node(node)));
                if let Some(left) = left.get_mut(node.kind.as_str()).filter(|_| node.depth > 0) {
                    *left = left.saturating_sub(1);
                }
            }
        }

        let folds = left.into_iter().filter(|(_, count)| *count > 0);
        let folds: BTreeMap<&str, usize> = folds
            .map(|(kind, count)| (kind, self.push(Shape::Fold { kind, direction: walk.direction, count })))
            .collect();
        let kinds: HashMap<&str, &str> = walk.nodes.iter().map(|node| (node.id.as_str(), node.kind.as_str())).collect();
        let place = |id: &str| drawn.get(id).or_else(|| folds.get(kinds.get(id)?)).copied();
        let mut joined = vec![false; self.shapes.len()];
        for edge in &walk.edges {
            let Some((input, derived)) = place(&edge.to).zip(place(&edge.from)).filter(|(a, b)| a != b) else {
                continue;
            };
            joined[if is_up { input } else { derived }] = true;
            self.edges.entry((input, derived)).or_insert(edge.relation);
        }
        // A kind that lies wholly past the end of the page is known only by its count.
        for &fold in folds.values().filter(|&&fold| !joined[fold]) {
            self.edges.insert(if is_up { (fold, 0) } else { (0, fold) }, Link::Through);
        }
    }
}

#[cfg(test)]
mod tests {
    use stemma_lineage::LineageEdge;

    use super::*;

    #[test]
    fn a_fan_is_folded_and_every_node_is_counted() {
        let node = |id: String, kind: &str, depth| LineageNode { id, kind: kind.into(), depth, ..Default::default() };
        let edge = |from: String, to: String| LineageEdge { from, to, relation: Link::Cites };
        let passages = (0..40).map(|n| node(format!("p{n}"), "passage", 1));
        let facts = (0..40).rev().map(|n| node(format!("f{n}"), "fact", 2));
        let edges = (0..40).flat_map(|n| {
            [
                edge(format!("p{n}"), "s".into()),
                edge(format!("f{n}"), format!("p{n}")),
                edge(format!("f{n}"), "s".into()),
            ]
        });
        let walk = Lineage {
            direction: Direction::Down,
            nodes: [node("s".into(), "source", 0)].into_iter().chain(passages).chain(facts).collect(),
            edges: edges.collect(),
            total: 89,
            counts: [("passage".into(), 40), ("fact".into(), 40), ("run".into(), 9)].into(),
            truncated: true,
            next: None,
        };
        let folded = Folded::of(&[&walk]);
        let name = |shape: &Shape| match shape {
            Shape::Node(node) => node.id.clone(),
            Shape::Fold { kind, count, .. } => format!("{count}:{kind}"),
        };
        let names: Vec<String> = folded.shapes.iter().map(name).collect();
        assert_eq!(names.join(" "), "s p0 p1 p2 p3 p4 p5 f5 f4 f3 f2 f1 f0 34:fact 34:passage 9:run");
        assert!((1..names.len()).all(|place| folded.edges.keys().any(|&(_, derived)| derived == place)));
        assert_eq!(
            folded.edges.len(),
            names.len(),
            "of the edges past a passage, only that to the fold of facts stays"
        );
    }
}
