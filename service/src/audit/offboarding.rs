//! Ending a leaver's access, and handing over their work.

use serde::{Deserialize, Serialize};
use stemma_graph::{Error, NewPrincipal, PrincipalKind, Result, Scope};
use utoipa::ToSchema;

use crate::{Caller, Service};

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Offboarding {
    /// The user who takes their place in open runs.
    pub transfer_to: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Offboarded {
    pub user: String,
    /// How many keys were revoked: their own, and those that were issued for them as the asker.
    pub keys: usize,
    /// The agents that no longer act for them.
    pub agents: Vec<String>,
    /// The apps that no longer run as them.
    pub apps: Vec<String>,
    /// The runs that were handed over.
    pub runs: Vec<String>,
    /// How many decisions are pending in those runs.
    pub pending_decisions: usize,
}

impl Service {
    /// All at once, or not at all. What they wrote stays, and the successor gains no right to read it.
    pub fn offboard(&self, caller: &Caller, id: &str, offboarding: &Offboarding) -> Result<Offboarded> {
        caller.require(Scope::Admin)?;
        let offboarded = self.store.write(|draft| {
            let (directory, now) = (draft.directory(), draft.now());
            let leaver = directory.find(id).ok_or_else(|| Error::not_found("principal", id))?;
            let successor = directory.resolve(&offboarding.transfer_to).map_err(|error| error.at("transfer_to"))?;
            let (user, heir) = (directory.get(leaver).clone(), directory.get(successor));
            if user.kind != PrincipalKind::User {
                return Err(Error::Invalid(format!("`{}` is not a user", user.id)));
            }
            if heir.kind != PrincipalKind::User || !heir.active || successor == leaver {
                return Err(Error::Invalid("transfer_to: name another user, who is active".into()));
            }
            let acting = directory.iter().filter(|(_, agent)| agent.acts_for.contains(&leaver));
            let mut changes: Vec<NewPrincipal> = acting
                .map(|(_, agent)| NewPrincipal {
                    acts_for: Some(directory.ids(agent.acts_for.iter().copied().filter(|&user| user != leaver))),
                    ..NewPrincipal::new(&agent.id)
                })
                .collect();
            let agents = changes.iter().map(|agent| agent.id.clone()).collect();
            changes.push(NewPrincipal { active: Some(false), ..NewPrincipal::new(&user.id) });
            draft.put_principals(&changes)?;
            let keys = draft.revoke_keys(|key| {
                key.is_valid(now)
                    && (key.principal == leaver || key.binding.as_ref().is_some_and(|b| b.asker == leaver))
            })?;
            let handed = self.hand_over_runs(draft, leaver, successor)?;
            let (apps, runs, pending_decisions) = (handed.apps, handed.runs, handed.pending_decisions);
            Ok(Offboarded { user: user.id, keys, agents, apps, runs, pending_decisions })
        })?;
        self.keep_withdrawals();
        Ok(offboarded)
    }
}
