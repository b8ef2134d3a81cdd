//! The edges between nodes and their inputs, and the search for all that rests on something.

use fixedbitset::Block;

use crate::column::{CHUNK, Column};
use crate::{Input, NodeId, NodeSet, Relation};

const NO_EDGE: u32 = u32::MAX;

/// Following an edge costs a cache miss, and passing over one in order about a hundredth of that. So a walk that has
/// followed this share of all edges gives way to a sweep.
const WALKED_SHARE: usize = 1_024;

/// A chunk whose inputs lie further apart than this is swept as quickly as it could be ruled out.
const NARROW: usize = 32 * CHUNK;

/// An edge is on two lists: its node's inputs, and its input's dependents.
#[derive(Debug, Clone, Copy)]
struct Edge {
    node: NodeId,
    input: Input,
    next_input: u32,
    next_dependent: u32,
}

#[derive(Debug, Clone, Copy)]
struct Links {
    first_input: u32,
    first_dependent: u32,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Edges {
    /// By node.
    links: Column<Links>,
    /// In the order of writing.
    edges: Column<Edge>,
    /// By chunk of `edges`: the lowest and the highest input.
    inputs_between: Column<(NodeId, NodeId)>,
    /// The nodes that gained inputs after they were written.
    extended: Column<NodeId>,
}

impl Edges {
    /// In the order in which they were given.
    pub fn inputs(&self, node: NodeId) -> impl Iterator<Item = Input> {
        self.follow(self.links[node.index()].first_input, |edge| edge.next_input).map(|edge| edge.input)
    }

    /// The nodes that have `node` as an input, and how; newest first.
    pub fn dependents(&self, node: NodeId) -> impl Iterator<Item = (NodeId, Relation)> {
        let first = self.links[node.index()].first_dependent;
        self.follow(first, |edge| edge.next_dependent).map(|edge| (edge.node, edge.input.relation))
    }

    fn follow(&self, first: u32, next: impl Fn(&Edge) -> u32) -> impl Iterator<Item = &Edge> {
        std::iter::successors(self.edges.get(first as usize), move |edge| self.edges.get(next(edge) as usize))
    }

    /// `roots` and all that rests on them; ascending.
    pub fn descendants(&self, roots: &[NodeId]) -> Vec<NodeId> {
        let (mut seen, mut found) = (foldhash::HashSet::default(), Vec::new());
        let most = self.edges.len() / WALKED_SHARE;
        if roots.len() > most || !self.walk(roots.iter().copied(), most, &mut found, |node| seen.insert(node)) {
            return self.sweep(roots);
        }
        found.sort_unstable();
        found
    }

    /// Adds to `found` what `is_new` among `roots` and below them. It gives up after `most` edges, and returns false.
    fn walk(
        &self,
        roots: impl Iterator<Item = NodeId>,
        mut most: usize,
        found: &mut Vec<NodeId>,
        mut is_new: impl FnMut(NodeId) -> bool,
    ) -> bool {
        let mut next = found.len();
        found.extend(roots.filter(|&root| is_new(root)));
        while let Some(&node) = found.get(next) {
            for (dependent, _) in self.dependents(node) {
                let Some(left) = most.checked_sub(1) else { return false };
                most = left;
                found.extend(is_new(dependent).then_some(dependent));
            }
            next += 1;
        }
        true
    }

    /// A node's inputs are written before anything rests on it, so one pass over the edges finds nearly all.
    fn sweep(&self, roots: &[NodeId]) -> Vec<NodeId> {
        const BITS: usize = Block::BITS as usize;
        let mut below = NodeSet::with_capacity(self.links.len());
        roots.iter().for_each(|root| below.insert(root.index()));
        for (edges, (lowest, highest)) in self.edges.chunks().zip(self.inputs_between.iter()) {
            let (inputs, words) = (lowest.index() / BITS..=highest.index() / BITS, below.as_mut_slice());
            if highest.index() - lowest.index() <= NARROW && words[inputs].iter().all(|&word| word == 0) {
                continue;
            }
            for (node, input) in edges.iter().map(|edge| (edge.node.index(), edge.input.node.index())) {
                if words[input / BITS] >> (input % BITS) & 1 == 1 {
                    words[node / BITS] |= 1 << (node % BITS);
                }
            }
        }
        let late: Vec<NodeId> = self.extended.iter().copied().filter(|node| below.contains(node.index())).collect();
        let missed = late.into_iter().flat_map(|node| self.dependents(node)).map(|(dependent, _)| dependent);
        self.walk(missed, usize::MAX, &mut Vec::new(), |node| !below.put(node.index()));

        let mut found = Vec::with_capacity(below.count_ones(..));
        for (first, &(mut word)) in (0..).step_by(BITS).zip(below.as_slice()) {
            while word != 0 {
                found.push(NodeId(first + word.trailing_zeros()));
                word &= word - 1;
            }
        }
        found
    }

    /// Adds the next node.
    pub fn push(&mut self, inputs: &[Input]) {
        let first_input = self.thread(NodeId(self.links.len() as u32), inputs);
        self.links.push(Links { first_input, first_dependent: NO_EDGE });
    }

    /// Appends to an existing node's inputs.
    pub fn extend(&mut self, node: NodeId, inputs: &[Input]) {
        if inputs.is_empty() {
            return;
        }
        if self.extended.iter().next_back() != Some(&node) {
            self.extended.push(node);
        }
        let added = self.thread(node, inputs);
        let first = self.links[node.index()].first_input;
        let edges = std::iter::successors(Some(first), |&at| self.edges.get(at as usize).map(|edge| edge.next_input));
        match edges.take_while(|&at| at != NO_EDGE).last() {
            Some(last) => self.edges[last as usize].next_input = added,
            None => self.links[node.index()].first_input = added,
        }
    }

    /// Stores edges as one list of inputs, and returns its head.
    fn thread(&mut self, node: NodeId, inputs: &[Input]) -> u32 {
        inputs.iter().rev().fold(NO_EDGE, |next_input, &input| {
            let head = &mut self.links[input.node.index()].first_dependent;
            *head = self.edges.push(Edge { node, input, next_input, next_dependent: *head });
            let chunk = *head as usize / CHUNK;
            match self.inputs_between.get(chunk) {
                None => drop(self.inputs_between.push((input.node, input.node))),
                Some(&(lowest, highest)) if (lowest..=highest).contains(&input.node) => {}
                Some(&(low, high)) => self.inputs_between[chunk] = (low.min(input.node), high.max(input.node)),
            }
            *head
        })
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn a_sweep_finds_what_a_walk_does() {
        let (mut rng, mut edges) = (StdRng::seed_from_u64(4), Edges::default());
        for node in 0..12_000u32 {
            let near = (0..rng.random_range(0..3).min(node)).map(|_| rng.random_range(node.saturating_sub(40)..node));
            edges.push(&near.map(|input| Relation::Cites.of(NodeId(input))).collect::<Vec<_>>());
            if node > 9_000 && rng.random_bool(0.1) {
                let [old, input] = [(); 2].map(|()| NodeId(rng.random_range(0..node)));
                edges.extend(old, &[Relation::Saw.of(input)]);
            }
        }
        let mut largest = 0;
        for _ in 0..40 {
            let roots: Vec<NodeId> = (0..rng.random_range(0..6)).map(|_| NodeId(rng.random_range(0..12_000))).collect();
            let (mut walked, mut seen) = (Vec::new(), foldhash::HashSet::default());
            assert!(edges.walk(roots.iter().copied(), usize::MAX, &mut walked, |node| seen.insert(node)));
            walked.sort_unstable();
            assert_eq!(edges.sweep(&roots), walked);
            assert_eq!(edges.descendants(&roots), walked);
            largest = largest.max(walked.len());
        }
        assert!(largest > 100);
    }
}
