//! The store, through its public interface.

#![allow(clippy::unwrap_used, clippy::panic)]

mod commit;
mod door;
mod model;
mod shape;

use std::sync::Arc;

use stemma_graph::{Draft, NewPrincipal, NewSource, Reader, Result, Store, System};
use tempfile::TempDir;

fn new_store() -> (TempDir, Arc<Store>, System) {
    let folder = TempDir::new().unwrap();
    let (store, system) = Store::open(folder.path(), ()).unwrap();
    add_people(&store);
    (folder, store, system)
}

fn add_people(store: &Store) {
    store.write(|draft| draft.put_principals(&["user:ana", "user:bo"].map(NewPrincipal::new))).unwrap();
}

fn source(id: &str, text: &str, readers: &[&str]) -> NewSource {
    let at = "2026-03-02T09:00:00Z".parse().unwrap();
    NewSource::new(id, text, readers.iter().map(ToString::to_string).collect(), at)
}

/// Writes as a connector does.
fn put(draft: &mut Draft, source: &NewSource) -> Result<()> {
    let inputs = draft.inputs(&source.derived_from, None)?;
    draft.put_source(source, inputs, None).map(drop)
}

fn sees(store: &Store, system: &System, asker: &str, id: &str) -> bool {
    let snapshot = store.snapshot().unwrap();
    snapshot.view(system, &Reader::alone(system, snapshot.directory(), asker).unwrap()).source(id).is_some()
}
