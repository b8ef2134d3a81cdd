//! The directory: users, agents, nested groups, and their keys. It is outside the two-worlds promise.

mod key;
mod principal;

use std::sync::Arc;

pub use key::{Binding, Key, Scope};
pub use principal::{NewPrincipal, Principal, PrincipalKind};

use crate::column::Column;
use crate::{Error, PrincipalId, Result};

#[derive(Debug, Clone)]
pub struct Directory {
    principals: Column<Arc<Principal>>,
    /// The groups that name each principal as a direct member.
    groups_of: Column<Arc<Vec<PrincipalId>>>,
    /// Ids, and aliases as [`alias_key`] spells them.
    names: imbl::HashMap<String, PrincipalId>,
    keys: imbl::HashMap<[u8; 32], Arc<Key>>,
    epoch: u64,
}

impl Default for Directory {
    fn default() -> Self {
        let mut directory = Self {
            principals: Column::default(),
            groups_of: Column::default(),
            names: imbl::HashMap::new(),
            keys: imbl::HashMap::new(),
            epoch: 0,
        };
        directory.apply(PrincipalId::EVERYONE, Principal::new("everyone", PrincipalKind::Group));
        directory
    }
}

/// Mail addresses match in any letter case. Other aliases, such as OIDC subjects, are case-sensitive.
fn alias_key(alias: &str) -> String {
    if alias.contains('@') { alias.to_lowercase() } else { alias.to_owned() }
}

/// What is kept of an erased person's id or alias, so that an import still finds them and creates nobody.
pub(crate) fn erased_alias(name: &str) -> String {
    format!("erased:{}", blake3::hash(alias_key(name).as_bytes()))
}

impl Directory {
    pub fn get(&self, id: PrincipalId) -> &Principal {
        &self.principals[id.index()]
    }

    /// The principal with this id or alias.
    pub fn find(&self, name: &str) -> Option<PrincipalId> {
        let erased = || self.names.get(&erased_alias(name));
        self.names.get(name).or_else(|| self.names.get(&alias_key(name))).or_else(erased).copied()
    }

    /// As [`Self::find`], where an unknown name is bad input.
    pub fn resolve(&self, name: &str) -> Result<PrincipalId> {
        self.find(name).ok_or_else(|| Error::Invalid(format!("unknown principal `{name}`")))
    }

    /// The principals with these ids or aliases, in ascending order and without repeats.
    pub fn resolve_all(&self, names: &[impl AsRef<str>]) -> Result<Vec<PrincipalId>> {
        let mut ids = names.iter().map(|name| self.resolve(name.as_ref())).collect::<Result<Vec<_>>>()?;
        ids.sort_unstable();
        ids.dedup();
        Ok(ids)
    }

    /// The written ids of `principals`, sorted.
    pub fn ids(&self, principals: impl IntoIterator<Item = PrincipalId>) -> Vec<String> {
        let mut ids: Vec<String> = principals.into_iter().map(|id| self.get(id).id.clone()).collect();
        ids.sort_unstable();
        ids
    }

    pub fn iter(&self) -> impl Iterator<Item = (PrincipalId, &Principal)> {
        (0..).map(PrincipalId).zip(self.principals.iter().map(|principal| &**principal))
    }

    /// Rises with every change to a principal.
    pub fn epoch(&self) -> u64 {
        self.epoch
    }

    pub fn count(&self) -> usize {
        self.principals.len()
    }

    /// The active users and agents among `principals` and in their groups, however nested; ascending.
    pub fn expand(&self, principals: &[PrincipalId]) -> Vec<PrincipalId> {
        let mut seen: foldhash::HashSet<PrincipalId> = principals.iter().copied().collect();
        let mut open: Vec<PrincipalId> = seen.iter().copied().collect();
        let mut parties = Vec::new();
        while let Some(id) = open.pop() {
            let principal = self.get(id);
            if id == PrincipalId::EVERYONE {
                open.extend(self.iter().filter(|(id, p)| p.is_in_everyone() && seen.insert(*id)).map(|(id, _)| id));
            } else if principal.active && principal.kind == PrincipalKind::Group {
                open.extend(principal.members.iter().filter(|&&member| seen.insert(member)));
            } else if principal.active {
                parties.push(id);
            }
        }
        parties.sort_unstable();
        parties
    }

    /// Every name under which a reader list can admit `party`: itself, and each active group that it is in.
    pub fn memberships(&self, party: PrincipalId) -> Vec<PrincipalId> {
        let mut found = vec![party];
        if self.get(party).is_in_everyone() {
            found.push(PrincipalId::EVERYONE);
        }
        let mut seen = fixedbitset::FixedBitSet::with_capacity(self.count());
        let mut next = 0;
        while let Some(member) = found.get(next) {
            let groups = self.groups_of[member.index()].iter();
            found.extend(groups.filter(|&&group| self.get(group).active && !seen.put(group.index())));
            next += 1;
        }
        found
    }

    /// Whether `party` is active and is on `list`, by name or through a group.
    pub fn is_among(&self, party: PrincipalId, list: &[PrincipalId]) -> bool {
        self.get(party).active && !list.is_empty() && self.memberships(party).iter().any(|id| list.contains(id))
    }

    /// Whether `party` is active and has `role`, itself or through a group.
    pub fn has_role(&self, party: PrincipalId, role: &str) -> bool {
        let holds = |id: &PrincipalId| self.get(*id).roles.iter().any(|held| held == role);
        self.get(party).active && self.memberships(party).iter().any(holds)
    }

    pub(crate) fn apply(&mut self, id: PrincipalId, principal: Principal) {
        if id.index() == self.count() {
            self.principals.push(Arc::new(Principal::new(&principal.id, principal.kind)));
            self.groups_of.push(Arc::default());
            self.names.insert(principal.id.clone(), id);
        }
        let principal = Arc::new(principal);
        let before = std::mem::replace(&mut self.principals[id.index()], principal.clone());
        // Erasure gives a person a new id.
        if before.id != principal.id {
            self.names.remove(&before.id);
            self.names.insert(principal.id.clone(), id);
        }
        for alias in before.aliases.iter().map(|alias| alias_key(alias)) {
            if self.names.get(&alias) == Some(&id) {
                self.names.remove(&alias);
            }
        }
        self.names.extend(principal.aliases.iter().map(|alias| (alias_key(alias), id)));
        for left in before.members.iter().filter(|member| principal.members.binary_search(member).is_err()) {
            Arc::make_mut(&mut self.groups_of[left.index()]).retain(|&group| group != id);
        }
        for joined in principal.members.iter().filter(|member| before.members.binary_search(member).is_err()) {
            Arc::make_mut(&mut self.groups_of[joined.index()]).push(id);
        }
        self.epoch += 1;
    }
}
