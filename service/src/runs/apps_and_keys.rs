//! Admitting calls about registered apps, and requests for short-lived keys.

use serde::Serialize;
use stemma_graph::{Draft, Reader, Result, Scope};
use stemma_runs::{App, AppApproval, AppCall, AppList, AppVersion, IssuedKey, KeyIssuer, Name, NewRunKey, Party};
use utoipa::ToSchema;

use super::{actor, check_unbound};
use crate::keys::KeyInfo;
use crate::{Call, Service};

#[derive(Debug, Serialize, ToSchema)]
pub struct AppSession {
    /// The person or agent with whose rights the key reads.
    pub asker: Party,
    /// Bound to a new run.
    #[serde(flatten)]
    pub key: KeyInfo,
}

impl Service {
    pub fn apps(&self, call: &Call) -> Result<AppList> {
        call.caller.require(Scope::Read)?;
        check_unbound(call)?;
        let snapshot = self.store.snapshot()?;
        App::list(
            self.records(&snapshot),
            snapshot.directory(),
            &self.reader(call, &snapshot)?,
            call.caller.has(Scope::Admin),
        )
    }

    pub fn register_app(&self, call: &Call, id: &str, version: AppVersion) -> Result<App> {
        let id: Name = id.parse()?;
        self.govern(call, |draft, _, by| App::register(draft, by, &id, version.clone()))
    }

    pub fn approve_app(&self, call: &Call, id: &str, approval: AppApproval) -> Result<App> {
        self.govern(call, |draft, _, by| App::approve(draft, by, id, &approval))
    }

    pub fn withdraw_app(&self, call: &Call, id: &str) -> Result<()> {
        self.govern(call, |draft, _, by| App::withdraw(draft, by, call.caller.has(Scope::Admin), id))
    }

    pub fn call_app(&self, call: &Call, id: &str, request: AppCall) -> Result<AppSession> {
        check_unbound(call)?;
        self.issue_keys(call, |draft, reader, issuer| {
            let (asker, issued) = App::call(draft, reader, issuer, id, &request)?;
            Ok(AppSession { asker, key: key_info(draft, issued) })
        })
    }

    pub fn issue_run_key(&self, call: &Call, id: &str, new: NewRunKey) -> Result<KeyInfo> {
        check_unbound(call)?;
        let call = call.in_run(Some(id))?;
        self.issue_keys(&call, |draft, reader, issuer| {
            let run = self.enter(draft, &call, reader, "issue_run_key", id)?;
            issuer.issue_for_run(draft, &run, reader, &new).map(|issued| key_info(draft, issued))
        })
    }

    /// It needs no scope of its own: the issuer requires each one that a new key is to have.
    fn issue_keys<T>(
        &self,
        call: &Call,
        mut plan: impl FnMut(&mut Draft, &Reader, &KeyIssuer) -> Result<T>,
    ) -> Result<T> {
        self.store.write(|draft| {
            let (caller, reader) = (&call.caller, self.reader(call, draft)?);
            let issuer = KeyIssuer {
                actor: actor(call, &reader, draft.directory()),
                holder: caller.principal,
                expires_at: caller.expires_at,
                require: &|scope| caller.require(scope),
            };
            plan(draft, &reader, &issuer)
        })
    }
}

fn key_info(draft: &Draft, IssuedKey { key, secret }: IssuedKey) -> KeyInfo {
    KeyInfo::new(draft.directory(), &key, Some(secret))
}
