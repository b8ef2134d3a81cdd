//! Importing files, and seeing how fresh each import is.

mod destination;
mod watch;
mod wording;

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use chrono::{DateTime, Utc};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand};
use serde::Serialize;
use stemma_ingest::protocol::Imports;
use stemma_ingest::report::Report;
use stemma_ingest::{Format, OnlyAPart, Options, Parser, limits};

use self::destination::Store;
pub use self::watch::watch;
use crate::client::Client;
use crate::output;
use crate::session::{Doorbell, Session};

#[derive(Subcommand)]
pub enum Command {
    /// Import a Slack or Teams export, mail, documents, events or tables; run it again to sync
    Import(Import),
    /// Show how fresh each import is
    Imports,
    /// Parse documents for `import`, in a process that may crash or be stopped
    #[command(hide = true)]
    ImportWorker,
}

#[derive(Args, Default)]
pub struct Import {
    /// A file, a folder or a zip archive; or - for JSON Lines on standard input
    path: PathBuf,
    /// Who may read files that carry no permissions of their own; repeat it for more [default: user:me]
    #[arg(long, value_name = "PRINCIPAL", value_delimiter = ',')]
    readers: Vec<String>,
    /// A file of path rules that says who reads what
    #[arg(long, value_name = "FILE")]
    rules: Option<PathBuf>,
    /// What the import is known by, for a path that changes from run to run [default: the file's or folder's name]
    #[arg(long)]
    name: Option<String>,
    /// Read every file as this format
    #[arg(long, value_parser = PossibleValuesParser::new(Format::NAMES).try_map(|name| name.parse::<Format>()))]
    format: Option<Format>,
    /// Also import Slack's one-to-one messages
    #[arg(long)]
    direct_messages: bool,
    /// When a chat export was made [default: the latest time in it]
    #[arg(long, value_name = "TIME")]
    exported_at: Option<DateTime<Utc>>,
    /// The path holds all there is: delete what earlier runs brought and is now missing
    #[arg(long)]
    complete: bool,
    /// With --complete, delete even more than a fifth without asking
    #[arg(long, requires = "complete")]
    yes: bool,
    /// Store nothing, and show who would gain access to what
    #[arg(long)]
    dry_run: bool,
    /// Stay running, and import again whenever something changes
    #[arg(long, conflicts_with_all = ["dry_run", "yes"])]
    watch: bool,
}

/// All that one run did.
#[derive(Serialize)]
struct Outcome {
    #[serde(flatten)]
    report: Report,
    tables: Vec<serde_json::Value>,
    #[serde(skip)]
    table_lines: Vec<String>,
}

impl Command {
    pub fn run(self, session: &Session) -> Result<()> {
        match self {
            Self::Import(import) if import.watch => watch::follow(session, &import),
            Self::Import(import) => {
                let outcome = import.once(session)?;
                session.print(&outcome, wording::outcome)?;
                let is_served = session.server.is_some() || Doorbell::read(&session.folder()?).is_some();
                if !is_served && !import.dry_run && !session.json {
                    output::say(
                        "Its words can be searched now. `stemma consolidate` adds facts and search by meaning.",
                    )?;
                }
                outcome.verdict()
            }
            Self::Imports => {
                let Imports { imports, .. } = session.client()?.get("/v1/imports")?;
                session.print(&imports, |imports| wording::freshness(imports))
            }
            Self::ImportWorker => Ok(stemma_ingest::serve_parser()?),
        }
    }
}

/// Imports a folder as `stemma import FOLDER --complete` does, but prints nothing to standard output and never asks.
pub fn sync_folder(client: &Client, folder: &Path) -> Result<Report> {
    let data = client.service().map(|service| service.data_folder().to_owned());
    // An empty folder may be a drive that is not mounted.
    let yes = folder.read_dir().is_ok_and(|mut entries| entries.next().is_some());
    let sync =
        |complete| Import { path: folder.into(), complete, yes, ..Import::default() }.through(client, data.clone());
    Ok(sync(true).or_else(|error| if error.is::<OnlyAPart>() { sync(false) } else { Err(error) })?.report)
}

impl Import {
    fn once(&self, session: &Session) -> Result<Outcome> {
        if self.path.as_os_str() != "-" {
            self.path.metadata().map_err(|error| anyhow!("{}: {error}", self.path.display()))?;
        }
        self.through(&session.client_creating()?, session.folder().ok())
    }

    fn through(&self, client: &Client, data: Option<PathBuf>) -> Result<Outcome> {
        let options = Options {
            path: self.path.clone(),
            name: self.name.clone(),
            format: self.format,
            readers: self.readers.clone(),
            rules: self.rules.clone(),
            direct_messages: self.direct_messages,
            complete: self.complete,
            exported_at: self.exported_at,
            dry_run: self.dry_run,
            excluded: data.and_then(|data| data.canonicalize().ok()),
        };
        let mut worker = std::process::Command::new(std::env::current_exe()?);
        worker.arg("import-worker");
        let mut parser = Parser::isolated(worker, limits::PARSE_TIME);
        let mut store = Store::new(client, self);
        let report = stemma_ingest::import(&options, &mut parser, &mut store).map_err(typed)?;
        Ok(Outcome { report, tables: store.tables, table_lines: store.table_lines })
    }
}

fn typed(failure: stemma_ingest::Failure) -> anyhow::Error {
    failure.downcast::<OnlyAPart>().map_or_else(anyhow::Error::from_boxed, |part| (*part).into())
}

impl Outcome {
    fn verdict(&self) -> Result<()> {
        let report = &self.report;
        if report.failures() > 0 {
            bail!(
                "{} failed; the rest was read",
                output::count(report.failures() as usize, "file or record", "files or records")
            );
        }
        if report.removal.as_ref().is_some_and(|removal| removal.stopped) && !report.dry_run {
            bail!(
                "nothing was deleted, since it would be more than a fifth; if that is right, run it again with --yes"
            );
        }
        Ok(())
    }
}
