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
    pub(crate) key: String,
    /// `None` for a root key.
    pub(crate) principal: Option<PrincipalId>,
    pub(crate) scopes: Vec<Scope>,
    pub(crate) binding: Option<Binding>,
    pub(crate) expires_at: Option<DateTime<Utc>>,
    /// Of a stored key's secret.
    pub(crate) hash: Option<[u8; 32]>,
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
    pub(crate) fn is_agent(&self, snapshot: &Snapshot) -> bool {
        let kind = self.principal.map(|principal| snapshot.directory().get(principal).kind);
        kind == Some(PrincipalKind::Agent) && !self.has(Scope::Delegate)
    }

    /// Checked at each operation, since a stream or a session outlives the moment of signing in.
    pub(crate) fn check_standing(&self, snapshot: &Snapshot) -> Result<()> {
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
pub(crate) struct Roots {
    configured: Option<[u8; 32]>,
    local: [u8; 32],
}

impl Roots {
    pub fn new(configured: Option<&str>, local: &str) -> Result<Self> {
        if configured.is_some_and(|key| key.len() < LEAST_ROOT_KEY_BYTES) {
            return Err(Error::Invalid(format!("the root key must have at least {LEAST_ROOT_KEY_BYTES} characters")));
        }
        Ok(Self { configured: configured.map(Key::hash), local: Key::hash(local) })
    }
}

impl Service {
    /// `secret` is an API key or an OIDC token.
    pub fn authenticate(&self, secret: &str) -> Result<Caller> {
        let _span = tracing::debug_span!("authenticate").entered();
        let snapshot = self.store.snapshot()?;
        let caller =
            self.key_holder(&snapshot, secret).map_or_else(|| self.authenticate_token(&snapshot, secret), Ok)?;
        caller.check_standing(&snapshot)?;
        Ok(caller)
    }

    /// As [`Self::authenticate`], if that would succeed without waiting for a database or an issuer.
    pub fn authenticate_at_once(&self, secret: &str) -> Option<Caller> {
        let snapshot = self.config.database.is_none().then(|| self.store.snapshot())?.ok()?;
        self.key_holder(&snapshot, secret).filter(|caller| caller.check_standing(&snapshot).is_ok())
    }

    fn key_holder(&self, snapshot: &Snapshot, secret: &str) -> Option<Caller> {
        let hash = Key::hash(secret);
        let root = |name: &str| Caller {
            key: name.into(),
            principal: None,
            scopes: Scope::ALL.into(),
            binding: None,
            expires_at: None,
            hash: None,
        };
        if self.roots.configured == Some(hash) {
            return Some(root("root"));
        }
        let stored = snapshot.directory().key(&hash).map(|key| Caller {
            key: key.id(),
            principal: Some(key.principal),
            scopes: key.scopes.clone(),
            binding: key.binding.clone(),
            expires_at: key.expires_at,
            hash: Some(hash),
        });
        stored.or_else(|| (self.roots.local == hash).then(|| root("local")))
    }
}
