//! How an admin names the sources to revoke, erase or hold.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Selector;
use crate::source::MOST_ID_BYTES;
use crate::{Error, Result, Unfiltered};

const MOST_SOURCES: usize = 100_000;
const MOST_REASON_BYTES: usize = 4_096;

/// Names exactly one of `sources`, `collection` and `author`.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Withdrawal {
    pub sources: Option<Vec<String>>,
    /// Every source of this collection, later arrivals too.
    pub collection: Option<String>,
    /// Every source by this principal, later arrivals too.
    pub author: Option<String>,
    #[serde(default)]
    pub reason: String,
    /// Only report what it would touch.
    #[serde(default)]
    pub dry_run: bool,
}

pub(crate) fn check_reason(reason: &str) -> Result<()> {
    Error::check_limit("reason", reason.len(), MOST_REASON_BYTES, "bytes")
}

impl Withdrawal {
    pub fn selector(&self, view: &Unfiltered) -> Result<Selector> {
        check_reason(&self.reason)?;
        match (&self.sources, &self.collection, &self.author) {
            (Some(ids), None, None) => {
                Error::check_limit("sources", ids.len(), MOST_SOURCES, "entries")?;
                let standing = ids.iter().filter(|id| !view.snapshot().is_erased(id));
                let node =
                    |id: &String| view.source(id).map(|node| node.id()).ok_or_else(|| Error::not_found("source", id));
                Ok(Selector::Sources(standing.map(node).collect::<Result<BTreeSet<_>>>()?.into_iter().collect()))
            }
            (None, Some(name), None) => {
                Error::check_limit("collection", name.len(), MOST_ID_BYTES, "bytes")?;
                Ok(Selector::Collection(name.clone()))
            }
            (None, None, Some(author)) => {
                Ok(Selector::Author(view.directory().resolve(author).map_err(|error| error.at("author"))?))
            }
            _ => Err(Error::Invalid("name exactly one of `sources`, `collection` and `author`".into())),
        }
    }
}
