//! Reading and listing sources.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use stemma_graph::revocation::WhyHidden;
use stemma_graph::source::SourceDetail;
use stemma_graph::{Error, Result};
use utoipa::{IntoParams, ToSchema};

use crate::door::Overseer;
use crate::{Call, Operation, Paging, Service};

/// How much of each text a listing gives.
const EXCERPT_BYTES: usize = 240;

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
            let source = call.caller.find_source(view, id).and_then(|node| SourceDetail::of(node, usize::MAX));
            source.ok_or_else(|| Error::not_found("source", id))
        })
    }

    pub fn sources(&self, call: &Call, query: SourceQuery) -> Result<SourcePage> {
        self.read(call, "sources", |view| {
            let paging = Paging::new(view.snapshot(), query.cursor.as_deref(), query.limit)?;
            let wanted = query.collection.as_deref().map(|name| view.symbol(name));
            let numbered = view.sources().rev().map(|node| (u64::from(node.id().0), node));
            let chosen = numbered.filter(|(number, node)| {
                paging.after.is_none_or(|after| *number < after)
                    && wanted.is_none_or(|symbol| {
                        symbol.is_some() && node.source().and_then(|source| source.collection) == symbol
                    })
            });
            let (nodes, next) = paging.take(view.snapshot(), chosen);
            let sources = nodes.into_iter().filter_map(|node| SourceDetail::of(node, EXCERPT_BYTES)).collect();
            Ok(SourcePage { sources, next })
        })
    }

    /// An admin may name any reader here, since the answer holds no content.
    pub fn why_hidden(&self, call: &Call, id: &str) -> Result<WhyHidden> {
        let snapshot = self.store.snapshot()?;
        let system = self.system_for(&call.caller, Overseer::Admin, &snapshot)?;
        let mut reader = call.who.resolve(system, snapshot.directory(), (None, None), true)?;
        if let Some(run) = &call.who.run {
            reader =
                self.join_run(&snapshot, call, Operation { name: "why_hidden", writes: false }, run, reader)?.reader;
        }
        let is_visible = snapshot.view(system, &reader).source(id).is_some();
        WhyHidden::of(&snapshot.unfiltered(system), &reader, id, is_visible)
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
