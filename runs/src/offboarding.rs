//! Ending a leaver's access, and handing over their work.

use serde::{Deserialize, Serialize};
use stemma_graph::{Draft, Error, NewPrincipal, PrincipalId, PrincipalKind, Result, System};
use utoipa::ToSchema;

use crate::effects::newcomers;
use crate::{App, Entry, Event, Handover, Journal, Name, Party, RunStatus};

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

/// Deactivates the user `id`. What they wrote stays, and the successor gains no right to read it.
pub fn offboard(
    draft: &mut Draft,
    system: &System,
    journal: &Journal,
    id: &str,
    offboarding: &Offboarding,
) -> Result<Offboarded> {
    let (directory, now) = (draft.directory(), draft.now());
    let leaver = directory.find(id).ok_or_else(|| Error::not_found("principal", id))?;
    let successor = directory.resolve(&offboarding.transfer_to).map_err(|error| error.at("transfer_to"))?;
    let (user, named) = (directory.get(leaver).clone(), directory.get(successor));
    if user.kind != PrincipalKind::User {
        return Err(Error::Invalid(format!("`{}` is not a user", user.id)));
    }
    if named.kind != PrincipalKind::User || !named.active || successor == leaver {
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
        key.is_valid(now) && (key.principal == leaver || key.binding.as_ref().is_some_and(|b| b.asker == leaver))
    })?;
    let apps = App::end_orphans(draft)?.iter().map(Name::to_string).collect();
    let (runs, pending_decisions) = hand_over_runs(draft, system, journal, leaver, successor)?;
    Ok(Offboarded { user: user.id, keys, agents, apps, runs, pending_decisions })
}

/// Gives `to` the place that `from` has in each open run. Returns those runs, and how many decisions are pending there.
fn hand_over_runs(
    draft: &mut Draft,
    system: &System,
    journal: &Journal,
    from: PrincipalId,
    to: PrincipalId,
) -> Result<(Vec<String>, usize)> {
    let successor = [to];
    let (from, to) = (Party::of(from, draft.directory()), Party::of(to, draft.directory()));
    let (mut runs, mut pending_decisions) = (Vec::new(), 0);
    for summary in Journal::summaries(draft.records(), "").collect::<Result<Vec<_>>>()? {
        let takes_part = summary.audience.owner == from || summary.audience.participants.contains_key(&from);
        // A connection or an app's call was the leaver's alone, and ends with their keys.
        if takes_part && summary.status == RunStatus::Open && summary.origin.is_none() {
            let mut run = journal.find(draft, draft.records(), summary.id.as_str())?;
            newcomers::open_history(draft, system, &run, &successor)?;
            let event = Event::RunHandedOver(Handover { from: from.clone(), to: to.clone() });
            let id = format!("handover/{}", run.contract.version);
            Journal::append(draft, &mut run, Entry::of_store(&id, draft.now(), &to, event))?;
            runs.push(run.id.to_string());
            pending_decisions += run.held_count();
        }
    }
    Ok((runs, pending_decisions))
}
