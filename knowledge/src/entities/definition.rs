//! What a type declares: its business key, its fields and who may write them.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use stemma_graph::Result;
use stemma_graph::ledger::{convert, stored};
use utoipa::ToSchema;

/// Wider than a spreadsheet that anyone keeps by hand, and than the widest common ERP tables.
pub const MAX_FIELDS: usize = 1_000;
/// Names appear in ids, URLs and column headers.
pub const MAX_NAME_CHARS: usize = 64;

/// A kind of thing that the organization keeps records of, such as a supplier.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct EntityType {
    /// What the type stands for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The fields that together identify one entity.
    pub key: Vec<String>,
    /// Every field by name, the key's included.
    pub fields: BTreeMap<String, Field>,
    /// The users, agents and groups that may write and merge. If omitted, anyone with the scope `write`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub writers: Option<Vec<String>>,
}

/// One field of a type.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Field {
    /// What kind of value it holds.
    #[serde(rename = "type")]
    pub kind: FieldKind,
    /// For a link: the type that it points to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub to: Option<String>,
    /// For an enum: the values that it allows.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<String>,
    /// Holds a set of values in place of one.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub many: bool,
    /// Its values are names by which talk refers to the entity.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub naming: bool,
    /// Belongs to an upstream system: only a key with the scope `ingest` writes it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub mirror: bool,
    /// Taken from a table's header, which may be as secret as the table. A reader knows of such a field only while
    /// it sees a source of one of its values, and of a type only while it knows of one of its fields.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub inferred: bool,
    /// Other words for the field, as people say it in chat or head a column.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
    /// What the field means.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
}

/// The kinds of value that a field can hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum FieldKind {
    #[default]
    Text,
    Integer,
    /// Exact, and written in JSON as a string.
    Decimal,
    Boolean,
    /// A calendar day, `2026-03-02`.
    Date,
    /// An instant, in RFC 3339.
    Time,
    /// One of the field's `values`.
    Enum,
    /// Another entity, which need not exist yet.
    Link,
    /// A user or agent of the directory.
    Principal,
}

impl Field {
    /// A single-valued field with nothing else declared.
    pub fn of(kind: FieldKind) -> Self {
        Self { kind, ..Self::default() }
    }

    fn check(&self) -> Result<(), String> {
        let (is_link, is_enum) = (self.kind == FieldKind::Link, self.kind == FieldKind::Enum);
        match &self.to {
            Some(target) if is_link => check_name(target)?,
            Some(_) => return Err("only a link has `to`".into()),
            None if is_link => return Err("a link needs `to`, the type that it points to".into()),
            None => {}
        }
        if is_enum == self.values.is_empty() {
            return Err(if is_enum { "an enum needs `values`" } else { "only an enum has `values`" }.into());
        }
        let mut seen = BTreeSet::new();
        let is_unusable = |value: &&String| value.is_empty() || value.trim() != *value;
        if let Some(value) = self.values.iter().find(|value| is_unusable(value) || !seen.insert(value.to_lowercase())) {
            return Err(format!("the enum value {value:?} is empty, repeated or has spaces around it"));
        }
        if self.naming && self.kind != FieldKind::Text {
            return Err("only a text field can be `naming`".into());
        }
        Ok(())
    }
}

impl EntityType {
    /// Says why the definition cannot be used under `name`.
    pub fn check(&self, name: &str) -> Result<(), String> {
        check_name(name)?;
        if self.fields.len() > MAX_FIELDS {
            return Err(format!("fields: a type has at most {MAX_FIELDS} fields"));
        }
        for (name, field) in &self.fields {
            check_name(name).and_then(|()| field.check()).map_err(|cause| format!("fields.{name}: {cause}"))?;
        }
        if self.key.is_empty() {
            return Err("key: name at least one field".into());
        }
        let mut seen = BTreeSet::new();
        for part in &self.key {
            match self.fields.get(part) {
                None => return Err(format!("key: `{part}` is not among the fields")),
                Some(field) if field.many => return Err(format!("key: `{part}` is many-valued")),
                Some(_) if !seen.insert(part) => return Err(format!("key: `{part}` is named twice")),
                Some(_) => {}
            }
        }
        Ok(())
    }

    pub fn is_key(&self, field: &str) -> bool {
        self.key.iter().any(|part| part == field)
    }

    /// The field of that name, or a message that lists those there are.
    pub fn field(&self, name: &str) -> Result<&Field, String> {
        self.fields.get(name).ok_or_else(|| {
            let known: Vec<&str> = self.fields.keys().map(String::as_str).collect();
            format!("the type has no field `{name}`; it has {}", known.join(", "))
        })
    }

    /// The naming fields, with `name` first and lists of aliases last.
    pub fn naming_fields(&self) -> Vec<(&str, &Field)> {
        let mut fields: Vec<_> = self.fields.iter().filter(|(_, f)| f.naming).map(|(name, f)| (&name[..], f)).collect();
        fields.sort_by_key(|(name, field)| (field.many, *name != "name"));
        fields
    }

    /// Field names in reading order: the key, then the names, then the rest.
    pub fn columns(&self) -> Vec<&str> {
        let names = self.naming_fields().into_iter().map(|(name, _)| name);
        let others = self.fields.iter().filter(|(_, field)| !field.naming).map(|(name, _)| name.as_str());
        self.key.iter().map(String::as_str).chain(names.chain(others).filter(|name| !self.is_key(name))).collect()
    }
}

/// The types that every store starts with.
pub fn built_in_types() -> BTreeMap<String, EntityType> {
    // The file is part of the build, and a test parses it.
    serde_json::from_str(include_str!("built_in_types.json")).unwrap_or_default()
}

fn check_name(name: &str) -> Result<(), String> {
    let is_word = name.starts_with(char::is_alphanumeric)
        && name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-')
        && name.chars().count() <= MAX_NAME_CHARS;
    if is_word {
        return Ok(());
    }
    Err(format!("{name:?} is not a name: use up to {MAX_NAME_CHARS} letters, digits, `_` and `-`"))
}

convert! {
    struct EntityType <=> stored::EntityType { description, key, fields, writers }
    struct Field <=> stored::Field { kind, to, values, many, naming, mirror, inferred, aliases, description }
    enum FieldKind <=> stored::FieldKind { Text, Integer, Decimal, Boolean, Date, Time, Enum, Link, Principal }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn built_in_types_are_valid_and_link_to_each_other() {
        let types = built_in_types();
        assert_eq!(types.len(), 8);
        for (name, definition) in &types {
            definition.check(name).unwrap();
            assert!(definition.fields.values().filter_map(|field| field.to.as_ref()).all(|to| types.contains_key(to)));
        }
    }

    #[test]
    fn a_bad_definition_is_refused_with_its_cause() {
        for (key, field, cause) in [
            (json!([]), json!({"type": "text"}), "at least one"),
            (json!(["b"]), json!({"type": "text"}), "not among"),
            (json!(["a", "a"]), json!({"type": "text"}), "twice"),
            (json!(["a"]), json!({"type": "text", "many": true}), "many-valued"),
            (json!(["a"]), json!({"type": "link"}), "needs `to`"),
            (json!(["a"]), json!({"type": "enum"}), "needs `values`"),
            (json!(["a"]), json!({"type": "enum", "values": ["x", "X"]}), "repeated"),
            (json!(["a"]), json!({"type": "date", "naming": true}), "only a text"),
        ] {
            let definition: EntityType = serde_json::from_value(json!({"key": key, "fields": {"a": field}})).unwrap();
            assert!(definition.check("thing").unwrap_err().contains(cause), "{cause}");
        }
    }
}
