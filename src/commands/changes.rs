//! The change feed.

use std::io::{BufRead, BufReader, Write};

use anyhow::{Result, bail, ensure};
use axum::http::Method;
use clap::{Args, Subcommand};
use stemma_api::http::Problem;
use stemma_knowledge::{FeedEvent, Follower};
use stemma_service::changes::{ChangeEvent, ChangePage, ChangeQuery};

use super::entities::plain;
use crate::client::{Client, Route};
use crate::output::{count, say};
use crate::session::{ReaderOptions, Session};

#[derive(Subcommand)]
pub enum Command {
    /// List the changes to the entity values that the reader sees
    Changes(Changes),
}

#[derive(Args)]
pub struct Changes {
    /// Go on from where an earlier listing ended [default: the beginning, or with --follow, now]
    #[arg(long)]
    cursor: Option<String>,
    /// Keep printing changes as they happen; needs a running server
    #[arg(long, short)]
    follow: bool,
    /// Only entities of this type
    #[arg(long = "type", value_name = "TYPE")]
    type_name: Option<String>,
    /// Only this entity
    #[arg(long, value_name = "ID")]
    entity: Option<String>,
    /// How many to print
    #[arg(long, conflicts_with = "follow")]
    limit: Option<usize>,
    #[command(flatten)]
    reader: ReaderOptions,
}

impl Command {
    pub fn run(self, session: &Session) -> Result<()> {
        let Self::Changes(Changes { cursor, follow, type_name, entity, limit, reader }) = self;
        let cursor = cursor.or_else(|| (!follow).then(|| Follower::BEGINNING.into()));
        let query = ChangeQuery { cursor, type_name, entity, limit };
        let (client, route) = (session.client()?, Route::new("/v1/changes").with(&session.who(&reader))?.with(&query)?);
        if follow {
            return stream(session, &client, &route);
        }
        session.print(&client.get(route)?, |page: &ChangePage| {
            let lines: String = page.events.iter().map(|change| line(&change.event) + "\n").collect();
            format!("{lines}For {}: --cursor {}", if page.more { "more" } else { "later changes" }, page.cursor)
        })
    }
}

/// Prints one line an event. The server sends each of an event's fields on one line, `data` last.
fn stream(session: &Session, client: &Client, route: &Route) -> Result<()> {
    ensure!(
        client.service().is_none(),
        "nothing else can write while this holds the store; start `stemma serve` first"
    );
    let (mut name, mut cursor) = (String::new(), String::new());
    for field in
        BufReader::new(client.send(Method::GET, route, &[("accept", "text/event-stream")], Vec::new())?).lines()
    {
        match field?.split_once(": ") {
            Some(("event", value)) => name = value.into(),
            Some(("id", value)) => cursor = value.into(),
            Some(("data", data)) => match std::mem::take(&mut name).as_str() {
                "problem" => return Err(serde_json::from_str::<Problem>(data)?.into()),
                "" if session.json => {
                    let change = ChangeEvent { event: serde_json::from_str(data)?, cursor: cursor.clone() };
                    writeln!(std::io::stdout().lock(), "{}", serde_json::to_string(&change)?)?;
                }
                "" => say(&line(&serde_json::from_str(data)?))?,
                _ => {}
            },
            _ => {}
        }
    }
    bail!("the server closed the feed; go on with --cursor {cursor}")
}

fn line(event: &FeedEvent) -> String {
    match event {
        FeedEvent::Value { entity, field, value, .. } if value.is_null() => format!("{entity}  {field} has no value"),
        FeedEvent::Value { entity, field, value, sources, .. } => {
            format!("{entity}  {field} = {}  ({})", plain(value), sources.first().map_or("", String::as_str))
        }
        FeedEvent::Merge { entity, into: Some(into) } => format!("{entity}  merged into {into}"),
        FeedEvent::Merge { entity, into: None } => format!("{entity}  stands alone again"),
        FeedEvent::Withdrawn { run, memories, .. } => {
            format!("run {run}  lost {} that it was given", count(memories.len(), "memory", "memories"))
        }
        FeedEvent::Reset => {
            "Earlier values were hidden or revealed since that cursor: read the entities afresh.".into()
        }
    }
}
