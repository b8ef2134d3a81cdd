//! Tools' schemas, from the same types as the OpenAPI document's.

use std::collections::BTreeMap;

use rmcp::model::JsonObject;
use serde_json::{Value, json};
use utoipa::ToSchema;

/// Deeper than any of the API's types. A recursive one would end here, as "anything".
const MOST_REFERENCES: usize = 8;

/// Which of a type's fields a tool has.
#[derive(Clone, Copy)]
pub(super) enum Fields {
    All,
    Only(&'static [&'static str]),
}

impl Fields {
    pub fn has(self, name: &str) -> bool {
        match self {
            Self::All => true,
            Self::Only(names) => names.contains(&name),
        }
    }
}

/// The schema of `T` with nothing left to look up, since many clients follow no `$ref`.
pub(super) fn of<T: ToSchema>(fields: Fields) -> JsonObject {
    let mut named = Vec::new();
    T::schemas(&mut named);
    let named =
        named.into_iter().map(|(name, schema)| (format!("#/components/schemas/{name}"), json!(schema))).collect();
    let mut schema = json!(T::schema());
    inline(&mut schema, &named, MOST_REFERENCES);
    let Value::Object(mut schema) = schema else { return JsonObject::new() };
    // It speaks of the HTTP API, and the tool has a description of its own.
    schema.remove("description");
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        properties.retain(|name, _| fields.has(name));
    }
    if let Some(Value::Array(required)) = schema.get_mut("required") {
        required.retain(|name| name.as_str().is_some_and(|name| fields.has(name)));
    }
    schema
}

fn inline(schema: &mut Value, named: &BTreeMap<String, Value>, depth: usize) {
    match schema {
        Value::Array(items) => items.iter_mut().for_each(|item| inline(item, named, depth)),
        Value::Object(object) => {
            object.values_mut().for_each(|value| inline(value, named, depth));
            let target = object.remove("$ref").and_then(|target| named.get(target.as_str()?)).filter(|_| depth > 0);
            let mut target = target.cloned().unwrap_or_default();
            inline(&mut target, named, depth.saturating_sub(1));
            for (keyword, value) in target.as_object_mut().into_iter().flatten() {
                object.entry(keyword).or_insert(value.take());
            }
        }
        _ => {}
    }
}
