//! What an importer sends.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use stemma_graph::NewSource;
use utoipa::ToSchema;

use super::{Likeness, Mark};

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
