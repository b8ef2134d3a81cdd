//! Packages and connections for other people's agents.

pub mod shared;

use anyhow::Result;
use clap::Subcommand;

use crate::session::Session;

#[derive(Subcommand)]
pub enum Command {}

impl Command {
    pub fn run(self, _session: &Session) -> Result<()> {
        match self {}
    }
}
