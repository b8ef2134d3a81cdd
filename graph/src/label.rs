//! Labels: the reader lists that a node rests on, all the way up. A reader sees a node only if every party is on
//! every list of its label. Labels are derived in memory and never stored.

use fixedbitset::FixedBitSet;

use crate::PrincipalId;
use crate::lookup::Interner;

/// Beyond this many parts, a label is one part of the labels that are made from it, so that a long chain of
/// derivations through distinct lists takes linear memory.
const MOST_PARTS: usize = 64;

/// Equal labels have equal readers under every directory. Labels are numbered anew at each start.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Label(pub(crate) u32);

impl Label {
    /// No list at all: the label of a node whose only inputs are tethers.
    pub(crate) const OPEN: Self = Self(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A definition's first number says what the rest are: the principals of one list, or the labels of a join.
const LIST: u32 = 0;
const JOIN: u32 = 1;

#[derive(Debug, Clone)]
pub(crate) struct Labels(Interner<[u32]>);

impl Default for Labels {
    fn default() -> Self {
        let mut definitions = Interner::<[u32]>::default();
        definitions.intern(&[JOIN]);
        Self(definitions)
    }
}

impl Labels {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn list(&mut self, readers: &[PrincipalId]) -> Label {
        self.define(LIST, readers.iter().map(|reader| reader.0).collect())
    }

    /// The principals of a label that is one list.
    pub fn readers(&self, list: Label) -> impl Iterator<Item = PrincipalId> {
        self.0.get(list.0)[1..].iter().map(|&number| PrincipalId(number))
    }

    /// The label of something that rests on all of `labels`.
    pub fn join(&mut self, labels: &[Label]) -> Label {
        if let [only] = labels {
            return *only;
        }
        let parts = labels.iter().flat_map(|label| match self.0.get(label.0) {
            [JOIN, parts @ ..] if parts.len() <= MOST_PARTS => parts,
            _ => std::slice::from_ref(&label.0),
        });
        self.define(JOIN, parts.copied().collect())
    }

    /// As [`Self::join`], but with no label nested in it, so that joining around a cycle comes to rest.
    pub fn join_flat(&mut self, labels: &[Label]) -> Label {
        self.define(JOIN, self.lists(labels).into_iter().map(|list| list.0).collect())
    }

    /// Every list in `labels`.
    pub fn lists(&self, labels: &[Label]) -> Vec<Label> {
        let mut seen: foldhash::HashSet<Label> = labels.iter().copied().collect();
        let mut open: Vec<Label> = seen.iter().copied().collect();
        let mut lists = Vec::new();
        while let Some(label) = open.pop() {
            match self.0.get(label.0) {
                [JOIN, parts @ ..] => open.extend(parts.iter().map(|&part| Label(part)).filter(|&l| seen.insert(l))),
                _ => lists.push(label),
            }
        }
        lists
    }

    /// Extends `allowed` to every label, given which lists admit the reader. A join always follows its parts.
    pub fn judge(&self, allowed: &mut FixedBitSet, mut admits: impl FnMut(&[u32]) -> bool) {
        let known = allowed.len();
        allowed.grow(self.len());
        for label in known..self.len() {
            let verdict = match self.0.get(label as u32) {
                [JOIN, parts @ ..] => parts.iter().all(|&part| allowed.contains(part as usize)),
                list => admits(&list[1..]),
            };
            allowed.set(label, verdict);
        }
    }

    fn define(&mut self, kind: u32, mut members: Vec<u32>) -> Label {
        members.sort_unstable();
        members.dedup();
        if let (JOIN, [only]) = (kind, members.as_slice()) {
            return Label(*only);
        }
        members.insert(0, kind);
        Label(self.0.intern(&members))
    }
}
