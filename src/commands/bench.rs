//! The scale benchmark.

use anyhow::Result;
use clap::Subcommand;
use stemma_datasets::bench;

use crate::output::say;
use crate::session::Session;

#[derive(Subcommand)]
pub enum Command {
    /// Time this binary on a generated organization, beside PostgreSQL with pgvector and row-level security
    Bench(bench::Options),
}

impl Command {
    pub fn run(self, _session: &Session) -> Result<()> {
        let Self::Bench(options) = self;
        Ok(say(&bench::run(&options)?)?)
    }
}
