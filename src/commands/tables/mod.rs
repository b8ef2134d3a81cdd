//! Importing tables as entities, and exporting a type.

mod load;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use axum::http::Method;
use chrono::FixedOffset;
use clap::{Args, Subcommand};
use load::{Load, TableReport};
use stemma_graph::{NewPrincipal, Time};
use stemma_ingest::table::{DateOrder, DecimalMark, Spelling, Wishes};
use stemma_knowledge::NewTable;
use stemma_service::directory::PrincipalBatch;

use super::entities::{Choice, from_day_start, read_json};
use crate::client::Client;
use crate::session::{ME, Session};

pub use load::{FoundTable, import_found};

#[derive(Subcommand)]
pub enum Command {
    /// Import CSV, TSV, XLSX and JSON Lines files as entities, and export a type
    #[command(subcommand)]
    Tables(Tables),
}

#[derive(Subcommand)]
pub enum Tables {
    /// Import tables, all or none. Importing again stores only what changed
    Import(Import),
    /// Print the types and mapping that an import would use, as a file to edit and pass to --mapping
    Propose(Files),
    /// Print the entities of a type as CSV
    Export(Choice),
}

#[derive(Args)]
pub struct Files {
    /// Files, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The table's name, for a file whose own name changes from night to night
    #[arg(long)]
    name: Option<String>,
    /// The type of the rows [default: from the table's name]
    #[arg(long = "type", value_name = "TYPE")]
    type_name: Option<String>,
    /// The columns that identify a row
    #[arg(long = "key-columns", value_name = "HEADER", value_delimiter = ',')]
    key_columns: Vec<String>,
    /// How to read 01/02/2026: day-first or month-first
    #[arg(long, value_name = "ORDER")]
    dates: Option<DateOrder>,
    /// What starts a fraction: point or comma
    #[arg(long, value_name = "MARK")]
    decimal: Option<DecimalMark>,
    /// The offset from UTC of times that have none, such as +08:00 [default: +00:00]
    #[arg(long, value_name = "OFFSET", allow_hyphen_values = true)]
    utc_offset: Option<FixedOffset>,
}

#[derive(Args)]
pub struct Import {
    #[command(flatten)]
    files: Files,
    /// Who may read the tables; repeat it for more [default: as before, and at first user:me]
    #[arg(long, value_name = "PRINCIPAL", value_delimiter = ',')]
    readers: Vec<String>,
    /// A mapping from `stemma tables propose`, in place of a fresh proposal
    #[arg(long, value_name = "FILE", conflicts_with_all = ["type_name", "key_columns"])]
    mapping: Option<PathBuf>,
    /// The files hold all of their tables' rows, so a row that is missing has ended
    #[arg(long)]
    complete: bool,
    /// The values count as verified [default: as before, and at first false]
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    authoritative: Option<bool>,
    /// When the rows held: a date, or a time in RFC 3339 [default: now]
    #[arg(long, value_name = "TIME", value_parser = from_day_start)]
    as_of: Option<Time>,
    /// The OpenLineage dataset that the table is a copy of, as dataset:NAMESPACE/NAME; repeat it for more
    #[arg(long = "dataset", value_name = "ID")]
    datasets: Vec<String>,
    /// Go ahead even if over a fifth of the rows would end, or new readers would gain a table's history
    #[arg(long)]
    force: bool,
    /// Only report what would be stored
    #[arg(long)]
    dry_run: bool,
}

impl Command {
    pub fn run(self, session: &Session) -> Result<()> {
        match self {
            Self::Tables(Tables::Import(import)) => import.run(session),
            Self::Tables(Tables::Propose(files)) => {
                let (load, client) = (files.read(&[])?, session.client_creating()?);
                let proposal = load.propose(&load::catalogue(&client)?)?;
                proposal
                    .notes
                    .iter()
                    .flat_map(|(table, notes)| notes.iter().map(move |note| (table, note)))
                    .for_each(|(table, note)| eprintln!("{table}: {}", crate::output::harmless(note)));
                Session { json: true, ..session.clone() }.print(&proposal.mapping, |_| String::new())
            }
            Self::Tables(Tables::Export(choice)) => {
                let (client, route) = (session.client()?, choice.route(session, "/v1/tables", None)?);
                std::io::copy(&mut client.send(Method::GET, &route, &[], Vec::new())?, &mut std::io::stdout().lock())?;
                Ok(())
            }
        }
    }
}

impl Files {
    fn read(self, readers: &[String]) -> Result<Load> {
        let mut found = Vec::new();
        for path in &self.paths {
            let files = stemma_ingest::table::find(path)?;
            ensure!(!files.is_empty(), "{} holds no CSV, TSV, XLSX or JSON Lines file", path.display());
            found.extend(files.into_iter().map(|path| FoundTable { path, readers: readers.to_vec() }));
        }
        let spelling = Spelling { decimal: self.decimal, dates: self.dates, offset: self.utc_offset };
        let wishes = Wishes { type_name: self.type_name, key: self.key_columns, spelling, ..Wishes::default() };
        let load = Load::read(&found, wishes)?;
        self.name.into_iter().try_fold(load, Load::named)
    }
}

impl Import {
    fn run(self, session: &Session) -> Result<()> {
        let (load, mapping) = (self.files.read(&self.readers)?, self.mapping.as_deref().map(read_json).transpose()?);
        let client = session.client_creating()?;
        let terms = NewTable {
            default_readers: if self.readers.is_empty() && session.key.is_none() { alone(&client)? } else { None },
            authoritative: self.authoritative,
            occurred_at: self.as_of,
            complete: self.complete,
            force: self.force,
            datasets: self.datasets,
            ..NewTable::default()
        };
        session.print(&load.import(&client, mapping, &terms, self.dry_run)?, |reports| {
            let lines: Vec<String> = reports.iter().map(TableReport::to_string).collect();
            lines.join("\n") + if self.dry_run { "\nThis was a dry run: nothing was stored." } else { "" }
        })
    }
}

/// The readers of someone who uses a data folder alone.
fn alone(client: &Client) -> Result<Option<Vec<String>>> {
    client.post::<PrincipalBatch>("/v1/principals", &PrincipalBatch { principals: vec![NewPrincipal::new(ME)] })?;
    Ok(Some(vec![ME.into()]))
}
