//! Tells an admin why a reader does not see a source.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Revocation;
use crate::graph::Gate;
use crate::{Error, IdKind, Node, PrincipalId, Reader, Result, Unfiltered, View};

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

impl WhyHidden {
    /// `is_visible` says whether `reader`'s own view has the source.
    pub fn of(view: &Unfiltered, reader: &Reader, id: &str, is_visible: bool) -> Result<Self> {
        if view.snapshot().is_erased(id) {
            let erased = HiddenReason::new(HiddenCause::Erased, Some(id.into()), format!("`{id}` was erased"));
            return Ok(Self { visible: false, reasons: vec![erased] });
        }
        let source = view.source(id).ok_or_else(|| Error::not_found("source", id))?;
        let obstacles = view.obstacles(source, reader.parties()).into_iter().take(MOST_REASONS);
        Ok(Self { visible: is_visible, reasons: obstacles.map(|found| HiddenReason::of(view, found)).collect() })
    }
}

/// One reason for which a reader does not see something.
pub enum Obstacle<'v> {
    Revoked(Node<'v>, &'v Revocation),
    Deleted(Node<'v>),
    /// A passage that it cites has been edited away, or a source's description has changed.
    Edited(Node<'v>),
    /// These parties are not among the readers of a source or of a run's audience.
    Unreadable(Node<'v>, Vec<PrincipalId>),
}

impl Unfiltered<'_> {
    /// Why `parties` do not see `node`, nearest cause first.
    pub fn obstacles<'v>(&'v self, node: Node<'v>, parties: &[PrincipalId]) -> Vec<Obstacle<'v>> {
        let (view, mut obstacles) = (self, Vec::new());
        let memberships: Vec<_> = parties.iter().map(|&party| (party, view.directory().memberships(party))).collect();
        // With each node, whether its readers and its edits still matter along the path to it.
        let (mut queue, mut seen, mut next) = (vec![(node, true, true)], foldhash::HashSet::default(), 0);
        while let Some(&(node, restricts, cited)) = queue.get(next) {
            next += 1;
            if !seen.insert((node.id(), restricts, cited)) {
                continue;
            }
            if view.snapshot.graph.is_struck(node.id()) {
                let covering = view.revocations().filter(|r| r.sources().any(|source| source == node.id()));
                obstacles.extend(covering.map(|revocation| Obstacle::Revoked(node, revocation)));
            }
            if view.snapshot.graph.gate(node.id()).has(Gate::DELETED) {
                obstacles.push(Obstacle::Deleted(node));
            }
            let inherits_edit = || node.inputs().any(|(input, how)| how.is_citation() && input.is_edited_away());
            if cited && node.is_edited_away() && !inherits_edit() {
                obstacles.push(Obstacle::Edited(node));
            }
            if let Some(list) = node.readers().filter(|_| restricts && node.kind() != crate::NodeKind::Passage) {
                let outside = memberships.iter().filter(|(_, names)| !names.iter().any(|name| list.contains(name)));
                let outside: Vec<PrincipalId> = outside.map(|(party, _)| *party).collect();
                obstacles.extend((!outside.is_empty()).then_some(Obstacle::Unreadable(node, outside)));
            }
            let step = |(input, how): (Node<'v>, crate::Relation)| {
                (input, restricts && how != crate::Relation::Tethered, cited && how.is_citation())
            };
            queue.extend(node.inputs().map(step));
        }
        obstacles
    }
}
