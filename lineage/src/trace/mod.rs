//! Lineage: all that something rests on, or all that rests on it, nearest first.

mod drawing;
mod node;
mod walk;

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};
use stemma_graph::receipt::Receipts;
use stemma_graph::{IdKind, NodeSet, Records, Relation, Result, View, Wordless};
use utoipa::ToSchema;

use self::walk::{Vertex, Walk};
use crate::order;

pub use self::drawing::Drawing;
pub use self::node::LineageNode;

/// On one page. Only a long run, in which each write saw everything before it, comes near this.
const MOST_EDGES: usize = 200_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = LineageDirection)]
pub enum Direction {
    /// Where it came from.
    Up,
    /// What came of it.
    Down,
}

#[derive(Debug, Clone, Copy)]
pub enum Root<'a> {
    /// Any node with a minted id.
    Memory(&'a str),
    Source(&'a str),
    Manifest(&'a str),
}

/// How the derived end of an edge depends on its input.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = LineageLink)]
pub enum Link {
    /// It rests on the input's words.
    Cites,
    /// It held the input, or its writer had been given it.
    Saw,
    /// It is revoked with the input, but has readers of its own.
    Tethered,
    WrittenIn,
    /// By way of nodes that `kinds` leaves out.
    Through,
}

impl From<Relation> for Link {
    fn from(relation: Relation) -> Self {
        match relation {
            Relation::Cites | Relation::Describes => Self::Cites,
            Relation::Saw => Self::Saw,
            Relation::Tethered => Self::Tethered,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct LineageEdge {
    /// The derived node.
    pub from: String,
    /// Its input.
    pub to: String,
    pub relation: Link,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Lineage {
    pub direction: Direction,
    /// The root comes first, and then the nearest nodes.
    pub nodes: Vec<LineageNode>,
    /// Those that join this page's nodes to each other and to earlier pages.
    pub edges: Vec<LineageEdge>,
    /// How many nodes there are on all pages, not counting the root.
    pub total: usize,
    /// The same, by kind.
    pub counts: BTreeMap<String, usize>,
    /// Whether there is more: on a next page, beyond `depth`, or past the limit on edges.
    pub truncated: bool,
    /// The cursor of the next page.
    pub next: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Question<'a> {
    pub root: Root<'a>,
    pub direction: Direction,
    /// How many steps to go at most.
    pub depth: usize,
    /// The kinds of node to list besides the root; `None` for all.
    pub kinds: Option<Vec<&'a str>>,
    /// How many nodes earlier pages held.
    pub offset: usize,
    pub limit: usize,
}

/// A vertex, and the place in the listing of the nearest listed one on the way to it.
type Reached<'v> = (Vertex<'v>, usize);

/// The vertices up to the end of a page, and what is known of the rest.
#[derive(Default)]
struct Listing<'v> {
    /// Each with its depth.
    listed: Vec<(Reached<'v>, usize)>,
    counts: HashMap<&'v str, usize>,
    goes_deeper: bool,
}

impl Wordless for Listing<'_> {}

impl<'a> Question<'a> {
    /// Everything, on one page.
    pub fn new(root: Root<'a>, direction: Direction) -> Self {
        Self { root, direction, depth: usize::MAX, kinds: None, offset: 0, limit: usize::MAX }
    }

    /// What it lists goes on the read's receipt.
    pub fn answer(&self, view: &View<'_>, records: &Records, receipts: &Receipts) -> Result<Lineage> {
        let walk = Walk::from(view, receipts, self.root, self.direction)?;
        let end = self.offset.saturating_add(self.limit);
        let listing = view.weigh(|| self.list(&walk, end));
        let (edges, too_many) = self.edges(&walk, &listing);
        let page = listing.listed.iter().skip(self.offset);
        let total = listing.counts.values().sum();
        let has_more = total >= end;
        Ok(Lineage {
            direction: self.direction,
            nodes: page.map(|&((vertex, _), depth)| walk.describe(vertex, depth, records)).collect::<Result<_>>()?,
            edges,
            total,
            counts: listing.counts.iter().map(|(&kind, &count)| (kind.into(), count)).collect(),
            truncated: has_more || too_many || listing.goes_deeper,
            next: (has_more && self.limit > 0).then(|| view.snapshot().mint(IdKind::Cursor, end as u64)),
        })
    }

    fn wants(&self, kind: &str) -> bool {
        self.kinds.as_ref().is_none_or(|kinds| kinds.contains(&kind))
    }

    /// Breadth first. Levels past the end of the page are only counted, and so need no sorting.
    fn list<'v>(&self, walk: &'v Walk<'v>, end: usize) -> Listing<'v> {
        let mut listing = Listing::default();
        listing.listed.extend((end > 0).then_some(((walk.root, 0), 0)));
        let (mut nodes, mut others) =
            (NodeSet::with_capacity(walk.view.snapshot().next_node().index()), HashSet::default());
        let mut is_new = |vertex: Vertex<'v>| match vertex {
            Vertex::Node(node) => !nodes.put(node.id().index()),
            other => others.insert(other.key()),
        };
        is_new(walk.root);
        let mut passed = HashSet::default();
        let mut level: Vec<Reached> = vec![(walk.root, 0)];
        for depth in 1.. {
            let mut next = Vec::new();
            for &(vertex, by) in &level {
                walk.step(vertex, &mut passed, |found, _| next.extend(is_new(found).then_some((found, by))));
            }
            if next.is_empty() || depth > self.depth {
                listing.goes_deeper = !next.is_empty();
                break;
            }
            let room = end.saturating_sub(listing.listed.len());
            let kinds = next.iter().map(|(vertex, _)| vertex.kind()).filter(|kind| self.wants(kind));
            let wanted = kinds.inspect(|kind| *listing.counts.entry(kind).or_default() += 1).count();
            if wanted >= room {
                let mut last: Vec<Reached> = Vec::new();
                last.extend(next.iter().filter(|(vertex, _)| room > 0 && self.wants(vertex.kind())));
                listing.listed.extend(sorted(last, room).into_iter().map(|reached| (reached, depth)));
                next = in_memory_order(next);
            } else {
                next = sorted(next, usize::MAX);
                for reached in next.iter_mut().filter(|(vertex, _)| self.wants(vertex.kind())) {
                    listing.listed.push((*reached, depth));
                    reached.1 = listing.listed.len() - 1;
                }
            }
            level = next;
        }
        listing
    }

    /// The page's edges, and whether some were left out.
    fn edges<'v>(&self, walk: &'v Walk<'v>, listing: &Listing<'v>) -> (Vec<LineageEdge>, bool) {
        let vertices: Vec<Vertex> = listing.listed.iter().map(|((vertex, _), _)| *vertex).collect();
        let places: HashMap<_, usize> = vertices.iter().map(|vertex| vertex.key()).zip(0..).collect();
        let mut links: BTreeMap<(usize, usize), Link> = BTreeMap::new();
        for (near, &vertex) in vertices.iter().enumerate() {
            if links.len() > MOST_EDGES {
                break;
            }
            walk.step(vertex, &mut HashSet::default(), |found, link| {
                if let Some(&far) = places.get(&found.key()).filter(|&&far| far != near && far.max(near) >= self.offset)
                {
                    links.entry((near, far)).and_modify(|known| *known = link.min(*known)).or_insert(link);
                }
            });
        }
        let too_many = links.len() > MOST_EDGES;
        for (far, ((_, near), _)) in listing.listed.iter().enumerate().skip(self.offset.max(1)) {
            links.entry((*near, far)).or_insert(Link::Through);
        }
        let edge = |((near, far), relation): ((usize, usize), Link)| {
            let (from, to) = if self.direction == Direction::Up { (near, far) } else { (far, near) };
            LineageEdge { from: walk.id(vertices[from]), to: walk.id(vertices[to]), relation }
        };
        (links.into_iter().map(edge).collect(), too_many)
    }
}

/// A level that is only counted, so that the step from it reads memory from one end to the other.
fn in_memory_order(mut level: Vec<Reached<'_>>) -> Vec<Reached<'_>> {
    level.sort_by_cached_key(|(vertex, _)| if let Vertex::Node(node) = vertex { Some(node.id()) } else { None });
    level
}

/// The first `count` of a level: nodes by content, then manifests as they were served, then runs by id.
fn sorted(level: Vec<Reached<'_>>, count: usize) -> Vec<Reached<'_>> {
    let (mut nodes, mut others) = (Vec::new(), Vec::new());
    for (vertex, by) in level {
        match vertex {
            Vertex::Node(node) => nodes.push((node, by)),
            other => others.push((other, by)),
        }
    }
    order::first(&mut nodes, count, |(node, _)| node);
    others.sort_unstable_by_key(|(vertex, _)| vertex.key());
    nodes.into_iter().map(|(node, by)| (Vertex::Node(node), by)).chain(others).take(count).collect()
}
