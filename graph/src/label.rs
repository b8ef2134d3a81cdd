//! Labels: the reader lists that a node rests on, all the way up. A reader sees a node only if every party is on
//! every list of its label. Labels are derived in memory and never stored.

use fixedbitset::FixedBitSet;

use crate::PrincipalId;
use crate::column::Column;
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
pub(crate) struct Labels {
    definitions: Interner<[u32]>,
    /// By principal, the lists that name it; ascending.
    naming: Column<Column<u32>>,
    /// Ascending.
    joins: Column<u32>,
}

impl Default for Labels {
    fn default() -> Self {
        let mut labels = Self { definitions: Interner::default(), naming: Column::default(), joins: Column::default() };
        labels.define(JOIN, Vec::new());
        labels
    }
}

impl Labels {
    pub fn len(&self) -> usize {
        self.definitions.len()
    }

    pub fn list(&mut self, readers: &[PrincipalId]) -> Label {
        self.define(LIST, readers.iter().map(|reader| reader.0).collect())
    }

    /// The principals of a label that is one list.
    pub fn readers(&self, list: Label) -> impl Iterator<Item = PrincipalId> {
        self.definitions.get(list.0)[1..].iter().map(|&number| PrincipalId(number))
    }

    /// The label of something that rests on all of `labels`.
    pub fn join(&mut self, labels: &[Label]) -> Label {
        if let [only] = labels {
            return *only;
        }
        let parts = labels.iter().flat_map(|label| match self.definitions.get(label.0) {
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
            match self.definitions.get(label.0) {
                [JOIN, parts @ ..] => open.extend(parts.iter().map(|&part| Label(part)).filter(|&l| seen.insert(l))),
                _ => lists.push(label),
            }
        }
        lists
    }

    /// Extends `allowed` to every label. Only a list that names one of `candidates` can admit the reader: surely, if
    /// that one is marked, and otherwise if `admits` says so. So the cost follows what the reader might see.
    pub fn judge(
        &self,
        allowed: &mut FixedBitSet,
        candidates: &[(PrincipalId, bool)],
        mut admits: impl FnMut(&[u32]) -> bool,
    ) {
        let known = allowed.len() as u32;
        allowed.grow(self.len());
        for &(principal, is_enough) in candidates {
            let lists = self.naming.get(principal.index()).into_iter().flat_map(|lists| lists.iter().rev());
            for &list in lists.take_while(|&&list| list >= known) {
                if is_enough || admits(&self.definitions.get(list)[1..]) {
                    allowed.insert(list as usize);
                }
            }
        }
        // A join always follows its parts.
        for place in self.joins.partition_point(|&join| join < known)..self.joins.len() {
            let (join, is_allowed) = (self.joins[place], |&part: &u32| allowed.contains(part as usize));
            allowed.set(join as usize, self.definitions.get(join)[1..].iter().all(is_allowed));
        }
    }

    fn define(&mut self, kind: u32, mut members: Vec<u32>) -> Label {
        members.sort_unstable();
        members.dedup();
        if let (JOIN, [only]) = (kind, members.as_slice()) {
            return Label(*only);
        }
        members.insert(0, kind);
        let (next, label) = (self.len() as u32, self.definitions.intern(&members));
        if label == next && kind == JOIN {
            self.joins.push(label);
        } else if label == next {
            for principal in members[1..].iter().map(|&principal| principal as usize) {
                while self.naming.len() <= principal {
                    self.naming.push(Column::default());
                }
                self.naming[principal].push(label);
            }
        }
        Label(label)
    }
}
