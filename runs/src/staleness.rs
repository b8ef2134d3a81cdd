//! Which of a run's manifests no longer hold.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use stemma_graph::receipt::{Receipt, ReceiptKind};
use stemma_graph::{Reader, Snapshot, System};
use utoipa::{IntoParams, ToSchema};

use crate::{Event, Run};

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
fn is_stale(snapshot: &Snapshot, system: &System, run: &Run, manifest: &Receipt) -> bool {
    let directory = snapshot.directory();
    let reader = manifest.asker.and_then(|asker| {
        let alone = Reader::new(system, directory, asker, manifest.agent, &[], true).ok()?;
        run.join(alone.joined(directory, None, &manifest.room).ok()?, directory).ok()
    });
    reader
        .map(|reader| snapshot.view(system, &reader))
        .is_none_or(|view| manifest.nodes.iter().any(|n| view.reach(*n).is_none()))
}

/// The manifests among a run's `receipts` that were served to `reader`, each with its number. With no reader, as for a
/// run engine, all of them.
pub fn run_manifests(
    snapshot: &Snapshot,
    system: &System,
    run: &Run,
    reader: Option<&Reader>,
    receipts: &[Receipt],
    query: &ManifestQuery,
) -> impl Iterator<Item = (u64, RunManifest)> {
    let reset = run.entries().rfind(|entry| matches!(entry.event, Event::ContextReset(_)) && run.took_effect(entry));
    let listed = move |receipt: &&Receipt| {
        receipt.kind == ReceiptKind::Manifest && reader.is_none_or(|reader| reader.was_served(receipt))
    };
    let manifests = receipts.iter().filter(listed).map(move |manifest| {
        let in_context = reset.is_none_or(|reset| manifest.revision >= reset.revision);
        let (id, stale) = (snapshot.receipt_id(manifest), is_stale(snapshot, system, run, manifest));
        (manifest.number, RunManifest { id, at: manifest.time(), stale, in_context })
    });
    manifests.filter(move |(_, manifest)| query.stale.is_none_or(|stale| stale == manifest.stale))
}
