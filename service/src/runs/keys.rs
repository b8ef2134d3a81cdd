//! Short-lived keys, for a sandbox to hold in place of a lasting one.

use chrono::TimeDelta;
use serde::Deserialize;
use stemma_graph::directory::Binding;
use stemma_graph::{Draft, Error, Key, Result, Scope};
use utoipa::ToSchema;

use super::open::check_unbound;
use super::{actor, check_open};
use crate::keys::KeyInfo;
use crate::{Call, Service};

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

impl Service {
    /// Its holder always acts as an agent, so that no sandbox can steer or approve in the asker's name.
    pub fn issue_run_key(&self, call: &Call, id: &str, new: NewRunKey) -> Result<KeyInfo> {
        check_unbound(call)?;
        let call = call.in_run(Some(id))?;
        self.store.write(|draft| {
            let (reader, directory) = (call.reader(draft)?, draft.directory());
            let run = self.enter(draft, &call, &reader, "issue_run_key", id)?;
            check_open(&run)?;
            let own = run.audience.agent.as_ref().map(|agent| agent.principal(directory)).transpose()?;
            let unnamed = || Error::Invalid("agent: the run has none, so name the one that will hold the key".into());
            let agent = reader.agent().or(own).ok_or_else(unnamed)?;
            // The run's own room joins at each call, as it then is.
            let runs_room = directory.resolve_all(&Vec::from_iter(&run.audience.room))?;
            let room = reader.room().iter().copied().filter(|entry| !runs_room.contains(entry)).collect();
            let binding = Binding {
                run: id.into(),
                asker: reader.asker(),
                agent: Some(agent),
                room,
                vouched: reader.is_vouched(),
            };
            // A key that a person makes stays theirs, and can do no more than they can.
            let holder = call.caller.principal.filter(|_| !actor(&call, &reader, directory).engine).unwrap_or(agent);
            issue(
                draft,
                &call,
                Key::new(holder, new.scopes.as_deref().unwrap_or(&[Scope::Read])),
                binding,
                new.ttl_seconds,
            )
        })
    }
}

pub(super) fn issue(
    draft: &mut Draft,
    call: &Call,
    mut key: Key,
    binding: Binding,
    seconds: Option<u32>,
) -> Result<KeyInfo> {
    for &scope in &key.scopes {
        if !matches!(scope, Scope::Read | Scope::Write) {
            return Err(Error::Invalid("scopes: a short-lived key has only `read` and `write`".into()));
        }
        call.caller.require(scope)?;
    }
    let seconds = seconds.unwrap_or(USUAL_SECONDS);
    if !(1..=MOST_SECONDS).contains(&seconds) {
        return Err(Error::Invalid(format!("ttl_seconds: must be between 1 and {MOST_SECONDS}")));
    }
    let expiry = draft.now() + TimeDelta::seconds(seconds.into());
    key.expires_at = Some(call.caller.expires_at.map_or(expiry, |own| own.min(expiry)));
    key.binding = Some(binding);
    let (key, secret) = draft.issue_key(key)?;
    Ok(KeyInfo::new(draft.directory(), &key, Some(secret)))
}
