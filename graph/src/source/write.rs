//! Writing, editing and deleting sources.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use utoipa::ToSchema;

use super::{Source, SourceKind, SourceVersion, Span, passage};
use crate::graph::Gate;
use crate::{Change, DerivedFrom, Draft, Error, InRun, Input, NodeId, NodeKind, Relation, Result, Time, check_id};

pub const MOST_TEXT_BYTES: usize = 16 << 20;
/// Also for a collection and a thread.
pub const MOST_ID_BYTES: usize = 2_048;
const MOST_TITLE_OR_URL_BYTES: usize = 8_192;
const MOST_READERS: usize = 100_000;

/// A message, document or event. Posting an id again replaces every field, except that inputs only accumulate.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewSource {
    pub id: String,
    /// In a document, lines that start with `#` are headings.
    pub text: String,
    /// The users, agents and groups that may read it. Nothing is public by default.
    pub readers: Vec<String>,
    /// When it was said. Relative dates in its text count from this time and offset.
    #[schema(value_type = String, format = DateTime)]
    pub occurred_at: Time,
    #[serde(default)]
    pub kind: SourceKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub author: Option<String>,
    /// The channel, mailbox or folder that it belongs to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub collection: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thread: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// Whether its unhedged words count as verified. Needs the scope `ingest`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub authoritative: bool,
    #[serde(default, skip_serializing_if = "DerivedFrom::is_empty")]
    pub derived_from: DerivedFrom,
    /// Sources that it quotes, which need not have arrived yet. Revoking one hides this source, but their readers
    /// do not restrict it. Needs the scope `ingest`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tethered_to: Vec<String>,
}

impl NewSource {
    pub fn new(id: impl Into<String>, text: impl Into<String>, readers: Vec<String>, occurred_at: Time) -> Self {
        Self {
            id: id.into(),
            text: text.into(),
            readers,
            occurred_at,
            kind: SourceKind::default(),
            title: None,
            author: None,
            collection: None,
            thread: None,
            url: None,
            authoritative: false,
            derived_from: DerivedFrom::default(),
            tethered_to: Vec::new(),
        }
    }

    /// Checks the limits that do not depend on the store.
    pub fn check(&self) -> Result<()> {
        check_id("id", &self.id, MOST_ID_BYTES)?;
        self.tethered_to.iter().try_for_each(|id| check_id("tethered_to", id, MOST_ID_BYTES))?;
        Error::check_limit("text", self.text.len(), MOST_TEXT_BYTES, "bytes")?;
        Error::check_limit("readers", self.readers.len(), MOST_READERS, "entries")?;
        crate::check_time("occurred_at", Some(self.occurred_at))?;
        let optional = [
            ("collection", &self.collection, MOST_ID_BYTES),
            ("thread", &self.thread, MOST_ID_BYTES),
            ("title", &self.title, MOST_TITLE_OR_URL_BYTES),
            ("url", &self.url, MOST_TITLE_OR_URL_BYTES),
        ];
        optional.into_iter().try_for_each(|(field, value, most)| {
            Error::check_limit(field, value.as_ref().map_or(0, String::len), most, "bytes")
        })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Created,
    Updated,
    Unchanged,
    /// It stays hidden. Unless it was erased it is stored all the same, and shows once the revocation is lifted.
    Revoked,
}

#[derive(Debug, Clone, Copy)]
pub struct Written {
    /// `None` if the source was erased.
    pub node: Option<NodeId>,
    pub version: u32,
    pub outcome: Outcome,
}

impl Draft<'_> {
    /// Creates or edits a source. `inputs` is its `derived_from`, from [`Draft::inputs`]; the caller has decided that
    /// the writer may use this id, author and tethers.
    pub fn put_source(&mut self, new: &NewSource, mut inputs: Vec<Input>, run: Option<&InRun>) -> Result<Written> {
        new.check()?;
        let Some(new) = &self.screened(new) else {
            return Ok(Written { node: None, version: 0, outcome: Outcome::Revoked });
        };
        let mut version = self.resolve_source(new)?;
        for original in new.tethered_to.iter().filter(|&id| *id != new.id) {
            inputs.push(Relation::Tethered.of(self.source_or_awaited(original)?));
        }
        version.node = self.source_node(&new.id);
        version.inputs = self.new_inputs(version.node, inputs)?;
        let before = version.node.and_then(|node| Some((self.graph.source(node)?, self.graph.gate(node))));
        let outcome = match before {
            Some((_, gate)) if gate.has(Gate::AWAITED) => Outcome::Created,
            Some((source, gate)) if !gate.has(Gate::DELETED) && self.is_same(source, &version) => Outcome::Unchanged,
            Some(_) => Outcome::Updated,
            None => Outcome::Created,
        };
        if outcome != Outcome::Unchanged {
            if let Some(run) = run {
                version.inputs.extend(self.inherit(run)?);
            }
            self.check_inputs(&version.inputs)?;
            version.spans = self.spans(&version);
        }
        let node = version.node.unwrap_or(self.next_node());
        if outcome != Outcome::Unchanged {
            self.push(Change::Source(Box::new(version)))?;
        }
        Ok(Written {
            node: Some(node),
            version: self.graph.source(node).map_or(0, |source| source.version),
            outcome: if self.graph.is_struck(node) { Outcome::Revoked } else { outcome },
        })
    }

    /// Hides a source until it is posted again. Returns whether there was one to hide.
    pub fn delete_source(&mut self, id: &str) -> Result<bool> {
        let present = self.source_node(id).filter(|&node| !self.graph.gate(node).has(Gate::DELETED | Gate::AWAITED));
        present.map(|node| self.push(Change::Deleted(node))).transpose().map(|deleted| deleted.is_some())
    }

    pub(crate) fn source_or_awaited(&mut self, id: &str) -> Result<NodeId> {
        let next = self.next_node();
        self.source_node(id).map_or_else(|| self.push(Change::Awaited { id: id.into() }).map(|()| next), Ok)
    }

    fn resolve_source(&self, new: &NewSource) -> Result<SourceVersion> {
        let author = new.author.as_deref().map(|author| self.directory.resolve(author)).transpose();
        Ok(SourceVersion {
            id: new.id.clone(),
            text: new.text.clone(),
            kind: new.kind,
            occurred_at: new.occurred_at,
            author: author.map_err(|error| error.at("author"))?,
            authoritative: new.authoritative,
            collection: new.collection.clone(),
            thread: new.thread.clone(),
            title: new.title.clone(),
            url: new.url.clone(),
            readers: self.directory.resolve_all(&new.readers).map_err(|error| error.at("readers"))?,
            ..SourceVersion::default()
        })
    }

    /// Those of `inputs` that the source does not have yet.
    fn new_inputs(&self, source: Option<NodeId>, mut inputs: Vec<Input>) -> Result<Vec<Input>> {
        if inputs.is_empty() {
            return Ok(inputs);
        }
        let mut known: foldhash::HashSet<Input> = source.into_iter().flat_map(|s| self.graph.inputs(s)).collect();
        inputs.retain(|input| known.insert(*input));
        if let Some(source) = source.filter(|_| inputs.iter().any(|input| input.relation.is_citation())) {
            let below = self.graph.descendants(&[source]);
            if inputs.iter().any(|input| input.relation.is_citation() && below.binary_search(&input.node).is_ok()) {
                return Err(Error::Invalid("derived_from: this would be a cycle, as it rests on this source".into()));
            }
        }
        Ok(inputs)
    }

    fn is_same(&self, source: &Source, version: &SourceVersion) -> bool {
        let name = |symbol: Option<crate::Symbol>| symbol.map(|symbol| self.symbols.get(symbol.number()));
        version.inputs.is_empty()
            && *source.text == version.text
            && (source.kind, source.author, source.authoritative)
                == (version.kind, version.author, version.authoritative)
            && (source.occurred_at, source.occurred_at.offset()) == (version.occurred_at, version.occurred_at.offset())
            && (name(source.collection), name(source.thread))
                == (version.collection.as_deref(), version.thread.as_deref())
            && (source.title.as_deref(), source.url.as_deref()) == (version.title.as_deref(), version.url.as_deref())
            && self.graph.labels.readers(source.readers).eq(version.readers.iter().copied())
    }

    /// A passage is known by its source and its words: one that the source has or once had keeps its node.
    fn spans(&self, version: &SourceVersion) -> SmallVec<[Span; 1]> {
        let before = version.node.and_then(|node| self.graph.source(node));
        if let Some(before) = before.filter(|s| s.version > 0 && *s.text == version.text && s.kind == version.kind) {
            return before.spans.clone();
        }
        let view = version.node.map(|_| self.everything());
        let source = view.as_ref().zip(version.node).and_then(|(view, node)| view.node(node));
        let passages = source.into_iter().flat_map(|source| source.dependents()).map(|(node, _)| node);
        let known: foldhash::HashMap<_, NodeId> =
            passages.filter(|node| node.kind() == NodeKind::Passage).map(|node| (node.text(), node.id())).collect();

        let mut next = self.next_node().0 + u32::from(version.node.is_none());
        let mut seen = foldhash::HashSet::default();
        let mut cuts = passage::cut(&version.text, version.kind);
        if cuts.len() > 1 {
            cuts.retain(|(words, _)| seen.insert(words.of(&version.text)));
        }
        let span = |(words, heading): (passage::Stretch, _)| {
            let node = known.get(words.of(&version.text)).copied().unwrap_or_else(|| {
                next += 1;
                NodeId(next - 1)
            });
            Span { node, words, heading }
        };
        cuts.into_iter().map(span).collect()
    }
}
