//! What a run may spend, and what it has spent.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize, Serializer};
use stemma_graph::{Error, Result};
use utoipa::ToSchema;

/// Amounts are whole millionths, so that ten reports of 0.1 credits make exactly one credit.
const PARTS: u64 = 1_000_000;
/// The largest power of ten whose millionths a JSON number holds exactly.
const MAX_AMOUNT: f64 = 1e9;

/// Something that a budget limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case", try_from = "String")]
pub enum Meter {
    Credits,
    ModelCalls,
    SandboxMinutes,
    SteeringTurns,
    ContextAdditions,
    Replans,
}

impl Meter {
    pub const ALL: [Self; 6] = [
        Self::Credits,
        Self::ModelCalls,
        Self::SandboxMinutes,
        Self::SteeringTurns,
        Self::ContextAdditions,
        Self::Replans,
    ];
    /// What the engine reports after the fact. The store counts the others itself.
    pub const REPORTED: [Self; 3] = [Self::Credits, Self::ModelCalls, Self::SandboxMinutes];

    pub fn label(self) -> &'static str {
        match self {
            Self::Credits => "credits",
            Self::ModelCalls => "model calls",
            Self::SandboxMinutes => "sandbox minutes",
            Self::SteeringTurns => "steering turns",
            Self::ContextAdditions => "context additions",
            Self::Replans => "replans",
        }
    }
}

/// Read as text, so that an error in a map of meters can name its key.
impl TryFrom<String> for Meter {
    type Error = Error;

    fn try_from(name: String) -> Result<Self> {
        let names = Self::ALL.map(|meter| meter.label().replace(' ', "_"));
        let found = Self::ALL.into_iter().zip(&names).find(|(_, known)| **known == name);
        found.map(|(meter, _)| meter).ok_or_else(|| Error::Invalid(format!("a meter is one of {}", names.join(", "))))
    }
}

/// A number from 0 to a billion, to six decimal places.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, ToSchema)]
#[serde(try_from = "f64")]
#[schema(value_type = f64)]
pub struct Amount(u64);

impl Amount {
    pub const ONE: Self = Self(PARTS);
    const MAX: Self = Self(MAX_AMOUNT as u64 * PARTS);

    pub fn plus(self, other: Self) -> Self {
        Self(self.0 + other.0).min(Self::MAX)
    }

    /// The limit that an owner is asked for when `needed` passes this one: half as much again, so that one approval
    /// buys some real work and a runaway still has to come back.
    pub(crate) fn extended_past(self, needed: Self) -> Self {
        needed.plus(Self((self.0 / 2).div_ceil(PARTS) * PARTS).max(Self::ONE))
    }
}

impl TryFrom<f64> for Amount {
    type Error = Error;

    fn try_from(amount: f64) -> Result<Self> {
        if !(0.0..=MAX_AMOUNT).contains(&amount) {
            return Err(Error::Invalid(format!("an amount lies between 0 and {MAX_AMOUNT}")));
        }
        Ok(Self((amount * PARTS as f64).round() as u64))
    }
}

impl Serialize for Amount {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 % PARTS {
            0 => serializer.serialize_u64(self.0 / PARTS),
            _ => serializer.serialize_f64(self.0 as f64 / PARTS as f64),
        }
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0 as f64 / PARTS as f64)
    }
}

/// An amount for each of some meters: limits, usage, or the cost of one event.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Amounts(pub BTreeMap<Meter, Amount>);

impl Amounts {
    pub(crate) fn one(meter: Meter) -> Self {
        Self(BTreeMap::from([(meter, Amount::ONE)]))
    }

    pub fn get(&self, meter: Meter) -> Option<Amount> {
        self.0.get(&meter).copied()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (Meter, Amount)> + '_ {
        self.0.iter().map(|(meter, amount)| (*meter, *amount))
    }

    pub(crate) fn add(&mut self, cost: &Self) {
        for (meter, amount) in cost.iter() {
            let used = self.0.entry(meter).or_default();
            *used = used.plus(amount);
        }
    }

    /// These limits, held under `ceilings`.
    pub(crate) fn under(&self, ceilings: &Self) -> Self {
        let mut limits = ceilings.clone();
        for (meter, limit) in self.iter() {
            limits.0.insert(meter, ceilings.get(meter).map_or(limit, |ceiling| ceiling.min(limit)));
        }
        limits
    }
}
