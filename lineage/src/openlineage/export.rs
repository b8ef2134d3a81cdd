//! A run as OpenLineage events.

use std::collections::BTreeSet;

use chrono::{DateTime, SecondsFormat, Utc};
use serde_json::json;
use stemma_graph::{Node, NodeId, View};

use super::{Event, Named};

const NAMESPACE: &str = "stemma";
const PRODUCER: &str = concat!("urn:stemma:version:", env!("CARGO_PKG_VERSION"));
const RUN_EVENT: &str = "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/RunEvent";
const DOCUMENTATION: &str = "https://openlineage.io/spec/facets/1-0-0/DocumentationJobFacet.json";

#[derive(Debug, Clone, Copy)]
pub enum Ending {
    Completed(DateTime<Utc>),
    Cancelled(DateTime<Utc>),
}

/// What a reader knows of a run.
#[derive(Debug, Clone)]
pub struct RunOutline {
    pub id: String,
    pub goal: String,
    pub created_at: DateTime<Utc>,
    pub ending: Option<Ending>,
    /// The nodes that it was given.
    pub given: Vec<NodeId>,
    /// The names of its artifacts.
    pub artifacts: Vec<String>,
}

impl RunOutline {
    /// `START`, and then `COMPLETE`, `ABORT` or, as of `now`, `RUNNING`, with its inputs and outputs.
    pub fn events(&self, view: &View<'_>, now: DateTime<Utc>) -> Vec<Event> {
        let goal = json!({ "_producer": PRODUCER, "_schemaURL": DOCUMENTATION, "description": self.goal });
        let job = Named { facets: Some([("documentation".into(), goal)].into_iter().collect()), ..ours(&self.id) };
        let event = |kind: &str, at: DateTime<Utc>| Event {
            event_type: Some(kind.into()),
            event_time: at.to_rfc3339_opts(SecondsFormat::Micros, true),
            producer: Some(PRODUCER.into()),
            schema_url: Some(RUN_EVENT.into()),
            run: Some(json!({ "runId": self.uuid(view) })),
            job: Some(job.clone()),
            ..Event::default()
        };
        let latest = match self.ending {
            Some(Ending::Completed(at)) => event("COMPLETE", at),
            Some(Ending::Cancelled(at)) => event("ABORT", at),
            None => event("RUNNING", now),
        };
        let outputs = self.artifacts.iter().map(|name| ours(&format!("{}/{name}", self.id))).collect();
        vec![
            event("START", self.created_at),
            Event { inputs: Some(self.inputs(view)), outputs: Some(outputs), ..latest },
        ]
    }

    /// The sources under what it was given, and the datasets that those come straight from.
    fn inputs(&self, view: &View<'_>) -> Vec<Named> {
        let mut names = BTreeSet::new();
        let is_dataset = |node: &Node| node.kind_name() == "dataset";
        let given: BTreeSet<NodeId> = self.given.iter().copied().collect();
        for item in given.into_iter().filter_map(|node| view.reach(node)) {
            let sources = item.sources().into_iter().filter(|source| !matches!(source.kind_name(), "dataset" | "job"));
            for source in sources.chain(item.source_node()) {
                let datasets = source.inputs().map(|(input, _)| input).filter(is_dataset);
                for node in datasets.chain([source]) {
                    let named =
                        Named::of(node).filter(|_| is_dataset(&node)).unwrap_or_else(|| ours(&node.public_id()));
                    names.insert((named.namespace, named.name));
                }
            }
        }
        names.into_iter().map(|(namespace, name)| Named { namespace, name, facets: None }).collect()
    }

    /// Of version 8 (RFC 9562), and the same at each export.
    fn uuid(&self, view: &View<'_>) -> String {
        let mut bytes = view.snapshot().fingerprint(format!("run\0{}", self.id).as_bytes());
        (bytes[6], bytes[8]) = (bytes[6] & 0x0f | 0x80, bytes[8] & 0x3f | 0x80);
        [0..4, 4..6, 6..8, 8..10, 10..16].map(|part| hex::encode(&bytes[part])).join("-")
    }
}

fn ours(name: &str) -> Named {
    Named { namespace: NAMESPACE.into(), name: name.into(), facets: None }
}
