//! Delegation: with whose rights a registered app or job works.

pub(crate) mod apps;
pub(crate) mod keys;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use stemma_graph::{Directory, Draft, Error, PrincipalKind, Records, Result};
use utoipa::ToSchema;

use crate::{Name, Party};

const APPS: &str = "app/";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum RunsAs {
    /// Whoever calls it.
    Caller,
    /// Its owner, whoever calls it.
    Owner,
    /// Its owner for the named `operations`, and its caller for all others.
    Setuid,
}

/// One version of an app: its code, and all that it asks of its owner.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AppVersion {
    /// The agent as which the app signs in.
    pub agent: Party,
    /// The person whose approval it needs.
    pub owner: Party,
    /// A hash of its code, or any other name for exactly this build.
    pub code: Name,
    pub runs_as: RunsAs,
    /// For `setuid`: the store's operations that it performs as its owner, such as `recall`.
    #[serde(default)]
    pub operations: Vec<Name>,
    /// Who may call it, besides its owner and the agent itself.
    #[serde(default)]
    pub callers: Vec<Party>,
    /// Whether it may write as well as read.
    #[serde(default)]
    pub writes: bool,
}

impl AppVersion {
    /// Checks the version, and replaces each alias by its principal's id.
    pub fn resolve(&mut self, directory: &Directory) -> Result<()> {
        self.agent.resolve(directory).map_err(|error| error.at("agent"))?;
        self.owner.resolve(directory).map_err(|error| error.at("owner"))?;
        self.callers.iter_mut().try_for_each(|caller| caller.resolve(directory)).map_err(|e| e.at("callers"))?;
        let fault = if PrincipalKind::of(self.agent.as_str()) != Some(PrincipalKind::Agent) {
            "agent: must be an agent"
        } else if !self.owner.is_person() {
            "owner: must be a user"
        } else if (self.runs_as == RunsAs::Setuid) == self.operations.is_empty() {
            "operations: name at least one for `setuid`, and none otherwise"
        } else {
            return Ok(());
        };
        Err(Error::Invalid(fault.into()))
    }

    /// BLAKE3 of the version as compact JSON.
    pub fn hash(&self) -> String {
        blake3::hash(&serde_json::to_vec(self).unwrap_or_default()).to_hex().to_string()
    }

    pub fn admits(&self, caller: &Party, directory: &Directory) -> bool {
        caller.is_among(self.callers.iter().chain([&self.owner, &self.agent]), directory)
    }

    /// Whether a call for `operation` has the owner's rights.
    pub fn lends_owner(&self, operation: Option<&Name>) -> bool {
        match self.runs_as {
            RunsAs::Caller => false,
            RunsAs::Owner => true,
            RunsAs::Setuid => operation.is_some_and(|operation| self.operations.contains(operation)),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Registration {
    /// What an approval and a call name.
    pub hash: String,
    pub version: AppVersion,
    pub registered_by: Party,
    pub registered_at: DateTime<Utc>,
    pub approved_at: Option<DateTime<Utc>>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct App {
    pub id: Name,
    /// The version in force.
    pub approved: Option<Registration>,
    /// A newer version that waits for its owner.
    pub proposed: Option<Registration>,
}

impl App {
    pub fn get(records: &Records, id: &str) -> Result<Option<Self>> {
        records.get(&[APPS, id].concat())
    }

    pub fn all(records: &Records) -> Result<Vec<Self>> {
        records.under(APPS, "").map(|(_, record)| record.value()).collect()
    }

    /// An app with no version is removed.
    pub fn put(&self, draft: &mut Draft<'_>) -> Result<()> {
        let key = [APPS, self.id.as_str()].concat();
        if self.registrations().next().is_some() { draft.put_record(&key, self) } else { draft.remove_record(&key) }
    }

    pub fn registrations(&self) -> impl Iterator<Item = &Registration> {
        self.approved.iter().chain(&self.proposed)
    }

    /// The version with this hash, if its owner has approved it and is active.
    pub fn in_force(&self, hash: &str, directory: &Directory) -> Option<&Registration> {
        self.approved.as_ref().filter(|approved| approved.hash == hash && approved.version.owner.is_active(directory))
    }

    /// Ends the delegations of every owner who is inactive, so that reactivating them revives none. Returns the apps.
    pub fn end_orphans(draft: &mut Draft<'_>) -> Result<Vec<Name>> {
        let mut ended = Vec::new();
        for mut app in Self::all(draft.records())? {
            if app.approved.take_if(|approved| !approved.version.owner.is_active(draft.directory())).is_some() {
                app.put(draft)?;
                ended.push(app.id);
            }
        }
        Ok(ended)
    }
}
