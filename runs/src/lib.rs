//! Contracts, policy, approvals, budgets and governed instructions.
//!
//! A [`Run`] is the projection of its events. [`judge`] rules on each [`Event`] before the [`Journal`] stores it, and
//! an [`Outlook`] shows the run to one reader.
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

mod authority;
mod budget;
mod card;
mod contract;
mod delegation;
mod erasure;
mod event;
mod gate;
mod instruction;
mod journal;
mod name;
mod outlook;
mod party;
mod policy;
mod report;
mod ruling;
mod run;
mod security;

pub use authority::{Actor, Audience, Authority};
pub use budget::{Amount, Amounts, Meter};
pub use card::{Card, CardKind, CardSection};
pub use contract::{Amendment, Clause, Contract, Edit, Gates, Setting};
pub use delegation::{App, AppVersion, Registration, RunsAs};
pub use erasure::Scrub;
pub use event::*;
pub use gate::{ArtifactStatus, Version};
pub use instruction::{Enactment, Instruction, InstructionKind, PROFILE, Proposed, Rulebook, Wording};
pub use journal::{Journal, RunSummary};
pub use name::Name;
pub use outlook::Outlook;
pub use party::Party;
pub use policy::{Situation, judge};
pub use report::*;
pub use ruling::{Decision, Rule, Ruling};
pub use run::{Entry, Run, RunStatus};
pub use security::SecurityPolicy;
