//! What a run of an import read, skipped and changed.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::protocol::{Applied, Finished, Tally};

/// A report names this many of each kind of thing and counts the rest, so its size does not follow the input's.
const MOST_LISTED: usize = 10_000;

#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub name: String,
    pub dry_run: bool,
    pub files_read: u64,
    pub files_unchanged: u64,
    pub files_renamed: u64,
    pub sources: Tally,
    pub new_people: u64,
    /// People whom neither the directory nor the export knows. They are external.
    pub unmatched: BTreeSet<String>,
    pub outdated_rosters: u64,
    /// Records that are left out on purpose, by reason.
    pub skipped: BTreeMap<String, u64>,
    pub notices: BTreeMap<Verdict, Listed<Notice>>,
    /// In a dry run: the sources that each principal would newly be a reader of.
    pub gains: BTreeMap<String, Listed<String>>,
    /// In a dry run: who would join each group.
    pub joins: BTreeMap<String, Vec<String>>,
    /// In a dry run: who is in each group of `gains`.
    pub members: BTreeMap<String, Vec<String>>,
    /// What a complete sync found gone.
    pub removal: Option<Finished>,
    /// Why a sync that was declared complete deleted nothing.
    pub incomplete: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// Of a kind that is not read.
    NotRead,
    NoText,
    /// Imported, with a gap.
    Partial,
    /// Nothing says who may read it.
    HeldBack,
    Failed,
}

#[derive(Debug, Serialize)]
pub struct Notice {
    pub path: String,
    pub reason: String,
}

#[derive(Debug, Serialize)]
pub struct Listed<T> {
    pub count: u64,
    pub first: Vec<T>,
}

impl<T> Default for Listed<T> {
    fn default() -> Self {
        Self { count: 0, first: Vec::new() }
    }
}

impl<T> Listed<T> {
    fn push(&mut self, item: T) {
        self.count += 1;
        if self.first.len() < MOST_LISTED {
            self.first.push(item);
        }
    }
}

impl Report {
    pub fn failures(&self) -> u64 {
        self.notices.get(&Verdict::Failed).map_or(0, |failed| failed.count)
    }

    pub fn note(&mut self, verdict: Verdict, path: &str, reason: impl ToString) {
        self.notices.entry(verdict).or_default().push(Notice { path: path.to_owned(), reason: reason.to_string() });
    }

    pub(crate) fn skip(&mut self, reason: &str) {
        *self.skipped.entry(reason.to_owned()).or_default() += 1;
    }

    pub(crate) fn add(&mut self, applied: Applied) {
        self.sources += applied.sources;
        self.new_people += applied.new_people;
        self.outdated_rosters += applied.outdated_rosters;
        self.unmatched.extend(applied.unmatched);
        self.joins.extend(applied.joins);
        self.members.extend(applied.members);
        for (reader, sources) in applied.gains {
            let gained = self.gains.entry(reader).or_default();
            sources.into_iter().for_each(|source| gained.push(source));
        }
    }
}
