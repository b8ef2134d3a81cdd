//! The attributes that are kept of users and groups, and how the service describes them.

use serde_json::{Map, Value, json};
use stemma_graph::{Error, Result};

pub(super) const MOST_RESULTS: i64 = 1_000;
const MOST_TEXT_BYTES: usize = 500;
const MOST_EMAILS: usize = 100;

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Deserialize)]
pub enum Kind {
    #[serde(rename = "Users")]
    User,
    #[serde(rename = "Groups")]
    Group,
}

#[derive(Clone, Copy)]
pub(super) enum Shape {
    Text,
    Flag,
    Object(&'static [Attribute]),
    List(&'static [Attribute]),
}

pub(super) type Attribute = (&'static str, Shape);

const NAME: &[Attribute] = &[("formatted", Shape::Text), ("givenName", Shape::Text), ("familyName", Shape::Text)];
const USER: &[Attribute] = &[
    ("userName", Shape::Text),
    ("externalId", Shape::Text),
    ("displayName", Shape::Text),
    ("name", Shape::Object(NAME)),
    ("emails", Shape::List(&[("value", Shape::Text), ("type", Shape::Text), ("primary", Shape::Flag)])),
    ("userType", Shape::Text),
    ("active", Shape::Flag),
];
const GROUP: &[Attribute] =
    &[("displayName", Shape::Text), ("externalId", Shape::Text), ("members", Shape::List(&[("value", Shape::Text)]))];

/// An object's member by its name in any letter case, as SCIM has it.
pub(super) fn member<'v>(object: &'v Value, name: &str) -> &'v Value {
    let found = object.as_object().and_then(|object| object.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)));
    found.map_or(&Value::Null, |(_, value)| value)
}

pub(super) fn attribute(among: &[Attribute], name: &str) -> Option<Attribute> {
    among.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).copied()
}

impl Shape {
    /// `value` with the names as the schema spells them, and without those that it lacks. Null if it is unassigned.
    pub(super) fn admit(self, value: &Value) -> Result<Value> {
        let expected = |what: &str| Err(Error::Invalid(format!("must be {what}")));
        match (self, value) {
            (_, Value::Null) => Ok(Value::Null),
            (Self::Text, Value::String(text)) if text.trim().is_empty() => Ok(Value::Null),
            (Self::Text, Value::String(text)) if text.len() <= MOST_TEXT_BYTES => Ok(value.clone()),
            (Self::Text, _) => expected(&format!("text of at most {MOST_TEXT_BYTES} bytes")),
            (Self::Flag, Value::Bool(_)) => Ok(value.clone()),
            // Entra ID deactivates with the string "False".
            (Self::Flag, Value::String(word)) if word.eq_ignore_ascii_case("false") => Ok(false.into()),
            (Self::Flag, Value::String(word)) if word.eq_ignore_ascii_case("true") => Ok(true.into()),
            (Self::Flag, _) => expected("true or false"),
            (Self::Object(attributes), Value::Object(_)) => {
                let mut kept = Map::new();
                for (name, shape) in attributes {
                    let value = shape.admit(member(value, name)).map_err(|error| error.at(name))?;
                    kept.extend((!value.is_null()).then(|| ((*name).to_owned(), value)));
                }
                Ok(if kept.is_empty() { Value::Null } else { kept.into() })
            }
            (Self::Object(_), _) => expected("an object"),
            (Self::List(attributes), _) => {
                let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
                let mut items =
                    items.iter().map(|it| Self::Object(attributes).admit(it)).collect::<Result<Vec<_>>>()?;
                items.retain(|item| !item.is_null());
                Ok(if items.is_empty() { Value::Null } else { items.into() })
            }
        }
    }

    fn describe(self, name: &str, is_key: bool) -> Value {
        let (kind, parts) = match self {
            Self::Text => ("string", None),
            Self::Flag => ("boolean", None),
            Self::Object(parts) | Self::List(parts) => ("complex", Some(parts)),
        };
        let mut description = json!({
            "name": name, "type": kind, "multiValued": matches!(self, Self::List(_)), "required": is_key,
            "caseExact": false, "mutability": "readWrite", "returned": "default",
            "uniqueness": if is_key && name == "userName" { "server" } else { "none" },
        });
        if let Some(parts) = parts {
            description["subAttributes"] = parts.iter().map(|(name, shape)| shape.describe(name, false)).collect();
        }
        description
    }
}

impl Kind {
    pub const ALL: [Self; 2] = [Self::User, Self::Group];

    pub(super) fn name(self) -> &'static str {
        ["User", "Group"][self as usize]
    }

    pub(super) fn urn(self) -> &'static str {
        ["urn:ietf:params:scim:schemas:core:2.0:User", "urn:ietf:params:scim:schemas:core:2.0:Group"][self as usize]
    }

    /// The attribute that every resource of this kind has.
    pub(super) fn key(self) -> &'static str {
        ["userName", "displayName"][self as usize]
    }

    pub(super) fn attributes(self) -> &'static [Attribute] {
        [USER, GROUP][self as usize]
    }

    /// A path without this kind's schema in front.
    pub(super) fn unqualified(self, path: &str) -> &str {
        match path.trim().split_at_checked(self.urn().len()) {
            Some((schema, rest)) if schema.eq_ignore_ascii_case(self.urn()) => rest.trim_start_matches(':'),
            _ => path.trim(),
        }
    }

    /// What is kept of a resource that a provider sent.
    pub fn admit(self, document: &Value) -> Result<Value> {
        let kept = Shape::Object(self.attributes()).admit(document)?;
        if kept[self.key()].is_null() {
            return Err(Error::Invalid(format!("{}: this is required", self.key())));
        }
        Error::check_limit("emails", kept["emails"].as_array().map_or(0, Vec::len), MOST_EMAILS, "entries")?;
        Ok(kept)
    }

    pub fn schema(self) -> Value {
        // `externalId` is common to all resources, and so in no schema.
        let own = self.attributes().iter().filter(|(name, _)| *name != "externalId");
        json!({
            "schemas": ["urn:ietf:params:scim:schemas:core:2.0:Schema"],
            "id": self.urn(),
            "name": self.name(),
            "attributes": own.map(|(name, shape)| shape.describe(name, *name == self.key())).collect::<Value>(),
            "meta": { "resourceType": "Schema" },
        })
    }

    pub fn resource_type(self) -> Value {
        json!({
            "schemas": ["urn:ietf:params:scim:schemas:core:2.0:ResourceType"],
            "id": self.name(),
            "name": self.name(),
            "endpoint": format!("/{}s", self.name()),
            "schema": self.urn(),
            "meta": { "resourceType": "ResourceType" },
        })
    }
}

pub fn service_provider_config() -> Value {
    json!({
        "schemas": ["urn:ietf:params:scim:schemas:core:2.0:ServiceProviderConfig"],
        "patch": { "supported": true },
        "filter": { "supported": true, "maxResults": MOST_RESULTS },
        "bulk": { "supported": false, "maxOperations": 0, "maxPayloadSize": 0 },
        "changePassword": { "supported": false },
        "sort": { "supported": false },
        "etag": { "supported": false },
        "authenticationSchemes": [
            { "type": "oauthbearertoken", "name": "API key", "description": "A key with the scope `admin`" },
        ],
        "meta": { "resourceType": "ServiceProviderConfig" },
    })
}
