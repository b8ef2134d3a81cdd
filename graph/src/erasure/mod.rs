//! Erasure, in two steps. [`Draft::erase`] hides nodes for good. [`Store::purge`](crate::Store::purge) then takes their
//! text out of earlier entries, and is repeated after a crash until it has been done.

mod holds;
mod names;
mod order;
mod person;
mod purge;
mod redaction;
mod request;
mod retention;
mod tombstone;
mod withdrawals;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use self::holds::{Hold, HoldList, NewHold};
pub use self::names::Names;
pub use self::order::{Erased, ErasureList, ErasureReceipt, ErasureRecord, Order, Redaction};
pub use self::person::Tie;
pub use self::request::{PersonData, PersonErasure, PersonItem, PersonQuery, PersonSearch};
pub use self::retention::Retention;
use self::tombstone::{Fingerprint, Tombstone};
pub use self::withdrawals::{Reapplied, Withdrawals};
use crate::directory::erased_alias;
use crate::graph::Gate;
use crate::node::Body;
use crate::revocation::Selector;
use crate::{Data, Derived, Draft, Key, NodeId, NodeKind, Principal, PrincipalId, Result, Snapshot};

/// How the id starts that takes the place of an erased person's, which is often their mail address.
const PSEUDONYMS: &str = "user:erased-";

#[derive(Debug, Clone)]
pub(crate) enum Change {
    Erased(Box<Erasure>),
    /// No entry holds text that was erased up to this revision.
    Restated {
        through: u64,
    },
    /// Nor does a journal, free space or an index of the node that wrote this.
    Purged {
        through: u64,
    },
}

/// It holds all that a running node needs to forget the same things, even if it reads this only after the purge.
#[derive(Debug, Clone, Default)]
pub(crate) struct Erasure {
    /// These go, with all that rests on them.
    pub nodes: Vec<NodeId>,
    pub tombstones: Vec<Fingerprint>,
    /// The sources that stay, less the words that have tombstones.
    pub redacted: Vec<NodeId>,
    /// Those whose ids, names and aliases leave the directory.
    pub people: Vec<PrincipalId>,
    /// What to take out of the strings that are in no node. The purge empties it.
    pub names: Names,
    /// Records with their new values, in order of key. Without `people`, those also replace all earlier values.
    pub rewritten: Vec<(String, Data)>,
    /// The keys of the records that go.
    pub dropped: Vec<Fingerprint>,
    /// The revocations whose reasons held those names.
    pub reasons: Vec<u64>,
}

/// What to erase.
#[derive(Debug, Clone, Default)]
pub struct Targets {
    /// Sources, passages and derived nodes. The source of a passage stays, without its words.
    pub nodes: Vec<NodeId>,
    /// Headings, titles, addresses and threads to take out of sources that stay.
    pub words: Vec<(NodeId, String)>,
    /// A collection or an author whose later arrivals are refused.
    pub arrivals: Option<Selector>,
    /// Someone to take out of the directory, and the names to take out of reasons and records.
    pub person: Option<(PrincipalId, Names)>,
    /// The keys of records to remove, with their earlier values.
    pub records: Vec<String>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Erasures {
    tombstones: imbl::HashSet<Fingerprint>,
    /// The derived nodes that were named outright. All else follows from the tombstones.
    derived: imbl::Vector<NodeId>,
    people: imbl::OrdSet<PrincipalId>,
    /// Those whose text the ledger still holds, by revision.
    unrestated: imbl::Vector<(u64, Arc<Erasure>)>,
    latest: u64,
    restated_through: u64,
    purged_through: u64,
}

impl Snapshot {
    /// The revision of the latest erasure, or 0. A projection on disk that is older may hold erased text.
    pub fn latest_erasure(&self) -> u64 {
        self.erasures.latest
    }

    /// The erasures up to this revision are complete.
    pub fn purged_through(&self) -> u64 {
        self.erasures.purged_through
    }

    pub fn is_node_erased(&self, node: NodeId) -> bool {
        self.graph.gates.get(node.index()).is_some_and(|gate| gate.has(Gate::ERASED))
    }

    /// Whether this person's data was erased, so that no name or alias may be stored for them again.
    pub fn is_forgotten(&self, person: PrincipalId) -> bool {
        self.erasures.people.contains(&person)
    }

    pub(crate) fn apply_erasure(&mut self, change: Change) {
        match change {
            Change::Erased(erasure) => {
                self.erase_nodes(&erasure);
                self.erase_strings(&erasure);
                self.erasures.latest = self.revision();
                self.erasures.unrestated.push_back((self.revision(), erasure.into()));
            }
            Change::Restated { through } => {
                self.erasures.restated_through = through;
                self.erasures.unrestated.retain(|(revision, _)| *revision > through);
            }
            Change::Purged { through } => self.erasures.purged_through = through,
        }
    }

    fn erase_nodes(&mut self, erasure: &Erasure) {
        let is_derived = |node: &&NodeId| matches!(self.graph.bodies[node.index()], Body::Derived(_));
        self.erasures.derived.extend(erasure.nodes.iter().filter(is_derived).copied());
        self.erasures.tombstones.extend(erasure.tombstones.iter().copied());
        let doomed = self.graph.descendants(&erasure.nodes);
        self.project(|projection, view| projection.erase(&doomed, view));
        for node in doomed {
            self.graph.flag(node, Gate::ERASED | Gate::REVOKED, true);
            self.graph.bodies[node.index()] = Body::Derived(Derived::Erased);
        }
        erasure.redacted.iter().for_each(|&source| self.redact_in_memory(source));
    }

    fn erase_strings(&mut self, erasure: &Erasure) {
        self.erasures.people.extend(erasure.people.iter().copied());
        for (key, data) in &erasure.rewritten {
            let revision = self.records.record(key).map_or(0, |record| record.revision);
            self.records.apply(key.clone(), Some(data.clone()), revision);
        }
        if !erasure.dropped.is_empty() {
            let keys = self.records.under("", "").map(|(key, _)| key);
            let dropped = keys.filter(|key| erasure.dropped.contains(&self.fingerprint(key.as_bytes())));
            dropped.map(String::from).collect::<Vec<_>>().into_iter().for_each(|key| self.records.apply(key, None, 0));
        }
        let told = self.revocations.in_force.values().filter(|revocation| self.is_about_erased(&revocation.selector));
        let numbers: Vec<u64> = told.map(|revocation| revocation.number).chain(erasure.reasons.clone()).collect();
        for number in numbers {
            if let Some(revocation) = self.revocations.in_force.get_mut(&number) {
                revocation.reason = "".into();
            }
        }
    }

    /// A revocation's reason often says what its sources said, so it goes with them.
    fn is_about_erased(&self, selector: &Selector) -> bool {
        let is_redacted = |node| self.graph.source(node).is_some_and(|s| self.has(Tombstone::Redacted(&s.id)));
        match selector {
            Selector::Sources(nodes) => nodes.iter().any(|&node| self.is_node_erased(node) || is_redacted(node)),
            Selector::Collection(name) => self.has(Tombstone::Collection(name)),
            Selector::Author(author) => self.is_author_erased(*author),
        }
    }
}

impl Draft<'_> {
    /// Hides `targets` and all that rests on them for good.
    pub fn erase(&mut self, targets: &Targets) -> Result<()> {
        let mut erasure = Erasure { nodes: targets.nodes.clone(), ..Erasure::default() };
        self.bury(targets, &mut erasure);
        erasure.dropped = targets.records.iter().map(|key| self.fingerprint(key.as_bytes())).collect();
        if let Some((person, names)) = &targets.person {
            self.forget(*person, names, &mut erasure)?;
            erasure.rewritten.retain(|(key, _)| !targets.records.contains(key));
        }
        self.push(crate::Change::Erasure(Change::Erased(Box::new(erasure))))
    }

    /// Gives records new values in place of all that they have had, and removes those of `dropped` likewise.
    pub fn erase_in_records(&mut self, rewritten: BTreeMap<String, Data>, dropped: &[String]) -> Result<()> {
        if rewritten.is_empty() && dropped.is_empty() {
            return Ok(());
        }
        let dropped = dropped.iter().map(|key| self.fingerprint(key.as_bytes())).collect();
        let erasure = Erasure { rewritten: rewritten.into_iter().collect(), dropped, ..Erasure::default() };
        self.push(crate::Change::Erasure(Change::Erased(Box::new(erasure))))
    }

    /// Works out the tombstones, and which sources stay with words taken out.
    fn bury(&self, targets: &Targets, erasure: &mut Erasure) {
        let (view, doomed) = (self.everything(), self.graph.descendants(&targets.nodes));
        let mut bury = |tombstone: Tombstone<'_>| erasure.tombstones.push(tombstone.fingerprint(self));
        let sources = doomed.iter().filter_map(|&node| self.graph.source(node));
        sources.for_each(|source| bury(Tombstone::Source(&source.id)));
        match &targets.arrivals {
            Some(Selector::Collection(name)) => bury(Tombstone::Collection(name)),
            Some(Selector::Author(author)) => bury(Tombstone::Author(&self.directory.get(*author).id)),
            Some(Selector::Sources(_)) | None => {}
        }
        let passages = targets.nodes.iter().filter_map(|&id| view.node(id)).filter(|n| n.kind() == NodeKind::Passage);
        let passages = passages.filter_map(|passage| Some((passage.source_node()?.id(), passage.text().into_owned())));
        for (node, words) in passages.chain(targets.words.iter().cloned()) {
            if let Some(source) = self.graph.source(node).filter(|_| doomed.binary_search(&node).is_err()) {
                bury(Tombstone::Redacted(&source.id));
                bury(Tombstone::Words(&source.id, &words));
                erasure.redacted.push(node);
            }
        }
        erasure.redacted.sort_unstable();
        erasure.redacted.dedup();
    }

    fn forget(&mut self, person: PrincipalId, names: &Names, erasure: &mut Erasure) -> Result<()> {
        let mut principal = Principal { name: None, active: false, ..self.directory.get(person).clone() };
        let mut names = names.clone();
        if !principal.id.starts_with(PSEUDONYMS) {
            let pseudonym = [PSEUDONYMS, &hex::encode(&self.fingerprint(principal.id.as_bytes())[..8])].concat();
            principal.aliases =
                principal.aliases.iter().chain([&principal.id]).map(|name| erased_alias(name)).collect();
            names.renamed = Some((std::mem::replace(&mut principal.id, pseudonym.clone()), pseudonym));
        }
        self.push(crate::Change::Principal(person, principal))?;
        let keys: Vec<Key> = self.directory.keys().filter(|key| key.principal == person).cloned().collect();
        for mut key in keys {
            (key.name, key.revoked) = (None, true);
            self.push(crate::Change::Key(key))?;
        }
        for (key, record) in self.records.under("", "") {
            erasure.rewritten.extend(names.struck_from(key, &record.data).map(|data| (key.into(), data)));
        }
        let named = self.revocations.in_force.values().filter(|revocation| names.are_in(&revocation.reason));
        erasure.reasons = named.map(|revocation| revocation.number).collect();
        (erasure.people, erasure.names) = (vec![person], names);
        Ok(())
    }
}
