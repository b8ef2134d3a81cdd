//! A typed field value.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use chrono::{DateTime, NaiveDate, SecondsFormat, Utc};
use rust_decimal::Decimal;

use crate::entity_id::{EntityId, natural_order};

/// The value of a field.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// Also an enum's value and a principal's id.
    Text(Arc<str>),
    /// Integers and decimals alike, so that a field can be widened from one to the other.
    Number(Decimal),
    Boolean(bool),
    Date(NaiveDate),
    Time(DateTime<Utc>),
    Link(EntityId),
}

impl Value {
    #[inline]
    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    #[inline]
    pub fn as_link(&self) -> Option<&EntityId> {
        if let Self::Link(target) = self { Some(target) } else { None }
    }

    /// How the value is spelled as a part of a business key: equal values give equal spellings.
    pub fn key_part(&self) -> String {
        match self {
            Self::Number(number) => number.normalize().to_string(),
            Self::Link(target) => target.key().to_owned(),
            other => other.to_string(),
        }
    }

    fn variant(&self) -> u8 {
        match self {
            Self::Text(_) => 0,
            Self::Number(_) => 1,
            Self::Boolean(_) => 2,
            Self::Date(_) => 3,
            Self::Time(_) => 4,
            Self::Link(_) => 5,
        }
    }
}

impl Ord for Value {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Text(a), Self::Text(b)) => natural_order(a, b),
            (Self::Number(a), Self::Number(b)) => a.cmp(b),
            (Self::Boolean(a), Self::Boolean(b)) => a.cmp(b),
            (Self::Date(a), Self::Date(b)) => a.cmp(b),
            (Self::Time(a), Self::Time(b)) => a.cmp(b),
            (Self::Link(a), Self::Link(b)) => a.cmp(b),
            _ => self.variant().cmp(&other.variant()),
        }
    }
}

impl PartialOrd for Value {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => text.fmt(f),
            Self::Number(number) => number.fmt(f),
            Self::Boolean(truth) => truth.fmt(f),
            Self::Date(date) => date.fmt(f),
            Self::Time(time) => time.to_rfc3339_opts(SecondsFormat::AutoSi, true).fmt(f),
            Self::Link(target) => target.fmt(f),
        }
    }
}
