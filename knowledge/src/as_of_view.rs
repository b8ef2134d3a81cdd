//! A reader's view at one time, and what has been settled for it so far.

use std::sync::{Arc, OnceLock};

use chrono::{DateTime, Utc};
use easy_ext::ext;
use foldhash::HashMap;
use parking_lot::Mutex;
use stemma_graph::{EntityId, Node, NodeId, View};

use crate::entities::names::Naming;
use crate::index::{Entities, ViewIndex};
use crate::{EntityType, Standing, When};

/// A view, at the time when facts held and the time when the store knew them.
#[derive(Clone, Copy)]
pub struct AsOfView<'v> {
    pub(crate) view: &'v View<'v>,
    pub(crate) index: &'v Entities,
    pub(crate) as_of: DateTime<Utc>,
    /// The first node that was not yet known.
    pub(crate) horizon: NodeId,
}

/// A fact's standing, with the facts that account for it.
#[derive(Debug, Clone)]
pub(crate) struct Outcome {
    pub standing: Standing,
    pub rivals: Vec<NodeId>,
    pub successor: Option<NodeId>,
}

pub(crate) type Outcomes = HashMap<NodeId, Outcome>;

/// Lives as long as one view. A recall asks about many facts of one slot, and many texts with the same names.
#[derive(Default)]
pub(crate) struct Memo {
    now: OnceLock<DateTime<Utc>>,
    outcomes: Mutex<HashMap<(DateTime<Utc>, NodeId), Outcomes>>,
    /// By table: the type as the reader knows it.
    pub(crate) types: OnceLock<Vec<OnceLock<Option<Arc<EntityType>>>>>,
    pub(crate) namings: Mutex<HashMap<String, Arc<[Naming]>>>,
}

#[ext(ViewAsOf)]
pub impl View<'_> {
    fn at(&self, when: When) -> AsOfView<'_> {
        let snapshot = self.snapshot();
        let now = || *self.memo::<Memo>().now.get_or_init(|| Utc::now().max(snapshot.time()));
        let horizon = when.known_at.map(|moment| snapshot.first_node_after(snapshot.revision_at(moment)));
        AsOfView {
            view: self,
            index: self.index(),
            as_of: when.as_of.unwrap_or_else(now),
            horizon: horizon.unwrap_or(snapshot.next_node()),
        }
    }

    /// The view at present.
    fn now(&self) -> AsOfView<'_> {
        self.at(When::default())
    }
}

impl<'v> AsOfView<'v> {
    pub(crate) fn index(self) -> &'v Entities {
        self.index
    }

    /// The node, if the reader sees it, it is not withdrawn, and the store knew it.
    pub(crate) fn known(self, node: NodeId) -> Option<Node<'v>> {
        self.view.node(node).filter(|node| node.id() < self.horizon && node.is_live())
    }

    /// Puts on the receipt a fact whose value is being given out from the index.
    pub(crate) fn give(self, fact: NodeId) {
        if self.view.has_receipt() {
            self.known(fact).and_then(Node::fact);
        }
    }

    /// The same reader and knowledge, with every fact counted whatever its date.
    pub(crate) fn timeless(self) -> Self {
        Self { as_of: DateTime::<Utc>::MAX_UTC, ..self }
    }

    /// Whether the reader sees any fact about this very id.
    pub(crate) fn knows(self, entity: &EntityId) -> bool {
        self.index().all_facts(entity).any(|node| self.known(node).is_some())
    }

    /// The outcome of `node`, from `settle` unless its slot has been settled before.
    pub(crate) fn remembered(self, node: NodeId, settle: impl FnOnce() -> Option<Outcomes>) -> Option<Outcome> {
        let (memo, times) = (&self.view.memo::<Memo>().outcomes, (self.as_of, self.horizon));
        if let Some(outcome) = memo.lock().get(&times).and_then(|outcomes| outcomes.get(&node)) {
            return Some(outcome.clone());
        }
        let settled = settle()?;
        let outcome = settled.get(&node).cloned();
        memo.lock().entry(times).or_default().extend(settled);
        outcome
    }
}
