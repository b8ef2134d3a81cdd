//! Cited words among the words around them.

use stemma_graph::{Citation, Node, Result};

use crate::service::{Call, Service};

/// On each side of the quote: about a line.
const CONTEXT_BYTES: usize = 140;

/// Where a citation stands in its source.
#[derive(Debug, Clone, Default)]
pub struct Excerpt {
    pub before: String,
    pub after: String,
    pub author: Option<String>,
    pub collection: Option<String>,
}

impl Excerpt {
    fn around(source: Node<'_>, quote: &str) -> Option<Self> {
        let author = source.show().source()?.author.map(|author| source.view().directory().get(author).id.clone());
        let within = |passage: Node<'_>| {
            let text = passage.text();
            let (before, after) = context(&text, quote)?;
            passage.show();
            Some((before, after))
        };
        let (before, after) = source.passages().find_map(within).unwrap_or_default();
        Some(Self { before, after, author, collection: source.collection().map(Into::into) })
    }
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
    /// One for each citation, in order: `None` if the reader no longer sees its source.
    pub fn excerpts(&self, call: &Call, citations: &[&Citation]) -> Result<Vec<Option<Excerpt>>> {
        self.read(call, "excerpts", |view| {
            Ok(citations.iter().map(|cited| Excerpt::around(view.source(&cited.source)?, &cited.quote)).collect())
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
