//! Exports write an absent value as `null`, as `""` or not at all. These read all three alike.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};

use crate::listing::Entry;
use crate::{Fault, text};

pub(crate) fn read<T: DeserializeOwned>(entry: &Entry) -> Result<T, Fault> {
    Ok(serde_json::from_str(&text::decode(&entry.bytes()?)?)?)
}

pub(crate) fn nullable<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(from: D) -> Result<T, D::Error> {
    Ok(Option::deserialize(from)?.unwrap_or_default())
}

pub(crate) fn present(value: &Option<String>) -> Option<&str> {
    value.as_deref().filter(|value| !value.is_empty())
}

/// A field's text, unless it is absent.
pub(crate) fn string(value: &serde_json::Value) -> Option<&str> {
    value.as_str().filter(|value| !value.is_empty())
}

/// A field's items; none if it is no list.
pub(crate) fn list(value: &serde_json::Value) -> &[serde_json::Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
