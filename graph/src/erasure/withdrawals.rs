//! All that has been withdrawn from a store, small enough to keep apart and to apply to an older backup.

use std::collections::{BTreeMap, BTreeSet};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::tombstone::{Fingerprint, Tombstone};
use super::{Change as Step, Erasure, Names, Targets};
use crate::directory::erased_alias;
use crate::revocation::{Revocation, Selector};
use crate::{
    Change, Draft, Error, NewPrincipal, Node, NodeId, NodeKind, PrincipalId, Records, Result, Snapshot, Unfiltered,
};

const REASON: &str = "Made after the backup that was restored";

/// It holds ids and keyed hashes, and no word of any source.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Withdrawals {
    /// Tells the store from all others.
    pub store: String,
    pub revision: u64,
    /// When that revision was written.
    pub at: DateTime<Utc>,
    revocations: Vec<Revoked>,
    /// Of erased sources, words, collections and authors.
    tombstones: Vec<String>,
    /// The memories that were erased outright, each as its id and the time of its writing.
    #[schema(value_type = Vec<Vec<String>>)]
    memories: Vec<(String, DateTime<Utc>)>,
    /// Those whose data was erased: each one's new id, and hashes of the old one and their aliases.
    forgotten: BTreeMap<String, Vec<String>>,
    inactive: Vec<String>,
    revoked_keys: BTreeSet<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = RevokedSelection)]
enum Revoked {
    Sources(BTreeSet<String>),
    Collection(String),
    Author(String),
}

/// What applying [`Withdrawals`] changed.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct Reapplied {
    pub revocations: usize,
    /// Sources, passages and other memories, not counting what rests on them.
    pub erased: usize,
    pub people_forgotten: usize,
    pub deactivated: usize,
    pub keys_revoked: usize,
}

impl Snapshot {
    /// The same in every backup of this store, and in no other store.
    pub fn identity(&self) -> String {
        hex::encode(&self.fingerprint(b"store")[..16])
    }

    /// One revocation as one or two: sources that have moved out of its collection or author stay covered.
    fn describe(&self, revocation: &Revocation) -> impl Iterator<Item = Revoked> {
        let watched = match &*revocation.selector {
            Selector::Sources(_) => None,
            Selector::Collection(name) => Some(Revoked::Collection(name.clone())),
            Selector::Author(author) => Some(Revoked::Author(self.directory.get(*author).id.clone())),
        };
        let covered = revocation.sources().filter_map(|node| self.graph.source(node));
        let apart = covered.filter(|source| match &*revocation.selector {
            Selector::Sources(_) => true,
            Selector::Collection(name) => {
                source.collection.is_none_or(|symbol| self.symbols.get(symbol.number()) != name)
            }
            Selector::Author(author) => source.author != Some(*author),
        });
        let ids: BTreeSet<String> = apart.map(|source| source.id.to_string()).collect();
        watched.into_iter().chain((!ids.is_empty()).then_some(Revoked::Sources(ids)))
    }

    fn written_at(&self, node: NodeId) -> DateTime<Utc> {
        self.time_of(self.revision_of(node)).unwrap_or_default()
    }
}

impl Unfiltered<'_> {
    pub fn withdrawals(&self) -> Withdrawals {
        let (snapshot, directory) = (self.snapshot(), self.directory());
        let mut tombstones: Vec<String> = snapshot.erasures.tombstones.iter().map(hex::encode).collect();
        tombstones.sort_unstable();
        let memory = |&node: &NodeId| (snapshot.mint(crate::IdKind::Node, node.0.into()), snapshot.written_at(node));
        let forgotten = snapshot.erasures.people.iter().map(|&person| directory.get(person));
        Withdrawals {
            store: snapshot.identity(),
            revision: snapshot.revision(),
            at: snapshot.time(),
            revocations: self.revocations().flat_map(|revocation| snapshot.describe(revocation)).collect(),
            tombstones,
            memories: snapshot.erasures.derived.iter().map(memory).collect(),
            forgotten: forgotten.map(|person| (person.id.clone(), person.aliases.clone())).collect(),
            inactive: directory.ids(directory.iter().filter(|(_, principal)| !principal.active).map(|(id, _)| id)),
            revoked_keys: directory.keys().filter(|key| key.revoked).map(|key| key.id()).collect(),
        }
    }
}

impl Draft<'_> {
    /// Withdraws what `withdrawals` lists and this store still has. It lifts nothing. `records` names those that go
    /// with a person.
    pub fn reapply(
        &mut self,
        withdrawals: &Withdrawals,
        records: impl Fn(&Records, PrincipalId) -> Vec<String>,
    ) -> Result<Reapplied> {
        if withdrawals.store != self.identity() {
            return Err(Error::Invalid("these withdrawals are from another store".into()));
        }
        let mut done = Reapplied { erased: self.reapply_erasures(withdrawals)?, ..Reapplied::default() };
        for (id, aliases) in &withdrawals.forgotten {
            let was_known =
                self.directory.iter().find(|(_, known)| known.id == *id || aliases.contains(&erased_alias(&known.id)));
            let person = match was_known {
                Some((person, _)) if self.is_forgotten(person) => continue,
                Some((person, _)) => person,
                None => self.principal(NewPrincipal { aliases: Some(aliases.clone()), ..NewPrincipal::new(id) })?,
            };
            let (names, records) = (Names::of(self.directory.get(person), &[]), records(self.records(), person));
            self.erase(&Targets { person: Some((person, names)), records, ..Targets::default() })?;
            done.people_forgotten += 1;
        }
        let in_force: Vec<Revoked> = self.revocations.in_force.values().flat_map(|r| self.describe(r)).collect();
        for revoked in withdrawals.revocations.iter().filter(|revoked| !in_force.contains(revoked)) {
            let selector = match revoked {
                Revoked::Collection(name) => Selector::Collection(name.clone()),
                Revoked::Author(id) => Selector::Author(self.principal(NewPrincipal::new(id))?),
                Revoked::Sources(ids) => {
                    let standing: Vec<&String> = ids.iter().filter(|id| !self.is_erased(id)).collect();
                    Selector::Sources(standing.into_iter().map(|id| self.source_or_awaited(id)).collect::<Result<_>>()?)
                }
            };
            self.revoke(selector, REASON, None)?;
            done.revocations += 1;
        }
        done.keys_revoked = self.revoke_keys(|key| !key.revoked && withdrawals.revoked_keys.contains(&key.id()))?;
        for id in &withdrawals.inactive {
            if self.directory.find(id).is_some_and(|principal| self.directory.get(principal).active) {
                self.put_principals(&[NewPrincipal { active: Some(false), ..NewPrincipal::new(id) }])?;
                done.deactivated += 1;
            }
        }
        Ok(done)
    }

    fn reapply_erasures(&mut self, withdrawals: &Withdrawals) -> Result<usize> {
        let mut tombstones = Vec::new();
        for text in &withdrawals.tombstones {
            let mut tombstone = Fingerprint::default();
            hex::decode_to_slice(text, &mut tombstone).map_err(|e| Error::Invalid(format!("tombstones: {e}")))?;
            tombstones.extend((!self.erasures.tombstones.contains(&tombstone)).then_some(tombstone));
        }
        let has_news = !tombstones.is_empty();
        if has_news {
            self.push(Change::Erasure(Step::Erased(Box::new(Erasure { tombstones, ..Erasure::default() }))))?;
        }
        let (view, mut targets) = (self.everything(), Targets::default());
        for (node, source) in view.sources().filter(|_| has_news).filter_map(|node| Some((node, node.source()?))) {
            // What a review kept of a forgotten person's stays.
            let author = source.author.filter(|&author| !self.is_forgotten(author));
            if self.is_barred(&source.id, node.collection(), author) {
                targets.nodes.push(node.id());
            } else if self.has(Tombstone::Redacted(&source.id)) {
                let passages = node.dependents().map(|(node, _)| node).filter(|node| node.kind() == NodeKind::Passage);
                let gone = passages.filter(|passage| self.has(Tombstone::Words(&source.id, &passage.text())));
                targets.nodes.extend(gone.map(Node::id));
                targets.words.push((node.id(), String::new()));
            }
        }
        // After a restore, the same id is minted again for another memory.
        let same = |(id, at): &(String, _)| view.find(id).map(Node::id).filter(|&node| self.written_at(node) == *at);
        targets.nodes.extend(withdrawals.memories.iter().filter_map(same));
        drop(view);
        if !targets.nodes.is_empty() || !targets.words.is_empty() {
            self.erase(&targets)?;
        }
        Ok(targets.nodes.len())
    }

    /// Someone who came after the backup is created, so that what covers them is in force when they come again.
    fn principal(&mut self, new: NewPrincipal) -> Result<PrincipalId> {
        let id = new.id.clone();
        if self.directory.find(&id).is_none() {
            self.put_principals(&[NewPrincipal { external: Some(true), ..new }])?;
        }
        self.directory.resolve(&id)
    }
}
