//! Which of a run's manifests no longer hold.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use stemma_graph::ledger::ReceiptScan;
use stemma_graph::receipt::{Receipt, ReceiptKind};
use stemma_graph::{Reader, Result, Scope, Snapshot};
use stemma_runs::{Event, Run};
use utoipa::{IntoParams, ToSchema};

use super::joined;
use crate::{Call, Paging, Service};

#[derive(Debug, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ManifestQuery {
    /// Only those that are stale, or only those that are not.
    pub stale: Option<bool>,
    /// The `next` of the page before.
    pub cursor: Option<String>,
    /// 100 by default.
    pub limit: Option<usize>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct RunManifest {
    pub id: String,
    pub at: DateTime<Utc>,
    /// Whether any of its items has been withdrawn, or is hidden from someone who has joined the room since.
    pub stale: bool,
    /// Whether the model may still hold it: no `CONTEXT_RESET` has come after it.
    pub in_context: bool,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct RunManifests {
    /// Oldest first. A run engine gets all of them; anyone else, those that they were given.
    pub manifests: Vec<RunManifest>,
    pub next: Option<String>,
}

/// Judged for the manifest's own asker, in the run's room as it is now.
fn is_stale(snapshot: &Snapshot, run: &Run, manifest: &Receipt) -> bool {
    let directory = snapshot.directory();
    let reader = manifest.asker.and_then(|asker| {
        let alone = Reader::new(directory, asker, manifest.agent, &[], true).ok()?;
        joined(alone.joined(directory, None, &manifest.room).ok()?, run, directory).ok()
    });
    reader
        .map(|reader| snapshot.view(&reader))
        .is_none_or(|view| manifest.nodes.iter().any(|n| view.reach(*n).is_none()))
}

impl Service {
    pub fn run_manifests(&self, call: &Call, id: &str, query: ManifestQuery) -> Result<RunManifests> {
        call.caller.require(Scope::Read)?;
        let snapshot = self.store.snapshot()?;
        let reader = call.reader(&snapshot)?;
        let run = self.enter(&snapshot, call, &reader, "run_manifests", id)?;
        let paging = Paging::new(&snapshot, query.cursor.as_deref(), query.limit)?;
        let reset =
            run.entries().rfind(|entry| matches!(entry.event, Event::ContextReset(_)) && run.took_effect(entry));
        let receipts = self.store.receipts().scan(ReceiptScan::OfRun(id), paging.after.unwrap_or(0), usize::MAX)?;
        let listed = |receipt: &&Receipt| {
            receipt.kind == ReceiptKind::Manifest && (call.caller.has(Scope::Delegate) || receipt.is_open_to(&reader))
        };
        let manifests = receipts.iter().filter(listed).map(|manifest| {
            let in_context = reset.is_none_or(|reset| manifest.revision >= reset.revision);
            let (id, stale) = (manifest.id(&snapshot), is_stale(&snapshot, &run, manifest));
            (manifest.number, RunManifest { id, at: manifest.at, stale, in_context })
        });
        let wanted = manifests.filter(|(_, manifest)| query.stale.is_none_or(|stale| stale == manifest.stale));
        let (manifests, next) = paging.take(&snapshot, wanted);
        Ok(RunManifests { manifests, next })
    }
}
