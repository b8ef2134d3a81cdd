//! Runs: looking at them, and deciding what they wait for.

mod governance;

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::{ArgGroup, Args, Subcommand};
use serde_json::{Value, json};
use stemma_runs::{Decision, RunStatus};
use stemma_service::runs::{EventAnswer, EventPage, EventQuery, NewRun, RunPage, RunQuery};

use super::entities::read_json;
use crate::client::Route;
use crate::output::{table, word};
use crate::session::{ReaderOptions, Session};

#[derive(Subcommand)]
pub enum Command {
    /// Follow runs, and approve or refuse what they wait for
    #[command(subcommand)]
    Runs(Runs),
    /// Propose and approve an agent's rules, skills and profile
    #[command(subcommand)]
    Instructions(governance::Instructions),
    /// Register and approve apps that work with someone's rights
    #[command(subcommand)]
    Apps(governance::Apps),
    /// Print the rules that stand above every run, or replace them
    SecurityPolicy {
        /// A JSON file with the new policy
        file: Option<PathBuf>,
    },
}

#[derive(Subcommand)]
pub enum Runs {
    /// List those that are open to the reader
    List {
        /// Also those that have ended
        #[arg(long)]
        all: bool,
        /// Go on after this run
        #[arg(long, value_name = "ID")]
        after: Option<String>,
        #[command(flatten)]
        reader: ReaderOptions,
    },
    /// Create one from a JSON file. The asker is its owner
    Create {
        file: PathBuf,
        #[command(flatten)]
        reader: ReaderOptions,
    },
    /// Print its cards: goal, progress, artifacts, decisions and result
    Show(Target),
    /// List its events, refused ones too
    Log {
        #[command(flatten)]
        target: Target,
        /// Go on after this event
        #[arg(long, value_name = "EVENT_ID")]
        after: Option<String>,
    },
    /// Report an event
    Event {
        #[command(flatten)]
        target: Target,
        /// Such as CONSTRAINT_CHANGED
        r#type: String,
        /// As JSON
        #[arg(default_value = "{}")]
        payload: String,
    },
    /// Approve a held event or an artifact
    Approve(Answer),
    /// Refuse a held event or an artifact
    Refuse(Answer),
}

#[derive(Args)]
pub struct Target {
    /// The run
    id: String,
    #[command(flatten)]
    reader: ReaderOptions,
}

#[derive(Args)]
#[command(group(ArgGroup::new("subject").required(true).args(["decision", "artifact"])))]
pub struct Answer {
    #[command(flatten)]
    target: Target,
    /// The id of the held event
    #[arg(long, value_name = "EVENT_ID")]
    decision: Option<String>,
    /// The hash of the artifact's version
    #[arg(long, value_name = "HASH")]
    artifact: Option<String>,
    #[arg(long, default_value = "", hide_default_value = true)]
    comment: String,
}

impl Command {
    pub fn run(self, session: &Session) -> Result<()> {
        match self {
            Self::Runs(command) => command.run(session),
            Self::Instructions(command) => command.run(session),
            Self::Apps(command) => command.run(session),
            Self::SecurityPolicy { file } => governance::security_policy(session, file.as_deref()),
        }
    }
}

impl Runs {
    fn run(self, session: &Session) -> Result<()> {
        match self {
            Self::List { all, after, reader } => {
                let query = RunQuery { status: (!all).then_some(RunStatus::Open), after, limit: None };
                let route = Route::new("/v1/runs").with(&session.who(&reader))?.with(&query)?;
                session.print(&session.client()?.get(route)?, |page: &RunPage| {
                    let rows = page.runs.iter().map(|run| {
                        vec![run.id.to_string(), word(&run.status), run.audience.owner.to_string(), run.goal.clone()]
                    });
                    table(&["id", "status", "owner", "goal"], rows) + &more(page.next.as_deref())
                })
            }
            Self::Create { file, reader } => {
                let (new, route) = (read_json::<NewRun>(&file)?, Route::new("/v1/runs").with(&session.who(&reader))?);
                session.print(&session.client()?.post(route, &new)?, |_: &Value| format!("Created {}.", new.id))
            }
            Self::Show(target) => {
                let route = target.route(session, "cards")?;
                session.print(&session.client()?.get(route)?, |answer: &Value| {
                    answer["cards"].as_array().into_iter().flatten().map(card).collect::<Vec<_>>().join("\n")
                })
            }
            Self::Log { target, after } => {
                let route = target.route(session, "events")?.with(&EventQuery { after, limit: None })?;
                session.print(&session.client()?.get(route)?, |page: &EventPage| {
                    let rows = page.events.iter().map(|event| {
                        let (id, actor) = (event.event_id.clone(), event.actor.to_string());
                        vec![id, actor, event.event.kind(), word(&event.rule), event.summary.clone()]
                    });
                    table(&["id", "actor", "type", "rule", "what"], rows) + &more(page.next.as_deref())
                })
            }
            Self::Event { target, r#type, payload } => {
                target.report(session, &r#type, serde_json::from_str(&payload).context("the payload is not JSON")?)
            }
            Self::Approve(answer) => answer.report(session, "APPROVAL_GRANTED"),
            Self::Refuse(answer) => answer.report(session, "APPROVAL_REFUSED"),
        }
    }
}

impl Target {
    fn route(&self, session: &Session, part: &str) -> Result<Route> {
        Route::new("/v1/runs").join(&self.id).join(part).with(&session.who(&self.reader))
    }

    /// Fails if the event is denied, so that a script cannot take a refusal for success.
    fn report(&self, session: &Session, kind: &str, payload: Value) -> Result<()> {
        let id = format!("cli-{}", chrono::Utc::now().format("%Y%m%dT%H%M%S%.9f"));
        let event = json!({ "event_id": id, "type": kind, "payload": payload });
        let answer: EventAnswer = session.client()?.post(self.route(session, "events")?, &event)?;
        match answer.decision {
            Decision::Deny => bail!("denied. {}", answer.reason),
            Decision::Allow => session.print(&answer, |_| "Allowed.".into()),
            Decision::RequireOverrideApproval => session.print(&answer, |_| format!("Held as {id}. {}", answer.reason)),
        }
    }
}

impl Answer {
    fn report(self, session: &Session, kind: &str) -> Result<()> {
        let payload = json!({ "decision": self.decision, "artifact": self.artifact, "text": self.comment });
        self.target.report(session, kind, payload)
    }
}

fn card(card: &Value) -> String {
    let text = |value: &Value| value.as_str().unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ");
    let mut lines = vec![format!("{}: {}", text(&card["kind"]).replace('_', " ").to_uppercase(), text(&card["title"]))];
    for section in card["sections"].as_array().into_iter().flatten() {
        let items: Vec<String> = section["lines"].as_array().into_iter().flatten().map(text).collect();
        lines.push(format!("  {}: {}", text(&section["heading"]), items.join("; ")));
    }
    for (field, name) in card["approval"].as_object().into_iter().flatten() {
        lines.push(format!("  Approve or refuse with: --{field} {name}"));
    }
    lines.join("\n") + "\n"
}

fn more(next: Option<&str>) -> String {
    next.map(|next| format!("\nThere is more: add --after {next:?}")).unwrap_or_default()
}
