//! The times that callers report.

use chrono::Datelike;

use crate::{Error, Result};

/// A moment, with the offset from UTC at which it was reported.
pub type Time = chrono::DateTime<chrono::FixedOffset>;

/// How far ahead of ours a writer's clock may be.
pub const CLOCK_SKEW: chrono::TimeDelta = chrono::TimeDelta::minutes(1);

/// RFC 3339 has four digits of year, and a time may be shown at its own offset or in UTC.
pub fn check_time(field: &str, time: Option<Time>) -> Result<()> {
    match time {
        Some(time) if !(1..=9999).contains(&time.year()) || time.to_utc().year() > 9999 => {
            Err(Error::Invalid(format!("{field}: the year must be between 1 and 9999")))
        }
        _ => Ok(()),
    }
}
