//! A small fictional organization, as the API calls that load it.

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Map, Value};

/// A question to which the head of purchasing, a buyer and a room with a guest in it each get another answer.
pub const QUESTION: &str = "Why is Tidewell late?";
/// May read [`REPORT`].
pub const INSIDER: &str = "user:ines";
pub const COLLEAGUE: &str = "user:tomas";
/// Has a guest from the supplier in it.
pub const SHARED_ROOM: &str = "group:tidewell-shared";
/// The restricted source that holds the true answer.
pub const REPORT: &str = "drive:finance/credit-review";

/// One POST.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    /// With its query string.
    pub route: String,
    pub body: Value,
    #[serde(default)]
    each: Map<String, Value>,
}

pub fn steps() -> Result<Vec<Step>> {
    #[derive(Deserialize)]
    struct Script {
        steps: Vec<Step>,
    }
    let Script { mut steps } = toml::from_str(include_str!("../demo/organization.toml"))?;
    for Step { body, each, .. } in &mut steps {
        let sources = body.get_mut("sources").and_then(Value::as_array_mut).into_iter().flatten();
        sources.filter_map(Value::as_object_mut).for_each(|source| source.extend(each.clone()));
    }
    Ok(steps)
}
