//! API keys. Only a key's hash is stored.

use std::sync::Arc;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Change, Directory, Draft, Error, PrincipalId, PrincipalKind, Result};

/// What a key may do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// Read what the reader may see.
    Read,
    /// Write one's own sources, and facts, fields and run events.
    Write,
    /// A connector: any source id, author and readers, `authoritative`, and mirror fields.
    Ingest,
    /// A run engine: name any asker.
    Delegate,
    /// See receipts, manifests as served, and earlier versions.
    Audit,
    Admin,
    /// Keep the members of rooms, and nothing else.
    Roster,
}

impl Scope {
    pub const ALL: [Self; 7] =
        [Self::Read, Self::Write, Self::Ingest, Self::Delegate, Self::Audit, Self::Admin, Self::Roster];

    pub fn name(self) -> &'static str {
        ["read", "write", "ingest", "delegate", "audit", "admin", "roster"][self as usize]
    }
}

/// The one run and reader for which a short-lived key works.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Binding {
    pub run: String,
    pub asker: PrincipalId,
    pub agent: Option<PrincipalId>,
    pub room: Vec<PrincipalId>,
    /// Whether it was made by the asker's own key or a run engine, so that `acts_for` applies.
    pub vouched: bool,
}

#[derive(Debug, Clone)]
pub struct Key {
    pub(crate) hash: [u8; 32],
    pub principal: PrincipalId,
    pub scopes: Vec<Scope>,
    pub name: Option<String>,
    pub created_at: DateTime<Utc>,
    pub expires_at: Option<DateTime<Utc>>,
    pub revoked: bool,
    pub binding: Option<Binding>,
}

impl Key {
    /// A key that is not stored yet. Its secret comes from [`Draft::issue_key`].
    pub fn new(principal: PrincipalId, scopes: &[Scope]) -> Self {
        let scopes = Scope::ALL.into_iter().filter(|scope| scopes.contains(scope)).collect();
        let created_at = Utc::now();
        Self {
            hash: [0; 32],
            principal,
            scopes,
            name: None,
            created_at,
            expires_at: None,
            revoked: false,
            binding: None,
        }
    }

    pub fn id(&self) -> String {
        format!("key_{}", hex::encode(&self.hash[..12]))
    }

    /// 256 random bits, so a fast hash is enough to store it.
    pub fn new_secret() -> String {
        format!("stemma_{}", hex::encode(rand::random::<[u8; 32]>()))
    }

    pub fn hash(secret: &str) -> [u8; 32] {
        blake3::hash(secret.as_bytes()).into()
    }

    pub fn is_valid(&self, now: DateTime<Utc>) -> bool {
        !self.revoked && self.expires_at.is_none_or(|expiry| now < expiry)
    }
}

impl Directory {
    /// The key whose secret has this hash, valid or not.
    pub fn key(&self, hash: &[u8; 32]) -> Option<&Key> {
        self.keys.get(hash).map(|key| &**key)
    }

    /// In no particular order.
    pub fn keys(&self) -> impl Iterator<Item = &Key> {
        self.keys.values().map(|key| &**key)
    }

    pub(crate) fn apply_key(&mut self, key: Key) {
        self.keys.insert(key.hash, Arc::new(key));
    }
}

impl Draft<'_> {
    /// Stores `key` under a new secret. Returns the key and the secret, which cannot be had again.
    pub fn issue_key(&mut self, mut key: Key) -> Result<(Key, String)> {
        if self.directory.get(key.principal).kind == PrincipalKind::Group {
            return Err(Error::Invalid("principal: a key belongs to a user or an agent, not to a group".into()));
        }
        if key.scopes.is_empty() {
            return Err(Error::Invalid("scopes: name at least one".into()));
        }
        crate::check_time("expires_at", key.expires_at.map(Into::into))?;
        if !key.is_valid(self.now()) {
            return Err(Error::Invalid("expires_at: that moment has passed".into()));
        }
        let secret = Key::new_secret();
        key.hash = Key::hash(&secret);
        self.push(Change::Key(key.clone()))?;
        Ok((key, secret))
    }

    /// Revokes the keys that `chosen` picks, and returns how many it picked.
    pub fn revoke_keys(&mut self, chosen: impl Fn(&Key) -> bool) -> Result<usize> {
        let keys: Vec<Key> = self.directory.keys().filter(|key| chosen(key)).cloned().collect();
        let count = keys.len();
        for key in keys.into_iter().filter(|key| !key.revoked) {
            self.push(Change::Key(Key { revoked: true, ..key }))?;
        }
        Ok(count)
    }
}
