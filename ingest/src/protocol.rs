//! What an importer and the store say to each other.
//!
//! An import is made of *units*: a file, or a stretch of a long one. The store remembers each unit's fingerprint
//! and the sources that came from it. It holds keyed hashes only, so that erasure has nothing to find there.

use std::collections::BTreeMap;
use std::fmt;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use stemma_graph::NewSource;
use utoipa::ToSchema;

/// The one person of a store that nobody has set up. The store makes this principal at first use.
pub const ME: &str = "user:me";

/// A keyed hash, as 32 hexadecimal digits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(try_from = "String", into = "String")]
#[schema(as = ImportMark, value_type = String)]
pub struct Mark([u8; 16]);

impl Mark {
    pub fn from_hash(hash: [u8; 32]) -> Self {
        Self(hash.first_chunk().copied().unwrap_or_default())
    }

    /// The hash of `parts`, with this mark as its key.
    pub fn of(&self, parts: &[&[u8]]) -> Self {
        let mut key = [0; 32];
        key[..16].copy_from_slice(&self.0);
        let mut hasher = blake3::Hasher::new_keyed(&key);
        for part in parts {
            hasher.update(&(part.len() as u64).to_le_bytes()).update(part);
        }
        Self::from_hash(hasher.finalize().into())
    }

    pub fn bytes(&self) -> &[u8; 16] {
        &self.0
    }
}

impl fmt::Display for Mark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

impl From<Mark> for String {
    fn from(mark: Mark) -> Self {
        mark.to_string()
    }
}

impl TryFrom<String> for Mark {
    type Error = &'static str;

    fn try_from(digits: String) -> Result<Self, Self::Error> {
        let mut bytes = [0; 16];
        hex::decode_to_slice(digits, &mut bytes).map_err(|_| "expected 32 hexadecimal digits")?;
        Ok(Self(bytes))
    }
}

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
    pub place: Option<Mark>,
    pub modified: DateTime<Utc>,
}

/// One atomic step of an import. A record that is refused leaves the others.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
#[schema(as = ImportBatch)]
pub struct Batch {
    /// Needs the scope `admin`.
    pub people: Vec<Person>,
    /// Needs the scope `admin`.
    pub conversations: Vec<Conversation>,
    pub units: Vec<Unit>,
    /// Stores nothing, and answers with who would gain access to what.
    pub dry_run: bool,
}

/// Someone as an export knows them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = ImportPerson)]
pub struct Person {
    /// The id that they get if no alias names a principal yet.
    pub id: String,
    /// The first is the one by which the import's records name them.
    pub aliases: Vec<String>,
    pub name: Option<String>,
    /// Absent if the export only mentions them.
    pub account: Option<Account>,
}

/// What an export's own directory says of someone.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = ImportAccount)]
pub struct Account {
    pub guest: bool,
    pub deactivated: bool,
    pub age: ExportAge,
}

/// When an export was made, as far as that can be told.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ExportAge {
    /// The latest time that is written in it.
    pub content: Option<DateTime<Utc>>,
    /// Its file's time. Copying changes that, so it only settles what `content` cannot.
    pub file: DateTime<Utc>,
}

impl ExportAge {
    pub fn is_before(self, other: Self) -> bool {
        match self.content.zip(other.content) {
            Some((mine, theirs)) if mine != theirs => mine < theirs,
            _ => self.file < other.file,
        }
    }
}

/// The groups of one channel or chat. A group that it had before and no longer lists keeps only the readers of the
/// history before its own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = ImportConversation)]
pub struct Conversation {
    pub export: Export,
    pub groups: Vec<Group>,
}

/// One export of one conversation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = ImportExport)]
pub struct Export {
    pub conversation: String,
    pub age: ExportAge,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = ImportGroup)]
pub struct Group {
    pub id: String,
    pub name: String,
    pub members: Vec<String>,
    /// For a group that reads the history from this time on.
    pub since: Option<DateTime<Utc>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
#[schema(as = ImportUnit)]
pub struct Unit {
    pub key: Mark,
    /// Given with the unit's last items, if all of it was read.
    pub fingerprint: Option<Mark>,
    /// Whether earlier items of it came in an earlier batch.
    pub continued: bool,
    pub file: Option<Mark>,
    /// The key that a renamed document had.
    pub replaces: Option<Mark>,
    pub likeness: Option<Likeness>,
    pub items: Vec<Item>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[schema(as = ImportItem)]
pub enum Item {
    Put(Box<Put>),
    /// A mail never changes. The same one from another mailbox adds its recipients, and a different one with the
    /// same id is stored beside it.
    Mail {
        message: Box<Put>,
        /// Its quotation and attachments, whose ids start with its own.
        parts: Vec<NewSource>,
        /// Whether its readers are its own recipients, rather than the operator's choice.
        addressed: bool,
    },
    /// With `at`, no version from that time or before brings it back.
    Delete {
        id: String,
        at: Option<DateTime<Utc>>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = ImportPut)]
pub struct Put {
    pub source: NewSource,
    /// When this version was written, if it is an edit. An earlier version never replaces it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revised_at: Option<DateTime<Utc>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub export: Option<Export>,
    /// Whether `occurred_at` is only a file's time. A stored source then keeps the time that it has.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub undated: bool,
}

impl From<NewSource> for Put {
    fn from(source: NewSource) -> Self {
        Self { source, revised_at: None, export: None, undated: false }
    }
}

impl From<Put> for Item {
    fn from(put: Put) -> Self {
        Self::Put(Box::new(put))
    }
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
