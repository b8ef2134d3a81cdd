//! SCIM's filters and patches.

use serde_json::{Value, json};
use stemma_identity::scim::{Filter, Kind, apply_patch};

fn resources() -> [(Kind, Value); 2] {
    let emails = json!([{ "type": "work", "value": "ana@example.com" }]);
    [
        (Kind::User, json!({ "userName": "ana", "active": true, "name": { "givenName": "Ana" }, "emails": emails })),
        (Kind::Group, json!({ "displayName": "Buyers", "members": [{ "value": "user:ana" }] })),
    ]
}

pub fn filter(text: &str) {
    for (kind, resource) in resources() {
        Filter::parse(text, kind).map(|filter| filter.admits(&resource) && filter.equality().is_some()).ok();
    }
}

pub fn patch(text: &str) {
    let Ok(request) = serde_json::from_str(text) else { return };
    for (kind, mut resource) in resources() {
        if apply_patch(kind, &mut resource, &request).is_ok() {
            kind.admit(&resource).ok();
        }
    }
}
