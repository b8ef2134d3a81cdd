//! Types and entities.

mod definitions;
mod read;
mod write;

use anyhow::Result;
use chrono::{DateTime, NaiveDate, NaiveTime, TimeDelta, Utc};
use clap::Subcommand;
pub use definitions::{describe_type, read_json};
pub use read::{Choice, plain};
use stemma_graph::Time;

use crate::session::Session;

#[derive(Subcommand)]
pub enum Command {
    /// Read, list, write and merge entities
    #[command(subcommand)]
    Entities(Box<Entities>),
    /// List, declare and remove the types of entities
    #[command(subcommand)]
    Types(definitions::Command),
}

#[derive(Subcommand)]
pub enum Entities {
    #[command(flatten)]
    Read(read::Command),
    #[command(flatten)]
    Write(write::Command),
}

impl Command {
    pub fn run(self, session: &Session) -> Result<()> {
        match self {
            Self::Entities(entities) => match *entities {
                Entities::Read(command) => command.run(session),
                Entities::Write(command) => command.run(session),
            },
            Self::Types(command) => command.run(session),
        }
    }
}

/// A time in RFC 3339, or the start of a day in UTC.
pub fn from_day_start(text: &str) -> Result<Time, String> {
    let day = || Some(text.parse::<NaiveDate>().ok()?.and_time(NaiveTime::MIN).and_utc().fixed_offset());
    let time = DateTime::parse_from_rfc3339(text).ok().or_else(day);
    time.ok_or_else(|| "expected a date such as 2026-03-03, or a time such as 2026-03-03T09:00:00Z".into())
}

/// A time in RFC 3339, or the end of a day in UTC: "on 3 March" includes what happened that day.
pub fn to_day_end(text: &str) -> Result<DateTime<Utc>, String> {
    let rest_of_day =
        if text.contains(':') { TimeDelta::zero() } else { TimeDelta::days(1) - TimeDelta::nanoseconds(1) };
    Ok(from_day_start(text)?.to_utc() + rest_of_day)
}
