//! The store, as an import reaches it through the API, and the terminal on which it is watched.

use std::io::IsTerminal;
use std::time::{Duration, Instant};

use indicatif::{HumanBytes, ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::Value;
use stemma_ingest::protocol::{Applied, Batch, Finish, Finished, Imports, KnownUnits, ME, Mark, Start};
use stemma_ingest::report::Report;
use stemma_ingest::{Destination, Failure, FoundTable};

use super::{Import, wording};
use crate::client::{Client, Route};
use crate::commands::tables;
use crate::output;

const LOG_INTERVAL: Duration = Duration::from_secs(5);

pub(super) struct Store<'a> {
    client: &'a Client,
    import: &'a Import,
    /// Drawn on standard error, if that is a terminal.
    bar: ProgressBar,
    /// When progress was last logged, if it is not.
    logged: Instant,
    /// What became of each table, as data and in words.
    pub tables: Vec<Value>,
    pub table_lines: Vec<String>,
}

impl<'a> Store<'a> {
    pub fn new(client: &'a Client, import: &'a Import) -> Self {
        let style = ProgressStyle::with_template("{wide_bar} {bytes} of {total_bytes}, {msg}, {eta} left");
        let bar = ProgressBar::no_length().with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        let bar = bar.with_finish(ProgressFinish::AndClear);
        Self { client, import, bar, logged: Instant::now(), tables: Vec::new(), table_lines: Vec::new() }
    }
}

fn route(import: Mark, step: &str) -> Route {
    Route::new("/v1/imports").join(&import.to_string()).join(step)
}

impl Destination for Store<'_> {
    fn imports(&mut self) -> Result<Imports, Failure> {
        Ok(self.client.get("/v1/imports")?)
    }

    fn units(&mut self, import: Mark) -> Result<KnownUnits, Failure> {
        Ok(self.client.get(route(import, "units"))?)
    }

    fn start(&mut self, import: Mark, start: &Start) -> Result<(), Failure> {
        Ok(self.client.post(route(import, "start"), start)?)
    }

    fn apply(&mut self, import: Mark, batch: &Batch) -> Result<Applied, Failure> {
        Ok(self.client.post(route(import, "batches"), batch)?)
    }

    fn finish(&mut self, import: Mark, finish: &Finish) -> Result<Finished, Failure> {
        Ok(self.client.post(route(import, "finish"), finish)?)
    }

    fn tables(&mut self, found: Vec<FoundTable>) -> Result<(), Failure> {
        // A dry run does not make `user:me`, and a table must have some reader. Nothing is stored.
        let lacks_me = || self.client.get::<Value>(Route::new("/v1/principals").join(ME)).is_err();
        let unnamed = (self.import.dry_run && !found.is_empty() && lacks_me()).then_some(ME);
        let file = |FoundTable { path, mut readers }: FoundTable| {
            readers.iter_mut().filter(|reader| Some(reader.as_str()) == unnamed).for_each(|me| *me = "everyone".into());
            tables::FoundTable { path, readers }
        };
        let files: Vec<_> = found.into_iter().map(file).collect();
        for table in tables::import_found(self.client, &files, self.import.dry_run)? {
            self.tables.push(serde_json::to_value(&table)?);
            self.table_lines.push(table.to_string());
        }
        Ok(())
    }

    fn confirm(&mut self, removal: &Finished) -> bool {
        let is_attended = std::io::stdin().is_terminal() && std::io::stderr().is_terminal();
        if self.import.yes || self.import.dry_run || self.import.watch || !is_attended {
            return self.import.yes;
        }
        self.bar.finish_and_clear();
        eprint!("{}\nDelete them? [y/N] ", output::harmless(&wording::removal(removal)));
        std::io::stdin()
            .lines()
            .next()
            .is_some_and(|answer| answer.is_ok_and(|answer| answer.to_lowercase().starts_with('y')))
    }

    fn progress(&mut self, bytes_done: u64, bytes: u64, report: &Report) {
        let sources = report.sources.created + report.sources.updated + report.sources.unchanged;
        let (sources, bytes) = (|| output::count(sources as usize, "source", "sources"), bytes.max(bytes_done));
        if !self.bar.is_hidden() {
            self.bar.set_length(bytes);
            self.bar.set_message(sources());
            self.bar.set_position(bytes_done);
        } else if self.logged.elapsed() > LOG_INTERVAL {
            self.logged = Instant::now();
            tracing::info!("importing: {} of {}, {}", HumanBytes(bytes_done), HumanBytes(bytes), sources());
        }
    }
}
