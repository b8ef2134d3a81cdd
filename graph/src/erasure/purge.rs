//! Restating the ledger's entries without what has been erased.

use super::tombstone::Tombstone;
use super::{Change as Step, Erasure};
use crate::ledger::stored::{self, Convert};
use crate::ledger::{self, Content, Entry};
use crate::source::{SourceVersion, Span, Stretch};
use crate::{Change, Data, Derived, Error, NodeId, Result, Snapshot, Store, System};

impl Store {
    /// Takes the text of everything that has been erased out of the ledger and its journal, and has `projections` do
    /// the same for theirs. Does nothing if that has been done.
    pub fn purge(&self, system: &System, projections: impl FnOnce() -> Result<()>) -> Result<()> {
        let (ledger, snapshot) = (self.ledger(system), self.snapshot()?);
        let through = snapshot.erasures.latest;
        if snapshot.erasures.purged_through >= through {
            return Ok(());
        }
        let _span = tracing::debug_span!("purge", through).entered();
        while !self.restate(system, through)? {}
        let erased = (0..snapshot.next_node().0).map(NodeId).filter(|&node| snapshot.is_node_erased(node));
        ledger.unshare(&erased.collect::<Vec<_>>())?;
        projections()?;
        ledger.scrub()?;
        self.write(|draft| match draft.erasures.purged_through < through {
            true => draft.push(Change::Erasure(Step::Purged { through })),
            false => Ok(()),
        })
    }

    /// Reads the ledger while writes go on. False if another purge committed meanwhile, as its work would be undone.
    fn restate(&self, system: &System, wanted: u64) -> Result<bool> {
        let snapshot = self.snapshot()?;
        let (done, through) = (snapshot.erasures.restated_through, snapshot.erasures.latest);
        if done >= wanted {
            return Ok(true);
        }
        let mut restated = Vec::new();
        ledger::walk(self.ledger(system), 0, |entry| {
            if entry.revision <= through {
                restated.extend(snapshot.restated(&entry)?.map(|content| (entry.revision, content)));
            }
            Ok::<_, Error>(())
        })?;
        self.write(|draft| {
            if draft.erasures.restated_through != done {
                return Ok(false);
            }
            draft.restated.clone_from(&restated);
            draft.push(Change::Erasure(Step::Restated { through })).map(|()| true)
        })
    }
}

impl Snapshot {
    /// Whether an entry still holds something that has been erased.
    pub(crate) fn finds_erased(&self, entry: &Entry) -> Result<bool> {
        Ok(entry.revision <= self.erasures.latest && self.restated(entry)?.is_some())
    }

    /// The entry's content without erased text, if it has any.
    fn restated(&self, entry: &Entry) -> Result<Option<Content>> {
        let (mut next, before, mut after) = (self.first_node_after(entry.revision - 1), entry.changes()?, Vec::new());
        for mut change in before.iter().cloned().map(stored::Change::convert) {
            self.blank_nodes(&mut change, &mut next);
            let mut later = self.erasures.unrestated.iter().filter(|(revision, _)| entry.revision <= *revision);
            if later.all(|(_, erasure)| self.blank_strings(&mut change, erasure)) && self.blank_type(&mut change, entry)
            {
                after.push(Convert::<stored::Change>::convert(change));
            }
        }
        if after == before {
            return Ok(None);
        }
        let mut content = Content::salted();
        after.iter().try_for_each(|change| content.push(change))?;
        Ok(Some(content))
    }

    /// `next` is the node that the change would create, and is moved past those that it does.
    fn blank_nodes(&self, change: &mut Change, next: &mut NodeId) {
        let node = *next;
        match change {
            Change::Source(version) => {
                let created = version.spans.iter().filter(|span| span.node >= node).count();
                next.0 += created as u32 + u32::from(version.node.is_none());
                if self.is_node_erased(version.node.unwrap_or(node)) {
                    blank(version);
                } else if self.has(Tombstone::Redacted(&version.id)) {
                    self.redact(version);
                }
            }
            Change::Awaited { id } => {
                next.0 += 1;
                if self.is_node_erased(node) {
                    id.clear();
                }
            }
            Change::Derived(derived, _) => {
                next.0 += 1;
                if self.is_node_erased(node) {
                    *derived = Derived::Erased;
                }
            }
            Change::Audience { node: audience, .. } => next.0 += u32::from(*audience == node),
            Change::Revoked { selector, reason, .. } if self.is_about_erased(selector) => reason.clear(),
            _ => {}
        }
    }

    /// Takes the headers of erased tables out of a definition. False if the whole change is to go.
    fn blank_type(&self, change: &mut Change, entry: &Entry) -> bool {
        let Change::Entities(defined) = change else { return true };
        self.projection.0.restate(defined, entry.revision.max(self.erasures.restated_through + 1))
    }

    /// Takes what was erased out of the strings that are in no node. False if the whole change is to go.
    fn blank_strings(&self, change: &mut Change, erasure: &Erasure) -> bool {
        let Erasure { people, names, rewritten, dropped, .. } = erasure;
        if people.is_empty() && rewritten.is_empty() && dropped.is_empty() {
            return true;
        }
        let strike = |key: &str, data: &mut Data| {
            let struck = if people.is_empty() {
                rewritten.binary_search_by(|(other, _)| other.as_str().cmp(key)).ok().map(|at| rewritten[at].1.clone())
            } else {
                names.struck_from(key, data)
            };
            if let Some(struck) = struck {
                *data = struck;
            }
        };
        match change {
            Change::Principal(id, principal) if people.contains(id) => {
                let now = self.directory.get(*id);
                (principal.id, principal.name, principal.aliases) = (now.id.clone(), None, now.aliases.clone());
            }
            Change::Key(key) if people.contains(&key.principal) => key.name = None,
            Change::Revoked { reason, .. } if names.are_in(reason) => reason.clear(),
            Change::Record { key, value } => {
                value.iter_mut().for_each(|data| strike(key, data));
                let is_spent = names.are_in(key) && self.records.record(key).is_none();
                return !is_spent && !dropped.contains(&self.fingerprint(key.as_bytes()));
            }
            Change::Erasure(Step::Erased(earlier)) => {
                earlier.names = super::Names::default();
                earlier.rewritten.iter_mut().for_each(|(key, data)| strike(key, data));
                earlier.rewritten.retain(|(key, _)| !dropped.contains(&self.fingerprint(key.as_bytes())));
            }
            _ => {}
        }
        true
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
