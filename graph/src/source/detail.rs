//! A source as a reader is given it.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Node, SourceKind, Time};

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
    /// A source with up to `bytes` of its text.
    pub fn of(node: Node<'_>, bytes: usize) -> Option<Self> {
        let (source, directory) = (node.source()?, node.view().directory());
        Some(Self {
            id: source.id.to_string(),
            text: node.opening(bytes).into(),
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
