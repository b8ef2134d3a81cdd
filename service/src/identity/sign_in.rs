//! From an OpenID provider's word to a caller.

use stemma_graph::{Error, Result, Snapshot};
use stemma_identity::oidc::{Attempt, Claims, ProtectedResource, RelyingParty, Returned, not_set_up, permitted};

use crate::{Caller, Service};

fn caller(snapshot: &Snapshot, claims: &Claims) -> Result<Caller> {
    let (principal, scopes) = claims.resolve(snapshot.directory())?;
    let expires_at = claims.expires_at;
    Ok(Caller { key: "oidc".into(), principal: Some(principal), scopes, binding: None, expires_at, hash: None })
}

impl Service {
    /// Called with any bearer value that is not an API key.
    pub(crate) fn authenticate_token(&self, snapshot: &Snapshot, token: &str) -> Result<Caller> {
        let oidc = self.identity.oidc.as_ref().filter(|_| token.contains('.'));
        let oidc = oidc.ok_or_else(|| Error::Unauthenticated("the key is not valid".into()))?;
        caller(snapshot, &oidc.verify_access_token(token)?)
    }

    /// See [`RelyingParty::begin_sign_in`].
    pub fn begin_sign_in(&self, callback_path: &str, next: Option<String>) -> Result<(String, Attempt)> {
        self.relying_party()?.begin_sign_in(callback_path, next)
    }

    /// The person whom the provider has sent back.
    pub fn finish_sign_in(&self, callback_path: &str, returned: Returned) -> Result<Caller> {
        let claims = self.relying_party()?.finish_sign_in(callback_path, returned)?;
        let snapshot = self.store.snapshot()?;
        let caller = caller(&snapshot, &claims)?;
        caller.check_standing(&snapshot).map(|()| caller)
    }

    /// A signed-in person without the scopes whose roles they have lost since. A key's caller stays as it is.
    pub fn renew_sign_in(&self, earlier: &Caller) -> Result<Caller> {
        let Some(principal) = earlier.principal.filter(|_| earlier.hash.is_none()) else { return Ok(earlier.clone()) };
        let scopes = permitted(self.store.snapshot()?.directory(), principal, &earlier.scopes);
        Ok(Caller { scopes, ..earlier.clone() })
    }

    /// How a client gets a token for the resource at `path`. `None` if no issuer is set.
    pub fn protected_resource(&self, path: &str) -> Option<ProtectedResource> {
        self.identity.oidc.as_ref().map(|oidc| oidc.protected_resource(path))
    }

    fn relying_party(&self) -> Result<&RelyingParty> {
        self.identity.oidc.as_ref().ok_or_else(not_set_up)
    }
}
