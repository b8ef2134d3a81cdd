//! Following a folder. The store is held only during a run, so other commands can use it in between.

use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use notify::{Event, RecursiveMode, Watcher};

use super::{Import, wording};
use crate::output;
use crate::session::Session;

/// A save or a move is several events; a run starts when they have stopped for this long.
const QUIET: Duration = Duration::from_millis(300);
/// A folder that never rests is imported this often all the same.
const LONGEST_DELAY: Duration = Duration::from_secs(10);
/// Network drives send no events, the rules may lie elsewhere, and a run that failed is tried again.
const RESCAN: Duration = Duration::from_secs(60);

/// Calls `changed` once the watch is set, and then after each burst of changes, until it fails.
/// Changes in `data`, the store's own folder, do not count.
pub fn watch(folder: &Path, data: Option<PathBuf>, mut changed: impl FnMut() -> Result<()>) -> Result<()> {
    let data = data.and_then(|data| data.canonicalize().ok());
    let (sender, changes) = mpsc::sync_channel(1);
    let mut watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
        let is_ours = |path: &PathBuf| data.as_ref().is_some_and(|data| path.starts_with(data));
        let is_noise =
            |event: Event| event.kind.is_access() || (!event.need_rescan() && event.paths.iter().all(is_ours));
        if !event.is_ok_and(is_noise) {
            // A full channel means that a run is due already.
            sender.try_send(()).ok();
        }
    })?;
    watcher.watch(&folder.canonicalize()?, RecursiveMode::Recursive).context("cannot watch the folder")?;
    loop {
        changed()?;
        if changes.recv_timeout(RESCAN).is_ok() {
            let started = Instant::now();
            while started.elapsed() < LONGEST_DELAY && changes.recv_timeout(QUIET).is_ok() {}
        }
    }
}

pub(super) fn follow(session: &Session, import: &Import) -> Result<()> {
    ensure!(import.path.is_dir(), "--watch follows a folder, and {} is not one", import.path.display());
    // Made now, so that its own changes can be told from the folder's.
    drop(session.client_creating()?);
    let mut reported = None;
    watch(&import.path, session.folder().ok(), || match import.once(session) {
        Ok(outcome) => {
            let (sources, troubles) = (outcome.report.sources, Some(wording::troubles(&outcome.report)));
            let is_news = sources.created + sources.updated + sources.deleted > 0 || reported != troubles;
            reported = troubles;
            if is_news { session.print(&outcome, wording::outcome) } else { Ok(()) }
        }
        // A first run that fails has met a mistake in the command; a later one, something that may pass.
        Err(error) if reported.is_none() => Err(error),
        Err(error) => {
            eprintln!("error: {}", output::harmless(&format!("{error:#}")));
            Ok(())
        }
    })
}
