//! SCIM 2.0 (RFC 7643 and 7644): an identity provider keeps users and groups in step with the directory.

mod filter;
mod patch;
mod refusal;
mod resource;
mod schema;

use serde::Deserialize;
use serde_json::{Value, json};
use stemma_graph::{Directory, Draft, Error, Records};

pub use self::filter::Filter;
pub use self::patch::apply_patch;
pub use self::refusal::{Refusal, Result};
use self::resource::Resource;
pub use self::resource::records_of;
use self::schema::MOST_RESULTS;
pub use self::schema::{Kind, service_provider_config};

const USUAL_RESULTS: i64 = 100;

/// Unknown parameters are ignored, as RFC 7644 asks: some providers add flags of their own.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Query {
    filter: Option<String>,
    start_index: Option<i64>,
    count: Option<i64>,
    attributes: Option<String>,
    excluded_attributes: Option<String>,
}

impl Query {
    fn wants(&self, kind: Kind, attribute: &str) -> bool {
        let is_it = |path: &str| kind.unqualified(path).eq_ignore_ascii_case(attribute);
        let is_within = |path: &str| kind.unqualified(path).split('.').next().is_some_and(is_it);
        ["id", "schemas"].contains(&attribute)
            || self.attributes.as_ref().is_none_or(|list| list.split(',').any(is_within))
                && self.excluded_attributes.as_ref().is_none_or(|list| !list.split(',').any(is_it))
    }
}

/// A list response that holds one page of `total` resources.
pub fn listing(resources: Vec<Value>, total: usize, start_index: usize) -> Value {
    json!({
        "schemas": ["urn:ietf:params:scim:api:messages:2.0:ListResponse"],
        "totalResults": total,
        "startIndex": start_index,
        "itemsPerPage": resources.len(),
        "Resources": resources,
    })
}

/// `/Users` or `/Groups`, as one request addresses it.
pub struct Endpoint<'a> {
    pub kind: Kind,
    pub query: Query,
    /// The server's public address, with which each `meta.location` starts.
    pub origin: &'a str,
}

impl Endpoint<'_> {
    pub fn list(&self, directory: &Directory, records: &Records) -> Result<Value> {
        let start = self.query.start_index.unwrap_or(1).max(1) as usize;
        let count = self.query.count.unwrap_or(USUAL_RESULTS).clamp(0, MOST_RESULTS) as usize;
        let ids = match &self.query.filter {
            None => Resource::ids(records, self.kind).collect(),
            Some(text) => self.matching(directory, records, &Filter::parse(text, self.kind)?)?,
        };
        let page = ids.iter().skip(start - 1).take(count).map(|id| self.get(directory, records, id));
        Ok(listing(page.collect::<Result<_>>()?, ids.len(), start))
    }

    /// As [`Self::list`], with the query in a body that is posted to `.search`.
    pub fn search(&self, directory: &Directory, records: &Records, target: &str, mut body: Value) -> Result<Value> {
        if target != ".search" {
            return Err(Error::not_found("SCIM operation", target).into());
        }
        for field in body.as_object_mut().into_iter().flat_map(|fields| fields.values_mut()) {
            if let Some(names) = field.as_array() {
                *field = names.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(",").into();
            }
        }
        let query =
            serde_json::from_value(body).map_err(|error| Refusal::invalid("invalidSyntax", error.to_string()))?;
        Self { query, ..*self }.list(directory, records)
    }

    pub fn get(&self, directory: &Directory, records: &Records, id: &str) -> Result<Value> {
        Ok(self.show(directory, records, &Resource::load(records, self.kind, id)?))
    }

    pub fn create(&self, draft: &mut Draft, body: &Value) -> Result<Value> {
        self.save(draft, None, body)
    }

    pub fn replace(&self, draft: &mut Draft, id: &str, body: &Value) -> Result<Value> {
        let before = Resource::load(draft.records(), self.kind, id)?;
        self.save(draft, Some(before), body)
    }

    pub fn patch(&self, draft: &mut Draft, id: &str, body: &Value) -> Result<Value> {
        let before = Resource::load(draft.records(), self.kind, id)?;
        let mut document = before.document(draft.directory(), draft.records(), "", |_| true);
        apply_patch(self.kind, &mut document, body)?;
        self.save(draft, Some(before), &document)
    }

    pub fn delete(&self, draft: &mut Draft, id: &str) -> Result<()> {
        Ok(Resource::load(draft.records(), self.kind, id)?.delete(draft)?)
    }

    fn save(&self, draft: &mut Draft, before: Option<Resource>, document: &Value) -> Result<Value> {
        let saved = Resource::save(draft, self.kind, before, self.kind.admit(document)?)?;
        Ok(self.show(draft.directory(), draft.records(), &saved))
    }

    fn matching(&self, directory: &Directory, records: &Records, filter: &Filter) -> Result<Vec<String>> {
        // A provider looks each person up before it writes them, so a scan here would make a first sync quadratic.
        let indexed = filter.equality().and_then(|(name, value)| Resource::indexed(records, self.kind, name, value));
        let mut ids = Vec::new();
        for id in indexed.unwrap_or_else(|| Resource::ids(records, self.kind).collect()) {
            if filter.admits(&Resource::load(records, self.kind, &id)?.document(directory, records, "", |_| true)) {
                ids.push(id);
            }
        }
        Ok(ids)
    }

    fn show(&self, directory: &Directory, records: &Records, resource: &Resource) -> Value {
        resource.document(directory, records, self.origin, |attribute| self.query.wants(self.kind, attribute))
    }
}
