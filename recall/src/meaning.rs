//! Search by meaning: one model, the vectors that it has made, and the memories that it has yet to read.
//!
//! Equal texts share a vector. A memory still waits its own turn, and the model reads it again unless its own readers have
//! the text already: else whoever wrote a guess could tell, from how soon it is embedded, that a hidden source says the same.

use std::collections::VecDeque;
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard, RwLock};
use stemma_graph::ledger::Ledger;
use stemma_graph::{Node, NodeId, NodeSet, View};

use crate::catalog::{Catalog, TextId, hash_text};
use crate::error::Result;
use crate::index::Index;
use crate::models::Embedder;
use crate::vectors::{Quantized, Vectors};
use crate::words::document;

/// Texts in one batch: a fraction of a second here, and within every endpoint's limits on inputs and tokens.
const BATCH: usize = 32;

/// A common text has copies without end.
const COPIES_TRIED: usize = 64;

pub struct Meaning {
    pub embedder: Embedder,
    /// Taken after the index's lock, if both are held.
    pub vectors: RwLock<Vectors>,
    /// The nodes whose turn has come, and which alone may use a vector. Taken after `vectors`, if both are held.
    pub embedded: RwLock<NodeSet>,
    /// Held for a whole batch, so that no node is neither waiting nor embedded.
    backlog: Mutex<Backlog>,
}

#[derive(Default)]
struct Backlog {
    /// The first node that has not been looked at.
    next: u32,
    waiting: VecDeque<u32>,
    /// Nodes that nobody may see at present. They are sent to no model unless that changes.
    withdrawn: Vec<u32>,
    revision: u64,
}

/// Which waiting nodes a batch takes.
#[derive(Clone, Copy)]
pub enum BatchChoice {
    /// So that today's messages do not wait behind an import of ten years.
    Newest,
    /// Only those that came before this one.
    Before(u32),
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
        let catalog = &index.read().catalog;
        let embedded = catalog.embeddable.ones().filter(|&node| vectors.has(catalog.text_of(node as u32))).collect();
        Ok(Self { embedder, vectors: RwLock::new(vectors), embedded: RwLock::new(embedded), backlog: Mutex::default() })
    }

    /// How many distinct texts wait.
    pub fn waiting(&self, index: &Index, view: &View) -> usize {
        // An endpoint that hangs must not hang the status too.
        let backlog = self.backlog.try_lock_for(Duration::from_secs(1));
        let (waiting, next) = backlog.map_or((VecDeque::new(), 0), |backlog| (backlog.waiting.clone(), backlog.next));
        let (state, embedded) = (index.read(), self.embedded.read());
        let unseen =
            unembedded(&state.catalog, &embedded, next).filter_map(|it| Waiting::find(&state.catalog, view, it));
        let unseen = unseen.filter(|it| self.embedder.script.reads(&it.words)).map(|it| it.text);
        let texts = waiting.into_iter().map(|node| state.catalog.text_of(node)).chain(unseen);
        NodeSet::from_iter(texts.map(|text| text as usize)).count_ones(..)
    }

    /// Embeds one batch, and returns whether there was any to do.
    pub fn embed(&self, index: &Index, choice: BatchChoice, threads: usize) -> stemma_graph::Result<bool> {
        let mut backlog = self.backlog.lock();
        let snapshot = index.catch_up()?;
        let view = index.unfiltered(&snapshot);
        let (nodes, mut batch) = {
            let (state, embedded) = (index.read(), self.embedded.read());
            backlog.refill(&state.catalog, &view, &embedded);
            let Some(mut batch) = backlog.take(&state.catalog, &view, choice) else { return Ok(false) };
            let nodes = Vec::from_iter(batch.iter().map(|it| (it.node, it.text)));
            batch.retain(|it| !it.is_repeat(&state.catalog, &view, &embedded));
            (nodes, batch)
        };
        let mut texts = foldhash::HashSet::default();
        batch.retain(|it| self.embedder.script.reads(&it.words) && texts.insert(it.text));
        let outcome = if batch.is_empty() { Ok(()) } else { self.store(index, &batch, threads) };
        if outcome.is_ok() {
            let vectors = self.vectors.read();
            self.embedded
                .write()
                .extend(nodes.iter().filter(|(_, text)| vectors.has(*text)).map(|(node, _)| node.index()));
        } else {
            nodes.iter().rev().for_each(|(node, _)| backlog.waiting.push_front(node.0));
        }
        MutexGuard::unlock_fair(backlog);
        outcome.map(|()| true)
    }

    fn store(&self, index: &Index, batch: &[Waiting], threads: usize) -> stemma_graph::Result<()> {
        let Embedder { signature, dimensions, .. } = &self.embedder;
        let _span = tracing::debug_span!("embed", texts = batch.len()).entered();
        let mut made = self.obtain(index.ledger(), batch, threads)?;
        made.retain(|(it, _)| !self.vectors.read().has(it.text));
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

/// A memory to embed.
struct Waiting {
    text: TextId,
    node: NodeId,
    words: String,
}

impl Waiting {
    /// `None` unless the node is live.
    fn find(catalog: &Catalog, view: &View, node: u32) -> Option<Self> {
        let live = view.node(NodeId(node)).filter(|node| node.is_live())?;
        Some(Self { text: catalog.text_of(node), node: live.id(), words: document::embedded_text(live)?.into_owned() })
    }

    /// Whether the same readers have the same words embedded already, so that sparing the model tells them nothing.
    fn is_repeat(&self, catalog: &Catalog, view: &View, embedded: &NodeSet) -> bool {
        let label = |node| view.node(node).filter(|node| node.is_live()).map(Node::label);
        let copies = catalog.copies(self.text).filter(|&copy| embedded.contains(copy as usize));
        copies.take(COPIES_TRIED).any(|copy| label(NodeId(copy)) == label(self.node))
    }
}

/// The nodes from `first` on that are to be embedded. Digests repeat other texts, and are found by their words.
fn unembedded<'c>(catalog: &'c Catalog, embedded: &'c NodeSet, first: u32) -> impl Iterator<Item = u32> + 'c {
    let is_due = |&node: &u32| catalog.embeddable.contains(node as usize) && !embedded.contains(node as usize);
    (first..catalog.next_node()).filter(is_due)
}

impl Backlog {
    fn refill(&mut self, catalog: &Catalog, view: &View, embedded: &NodeSet) {
        self.waiting.extend(unembedded(catalog, embedded, self.next));
        self.next = catalog.next_node();
        if self.revision != view.snapshot().revision() {
            self.revision = view.snapshot().revision();
            let restored = self.withdrawn.extract_if(.., |node| Waiting::find(catalog, view, *node).is_some());
            restored.for_each(|node| self.waiting.push_front(node));
        }
    }

    fn take(&mut self, catalog: &Catalog, view: &View, choice: BatchChoice) -> Option<Vec<Waiting>> {
        let count = self.waiting.len();
        let taken = match choice {
            BatchChoice::Newest => count.saturating_sub(BATCH)..count,
            BatchChoice::Before(end) => 0..self.waiting.iter().take(BATCH).take_while(|&&node| node < end).count(),
        };
        if taken.is_empty() {
            return None;
        }
        let mut batch = Vec::new();
        for node in self.waiting.drain(taken) {
            match Waiting::find(catalog, view, node) {
                Some(waiting) => batch.push(waiting),
                None => self.withdrawn.push(node),
            }
        }
        Some(batch)
    }
}
