//! The store, as an import reaches it through the API, and the terminal on which it is watched.

use std::io::IsTerminal;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use stemma_ingest::protocol::{Applied, Batch, Finish, Finished, Imports, KnownUnits, Mark, Start};
use stemma_ingest::report::Report;
use stemma_ingest::{Destination, Failure};

use super::{Import, wording};
use crate::client::{Client, Route};
use crate::output;

pub(super) struct Store<'a> {
    client: &'a Client,
    import: &'a Import,
    /// Drawn on standard error, if that is a terminal.
    bar: ProgressBar,
}

impl<'a> Store<'a> {
    pub fn new(client: &'a Client, import: &'a Import) -> Self {
        let style = ProgressStyle::with_template("{wide_bar} {bytes} of {total_bytes}, {msg}, {eta} left");
        let bar = ProgressBar::no_length().with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        Self { client, import, bar: bar.with_finish(ProgressFinish::AndClear) }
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
        if !self.bar.is_hidden() {
            let sources = report.sources.created + report.sources.updated + report.sources.unchanged;
            self.bar.set_length(bytes.max(bytes_done));
            self.bar.set_message(output::count(sources as usize, "source", "sources"));
            self.bar.set_position(bytes_done);
        }
    }
}
