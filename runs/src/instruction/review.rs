//! Proposing, approving and rolling back an agent's instructions.

use std::sync::Arc;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use stemma_graph::{
    Data, Derived, Directory, Draft, Error, InRun, Input, Note, PrincipalId, PrincipalKind, Reader, Records, Relation,
    Result, Snapshot, System, View,
};
use utoipa::{IntoParams, ToSchema};

use crate::effects::writeback;
use crate::release::{self, is_releaser};
use crate::{Actor, Enactment, Instruction, Party, Proposed, Rulebook, Wording};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum VersionStatus {
    Proposed,
    InForce,
    /// Approved once, so a steward can put it back.
    Retired,
    Refused,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct InstructionVersion {
    pub agent: Party,
    /// What an approval names.
    pub hash: String,
    pub status: VersionStatus,
    pub instruction: Instruction,
    pub proposed_by: Party,
    pub proposed_at: DateTime<Utc>,
    /// Each time that a steward put this version in force.
    pub enactments: Vec<Enactment>,
}

#[derive(Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct InstructionQuery {
    /// Only this agent's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub of: Option<String>,
    #[param(inline)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<VersionStatus>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct InstructionList {
    /// Oldest first.
    pub versions: Vec<InstructionVersion>,
}

/// A steward's word on an instruction.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(tag = "choice", rename_all = "snake_case", deny_unknown_fields)]
pub enum InstructionChoice {
    /// Put this exact version in force. Naming a retired version rolls back to it.
    Approve {
        hash: String,
    },
    Refuse {
        hash: String,
    },
    /// Leave no version in force.
    Withdraw {},
}

fn agent_named(directory: &Directory, name: &str) -> Result<Party> {
    let agent = directory.find(name).filter(|id| directory.get(*id).kind == PrincipalKind::Agent);
    agent.map(|id| Party::of(id, directory)).ok_or_else(|| Error::not_found("agent", name))
}

/// An approved version's content. It is the agent's, and so is read with the agent's rights whoever asks.
fn approved_content(snapshot: &Snapshot, system: &System, version: &Proposed) -> Option<Instruction> {
    match version.approved.as_ref()? {
        Wording::Plain(instruction) => Some(instruction.clone()),
        derived => derived
            .read(&snapshot.view(system, &Reader::alone(system, snapshot.directory(), version.agent.as_str()).ok()?)),
    }
}

/// An agent's instructions at `moment`, each with its hash: the profile, then rules, then skills.
pub fn instructions_in_force(
    snapshot: &Snapshot,
    records: &Records,
    system: &System,
    agent: &Party,
    moment: DateTime<Utc>,
) -> Result<Vec<(String, Instruction)>> {
    let versions = Rulebook(agent).in_force(records, moment)?.into_iter();
    let mut instructions: Vec<_> = versions
        .filter_map(|version| approved_content(snapshot, system, &version).map(|it| (version.hash, it)))
        .collect();
    instructions.sort_by_key(|(_, instruction)| instruction.kind);
    Ok(instructions)
}

fn describe(records: &Records, version: Proposed, instruction: Instruction) -> Result<InstructionVersion> {
    let mut enactments = Rulebook(&version.agent).history(records, version.name.as_str())?;
    let is_this = |enactment: &Enactment| enactment.hash.as_ref() == Some(&version.hash);
    let status = match version {
        _ if enactments.last().is_some_and(is_this) => VersionStatus::InForce,
        Proposed { approved: Some(_), .. } => VersionStatus::Retired,
        Proposed { refused_by: Some(_), .. } => VersionStatus::Refused,
        _ => VersionStatus::Proposed,
    };
    enactments.retain(is_this);
    let Proposed { agent, hash, by, at, .. } = version;
    Ok(InstructionVersion { agent, hash, status, instruction, proposed_by: by, proposed_at: at, enactments })
}

fn content(snapshot: &Snapshot, system: &System, view: &View, version: &Proposed) -> Option<Instruction> {
    approved_content(snapshot, system, version).or_else(|| version.wording.read(view))
}

fn note(draft: &mut Draft, instruction: &Instruction, by: &Party, run: InRun, given: Vec<Input>) -> Result<Wording> {
    let inputs = [given, vec![draft.audience(&run)?]].concat();
    let (by, occurred_at) = (Some(by.principal(draft.directory())?), draft.now().fixed_offset());
    let (text, data) = (instruction.text.clone(), Some(Data::of(instruction)?));
    let note = Note { kind: "instruction".into(), text, data, by, run: Some(run.id), occurred_at };
    draft.add(Derived::Note(Arc::new(note)), inputs).map(Wording::Derived)
}

/// An instruction reaches every reader of its agent, so approving one that rests on sources is a release.
fn approved_wording(draft: &mut Draft, reader: &Reader, by: &Actor, version: &Proposed) -> Result<Wording> {
    let Wording::Derived(node) = version.wording else { return Ok(version.wording.clone()) };
    if !is_releaser(by, draft.directory()) {
        return Err(Error::Forbidden(
            "this version rests on sources, so approving it needs the role `releaser`".into(),
        ));
    }
    let view = draft.view(reader);
    let instruction = version.wording.read(&view).ok_or_else(writeback::stale_context)?;
    let id = view.node(node).and_then(|node| node.note()?.run.clone()).unwrap_or_default();
    drop(view);
    let run = InRun { id: id.clone(), audience: vec![version.agent.principal(draft.directory())?] };
    let released = note(draft, &instruction, &version.by, run, vec![Relation::Tethered.of(node)])?;
    if let Wording::Derived(node) = released {
        release::log(draft, node, &by.id, vec![version.agent.clone()], Some(&id))?;
    }
    Ok(released)
}

/// The versions that `view`, which is of `snapshot`, may read. A guest sees none.
pub fn instruction_versions(
    snapshot: &Snapshot,
    records: &Records,
    system: &System,
    view: &View,
    query: &InstructionQuery,
) -> Result<InstructionList> {
    let all = match &query.of {
        Some(agent) => Rulebook(&agent_named(view.directory(), agent)?).versions(records)?,
        None => Rulebook::all_versions(records)?,
    };
    let is_guest = view.reader().is_some_and(|reader| {
        reader.parties().iter().any(|&party| !view.directory().is_among(party, &[PrincipalId::EVERYONE]))
    });
    let mut versions = Vec::new();
    for version in all.into_iter().filter(|_| !is_guest) {
        let Some(instruction) = content(snapshot, system, view, &version) else { continue };
        let described = describe(records, version, instruction)?;
        versions.extend(Some(described).filter(|it| query.status.is_none_or(|status| status == it.status)));
    }
    Ok(InstructionList { versions })
}

/// Anyone may propose an instruction that has passed [`Instruction::check`]. What is written in a run rests on all that
/// the run was given.
pub fn propose_instruction(
    draft: &mut Draft,
    system: &System,
    reader: &Reader,
    run: Option<&InRun>,
    actor: Actor,
    agent: &str,
    instruction: &Instruction,
) -> Result<InstructionVersion> {
    let (name, hash) = (&instruction.name, instruction.hash());
    let agent = agent_named(draft.directory(), agent)?;
    let known = Rulebook(&agent).version(draft.records(), name.as_str(), &hash)?;
    let known = known
        .filter(|known| known.refused_by.is_none() && content(draft, system, &draft.view(reader), known).is_some());
    if let Some(known) = known {
        return describe(draft.records(), known, instruction.clone());
    }
    let by = actor.via.unwrap_or(actor.id);
    let given = run.map(|run| draft.context(&run.id)).transpose()?.flatten();
    let wording = match run.zip(given) {
        // It is for the stewards, who need not be in the run.
        Some((run, given)) => {
            let run = InRun { id: run.id.clone(), audience: vec![PrincipalId::EVERYONE] };
            note(draft, instruction, &by, run, vec![Relation::Saw.of(given)])?
        }
        None => Wording::Plain(instruction.clone()),
    };
    let (name, hash, at) = (name.clone(), hash, draft.now());
    let version = Proposed { agent, name, hash, by, at, wording, refused_by: None, approved: None };
    Rulebook(&version.agent).put_version(draft, &version)?;
    describe(draft.records(), version, instruction.clone())
}

/// Carries out a steward's word on the agent's instruction `name`.
pub fn choose_instruction(
    draft: &mut Draft,
    system: &System,
    reader: &Reader,
    by: &Actor,
    agent: &str,
    name: &str,
    choice: &InstructionChoice,
) -> Result<()> {
    let agent = agent_named(draft.directory(), agent)?;
    let rulebook = Rulebook(&agent);
    if !rulebook.is_steward(&by.id, draft.directory()) {
        return Err(Error::Forbidden(format!("this needs a person with the role `steward` or `steward:{agent}`")));
    }
    let (InstructionChoice::Approve { hash } | InstructionChoice::Refuse { hash }) = choice else {
        if rulebook.history(draft.records(), name)?.is_empty() {
            return Err(Error::not_found("approved instruction", name));
        }
        return rulebook.enact(draft, name, None, &by.id);
    };
    let seen = rulebook
        .version(draft.records(), name, hash)?
        .filter(|it| content(draft, system, &draft.view(reader), it).is_some());
    let mut version = seen.ok_or_else(|| Error::not_found("version", hash).at("hash"))?;
    match (choice, &version.approved) {
        (InstructionChoice::Refuse { .. }, Some(_)) => {
            return Err(Error::Conflict("that version was approved; withdraw it, or approve another".into()));
        }
        (InstructionChoice::Refuse { .. }, None) => version.refused_by = Some(by.id.clone()),
        (_, None) if version.by == by.id => {
            return Err(Error::Forbidden("nobody approves their own proposal".into()));
        }
        (_, approved) => {
            if approved.is_none() {
                version.approved = Some(approved_wording(draft, reader, by, &version)?);
            }
            version.refused_by = None;
            rulebook.enact(draft, name, Some(hash), &by.id)?;
        }
    }
    rulebook.put_version(draft, &version)
}
