//! An import's report, in words.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use stemma_ingest::protocol::{Finished, ImportStatus};
use stemma_ingest::report::{Report, Verdict};

use super::Outcome;
use crate::output;

/// Of people and sources; `--json` has more.
const MOST_NAMED: usize = 10;
/// Of the files that share a reason.
const MOST_FILES: usize = 200;

fn counts(counts: &[(u64, &str)]) -> String {
    let counts: Vec<String> =
        counts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}")).collect();
    if counts.is_empty() { "none".into() } else { counts.join(", ") }
}

fn some_of<'a>(names: impl IntoIterator<Item = &'a String>, count: u64) -> String {
    let names: Vec<&str> = names.into_iter().take(MOST_NAMED).map(String::as_str).collect();
    match count.saturating_sub(names.len() as u64) {
        0 => names.join(", "),
        more => format!("{} and {more} more", names.join(", ")),
    }
}

pub(super) fn outcome(outcome: &Outcome) -> String {
    let (report, sources) = (&outcome.report, outcome.report.sources);
    let files = [(report.files_read, "read"), (report.files_unchanged, "unchanged"), (report.files_renamed, "renamed")];
    let sources = [
        (sources.created, "created"),
        (sources.updated, "updated"),
        (sources.unchanged, "unchanged"),
        (sources.deleted, "deleted"),
        (sources.revoked, "revoked"),
        (sources.outdated, "older than the store's"),
    ];
    let mut lines = vec![
        format!("{} {}", if report.dry_run { "Dry run, which stored nothing, of" } else { "Imported" }, report.name),
        format!("  files:   {}", counts(&files)),
        format!("  sources: {}", counts(&sources)),
    ];
    lines.extend((report.new_people > 0).then(|| format!("  people:  {} new", report.new_people)));
    lines.extend(report.skipped.iter().map(|(reason, count)| format!("  skipped: {count} {reason}")));
    if report.outdated_rosters > 0 {
        let rosters = output::count(report.outdated_rosters as usize, "conversation", "conversations");
        lines.push(format!(
            "The members of {rosters} were left as a newer export has them; if this one is newer, give --exported-at."
        ));
    }
    if !report.unmatched.is_empty() {
        let people = some_of(&report.unmatched, report.unmatched.len() as u64);
        lines.push(format!("Matched to nobody in the directory, and so external:\n  {people}"));
    }
    lines.extend(outcome.table_lines.iter().cloned());
    lines.extend(access(report));
    lines.extend(troubles(report));
    lines.join("\n")
}

fn access(report: &Report) -> Vec<String> {
    let mut lines = Vec::new();
    for (reader, gained) in &report.gains {
        let members =
            report.members.get(reader).map(|members| format!(" ({})", some_of(members, members.len() as u64)));
        let sources = output::count(gained.count as usize, "source", "sources");
        lines.push(format!(
            "{reader}{} would gain {sources}:\n  {}",
            members.unwrap_or_default(),
            some_of(&gained.first, gained.count)
        ));
    }
    for (group, joining) in &report.joins {
        lines.push(format!("Would join {group}:\n  {}", some_of(joining, joining.len() as u64)));
    }
    lines
}

/// What was not imported or not deleted, and why.
pub(super) fn troubles(report: &Report) -> Vec<String> {
    let mut lines = Vec::new();
    for (verdict, notices) in &report.notices {
        let heading = match verdict {
            Verdict::NotRead => "Not read",
            Verdict::NoText => "Nothing to import",
            Verdict::Partial => "Imported in part",
            Verdict::HeldBack => "Held back",
            Verdict::Failed => "Failed",
        };
        lines.push(format!("{heading} ({}):", notices.count));
        let mut shown = BTreeMap::<&str, usize>::new();
        let listed = notices.first.iter().filter(|notice| {
            // Reasons that name a line differ only after it.
            let count = shown.entry(notice.reason.rsplit(": ").next().unwrap_or_default()).or_default();
            *count += 1;
            *count <= MOST_FILES
        });
        let listed: Vec<String> = listed.map(|notice| format!("  {}: {}", notice.path, notice.reason)).collect();
        let more = notices.count - listed.len() as u64;
        lines.extend(listed.into_iter().chain((more > 0).then(|| format!("  and {more} more; --json lists them"))));
    }
    lines.extend(report.incomplete.map(|reason| format!("Nothing was deleted: {reason}.")));
    if let Some(found) = &report.removal {
        lines.extend((found.gone > 0).then(|| removal(found)));
        lines
            .extend(found.stopped.then(|| "That is more than a fifth, so they are kept until it is confirmed.".into()));
        let spared = format!(
            "Kept {} missing but later than anything in this export; if they are gone, give --exported-at.",
            found.spared
        );
        lines.extend((found.spared > 0).then_some(spared));
    }
    lines
}

pub(super) fn removal(found: &Finished) -> String {
    format!("Gone upstream ({} of {} sources):\n  {}", found.gone, found.sources, some_of(&found.examples, found.gone))
}

pub(super) fn freshness(imports: &[ImportStatus]) -> String {
    /// Collections are named until the column is this wide.
    const WIDTH: usize = 40;
    if imports.is_empty() {
        return "Nothing has been imported yet; try `stemma import PATH`.".into();
    }
    let moment =
        |time: Option<DateTime<Utc>>| time.map_or("-".into(), |time| time.format("%Y-%m-%d %H:%M UTC").to_string());
    let row = |import: &ImportStatus| {
        let mut collections = import.collections.join(", ");
        if collections.chars().count() > WIDTH {
            collections = collections.chars().take(WIDTH - 1).chain(['…']).collect();
        }
        let state = match import.failures {
            _ if import.finished_at < Some(import.started_at) => "unfinished".into(),
            0 => "ok".into(),
            failures => format!("{failures} failed"),
        };
        vec![collections, import.sources.to_string(), moment(import.newest_at), moment(import.finished_at), state]
    };
    output::table(&["collections", "sources", "newest source", "last synced", "last run"], imports.iter().map(row))
}
