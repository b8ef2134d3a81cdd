//! Records on their way to the store, in batches of bounded size.

use std::collections::HashSet;

use super::{Failure, Run};
use crate::protocol::{Batch, Conversation, Item, Person, Unit};
use crate::report::Verdict;
use crate::{Fault, limits};

/// Large enough that a batch's sync costs little, and small enough that other writers hardly wait for one.
const BATCH_RECORDS: usize = 2_000;
const BATCH_BYTES: usize = 4 << 20;
/// What a reader's name and its quotes come to, near enough.
const NAME_BYTES: usize = 48;

#[derive(Default)]
pub(super) struct Outbox {
    batch: Batch,
    /// The file of each unit in the batch.
    paths: Vec<String>,
    records: usize,
    bytes: usize,
    /// The people who have been sent, and whether with an account.
    met: HashSet<(String, bool)>,
}

impl Outbox {
    /// Counts a record in, and says whether the batch is now full.
    fn count(&mut self, bytes: usize) -> bool {
        self.records += 1;
        self.bytes += bytes;
        self.records >= BATCH_RECORDS || self.bytes >= BATCH_BYTES
    }
}

fn size(item: &Item) -> usize {
    let size = |source: &stemma_graph::NewSource| source.text.len() + source.readers.len() * NAME_BYTES;
    match item {
        Item::Put(put) => size(&put.source),
        Item::Mail { message, parts, .. } => size(&message.source) + parts.iter().map(size).sum::<usize>(),
        Item::Delete { .. } => 0,
    }
}

impl Run<'_> {
    /// Makes sure of a principal for someone whom later records name.
    pub fn meet(&mut self, person: Person) -> Result<(), Failure> {
        let alias = person.aliases.first().unwrap_or(&person.id).clone();
        let has_account = self.outbox.met.contains(&(alias.clone(), true));
        if person.account.is_none() && (has_account || self.outbox.met.contains(&(alias.clone(), false))) {
            return Ok(());
        }
        self.outbox.met.insert((alias, person.account.is_some()));
        self.outbox.batch.people.push(person);
        if self.outbox.count(0) { self.flush() } else { Ok(()) }
    }

    pub fn seat(&mut self, conversation: Conversation) -> Result<(), Failure> {
        let members: usize = conversation.groups.iter().map(|group| group.members.len()).sum();
        self.outbox.batch.conversations.push(conversation);
        if self.outbox.count(members * NAME_BYTES) { self.flush() } else { Ok(()) }
    }

    /// A unit that spans batches gets its fingerprint in the last, so an interrupted run reads it again.
    pub fn send(&mut self, path: &str, mut unit: Unit) -> Result<(), Failure> {
        let mut items = std::mem::take(&mut unit.items).into_iter().peekable();
        let mut is_full = self.outbox.count(0);
        while let Some(item) = items.next() {
            if size(&item) > BATCH_BYTES && serde_json::to_vec(&item)?.len() as u64 > limits::RECORD_BYTES {
                let fault = Fault::TooLarge { what: "the text of one record", limit: limits::RECORD_BYTES };
                self.report.note(Verdict::Failed, path, fault);
                (unit.fingerprint, self.has_holes) = (None, true);
                continue;
            }
            is_full = self.outbox.count(size(&item));
            unit.items.push(item);
            if is_full && items.peek().is_some() {
                let items = std::mem::take(&mut unit.items);
                self.outbox.batch.units.push(Unit { fingerprint: None, items, ..unit.clone() });
                self.outbox.paths.push(path.to_owned());
                self.flush()?;
                unit.continued = true;
            }
        }
        self.outbox.batch.units.push(unit);
        self.outbox.paths.push(path.to_owned());
        if is_full { self.flush() } else { Ok(()) }
    }

    pub(super) fn flush(&mut self) -> Result<(), Failure> {
        let batch = Batch { dry_run: self.options.dry_run, ..std::mem::take(&mut self.outbox.batch) };
        let paths = std::mem::take(&mut self.outbox.paths);
        (self.outbox.records, self.outbox.bytes) = (0, 0);
        if batch.people.is_empty() && batch.conversations.is_empty() && batch.units.is_empty() {
            return Ok(());
        }
        let applied = self.destination.apply(self.scope.id, &batch)?;
        for refusal in &applied.refused {
            let path = refusal.unit.and_then(|unit| paths.get(unit)).unwrap_or(&self.scope.name);
            self.report.note(Verdict::Failed, path, &refusal.reason);
        }
        self.report.add(applied);
        self.advance(0);
        Ok(())
    }
}
