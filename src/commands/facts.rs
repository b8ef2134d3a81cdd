//! Written facts and verdicts.

use anyhow::Result;
use clap::{Args, Subcommand};
use stemma_graph::{DerivedFrom, Time};
use stemma_knowledge::Memory;
use stemma_service::facts::{FactRequest, Ruling, VerdictRequest};

use super::entities::from_day_start;
use crate::client::Route;
use crate::output;
use crate::session::{ReaderOptions, Session};

#[derive(Subcommand)]
pub enum Command {
    /// Write, confirm and refute facts
    #[command(subcommand)]
    Facts(Facts),
}

#[derive(Subcommand)]
pub enum Facts {
    /// Write a fact in your own words
    Add {
        text: String,
        /// When it came to hold: a date, or a time in RFC 3339 [default: now]
        #[arg(long, value_name = "TIME", value_parser = from_day_start)]
        at: Option<Time>,
        /// A fact that it replaces; repeat it for more
        #[arg(long, value_name = "ID")]
        supersedes: Vec<String>,
        #[command(flatten)]
        grounds: Grounds,
    },
    /// Make a fact verified; needs the role `verifier`
    Confirm {
        fact: String,
        #[command(flatten)]
        grounds: Grounds,
    },
    /// Mark a fact as false; needs the role `verifier`
    Refute {
        fact: String,
        #[command(flatten)]
        grounds: Grounds,
    },
}

#[derive(Args)]
pub struct Grounds {
    /// A source that it rests on; repeat it for more
    #[arg(long = "source", value_name = "ID")]
    sources: Vec<String>,
    /// A memory that it rests on; repeat it for more
    #[arg(long = "memory", value_name = "ID")]
    memories: Vec<String>,
    #[command(flatten)]
    reader: ReaderOptions,
}

impl Grounds {
    fn derived_from(&self) -> DerivedFrom {
        DerivedFrom { sources: self.sources.clone(), memories: self.memories.clone(), manifests: Vec::new() }
    }
}

impl Command {
    pub fn run(self, session: &Session) -> Result<()> {
        let (Self::Facts(command), client) = (self, session.client()?);
        let rule = |fact: &str, verdict, grounds: Grounds| {
            let route = Route::new("/v1/facts").join(fact).join("verdicts").with(&session.who(&grounds.reader))?;
            client.post(route, &VerdictRequest { verdict, derived_from: grounds.derived_from(), run: None })
        };
        let fact = match command {
            Facts::Add { text, at, supersedes, grounds } => {
                let fact =
                    FactRequest { text, derived_from: grounds.derived_from(), occurred_at: at, supersedes, run: None };
                client.post(Route::new("/v1/facts").with(&session.who(&grounds.reader))?, &fact)?
            }
            Facts::Confirm { fact, grounds } => rule(&fact, Ruling::Confirm, grounds)?,
            Facts::Refute { fact, grounds } => rule(&fact, Ruling::Refute, grounds)?,
        };
        session.print(&fact, with_id)
    }
}

pub fn with_id(fact: &Memory) -> String {
    format!("{}\n    {}", output::memory(fact), fact.id)
}
