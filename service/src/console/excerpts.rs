//! What a page sets around memories: the words on each side of a quote, and the names of entities.

use std::collections::BTreeMap;

use stemma_graph::{Citation, EntityId, Node, Result, SourceKind, View};
use stemma_knowledge::prelude::*;

use crate::{Call, Service};

/// On each side of the quote: about a line.
const CONTEXT_BYTES: usize = 140;

/// Where a citation stands in its source.
#[derive(Debug, Clone, Default)]
pub struct Excerpt {
    pub before: String,
    pub after: String,
    pub collection: Option<String>,
    pub kind: SourceKind,
}

#[derive(Debug, Default)]
pub struct Excerpts {
    /// By source and quote.
    by_quote: BTreeMap<(String, String), Excerpt>,
    entity_names: BTreeMap<String, String>,
}

impl Excerpts {
    pub fn excerpt(&self, citation: &Citation) -> Option<&Excerpt> {
        self.by_quote.get(&(citation.source.clone(), citation.quote.clone()))
    }

    /// The name that the reader knows it by, or else its key.
    pub fn entity_name<'a>(&'a self, id: &'a str) -> &'a str {
        self.entity_names.get(id).map_or(id, String::as_str)
    }
}

fn excerpt(view: &View, Citation { source, quote, .. }: &Citation) -> Option<Excerpt> {
    let source = view.source(source)?;
    let within = |passage: Node<'_>| view.attempt(|| context(&passage.text(), quote));
    let (before, after) = source.passages().find_map(within).unwrap_or_default();
    Some(Excerpt { before, after, collection: source.collection().map(Into::into), kind: source.source()?.kind })
}

/// The words on each side of `quote`, with an ellipsis where they are cut.
fn context(text: &str, quote: &str) -> Option<(String, String)> {
    let (before, after) = text.split_once(quote)?;
    let start = before.ceil_char_boundary(before.len().saturating_sub(CONTEXT_BYTES));
    let end = after.floor_char_boundary(CONTEXT_BYTES);
    let ellipsis = |is_cut: bool| if is_cut { "…" } else { "" };
    Some(([ellipsis(start > 0), &before[start..]].concat(), [&after[..end], ellipsis(end < after.len())].concat()))
}

impl Service {
    pub fn excerpts(&self, call: &Call, citations: &[&Citation], entities: &[&str]) -> Result<Excerpts> {
        self.read(call, "excerpts", |view| {
            let mut excerpts = Excerpts::default();
            for cited in citations {
                let key = (cited.source.clone(), cited.quote.clone());
                excerpts.by_quote.extend(excerpt(view, cited).map(|excerpt| (key, excerpt)));
            }
            for &id in entities {
                excerpts.entity_names.entry(id.into()).or_insert_with(|| {
                    let entity = EntityId::from(id);
                    view.now().name(&entity).unwrap_or_else(|| entity.key().into())
                });
            }
            Ok(excerpts)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::context;

    #[test]
    fn context_is_cut_between_characters() {
        let text = format!("{}交期十四天。{}", "前".repeat(100), "后".repeat(3));
        let (before, after) = context(&text, "交期十四天。").unwrap();
        assert_eq!((before, after.as_str()), (format!("…{}", "前".repeat(46)), "后后后"));
        assert_eq!(context(&text, "absent"), None);
    }
}
