//! Issuing, listing and revoking API keys.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use stemma_graph::{Directory, Error, Key, Result, Scope, check_id};
use utoipa::ToSchema;

use super::{Caller, Service};

const MOST_NAME_BYTES: usize = 256;

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewKey {
    /// The user or agent whose key it is.
    pub principal: String,
    pub scopes: Vec<Scope>,
    /// What it is for.
    pub name: Option<String>,
    /// Without it, the key lasts until it is revoked.
    pub expires_at: Option<DateTime<Utc>>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct KeyInfo {
    pub id: String,
    /// The secret. Only in the answer that issues it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    pub principal: String,
    pub scopes: Vec<Scope>,
    pub name: Option<String>,
    pub created_at: DateTime<Utc>,
    pub expires_at: Option<DateTime<Utc>>,
    pub revoked: bool,
    /// The run that a short-lived key is bound to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<String>,
}

impl KeyInfo {
    pub(crate) fn new(directory: &Directory, key: &Key, secret: Option<String>) -> Self {
        Self {
            id: key.id(),
            key: secret,
            principal: directory.get(key.principal).id.clone(),
            scopes: key.scopes.clone(),
            name: key.name.clone(),
            created_at: key.created_at,
            expires_at: key.expires_at,
            revoked: key.revoked,
            run: key.binding.as_ref().map(|binding| binding.run.clone()),
        }
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct KeyList {
    /// Oldest first. Short-lived keys that have ended are left out.
    pub keys: Vec<KeyInfo>,
}

impl Service {
    pub fn issue_key(&self, caller: &Caller, new: NewKey) -> Result<KeyInfo> {
        caller.require(Scope::Admin)?;
        new.name.iter().try_for_each(|name| check_id("name", name, MOST_NAME_BYTES))?;
        self.store.write(|draft| {
            let principal = draft.directory().resolve(&new.principal).map_err(|error| error.at("principal"))?;
            let mut key = Key::new(principal, &new.scopes);
            (key.name, key.expires_at) = (new.name.clone(), new.expires_at);
            let (key, secret) = draft.issue_key(key)?;
            Ok(KeyInfo::new(draft.directory(), &key, Some(secret)))
        })
    }

    pub fn keys(&self, caller: &Caller) -> Result<KeyList> {
        caller.require(Scope::Admin)?;
        let (snapshot, now) = (self.store.snapshot()?, Utc::now());
        let listed = snapshot.directory().keys().filter(|key| key.binding.is_none() || key.is_valid(now));
        let mut keys: Vec<KeyInfo> = listed.map(|key| KeyInfo::new(snapshot.directory(), key, None)).collect();
        keys.sort_by_key(|key| key.created_at);
        Ok(KeyList { keys })
    }

    pub fn revoke_key(&self, caller: &Caller, id: &str) -> Result<()> {
        caller.require(Scope::Admin)?;
        self.store.write(|draft| match draft.revoke_keys(|key| key.id() == id)? {
            0 => Err(Error::not_found("key", id)),
            _ => Ok(()),
        })
    }
}
