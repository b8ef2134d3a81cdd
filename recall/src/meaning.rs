//! Search by meaning: one model, the vectors that it has made, and the texts that it has yet to read.

use std::collections::VecDeque;
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard, RwLock};
use stemma_graph::ledger::Ledger;
use stemma_graph::{NodeId, View};

use crate::catalog::{Catalog, TextId, hash_text};
use crate::error::Result;
use crate::index::Index;
use crate::models::Embedder;
use crate::vectors::{Quantized, Vectors};
use crate::words::document;

/// Texts in one batch: a fraction of a second here, and within every endpoint's limits on inputs and tokens.
const BATCH: usize = 32;

pub struct Meaning {
    pub embedder: Embedder,
    /// Taken after the index's lock, if both are held.
    pub vectors: RwLock<Vectors>,
    /// Held for a whole batch, so that no text is in neither the backlog nor the vectors.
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

/// Which waiting texts a batch takes.
#[derive(Clone, Copy)]
pub enum BatchChoice {
    /// So that today's messages do not wait behind an import of ten years.
    Newest,
    /// Only those that came before this one.
    Before(TextId),
}

impl Meaning {
    /// Reads back the vectors that this model has made before.
    pub fn open(embedder: Embedder, index: &Index) -> Result<Self> {
        let mut vectors = Vectors::new(embedder.dimensions);
        // Looked up many at a time, which hides the wait for memory.
        index.vector_files.read(&embedder.signature, embedder.dimensions, |records| {
            let catalog = &index.read().catalog;
            let texts: Vec<Option<TextId>> = records.iter().map(|(hash, _)| catalog.find_text(hash)).collect();
            vectors.extend(texts.into_iter().zip(records).filter_map(|(text, (_, vector))| Some((text?, vector))));
        })?;
        Ok(Self { embedder, vectors: RwLock::new(vectors), backlog: Mutex::default() })
    }

    pub fn waiting(&self, index: &Index, view: &View) -> usize {
        // An endpoint that hangs must not hang the status too.
        let backlog = self.backlog.try_lock_for(Duration::from_secs(1));
        let (waiting, next) = backlog.map_or((0, 0), |backlog| (backlog.waiting.len(), backlog.next));
        let (state, vectors) = (index.read(), self.vectors.read());
        let unseen = (next..state.catalog.text_count()).filter(|&text| !vectors.has(text));
        let unseen = unseen.filter_map(|text| Waiting::find(&state.catalog, view, text));
        waiting + unseen.filter(|it| self.embedder.script.reads(&it.words)).count()
    }

    /// Embeds one batch, and returns whether there was any to do.
    pub fn embed(&self, index: &Index, choice: BatchChoice, threads: usize) -> stemma_graph::Result<bool> {
        let mut backlog = self.backlog.lock();
        let snapshot = index.catch_up()?;
        let view = index.unfiltered(&snapshot);
        let batch = {
            let catalog = &index.read().catalog;
            backlog.refill(catalog, &view, &self.vectors.read());
            backlog.take(catalog, &view, choice)
        };
        let Some(mut batch) = batch else { return Ok(false) };
        batch.retain(|it| self.embedder.script.reads(&it.words));
        let outcome = if batch.is_empty() { Ok(()) } else { self.store(index, &batch, threads) };
        if outcome.is_err() {
            batch.iter().rev().for_each(|it| backlog.waiting.push_front(it.text));
        }
        MutexGuard::unlock_fair(backlog);
        outcome.map(|()| true)
    }

    fn store(&self, index: &Index, batch: &[Waiting], threads: usize) -> stemma_graph::Result<()> {
        let Embedder { signature, dimensions, .. } = &self.embedder;
        let _span = tracing::debug_span!("embed", texts = batch.len()).entered();
        let made = self.obtain(index.ledger(), batch, threads)?;
        let records = made.iter().map(|(it, vector)| (hash_text(&it.words), vector));
        index
            .vector_files
            .append(signature, *dimensions, records, |hash| index.read().catalog.find_text(hash).is_some())?;
        self.vectors.write().extend(made.iter().map(|(it, vector)| (it.text, vector)));
        Ok(())
    }

    /// Takes the vectors that another server on this ledger has made already, and makes and shares the rest.
    fn obtain<'b>(
        &self,
        ledger: &dyn Ledger,
        batch: &'b [Waiting],
        threads: usize,
    ) -> stemma_graph::Result<Vec<(&'b Waiting, Quantized)>> {
        let Embedder { signature, dimensions, .. } = &self.embedder;
        let shared = ledger.shared(signature, &batch.iter().map(|it| it.node).collect::<Vec<_>>())?;
        let (mut vectors, mut missing) = (Vec::new(), Vec::new());
        for it in batch {
            let found =
                shared.iter().find(|(node, _)| *node == it.node).and_then(|(_, bytes)| Quantized::decode(bytes));
            match found.filter(|vector| vector.values.len() == *dimensions) {
                Some(vector) => vectors.push((it, vector)),
                None => missing.push(it),
            }
        }
        if !missing.is_empty() {
            let made =
                self.embedder.embed_all(&missing.iter().map(|it| it.words.as_str()).collect::<Vec<_>>(), threads)?;
            let known = vectors.len();
            vectors
                .extend(missing.into_iter().zip(made).filter_map(|(it, vector)| Some((it, Quantized::of(&vector?)))));
            ledger.share(
                signature,
                &vectors[known..].iter().map(|(it, vector)| (it.node, vector.encode())).collect::<Vec<_>>(),
            )?;
        }
        Ok(vectors)
    }
}

/// A text to embed, with a node that has it.
struct Waiting {
    text: TextId,
    node: NodeId,
    words: String,
}

impl Waiting {
    /// `None` unless a live passage or fact has the text. Digests repeat those, and are found by their words.
    fn find(catalog: &Catalog, view: &View, text: TextId) -> Option<Self> {
        let copies = catalog.copies(text).filter(|&node| !catalog.digests.contains(node as usize));
        let node = copies.filter_map(|node| view.node(NodeId(node))).find(|node| node.is_live())?;
        Some(Self { text, node: node.id(), words: document::embedded_text(node)?.into_owned() })
    }
}

impl Backlog {
    fn refill(&mut self, catalog: &Catalog, view: &View, vectors: &Vectors) {
        self.waiting.extend((self.next..catalog.text_count()).filter(|&text| !vectors.has(text)));
        self.next = catalog.text_count();
        if self.revision != view.snapshot().revision() {
            self.revision = view.snapshot().revision();
            let restored = self.withdrawn.extract_if(.., |text| Waiting::find(catalog, view, *text).is_some());
            restored.for_each(|text| self.waiting.push_front(text));
        }
    }

    fn take(&mut self, catalog: &Catalog, view: &View, choice: BatchChoice) -> Option<Vec<Waiting>> {
        let count = self.waiting.len();
        let taken = match choice {
            BatchChoice::Newest => count.saturating_sub(BATCH)..count,
            BatchChoice::Before(end) => 0..self.waiting.iter().take(BATCH).take_while(|&&text| text < end).count(),
        };
        if taken.is_empty() {
            return None;
        }
        let mut batch = Vec::new();
        for text in self.waiting.drain(taken) {
            match Waiting::find(catalog, view, text) {
                Some(waiting) => batch.push(waiting),
                None => self.withdrawn.push(text),
            }
        }
        Some(batch)
    }
}
