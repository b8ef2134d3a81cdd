//! What can go wrong in the store. Each message names its cause and is safe to show to the caller.

use crate::ledger;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    Unauthenticated(String),
    #[error("{0}")]
    Forbidden(String),
    /// Absent or hidden: the two must read the same.
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    Conflict(String),
    /// A write that was planned on a value that is no longer current.
    #[error("{detail}")]
    Stale { detail: String, current: serde_json::Value },
    #[error("{0}")]
    TooLarge(String),
    /// Worth trying again later.
    #[error("{0}")]
    Unavailable(String),
    /// The ledger is damaged, newer than this program, or in use.
    #[error(transparent)]
    Ledger(ledger::Error),
    #[error("storage failed: {0}")]
    Storage(String),
}

impl Error {
    /// The one wording for a thing that is absent or hidden.
    pub fn not_found(what: &str, id: &str) -> Self {
        Self::NotFound(format!("no {what} `{id}`"))
    }

    /// Says which field or item of a request the error is about.
    pub fn at(self, place: impl std::fmt::Display) -> Self {
        match self {
            Self::Invalid(detail) => Self::Invalid(format!("{place}: {detail}")),
            Self::Forbidden(detail) => Self::Forbidden(format!("{place}: {detail}")),
            Self::NotFound(detail) => Self::NotFound(format!("{place}: {detail}")),
            Self::TooLarge(detail) => Self::TooLarge(format!("{place}: {detail}")),
            other => other,
        }
    }

    /// Refuses a `size` above `limit`.
    pub fn check_limit(what: &str, size: usize, limit: usize, unit: &str) -> Result<()> {
        if size > limit {
            return Err(Self::TooLarge(format!("{what} has {size} {unit}, and the limit is {limit}")));
        }
        Ok(())
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::Storage(error.to_string())
    }
}

impl From<ledger::Error> for Error {
    fn from(error: ledger::Error) -> Self {
        match error {
            ledger::Error::Invalid(detail) => Self::Invalid(detail),
            ledger::Error::Unavailable(detail) => Self::Unavailable(detail),
            ledger::Error::Storage(detail) => Self::Storage(detail),
            other => Self::Ledger(other),
        }
    }
}
