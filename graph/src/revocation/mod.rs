//! Revocations: one small entry that hides some sources, and with them all that rests on them, until it is lifted.

mod copies;
mod hidden;
mod impact;
mod selection;

use std::sync::Arc;

use chrono::{DateTime, Utc};

pub use self::copies::{Likeness, SourceCopy};
pub use self::hidden::{HiddenCause, HiddenReason, Obstacle, WhyHidden};
pub use self::impact::{Impact, RevocationInfo, RevocationList};
pub use self::selection::Withdrawal;
pub(crate) use self::selection::check_reason;
use crate::column::{CHUNK, Column, by_chunk};
use crate::graph::Gate;
use crate::{Change, Draft, Error, IdKind, NodeId, PrincipalId, Result, Snapshot, Source, Symbol, Unfiltered, View};

/// Which sources an admin withdraws.
#[derive(Debug, Clone, PartialEq, Eq)]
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

impl View<'_> {
    /// The selected sources that this view lists.
    pub fn select(&self, selector: &Selector) -> Vec<NodeId> {
        self.snapshot.select(selector).into_iter().filter(|&node| self.node(node).is_some()).collect()
    }

    /// `roots` and all that rests on them, as far as this view lists them; ascending.
    pub fn descendants(&self, roots: &[NodeId]) -> Vec<NodeId> {
        let mut found = self.snapshot.graph.descendants(roots);
        found.retain(|&node| self.node(node).is_some());
        found
    }
}

impl<'s> Unfiltered<'s> {
    /// The revocations in force, oldest first.
    pub fn revocations(&self) -> impl Iterator<Item = &'s Revocation> + use<'s> {
        self.snapshot().revocations.in_force.values()
    }

    /// How many of `nodes`, which ascend, are memories that are neither retired nor edited away.
    pub fn count_memories(&self, nodes: &[NodeId]) -> usize {
        let graph = &self.snapshot.graph;
        let count = |(chunk, nodes): (usize, &[NodeId])| {
            let (gates, bodies) = (graph.gates.chunk(chunk), graph.bodies.chunk(chunk));
            let counts =
                |at: usize| !gates[at].has(Gate::ERASED | Gate::RETIRED | Gate::EDITED) & bodies[at].kind().is_memory();
            nodes.iter().filter(|node| counts(node.index() % CHUNK)).count()
        };
        by_chunk(nodes, NodeId::index).map(count).sum()
    }
}
