//! An entry of the ledger. The chain covers only numbers, times and salted commitments; everything that a caller
//! supplied is in the content beside it, which erasure can replace.

use chrono::{DateTime, Utc};

use crate::encoding::{self, Unreadable};
use crate::stored::Change;
use crate::{Error, Result, format_1};

pub type Hash = [u8; 32];

/// Enough that the commitment to an erased content cannot be used to guess it.
const SALT_BYTES: usize = 16;

/// A salt, and then changes.
#[derive(Debug, Clone)]
pub struct Content(pub Vec<u8>);

impl Content {
    /// With no change yet.
    pub fn salted() -> Self {
        Self([&rand::random::<[u8; SALT_BYTES]>()[..], &[encoding::MARK]].concat())
    }

    pub fn push(&mut self, change: &Change) -> Result<()> {
        encoding::encode(change, &mut self.0)
    }

    pub fn commitment(&self) -> Hash {
        blake3::hash(&self.0).into()
    }
}

#[derive(Debug, Clone)]
pub struct Entry {
    /// Counts from 1, with no gaps.
    pub revision: u64,
    /// Microseconds since 1970.
    pub at: i64,
    /// To the content as it was first written.
    pub commitment: Hash,
    /// The earlier entries whose content this one replaced, each as its revision and its new commitment.
    pub restatements: Vec<u8>,
    /// Of the previous entry's hash and the fields above.
    pub hash: Hash,
    pub content: Content,
}

impl Entry {
    /// As today's records, whichever format the entry was written in.
    pub fn changes(&self) -> Result<Vec<Change>> {
        let unsalted = self.content.0.get(SALT_BYTES..).unwrap_or_default();
        encoding::decode::<format_1::Change, _>(unsalted).map_err(|unreadable| match unreadable {
            Unreadable::Newer => Error::NewerRecord(format!("revision {} of the ledger", self.revision)),
            Unreadable::Damaged => self.damaged("it cannot be decoded"),
        })
    }

    pub fn time(&self) -> DateTime<Utc> {
        DateTime::from_timestamp_micros(self.at).unwrap_or_default()
    }

    pub(crate) fn restated(&self) -> impl Iterator<Item = (u64, Hash)> {
        self.restatements.as_chunks::<40>().0.iter().filter_map(|pair| {
            let (revision, commitment) = pair.split_first_chunk()?;
            Some((u64::from_le_bytes(*revision), commitment.try_into().ok()?))
        })
    }

    pub(crate) fn link(&self, previous: &Hash) -> Hash {
        let mut hasher = blake3::Hasher::new();
        hasher.update(previous).update(&self.revision.to_le_bytes()).update(&self.at.to_le_bytes());
        hasher.update(&self.commitment).update(&self.restatements).finalize().into()
    }

    pub(crate) fn damaged(&self, reason: &str) -> Error {
        Error::Corrupt { revision: self.revision, reason: reason.into() }
    }
}

/// A new entry, and the contents that replace those of earlier entries in the same transaction.
#[derive(Debug, Clone)]
pub struct Append {
    pub entry: Entry,
    pub restated: Vec<(u64, Content)>,
}

impl Append {
    pub fn seal(
        previous: &Hash,
        revision: u64,
        at: DateTime<Utc>,
        content: Content,
        restated: Vec<(u64, Content)>,
    ) -> Self {
        let pairs = restated.iter().flat_map(|(at, content)| at.to_le_bytes().into_iter().chain(content.commitment()));
        let mut entry = Entry {
            revision,
            at: at.timestamp_micros(),
            commitment: content.commitment(),
            restatements: pairs.collect(),
            hash: Hash::default(),
            content,
        };
        entry.hash = entry.link(previous);
        Self { entry, restated }
    }
}
