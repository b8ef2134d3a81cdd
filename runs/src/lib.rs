//! Contracts, policy, approvals, budgets and governed instructions, and their effects on the memory.
//!
//! A [`Run`] is the projection of its events. [`report_event`] has [`judge`] rule on an [`Event`], carries out what is
//! allowed, and stores it in the [`Journal`]. A [`RunView`] shows the run to one reader.
//!
//! ```
//! use stemma_runs::{Event, Rule};
//!
//! let report = r#"{"type": "HYPOTHESIS_RAISED", "payload": {"text": "The signing key has expired."}}"#;
//! let mut event: Event = serde_json::from_str(report)?;
//! // The words go into the graph, where a revocation reaches them. The run keeps the rest.
//! assert_eq!(event.take_words().map(|words| words.text).as_deref(), Some("The signing key has expired."));
//! assert_eq!(serde_json::to_string(&event)?, r#"{"type":"HYPOTHESIS_RAISED","payload":{}}"#);
//! assert_eq!(Rule::AgentNeverApproves.decision(), stemma_runs::Decision::Deny);
//! # Ok::<(), serde_json::Error>(())
//! ```

mod admission;
mod authority;
mod brief;
mod budget;
mod card;
mod contract;
mod delegation;
mod effects;
mod erasure;
mod event;
mod gate;
mod instruction;
mod journal;
mod name;
mod offboarding;
mod opening;
mod party;
mod policy;
mod release;
mod report;
mod ruling;
mod run;
mod run_view;
mod security;
mod staleness;

pub use admission::Entrant;
pub use authority::{Actor, Audience, Authority};
pub use brief::brief;
pub use budget::{Amount, Amounts, Meter};
pub use card::{Card, CardKind, CardSection};
pub use contract::{Amendment, Clause, Contract, Edit, Gates, Setting};
pub use delegation::apps::{AppApproval, AppCall, AppList};
pub use delegation::keys::{IssuedKey, KeyIssuer, NewRunKey};
pub use delegation::{App, AppVersion, Registration, RunsAs};
pub use effects::consultation::{Opinion, answer_consultation};
pub use effects::mirror::{ChangeReceipt, UpstreamChange, UpstreamChanges, confirm_upstream, upstream_changes};
pub use effects::restrictions::infer_change;
pub use effects::{EventAnswer, NewEvent, Reporter, report_event};
pub use erasure::scrub;
pub use event::*;
pub use gate::{ArtifactStatus, Version};
pub use instruction::review::{
    InstructionChoice, InstructionList, InstructionQuery, InstructionVersion, VersionStatus, choose_instruction,
    instruction_versions, instructions_in_force, propose_instruction,
};
pub use instruction::{Enactment, Instruction, InstructionKind, PROFILE, Proposed, Rulebook, Wording};
pub use journal::{Journal, RunSummary};
pub use name::Name;
pub use offboarding::{Offboarded, Offboarding, offboard};
pub use opening::{NewRun, create_run, open_connection};
pub use party::Party;
pub use policy::{Situation, judge};
pub use release::{
    NewRelease, ReleaseAct, ReleaseList, ReleaseQuery, ReleaseRecord, Released, Widening, release, releases, widen,
};
pub use report::*;
pub use ruling::{Decision, Rule, Ruling};
pub use run::{Entry, Run, RunStatus};
pub use run_view::RunView;
pub use run_view::queries::{ArtifactVersions, CardFormat, CardList, CardQuery, RenderedCard, StateQuery};
pub use security::SecurityPolicy;
pub use staleness::{ManifestQuery, RunManifest, RunManifests, run_manifests};
