//! The commands, a module for each group. Each calls the API and words its answer.

use anyhow::Result;
use clap::Subcommand;

use crate::session::Session;

mod agents;
mod audit;
mod backup;
mod bench;
mod changes;
mod console;
mod consolidation;
mod demo;
mod directory;
mod entities;
mod erasure;
mod evaluate;
mod facts;
mod files;
mod identity;
mod imports;
mod lineage;
mod manifests;
mod recall;
mod review;
mod revocations;
mod runs;
mod serve;
mod sources;
mod tables;

macro_rules! groups {
    ($($group:ident: $module:ident,)*) => {
        #[derive(Subcommand)]
        pub enum Command {
            $(#[command(flatten)] $group(Box<$module::Command>),)*
        }

        impl Command {
            pub fn run(self, session: &Session) -> Result<()> {
                match self {
                    $(Self::$group(command) => command.run(session),)*
                }
            }
        }
    };
}

// In the order of the help text.
groups! {
    Demo: demo,
    Serve: serve,
    Console: console,
    Imports: imports,
    Recall: recall,
    Manifests: manifests,
    Sources: sources,
    Facts: facts,
    Entities: entities,
    Tables: tables,
    Changes: changes,
    Consolidation: consolidation,
    Review: review,
    Runs: runs,
    Lineage: lineage,
    Revocations: revocations,
    Erasure: erasure,
    Audit: audit,
    Backup: backup,
    Directory: directory,
    Identity: identity,
    Agents: agents,
    Files: files,
    Evaluate: evaluate,
    Bench: bench,
}
