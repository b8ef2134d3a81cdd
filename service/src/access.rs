//! A call: who holds the key, whom they name as the reader, and in which run.

use serde::{Deserialize, Serialize};
use stemma_graph::{Directory, Error, InRun, PrincipalId, Reader, Result, Scope, Snapshot, System};
use utoipa::IntoParams;

use super::Caller;

/// Entries, each of which may be a group of any size.
const MOST_ROOM_ENTRIES: usize = 2_000;

/// Everyone who will see the answer.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Who {
    /// The user or agent who asks. A user's key need not name it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub asker: Option<String>,
    /// The agent that is given the answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// The users and groups in front of whom the answer is given. Repeat it for each.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[param(required = false)]
    pub room: Vec<String>,
    /// The run that this call is part of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<String>,
}

impl Who {
    /// The named reader, whoever holds the key. `asker` and `agent` stand in for those that are not named.
    pub(crate) fn resolve(
        &self,
        system: &System,
        directory: &Directory,
        (asker, agent): (Option<PrincipalId>, Option<PrincipalId>),
        vouched: bool,
    ) -> Result<Reader> {
        let party = |field: &str, named: &Option<String>, fixed: Option<PrincipalId>| {
            let named = named.as_deref().map(|name| directory.resolve(name).map_err(|e| e.at(field))).transpose()?;
            match (named, fixed) {
                (Some(named), Some(fixed)) if named != fixed => {
                    Err(Error::Forbidden(format!("{field}: this key is for `{}` alone", directory.get(fixed).id)))
                }
                _ => Ok(named.or(fixed)),
            }
        };
        let (asker, agent) = (party("asker", &self.asker, asker)?, party("agent", &self.agent, agent)?);
        let asker = asker.ok_or_else(|| Error::Invalid("asker: name who asks, as in ?asker=user:ana".into()))?;
        Error::check_limit("room", self.room.len(), MOST_ROOM_ENTRIES, "entries")?;
        let room = directory.resolve_all(&self.room).map_err(|error| error.at("room"))?;
        Reader::new(system, directory, asker, agent, &room, vouched)
    }
}

/// A caller, and the reader that it names.
#[derive(Debug, Clone)]
pub struct Call {
    pub caller: Caller,
    pub who: Who,
}

impl Call {
    /// This call, in the run that its body names, if any.
    pub fn in_run(&self, run: Option<&str>) -> Result<Self> {
        if run.zip(self.who.run.as_deref()).is_some_and(|(body, query)| body != query) {
            return Err(Error::Invalid("run: the body and the query name different runs".into()));
        }
        let mut call = self.clone();
        call.who.run = run.map(Into::into).or(call.who.run);
        Ok(call)
    }

    /// The run that the call names, or that its key is bound to.
    pub fn run(&self) -> Result<Option<&str>> {
        match (self.who.run.as_deref(), &self.caller.binding) {
            (Some(named), Some(bound)) if named != bound.run => {
                Err(Error::Forbidden(format!("run: this key is for `{}` alone", bound.run)))
            }
            (named, bound) => Ok(named.or(bound.as_ref().map(|bound| bound.run.as_str()))),
        }
    }
}

/// What a call is for.
#[derive(Debug, Clone, Copy)]
pub struct Operation {
    /// As receipts and delegations name it, such as `recall`.
    pub name: &'static str,
    pub writes: bool,
}

/// A call that has been let in.
#[derive(Debug, Clone)]
pub struct Admitted {
    /// With the run's agent and room joined.
    pub reader: Reader,
    pub run: Option<InRun>,
}

/// The call's run. An agent that can write must have one, or it could launder what it reads.
pub(crate) fn named_run<'c>(snapshot: &Snapshot, call: &'c Call) -> Result<Option<&'c str>> {
    let run = call.run()?;
    if run.is_none() && call.caller.is_agent(snapshot) && call.caller.has(Scope::Write) {
        return Err(Error::Invalid("run: an agent's key that can write must name the run that it works in".into()));
    }
    Ok(run)
}
