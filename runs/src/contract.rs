//! The terms under which a run works, and changes to them.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use stemma_graph::{Directory, Error, Result};
use utoipa::ToSchema;

use crate::{Amounts, Authority, Name, Party};

/// Every term goes into every manifest, so a contract past these sizes could serve no model.
const MAX_TERMS: usize = 1_000;
const MAX_TERM_CHARS: usize = 10_000;

/// For each type of artifact, the review roles that must approve it.
pub type Gates = BTreeMap<Name, BTreeSet<Name>>;

/// The terms of a run at one version.
#[derive(Clone, Debug, Default, PartialEq, Serialize, ToSchema)]
pub struct Contract {
    /// Starts at 1, and rises with each change.
    pub version: u32,
    pub goal: String,
    /// What the run may touch. When it is not empty, an action that names another scope needs approval.
    pub scopes: Vec<Name>,
    pub constraints: Vec<String>,
    pub allowed_actions: Vec<Name>,
    pub forbidden_actions: Vec<Name>,
    /// The actions that also need `execute_write`.
    pub write_actions: Vec<Name>,
    /// Who may request a write, by name.
    pub execute_write: Vec<Party>,
    /// The agents that the run may consult.
    pub consultants: Vec<Party>,
    /// For each type of artifact, the review roles that must approve it.
    #[schema(value_type = BTreeMap<String, Vec<String>>)]
    pub gates: Gates,
    pub budgets: Amounts,
    /// Who stands behind the goal and each restriction.
    pub set_by: Vec<Setting>,
}

/// The parts of a contract that remember who set them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Clause {
    Goal,
    Constraint,
    ForbiddenAction,
    WriteAction,
}

/// One person's word for one term. A term that two people set has two.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
#[schema(as = TermSetting)]
pub struct Setting {
    pub clause: Clause,
    pub term: String,
    pub by: Party,
    /// Their authority when they set it. A later demotion does not weaken the term.
    pub authority: Authority,
}

/// What to take from a list, and then what to add to it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Edit<T> {
    #[serde(default = "Vec::new", skip_serializing_if = "Vec::is_empty")]
    pub add: Vec<T>,
    #[serde(default = "Vec::new", skip_serializing_if = "Vec::is_empty")]
    pub remove: Vec<T>,
}

impl<T> Default for Edit<T> {
    fn default() -> Self {
        Self::adding(Vec::new())
    }
}

impl<T> Edit<T> {
    pub fn adding(add: Vec<T>) -> Self {
        Self { add, remove: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.add.is_empty() && self.remove.is_empty()
    }

    fn len(&self) -> usize {
        self.add.len() + self.remove.len()
    }
}

impl<T: Clone + PartialEq> Edit<T> {
    fn apply(&self, list: &mut Vec<T>) {
        list.retain(|item| !self.remove.contains(item));
        for item in &self.add {
            if !list.contains(item) {
                list.push(item.clone());
            }
        }
    }
}

/// A change to a contract. It is judged, and takes effect, as a whole.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Amendment {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub goal: Option<String>,
    #[serde(skip_serializing_if = "Edit::is_empty")]
    pub scopes: Edit<Name>,
    #[serde(skip_serializing_if = "Edit::is_empty")]
    pub constraints: Edit<String>,
    #[serde(skip_serializing_if = "Edit::is_empty")]
    pub allowed_actions: Edit<Name>,
    #[serde(skip_serializing_if = "Edit::is_empty")]
    pub forbidden_actions: Edit<Name>,
    #[serde(skip_serializing_if = "Edit::is_empty")]
    pub write_actions: Edit<Name>,
    #[serde(skip_serializing_if = "Edit::is_empty")]
    pub execute_write: Edit<Party>,
    #[serde(skip_serializing_if = "Edit::is_empty")]
    pub consultants: Edit<Party>,
    /// Replaces the roles of each type named.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    #[schema(value_type = BTreeMap<String, Vec<String>>)]
    pub gates: Gates,
    /// Replaces each limit named.
    #[serde(skip_serializing_if = "Amounts::is_empty")]
    pub budgets: Amounts,
}

impl Amendment {
    /// Refuses a blank term, and a change that would take `contract` past its size.
    pub fn check(&self, contract: &Contract) -> Result<()> {
        self.goal.iter().try_for_each(|goal| check_term("goal", goal))?;
        self.constraints.add.iter().try_for_each(|constraint| check_term("constraints", constraint))?;
        let names = [&self.scopes, &self.allowed_actions, &self.forbidden_actions, &self.write_actions];
        let named = self.constraints.len() + self.execute_write.len() + self.consultants.len();
        // The change's own size comes first: applying it takes time in the square of that.
        if named + names.into_iter().map(Edit::len).sum::<usize>() <= MAX_TERMS {
            let mut changed = contract.clone();
            changed.edit_terms(self);
            if changed.size() <= MAX_TERMS {
                return Ok(());
            }
        }
        Err(Error::Invalid(format!("a contract holds at most {MAX_TERMS} terms")))
    }

    /// The restrictions that this takes away. A new goal takes away the old one.
    pub(crate) fn lifts(&self, setting: &Setting) -> bool {
        let names = |edit: &Edit<Name>| edit.remove.iter().any(|name| name.as_str() == setting.term);
        match setting.clause {
            Clause::Goal => self.goal.as_ref().is_some_and(|goal| *goal != setting.term),
            Clause::Constraint => self.constraints.remove.contains(&setting.term),
            Clause::ForbiddenAction => names(&self.forbidden_actions),
            Clause::WriteAction => names(&self.write_actions),
        }
    }

    fn sets(&self) -> impl Iterator<Item = (Clause, &str)> {
        let goal = self.goal.iter().map(|goal| (Clause::Goal, goal.as_str()));
        goal.chain(self.constraints.add.iter().map(|term| (Clause::Constraint, term.as_str())))
            .chain(self.forbidden_actions.add.iter().map(|term| (Clause::ForbiddenAction, term.as_str())))
            .chain(self.write_actions.add.iter().map(|term| (Clause::WriteAction, term.as_str())))
    }

    /// Whether this lets the run do something that `contract` does not.
    pub(crate) fn widens(&self, contract: &Contract) -> bool {
        let adds = |edit: &Edit<Name>, list: &[Name]| edit.add.iter().any(|name| !list.contains(name));
        let mut scopes = contract.scopes.clone();
        self.scopes.apply(&mut scopes);
        // No scopes at all means no limit, so the first scope narrows and losing the last one widens.
        let scopes_widen = !contract.scopes.is_empty() && (scopes.is_empty() || adds(&self.scopes, &contract.scopes));
        scopes_widen
            || adds(&self.allowed_actions, &contract.allowed_actions)
            || self.budgets.iter().any(|(meter, limit)| contract.budgets.get(meter).is_some_and(|old| limit > old))
    }

    /// Whether this says who may write or be consulted, or who must review.
    pub(crate) fn appoints(&self) -> bool {
        !(self.execute_write.is_empty() && self.consultants.is_empty() && self.gates.is_empty())
    }

    pub(crate) fn only_budgets(&self) -> bool {
        *self == Self { budgets: self.budgets.clone(), ..Self::default() }
    }

    pub(crate) fn resolve(&mut self, directory: &Directory) -> Result<()> {
        self.execute_write.resolve(directory).map_err(|error| error.at("execute_write"))?;
        self.consultants.resolve(directory).map_err(|error| error.at("consultants"))
    }
}

impl Edit<Party> {
    pub(crate) fn resolve(&mut self, directory: &Directory) -> Result<()> {
        self.add.iter_mut().chain(&mut self.remove).try_for_each(|party| party.resolve(directory))
    }
}

pub(crate) fn check_term(field: &str, term: &str) -> Result<()> {
    if term.trim().is_empty() || term.chars().count() > MAX_TERM_CHARS {
        return Err(Error::Invalid(format!("`{field}`: a term has 1 to {MAX_TERM_CHARS} characters")));
    }
    Ok(())
}

impl Contract {
    /// Makes the next version, unless nothing changes. The policy has already judged the change.
    pub(crate) fn amend(&mut self, change: &Amendment, by: &Party, authority: Authority) {
        let before = self.clone();
        self.edit_terms(change);
        self.set_by.retain(|setting| !change.lifts(setting));
        for (clause, term) in change.sets() {
            match self.set_by.iter_mut().find(|old| old.clause == clause && old.term == term && old.by == *by) {
                Some(old) => old.authority = old.authority.max(authority),
                None => self.set_by.push(Setting { clause, term: term.to_owned(), by: by.clone(), authority }),
            }
        }
        self.version += u32::from(*self != before);
    }

    fn edit_terms(&mut self, change: &Amendment) {
        if let Some(goal) = &change.goal {
            self.goal.clone_from(goal);
        }
        change.scopes.apply(&mut self.scopes);
        change.constraints.apply(&mut self.constraints);
        change.allowed_actions.apply(&mut self.allowed_actions);
        change.forbidden_actions.apply(&mut self.forbidden_actions);
        change.write_actions.apply(&mut self.write_actions);
        change.execute_write.apply(&mut self.execute_write);
        change.consultants.apply(&mut self.consultants);
        self.gates.extend(change.gates.clone());
        self.gates.retain(|_, roles| !roles.is_empty());
        self.budgets.0.extend(change.budgets.iter());
    }

    fn size(&self) -> usize {
        let names = [&self.scopes, &self.allowed_actions, &self.forbidden_actions, &self.write_actions];
        names.into_iter().map(Vec::len).sum::<usize>()
            + self.constraints.len()
            + self.execute_write.len()
            + self.consultants.len()
            + self.gates.values().map(BTreeSet::len).sum::<usize>()
    }
}
