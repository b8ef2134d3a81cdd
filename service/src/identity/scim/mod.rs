//! SCIM 2.0 (RFC 7643 and 7644): an identity provider keeps users and groups in step with the directory.

mod filter;
mod patch;
mod refusal;
mod resource;
mod schema;

use serde::Deserialize;
use serde_json::{Value, json};
use stemma_graph::{Draft, Error, Scope, Snapshot};

use self::filter::Filter;
pub use self::refusal::Refusal;
use self::refusal::Result;
use self::resource::Resource;
use self::schema::MOST_RESULTS;
pub use self::schema::{Kind, service_provider_config};
use crate::{Caller, Service};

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

/// The users or the groups, for a caller who may provision them.
pub struct Provisioning<'a> {
    service: &'a Service,
    kind: Kind,
    query: Query,
}

impl Service {
    pub fn provisioning(&self, caller: &Caller, kind: Kind, query: Query) -> Result<Provisioning<'_>> {
        caller.require(Scope::Admin)?;
        Ok(Provisioning { service: self, kind, query })
    }
}

impl Provisioning<'_> {
    pub fn list(&self) -> Result<Value> {
        let (snapshot, kind) = (self.service.store.snapshot()?, self.kind);
        let start = self.query.start_index.unwrap_or(1).max(1) as usize;
        let count = self.query.count.unwrap_or(USUAL_RESULTS).clamp(0, MOST_RESULTS) as usize;
        let ids = match &self.query.filter {
            None => Resource::ids(&snapshot, kind).collect(),
            Some(text) => self.matching(&snapshot, &Filter::parse(text, kind)?)?,
        };
        let page = ids.iter().skip(start - 1).take(count);
        let page = page.map(|id| Ok(self.show(&snapshot, &Resource::load(&snapshot, kind, id)?)));
        Ok(listing(page.collect::<Result<_>>()?, ids.len(), start))
    }

    /// As [`Self::list`], with the query in a body that is posted to `.search`.
    pub fn search(self, target: &str, mut body: Value) -> Result<Value> {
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
        Self { query, ..self }.list()
    }

    pub fn get(&self, id: &str) -> Result<Value> {
        let snapshot = self.service.store.snapshot()?;
        Ok(self.show(&snapshot, &Resource::load(&snapshot, self.kind, id)?))
    }

    pub fn create(&self, body: &Value) -> Result<Value> {
        self.service.store.write(|draft| self.save(draft, None, body))
    }

    pub fn replace(&self, id: &str, body: &Value) -> Result<Value> {
        self.service.store.write(|draft| {
            let before = Resource::load(draft, self.kind, id)?;
            self.save(draft, Some(before), body)
        })
    }

    pub fn patch(&self, id: &str, body: &Value) -> Result<Value> {
        self.service.store.write(|draft| {
            let before = Resource::load(draft, self.kind, id)?;
            let mut document = before.document(draft, "", |_| true);
            patch::apply(self.kind, &mut document, body)?;
            self.save(draft, Some(before), &document)
        })
    }

    pub fn delete(&self, id: &str) -> Result<()> {
        Ok(self.service.store.write(|draft| Resource::load(draft, self.kind, id)?.delete(draft))?)
    }

    fn save(&self, draft: &mut Draft, before: Option<Resource>, document: &Value) -> Result<Value> {
        let saved = Resource::save(draft, self.kind, before, self.kind.admit(document)?)?;
        Ok(self.show(draft, &saved))
    }

    fn matching(&self, snapshot: &Snapshot, filter: &Filter) -> Result<Vec<String>> {
        // A provider looks each person up before it writes them, so a scan here would make a first sync quadratic.
        let indexed = filter.equality().and_then(|(name, value)| Resource::indexed(snapshot, self.kind, name, value));
        let mut ids = Vec::new();
        for id in indexed.unwrap_or_else(|| Resource::ids(snapshot, self.kind).collect()) {
            if filter.admits(&Resource::load(snapshot, self.kind, &id)?.document(snapshot, "", |_| true)) {
                ids.push(id);
            }
        }
        Ok(ids)
    }

    fn show(&self, snapshot: &Snapshot, resource: &Resource) -> Value {
        let origin = self.service.public_url().unwrap_or_default();
        resource.document(snapshot, origin, |attribute| self.query.wants(self.kind, attribute))
    }
}
