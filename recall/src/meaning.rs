//! Search by meaning: one model, the vectors that it has made, and the texts that it has yet to read.

use std::collections::VecDeque;

use parking_lot::{Mutex, RwLock};
use stemma_graph::{NodeId, View};

use crate::catalog::{Catalog, TextId, hash_text};
use crate::error::Result;
use crate::index::Index;
use crate::models::Embedder;
use crate::vectors::{Quantized, Vectors};

/// Texts in one turn: a fraction of a second here, and within every endpoint's limits on inputs and tokens.
const BATCH: usize = 32;

pub struct Meaning {
    pub embedder: Embedder,
    /// Taken after the index's lock, if both are held.
    pub vectors: RwLock<Vectors>,
    /// Held for a whole turn, so that no text is in neither the backlog nor the vectors.
    backlog: Mutex<Backlog>,
}

#[derive(Default)]
struct Backlog {
    /// The first text that has not been looked at.
    next: TextId,
    waiting: VecDeque<TextId>,
    /// Texts that nobody may see at present. They are sent to no model unless that changes.
    withdrawn: Vec<TextId>,
    revision: u64,
}

/// Which waiting texts a turn takes.
#[derive(Clone, Copy)]
pub enum Turn {
    /// So that today's messages do not wait behind an import of ten years.
    Newest,
    /// Only those that came before this one.
    Before(TextId),
}

impl Meaning {
    /// Reads back the vectors that this model has made before.
    pub fn open(embedder: Embedder, index: &Index) -> Result<Self> {
        let mut vectors = Vectors::new(embedder.dimensions);
        index.vector_files.read(&embedder.signature, embedder.dimensions, |hash, vector| {
            let text = index.read().catalog.find_text(hash);
            text.into_iter().for_each(|text| vectors.insert(text, vector));
        })?;
        Ok(Self { embedder, vectors: RwLock::new(vectors), backlog: Mutex::default() })
    }

    pub fn waiting(&self, index: &Index) -> usize {
        let backlog = self.backlog.lock();
        let (state, vectors) = (index.read(), self.vectors.read());
        backlog.waiting.len() + (backlog.next..state.catalog.text_count()).filter(|&text| !vectors.has(text)).count()
    }

    /// Embeds one batch, and returns whether there was any to do.
    pub fn embed(&self, index: &Index, turn: Turn, threads: usize) -> stemma_graph::Result<bool> {
        let mut backlog = self.backlog.lock();
        let snapshot = index.catch_up()?;
        let view = index.unfiltered(&snapshot);
        let batch = {
            let catalog = &index.read().catalog;
            backlog.refill(catalog, &view, &self.vectors.read());
            backlog.take(catalog, &view, turn)
        };
        let Some(mut batch) = batch else { return Ok(false) };
        batch.retain(|(_, words)| self.embedder.script.reads(words));
        let outcome = self.store(index, &batch, threads);
        if outcome.is_err() {
            batch.iter().rev().for_each(|&(text, _)| backlog.waiting.push_front(text));
        }
        parking_lot::MutexGuard::unlock_fair(backlog);
        Ok(outcome.map(|()| true)?)
    }

    fn store(&self, index: &Index, batch: &[(TextId, String)], threads: usize) -> Result<()> {
        if batch.is_empty() {
            return Ok(());
        }
        let Embedder { signature, dimensions, .. } = &self.embedder;
        let texts: Vec<&str> = batch.iter().map(|(_, words)| words.as_str()).collect();
        let made = batch.iter().zip(self.embedder.embed_all(&texts, threads)?);
        let made: Vec<_> = made.filter_map(|(text, vector)| Some((text, Quantized::of(&vector?)))).collect();
        let records = made.iter().map(|((_, words), vector)| (hash_text(words), vector));
        index
            .vector_files
            .append(signature, *dimensions, records, |hash| index.read().catalog.find_text(hash).is_some())?;
        let mut vectors = self.vectors.write();
        made.iter().for_each(|((text, _), vector)| vectors.insert(*text, vector));
        Ok(())
    }
}

/// The words of a text, if a live passage or fact has them. Digests repeat those, and are found by their words.
fn live_words(catalog: &Catalog, view: &View, text: TextId) -> Option<String> {
    let copies = catalog.copies(text).filter(|&node| !catalog.digests.contains(node as usize));
    Some(copies.filter_map(|node| view.node(NodeId(node))).find(|node| node.is_live())?.text().into_owned())
}

impl Backlog {
    fn refill(&mut self, catalog: &Catalog, view: &View, vectors: &Vectors) {
        self.waiting.extend((self.next..catalog.text_count()).filter(|&text| !vectors.has(text)));
        self.next = catalog.text_count();
        if self.revision != view.snapshot().revision() {
            self.revision = view.snapshot().revision();
            let restored = self.withdrawn.extract_if(.., |text| live_words(catalog, view, *text).is_some());
            restored.for_each(|text| self.waiting.push_front(text));
        }
    }

    fn take(&mut self, catalog: &Catalog, view: &View, turn: Turn) -> Option<Vec<(TextId, String)>> {
        let count = self.waiting.len();
        let taken = match turn {
            Turn::Newest => count.saturating_sub(BATCH)..count,
            Turn::Before(end) => 0..self.waiting.iter().take(BATCH).take_while(|&&text| text < end).count(),
        };
        if taken.is_empty() {
            return None;
        }
        let mut batch = Vec::new();
        for text in self.waiting.drain(taken) {
            match live_words(catalog, view, text) {
                Some(words) => batch.push((text, words)),
                None => self.withdrawn.push(text),
            }
        }
        Some(batch)
    }
}
