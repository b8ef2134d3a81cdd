//! Who is in a run, and with what authority.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use stemma_graph::Directory;
use utoipa::ToSchema;

use crate::Party;

/// A participant's rank, lowest first. The security policy stands above all of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Authority {
    /// May view.
    Viewer,
    /// May also add context, steer and request actions.
    Contributor,
    /// The same, and outranks contributors when terms conflict.
    RepositoryOwner,
    /// May also approve, cancel, and say who takes part.
    Owner,
}

impl Authority {
    pub fn label(self) -> &'static str {
        ["viewer", "contributor", "repository owner", "owner"][self as usize]
    }
}

/// Who acts: the reader's agent if it has one, else its asker.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Actor {
    pub id: Party,
    /// Whether a run engine vouches for the event.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub engine: bool,
    /// The person whose own key named an agent. Anyone can do that, so the agent's rights count only as far as theirs do.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub via: Option<Party>,
}

impl Actor {
    /// The actor, and the person behind it if there is one.
    pub fn parties(&self) -> impl Iterator<Item = &Party> + Clone {
        [&self.id].into_iter().chain(&self.via)
    }

    pub fn is(&self, who: &Party) -> bool {
        self.parties().any(|party| party == who)
    }
}

/// The people and agents to whom a run is open.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[schema(as = RunAudience)]
pub struct Audience {
    pub owner: Party,
    /// The agent that does the work.
    pub agent: Option<Party>,
    /// Who sees the agent's replies. They may view the run.
    pub room: BTreeSet<Party>,
    /// Users, agents and groups beside the owner, each with its authority.
    pub participants: BTreeMap<Party, Authority>,
}

impl Audience {
    /// The highest rank that `who` holds, or `None` for an outsider.
    pub fn authority(&self, who: &Party, directory: &Directory) -> Option<Authority> {
        let names = who.memberships(directory);
        let rank = |name: &Party| {
            let views = self.agent.as_ref() == Some(name) || self.room.contains(name);
            let rank = self.participants.get(name).copied().or(views.then_some(Authority::Viewer));
            if *name == self.owner { Some(Authority::Owner) } else { rank }
        };
        names.iter().filter_map(rank).max()
    }

    /// Whether `actor` may do the run's work: it is a steerer, or the run's agent.
    pub fn lets_work(&self, actor: &Actor, directory: &Directory) -> bool {
        actor.parties().all(|party| match party.is_person() {
            true => self.authority(party, directory) >= Some(Authority::Contributor),
            false => self.agent.as_ref() == Some(party),
        })
    }

    /// The reader list of what is written in the run.
    pub fn readers(&self) -> BTreeSet<&Party> {
        [&self.owner].into_iter().chain(&self.agent).chain(&self.room).chain(self.participants.keys()).collect()
    }
}
