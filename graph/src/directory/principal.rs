//! Principals, and how they are written.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Change, Directory, Draft, Error, PrincipalId, Result};

const MOST_NAME_BYTES: usize = 512;
const MOST_ALIASES_OR_ROLES: usize = 1_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum PrincipalKind {
    User,
    Agent,
    Group,
}

impl PrincipalKind {
    /// The kind that an id's prefix declares.
    pub fn of(id: &str) -> Option<Self> {
        match id.split_once(':').filter(|(_, name)| !name.is_empty())?.0 {
            "user" => Some(Self::User),
            "agent" => Some(Self::Agent),
            "group" => Some(Self::Group),
            _ => None,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Principal {
    pub id: String,
    pub kind: PrincipalKind,
    pub name: Option<String>,
    pub aliases: Vec<String>,
    pub roles: Vec<String>,
    pub active: bool,
    pub external: bool,
    /// In ascending order.
    pub members: Vec<PrincipalId>,
    pub acts_for: Vec<PrincipalId>,
}

impl Principal {
    pub(crate) fn new(id: &str, kind: PrincipalKind) -> Self {
        Self {
            id: id.into(),
            kind,
            name: None,
            aliases: Vec::new(),
            roles: Vec::new(),
            active: true,
            external: false,
            members: Vec::new(),
            acts_for: Vec::new(),
        }
    }

    /// Its name, or else its id without the kind.
    pub fn display_name(&self) -> &str {
        self.name.as_deref().unwrap_or_else(|| self.id.split_once(':').map_or(&self.id, |(_, name)| name))
    }

    pub(crate) fn is_in_everyone(&self) -> bool {
        self.active && !self.external && self.kind != PrincipalKind::Group
    }
}

/// A user, agent or group. Writing one is an upsert: an omitted field keeps its value, and a list replaces the list.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewPrincipal {
    /// `user:…`, `agent:…` or `group:…`, or an alias of an existing principal.
    pub id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Other names that work wherever the id does: a mail address, a Slack id, an OIDC subject.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub aliases: Option<Vec<String>>,
    /// `verifier`, `releaser`, or any role that a review gate asks for. A group's roles hold for its members.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub roles: Option<Vec<String>>,
    /// An inactive user or agent cannot ask and is in no room. An inactive group admits nobody. Default: true.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub active: Option<bool>,
    /// A guest, who is not in `everyone`. Default: false.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub external: Option<bool>,
    /// A group's users, agents and groups.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub members: Option<Vec<String>>,
    /// The users and groups whose reading rights an agent borrows when their own key or a run engine makes the call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub acts_for: Option<Vec<String>>,
}

impl NewPrincipal {
    pub fn new(id: impl Into<String>) -> Self {
        Self { id: id.into(), ..Self::default() }
    }
}

impl Directory {
    /// A principal in the form in which it is written, with every field that applies to its kind.
    pub fn describe(&self, id: PrincipalId) -> NewPrincipal {
        let principal = self.get(id);
        let list_for = |kind, list: &[PrincipalId]| (principal.kind == kind).then(|| self.ids(list.iter().copied()));
        NewPrincipal {
            id: principal.id.clone(),
            name: principal.name.clone(),
            aliases: Some(principal.aliases.clone()),
            roles: Some(principal.roles.clone()),
            active: Some(principal.active),
            external: Some(principal.external),
            members: list_for(PrincipalKind::Group, &principal.members),
            acts_for: list_for(PrincipalKind::Agent, &principal.acts_for),
        }
    }
}

impl Draft<'_> {
    /// Upserts principals, whose members may be anywhere in the batch. Returns their ids.
    pub fn put_principals(&mut self, batch: &[NewPrincipal]) -> Result<Vec<PrincipalId>> {
        let at = |n: usize| move |error: Error| error.at(format_args!("principals[{n}]"));
        let ids = batch.iter().enumerate().map(|(n, new)| self.put_identity(new).map_err(at(n)));
        let ids = ids.collect::<Result<Vec<_>>>()?;
        for (n, (new, &id)) in batch.iter().zip(&ids).enumerate() {
            self.put_relations(id, new).map_err(at(n))?;
        }
        Ok(ids)
    }

    fn put_identity(&mut self, new: &NewPrincipal) -> Result<PrincipalId> {
        let (id, mut principal) = match self.directory.find(&new.id) {
            Some(PrincipalId::EVERYONE) => return Err(Error::Invalid("`everyone` is built in".into())),
            Some(id) => (id, self.directory.get(id).clone()),
            None => {
                check_name("id", &new.id)?;
                let malformed = || format!("id `{}` must start with `user:`, `agent:` or `group:`", new.id);
                let kind = PrincipalKind::of(&new.id).ok_or_else(|| Error::Invalid(malformed()))?;
                (PrincipalId(self.directory.count() as u32), Principal::new(&new.id, kind))
            }
        };
        // An import must not bring back the name of someone whose data was erased.
        if self.is_forgotten(id) {
            return Ok(id);
        }
        if let Some(name) = &new.name {
            Error::check_limit("name", name.len(), MOST_NAME_BYTES, "bytes")?;
            principal.name = Some(name.clone()).filter(|name| !name.is_empty());
        }
        if let Some(aliases) = &new.aliases {
            principal.aliases = checked_names("aliases", aliases)?;
            principal.aliases.retain(|alias| *alias != principal.id);
            for alias in &principal.aliases {
                if let Some(other) = self.directory.find(alias).filter(|&other| other != id) {
                    let other = &self.directory.get(other).id;
                    return Err(Error::Invalid(format!("aliases: `{alias}` already names `{other}`")));
                }
            }
        }
        if let Some(roles) = &new.roles {
            principal.roles = checked_names("roles", roles)?;
        }
        principal.active = new.active.unwrap_or(principal.active);
        principal.external = new.external.unwrap_or(principal.external);
        self.put_principal(id, principal)?;
        Ok(id)
    }

    fn put_relations(&mut self, id: PrincipalId, new: &NewPrincipal) -> Result<()> {
        let mut principal = self.directory.get(id).clone();
        let lists = [
            ("members", &new.members, PrincipalKind::Group, "a group", &mut principal.members),
            ("acts_for", &new.acts_for, PrincipalKind::Agent, "an agent", &mut principal.acts_for),
        ];
        for (field, names, kind, owner, list) in lists {
            let Some(names) = names else { continue };
            if principal.kind != kind && !names.is_empty() {
                return Err(Error::Invalid(format!("{field}: only {owner} has this")));
            }
            *list = self.directory.resolve_all(names).map_err(|error| error.at(field))?;
        }
        self.put_principal(id, principal)
    }

    fn put_principal(&mut self, id: PrincipalId, principal: Principal) -> Result<()> {
        if id.index() < self.directory.count() && *self.directory.get(id) == principal {
            return Ok(());
        }
        self.push(Change::Principal(id, principal))
    }
}

fn checked_names(field: &str, names: &[String]) -> Result<Vec<String>> {
    Error::check_limit(field, names.len(), MOST_ALIASES_OR_ROLES, "entries")?;
    names.iter().try_for_each(|name| check_name(field, name))?;
    let mut names = names.to_vec();
    names.sort_unstable();
    names.dedup();
    Ok(names)
}

fn check_name(field: &str, name: &str) -> Result<()> {
    crate::id::check_id(field, name, MOST_NAME_BYTES)
}
