//! OpenLineage, in and out.
//!
//! A job and a dataset are each a source. A job is tethered to what it reads, and a dataset to the jobs that write it,
//! so lineage and revocation follow them like any other input.

mod export;
mod import;

use chrono::{DateTime, NaiveDateTime};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use stemma_graph::{Error, Node, Result, Time, View};
use utoipa::ToSchema;

pub use self::export::{Ending, RunOutline};
pub use self::import::Mention;

/// Before a namespace, as the collection of its jobs and datasets.
const COLLECTIONS: &str = "openlineage:";

/// A run, job or dataset event. The standard lets producers add to it, so unknown fields are passed over.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = OpenLineageEvent)]
pub struct Event {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub event_type: Option<String>,
    /// In UTC if it has no offset.
    pub event_time: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub producer: Option<String>,
    #[serde(rename = "schemaURL", skip_serializing_if = "Option::is_none")]
    pub schema_url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub job: Option<Named>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dataset: Option<Named>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inputs: Option<Vec<Named>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outputs: Option<Vec<Named>>,
}

/// A job or a dataset.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[schema(as = OpenLineageName)]
pub struct Named {
    pub namespace: String,
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    pub facets: Option<Map<String, Value>>,
}

impl Event {
    fn time(&self) -> Result<Time> {
        let in_utc = || Some(self.event_time.parse::<NaiveDateTime>().ok()?.and_utc().fixed_offset());
        let time = DateTime::parse_from_rfc3339(&self.event_time).ok().or_else(in_utc);
        time.ok_or_else(|| Error::Invalid("eventTime: expected a time such as 2026-03-03T09:00:00Z".into()))
    }
}

impl Named {
    /// The job or dataset that a source stands for.
    fn of(node: Node<'_>) -> Option<Self> {
        let (namespace, name) = (node.collection()?.strip_prefix(COLLECTIONS)?, node.title()?);
        Some(Self { namespace: namespace.into(), name: name.into(), facets: None })
    }

    fn source_id(&self, prefix: &str) -> String {
        format!("{prefix}{}/{}", self.namespace, self.name)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = OpenLineageJob)]
pub struct Job {
    /// Its source id.
    pub id: String,
    /// The source ids of the datasets that it has read.
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
}

/// The jobs and datasets that a reader sees, by id.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[schema(as = OpenLineageCatalog)]
pub struct Catalog {
    pub jobs: Vec<Job>,
    pub datasets: Vec<String>,
}

impl Catalog {
    pub fn of(view: &View<'_>) -> Self {
        let datasets = |nodes: Vec<Node>| {
            let datasets = nodes.into_iter().filter(|node| node.kind_name() == "dataset");
            let mut ids: Vec<String> = datasets.map(|node| node.public_id()).collect();
            ids.sort_unstable();
            ids
        };
        let job = |job: Node| Job {
            id: job.public_id(),
            inputs: datasets(job.inputs().map(|(node, _)| node).collect()),
            outputs: datasets(job.dependents().map(|(node, _)| node).collect()),
        };
        let is_either = |node: &Node| matches!(node.kind_name(), "job" | "dataset");
        let all: Vec<Node> = view.sources().filter(is_either).collect();
        let mut jobs: Vec<Job> = all.iter().filter(|node| node.kind_name() == "job").map(|node| job(*node)).collect();
        jobs.sort_unstable_by(|a, b| a.id.cmp(&b.id));
        Self { jobs, datasets: datasets(all) }
    }
}
