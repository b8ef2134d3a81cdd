//! The text of each file. Stored words are quoted, so that none can pass for a heading or for another's message.

use serde_json::Value;
use stemma_graph::source::SourceDetail;
use stemma_graph::{Node, Result, View};
use stemma_knowledge::prelude::*;
use stemma_knowledge::{Entity, Memory, When, to_csv};

use crate::edited::FENCE;
use crate::tree::{Item, all_of};

/// How many sources a line names.
const MOST_NAMED: usize = 3;

/// YAML, with each value as JSON.
fn front_matter<const N: usize>(fields: [(&str, Value); N]) -> String {
    let lines = fields.iter().filter(|(_, value)| !value.is_null()).map(|(name, value)| format!("{name}: {value}\n"));
    format!("{FENCE}\n{}{FENCE}\n", lines.collect::<String>())
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn word(value: impl serde::Serialize) -> String {
    match serde_json::to_value(value).unwrap_or_default() {
        Value::String(text) => text,
        other => other.to_string(),
    }
}

/// A heading of labels, and `text` as a quotation under it.
fn quotation(labels: impl IntoIterator<Item = Option<String>>, text: &str) -> String {
    let labels: Vec<String> = labels.into_iter().flatten().map(|label| one_line(&label)).collect();
    let lines = text.lines().flat_map(|line| line.split('\r')).map(|line| format!("> {line}\n"));
    format!("## {}\n\n{}\n", labels.join(" · "), lines.collect::<String>())
}

fn named(sources: &[String], count: usize) -> String {
    let more = if count > MOST_NAMED { format!(" and {} more", count - MOST_NAMED) } else { String::new() };
    sources[..sources.len().min(MOST_NAMED)].join(", ") + &more
}

fn document(source: &SourceDetail) -> String {
    let fields = [
        ("source", source.id.as_str().into()),
        ("version", source.version.into()),
        ("title", source.title.as_deref().into()),
        ("author", source.author.as_deref().into()),
        ("occurred_at", source.occurred_at.to_rfc3339().into()),
        ("url", source.url.as_deref().into()),
    ];
    front_matter(fields) + &source.text
}

fn message(SourceDetail { id, text, occurred_at, title, author, .. }: SourceDetail) -> String {
    quotation([Some(occurred_at.to_rfc3339()), author, Some(id), title], &text)
}

fn memory(memory: Memory) -> String {
    let kind = memory.status.map_or_else(|| word(memory.kind), |status| format!("{} fact", word(status)));
    let (date, from) = (memory.occurred_at.date_naive().to_string(), named(&memory.sources, memory.source_count));
    quotation([Some(date), Some(kind), memory.speaker, Some(format!("from {from}")), Some(memory.id)], &memory.text)
}

fn entity(entity: &Entity) -> String {
    let rows = entity.fields.iter().map(|(name, field)| {
        let (since, sources) = (field.valid_from.date_naive().to_string(), named(&field.sources, field.sources.len()));
        let cells = [name.clone(), word(&field.value), word(field.status), since, sources, field.fact.clone()];
        format!("| {} |\n", cells.map(|cell| one_line(&cell).replace('\\', "\\\\").replace('|', "\\|")).join(" | "))
    });
    let head = front_matter([("entity", entity.id.as_str().into()), ("type", entity.type_name.as_str().into())]);
    rows.fold(head + "| Field | Value | Status | Since | Sources | Fact |\n|---|---|---|---|---|---|\n", |page, row| {
        page + &row
    })
}

impl Item<'_> {
    /// The file's text.
    pub(crate) fn render(&self, view: &View<'_>) -> Result<String> {
        let whole = |node: Node<'_>| SourceDetail::of(node, usize::MAX);
        Ok(match self {
            Self::Guide => include_str!("guide.md").into(),
            Self::Document(node) => whole(*node).iter().map(document).collect(),
            Self::Entity(id) => view.now().entity(id).iter().map(entity).collect(),
            Self::Instruction(it) => {
                let fields = [
                    ("name", it.name.as_str().into()),
                    ("kind", word(it.kind).into()),
                    ("description", it.description.clone().into()),
                ];
                front_matter(fields) + &it.text
            }
            Self::Messages(nodes) => {
                let mut nodes = nodes.clone();
                nodes.sort_by_key(|node| (node.occurred_at(), node.id()));
                nodes.into_iter().filter_map(whole).map(message).collect()
            }
            Self::Memories(nodes) => {
                let current = nodes.iter().filter(|it| !it.standing(When::default()).is_some_and(|it| it.archived));
                let mut memories: Vec<Memory> = current.filter_map(|node| node.memory(When::default())).collect();
                memories
                    .sort_by(|a, b| (a.occurred_at, &a.sources, &a.text).cmp(&(b.occurred_at, &b.sources, &b.text)));
                memories.into_iter().map(memory).collect()
            }
            Self::Table(name) => {
                let csv = to_csv(view, all_of(name), When::default())?;
                // The mark is for Excel; other tools take it for part of the first column's name.
                String::from_utf8_lossy(&csv).trim_start_matches('\u{feff}').into()
            }
        })
    }
}
