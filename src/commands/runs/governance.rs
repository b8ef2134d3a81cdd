//! The security policy, instructions and apps.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, Subcommand};
use serde::de::IgnoredAny;
use stemma_runs::{App, AppVersion, Instruction, Registration, SecurityPolicy};
use stemma_service::runs::{
    AppApproval, AppList, InstructionChoice, InstructionList, InstructionQuery, InstructionVersion,
};

use super::read_json;
use crate::client::Route;
use crate::output::{table, word};
use crate::session::{ReaderOptions, Session};

#[derive(Subcommand)]
pub enum Instructions {
    /// Print every version, with its hash
    List {
        /// Only this agent's
        #[arg(value_name = "AGENT")]
        of: Option<String>,
        #[command(flatten)]
        reader: ReaderOptions,
    },
    /// Propose a version from a JSON file with `name`, `kind` and `text`
    Propose {
        #[arg(value_name = "AGENT")]
        of: String,
        file: PathBuf,
        #[command(flatten)]
        reader: ReaderOptions,
    },
    /// Put a version in force. Naming an earlier one rolls back to it
    Approve {
        #[command(flatten)]
        named: Named,
        hash: String,
    },
    /// Turn a proposed version down
    Refuse {
        #[command(flatten)]
        named: Named,
        hash: String,
    },
    /// Leave no version in force
    Withdraw(Named),
}

#[derive(Args)]
pub struct Named {
    #[arg(value_name = "AGENT")]
    of: String,
    name: String,
    #[command(flatten)]
    reader: ReaderOptions,
}

#[derive(Subcommand)]
pub enum Apps {
    /// List them, with what each version asks for
    List(ReaderOptions),
    /// Propose a version from a JSON file
    Register {
        id: String,
        file: PathBuf,
        #[command(flatten)]
        reader: ReaderOptions,
    },
    /// Approve one exact version, as the app's owner
    Approve {
        id: String,
        hash: String,
        #[command(flatten)]
        reader: ReaderOptions,
    },
    /// End the delegation and its keys
    Withdraw {
        id: String,
        #[command(flatten)]
        reader: ReaderOptions,
    },
}

pub fn security_policy(session: &Session, file: Option<&Path>) -> Result<()> {
    let (client, route) = (session.client()?, "/v1/security-policy");
    let policy: SecurityPolicy = match file {
        Some(file) => client.put(route, &read_json::<SecurityPolicy>(file)?)?,
        None => client.get(route)?,
    };
    let text = serde_json::to_string_pretty(&policy)?;
    session.print(&policy, |_| text)
}

impl Instructions {
    pub fn run(self, session: &Session) -> Result<()> {
        let route = |reader| Route::new("/v1/instructions").with(&session.who(reader));
        match self {
            Self::List { of, reader } => {
                let list = session.client()?.get(route(&reader)?.with(&InstructionQuery { of, status: None })?)?;
                session.print(&list, |list: &InstructionList| match list.versions.as_slice() {
                    [] => "There are none.".into(),
                    versions => versions.iter().map(version).collect::<Vec<_>>().join("\n\n"),
                })
            }
            Self::Propose { of, file, reader } => {
                let proposed = session.client()?.post(route(&reader)?.join(&of), &read_json::<Instruction>(&file)?)?;
                session.print(&proposed, version)
            }
            Self::Approve { named, hash } => named.choose(session, InstructionChoice::Approve { hash }, "Approved."),
            Self::Refuse { named, hash } => named.choose(session, InstructionChoice::Refuse { hash }, "Refused."),
            Self::Withdraw(named) => named.choose(session, InstructionChoice::Withdraw {}, "Withdrawn."),
        }
    }
}

impl Named {
    fn choose(&self, session: &Session, choice: InstructionChoice, done: &str) -> Result<()> {
        let route = Route::new("/v1/instructions").join(&self.of).join(&self.name).with(&session.who(&self.reader))?;
        session.client()?.post::<IgnoredAny>(route, &choice)?;
        session.print(&choice, |_| done.into())
    }
}

/// All that an approval of the version would put in force.
fn version(version: &InstructionVersion) -> String {
    let Instruction { name, kind, text, description, collections, conversation_starters } = &version.instruction;
    let head =
        format!("{} {} {name}: {}, from {}", version.agent, word(kind), word(&version.status), version.proposed_by);
    let lines = [head, format!("hash: {}", version.hash)].into_iter();
    let lines = (lines.chain(description.iter().map(|description| format!("description: {description}"))))
        .chain(collections.iter().map(|collections| format!("collections: {}", collections.join(", "))))
        .chain(conversation_starters.iter().map(|starter| format!("starter: {starter}")))
        .chain(text.lines().map(|line| format!("| {line}")));
    lines.collect::<Vec<_>>().join("\n  ")
}

impl Apps {
    pub fn run(self, session: &Session) -> Result<()> {
        let (client, route) = (session.client()?, |reader| Route::new("/v1/apps").with(&session.who(reader)));
        let one = |app: &App| apps(std::slice::from_ref(app));
        match &self {
            Self::List(reader) => session.print(&client.get(route(reader)?)?, |list: &AppList| apps(&list.apps)),
            Self::Register { id, file, reader } => {
                session.print(&client.put(route(reader)?.join(id), &read_json::<AppVersion>(file)?)?, one)
            }
            Self::Approve { id, hash, reader } => {
                let approval = AppApproval { hash: hash.clone() };
                session.print(&client.post(route(reader)?.join(id).join("approvals"), &approval)?, one)
            }
            Self::Withdraw { id, reader } => {
                client.delete(route(reader)?.join(id))?;
                session.print(&serde_json::json!({ "withdrawn": id }), |_| format!("Withdrew {id}."))
            }
        }
    }
}

fn apps(apps: &[App]) -> String {
    let row = |app: &App, Registration { hash, version, approved_at, .. }: &Registration| {
        let operations = version.operations.iter().map(|operation| format!(" {operation}"));
        vec![
            app.id.to_string(),
            if approved_at.is_some() { "approved" } else { "proposed" }.into(),
            version.agent.to_string(),
            version.owner.to_string(),
            word(&version.runs_as) + &operations.collect::<String>(),
            if version.writes { "read, write" } else { "read" }.into(),
            version.callers.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "),
            version.code.to_string(),
            hash.clone(),
        ]
    };
    let rows = apps.iter().flat_map(|app| app.registrations().map(move |registration| row(app, registration)));
    table(&["id", "status", "agent", "owner", "runs as", "may", "callers", "code", "hash"], rows)
}
