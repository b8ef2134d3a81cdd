//! What is left of something erased: a keyed hash, by which it is refused when it arrives again.

use std::borrow::Cow;

use crate::source::SourceVersion;
use crate::{NewSource, PrincipalId, Snapshot};

pub(crate) type Fingerprint = [u8; 32];

#[derive(Debug, Clone, Copy)]
pub(super) enum Tombstone<'a> {
    Source(&'a str),
    Collection(&'a str),
    /// By id: after a restore, a number may be another's.
    Author(&'a str),
    /// Some words of the source with this id have tombstones.
    Redacted(&'a str),
    /// A source's id, and a passage, heading, title, address or thread of it.
    Words(&'a str, &'a str),
}

impl Tombstone<'_> {
    pub fn fingerprint(self, snapshot: &Snapshot) -> Fingerprint {
        // No source id holds a control character.
        let spelled = match self {
            Self::Source(id) => format!("source\0{id}"),
            Self::Collection(name) => format!("collection\0{name}"),
            Self::Author(id) => format!("author\0{id}"),
            Self::Redacted(id) => format!("redacted\0{id}"),
            Self::Words(id, words) => format!("words\0{id}\0{words}"),
        };
        snapshot.fingerprint(spelled.as_bytes())
    }
}

impl Snapshot {
    pub(super) fn has(&self, tombstone: Tombstone<'_>) -> bool {
        let tombstones = &self.erasures.tombstones;
        !tombstones.is_empty() && tombstones.contains(&tombstone.fingerprint(self))
    }

    /// Whether a source with this id was erased, and so can never be stored again.
    pub fn is_erased(&self, source: &str) -> bool {
        self.has(Tombstone::Source(source))
    }

    /// Whether a source is erased by its id, its collection or its author.
    pub(super) fn is_barred(&self, id: &str, collection: Option<&str>, author: Option<PrincipalId>) -> bool {
        self.is_erased(id)
            || collection.is_some_and(|name| self.has(Tombstone::Collection(name)))
            || author.is_some_and(|author| self.is_author_erased(author))
    }

    pub(super) fn is_author_erased(&self, author: PrincipalId) -> bool {
        self.is_forgotten(author) || self.has(Tombstone::Author(&self.directory.get(author).id))
    }

    /// What may be stored of an arriving source: nothing if it was erased, and else all but its redacted words.
    pub fn screened<'n>(&self, new: &'n NewSource) -> Option<Cow<'n, NewSource>> {
        if self.erasures.latest == 0 {
            return Some(Cow::Borrowed(new));
        }
        let author = new.author.as_deref().and_then(|author| self.directory.find(author));
        // The quotation of an erased original would bring its words back.
        if self.is_barred(&new.id, new.collection.as_deref(), author)
            || new.tethered_to.iter().any(|o| self.is_erased(o))
        {
            return None;
        }
        if !self.has(Tombstone::Redacted(&new.id)) {
            return Some(Cow::Borrowed(new));
        }
        let NewSource { id, text, kind, title, url, thread, .. } = new.clone();
        let mut version = SourceVersion { id, text, kind, title, url, thread, ..SourceVersion::default() };
        self.redact(&mut version);
        let SourceVersion { text, title, url, thread, .. } = version;
        Some(Cow::Owned(NewSource { text, title, url, thread, ..new.clone() }))
    }
}
