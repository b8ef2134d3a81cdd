//! Opening a run, and handing one over.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use stemma_graph::{Directory, Draft, Error, PrincipalId, Reader, Result, Scope};
use stemma_runs::{
    Amendment, Amounts, App, Audience, Authority, Contract, Edit, Entry, Event, Gates, Handover, Journal, Name,
    Opening, Origin, Outlook, Party, Remark, Run, RunReport, RunStatus, SecurityPolicy,
};
use utoipa::ToSchema;

use crate::{Call, Service};

/// A run and the first version of its contract. The reader gives it its owner (the asker), its agent and its room.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewRun {
    pub id: Name,
    pub goal: String,
    /// Users, agents and groups beside the owner, each with its authority.
    #[serde(default)]
    pub participants: BTreeMap<Party, Authority>,
    /// What the run may touch. If there are any, an action that names another scope needs approval.
    #[serde(default)]
    pub scopes: Vec<Name>,
    #[serde(default)]
    pub constraints: Vec<String>,
    /// Any other action needs an owner's approval.
    #[serde(default)]
    pub allowed_actions: Vec<Name>,
    #[serde(default)]
    pub forbidden_actions: Vec<Name>,
    /// The actions that also need `execute_write`.
    #[serde(default)]
    pub write_actions: Vec<Name>,
    /// Who may request a write. No rank grants it.
    #[serde(default)]
    pub execute_write: Vec<Party>,
    /// The agents that the run may consult.
    #[serde(default)]
    pub consultants: Vec<Party>,
    /// For each type of artifact, the roles that must approve it.
    #[serde(default)]
    #[schema(value_type = BTreeMap<String, Vec<String>>)]
    pub gates: Gates,
    #[serde(default)]
    pub budgets: Amounts,
}

impl NewRun {
    fn grants_anything(&self) -> bool {
        !(self.participants.is_empty()
            && self.allowed_actions.is_empty()
            && self.execute_write.is_empty()
            && self.consultants.is_empty()
            && self.gates.is_empty())
    }

    fn terms(self) -> Amendment {
        Amendment {
            goal: Some(self.goal),
            scopes: Edit::adding(self.scopes),
            constraints: Edit::adding(self.constraints),
            allowed_actions: Edit::adding(self.allowed_actions),
            forbidden_actions: Edit::adding(self.forbidden_actions),
            write_actions: Edit::adding(self.write_actions),
            execute_write: Edit::adding(self.execute_write),
            consultants: Edit::adding(self.consultants),
            gates: self.gates,
            budgets: self.budgets,
        }
    }
}

/// What an offboarded person leaves behind.
#[derive(Debug, Default)]
pub struct HandedOver {
    /// The open runs in which the successor now has their place.
    pub runs: Vec<String>,
    /// How many decisions are pending in those runs.
    pub pending_decisions: usize,
    /// The apps whose delegation has ended.
    pub apps: Vec<String>,
}

impl Service {
    /// Repeating the very same request returns the first answer.
    pub fn create_run(&self, call: &Call, new: NewRun) -> Result<RunReport> {
        call.caller.require(Scope::Write)?;
        check_unbound(call)?;
        let terms = new.clone().terms();
        terms.check(&Contract::default())?;
        self.store.write(|draft| {
            let reader = call.reader(draft)?;
            if call.caller.is_agent(draft) && new.grants_anything() {
                return Err(Error::Forbidden(
                    "an agent's own key sets no `participants`, `allowed_actions`, `execute_write`, `consultants` or \
                     `gates`: the run's owner or a run engine does"
                        .into(),
                ));
            }
            let audience =
                Audience { participants: new.participants.clone(), ..audience_of(&reader, draft.directory()) };
            let owner = audience.owner.clone();
            let mut event = Event::RunCreated(Box::new(Opening { audience, terms: terms.clone(), origin: None }));
            event.resolve(draft.directory())?;
            let run = match self.runs.journal.run(draft, new.id.as_str())? {
                None => open(draft, new.id.clone(), &owner, event)?,
                Some(run) => (run.rewound(|place, entry| place == 0 && entry.event == event))
                    .ok_or_else(|| Error::Conflict(format!("id: there is already a run `{}`", new.id)))?,
            };
            Ok(Outlook::new(&run, &SecurityPolicy::current(draft)?, &draft.view(&reader)).report())
        })
    }

    /// Opens the run that an agent's connection is, for the call's reader, unless it is open already.
    pub fn open_connection(&self, call: &Call, id: &str) -> Result<()> {
        call.caller.require_any(&[Scope::Read, Scope::Write])?;
        check_unbound(call)?;
        if self.runs.journal.run(&*self.store.snapshot()?, id)?.is_some() {
            return Ok(());
        }
        self.store.write(|draft| {
            if self.runs.journal.run(draft, id)?.is_none() {
                let audience = audience_of(&call.reader(draft)?, draft.directory());
                open_for(draft, id.parse()?, audience, "Help the asker", Origin::Connection)?;
            }
            Ok(())
        })
    }

    /// Gives `to` the place that `from` has in each open run, and ends the delegations of inactive owners. Call it
    /// after deactivating `from`.
    pub fn hand_over_runs(&self, draft: &mut Draft, from: PrincipalId, to: PrincipalId) -> Result<HandedOver> {
        let successor = [to];
        let (from, to) = (Party::of(from, draft.directory()), Party::of(to, draft.directory()));
        let apps = App::end_orphans(draft)?.iter().map(Name::to_string).collect();
        let mut handed = HandedOver { apps, ..HandedOver::default() };
        for summary in Journal::summaries(draft, "").collect::<Result<Vec<_>>>()? {
            let takes_part = summary.audience.owner == from || summary.audience.participants.contains_key(&from);
            // A connection or an app's call was the leaver's alone, and ends with their keys.
            if takes_part && summary.status == RunStatus::Open && summary.origin.is_none() {
                let mut run = self.find_run(draft, summary.id.as_str())?;
                self.open_history(draft, &run, &successor)?;
                let event = Event::RunHandedOver(Handover { from: from.clone(), to: to.clone() });
                let id = format!("handover/{}", run.contract.version);
                Journal::append(draft, &mut run, Entry::of_store(&id, draft.now(), &to, event))?;
                handed.runs.push(run.id.to_string());
                handed.pending_decisions += run.held_count();
            }
        }
        Ok(handed)
    }
}

pub(super) fn check_unbound(call: &Call) -> Result<()> {
    match &call.caller.binding {
        Some(bound) => Err(Error::Forbidden(format!("this key works within the run `{}` alone", bound.run))),
        None => Ok(()),
    }
}

pub(super) fn audience_of(reader: &Reader, directory: &Directory) -> Audience {
    let party = |principal| Party::of(principal, directory);
    let owner = party(reader.asker());
    Audience {
        agent: reader.agent().map(party).or_else(|| (!owner.is_person()).then(|| owner.clone())),
        room: reader.room().iter().copied().map(party).collect(),
        participants: BTreeMap::new(),
        owner,
    }
}

pub(super) fn unguessable_id(kind: &str) -> Result<Name> {
    format!("{kind}-{}", hex::encode(rand::random::<[u8; 16]>())).parse()
}

/// Opens a run of the store's own, whose contract has a goal and allows nothing.
pub(super) fn open_for(draft: &mut Draft, id: Name, audience: Audience, goal: &str, origin: Origin) -> Result<Run> {
    let (owner, terms) = (audience.owner.clone(), Amendment { goal: Some(goal.into()), ..Amendment::default() });
    open(draft, id, &owner, Event::RunCreated(Box::new(Opening { audience, terms, origin: Some(origin) })))
}

fn open(draft: &mut Draft, id: Name, owner: &Party, created: Event) -> Result<Run> {
    Journal::open(draft, id, Entry::of_store("created", draft.now(), owner, created))
}

pub(super) fn complete(draft: &mut Draft, run: &mut Run) -> Result<()> {
    if run.status != RunStatus::Open {
        return Ok(());
    }
    let entry = Entry::of_store("completed", draft.now(), &run.audience.owner, Event::RunCompleted(Remark::default()));
    Journal::append(draft, run, entry)
}
