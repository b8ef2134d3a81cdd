//! Governed instructions: an agent's rules, skills and profile. They live apart from sources, and take effect only at
//! a hash that a steward approved.

pub(crate) mod review;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use stemma_graph::{Directory, Draft, Error, NodeId, Records, Result, View};
use utoipa::ToSchema;

use crate::{Name, Party};

const VERSIONS: &str = "instruction/version/";
const HISTORIES: &str = "instruction/history/";
/// Every approved instruction goes into every manifest; this is some 25,000 tokens.
const MOST_BYTES: usize = 100_000;
/// An agent has one profile, under this name.
pub const PROFILE: &str = "profile";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum InstructionKind {
    /// Who the agent is. It is always named `profile`.
    Profile,
    /// Something that the agent must or must not do.
    Rule,
    /// How to do one kind of task.
    Skill,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Instruction {
    pub name: Name,
    pub kind: InstructionKind,
    /// What the model is told.
    pub text: String,
    /// For people: what the agent or skill is for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// A profile's collections. The agent's manifests draw on these alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub collections: Option<Vec<String>>,
    /// A profile's suggested first messages.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conversation_starters: Vec<String>,
}

impl Instruction {
    pub fn check(&self) -> Result<()> {
        let is_profile = self.kind == InstructionKind::Profile;
        let fault = if self.text.trim().is_empty() {
            "text: must not be blank"
        } else if is_profile != (self.name.as_str() == PROFILE) {
            "name: a profile, and nothing else, is named `profile`"
        } else if !is_profile && (self.collections.is_some() || !self.conversation_starters.is_empty()) {
            "kind: only a profile has `collections` and `conversation_starters`"
        } else {
            return Error::check_limit("the instruction", self.to_json().len(), MOST_BYTES, "bytes");
        };
        Err(Error::Invalid(fault.into()))
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }

    /// BLAKE3 of the instruction as compact JSON.
    pub fn hash(&self) -> String {
        blake3::hash(self.to_json().as_bytes()).to_hex().to_string()
    }
}

/// Where a version's content is.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Wording {
    /// It has no inputs.
    Plain(Instruction),
    /// It was written in a run, so a note holds it as its `data`.
    Derived(NodeId),
}

impl Wording {
    /// `None` if the note is hidden from `view`. Otherwise it goes on the view's receipt.
    pub fn read(&self, view: &View<'_>) -> Option<Instruction> {
        match self {
            Self::Plain(instruction) => Some(instruction.clone()),
            Self::Derived(node) => view.node(*node)?.note()?.data.as_ref()?.read("an instruction").ok(),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Proposed {
    pub agent: Party,
    pub name: Name,
    pub hash: String,
    pub by: Party,
    pub at: DateTime<Utc>,
    pub wording: Wording,
    /// The steward who turned it down.
    pub refused_by: Option<Party>,
    /// Set at its first approval. Derived wording is then a release to the agent.
    pub approved: Option<Wording>,
}

/// A steward's word on which version holds.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Enactment {
    /// Absent when the instruction was taken out of force.
    pub hash: Option<String>,
    pub by: Party,
    pub at: DateTime<Utc>,
}

/// One agent's instructions.
#[derive(Clone, Copy)]
pub struct Rulebook<'a>(pub &'a Party);

impl Rulebook<'_> {
    /// No id or name holds a control character, so a line break ends each part.
    fn key(self, table: &str, parts: &[&str]) -> String {
        parts.iter().fold(format!("{table}{}\n", self.0), |key, part| key + part + "\n")
    }

    /// A steward is a person with the role `steward`, or `steward:` followed by the agent's id.
    pub fn is_steward(self, who: &Party, directory: &Directory) -> bool {
        who.is_person() && ["steward", &format!("steward:{}", self.0)].iter().any(|role| who.has_role(role, directory))
    }

    pub fn version(self, records: &Records, name: &str, hash: &str) -> Result<Option<Proposed>> {
        records.get(&self.key(VERSIONS, &[name, hash]))
    }

    /// Every version of the agent's instructions, oldest first.
    pub fn versions(self, records: &Records) -> Result<Vec<Proposed>> {
        versions_under(records, &self.key(VERSIONS, &[]))
    }

    /// Every version of every agent's instructions.
    pub fn all_versions(records: &Records) -> Result<Vec<Proposed>> {
        versions_under(records, VERSIONS)
    }

    pub fn put_version(self, draft: &mut Draft<'_>, version: &Proposed) -> Result<()> {
        draft.put_record(&self.key(VERSIONS, &[version.name.as_str(), &version.hash]), version)
    }

    /// Oldest first.
    pub fn history(self, records: &Records, name: &str) -> Result<Vec<Enactment>> {
        Ok(records.get(&self.key(HISTORIES, &[name]))?.unwrap_or_default())
    }

    /// Puts a version in force, or none.
    pub fn enact(self, draft: &mut Draft<'_>, name: &str, hash: Option<&str>, by: &Party) -> Result<()> {
        let mut history = self.history(draft.records(), name)?;
        if history.last().and_then(|last| last.hash.as_deref()) == hash {
            return Ok(());
        }
        history.push(Enactment { hash: hash.map(Into::into), by: by.clone(), at: draft.now() });
        draft.put_record(&self.key(HISTORIES, &[name]), &history)
    }

    /// The versions that were in force at `moment`, by name.
    pub fn in_force(self, records: &Records, moment: DateTime<Utc>) -> Result<Vec<Proposed>> {
        let mut versions = Vec::new();
        for (name, record) in records.under(&self.key(HISTORIES, &[]), "") {
            let history: Vec<Enactment> = record.value()?;
            if let Some(hash) = history.into_iter().rfind(|enactment| enactment.at <= moment).and_then(|e| e.hash) {
                versions.extend(self.version(records, name.trim_end_matches('\n'), &hash)?);
            }
        }
        Ok(versions)
    }
}

fn versions_under(records: &Records, prefix: &str) -> Result<Vec<Proposed>> {
    let mut versions: Vec<Proposed> =
        records.under(prefix, "").map(|(_, record)| record.value()).collect::<Result<_>>()?;
    versions.sort_by_key(|version| version.at);
    Ok(versions)
}
