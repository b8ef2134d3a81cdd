//! The `stemma` command line.

mod client;
mod commands;
mod output;
mod session;

use std::io::ErrorKind;
use std::process::ExitCode;

use clap::Parser;

/// The store is millions of small allocations, which this packs tighter and makes faster than the system's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// An organization's memory for its people and AI agents.
///
/// Try `stemma demo`, or `stemma import ~/notes` and then `stemma recall "…"`. A command works on the data folder, or
/// through the server that holds it.
#[derive(Parser)]
#[command(version, max_term_width = 110)]
struct Arguments {
    #[command(flatten)]
    session: session::Session,
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    let Arguments { session, command } = Arguments::parse();
    keep_files_private();
    let level = std::env::var("STEMMA_LOG").ok().and_then(|level| level.parse().ok());
    output::start_logging(level.unwrap_or(tracing::Level::INFO));
    match command.run(&session) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if error.downcast_ref::<std::io::Error>().is_some_and(|e| e.kind() == ErrorKind::BrokenPipe) => {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {}", output::harmless(&format!("{error:#}")));
            ExitCode::FAILURE
        }
    }
}

/// Whatever a command writes holds the store's content, or says where it is.
fn keep_files_private() {
    #[cfg(unix)]
    nix::sys::stat::umask(nix::sys::stat::Mode::S_IRWXG | nix::sys::stat::Mode::S_IRWXO);
}
