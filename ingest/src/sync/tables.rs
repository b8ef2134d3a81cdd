//! Tables among the files. They become entities and not sources, so they are handed on with their readers.

use std::collections::HashSet;
use std::path::PathBuf;

use super::{Failure, Run};
use crate::listing::Entry;
use crate::protocol::{Conversation, Export, ExportAge, Group, Mark, Unit};
use crate::report::Verdict;

/// A table's history cannot be deleted as a file's source can, so one that loses its rule goes to this empty group.
const NOBODY: &str = "group:held-back";

#[derive(Clone, Debug)]
pub struct FoundTable {
    pub path: PathBuf,
    pub readers: Vec<String>,
}

pub(super) fn import(run: &mut Run, entries: &[&Entry]) -> Result<(), Failure> {
    // A table is known by its file's name, in whichever folder.
    let key = |run: &Run, entry: &Entry| run.key.of(&[b"table", entry.name().to_lowercase().as_bytes()]);
    let granted: HashSet<Mark> =
        entries.iter().filter(|entry| run.grant(entry).is_ok()).map(|entry| key(run, entry)).collect();
    let mut tables = Vec::new();
    for &entry in entries {
        let key = key(run, entry);
        run.keep(key);
        match (entry.on_disk(), run.grant(entry)) {
            (None, _) => run.pass_over(entry, Verdict::NotRead, "a table within an archive"),
            (Some(path), Ok(grant)) => {
                run.report.files_read += 1;
                run.send(&entry.path, Unit { key, ..Unit::default() })?;
                tables.push(FoundTable { path: path.into(), readers: grant.readers.clone() });
            }
            (Some(path), Err(reason)) => {
                run.pass_over(entry, Verdict::HeldBack, reason);
                if run.is_known(key) && !granted.contains(&key) && !run.options.dry_run {
                    run.seat(nobody())?;
                    tables.push(FoundTable { path: path.into(), readers: vec![NOBODY.into()] });
                }
            }
        }
    }
    run.flush()?;
    if let Err(failure) = run.destination.tables(tables) {
        run.report.note(Verdict::Failed, "the tables", format!("{failure:#}"));
    }
    Ok(())
}

fn nobody() -> Conversation {
    let export = Export { conversation: NOBODY.into(), age: ExportAge { content: None, file: Default::default() } };
    let group =
        Group { id: NOBODY.into(), name: "tables that no rule covers".into(), members: Vec::new(), since: None };
    Conversation { export, groups: vec![group] }
}
