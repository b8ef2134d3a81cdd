//! A principal as a run names it: by its written id, which reads the same in the API and in the ledger.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use stemma_graph::{Directory, PrincipalId, PrincipalKind, Result};
use utoipa::ToSchema;

/// The id of a user, agent or group. An alias works as input.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
pub struct Party(String);

impl Party {
    pub fn of(principal: PrincipalId, directory: &Directory) -> Self {
        Self(directory.get(principal).id.clone())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn principal(&self, directory: &Directory) -> Result<PrincipalId> {
        directory.resolve(&self.0)
    }

    pub fn is_person(&self) -> bool {
        PrincipalKind::of(&self.0) == Some(PrincipalKind::User)
    }

    pub fn is_active(&self, directory: &Directory) -> bool {
        directory.find(&self.0).is_some_and(|id| directory.get(id).active)
    }

    pub fn has_role(&self, role: &str, directory: &Directory) -> bool {
        directory.find(&self.0).is_some_and(|id| directory.has_role(id, role))
    }

    /// Whether it is on `list`, by name or through a group.
    pub fn is_among<'a>(&self, list: impl IntoIterator<Item = &'a Self>, directory: &Directory) -> bool {
        let names = self.memberships(directory);
        list.into_iter().any(|entry| names.contains(entry))
    }

    /// Itself and its groups; nothing once it is inactive.
    pub(crate) fn memberships(&self, directory: &Directory) -> Vec<Self> {
        let active = directory.find(&self.0).filter(|id| directory.get(*id).active);
        active.into_iter().flat_map(|id| directory.memberships(id)).map(|id| Self::of(id, directory)).collect()
    }

    pub fn resolved(&self, directory: &Directory) -> Result<Self> {
        Ok(Self::of(self.principal(directory)?, directory))
    }

    pub(crate) fn resolve(&mut self, directory: &Directory) -> Result<()> {
        *self = self.resolved(directory)?;
        Ok(())
    }

    pub(crate) fn resolve_keys<V: Copy>(map: &BTreeMap<Self, V>, directory: &Directory) -> Result<BTreeMap<Self, V>> {
        map.iter().map(|(party, value)| Ok((party.resolved(directory)?, *value))).collect()
    }
}

impl From<&str> for Party {
    fn from(id: &str) -> Self {
        Self(id.to_owned())
    }
}

impl AsRef<str> for Party {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Party {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
