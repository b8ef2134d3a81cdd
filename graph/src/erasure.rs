//! Erasure, in two steps. The first hides nodes for good. The second takes their text out of earlier entries, and is
//! repeated after a crash until it has been done.

use serde::{Deserialize, Serialize};

use crate::graph::Gate;
use crate::ledger::{self, Content, Entry};
use crate::node::Body;
use crate::source::{SourceVersion, Span, Stretch};
use crate::{Derived, Draft, NodeId, Result, Snapshot, Store, System};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Change {
    /// Erases `nodes` and all that rests on them. `tombstones` are the fingerprints of the source ids among those.
    Erased { nodes: Vec<NodeId>, tombstones: Vec<[u8; 32]> },
    /// No entry holds text that was erased up to this revision.
    Purged { through: u64 },
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Erasures {
    tombstones: imbl::HashSet<[u8; 32]>,
    latest: u64,
    purged_through: u64,
}

impl Snapshot {
    /// Whether a source with this id was erased, and so can never be stored again.
    pub fn is_erased(&self, source: &str) -> bool {
        let tombstones = &self.erasures.tombstones;
        !tombstones.is_empty() && tombstones.contains(&self.fingerprint(source.as_bytes()))
    }

    /// The revision of the latest erasure, or 0. A projection on disk that is older may hold erased text.
    pub fn latest_erasure(&self) -> u64 {
        self.erasures.latest
    }

    pub fn is_node_erased(&self, node: NodeId) -> bool {
        self.graph.gates.get(node.index()).is_some_and(|gate| gate.has(Gate::ERASED))
    }

    pub(crate) fn apply_erasure(&mut self, change: Change) {
        match change {
            Change::Erased { nodes, tombstones } => {
                for node in self.graph.descendants(&nodes) {
                    self.graph.flag(node, Gate::ERASED | Gate::REVOKED, true);
                    self.entities.forget(node, &self.graph);
                    self.graph.bodies[node.index()] = Body::Derived(Derived::Erased);
                }
                self.erasures.tombstones.extend(tombstones);
                self.erasures.latest = self.revision();
            }
            Change::Purged { through } => self.erasures.purged_through = through,
        }
    }

    /// The entry's content without erased text, if it has any.
    fn redacted(&self, entry: &Entry) -> Result<Option<Content>> {
        let mut next = self.first_node_after(entry.revision - 1);
        let mut content = Content::new();
        for mut change in entry.changes()? {
            let node = next;
            match &mut change {
                crate::Change::Source(version) => {
                    let created = version.spans.iter().filter(|span| span.node >= node).count();
                    next.0 += created as u32 + u32::from(version.node.is_none());
                    if self.is_node_erased(version.node.unwrap_or(node)) {
                        blank(version);
                    }
                }
                crate::Change::Awaited { id } => {
                    next.0 += 1;
                    if self.is_node_erased(node) {
                        id.clear();
                    }
                }
                crate::Change::Derived(derived, _) => {
                    next.0 += 1;
                    if self.is_node_erased(node) {
                        *derived = Derived::Erased;
                    }
                }
                crate::Change::Audience { node: audience, .. } => next.0 += u32::from(*audience == node),
                _ => {}
            }
            content.push(&change)?;
        }
        Ok((content.unsalted() != entry.content.unsalted()).then_some(content))
    }
}

/// Keeps only what later entries need in order to mean the same: the nodes and their inputs.
fn blank(version: &mut SourceVersion) {
    let empty = |span: &Span| Span { node: span.node, words: Stretch::default(), heading: Stretch::default() };
    *version = SourceVersion {
        node: version.node,
        spans: version.spans.iter().map(empty).collect(),
        inputs: std::mem::take(&mut version.inputs),
        ..SourceVersion::default()
    };
}

impl Draft<'_> {
    /// Hides `nodes` and all that rests on them for good. [`Store::purge`] then removes their text.
    pub fn erase(&mut self, nodes: Vec<NodeId>) -> Result<()> {
        let sources = self.graph.descendants(&nodes).into_iter().filter_map(|node| self.graph.source(node));
        let tombstones = sources.map(|source| self.fingerprint(source.id.as_bytes())).collect();
        self.push(crate::Change::Erasure(Change::Erased { nodes, tombstones }))
    }
}

impl Store {
    /// Takes the text of everything that has been erased out of the ledger and its journal.
    pub fn purge(&self, system: &System) -> Result<()> {
        let ledger = self.ledger(system);
        let durable = self.snapshot()?;
        self.write(|draft| {
            if draft.erasures.purged_through >= durable.erasures.latest {
                return Ok(());
            }
            ledger::walk(ledger, 0, |entry| {
                if entry.revision <= durable.erasures.latest {
                    draft.restated.extend(durable.redacted(&entry)?.map(|content| (entry.revision, content)));
                }
                Ok(())
            })?;
            draft.push(crate::Change::Erasure(Change::Purged { through: durable.erasures.latest }))
        })?;
        ledger.scrub()
    }
}
