//! Short-lived keys, for a sandbox to hold in place of a lasting one.

use chrono::{DateTime, TimeDelta, Utc};
use serde::Deserialize;
use stemma_graph::directory::Binding;
use stemma_graph::{Draft, Error, Key, PrincipalId, Reader, Result, Scope};
use utoipa::ToSchema;

use crate::{Actor, Run};

const USUAL_SECONDS: u32 = 15 * 60;
const MOST_SECONDS: u32 = 24 * 60 * 60;

#[derive(Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewRunKey {
    /// `read`, `write` or both, of those that the calling key has. Only `read`, if omitted.
    pub scopes: Option<Vec<Scope>>,
    /// 900 by default, and a day at most. The key also ends with its run.
    pub ttl_seconds: Option<u32>,
}

pub struct IssuedKey {
    pub key: Key,
    pub secret: String,
}

/// Whoever asks for a short-lived key, which can do no more and lasts no longer than their own.
pub struct KeyIssuer<'a> {
    pub actor: Actor,
    /// Whose their own key is; `None` for a root key.
    pub holder: Option<PrincipalId>,
    pub expires_at: Option<DateTime<Utc>>,
    /// Refuses a scope that their own key lacks.
    pub require: &'a dyn Fn(Scope) -> Result<()>,
}

impl KeyIssuer<'_> {
    /// The key's holder always acts as an agent, so that no sandbox can steer or approve in the asker's name.
    pub fn issue_for_run(&self, draft: &mut Draft, run: &Run, reader: &Reader, new: &NewRunKey) -> Result<IssuedKey> {
        run.check_open()?;
        let directory = draft.directory();
        let own = run.audience.agent.as_ref().map(|agent| agent.principal(directory)).transpose()?;
        let unnamed = || Error::Invalid("agent: the run has none, so name the one that will hold the key".into());
        let agent = reader.agent().or(own).ok_or_else(unnamed)?;
        // The run's own room joins at each call, as it then is.
        let runs_room = run.audience.room_principals(directory)?;
        let room = reader.room().iter().copied().filter(|entry| !runs_room.contains(entry)).collect();
        let binding = Binding {
            run: run.id.to_string(),
            asker: reader.asker(),
            agent: Some(agent),
            room,
            vouched: reader.is_vouched(),
        };
        // A key that a person makes stays theirs, and can do no more than they can.
        let holder = self.holder.filter(|_| !self.actor.engine).unwrap_or(agent);
        self.issue(draft, Key::new(holder, new.scopes.as_deref().unwrap_or(&[Scope::Read])), binding, new.ttl_seconds)
    }

    pub(super) fn issue(
        &self,
        draft: &mut Draft,
        mut key: Key,
        binding: Binding,
        seconds: Option<u32>,
    ) -> Result<IssuedKey> {
        for &scope in &key.scopes {
            if !matches!(scope, Scope::Read | Scope::Write) {
                return Err(Error::Invalid("scopes: a short-lived key has only `read` and `write`".into()));
            }
            (self.require)(scope)?;
        }
        let seconds = seconds.unwrap_or(USUAL_SECONDS);
        if !(1..=MOST_SECONDS).contains(&seconds) {
            return Err(Error::Invalid(format!("ttl_seconds: must be between 1 and {MOST_SECONDS}")));
        }
        let expiry = draft.now() + TimeDelta::seconds(seconds.into());
        key.expires_at = Some(self.expires_at.map_or(expiry, |own| own.min(expiry)));
        key.binding = Some(binding);
        draft.issue_key(key).map(|(key, secret)| IssuedKey { key, secret })
    }
}
