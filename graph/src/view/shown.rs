//! What a view has shown. Reading a node's words puts it on the read's receipt, so nobody has to remember to.

use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

use crate::{Node, NodeId, Result, View};

#[derive(Default)]
pub(super) struct Shown {
    is_noting: AtomicBool,
    nodes: Mutex<Vec<NodeId>>,
}

impl Shown {
    #[inline]
    pub fn note(&self, node: NodeId) {
        if self.is_noting.load(Ordering::Relaxed) {
            self.nodes.lock().push(node);
        }
    }

    pub fn start(&self) {
        self.is_noting.store(true, Ordering::Relaxed);
    }

    /// In order, and without repeats.
    pub fn finish(&self) -> Vec<NodeId> {
        let (mut nodes, mut seen) = (std::mem::take(&mut *self.nodes.lock()), foldhash::HashSet::default());
        nodes.retain(|node| seen.insert(*node));
        nodes
    }
}

/// A value that holds no stored words: nodes, numbers, and collections of them.
pub trait Wordless {}

impl Wordless for Node<'_> {}
impl Wordless for NodeId {}
impl Wordless for bool {}
impl Wordless for usize {}
impl Wordless for u64 {}
impl<T: Wordless> Wordless for Option<T> {}
impl<T: Wordless> Wordless for Result<T> {}
impl<T: Wordless> Wordless for Vec<T> {}
impl<A: Wordless, B: Wordless> Wordless for (A, B) {}

impl View<'_> {
    /// Runs `read`, and returns with its answer the nodes whose words it read.
    pub fn with_receipt<T>(self, read: impl FnOnce(&Self) -> T) -> (T, Vec<NodeId>) {
        self.shown.start();
        (read(&self), self.shown.finish())
    }

    /// Lets `choose` read words without showing them, as ranking and filtering do. It can bring none of them out.
    pub fn weigh<T: Wordless>(&self, choose: impl Fn() -> T) -> T {
        let was_noting = self.shown.is_noting.swap(false, Ordering::Relaxed);
        let chosen = choose();
        self.shown.is_noting.store(was_noting, Ordering::Relaxed);
        chosen
    }

    /// Runs `read`, which may give up: then what it read is thrown away, and is not on the receipt.
    pub fn attempt<T>(&self, read: impl Fn() -> Option<T>) -> Option<T> {
        let before = self.shown.nodes.lock().len();
        let answer = read();
        if answer.is_none() {
            self.shown.nodes.lock().truncate(before);
        }
        answer
    }

    /// Whether words that are read now go on a receipt. If not, looking for the node that holds them can be saved.
    pub fn has_receipt(&self) -> bool {
        self.shown.is_noting.load(Ordering::Relaxed)
    }
}
