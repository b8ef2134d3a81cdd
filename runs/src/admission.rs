//! Who gets into a run, and as whom they act there.

use stemma_graph::directory::Binding;
use stemma_graph::{Directory, Error, PrincipalId, Reader, Records, Result, Snapshot};

use crate::{Actor, App, Audience, Journal, Origin, Party, Run, RunStatus, RunSummary};

/// A reader who asks to be let into a run.
#[derive(Clone, Copy)]
pub struct Entrant<'a> {
    pub reader: &'a Reader,
    /// Set if the key is a short-lived one.
    pub binding: Option<&'a Binding>,
    /// As delegations name it, such as `recall`.
    pub operation: &'a str,
}

impl Journal {
    /// The run, if it is open to every party of the entrant's reader and their key still works in it.
    pub fn enter(&self, snapshot: &Snapshot, records: &Records, id: &str, entrant: Entrant) -> Result<Run> {
        let Entrant { reader, binding, operation } = entrant;
        if let Some(other) = binding.filter(|bound| bound.run != id) {
            return Err(Error::Forbidden(format!("run: this key is for `{}` alone", other.run)));
        }
        let run = self.find(snapshot, records, id)?;
        if !run.audience.admits(reader, snapshot.directory())? {
            return Err(Error::not_found("run", id));
        }
        if binding.is_some() {
            if run.status != RunStatus::Open {
                return Err(Error::Unauthenticated("the key ended with its run".into()));
            }
            run.check_delegation(records, snapshot.directory(), operation)?;
        }
        Ok(run)
    }

    /// The runs after the id `after` that are open to `reader`, by id.
    pub fn open_to(
        records: &Records,
        directory: &Directory,
        reader: &Reader,
        after: &str,
        status: Option<RunStatus>,
    ) -> impl Iterator<Item = Result<RunSummary>> {
        let listed = move |summary: Result<RunSummary>| {
            let summary = summary?;
            let wanted = summary.id.as_str() != after && status.is_none_or(|status| status == summary.status);
            Ok((wanted && summary.audience.admits(reader, directory)?).then_some(summary))
        };
        Self::summaries(records, after).map(listed).filter_map(Result::transpose)
    }
}

impl Audience {
    /// A run is hidden from anyone outside it.
    pub(crate) fn admits(&self, reader: &Reader, directory: &Directory) -> Result<bool> {
        let inside = directory.resolve_all(&Vec::from_iter(self.readers()))?;
        Ok(reader.present().into_iter().all(|party| directory.is_among(party, &inside)))
    }

    pub(crate) fn room_principals(&self, directory: &Directory) -> Result<Vec<PrincipalId>> {
        directory.resolve_all(&Vec::from_iter(&self.room))
    }
}

impl Run {
    /// `reader` with the run's agent and room looking on.
    pub fn join(&self, reader: Reader, directory: &Directory) -> Result<Reader> {
        let agent = self.audience.agent.as_ref().map(|agent| agent.principal(directory)).transpose()?;
        reader.joined(directory, agent, &self.audience.room_principals(directory)?)
    }

    /// `reader` with only the run's room looking on.
    pub fn join_room(&self, reader: Reader, directory: &Directory) -> Result<Reader> {
        reader.joined(directory, None, &self.audience.room_principals(directory)?)
    }

    pub fn check_open(&self) -> Result<()> {
        match self.status {
            RunStatus::Open => Ok(()),
            _ => Err(Error::Conflict(format!("run: `{}` has ended", self.id))),
        }
    }

    /// Refuses a write of content in the run, unless it is open and `actor` may do its work.
    pub fn check_writer(&self, actor: &Actor, directory: &Directory) -> Result<()> {
        self.check_open()?;
        if !self.audience.lets_work(actor, directory) {
            return Err(Error::Forbidden("run: only its agent, or a contributor or higher, writes in a run".into()));
        }
        Ok(())
    }

    fn check_delegation(&self, records: &Records, directory: &Directory, operation: &str) -> Result<()> {
        let Some(Origin::App { app, version, only, .. }) = &self.origin else { return Ok(()) };
        let registered = App::get(records, app.as_str())?;
        let approved_at = registered.and_then(|app| app.in_force(version, directory)?.approved_at);
        // A later approval of the same version does not bring an old call's key back.
        if approved_at.is_none_or(|approved_at| approved_at > self.created_at()) {
            return Err(Error::Forbidden(format!("the delegation to `{app}` has ended")));
        }
        match only {
            Some(only) if only.as_str() != operation => Err(Error::Forbidden(format!(
                "this key is for the operation `{only}` alone, and this is `{operation}`"
            ))),
            _ => Ok(()),
        }
    }
}

impl Actor {
    /// Who acts for `reader`, when the key is `holder`'s. `engine` says that it is a run engine's key.
    pub fn of(reader: &Reader, holder: Option<PrincipalId>, engine: bool, directory: &Directory) -> Self {
        let id = Party::of(reader.actor(), directory);
        let holder = holder.map(|holder| Party::of(holder, directory));
        Self { via: holder.filter(|holder| !engine && holder.is_person() && *holder != id), id, engine }
    }
}
