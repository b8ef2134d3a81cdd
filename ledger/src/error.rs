//! What can go wrong with a ledger. Each message names its cause and is safe to show to the caller.

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    /// A setting or a file that cannot be used.
    #[error("{0}")]
    Invalid(String),
    /// Worth trying again later.
    #[error("{0}")]
    Unavailable(String),
    #[error("the ledger is damaged at revision {revision}: {reason}; restore it from a backup")]
    Corrupt { revision: u64, reason: String },
    #[error("the store has format {found}, but this version of Stemma reads up to {known}; upgrade Stemma")]
    NewerFormat { found: u32, known: u32 },
    /// Names the entry or receipt that holds a field or a variant which this version does not know.
    #[error("{0} was written by a newer version of Stemma, and is not damaged; upgrade Stemma")]
    NewerRecord(String),
    #[error("another process is using the store in {0}")]
    Locked(String),
    /// Another node appended first. Catch up, and plan the write again.
    #[error("another node wrote to the ledger first")]
    Outrun,
    #[error("storage failed: {0}")]
    Storage(String),
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::Storage(error.to_string())
    }
}
