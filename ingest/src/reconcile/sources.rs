//! Writing imported sources, so that the order in which exports arrive does not matter.

use std::borrow::Cow;

use chrono::{DateTime, TimeDelta, Utc};
use stemma_graph::{NewPrincipal, NewSource, NodeId, Outcome, PrincipalId, PrincipalKind, Relation, Result, Time};

use super::BatchWriter;
use super::state::hashed_key;
use super::status::is_displaced;
use crate::protocol::Put;

/// What an import needs to know of a source that the store has.
struct Stored {
    node: NodeId,
    has_same_text: bool,
    occurred_at: Time,
    readers: Vec<PrincipalId>,
    author: Option<PrincipalId>,
    collection: Option<String>,
    is_deleted: bool,
    /// Whether it was written from other sources, as a bot's own post is.
    is_derived: bool,
}

impl BatchWriter<'_, '_> {
    fn stored(&self, new: &NewSource) -> Result<Option<Stored>> {
        let view = self.view();
        let Some((node, source)) = view.source(&new.id).and_then(|node| Some((node, node.source()?))) else {
            return Ok(None);
        };
        Ok(Some(Stored {
            node: node.id(),
            has_same_text: node.text() == new.text,
            occurred_at: source.occurred_at,
            readers: node.readers().unwrap_or_default(),
            author: source.author,
            collection: node.collection().map(str::to_owned),
            is_deleted: node.is_deleted(),
            is_derived: node.inputs().any(|(_, relation)| relation != Relation::Tethered),
        }))
    }

    /// The key and value of the time before which no version of a source is accepted.
    fn threshold(&self, id: &str) -> Result<(String, Option<DateTime<Utc>>)> {
        let key = hashed_key(self.draft, "version", id);
        self.draft.records().get(&key).map(|threshold| (key, threshold))
    }

    pub(super) fn put(&mut self, put: &Put) -> Result<Option<NodeId>> {
        let (stored, (key, threshold)) = (self.stored(&put.source)?, self.threshold(&put.source.id)?);
        let written_at = put.revised_at.unwrap_or(put.source.occurred_at.to_utc());
        let is_old_export =
            stored.is_some() && put.export.as_ref().map_or(Ok(false), |export| self.is_outdated(export))?;
        if Some(written_at) < threshold || (is_old_export && put.revised_at <= threshold) {
            let is_same = stored.as_ref().is_some_and(|stored| stored.has_same_text && !stored.is_deleted);
            *(if is_same { &mut self.applied.sources.unchanged } else { &mut self.applied.sources.outdated }) += 1;
            return Ok(stored.map(|stored| stored.node));
        }
        let mut source = Cow::Borrowed(&put.source);
        if let Some(stored) = &stored {
            // A new time would withdraw every fact of the source, not only those of the paragraph that changed.
            if put.undated {
                source.to_mut().occurred_at = stored.occurred_at;
            }
            if is_old_export {
                source.to_mut().readers = self.draft.directory().ids(stored.readers.iter().copied());
            }
        }
        let node = self.write(source, stored.as_ref(), put.export.is_some())?;
        if put.revised_at.is_some() && node.is_some() {
            self.draft.put_record(&key, &written_at)?;
        }
        Ok(node)
    }

    pub(super) fn delete(&mut self, id: &str, at: Option<DateTime<Utc>>) -> Result<()> {
        if let Some(at) = at {
            let (key, threshold) = self.threshold(id)?;
            let after = at.checked_add_signed(TimeDelta::microseconds(1)).unwrap_or(at);
            if Some(after) < threshold {
                return Ok(());
            }
            self.draft.put_record(&key, &after)?;
        }
        self.applied.sources.deleted += u64::from(self.draft.delete_source(id)?);
        Ok(())
    }

    /// Writes a mail and its parts, and adds their nodes to `nodes`.
    pub(super) fn put_mail(
        &mut self,
        mail: &Put,
        parts: &[NewSource],
        addressed: bool,
        nodes: &mut Vec<NodeId>,
    ) -> Result<()> {
        let (id, node) = self.put_fixed(mail.source.clone(), addressed, mail.undated)?;
        nodes.extend(node);
        if node.is_none() {
            self.applied.sources.revoked += parts.len() as u64;
            return Ok(());
        }
        for mut part in parts.iter().cloned() {
            let own = &mail.source.id;
            part.id = part.id.replacen(own, &id, 1);
            let links = part.tethered_to.iter_mut().chain(&mut part.derived_from.sources);
            links.filter(|link| *link == own).for_each(|link| link.clone_from(&id));
            nodes.extend(self.put_fixed(part, addressed, mail.undated)?.1);
        }
        Ok(())
    }

    /// Anyone can send a mail with any Message-ID. So other words under a known id never replace the first, nor
    /// give their readers access to it: they are stored beside it, and go when it is revoked.
    fn put_fixed(&mut self, mut source: NewSource, addressed: bool, undated: bool) -> Result<(String, Option<NodeId>)> {
        let mut stored = self.stored(&source)?;
        let is_bots_own = |stored: &Stored| {
            let author = source.author.as_deref().and_then(|author| self.draft.directory().find(author));
            stored.is_derived && source.derived_from.is_empty() && stored.author == author
        };
        if stored.as_ref().is_some_and(|stored| !stored.has_same_text && !is_bots_own(stored)) {
            let suffix = hex::encode(&self.draft.fingerprint(source.text.as_bytes())[..6]);
            source.tethered_to.push(source.id.clone());
            source.id = format!("{}~{suffix}", source.id);
            stored = self.stored(&source)?;
        }
        if let Some(stored) = stored.as_ref().filter(|stored| stored.has_same_text) {
            let directory = self.draft.directory();
            let is_current = |id: &PrincipalId| !is_displaced(directory, *id);
            // Only the sender's copy names its blind recipients.
            source
                .readers
                .extend(directory.ids(stored.readers.iter().copied().filter(|id| addressed && is_current(id))));
            source.author =
                stored.author.filter(is_current).map(|author| directory.get(author).id.clone()).or(source.author);
            source.collection = stored.collection.clone();
            if undated || addressed {
                source.occurred_at = stored.occurred_at;
            }
        }
        let node = self.write(Cow::Borrowed(&source), stored.as_ref(), false)?;
        Ok((source.id, node))
    }

    fn write(
        &mut self,
        mut source: Cow<NewSource>,
        stored: Option<&Stored>,
        has_roster: bool,
    ) -> Result<Option<NodeId>> {
        let directory = self.draft.directory();
        let author = source.author.as_deref().and_then(|author| directory.find(author));
        if author.is_some_and(|author| directory.get(author).kind == PrincipalKind::Group) {
            source.to_mut().author = None;
        }
        if self.dry_run {
            self.stand_in(source.to_mut(), has_roster)?;
        }
        let inputs = self.draft.inputs(&source.derived_from, None)?;
        let written = self.draft.put_source(&source, inputs, None)?;
        let tally = &mut self.applied.sources;
        *match written.outcome {
            Outcome::Created => &mut tally.created,
            Outcome::Updated => &mut tally.updated,
            Outcome::Unchanged => &mut tally.unchanged,
            Outcome::Revoked => &mut tally.revoked,
        } += 1;
        if self.dry_run && written.outcome != Outcome::Revoked {
            self.note_gains(&source, stored.filter(|stored| !stored.is_deleted))?;
        }
        Ok(written.node)
    }

    /// In a dry run, the people, rosters and sources of earlier batches are gone, so stand-ins take their places.
    fn stand_in(&mut self, source: &mut NewSource, has_roster: bool) -> Result<()> {
        let view = self.view();
        source.derived_from.sources.retain(|id| view.source(id).is_some());
        drop(view);
        for name in source.readers.iter_mut().chain(&mut source.author) {
            let kind = PrincipalKind::of(name);
            if self.draft.directory().find(name).is_none() && (has_roster || kind != Some(PrincipalKind::Group)) {
                *name = if kind.is_some() { name.clone() } else { format!("user:{name}") };
                self.draft.put_principals(&[NewPrincipal::new(&*name)])?;
            }
        }
        Ok(())
    }

    fn note_gains(&mut self, source: &NewSource, stored: Option<&Stored>) -> Result<()> {
        let directory = self.draft.directory();
        for reader in directory.resolve_all(&source.readers)? {
            let principal = directory.get(reader);
            if stored.is_some_and(|stored| stored.readers.contains(&reader)) {
                continue;
            }
            self.applied.gains.entry(principal.id.clone()).or_default().push(source.id.clone());
            if !principal.members.is_empty() && !self.applied.members.contains_key(&principal.id) {
                self.applied.members.insert(principal.id.clone(), directory.ids(directory.expand(&[reader])));
            }
        }
        Ok(())
    }
}
