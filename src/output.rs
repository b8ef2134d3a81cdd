//! Text for a terminal.

use std::io::Write;

use stemma_knowledge::Memory;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::FmtSpan;
use tracing_subscriber::prelude::*;

/// Logs go to standard error. Libraries' own logs are left out, since they may quote requests. From
/// `debug` on, each stage of a request or a job is logged with its time when it ends.
pub fn start_logging(level: Level) {
    let spans = if level >= Level::DEBUG { FmtSpan::CLOSE } else { FmtSpan::NONE };
    let lines =
        tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false).with_span_events(spans);
    tracing_subscriber::registry().with(lines).with(Targets::new().with_target("stemma", level)).init();
}

/// `text` without the control characters by which stored words could drive a terminal.
pub fn harmless(text: &str) -> String {
    let shown = |c: char| if c.is_control() && c != '\n' && c != '\t' { char::REPLACEMENT_CHARACTER } else { c };
    text.chars().filter(|&c| c != '\r').map(shown).collect()
}

/// Prints `text` as whole lines.
pub fn say(text: &str) -> std::io::Result<()> {
    writeln!(std::io::stdout().lock(), "{}", harmless(text.trim_end()))
}

/// "1 source", "2 sources".
pub fn count(number: usize, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}

/// How the API spells a value such as a status.
pub fn word(value: &impl serde::Serialize) -> String {
    serde_json::to_value(value).ok().and_then(|value| value.as_str().map(Into::into)).unwrap_or_default()
}

/// The value that the API spells `name`: the reverse of [`word`].
pub fn named<T: serde::de::DeserializeOwned>(name: &str) -> serde_json::Result<T> {
    serde_json::from_value(name.into())
}

/// Rows in aligned columns under their headings. Each cell stays on one line.
pub fn table(headings: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let headings = headings.iter().map(|heading| heading.to_uppercase()).collect();
    let flat =
        |row: Vec<String>| row.iter().map(|cell| cell.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    let rows: Vec<Vec<String>> = std::iter::once(headings).chain(rows.into_iter().map(flat)).collect();
    let width = |column: usize| rows.iter().filter_map(|row| Some(row.get(column)?.chars().count())).max();
    let widths: Vec<usize> = (0..).map_while(width).collect();
    let line = |row: &Vec<String>| {
        let cells: Vec<String> = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        cells.join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// A memory's words, and under them what it is and where it is from.
pub fn memory(memory: &Memory) -> String {
    let kind = memory.status.map_or_else(|| word(&memory.kind), |status| format!("{} fact", word(&status)));
    let mut about = vec![kind, memory.occurred_at.format("%Y-%m-%d").to_string()];
    about.extend(memory.archived.then(|| "archived".into()));
    about.extend(memory.speaker.clone());
    about.extend(memory.citations.first().and_then(|citation| citation.heading.clone()));
    about.extend(memory.sources.first().map(|source| match memory.source_count {
        0 | 1 => source.clone(),
        all => format!("{source} and {} more", all - 1),
    }));
    format!("{}\n    {}", memory.text.replace('\n', "\n  "), about.join(" · "))
}
