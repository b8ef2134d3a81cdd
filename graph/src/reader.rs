//! A reader: everyone who will see an answer.

use crate::{Directory, Error, PrincipalId, PrincipalKind, Result, System};

/// The asker, the agent and the room, resolved against one state of the directory.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reader {
    /// Of the store that it is a reader of.
    pub(crate) system: System,
    asker: PrincipalId,
    agent: Option<PrincipalId>,
    room: Vec<PrincipalId>,
    vouched: bool,
    /// Those whose rights count; ascending.
    parties: Vec<PrincipalId>,
    /// Agents that are present on the asker's rights.
    borrowers: Vec<PrincipalId>,
}

impl Reader {
    /// `vouched` says that the asker's own key or a run engine makes the call: only then does `acts_for` apply.
    pub fn new(
        system: &System,
        directory: &Directory,
        asker: PrincipalId,
        agent: Option<PrincipalId>,
        room: &[PrincipalId],
        vouched: bool,
    ) -> Result<Self> {
        let principal = directory.get(asker);
        if principal.kind == PrincipalKind::Group {
            return Err(Error::Invalid(format!("asker: `{}` is a group; name it as a room", principal.id)));
        }
        if !principal.active {
            return Err(Error::Forbidden(format!("asker: `{}` is inactive", principal.id)));
        }
        if let Some(&empty) = room.iter().find(|&&entry| directory.expand(&[entry]).is_empty()) {
            return Err(Error::Invalid(format!("room: `{}` has no active member", directory.get(empty).id)));
        }
        let alone = Self {
            system: system.clone(),
            asker,
            agent: None,
            room: Vec::new(),
            vouched,
            parties: vec![asker],
            borrowers: Vec::new(),
        };
        let reader = alone.joined(directory, agent, room)?;
        Ok(Self { agent, ..reader })
    }

    /// One person or agent, with nobody looking on.
    pub fn alone(system: &System, directory: &Directory, asker: &str) -> Result<Self> {
        Self::new(system, directory, directory.resolve(asker)?, None, &[], false)
    }

    /// This reader with another agent and room looking on, as a run's do. Who acts stays the same.
    pub fn joined(mut self, directory: &Directory, agent: Option<PrincipalId>, room: &[PrincipalId]) -> Result<Self> {
        if let Some(agent) = agent {
            let principal = directory.get(agent);
            if principal.kind != PrincipalKind::Agent {
                return Err(Error::Invalid(format!("agent: `{}` is not an agent", principal.id)));
            }
            if !principal.active {
                return Err(Error::Forbidden(format!("agent: `{}` is inactive", principal.id)));
            }
            let asked_by_user = directory.get(self.asker).kind == PrincipalKind::User;
            let borrows = self.vouched && asked_by_user && directory.is_among(self.asker, &principal.acts_for);
            if borrows { &mut self.borrowers } else { &mut self.parties }.push(agent);
        }
        self.room.extend(room);
        self.parties.extend(directory.expand(room));
        self.parties.retain(|party| !self.borrowers.contains(party));
        for list in [&mut self.room, &mut self.parties, &mut self.borrowers] {
            list.sort_unstable();
            list.dedup();
        }
        Ok(self)
    }

    pub fn asker(&self) -> PrincipalId {
        self.asker
    }

    pub fn agent(&self) -> Option<PrincipalId> {
        self.agent
    }

    /// Who writes, steers or approves: the agent if there is one, else the asker.
    pub fn actor(&self) -> PrincipalId {
        self.agent.unwrap_or(self.asker)
    }

    /// The room as it was named, groups unexpanded.
    pub fn room(&self) -> &[PrincipalId] {
        &self.room
    }

    pub fn is_vouched(&self) -> bool {
        self.vouched
    }

    /// Those who must each be allowed to read what the reader gets; ascending.
    pub fn parties(&self) -> &[PrincipalId] {
        &self.parties
    }

    /// Everyone who sees the answer: the parties, and agents that act for the asker; ascending.
    pub fn present(&self) -> Vec<PrincipalId> {
        let mut present = [self.parties.as_slice(), &self.borrowers].concat();
        present.sort_unstable();
        present
    }
}
