//! One run of an import: what is there, what the store knows of it, and the difference.

mod documents;
mod likeness;
mod outbox;
mod run;
mod scope;
mod tables;

use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};

pub(crate) use self::run::{Halt, READERS_VERSION, Run};
pub use self::scope::OnlyAPart;
use self::scope::Scope;
pub use self::tables::FoundTable;
use crate::listing::{self, Entry, Listing};
use crate::protocol::{Applied, Batch, Complete, Finish, Finished, Imports, KnownUnits, Mark, Start};
use crate::report::{Report, Verdict};
use crate::rules::Access;
use crate::{Format, Parser, RULES_FILE, lines, mail, slack, teams, text};

/// What ends a run: the store's refusal, or options that cannot be followed.
pub type Failure = Box<dyn std::error::Error + Send + Sync>;

/// The store that an import writes to, and the person who watches it.
pub trait Destination {
    fn imports(&mut self) -> Result<Imports, Failure>;
    fn units(&mut self, import: Mark) -> Result<KnownUnits, Failure>;
    fn start(&mut self, import: Mark, start: &Start) -> Result<(), Failure>;
    fn apply(&mut self, import: Mark, batch: &Batch) -> Result<Applied, Failure>;
    fn finish(&mut self, import: Mark, finish: &Finish) -> Result<Finished, Failure>;
    /// Imports all the tables of a run as entities, or none of them.
    fn tables(&mut self, tables: Vec<FoundTable>) -> Result<(), Failure>;
    /// Whether to delete more than a fifth of the import.
    fn confirm(&mut self, removal: &Finished) -> bool;
    fn progress(&mut self, bytes_done: u64, bytes: u64, report: &Report);
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// A file, a folder, or `-` for JSON Lines on standard input.
    pub path: PathBuf,
    /// What the import is known by from one run to the next; by default, the name of the file or folder.
    pub name: Option<String>,
    pub format: Option<Format>,
    pub readers: Vec<String>,
    pub rules: Option<PathBuf>,
    pub direct_messages: bool,
    /// Declares that `path` holds all there is, so that what is missing from it has been deleted.
    pub complete: bool,
    /// When a chat export was made, if its content does not tell.
    pub exported_at: Option<DateTime<Utc>>,
    pub dry_run: bool,
    /// A folder that is never read: the store's own.
    pub excluded: Option<PathBuf>,
}

/// Brings the store up to date with `options.path`.
pub fn import(options: &Options, parser: &mut Parser, destination: &mut dyn Destination) -> Result<Report, Failure> {
    let mut report = Report { dry_run: options.dry_run, ..Report::default() };
    let imports = destination.imports()?;
    let mut scope = Scope::locate(options, &imports)?;
    let access = access(options, scope.root.as_deref())?;
    let listing = match (&scope.root, &scope.path) {
        (Some(root), Some(path)) => Listing::of(root, path, options.excluded.as_deref(), &mut report),
        _ => Listing { entries: vec![Entry::standard_input()], has_holes: false },
    };
    // A run over a part of a folder does not list the rest, and none lists an empty folder.
    let unlisted = scope.root.iter().flat_map(|root| listing::all_paths(root));
    access.check_restrictions(listing.entries.iter().map(|entry| entry.path.clone()).chain(unlisted))?;
    let (exports, others) = match options.format {
        None | Some(Format::Slack) => slack::find(&listing.entries),
        Some(_) => (Vec::new(), listing.entries.iter().collect()),
    };
    if options.format == Some(Format::Slack) && exports.is_empty() {
        return Err("this is not a Slack export: it has no channels.json beside a folder for each channel".into());
    }
    let workspace = exports.first().filter(|_| others.is_empty()).and_then(slack::Export::workspace);
    let known = scope.identify(&imports, workspace, destination, |known| {
        documents::resemble(&others, known, &access, imports.key, parser)
    })?;
    report.name.clone_from(&scope.name);
    destination
        .start(scope.id, &Start { origin: scope.origin, readers: access.readers(), dry_run: options.dry_run })?;

    let mut run = Run::new(options, &scope, &access, &listing, imports.key, known, parser, destination, report);
    for export in &exports {
        slack::import(&mut run, export)?;
    }
    read_files(&mut run, &others)?;
    finish(run)
}

fn access(options: &Options, root: Option<&Path>) -> Result<Access, Failure> {
    let Some(path) = &options.rules else {
        let Some(found) = root.map(|root| root.join(RULES_FILE)).filter(|path| path.exists()) else {
            return Ok(Access::given(&options.readers));
        };
        let advice = "check it, and give it to `stemma import` as --rules";
        return Err(format!("anyone who can write the folder may have written {}; {advice}", found.display()).into());
    };
    let shown = path.display();
    if !options.readers.is_empty() {
        return Err(format!("{shown} says who reads these files; drop --readers, or add a rule to it").into());
    }
    let bytes = std::fs::read(path).map_err(|error| format!("{shown}: {error}"))?;
    let rules = text::decode(&bytes).map_err(|fault| format!("{shown}: {fault}"))?;
    Ok(Access::parse(&text::tidy(&rules)).map_err(|error| format!("{shown}: {error}"))?)
}

fn read_files(run: &mut Run, entries: &[&Entry]) -> Result<(), Failure> {
    let (mut graph_files, mut files, mut tables) = (Vec::new(), Vec::new(), Vec::new());
    let piped = run.scope.path.is_none().then_some(Format::JsonLines);
    for &entry in entries.iter().filter(|entry| !entry.name().eq_ignore_ascii_case(RULES_FILE)) {
        let forced = run.options.format.filter(|&format| format != Format::Slack).or(piped);
        match forced.map_or_else(|| Format::of(entry), Ok) {
            Ok(Format::Teams) => graph_files.push(entry),
            Ok(Format::Document(kind)) => files.push((entry, kind)),
            Ok(Format::Mbox) => run.attempt(entry, |run| mail::import_mbox(run, entry))?,
            Ok(Format::Mail) => run.attempt(entry, |run| mail::import_file(run, entry))?,
            Ok(Format::JsonLines) => run.attempt(entry, |run| lines::import(run, entry))?,
            Ok(Format::Table | Format::Slack) => tables.push(entry),
            Err(reason) => run.pass_over(entry, Verdict::NotRead, reason),
        }
    }
    teams::import(run, &graph_files)?;
    documents::import(run, &files)?;
    tables::import(run, &tables)
}

fn finish(mut run: Run) -> Result<Report, Failure> {
    run.flush()?;
    let dry_run = run.options.dry_run;
    let mut finish = Finish { complete: None, failures: run.report.failures(), dry_run };
    if run.options.complete && run.has_holes {
        run.report.incomplete = Some("a file or folder could not be read, so what is missing may not be gone");
    } else if run.options.complete {
        finish.complete = Some(Complete { gone: run.unseen(), horizons: run.horizons.clone(), confirmed: false });
    }
    let mut finished = run.destination.finish(run.scope.id, &finish)?;
    if let Some(complete) = &mut finish.complete {
        if finished.stopped && run.destination.confirm(&finished) {
            complete.confirmed = true;
            finished = run.destination.finish(run.scope.id, &finish)?;
        }
        run.report.sources.deleted += if finished.stopped { 0 } else { finished.gone };
        run.report.removal = Some(finished);
    }
    Ok(run.report)
}
