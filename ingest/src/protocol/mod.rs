//! What an importer and the store say to each other.
//!
//! An import is made of *units*: a file, or a stretch of a long one. The store remembers each unit's fingerprint
//! and the sources that came from it. It holds keyed hashes only, so that erasure has nothing to find there.

mod batch;
mod mark;

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use self::batch::{Account, Batch, Conversation, Export, ExportAge, Group, Item, Person, Put, Unit};
pub use self::mark::Mark;

/// The one person of a store that nobody has set up. The store makes this principal at first use.
pub const ME: &str = "user:me";

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Imports {
    /// The key under which an importer hashes names, paths and contents for this store.
    pub key: Mark,
    pub imports: Vec<ImportStatus>,
}

/// How fresh one import is.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ImportStatus {
    /// The hash of its name.
    pub id: Mark,
    pub origin: Origin,
    /// The collections of its sources, the largest first.
    pub collections: Vec<String>,
    /// Its sources that are neither deleted nor erased.
    pub sources: u64,
    /// Those of them that are files.
    pub documents: u64,
    /// The time of its latest source.
    pub newest_at: Option<DateTime<Utc>>,
    pub started_at: DateTime<Utc>,
    /// When a run last reached its end. If that is before `started_at`, one is under way or was interrupted.
    pub finished_at: Option<DateTime<Utc>>,
    /// Files and records that failed in that run.
    pub failures: u64,
}

/// Where an import last read from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = ImportOrigin)]
pub struct Origin {
    /// The hash of its path.
    pub place: Mark,
    /// The hash of the file system's own identity for it, which a rename keeps.
    pub inode: Option<Mark>,
    /// Whether all of a folder was imported, so that a file below it belongs to this import.
    pub folder: bool,
}

impl Origin {
    pub fn is_same(&self, other: &Self) -> bool {
        self.place == other.place || (self.inode.is_some() && self.inode == other.inode)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = ImportStart)]
pub struct Start {
    pub origin: Origin,
    /// The principals that the operator named. An unknown one refuses the run before anything is written.
    pub readers: Vec<String>,
    #[serde(default)]
    pub dry_run: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct KnownUnits {
    pub units: Vec<KnownUnit>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct KnownUnit {
    pub key: Mark,
    /// Absent if the unit must be read again, whether or not it has changed.
    pub fingerprint: Option<Mark>,
    /// The unit of the whole file, if this is a stretch of one.
    pub file: Option<Mark>,
    /// How many sources came from it.
    pub sources: u64,
    pub document: Option<KnownDocument>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct KnownDocument {
    /// The id of its source, if it has one that is not erased.
    pub id: Option<String>,
    /// Whether an admin has revoked or erased it.
    pub withdrawn: bool,
    pub likeness: Likeness,
}

/// What a document is recognised by under another name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Likeness {
    /// The hash of its text; absent if it has none.
    pub content: Option<Mark>,
    /// A MinHash of its text.
    pub sketch: Vec<u16>,
    /// The hash of its readers.
    pub audience: Mark,
    /// The folder that it was read from; absent for an archive.
    pub folder: Option<Origin>,
    pub modified: DateTime<Utc>,
    /// The hash of the file system's own identity for the file, which a move keeps.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inode: Option<Mark>,
    /// The hash of the file's name, without its folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<Mark>,
}

/// Sources, by what became of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[schema(as = ImportTally)]
pub struct Tally {
    pub created: u64,
    pub updated: u64,
    pub unchanged: u64,
    pub deleted: u64,
    /// Revoked or erased, or a copy of a document that is.
    pub revoked: u64,
    /// Left alone, because the store has a newer version.
    pub outdated: u64,
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.created += other.created;
        self.updated += other.updated;
        self.unchanged += other.unchanged;
        self.deleted += other.deleted;
        self.revoked += other.revoked;
        self.outdated += other.outdated;
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[schema(as = ImportApplied)]
pub struct Applied {
    pub sources: Tally,
    pub refused: Vec<Refusal>,
    pub new_people: u64,
    /// People whom neither the directory nor the export knows. They are external.
    pub unmatched: Vec<String>,
    /// Conversations whose membership was left alone, because a newer export has been imported.
    pub outdated_rosters: u64,
    /// In a dry run: the sources that each principal would newly be a reader of.
    pub gains: BTreeMap<String, Vec<String>>,
    /// In a dry run: who would join each group.
    pub joins: BTreeMap<String, Vec<String>>,
    /// In a dry run: who is in each group of `gains`.
    pub members: BTreeMap<String, Vec<String>>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = ImportRefusal)]
pub struct Refusal {
    /// The place in the batch of the unit that it is in, if it is in one.
    pub unit: Option<usize>,
    pub reason: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
#[schema(as = ImportFinish)]
pub struct Finish {
    /// Declares that the run saw all that there is, so that what it did not see is deleted.
    pub complete: Option<Complete>,
    pub failures: u64,
    pub dry_run: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
#[schema(as = ImportComplete)]
pub struct Complete {
    /// The known units that the run did not find.
    pub gone: Vec<Mark>,
    /// When the export was made, by prefix of source id. It says nothing of later sources.
    pub horizons: BTreeMap<String, DateTime<Utc>>,
    /// Allows deleting more than a fifth of the import.
    pub confirmed: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[schema(as = ImportFinished)]
pub struct Finished {
    /// Sources that have gone upstream.
    pub gone: u64,
    /// The ids of the first of them.
    pub examples: Vec<String>,
    /// The import's sources, those included.
    pub sources: u64,
    /// Missing sources that are kept, because they are newer than the export.
    pub spared: u64,
    /// Whether nothing was deleted, because it would have been more than a fifth.
    pub stopped: bool,
}
