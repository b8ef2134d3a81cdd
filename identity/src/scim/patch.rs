//! The PATCH operations of RFC 7644, section 3.5.2, applied to a resource as JSON.

use serde_json::{Value, json};

use super::filter::Filter;
use super::schema::{Attribute, Shape, attribute, member};
use super::{Kind, Refusal, Result};

const MOST_OPERATIONS: usize = 10_000;

#[derive(Clone, Copy, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
enum Verb {
    Add,
    Replace,
    Remove,
}

/// Changes `document` as the body of a PATCH `request` says. The outcome has yet to pass [`Kind::admit`].
pub fn apply_patch(kind: Kind, document: &mut Value, request: &Value) -> Result<()> {
    let syntax = |detail: &str| Refusal::invalid("invalidSyntax", detail);
    let operations = member(request, "Operations").as_array().ok_or_else(|| syntax("Operations: must be a list"))?;
    stemma_graph::Error::check_limit("Operations", operations.len(), MOST_OPERATIONS, "entries")?;
    for operation in operations {
        let verb = member(operation, "op").as_str().unwrap_or_default().to_lowercase();
        let verb = serde_json::from_value(verb.into()).map_err(|_| syntax("op: must be add, replace or remove"))?;
        match (member(operation, "path").as_str(), member(operation, "value")) {
            (Some(path), value) => change(kind, document, verb, path, value)?,
            (None, _) if verb == Verb::Remove => return Err(Refusal::invalid("noTarget", "path: say what to remove")),
            (None, Value::Object(values)) => {
                values.iter().try_for_each(|(path, value)| change(kind, document, verb, path, value))?;
            }
            (None, _) => return Err(syntax("value: must be an object when there is no path")),
        }
    }
    Ok(())
}

/// An attribute that is not kept is passed over: refusing it would refuse the deactivation beside it too.
fn change(kind: Kind, document: &mut Value, verb: Verb, path: &str, value: &Value) -> Result<()> {
    let path = kind.unqualified(path);
    let (name, filter, part) = match path.split_once('[') {
        None => path.split_once('.').map_or((path, None, ""), |(name, part)| (name, None, part)),
        Some((name, rest)) => {
            let unclosed = || Refusal::invalid("invalidPath", "path: a `]` is missing");
            let (filter, part) = rest.rsplit_once(']').ok_or_else(unclosed)?;
            (name, Some(Filter::parse(filter, kind)?), part.trim_start_matches('.'))
        }
    };
    let Some((name, shape)) = attribute(kind.attributes(), name) else { return Ok(()) };
    let target = &mut document[name];
    let changed = match (shape, filter) {
        (Shape::List(_), None) if part.is_empty() => change_list(target, shape, verb, value),
        (Shape::List(parts), filter) => change_items(target, parts, verb, filter, part, value),
        (Shape::Object(parts), _) => change_object(target, parts, verb, part, value),
        _ => set(target, shape, verb, value),
    };
    Ok(changed.map_err(|error| error.at(name))?)
}

type Changed = stemma_graph::Result<()>;

fn set(target: &mut Value, shape: Shape, verb: Verb, value: &Value) -> Changed {
    *target = if verb == Verb::Remove { Value::Null } else { shape.admit(value)? };
    Ok(())
}

fn change_object(target: &mut Value, parts: &'static [Attribute], verb: Verb, part: &str, value: &Value) -> Changed {
    if !part.is_empty() {
        return attribute(parts, part).map_or(Ok(()), |(part, shape)| set(&mut target[part], shape, verb, value));
    }
    match Shape::Object(parts).admit(value)? {
        _ if verb == Verb::Remove => *target = Value::Null,
        Value::Object(given) => given.into_iter().for_each(|(part, value)| target[part] = value),
        _ => {}
    }
    Ok(())
}

fn items(list: &mut Value) -> Vec<Value> {
    if let Value::Array(items) = list.take() { items } else { Vec::new() }
}

/// Items are told apart by their `value`. Entra ID removes members by listing them, where the RFC has a filter.
fn change_list(target: &mut Value, shape: Shape, verb: Verb, value: &Value) -> Changed {
    let (mut kept, given) = (items(target), items(&mut shape.admit(value)?));
    let named: foldhash::HashSet<_> = given.iter().map(|item| item["value"].as_str()).collect();
    let is_cleared = verb == Verb::Replace || verb == Verb::Remove && value.is_null();
    kept.retain(|item| !is_cleared && !named.contains(&item["value"].as_str()));
    kept.extend(given.into_iter().filter(|_| verb != Verb::Remove));
    *target = kept.into();
    Ok(())
}

fn change_items(
    target: &mut Value,
    parts: &'static [Attribute],
    verb: Verb,
    filter: Option<Filter>,
    part: &str,
    value: &Value,
) -> Changed {
    let (mut list, is_chosen) = (items(target), |item: &Value| filter.as_ref().is_none_or(|it| it.admits(item)));
    // Entra ID sets a first work address with `emails[type eq "work"].value`.
    if verb != Verb::Remove && !list.iter().any(is_chosen) {
        list.push(filter.as_ref().and_then(Filter::equality).map_or(json!({}), |(name, text)| json!({ name: text })));
    }
    list.iter_mut().filter(|item| is_chosen(item)).try_for_each(|it| change_object(it, parts, verb, part, value))?;
    list.retain(|item| !item.is_null());
    *target = list.into();
    Ok(())
}
