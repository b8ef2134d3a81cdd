//! Reading and writing principals.

use serde::{Deserialize, Serialize};
use stemma_graph::{Error, NewPrincipal, PrincipalKind, Result, Scope};
use utoipa::{IntoParams, ToSchema};

use super::{Caller, Paging, Service};

const MOST_IN_BATCH: usize = 100_000;

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PrincipalBatch {
    pub principals: Vec<NewPrincipal>,
}

#[derive(Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct PrincipalQuery {
    #[param(inline)]
    pub kind: Option<PrincipalKind>,
    /// The `next` of the page before.
    pub cursor: Option<String>,
    /// 100 by default, 10,000 at most.
    pub limit: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct PrincipalPage {
    pub principals: Vec<NewPrincipal>,
    pub next: Option<String>,
}

/// What a key is.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Identity {
    pub key: String,
    /// None for the root key.
    pub principal: Option<String>,
    pub scopes: Vec<Scope>,
}

impl Service {
    /// Answers with the principals as they now stand.
    pub fn put_principals(&self, caller: &Caller, batch: PrincipalBatch) -> Result<PrincipalBatch> {
        caller.require(Scope::Admin)?;
        Error::check_limit("principals", batch.principals.len(), MOST_IN_BATCH, "entries")?;
        self.store.write(|draft| {
            let ids = draft.put_principals(&batch.principals)?;
            stemma_runs::App::end_orphans(draft)?;
            Ok(PrincipalBatch { principals: ids.into_iter().map(|id| draft.directory().describe(id)).collect() })
        })
    }

    pub fn principals(&self, caller: &Caller, query: PrincipalQuery) -> Result<PrincipalPage> {
        caller.require_any(&[Scope::Admin, Scope::Ingest, Scope::Delegate, Scope::Audit])?;
        let snapshot = self.store.snapshot()?;
        let (directory, paging) = (snapshot.directory(), Paging::new(&snapshot, query.cursor.as_deref(), query.limit)?);
        // The first is `everyone`, which nobody wrote.
        let later = directory.iter().skip(paging.after.unwrap_or(0) as usize + 1);
        let chosen = later.filter(|(_, principal)| query.kind.is_none_or(|kind| kind == principal.kind));
        let (principals, next) =
            paging.take(&snapshot, chosen.map(|(id, _)| (id.index() as u64, directory.describe(id))));
        Ok(PrincipalPage { principals, next })
    }

    pub fn principal(&self, caller: &Caller, name: &str) -> Result<NewPrincipal> {
        caller.require_any(&[Scope::Admin, Scope::Ingest, Scope::Delegate, Scope::Audit])?;
        let snapshot = self.store.snapshot()?;
        let id = snapshot.directory().find(name).ok_or_else(|| Error::not_found("principal", name))?;
        Ok(snapshot.directory().describe(id))
    }

    pub fn identity(&self, caller: &Caller) -> Result<Identity> {
        let snapshot = self.store.snapshot()?;
        caller.check_standing(&snapshot)?;
        let principal = caller.principal.map(|id| snapshot.directory().get(id).id.clone());
        Ok(Identity { key: caller.key.clone(), principal, scopes: caller.scopes.clone() })
    }
}
