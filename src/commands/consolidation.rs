//! The background job, and summaries made at read time.

use anyhow::Result;
use clap::{ArgGroup, Args, Subcommand};
use stemma_service::consolidation::{Assembled, Drain, ModelPolicy, Progress, SummaryQuery};

use crate::client::Route;
use crate::output::count;
use crate::session::{ReaderOptions, Session};

const POLICY: &str = "/v1/consolidation/model";

#[derive(Subcommand)]
pub enum Command {
    /// Turn new sources into facts, summaries and patterns (a server does this by itself)
    Consolidate {
        /// Only say how far a server has got
        #[arg(long)]
        status: bool,
    },
    /// Summarise a month of an entity or a collection, from all that the reader sees
    #[command(group(ArgGroup::new("subject").required(true).args(["entity", "collection"])))]
    Summary {
        /// As in 2026-03
        month: String,
        #[arg(long, value_name = "ID")]
        entity: Option<String>,
        #[arg(long)]
        collection: Option<String>,
        #[command(flatten)]
        reader: ReaderOptions,
    },
    /// Show or change what the optional language model may read and spend
    Model(PolicyChange),
}

#[derive(Args)]
pub struct PolicyChange {
    /// Let this collection's text be sent to the model; repeat it for more
    #[arg(long, value_name = "COLLECTION")]
    allow: Vec<String>,
    /// Stop sending this collection's text
    #[arg(long, value_name = "COLLECTION")]
    deny: Vec<String>,
    /// The most tokens to use in a UTC day
    #[arg(long, value_name = "COUNT")]
    daily_tokens: Option<u64>,
}

impl Command {
    pub fn run(self, session: &Session) -> Result<()> {
        let client = session.client()?;
        match self {
            Self::Consolidate { status: true } if client.service().is_some() => {
                anyhow::bail!("no server is running on this store; `stemma consolidate` does the work now")
            }
            Self::Consolidate { status: true } => session.print(&client.get("/v1/consolidation")?, progress),
            Self::Consolidate { status: false } => session.print(&client.post("/v1/consolidate", &Drain {})?, progress),
            Self::Summary { month, entity, collection, reader } => {
                let query = SummaryQuery { entity, collection, month };
                session
                    .print(&client.get(Route::new("/v1/summary").with(&session.who(&reader))?.with(&query)?)?, summary)
            }
            Self::Model(PolicyChange { allow, deny, daily_tokens }) => {
                let before: ModelPolicy = client.get(POLICY)?;
                let mut collections = [&before.collections[..], &allow].concat();
                collections.retain(|name| !deny.contains(name));
                collections.sort_unstable();
                collections.dedup();
                let wanted = ModelPolicy { collections, daily_tokens: daily_tokens.unwrap_or(before.daily_tokens) };
                session.print(&if wanted == before { before } else { client.put(POLICY, &wanted)? }, policy)
            }
        }
    }
}

fn progress(progress: &Progress) -> String {
    let mut lines = vec![match progress.settled {
        true => "Facts, summaries and patterns are up to date.".to_owned(),
        false => format!("Working; {} to read.", count(progress.backlog, "item", "items")),
    }];
    lines.extend(progress.error.iter().map(|error| format!("The latest batch failed: {error}")));
    if let Some(model) = &progress.model {
        let waiting = count(model.waiting, "passage", "passages");
        lines.push(format!("{}: {waiting} waiting, {} tokens used today.", model.name, model.tokens_today));
        lines.extend(model.paused.iter().map(|reason| format!("Paused: {reason}.")));
    }
    lines.join("\n")
}

fn summary(summary: &Assembled) -> String {
    let sources = summary.facts.iter().filter_map(|fact| fact.sources.first());
    let notes: Vec<String> = (1..).zip(sources).map(|(number, source)| format!("[^{number}]: {source}")).collect();
    let notes = if notes.is_empty() { "No facts in this month.".into() } else { notes.join("\n") };
    format!("{}\n\n{notes}", summary.text)
}

fn policy(policy: &ModelPolicy) -> String {
    match policy.collections.join(", ") {
        none if none.is_empty() => "No collection may be sent to a language model.".into(),
        names => format!("The language model may read {names}, for up to {} tokens a day.", policy.daily_tokens),
    }
}
