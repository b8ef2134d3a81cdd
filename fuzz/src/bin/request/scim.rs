//! SCIM's filters and patches.

#![allow(dead_code)]

#[path = "../../../../service/src/identity/scim/filter.rs"]
mod filter;
#[path = "../../../../service/src/identity/scim/patch.rs"]
mod patch;
#[path = "../../../../service/src/identity/scim/refusal.rs"]
mod refusal;
#[path = "../../../../service/src/identity/scim/schema.rs"]
mod schema;

use refusal::{Refusal, Result};
use schema::Kind;
use serde_json::{Value, json};

fn resources() -> [(Kind, Value); 2] {
    let emails = json!([{ "type": "work", "value": "ana@example.com" }]);
    [
        (Kind::User, json!({ "userName": "ana", "active": true, "name": { "givenName": "Ana" }, "emails": emails })),
        (Kind::Group, json!({ "displayName": "Buyers", "members": [{ "value": "user:ana" }] })),
    ]
}

pub fn filter(text: &str) {
    for (kind, resource) in resources() {
        filter::Filter::parse(text, kind).map(|filter| filter.admits(&resource) && filter.equality().is_some()).ok();
    }
}

pub fn patch(text: &str) {
    let Ok(request) = serde_json::from_str(text) else { return };
    for (kind, mut resource) in resources() {
        if patch::apply(kind, &mut resource, &request).is_ok() {
            kind.admit(&resource).ok();
        }
    }
}
