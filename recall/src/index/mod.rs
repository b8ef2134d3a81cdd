//! Keeps the catalog and the word index level with the ledger, and their files free of erased words.

#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{fs, io};

use parking_lot::{Mutex, RwLock, RwLockReadGuard};
use stemma_graph::ledger::Ledger;
use stemma_graph::{NodeId, Snapshot, Store, System, Unfiltered, View};

use crate::catalog::{Catalog, Text};
use crate::error::Result;
use crate::vectors::Files;
use crate::words::{self, BLOCK, Sealed, WordIndex, document};

/// Nodes taken in under one hold of the lock that reads wait for.
const STEP: u32 = if cfg!(test) { 16 } else { 2_048 };

pub struct Index {
    store: Arc<Store>,
    system: System,
    home: PathBuf,
    pub vector_files: Files,
    state: RwLock<State>,
    /// The revision that `state` covers.
    revision: AtomicU64,
    /// Held while `state` is brought forward: the latest erasure that has been purged. Taken before `sealing`.
    advancing: Mutex<u64>,
    /// Held while files are added to `home` or removed from it.
    sealing: Mutex<()>,
}

#[derive(Default)]
pub struct State {
    pub catalog: Catalog,
    pub words: WordIndex,
    snapshot: Option<Arc<Snapshot>>,
}

/// Consecutive nodes, ready to be taken in.
struct Step {
    first: u32,
    texts: Vec<Option<Text>>,
    /// Empty if they are `sealed`.
    terms: Vec<String>,
    sealed: Option<Sealed>,
}

impl Index {
    pub fn new(store: Arc<Store>, system: System, folder: &Path) -> Self {
        Self {
            store,
            system,
            home: folder.join("words"),
            vector_files: Files::new(folder.join("vectors")),
            state: RwLock::default(),
            revision: AtomicU64::new(0),
            advancing: Mutex::new(0),
            sealing: Mutex::default(),
        }
    }

    pub fn read(&self) -> RwLockReadGuard<'_, State> {
        self.state.read()
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    pub fn ledger(&self) -> &dyn Ledger {
        self.store.ledger(&self.system)
    }

    pub fn unfiltered<'s>(&self, snapshot: &'s Snapshot) -> Unfiltered<'s> {
        snapshot.unfiltered(&self.system)
    }

    /// Returns once the index holds everything up to `revision`, and no word that was erased by then.
    pub fn reach(&self, revision: u64) -> stemma_graph::Result<()> {
        let is_there = || self.revision.load(Ordering::Acquire) >= revision;
        if is_there() {
            return Ok(());
        }
        let mut purged = tracing::debug_span!("wait_for_index").in_scope(|| self.advancing.lock());
        if is_there() {
            return Ok(());
        }
        let (snapshot, since) = (self.store.snapshot()?, self.revision.load(Ordering::Acquire));
        let (view, known) = (self.unfiltered(&snapshot), self.read().catalog.next_node());
        let _span = tracing::debug_span!("index", nodes = snapshot.next_node().0 - known).entered();
        let must_purge = *purged < snapshot.latest_erasure();
        if must_purge || snapshot.latest_edit() > since {
            self.take_changes(&view, since, known, must_purge);
        }
        self.take_new(&view, known);
        self.state.write().snapshot = Some(snapshot.clone());
        if since == 0 {
            let _sealing = self.sealing.lock();
            self.read().words.sweep(&self.home)?;
        }
        if must_purge {
            self.purge(&view, known)?;
            *purged = snapshot.latest_erasure();
        }
        self.revision.store(snapshot.revision(), Ordering::Release);
        Ok(())
    }

    /// Brings the index up to the present, and returns that.
    pub fn catch_up(&self) -> stemma_graph::Result<Arc<Snapshot>> {
        let snapshot = self.store.snapshot()?;
        self.reach(snapshot.revision())?;
        Ok(snapshot)
    }

    /// Visibility is not the index's business, so only edits to a source matter here, and redactions of its title.
    fn take_changes(&self, view: &View, since: u64, known: u32, after_erasure: bool) {
        let changed: Vec<NodeId> = match view.snapshot().changed_since(since) {
            Some(changed) if known > 0 => changed.collect(),
            _ => (0..known).map(NodeId).collect(),
        };
        let mut outdated: Vec<_> = {
            let catalog = &self.read().catalog;
            let passages = changed.into_iter().filter(|node| catalog.passages.contains(node.index()));
            passages
                .filter_map(|node| view.node(node))
                .filter(|&node| after_erasure || catalog.is_outdated(node))
                .collect()
        };
        if outdated.is_empty() {
            return;
        }
        outdated.sort_unstable_by_key(|node| node.id());
        outdated.dedup_by_key(|node| node.id());
        let State { catalog, words, .. } = &mut *self.state.write();
        let mut revised = Vec::new();
        for passage in outdated {
            if catalog.update(passage) {
                revised.push((passage.id().0, document::terms(view, passage.id())));
            }
            // A field value takes its time from its source.
            let source = passage.source_node().filter(|_| passage.place() == Some(0));
            for (fact, _) in source.into_iter().chain([passage]).flat_map(|node| node.dependents()) {
                if catalog.facts.contains(fact.id().index()) {
                    catalog.update(fact);
                }
            }
        }
        catalog.arrange();
        words.revise(revised);
    }

    fn take_new(&self, view: &View, known: u32) {
        let snapshot = view.snapshot();
        let take = |Step { first, texts, terms, sealed }| {
            let State { catalog, words, .. } = &mut *self.state.write();
            catalog.extend(view, &texts);
            words.extend(first, &terms);
            sealed.into_iter().for_each(|sealed| words.install(first / BLOCK, sealed));
            catalog.arrange();
        };
        if snapshot.next_node().0 - known <= BLOCK {
            self.steps(view, known).for_each(take);
        } else {
            // At a start, one thread reads and hashes while the other files.
            let (sender, steps) = std::sync::mpsc::sync_channel(2);
            std::thread::scope(|scope| {
                scope
                    .spawn(move || self.steps(&self.unfiltered(snapshot), known).all(|step| sender.send(step).is_ok()));
                steps.into_iter().for_each(take);
            });
        }
    }

    /// The nodes from `next` on: a whole block where it is on disk, and else a few at a time.
    fn steps(&self, view: &View, mut next: u32) -> impl Iterator<Item = Step> {
        let end = view.snapshot().next_node().0;
        std::iter::from_fn(move || {
            let (first, block) = (Some(next).filter(|&next| next < end)?, words::nodes_of(next / BLOCK));
            let is_whole = first == block.start && block.end <= end && self.home.exists();
            let sealed = is_whole.then(|| Sealed::find(&self.home, view, first / BLOCK)).flatten();
            next = if sealed.is_some() { block.end } else { end.min(block.end).min(first + STEP) };
            let nodes = (first..next).map(NodeId);
            let terms =
                nodes.clone().take_while(|_| sealed.is_none()).map(|node| document::terms(view, node)).collect();
            Some(Step { first, texts: nodes.map(|node| view.node(node).and_then(Text::of)).collect(), terms, sealed })
        })
    }

    /// Rewrites every file that holds something of an erased node among the first `known`; later ones never got in.
    fn purge(&self, view: &View, known: u32) -> Result<()> {
        let _span = tracing::debug_span!("purge_index").entered();
        let _sealing = self.sealing.lock();
        let is_erased = |node| view.snapshot().is_node_erased(node);
        for block in 0..known / BLOCK {
            let (is_sealed, revised_at) = {
                let words = &self.read().words;
                (words.is_sealed(block), words.revised_at(block))
            };
            if is_sealed && (revised_at.is_some() || words::nodes_of(block).any(|node| is_erased(NodeId(node)))) {
                self.reseal(view, block)?;
            }
        }
        self.state.write().catalog.forget(is_erased);
        self.read().words.sweep(&self.home)?;
        self.vector_files.retain(|hash| self.read().catalog.find_text(hash).is_some())?;
        Ok(())
    }

    fn reseal(&self, view: &View, block: u32) -> Result<()> {
        let sealed =
            Sealed::find(&self.home, view, block).map_or_else(|| Sealed::write(&self.home, view, block), Ok)?;
        self.state.write().words.install(block, sealed);
        Ok(())
    }

    /// Writes one block that is due to disk, and returns whether there was one. Reads go on meanwhile.
    pub fn seal(&self) -> Result<bool> {
        let between_advances = self.advancing.lock();
        let _sealing = self.sealing.lock();
        let (block, revised_at, snapshot) = {
            let state = self.read();
            let Some((block, snapshot)) = state.words.due(state.catalog.next_node()).zip(state.snapshot.clone()) else {
                return Ok(false);
            };
            (block, state.words.revised_at(block), snapshot)
        };
        drop(between_advances);
        let _span = tracing::debug_span!("seal", nodes = BLOCK).entered();
        let sealed = Sealed::write(&self.home, &self.unfiltered(&snapshot), block)?;
        {
            let words = &mut self.state.write().words;
            if words.revised_at(block) == revised_at {
                words.install(block, sealed);
            }
        }
        self.read().words.sweep(&self.home)?;
        Ok(true)
    }
}

/// What a folder holds, which is nothing until it has been made.
pub fn files_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    if !folder.exists() {
        return Ok(Vec::new());
    }
    fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect()
}
