//! Sources: messages, documents and events, each with explicit readers and cut into passages.

mod detail;
mod history;
pub(crate) mod passage;
mod write;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use utoipa::ToSchema;

pub use detail::SourceDetail;
pub use history::{PastVersion, SourceHistory};
pub use passage::{Span, Stretch};
pub use write::{MOST_ID_BYTES, MOST_TEXT_BYTES, NewSource, Outcome, Written};

use crate::column::Column;
use crate::graph::Gate;
use crate::lookup::Lookup;
use crate::node::Body;
use crate::{Input, Label, Node, NodeId, PrincipalId, Relation, Snapshot, Symbol, Time};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum SourceKind {
    #[default]
    Message,
    Document,
    Event,
}

/// A source's present version. Its words are read through its [`Node`].
#[derive(Clone)]
pub struct Source {
    pub(crate) id: Box<str>,
    pub(crate) text: Box<str>,
    pub kind: SourceKind,
    /// Counts from 1, and rises with every change.
    pub version: u32,
    pub occurred_at: Time,
    pub author: Option<PrincipalId>,
    pub authoritative: bool,
    pub collection: Option<Symbol>,
    pub thread: Option<Symbol>,
    pub(crate) title: Option<Box<str>>,
    pub(crate) url: Option<Box<str>>,
    pub(crate) readers: Label,
    pub(crate) spans: SmallVec<[Span; 1]>,
    /// The first node that was written since the author, time or `authoritative` last changed.
    pub(crate) described_since: NodeId,
}

/// How the ids start of the sources that stand for an outside pipeline's datasets and jobs.
pub const DATASETS: &str = "dataset:";
pub const JOBS: &str = "job:";

/// How the id of every source starts that was written without the scope `ingest`.
const OWN_SPACES: char = '~';

/// An id or thread in the space of `owner`, who writes without `ingest`. One that is there already stays as it is.
pub fn own_id(owner: &str, id: &str) -> String {
    // Escaped, so that no owner's space lies inside another's.
    let space = format!("{OWN_SPACES}{}/", owner.replace('%', "%25").replace('/', "%2F"));
    [&space, id.strip_prefix(&space).unwrap_or(id)].concat()
}

/// Without its words.
impl std::fmt::Debug for Source {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Source").field("version", &self.version).finish_non_exhaustive()
    }
}

impl Source {
    /// Whether its author wrote it in their own name, as opposed to a connector reporting it.
    pub fn is_own(&self) -> bool {
        self.id.starts_with(OWN_SPACES)
    }
}

/// One version of a source, as a change holds it. Its passages are stored too, so no upgrade recuts them.
#[derive(Debug, Clone, Default)]
pub struct SourceVersion {
    /// `None` for a new source.
    pub node: Option<NodeId>,
    pub id: String,
    pub text: String,
    pub kind: SourceKind,
    pub occurred_at: Time,
    pub author: Option<PrincipalId>,
    pub authoritative: bool,
    pub collection: Option<String>,
    pub thread: Option<String>,
    pub title: Option<String>,
    pub url: Option<String>,
    pub readers: Vec<PrincipalId>,
    /// Those that are new take the next nodes, in order, after the source's own.
    pub spans: SmallVec<[Span; 1]>,
    /// Those that this version adds.
    pub inputs: Vec<Input>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Sources {
    pub nodes: Column<NodeId>,
    by_id: Lookup,
    /// The revisions that wrote each version after the one that created the node.
    revised: imbl::HashMap<NodeId, imbl::Vector<u64>>,
    latest_edit: u64,
}

impl Node<'_> {
    /// Whether this source only repeats another's words, as the quoted part of a mail does. It says nothing new.
    pub fn is_quotation(self) -> bool {
        let mut inputs = self.view.snapshot.graph.inputs(self.id());
        self.source().is_some_and(|source| source.author.is_none()) && inputs.any(|i| i.relation == Relation::Tethered)
    }

    /// The revisions whose ledger entries hold a source's versions, oldest first.
    pub fn revisions(self) -> Vec<u64> {
        let snapshot = self.view.snapshot;
        let later = snapshot.sources.revised.get(&self.id()).into_iter().flatten().copied();
        let mut revisions: Vec<u64> = std::iter::once(snapshot.revision_of(self.id())).chain(later).collect();
        revisions.dedup();
        revisions
    }
}

impl Snapshot {
    /// The latest revision that wrote a new version of a source; 0 if none has.
    pub fn latest_edit(&self) -> u64 {
        self.sources.latest_edit
    }

    /// The node of a source, whoever may see it, even if it is only awaited.
    pub(crate) fn source_node(&self, id: &str) -> Option<NodeId> {
        let is_it = |node| self.graph.source(NodeId(node)).is_some_and(|source| *source.id == *id);
        self.sources.by_id.find(id, is_it).map(NodeId)
    }

    pub(crate) fn apply_awaited(&mut self, id: String) {
        let node = self.next_node();
        let (source, _) = self.intern_source(SourceVersion { id, ..SourceVersion::default() }, 0);
        self.add_source(source, &[], 0);
        self.graph.flag(node, Gate::AWAITED, true);
    }

    pub(crate) fn apply_source(&mut self, version: SourceVersion) {
        let Some(node) = version.node else {
            let node = self.next_node();
            let (source, inputs) = self.intern_source(version, 1);
            let strikes = self.revocations.cover(node, None, &source);
            let passages = source.spans.len() as u32;
            self.add_source(source, &inputs, strikes);
            for place in 0..passages {
                self.graph.add(Body::Passage { source: node, place }, &[Relation::Cites.of(node)], 0);
            }
            return;
        };
        let Body::Source(before) = self.graph.bodies[node.index()].clone() else { return };
        let (mut source, inputs) = self.intern_source(version, before.version + 1);
        let description = |s: &Source| (s.author, s.occurred_at, *s.occurred_at.offset(), s.authoritative);
        let described_anew = description(&before) != description(&source);
        source.described_since = if described_anew { self.next_node() } else { before.described_since };
        let strikes = self.revocations.cover(node, Some(&before), &source);
        self.graph.strike(node, strikes as i32);

        for span in &before.spans {
            let former = (node, span.words.of(&before.text).into());
            self.graph.bodies[span.node.index()] = Body::FormerPassage(Arc::new(former));
        }
        for (place, span) in (0..).zip(&source.spans) {
            let passage = Body::Passage { source: node, place };
            if span.node < self.next_node() {
                self.graph.bodies[span.node.index()] = passage;
                self.graph.touched.push(span.node);
            } else {
                self.graph.add(passage, &[Relation::Cites.of(node)], 0);
            }
        }
        self.graph.bodies[node.index()] = Body::Source(Arc::new(source));
        self.graph.extend(node, &inputs);
        self.graph.flag(node, Gate::DELETED | Gate::AWAITED, false);
        self.graph.refresh(&[node]);
        let revision = self.revision();
        self.sources.revised.entry(node).or_default().push_back(revision);
        self.sources.latest_edit = revision;
    }

    fn add_source(&mut self, source: Source, inputs: &[Input], strikes: u32) {
        let node = self.next_node();
        // Erasure leaves an empty id.
        if !source.id.is_empty() {
            self.sources.by_id.insert(&*source.id, node.0);
        }
        self.sources.nodes.push(node);
        self.graph.add(Body::Source(Arc::new(source)), inputs, strikes);
    }

    fn intern_source(&mut self, stored: SourceVersion, version: u32) -> (Source, Vec<Input>) {
        let mut symbol = |name: Option<String>| name.map(|name| Symbol::new(self.symbols.intern(&name)));
        let source = Source {
            id: stored.id.into(),
            text: stored.text.into(),
            kind: stored.kind,
            version,
            occurred_at: stored.occurred_at,
            author: stored.author,
            authoritative: stored.authoritative,
            collection: symbol(stored.collection),
            thread: symbol(stored.thread),
            title: stored.title.map(Into::into),
            url: stored.url.map(Into::into),
            readers: self.graph.labels.list(&stored.readers),
            spans: stored.spans,
            described_since: NodeId(0),
        };
        (source, stored.inputs)
    }
}
