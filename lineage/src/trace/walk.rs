//! One step of a walk, through nodes, the manifests that showed them and the runs that were given them.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use stemma_graph::ledger::ReceiptScan;
use stemma_graph::receipt::{Receipt, ReceiptKind, Receipts};
use stemma_graph::{Error, IdKind, Node, NodeId, NodeKind, PrincipalId, Result, View};

use super::{Direction, Link, Root};
use crate::provenance;

#[derive(Clone, Copy)]
pub(super) enum Vertex<'v> {
    Node(Node<'v>),
    /// By the number of its receipt.
    Manifest(u64),
    Run(&'v str),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Key<'v> {
    Node(NodeId),
    Manifest(u64),
    Run(&'v str),
}

impl<'v> Vertex<'v> {
    pub fn key(self) -> Key<'v> {
        match self {
            Self::Node(node) => Key::Node(node.id()),
            Self::Manifest(number) => Key::Manifest(number),
            Self::Run(run) => Key::Run(run),
        }
    }

    pub fn kind(self) -> &'v str {
        match self {
            Self::Node(node) => node.kind_name(),
            Self::Manifest(_) => "manifest",
            Self::Run(_) => "run",
        }
    }
}

pub(super) struct Walk<'v> {
    pub view: &'v View<'v>,
    pub root: Vertex<'v>,
    pub receipts: &'v Receipts,
    direction: Direction,
    /// The root's receipt if it is a manifest; going down, also the open ones that showed something below it.
    reads: BTreeMap<u64, Receipt>,
    shown_in: HashMap<NodeId, Vec<u64>>,
}

impl<'v> Walk<'v> {
    pub fn from(view: &'v View<'v>, receipts: &'v Receipts, root: Root<'_>, direction: Direction) -> Result<Self> {
        let mut reads = BTreeMap::new();
        let root = match root {
            Root::Source(id) => Vertex::Node(view.source(id).ok_or_else(|| Error::not_found("source", id))?),
            Root::Memory(id) => {
                let found =
                    view.find(id).filter(|node| !provenance::is_plumbing(*node) && node.kind() != NodeKind::Source);
                Vertex::Node(found.ok_or_else(|| Error::not_found("memory", id))?)
            }
            Root::Manifest(id) => {
                let manifest = view.snapshot().manifest(receipts, id, view.reader())?;
                Vertex::Manifest(reads.entry(manifest.number).or_insert(manifest).number)
            }
        };
        let mut walk = Self { view, root, receipts, direction, reads, shown_in: HashMap::default() };
        if direction == Direction::Down {
            walk.fetch_reads()?;
        }
        Ok(walk)
    }

    /// A read that nothing rests on is in no node, and is known only from its receipt.
    fn fetch_reads(&mut self) -> Result<()> {
        let top = match self.root {
            Vertex::Node(node) => Some(node.id()),
            Vertex::Manifest(number) => self.view.snapshot().reading_of(number),
            Vertex::Run(_) => None,
        };
        let below = self.view.descendants(top.as_slice());
        for read in self.receipts.scan(ReceiptScan::Showing(&below), 0, usize::MAX)? {
            if matches!(read.kind, ReceiptKind::Manifest | ReceiptKind::Read) && self.is_open(&read.parties) {
                for node in read.nodes.iter().filter(|node| below.binary_search(node).is_ok()) {
                    self.shown_in.entry(*node).or_default().push(read.number);
                }
                self.reads.insert(read.number, read);
            }
        }
        Ok(())
    }

    /// Whether everyone who will see the answer was there when a read was served to `parties`.
    fn is_open(&self, parties: &[PrincipalId]) -> bool {
        let was_there = |party| parties.binary_search(party).is_ok();
        self.view.reader().is_none_or(|reader| reader.parties().iter().all(was_there))
    }

    /// What stands for a node in the answer; `None` if it is to be looked through.
    fn vertex(&self, node: Node<'v>) -> Option<Vertex<'v>> {
        if let Some(reading) = node.reading() {
            let is_shown = reading.kind == ReceiptKind::Manifest && self.is_open(&reading.parties);
            return is_shown.then_some(Vertex::Manifest(reading.receipt));
        }
        // A retired node is reached only from what cites it.
        let is_passed = provenance::is_plumbing(node) || (self.direction == Direction::Down && node.is_retired());
        (!is_passed).then_some(Vertex::Node(node))
    }

    /// Calls `found` with each neighbour of `vertex` in the walk's direction, perhaps more than once.
    pub fn step(&'v self, vertex: Vertex<'v>, passed: &mut HashSet<NodeId>, mut found: impl FnMut(Vertex<'v>, Link)) {
        let run_of = |read: &'v Receipt| read.run.as_deref().map(Vertex::Run);
        let node = match (vertex, self.direction) {
            (Vertex::Run(_), _) => None,
            (Vertex::Node(node), Direction::Up) => {
                node.run().into_iter().for_each(|run| found(Vertex::Run(run), Link::WrittenIn));
                Some(node)
            }
            (Vertex::Node(node), Direction::Down) => {
                for read in self.shown_in.get(&node.id()).into_iter().flatten().filter_map(|n| self.reads.get(n)) {
                    let manifest = (read.kind == ReceiptKind::Manifest).then_some(Vertex::Manifest(read.number));
                    manifest.or_else(|| run_of(read)).into_iter().for_each(|given| found(given, Link::Saw));
                }
                Some(node)
            }
            (Vertex::Manifest(number), direction) => {
                let read = self.reads.get(&number);
                if let Some(read) = read.filter(|_| direction == Direction::Up) {
                    let items = read.nodes.iter().filter_map(|&item| self.vertex(self.view.reach(item)?));
                    return items.for_each(|item| found(item, Link::Saw));
                }
                read.and_then(run_of).into_iter().for_each(|run| found(run, Link::Saw));
                self.view.snapshot().reading_of(number).and_then(|reading| self.view.reach(reading))
            }
        };
        let Some(node) = node else { return };
        let stops = |node| self.vertex(node).is_some();
        let found = |node, relation| self.vertex(node).into_iter().for_each(|next| found(next, Link::from(relation)));
        match self.direction {
            Direction::Up => provenance::look_through(node, Node::all_inputs, stops, passed, found),
            Direction::Down => provenance::look_through(node, Node::all_dependents, stops, passed, found),
        }
    }

    pub fn id(&self, vertex: Vertex<'_>) -> String {
        match vertex {
            Vertex::Node(node) => node.public_id(),
            Vertex::Manifest(number) => self.view.snapshot().mint(IdKind::Manifest, number),
            Vertex::Run(run) => format!("run:{run}"),
        }
    }
}
