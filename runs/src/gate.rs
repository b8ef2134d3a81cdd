//! Review gates: who must approve an artifact, and where a version stands.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::Serialize;
use utoipa::ToSchema;

use crate::security::restricts;
use crate::{Artifact, Authority, Entry, Name, Party, Situation};

/// The role that a run's owners hold. It reviews every type that has no gate of its own.
pub(crate) const OWNER_ROLE: &str = "owner";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ArtifactStatus {
    /// Its type has no gate, and nobody has asked for a review.
    Draft,
    InReview,
    Approved,
    Refused,
    /// A newer version has voided its approvals.
    Superseded,
}

/// One version of an artifact, with its review so far.
#[derive(Clone, Debug)]
pub struct Version {
    pub artifact: Artifact,
    pub created: Arc<Entry>,
    pub requests: Vec<Arc<Entry>>,
    pub approvals: Vec<Arc<Entry>>,
    pub refusal: Option<Arc<Entry>>,
}

impl Version {
    /// Whether `who` made this version or asked for its review, and so cannot approve it.
    pub(crate) fn is_by(&self, who: &Party) -> bool {
        self.requests.iter().chain([&self.created]).any(|entry| entry.actor.is(who))
    }
}

/// Gates are read afresh each time, so one that is tightened also holds for what was approved before.
impl Situation<'_> {
    fn gate(self, version: &Version) -> BTreeSet<Name> {
        let gates = self.security.gates.iter().chain(&self.run.contract.gates);
        gates.filter(|(kind, _)| restricts(kind, &version.artifact.kind)).flat_map(|(_, roles)| roles.clone()).collect()
    }

    pub(crate) fn required_roles(self, version: &Version) -> BTreeSet<Name> {
        let gate = self.gate(version);
        if gate.is_empty() { BTreeSet::from([Name::built_in(OWNER_ROLE)]) } else { gate }
    }

    /// The required roles that have not approved yet.
    pub(crate) fn missing_roles(self, version: &Version) -> BTreeSet<Name> {
        let mut roles = self.required_roles(version);
        roles.retain(|role| !version.approvals.iter().any(|approval| approval.ruling.roles.contains(role)));
        roles
    }

    /// Review roles come from the directory, so a run cannot appoint its own reviewers.
    pub(crate) fn holds(self, who: &Party, role: &Name) -> bool {
        match role.as_str() {
            OWNER_ROLE => self.run.audience.authority(who, self.directory) == Some(Authority::Owner),
            role => who.has_role(role, self.directory),
        }
    }

    /// The required roles that `who` holds.
    pub(crate) fn roles_held(self, version: &Version, who: &Party) -> BTreeSet<Name> {
        let mut roles = self.required_roles(version);
        roles.retain(|role| self.holds(who, role));
        roles
    }

    /// Where a version stands, if it is the newest.
    pub(crate) fn status(self, version: &Version) -> ArtifactStatus {
        if version.refusal.is_some() {
            ArtifactStatus::Refused
        } else if self.missing_roles(version).is_empty() {
            ArtifactStatus::Approved
        } else if version.requests.is_empty() && self.gate(version).is_empty() {
            ArtifactStatus::Draft
        } else {
            ArtifactStatus::InReview
        }
    }
}
