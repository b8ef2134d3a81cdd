//! What a verified token amounts to in the directory.

use chrono::{DateTime, Utc};
use stemma_graph::{Directory, Error, PrincipalId, PrincipalKind, Result, Scope};

/// What anyone may do in their own name.
pub(super) const PERSONAL: [Scope; 2] = [Scope::Read, Scope::Write];

/// What the provider vouches for.
#[derive(Debug)]
pub struct Claims {
    pub(super) subject: String,
    pub(super) scopes: Vec<Scope>,
    /// `None` for a browser's sign-in, which lasts as long as its session.
    pub expires_at: Option<DateTime<Utc>>,
}

impl Claims {
    /// The user or agent that has the subject as an alias, and the scopes that it gets.
    pub fn resolve(&self, directory: &Directory) -> Result<(PrincipalId, Vec<Scope>)> {
        let subject = &self.subject;
        let found = directory.find(subject).filter(|&id| directory.get(id).kind != PrincipalKind::Group);
        let principal = found.ok_or_else(|| Error::Forbidden(format!("no user or agent has the alias `{subject}`")))?;
        Ok((principal, permitted(directory, principal, &self.scopes)))
    }
}

/// Those of the `granted` scopes that `principal` may have. Any but `read` and `write` also needs the role of that
/// name, since most providers grant a scope to whichever user asks for it.
pub fn permitted(directory: &Directory, principal: PrincipalId, granted: &[Scope]) -> Vec<Scope> {
    let may_have = |scope: &Scope| PERSONAL.contains(scope) || directory.has_role(principal, scope.name());
    granted.iter().copied().filter(may_have).collect()
}

/// A scope as the provider spells it.
pub fn scope_name(scope: Scope) -> String {
    format!("stemma.{}", scope.name())
}
