//! Keyed values in the ledger, for state that has no inputs: settings, cursors, a run's events.
//!
//! A record has no readers, so reading one takes the [`crate::System`] or a draft, and text that may derive from a source
//! belongs in a node.

use std::ops::Bound;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Change, Data, Draft, Result};

#[derive(Debug, Clone)]
pub struct Record {
    /// The revision that last wrote it.
    pub revision: u64,
    pub(crate) data: Data,
}

impl Record {
    pub fn value<T: DeserializeOwned>(&self) -> Result<T> {
        Ok(self.data.read(format_args!("a record in revision {} of the ledger", self.revision))?)
    }
}

/// Keys are paths whose first part names their owner, such as `run/…`.
#[derive(Debug, Clone, Default)]
pub struct Records(imbl::OrdMap<String, Record>);

impl Records {
    pub fn record(&self, key: &str) -> Option<&Record> {
        self.0.get(key)
    }

    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        self.record(key).map(Record::value).transpose()
    }

    /// The records whose keys start with `prefix` and whose remainders are `from` or later, by remainder.
    pub fn under<'a>(&'a self, prefix: &str, from: &str) -> impl Iterator<Item = (&'a str, &'a Record)> + use<'a> {
        let (start, prefix) = ([prefix, from].concat(), prefix.to_owned());
        let later = self.0.range::<_, String>((Bound::Included(start), Bound::Unbounded));
        later.map_while(move |(key, record)| Some((key.strip_prefix(&prefix)?, record)))
    }

    pub(crate) fn apply(&mut self, key: String, value: Option<Data>, revision: u64) {
        match value {
            Some(data) => self.0.insert(key, Record { revision, data }),
            None => self.0.remove(&key),
        };
    }
}

impl Draft<'_> {
    /// Stores nothing if the record already has this value.
    pub fn put_record(&mut self, key: &str, value: &impl Serialize) -> Result<()> {
        let data = Data::of(value)?;
        if self.records.record(key).is_some_and(|record| record.data == data) {
            return Ok(());
        }
        self.push(Change::Record { key: key.into(), value: Some(data) })
    }

    pub fn remove_record(&mut self, key: &str) -> Result<()> {
        if self.records.record(key).is_none() {
            return Ok(());
        }
        self.push(Change::Record { key: key.into(), value: None })
    }
}
