//! The admin's rules, which stand above every run.

use serde::{Deserialize, Serialize};
use stemma_graph::{Draft, Records, Result};
use utoipa::ToSchema;

use crate::contract::check_term;
use crate::{Amounts, Gates, Name};

const VERSIONS: &str = "security-policy/";

/// Rules that no run can lift and no approval overrides. They hold from the next event, in open runs too.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SecurityPolicy {
    /// Stated in every run's manifests, before its own.
    pub constraints: Vec<String>,
    /// Denied in every run.
    pub forbidden_actions: Vec<Name>,
    /// The actions that also need `execute_write`.
    pub write_actions: Vec<Name>,
    /// For each type of artifact, the review roles that must approve it. A run may add roles.
    #[schema(value_type = BTreeMap<String, Vec<String>>)]
    pub gates: Gates,
    /// Ceilings for each run, whatever its own budgets say.
    pub budgets: Amounts,
}

impl SecurityPolicy {
    pub fn current(records: &Records) -> Result<Self> {
        Self::as_of(records, u64::MAX)
    }

    /// The policy that was in force at a revision of the ledger.
    pub fn as_of(records: &Records, revision: u64) -> Result<Self> {
        let newest = records.under(VERSIONS, &newest_first(revision)).next();
        Ok(newest.map(|(_, record)| record.value()).transpose()?.unwrap_or_default())
    }

    /// Replaces the policy. Earlier versions stay, for earlier manifests.
    pub fn put(&self, draft: &mut Draft<'_>) -> Result<()> {
        self.constraints.iter().try_for_each(|constraint| check_term("constraints", constraint))?;
        if *self != Self::current(draft.records())? {
            draft.put_record(&[VERSIONS, &newest_first(draft.revision() + 1)].concat(), self)?;
        }
        Ok(())
    }
}

/// A key for a revision under which later ones sort first.
fn newest_first(revision: u64) -> String {
    format!("{:020}", u64::MAX - revision)
}

/// A restriction also holds for its name in other letter case. A permission holds for its exact name only.
pub(crate) fn restricts(restriction: &Name, name: &Name) -> bool {
    restriction.as_str().eq_ignore_ascii_case(name.as_str())
}
