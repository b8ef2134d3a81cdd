//! Who holds the key that a call was made with.

use chrono::{DateTime, Utc};
use stemma_graph::directory::Binding;
use stemma_graph::{Error, Key, PrincipalId, PrincipalKind, Result, Scope, Snapshot};

use super::Service;

/// Shorter root keys could be guessed.
const LEAST_ROOT_KEY_BYTES: usize = 16;

/// An authenticated caller. Only the service makes one.
#[derive(Debug, Clone)]
pub struct Caller {
    /// As receipts name it.
    pub(super) key: String,
    /// `None` for a root key.
    pub(super) principal: Option<PrincipalId>,
    pub(super) scopes: Vec<Scope>,
    pub(super) binding: Option<Binding>,
    pub(super) expires_at: Option<DateTime<Utc>>,
    /// Of a stored key's secret.
    pub(super) hash: Option<[u8; 32]>,
}

impl Caller {
    pub fn has(&self, scope: Scope) -> bool {
        self.scopes.contains(&scope)
    }

    pub fn require(&self, scope: Scope) -> Result<()> {
        self.require_any(&[scope])
    }

    pub fn require_any(&self, scopes: &[Scope]) -> Result<()> {
        if scopes.iter().any(|&scope| self.has(scope)) {
            return Ok(());
        }
        let names: Vec<String> = scopes.iter().map(|scope| format!("`{}`", scope.name())).collect();
        Err(Error::Forbidden(format!("this needs a key with the scope {}", names.join(" or "))))
    }

    /// Whether the key is an agent's own, as opposed to a person's or a run engine's.
    pub(super) fn is_agent(&self, snapshot: &Snapshot) -> bool {
        let kind = self.principal.map(|principal| snapshot.directory().get(principal).kind);
        kind == Some(PrincipalKind::Agent) && !self.has(Scope::Delegate)
    }

    /// Checked at each operation, since a stream or a session outlives the moment of signing in.
    pub(super) fn check_standing(&self, snapshot: &Snapshot) -> Result<()> {
        let (directory, now) = (snapshot.directory(), Utc::now());
        let revoked = self.hash.is_some_and(|hash| directory.key(&hash).is_none_or(|key| key.revoked));
        if revoked || self.expires_at.is_some_and(|expiry| expiry <= now) {
            return Err(Error::Unauthenticated("the key has expired or been revoked".into()));
        }
        match self.principal.map(|principal| directory.get(principal)) {
            Some(holder) if !holder.active => Err(Error::Forbidden(format!("`{}` is inactive", holder.id))),
            _ => Ok(()),
        }
    }
}

/// The keys that have every scope. Neither is in the ledger.
pub(super) struct Roots {
    configured: Option<[u8; 32]>,
    local: String,
}

impl Roots {
    pub fn new(configured: Option<&str>) -> Result<Self> {
        if configured.is_some_and(|key| key.len() < LEAST_ROOT_KEY_BYTES) {
            return Err(Error::Invalid(format!("the root key must have at least {LEAST_ROOT_KEY_BYTES} characters")));
        }
        Ok(Self { configured: configured.map(Key::hash), local: Key::new_secret() })
    }
}

impl Service {
    /// A root key that lasts as long as this process, for whoever can open the data folder anyway.
    pub fn local_key(&self) -> &str {
        &self.roots.local
    }

    /// `secret` is an API key or an OIDC token.
    pub fn authenticate(&self, secret: &str) -> Result<Caller> {
        let (snapshot, hash) = (self.store.snapshot()?, Key::hash(secret));
        let root = |name: &str| Caller {
            key: name.into(),
            principal: None,
            scopes: Scope::ALL.into(),
            binding: None,
            expires_at: None,
            hash: None,
        };
        let caller = if self.roots.configured == Some(hash) {
            root("root")
        } else if let Some(key) = snapshot.directory().key(&hash) {
            Caller {
                key: key.id(),
                principal: Some(key.principal),
                scopes: key.scopes.clone(),
                binding: key.binding.clone(),
                expires_at: key.expires_at,
                hash: Some(hash),
            }
        } else if Key::hash(&self.roots.local) == hash {
            root("local")
        } else {
            self.authenticate_token(&snapshot, secret)?
        };
        caller.check_standing(&snapshot)?;
        Ok(caller)
    }
}
