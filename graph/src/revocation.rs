//! Revocations: one small entry that hides some sources, and with them all that rests on them, until it is lifted.

use std::sync::Arc;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::column::{CHUNK, Column, by_chunk};
use crate::graph::Gate;
use crate::{Change, Draft, Error, IdKind, Node, NodeId, PrincipalId, Result, Snapshot, Source, Symbol, View};

/// Which sources an admin withdraws.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Selector {
    Sources(Vec<NodeId>),
    /// Also covers later arrivals.
    Collection(String),
    /// Also covers later arrivals.
    Author(PrincipalId),
}

#[derive(Debug, Clone)]
pub struct Revocation {
    pub number: u64,
    pub selector: Arc<Selector>,
    pub reason: Arc<str>,
    pub by: Option<PrincipalId>,
    pub at: DateTime<Utc>,
    /// A source stays covered when it moves to another collection or author. One that moves back is here twice.
    covered: Column<NodeId>,
}

impl Revocation {
    pub fn sources(&self) -> impl Iterator<Item = NodeId> {
        self.covered.iter().copied()
    }
}

/// What a revocation of later arrivals looks for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Trait {
    Collection(Symbol),
    Author(PrincipalId),
}

fn traits(source: &Source) -> impl Iterator<Item = Trait> {
    source.collection.map(Trait::Collection).into_iter().chain(source.author.map(Trait::Author))
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Revocations {
    pub in_force: imbl::OrdMap<u64, Revocation>,
    watching: imbl::HashMap<Trait, Vec<u64>>,
    made: u64,
    /// All that the latest one hid, or found hidden already.
    latest_reach: Arc<Vec<NodeId>>,
}

impl Revocations {
    /// Puts a source that is new, or has moved, under the revocations that watch for it. Returns how many.
    pub fn cover(&mut self, node: NodeId, before: Option<&Source>, source: &Source) -> u32 {
        let gained = traits(source).filter(|&new| before.is_none_or(|before| traits(before).all(|old| old != new)));
        let mut strikes = 0;
        for number in gained.filter_map(|gained| self.watching.get(&gained)).flatten() {
            if let Some(revocation) = self.in_force.get_mut(number) {
                revocation.covered.push(node);
                strikes += 1;
            }
        }
        strikes
    }
}

impl Snapshot {
    pub(crate) fn select(&self, selector: &Selector) -> Vec<NodeId> {
        let wanted = match selector {
            Selector::Sources(nodes) => return nodes.clone(),
            Selector::Collection(name) => self.symbols.find(name).map(|number| Trait::Collection(Symbol::new(number))),
            Selector::Author(author) => Some(Trait::Author(*author)),
        };
        let has_it = |node: &NodeId| self.graph.source(*node).is_some_and(|s| traits(s).any(|t| Some(t) == wanted));
        self.sources.nodes.iter().copied().filter(has_it).collect()
    }

    pub(crate) fn apply_revocation(&mut self, selector: Selector, reason: String, by: Option<PrincipalId>) {
        let sources = self.select(&selector);
        let mut covered = Column::default();
        for &source in &sources {
            covered.push(source);
            self.graph.strike(source, 1);
        }
        self.revocations.latest_reach = Arc::new(self.graph.withdraw(&sources));

        self.revocations.made += 1;
        let number = self.revocations.made;
        let watched = match &selector {
            Selector::Sources(_) => None,
            Selector::Collection(name) => Some(Trait::Collection(Symbol::new(self.symbols.intern(name)))),
            Selector::Author(author) => Some(Trait::Author(*author)),
        };
        if let Some(watched) = watched {
            self.revocations.watching.entry(watched).or_default().push(number);
        }
        let revocation =
            Revocation { number, selector: selector.into(), reason: reason.into(), by, at: self.time(), covered };
        self.revocations.in_force.insert(number, revocation);
    }

    pub(crate) fn apply_lifting(&mut self, number: u64) {
        let sources: Vec<NodeId> = self.revocations.in_force.remove(&number).iter().flat_map(|r| r.sources()).collect();
        for &source in &sources {
            self.graph.strike(source, -1);
        }
        self.graph.refresh(&sources);
    }
}

impl Draft<'_> {
    /// Returns the revocation's id.
    pub fn revoke(&mut self, selector: Selector, reason: &str, by: Option<PrincipalId>) -> Result<String> {
        self.push(Change::Revoked { selector, reason: reason.into(), by })?;
        Ok(self.mint(IdKind::Revocation, self.revocations.made))
    }

    /// The sources of the revocation just made, and all that rests on them; ascending.
    pub fn just_revoked(&self) -> Arc<Vec<NodeId>> {
        self.revocations.latest_reach.clone()
    }

    /// Lifts that revocation alone: a source that another covers stays hidden.
    pub fn lift(&mut self, id: &str) -> Result<()> {
        let number = self.number(IdKind::Revocation, id).filter(|n| self.revocations.in_force.contains_key(n));
        self.push(Change::Lifted(number.ok_or_else(|| Error::not_found("revocation in force with the id", id))?))
    }
}

/// One reason for which a reader does not see something.
pub enum Obstacle<'v> {
    Revoked(Node<'v>, &'v Revocation),
    Deleted(Node<'v>),
    /// A passage that it cites has been edited away, or a source's description has changed.
    Edited(Node<'v>),
    /// These parties are not among the readers of a source or of a run's audience.
    Unreadable(Node<'v>, Vec<PrincipalId>),
}

impl<'s> View<'s> {
    /// The revocations in force, oldest first. A reader's view has none.
    pub fn revocations(&self) -> impl Iterator<Item = &'s Revocation> + use<'s> {
        let unfiltered = self.reader().is_none();
        self.snapshot.revocations.in_force.values().filter(move |_| unfiltered)
    }

    /// The selected sources that this view lists.
    pub fn select(&self, selector: &Selector) -> Vec<NodeId> {
        self.snapshot.select(selector).into_iter().filter(|&node| self.node(node).is_some()).collect()
    }

    /// How many of `nodes`, which ascend, are memories that are neither retired nor edited away. A reader's view has none.
    pub fn count_memories(&self, nodes: &[NodeId]) -> usize {
        let graph = &self.snapshot.graph;
        let count = |(chunk, nodes): (usize, &[NodeId])| {
            let (gates, bodies) = (graph.gates.chunk(chunk), graph.bodies.chunk(chunk));
            let counts =
                |at: usize| !gates[at].has(Gate::ERASED | Gate::RETIRED | Gate::EDITED) & bodies[at].kind().is_memory();
            nodes.iter().filter(|node| counts(node.index() % CHUNK)).count()
        };
        if self.reader().is_none() { by_chunk(nodes, NodeId::index).map(count).sum() } else { 0 }
    }

    /// `roots` and all that rests on them, as far as this view lists them; ascending.
    pub fn descendants(&self, roots: &[NodeId]) -> Vec<NodeId> {
        let mut found = self.snapshot.graph.descendants(roots);
        found.retain(|&node| self.node(node).is_some());
        found
    }
}

impl<'v> Node<'v> {
    /// Why `parties` do not see this node, nearest cause first. For a node of the unfiltered view.
    pub fn obstacles(self, parties: &[PrincipalId]) -> Vec<Obstacle<'v>> {
        let (view, mut obstacles) = (self.view, Vec::new());
        let memberships: Vec<_> = parties.iter().map(|&party| (party, view.directory().memberships(party))).collect();
        // With each node, whether its readers and its edits still matter along the path to it.
        let (mut queue, mut seen, mut next) = (vec![(self, true, true)], foldhash::HashSet::default(), 0);
        while let Some(&(node, restricts, cited)) = queue.get(next) {
            next += 1;
            if !seen.insert((node.id(), restricts, cited)) {
                continue;
            }
            if view.snapshot.graph.is_struck(node.id()) {
                let covering = view.revocations().filter(|r| r.sources().any(|source| source == node.id()));
                obstacles.extend(covering.map(|revocation| Obstacle::Revoked(node, revocation)));
            }
            if view.snapshot.graph.gate(node.id()).has(Gate::DELETED) {
                obstacles.push(Obstacle::Deleted(node));
            }
            let inherits_edit = || node.inputs().any(|(input, how)| how.is_citation() && input.is_edited_away());
            if cited && node.is_edited_away() && !inherits_edit() {
                obstacles.push(Obstacle::Edited(node));
            }
            if let Some(list) = node.readers().filter(|_| restricts && node.kind() != crate::NodeKind::Passage) {
                let outside = memberships.iter().filter(|(_, names)| !names.iter().any(|name| list.contains(name)));
                let outside: Vec<PrincipalId> = outside.map(|(party, _)| *party).collect();
                obstacles.extend((!outside.is_empty()).then_some(Obstacle::Unreadable(node, outside)));
            }
            let step = |(input, how): (Node<'v>, crate::Relation)| {
                (input, restricts && how != crate::Relation::Tethered, cited && how.is_citation())
            };
            queue.extend(node.inputs().map(step));
        }
        obstacles
    }
}
