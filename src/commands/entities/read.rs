//! Reading and listing entities.

use anyhow::Result;
use chrono::{DateTime, Utc};
use clap::{Args, Subcommand};
use serde_json::Value as Json;
use stemma_knowledge::{Direction, Entity, EntityPage, EntityType, EntryKind, FieldState, Neighbour, TimelineEntry};
use stemma_service::entities::{
    DiffQuery, EntityDiff, EntityQuery, FieldDiff, ListQuery, NeighbourPage, NeighbourQuery, TimelinePage,
    TimelineQuery,
};

use super::to_day_end;
use crate::client::Route;
use crate::output::{count, table, word};
use crate::session::{ReaderOptions, Session};

/// So that a line fits a terminal. `--json` and `tables export` give everything.
const USUAL_COLUMNS: usize = 5;
const WIDEST_CELL: usize = 48;

#[derive(Subcommand)]
pub enum Command {
    /// Print an entity's values, each with its status and source
    Show {
        id: String,
        #[command(flatten)]
        options: ReadOptions,
    },
    /// List the entities of a type
    List {
        /// The fields to print
        #[arg(long, value_name = "FIELD", value_delimiter = ',')]
        fields: Vec<String>,
        #[command(flatten)]
        paging: Paging,
        #[command(flatten)]
        choice: Choice,
    },
    /// List everything that was written about an entity, the latest first
    Timeline {
        id: String,
        /// Only this field
        #[arg(long)]
        field: Option<String>,
        #[command(flatten)]
        paging: Paging,
        #[command(flatten)]
        options: ReadOptions,
    },
    /// Say what changed in the knowledge of an entity between two times, and because of what
    Diff {
        id: String,
        /// A time, or the end of a day in UTC
        #[arg(long, value_name = "TIME", value_parser = to_day_end)]
        from: DateTime<Utc>,
        /// [default: now]
        #[arg(long, value_name = "TIME", value_parser = to_day_end)]
        to: Option<DateTime<Utc>>,
        /// Use today's knowledge for both times, and so compare what held
        #[arg(long)]
        hindsight: bool,
        #[command(flatten)]
        reader: ReaderOptions,
    },
    /// List the entities that an entity links to, and those that link to it
    Neighbours {
        id: String,
        /// Only links in fields of this name
        #[arg(long)]
        field: Option<String>,
        /// Only neighbours of this type
        #[arg(long = "type", value_name = "TYPE")]
        type_name: Option<String>,
        #[command(flatten)]
        paging: Paging,
        #[command(flatten)]
        options: ReadOptions,
    },
}

/// Who looks, and from when.
#[derive(Args)]
pub struct ReadOptions {
    /// As things were at this time, or at the end of this day in UTC
    #[arg(long, value_name = "TIME", value_parser = to_day_end)]
    as_of: Option<DateTime<Utc>>,
    /// As the store knew them at this time, or at the end of this day in UTC
    #[arg(long, value_name = "TIME", value_parser = to_day_end)]
    known_at: Option<DateTime<Utc>>,
    #[command(flatten)]
    reader: ReaderOptions,
}

#[derive(Args)]
pub struct Paging {
    /// How many to print
    #[arg(long, default_value_t = 50)]
    limit: usize,
    /// Go on from where an earlier listing ended
    #[arg(long)]
    cursor: Option<String>,
}

/// Some entities of one type.
#[derive(Args)]
pub struct Choice {
    #[arg(value_name = "TYPE")]
    type_name: String,
    /// A condition such as 'lead_days>14', 'name~acme' or 'fax='; repeat it for more
    #[arg(long = "where", value_name = "CONDITION")]
    filters: Vec<String>,
    /// A field, after `-` for descending order
    #[arg(long, value_name = "FIELD", allow_hyphen_values = true)]
    sort: Option<String>,
    #[command(flatten)]
    options: ReadOptions,
}

impl Choice {
    pub fn route(&self, session: &Session, path: &str, paging: Option<Paging>) -> Result<Route> {
        let query = ListQuery {
            type_name: self.type_name.clone(),
            filters: self.filters.clone(),
            sort: self.sort.clone(),
            as_of: self.options.as_of,
            known_at: self.options.known_at,
            limit: paging.as_ref().map(|paging| paging.limit),
            cursor: paging.and_then(|paging| paging.cursor),
        };
        Route::new(path).with(&session.who(&self.options.reader))?.with(&query)
    }

    /// The key, a name, the fields that were asked about, and then others.
    fn columns(&self, definition: &EntityType) -> Vec<String> {
        let is_asked = |name: &str| {
            let mut asked = self.filters.iter().chain(&self.sort).map(|text| text.trim_start_matches('-'));
            asked.any(|text| text.split(['=', '!', '<', '>', '~']).next() == Some(name))
        };
        let mut columns = definition.columns().split_off(definition.key.len());
        columns
            .sort_by_key(|name| !(is_asked(name) || definition.fields.get(*name).is_some_and(|f| f.naming && !f.many)));
        columns.into_iter().take(USUAL_COLUMNS).map(str::to_owned).collect()
    }
}

impl Command {
    pub fn run(self, session: &Session) -> Result<()> {
        let client = session.client()?;
        let entity = |id: &str| Route::new("/v1/entities").join(id);
        match self {
            Self::Show { id, options: ReadOptions { as_of, known_at, reader } } => {
                let route = entity(&id).with(&session.who(&reader))?.with(&EntityQuery { as_of, known_at })?;
                session.print(&client.get(route)?, whole)
            }
            Self::List { fields, paging, choice } => {
                let page = client.get(choice.route(session, "/v1/entities", Some(paging))?)?;
                let definition: EntityType = client.get(Route::new("/v1/types").join(&choice.type_name))?;
                fields.iter().try_for_each(|name| definition.field(name).map(drop)).map_err(anyhow::Error::msg)?;
                let columns = if fields.is_empty() { choice.columns(&definition) } else { fields };
                session.print(&page, |page| listing(page, &columns))
            }
            Self::Timeline { id, field, paging, options: ReadOptions { as_of, known_at, reader } } => {
                let query = TimelineQuery { field, as_of, known_at, cursor: paging.cursor, limit: Some(paging.limit) };
                let route = entity(&id).join("timeline").with(&session.who(&reader))?.with(&query)?;
                session.print(&client.get(route)?, |page: &TimelinePage| {
                    let headings = ["from", "field", "value", "status", "source", "known"];
                    table(&headings, page.entries.iter().map(entry)) + &more(page.next.as_deref())
                })
            }
            Self::Diff { id, from, to, hindsight, reader } => {
                let route =
                    entity(&id).join("diff").with(&session.who(&reader))?.with(&DiffQuery { from, to, hindsight })?;
                session.print(&client.get(route)?, |diff: &EntityDiff| {
                    table(&["field", "before", "after", "because of"], diff.fields.iter().map(difference))
                })
            }
            Self::Neighbours { id, field, type_name, paging, options: ReadOptions { as_of, known_at, reader } } => {
                let (cursor, limit) = (paging.cursor, Some(paging.limit));
                let query = NeighbourQuery { field, type_name, direction: None, as_of, known_at, cursor, limit };
                let route = entity(&id).join("neighbours").with(&session.who(&reader))?.with(&query)?;
                session.print(&client.get(route)?, |page: &NeighbourPage| {
                    table(&["link", "entity", "name"], page.neighbours.iter().map(neighbour))
                        + &more(page.next.as_deref())
                })
            }
        }
    }
}

/// A value without JSON's quotes, and cut to fit a line.
pub fn plain(value: &Json) -> String {
    let text = match value {
        Json::Null => String::new(),
        Json::String(text) => text.clone(),
        Json::Array(items) => items.iter().map(plain).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    };
    match text.char_indices().nth(WIDEST_CELL) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

fn day(time: DateTime<Utc>) -> String {
    time.date_naive().to_string()
}

fn more(cursor: Option<&str>) -> String {
    cursor.map(|cursor| format!("\nFor more: --cursor {cursor}")).unwrap_or_default()
}

fn whole(entity: &Entity) -> String {
    let row = |(name, state): (&String, &FieldState)| {
        let mut source = state.sources.first().cloned().unwrap_or_default();
        source.extend((state.sources.len() > 1).then(|| format!(" and {} more", state.sources.len() - 1)));
        let objections = (!state.disputed_by.is_empty()).then(|| format!(", {} against", state.disputed_by.len()));
        let status = word(&state.status) + &objections.unwrap_or_default();
        vec![name.clone(), plain(&state.value), status, day(state.valid_from), source, state.fact.clone()]
    };
    let heading = entity.merged.iter().fold(entity.id.to_string(), |text, id| format!("{text}, also {id}"));
    if entity.fields.is_empty() {
        return format!("{heading} has no values at that time.");
    }
    format!(
        "{heading}\n{}",
        table(&["field", "value", "status", "since", "source", "fact"], entity.fields.iter().map(row))
    )
}

fn listing(page: &EntityPage, columns: &[String]) -> String {
    let row = |entity: &Entity| {
        let values =
            columns.iter().map(|name| entity.fields.get(name).map(|state| plain(&state.value)).unwrap_or_default());
        [entity.id.to_string()].into_iter().chain(values).collect()
    };
    let headings: Vec<&str> = ["id"].into_iter().chain(columns.iter().map(String::as_str)).collect();
    let total = count(page.total, "entity", "entities");
    format!("{}\n{total}{}", table(&headings, page.entities.iter().map(row)), more(page.next.as_deref()))
}

fn entry(entry: &TimelineEntry) -> Vec<String> {
    let value = match entry.kind {
        EntryKind::Set => plain(&entry.value),
        EntryKind::Merged => format!("{} merged into {}", entry.entity, plain(&entry.value)),
        EntryKind::Unmerged => format!("{} unmerged", entry.entity),
        kind => format!("({}) {}", word(&kind), plain(&entry.value)),
    };
    let status = word(&entry.status) + if entry.archived { ", archived" } else { "" };
    vec![
        day(entry.valid_from),
        entry.field.clone().unwrap_or_default(),
        value,
        status,
        entry.source.clone(),
        day(entry.known_at),
    ]
}

fn difference((name, FieldDiff { before, after }): (&String, &FieldDiff)) -> Vec<String> {
    let side = |state: &Option<FieldState>| {
        state.as_ref().map(|it| format!("{} ({})", plain(&it.value), word(&it.status))).unwrap_or_default()
    };
    vec![
        name.clone(),
        side(before),
        side(after),
        after.as_ref().and_then(|it| it.sources.first().cloned()).unwrap_or_default(),
    ]
}

fn neighbour(neighbour: &Neighbour) -> Vec<String> {
    let arrow = if neighbour.direction == Direction::Out { "→" } else { "←" };
    let name = if neighbour.known { neighbour.name.clone().unwrap_or_default() } else { "(nothing known)".into() };
    vec![format!("{arrow} {}", neighbour.field), neighbour.id.to_string(), name]
}
