//! Reading and listing sources.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use stemma_graph::{Error, Node, Result, SourceKind, Time};
use utoipa::{IntoParams, ToSchema};

use crate::{Call, Paging, Service};

/// How much of each text a listing gives.
const EXCERPT_BYTES: usize = 240;

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct SourceDetail {
    pub id: String,
    /// In a listing, only its start.
    pub text: String,
    pub version: u32,
    pub kind: SourceKind,
    #[schema(value_type = String, format = DateTime)]
    pub occurred_at: Time,
    pub readers: Vec<String>,
    pub authoritative: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub author: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub collection: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thread: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
}

impl SourceDetail {
    /// A source with up to `bytes` of its text, which goes on the read's receipt.
    pub fn show(node: Node<'_>, bytes: usize) -> Option<Self> {
        let (source, directory) = (node.show().source()?, node.view().directory());
        let mut shown = 0;
        for passage in node.passages() {
            if shown >= bytes {
                break;
            }
            shown += passage.show().text().len();
        }
        Some(Self {
            id: source.id.to_string(),
            text: source.text[..source.text.floor_char_boundary(bytes)].into(),
            version: source.version,
            kind: source.kind,
            occurred_at: source.occurred_at,
            readers: directory.ids(node.readers()?),
            authoritative: source.authoritative,
            title: source.title.as_deref().map(Into::into),
            author: source.author.map(|author| directory.get(author).id.clone()),
            collection: node.collection().map(Into::into),
            thread: node.thread().map(Into::into),
            url: source.url.as_deref().map(Into::into),
        })
    }
}

#[derive(Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct SourceQuery {
    pub collection: Option<String>,
    /// The `next` of the page before.
    pub cursor: Option<String>,
    /// 100 by default, 10,000 at most.
    pub limit: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct SourcePage {
    /// The last one written comes first.
    pub sources: Vec<SourceDetail>,
    pub next: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Collection {
    pub name: String,
    /// How many of its sources the reader sees.
    pub sources: usize,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct CollectionList {
    pub collections: Vec<Collection>,
}

impl Service {
    /// The source with this id or, failing that, the one that the caller wrote under it.
    pub fn source(&self, call: &Call, id: &str) -> Result<SourceDetail> {
        self.read(call, "source", |view| {
            let source = call.caller.find_source(view, id).and_then(|node| SourceDetail::show(node, usize::MAX));
            source.ok_or_else(|| Error::not_found("source", id))
        })
    }

    pub fn sources(&self, call: &Call, query: SourceQuery) -> Result<SourcePage> {
        self.read(call, "sources", |view| {
            let paging = Paging::new(view.snapshot(), query.cursor.as_deref(), query.limit)?;
            let numbered = view.sources().rev().map(|node| (u64::from(node.id().0), node));
            let chosen = numbered.filter(|(number, node)| {
                paging.after.is_none_or(|after| *number < after)
                    && query.collection.as_deref().is_none_or(|name| node.collection() == Some(name))
            });
            let (nodes, next) = paging.take(view.snapshot(), chosen);
            let sources = nodes.into_iter().filter_map(|node| SourceDetail::show(node, EXCERPT_BYTES)).collect();
            Ok(SourcePage { sources, next })
        })
    }

    pub fn collections(&self, call: &Call) -> Result<CollectionList> {
        self.read(call, "collections", |view| {
            let mut counts = foldhash::HashMap::default();
            for node in view.sources() {
                counts.entry(node.source().and_then(|source| source.collection)).or_insert((node, 0)).1 += 1;
            }
            let named = counts.into_values().filter_map(|(node, count)| Some((node.collection()?, count)));
            let sorted = named.collect::<BTreeMap<_, _>>().into_iter();
            Ok(CollectionList {
                collections: sorted.map(|(name, sources)| Collection { name: name.into(), sources }).collect(),
            })
        })
    }
}
