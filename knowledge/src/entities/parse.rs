//! From the JSON of a write to its operations and its entity's id.

use serde_json::Value as Json;
use smallvec::SmallVec;
use stemma_graph::fact::Operation;
use stemma_graph::source::MOST_ID_BYTES;
use stemma_graph::{EntityId, Error, Result, Value, View, check_id};

use crate::prelude::*;
use crate::{EntityType, EntityWrite, Field, FieldKind};

const MOST_VALUES_IN_A_LIST: usize = 10_000;

pub(crate) type Values = SmallVec<[Value; 1]>;

impl Field {
    /// Reads a whole value: null, one value, or for a many-valued field a list.
    pub(crate) fn parse_all(&self, json: &Json, view: &View<'_>) -> Result<Values> {
        let items = match json {
            Json::Null => &[],
            Json::Array(items) if self.many => &items[..],
            one => std::slice::from_ref(one),
        };
        Error::check_limit("the list", items.len(), MOST_VALUES_IN_A_LIST, "values")?;
        let parse = |item: &Json| match self.parse(item).map_err(Error::Invalid)? {
            Value::Text(name) if self.kind == FieldKind::Principal => {
                let directory = view.directory();
                Ok(Value::Text(directory.get(directory.resolve(&name)?).id.as_str().into()))
            }
            // Any text could be a key, but one that reads as another type's id is a mistake.
            Value::Link(target) => match item.as_str().and_then(|text| text.trim().split_once(':')) {
                Some((other, _)) if other != target.type_name() && view.entity_type(other).is_some() => {
                    Err(Error::Invalid(format!("expected {}, not {item}", self.expectation())))
                }
                _ => Ok(Value::Link(target)),
            },
            value => Ok(value),
        };
        let mut values = items.iter().map(parse).collect::<Result<Values>>()?;
        values.sort_unstable();
        values.dedup();
        Ok(values)
    }

    fn parse_operations(&self, json: &Json, view: &View<'_>) -> Result<Vec<(Operation, Values)>> {
        let Some(edits) = json.as_object().filter(|_| self.many) else {
            return Ok(vec![(Operation::Set, self.parse_all(json, view)?)]);
        };
        if let Some(unknown) = edits.keys().find(|name| !matches!(name.as_str(), "add" | "remove")) {
            return Err(Error::Invalid(format!("unknown member `{unknown}`, expected `add` or `remove`")));
        }
        let mut operations = Vec::new();
        for (name, operation) in [("remove", Operation::Remove), ("add", Operation::Add)] {
            let values = self.parse_all(edits.get(name).unwrap_or(&Json::Null), view)?;
            operations.extend((!values.is_empty()).then_some((operation, values)));
        }
        Ok(operations)
    }
}

impl EntityType {
    /// The id of the entity whose key fields have the values that `value` gives.
    pub(crate) fn id<'a>(&self, name: &str, value: impl Fn(&str) -> Option<&'a Value>) -> Result<EntityId> {
        let part = |field: &String| {
            value(field)
                .map(Value::key_part)
                .ok_or_else(|| Error::Invalid(format!("the key field `{field}` needs a value")))
        };
        let id = EntityId::new(name, &self.key.iter().map(part).collect::<Result<Vec<_>>>()?);
        check_id("the key", id.key(), MOST_ID_BYTES).map(|()| id)
    }
}

type FieldOperations<'a> = (&'a str, Vec<(Operation, Values)>);

pub(crate) fn operations<'a>(
    definition: &'a EntityType,
    write: &'a EntityWrite,
    view: &View<'_>,
    is_connector: bool,
) -> Result<Vec<FieldOperations<'a>>> {
    let parse = |(name, json): (&'a String, &Json)| {
        let field = definition.field(name).map_err(|cause| Error::Invalid(format!("fields: {cause}")))?;
        if field.mirror && !is_connector && !definition.is_key(name) {
            return Err(Error::Forbidden(format!(
                "fields.{name}: a mirror field needs the scope `ingest`; ask for a change with the run event FIELD_CHANGE_REQUESTED"
            )));
        }
        let operations = field.parse_operations(json, view).map_err(|error| error.at(format!("fields.{name}")))?;
        Ok((name.as_str(), operations))
    };
    write.fields.iter().map(parse).collect()
}
