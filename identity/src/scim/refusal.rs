//! Why a request of SCIM fails.

use stemma_graph::Error;

/// An error, with the keyword that RFC 7644 has for it.
#[derive(Debug)]
pub struct Refusal {
    pub error: Error,
    pub keyword: Option<&'static str>,
}

pub type Result<T> = std::result::Result<T, Refusal>;

impl Refusal {
    pub(super) fn invalid(keyword: &'static str, detail: impl Into<String>) -> Self {
        Self { error: Error::Invalid(detail.into()), keyword: Some(keyword) }
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let keyword = match error {
            Error::Invalid(_) => Some("invalidValue"),
            Error::Conflict(_) => Some("uniqueness"),
            _ => None,
        };
        Self { error, keyword }
    }
}
