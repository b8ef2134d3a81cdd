//! Opening a run: one that a caller asks for, or one of the store's own.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use stemma_graph::{Directory, Draft, Error, Reader, Result};
use utoipa::ToSchema;

use crate::{
    Amendment, Amounts, Audience, Authority, Contract, Edit, Entry, Event, Gates, Journal, Name, Opening, Origin,
    Party, Remark, Run, RunReport, RunStatus, RunView, SecurityPolicy,
};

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
    /// Refuses terms that no contract may hold. Call it before [`create_run`].
    pub fn check(&self) -> Result<()> {
        self.clone().terms().check(&Contract::default())
    }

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

/// Repeating the very same request returns the first answer. `by_agent` says that an agent's own key makes it.
pub fn create_run(
    draft: &mut Draft,
    journal: &Journal,
    reader: &Reader,
    by_agent: bool,
    new: &NewRun,
) -> Result<RunReport> {
    if by_agent && new.grants_anything() {
        return Err(Error::Forbidden(
            "an agent's own key sets no `participants`, `allowed_actions`, `execute_write`, `consultants` or \
             `gates`: the run's owner or a run engine does"
                .into(),
        ));
    }
    let audience = Audience { participants: new.participants.clone(), ..audience_of(reader, draft.directory()) };
    let owner = audience.owner.clone();
    let mut event = Event::RunCreated(Box::new(Opening { audience, terms: new.clone().terms(), origin: None }));
    event.resolve(draft.directory())?;
    let run = match journal.run(draft, draft.records(), new.id.as_str())? {
        None => open(draft, new.id.clone(), &owner, event)?,
        Some(run) => (run.rewound(|place, entry| place == 0 && entry.event == event))
            .ok_or_else(|| Error::Conflict(format!("id: there is already a run `{}`", new.id)))?,
    };
    Ok(RunView::new(&run, &SecurityPolicy::current(draft.records())?, &draft.view(reader)).report())
}

/// Opens the run that an agent's connection is. There must be no run `id` yet.
pub fn open_connection(draft: &mut Draft, reader: &Reader, id: &str) -> Result<()> {
    let audience = audience_of(reader, draft.directory());
    open_for(draft, id.parse()?, audience, "Help the asker", Origin::Connection).map(drop)
}

pub(crate) fn audience_of(reader: &Reader, directory: &Directory) -> Audience {
    let party = |principal| Party::of(principal, directory);
    let owner = party(reader.asker());
    Audience {
        agent: reader.agent().map(party).or_else(|| (!owner.is_person()).then(|| owner.clone())),
        room: reader.room().iter().copied().map(party).collect(),
        participants: BTreeMap::new(),
        owner,
    }
}

pub(crate) fn unguessable_id(kind: &str) -> Result<Name> {
    format!("{kind}-{}", hex::encode(rand::random::<[u8; 16]>())).parse()
}

/// Opens a run of the store's own, whose contract has a goal and allows nothing.
pub(crate) fn open_for(draft: &mut Draft, id: Name, audience: Audience, goal: &str, origin: Origin) -> Result<Run> {
    let (owner, terms) = (audience.owner.clone(), Amendment { goal: Some(goal.into()), ..Amendment::default() });
    open(draft, id, &owner, Event::RunCreated(Box::new(Opening { audience, terms, origin: Some(origin) })))
}

fn open(draft: &mut Draft, id: Name, owner: &Party, created: Event) -> Result<Run> {
    Journal::open(draft, id, Entry::of_store("created", draft.now(), owner, created))
}

pub(crate) fn complete(draft: &mut Draft, run: &mut Run) -> Result<()> {
    if run.status != RunStatus::Open {
        return Ok(());
    }
    let entry = Entry::of_store("completed", draft.now(), &run.audience.owner, Event::RunCompleted(Remark::default()));
    Journal::append(draft, run, entry)
}
