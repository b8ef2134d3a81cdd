//! Tells an admin why a reader does not see a source.

use serde::{Deserialize, Serialize};
use stemma_graph::revocation::Obstacle;
use stemma_graph::{Error, IdKind, Node, Result, View};
use utoipa::ToSchema;

use crate::oversight::Overseer;
use crate::{Call, Service};

const MOST_REASONS: usize = 100;

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct WhyHidden {
    pub visible: bool,
    /// The nearest first, 100 at most.
    pub reasons: Vec<HiddenReason>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum HiddenCause {
    Unreadable,
    Revoked,
    Deleted,
    Edited,
    Erased,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct HiddenReason {
    pub cause: HiddenCause,
    /// The source that it applies to: the one asked about, or one that it rests on.
    pub source: Option<String>,
    /// The parties that may not read it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parties: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revocation: Option<String>,
    /// The same, as a sentence.
    pub detail: String,
}

impl HiddenReason {
    fn new(cause: HiddenCause, source: Option<String>, detail: String) -> Self {
        Self { cause, source, parties: Vec::new(), revocation: None, detail }
    }

    fn of(view: &View, obstacle: Obstacle<'_>) -> Self {
        let about = |cause, node: Node<'_>, predicate: &str| {
            let source = node.source().map(|source| source.id.to_string());
            let subject = match (&source, node.audience()) {
                (Some(id), _) => format!("`{id}`"),
                (None, Some(audience)) => format!("what is written in the run `{}`", audience.run),
                (None, None) => "a fact that it cites".into(),
            };
            Self::new(cause, source, format!("{subject} {predicate}"))
        };
        match obstacle {
            Obstacle::Deleted(node) => about(HiddenCause::Deleted, node, "was deleted by its connector"),
            Obstacle::Edited(node) => about(HiddenCause::Edited, node, "has changed since it was cited"),
            Obstacle::Revoked(node, revocation) => {
                let id = view.snapshot().mint(IdKind::Revocation, revocation.number);
                let reason = about(HiddenCause::Revoked, node, &format!("is revoked by {id}: {}", revocation.reason));
                Self { revocation: Some(id), ..reason }
            }
            Obstacle::Unreadable(node, parties) => {
                let (parties, readers) =
                    (view.directory().ids(parties), view.directory().ids(node.readers().unwrap_or_default()));
                let readers = if readers.is_empty() { "nobody".into() } else { readers.join(", ") };
                let predicate = format!("is for {readers}, which leaves out {}", parties.join(", "));
                Self { parties, ..about(HiddenCause::Unreadable, node, &predicate) }
            }
        }
    }
}

impl Service {
    /// An admin may name any reader here, since the answer holds no content.
    pub fn why_hidden(&self, call: &Call, id: &str) -> Result<WhyHidden> {
        let snapshot = self.store.snapshot()?;
        let view = self.oversee(&call.caller, Overseer::Admin, &snapshot)?;
        let mut reader = call.who.resolve(snapshot.directory(), (None, None), true)?;
        if let Some(run) = &call.who.run {
            let operation = crate::Operation { name: "why_hidden", writes: false };
            reader = self.join_run(&snapshot, call, operation, run, reader)?.reader;
        }
        if snapshot.is_erased(id) {
            let erased = HiddenReason::new(HiddenCause::Erased, Some(id.into()), format!("`{id}` was erased"));
            return Ok(WhyHidden { visible: false, reasons: vec![erased] });
        }
        let obstacles = view.source(id).ok_or_else(|| Error::not_found("source", id))?.obstacles(reader.parties());
        Ok(WhyHidden {
            visible: snapshot.view(&reader).source(id).is_some(),
            reasons: obstacles.into_iter().take(MOST_REASONS).map(|found| HiddenReason::of(&view, found)).collect(),
        })
    }
}
