//! Short identifiers that callers choose: a run, an action, a scope, a step, an artifact, a review role.

use std::fmt;

use serde::{Deserialize, Serialize};
use stemma_graph::{Error, Result};
use utoipa::ToSchema;

/// Room for a UUID behind a prefix, or a repository path. Stored names are read with it, so it may only grow.
const MAX_CHARS: usize = 200;

/// One line of 1 to 200 characters. It is kept as given and has no inputs, so it must not carry what a source says.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
#[serde(try_from = "String")]
pub struct Name(String);

impl Name {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// For a name that the store itself defines.
    pub(crate) fn built_in(name: &'static str) -> Self {
        Self(name.to_owned())
    }
}

impl TryFrom<String> for Name {
    type Error = Error;

    fn try_from(name: String) -> Result<Self> {
        if name.is_empty() || name.trim() != name || name.chars().count() > MAX_CHARS || name.contains(char::is_control)
        {
            return Err(Error::Invalid(format!(
                "a name is one line of 1 to {MAX_CHARS} characters, with no space at either end"
            )));
        }
        Ok(Self(name))
    }
}

impl std::str::FromStr for Name {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        name.to_owned().try_into()
    }
}

impl AsRef<str> for Name {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
