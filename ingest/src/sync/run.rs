//! What the readers of the formats share during one run.

use std::collections::{BTreeMap, HashMap, HashSet};

use chrono::{DateTime, Utc};

use super::outbox::Outbox;
use super::scope::{Known, Scope};
use super::{Destination, Failure, Options};
use crate::listing::{Entry, Listing};
use crate::protocol::{Mark, Unit};
use crate::report::{Report, Verdict};
use crate::rules::{Access, Grant};
use crate::{Fault, Parser, RULES_FILE};

/// Part of every fingerprint. Raising it makes the next run read every file again, for when a reader has improved.
pub(crate) const READERS_VERSION: &[u8] = b"2";

/// Why the reading of a file ended early.
pub(crate) enum Halt {
    File(Fault),
    Run(Failure),
}

impl From<Fault> for Halt {
    fn from(fault: Fault) -> Self {
        Self::File(fault)
    }
}

impl From<Failure> for Halt {
    fn from(failure: Failure) -> Self {
        Self::Run(failure)
    }
}

pub(super) fn file_key(key: Mark, entry: &Entry) -> Mark {
    key.of(&[b"file", entry.path.as_bytes()])
}

pub(crate) struct Run<'a> {
    pub options: &'a Options,
    pub scope: &'a Scope,
    pub access: &'a Access,
    pub parser: &'a mut Parser,
    pub report: Report,
    /// The key of every hash.
    pub key: Mark,
    /// Whether something that could not be read may hide units, so that an unseen one need not be gone.
    pub has_holes: bool,
    /// When the chat exports were made, by prefix of source id.
    pub(super) horizons: BTreeMap<String, DateTime<Utc>>,
    pub(super) known: Known,
    pub(super) destination: &'a mut dyn Destination,
    pub(super) outbox: Outbox,
    /// The known units that have not been found yet.
    unseen: HashSet<Mark>,
    /// The known stretches of each long file.
    stretches: HashMap<Mark, Vec<Mark>>,
    /// The folders below the root that have rules of their own, with a final slash.
    ruled_apart: Vec<String>,
    bytes_done: u64,
    bytes: u64,
}

impl<'a> Run<'a> {
    #[expect(clippy::too_many_arguments, reason = "called once, with the parts that it holds")]
    pub(super) fn new(
        options: &'a Options,
        scope: &'a Scope,
        access: &'a Access,
        listing: &Listing,
        key: Mark,
        known: Known,
        parser: &'a mut Parser,
        destination: &'a mut dyn Destination,
        report: Report,
    ) -> Self {
        let mut stretches = HashMap::<Mark, Vec<Mark>>::new();
        for (file, stretch) in known.values().filter_map(|unit| Some((unit.file?, unit.key))) {
            stretches.entry(file).or_default().push(stretch);
        }
        let is_unread_rules = |entry: &&Entry| entry.name().eq_ignore_ascii_case(RULES_FILE) && options.rules.is_none();
        let folder_of = |entry: &Entry| entry.path[..entry.path.len() - entry.name().len()].to_owned();
        Self {
            ruled_apart: listing.entries.iter().filter(is_unread_rules).map(folder_of).collect(),
            bytes: listing.entries.iter().map(|entry| entry.size).sum(),
            bytes_done: 0,
            has_holes: listing.has_holes,
            horizons: BTreeMap::new(),
            unseen: known.keys().copied().collect(),
            outbox: Outbox::default(),
            stretches,
            options,
            scope,
            access,
            parser,
            report,
            key,
            known,
            destination,
        }
    }

    /// What the operator grants to a file, or why it is held back.
    pub fn grant(&self, entry: &Entry) -> Result<&'a Grant, &'static str> {
        if self.ruled_apart.iter().any(|folder| entry.path.starts_with(folder)) {
            return Err("its folder has rules of its own; name them with --rules");
        }
        self.access.grant(&entry.path).ok_or("no rule gives it readers")
    }

    /// A fingerprint of `content`, and of all else that decides which sources `entry` gives.
    pub fn fingerprint(&self, entry: &Entry, content: &[u8]) -> Mark {
        let grant = self.grant(entry).ok().map(|grant| (&grant.readers, grant.authoritative, &grant.collection));
        let settings = serde_json::json!([grant, self.scope.name, self.options.format.is_some()]).to_string();
        self.key.of(&[READERS_VERSION, settings.as_bytes(), content])
    }

    pub fn file_key(&self, entry: &Entry) -> Mark {
        file_key(self.key, entry)
    }

    /// Notes that an export of the sources whose ids start with `prefix` reaches to this time.
    pub fn extend_horizon(&mut self, prefix: &str, time: Option<DateTime<Utc>>) {
        let latest = time.max(self.horizons.get(prefix).copied());
        self.horizons.extend(latest.map(|latest| (prefix.to_owned(), latest)));
    }

    pub fn is_known(&self, key: Mark) -> bool {
        self.known.contains_key(&key)
    }

    pub fn is_current(&self, key: Mark, fingerprint: Mark) -> bool {
        self.known.get(&key).is_some_and(|unit| unit.fingerprint == Some(fingerprint))
    }

    /// Notes that a unit is still there, whether or not it is read.
    pub fn keep(&mut self, key: Mark) {
        self.unseen.remove(&key);
    }

    /// The unit to fill and send, or `None` if the store has it already.
    pub fn unit(&mut self, key: Mark, fingerprint: Mark) -> Option<Unit> {
        self.keep(key);
        if self.is_current(key, fingerprint) {
            self.report.sources.unchanged += self.known.get(&key).map_or(0, |unit| unit.sources);
            return None;
        }
        Some(Unit { key, fingerprint: Some(fingerprint), ..Unit::default() })
    }

    /// As [`Self::unit`], for a file that is one unit.
    pub fn file_unit(&mut self, entry: &Entry, fingerprint: Mark) -> Option<Unit> {
        let unit = self.unit(self.file_key(entry), fingerprint);
        *(if unit.is_some() { &mut self.report.files_read } else { &mut self.report.files_unchanged }) += 1;
        unit
    }

    /// Reads a file of many units with `read`, which is given the file's key, unless none of it can have changed.
    pub fn long_file(
        &mut self,
        entry: &Entry,
        read: impl FnOnce(&mut Self, Mark) -> Result<(), Halt>,
    ) -> Result<(), Halt> {
        let (key, plain) = (self.file_key(entry), self.fingerprint(entry, entry.stamp.as_bytes()));
        // The fingerprint of a file that has every stretch that the store knows of it. Of any other, only reading
        // tells which have gone.
        let whole = plain.of(&[b"whole"]);
        self.keep(key);
        let stretches = self.stretches.remove(&key).unwrap_or_default();
        let sound = |stretch: &Mark| self.known.get(stretch).and_then(|unit| unit.fingerprint.map(|_| unit.sources));
        let sources: Option<u64> = stretches.iter().map(sound).sum();
        let is_current = self.is_current(key, whole) || (self.is_current(key, plain) && !self.options.complete);
        if let Some(sources) = sources.filter(|_| is_current) {
            stretches.into_iter().for_each(|stretch| self.keep(stretch));
            self.report.files_unchanged += 1;
            self.report.sources.unchanged += sources;
            return Ok(());
        }
        self.report.files_read += 1;
        read(self, key).inspect_err(|_| self.has_holes = true)?;
        let fingerprint = if stretches.iter().any(|stretch| self.unseen.contains(stretch)) { plain } else { whole };
        Ok(self.send(&entry.path, Unit { key, fingerprint: Some(fingerprint), ..Unit::default() })?)
    }

    /// Runs the reader of one file. If the file fails, the run goes on.
    pub fn attempt(&mut self, entry: &Entry, read: impl FnOnce(&mut Self) -> Result<(), Halt>) -> Result<(), Failure> {
        let done = self.bytes_done + entry.size;
        match read(self) {
            Ok(()) => {}
            Err(Halt::File(fault)) => self.report.note(Verdict::Failed, &entry.path, fault),
            Err(Halt::Run(failure)) => return Err(failure),
        }
        self.advance(done.saturating_sub(self.bytes_done));
        Ok(())
    }

    /// Reports a file that is not imported. What it gave before stays: it has not gone.
    pub fn pass_over(&mut self, entry: &Entry, verdict: Verdict, reason: impl ToString) {
        let key = self.file_key(entry);
        self.stretches.remove(&key).into_iter().flatten().chain([key]).for_each(|key| self.keep(key));
        self.report.note(verdict, &entry.path, reason);
        self.advance(entry.size);
    }

    pub fn advance(&mut self, bytes: u64) {
        self.bytes_done += bytes;
        self.destination.progress(self.bytes_done, self.bytes, &self.report);
    }

    pub(super) fn unseen(&self) -> Vec<Mark> {
        self.unseen.iter().copied().collect()
    }
}
