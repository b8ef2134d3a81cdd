//! Failures of the models and of the files on disk.

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A model could not be fetched, read or run.
    #[error("{0}")]
    Model(String),
    #[error("the search index: {0}")]
    Io(#[from] std::io::Error),
}

impl Error {
    /// For `map_err`: a model's failure, with what was being done.
    pub fn model<E: std::fmt::Display>(doing: impl std::fmt::Display) -> impl FnOnce(E) -> Self {
        move |cause| Self::Model(format!("{doing}: {cause}"))
    }
}

impl From<Error> for stemma_graph::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Model(cause) => Self::Unavailable(cause),
            other => Self::Storage(other.to_string()),
        }
    }
}
