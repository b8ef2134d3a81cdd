//! The review queue: what one reader could settle with a word. It is worked out from that reader's view at each
//! read, so nothing in it is stored but a person's choice to dismiss an item.

mod findings;
mod names;
mod resolution;

use serde::{Deserialize, Serialize};
use stemma_graph::{EntityId, NodeId, Records, View, Wordless};
use stemma_knowledge::prelude::*;
use stemma_knowledge::{Memory, When};
use utoipa::ToSchema;

pub use self::resolution::{Resolution, Resolved, resolve};

/// Why an item is in the queue. The queue is in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ReviewKind {
    /// Facts that contradict each other.
    Dispute,
    /// A fact that the reader wrote, and that was withdrawn with one of its inputs.
    Orphan,
    /// A stated fact that is repeated, relied on or about a field.
    Confirmation,
    /// Two entities with similar names.
    Merge,
    /// A frequent name that no entity has.
    Entity,
}

impl ReviewKind {
    pub const ALL: [Self; 5] = [Self::Dispute, Self::Orphan, Self::Confirmation, Self::Merge, Self::Entity];

    pub fn name(self) -> &'static str {
        match self {
            Self::Dispute => "dispute",
            Self::Orphan => "orphan",
            Self::Confirmation => "confirmation",
            Self::Merge => "merge",
            Self::Entity => "entity",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ReviewAction {
    /// Verify a fact. In a dispute, refute its rivals too.
    Confirm,
    Refute,
    /// Create the entity, make the merge, or write a disputing statement's value to the field.
    Accept,
    /// Write a lost fact afresh.
    Restate,
    /// Take the item off one's own queue.
    Dismiss,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ReviewItem {
    pub id: String,
    pub kind: ReviewKind,
    /// One sentence for a person.
    pub reason: String,
    /// The facts concerned, or for a proposed entity some passages that name it.
    pub memories: Vec<Memory>,
    /// For a merge, the entity that would give up its id, and the one that it would join.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub entities: Vec<EntityId>,
    /// The name of a proposed entity.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// What can be done with it, given the right role.
    pub actions: Vec<ReviewAction>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ReviewQueue {
    pub items: Vec<ReviewItem>,
    /// How many there are in all.
    pub total: usize,
}

/// An item before anything of it is shown.
struct Finding {
    id: String,
    kind: ReviewKind,
    reason: String,
    nodes: Vec<NodeId>,
    entities: Vec<EntityId>,
    name: Option<String>,
    /// What a lost fact may be restated on.
    sources: Vec<String>,
    actions: Vec<ReviewAction>,
}

/// Its reason and name come from its nodes and entities, which are read again when it is listed.
impl Wordless for Finding {}

impl Finding {
    /// `key` is what makes it the same item from one read to the next. Its id gives none of that away.
    fn new(view: &View, kind: ReviewKind, key: &str, reason: String, actions: &[ReviewAction]) -> Self {
        let mark = view.snapshot().fingerprint(format!("review/{}/{key}", kind.name()).as_bytes());
        let id =
            format!("{}_{:032x}", kind.name(), u128::from_le_bytes(mark.first_chunk().copied().unwrap_or_default()));
        let actions = [actions, &[ReviewAction::Dismiss]].concat();
        Self { id, kind, reason, nodes: Vec::new(), entities: Vec::new(), name: None, sources: Vec::new(), actions }
    }
}

/// The first `limit` open items of these kinds.
pub fn queue(view: &View, records: &Records, kinds: &[ReviewKind], limit: usize) -> ReviewQueue {
    let wanted = ReviewKind::ALL.into_iter().filter(|kind| kinds.contains(kind));
    let findings: Vec<Finding> = wanted.flat_map(|kind| open(view, records, kind)).collect();
    let total = findings.len();
    let item = |Finding { id, kind, reason, nodes, entities, name, actions, .. }: Finding| {
        let memories = nodes.into_iter().filter_map(|node| view.node(node)?.memory(When::default())).collect();
        let entities = entities.iter().map(|entity| view.given_id(entity)).collect();
        ReviewItem { id, kind, reason, memories, entities, name, actions }
    };
    ReviewQueue { items: findings.into_iter().take(limit).map(item).collect(), total }
}

fn open(view: &View, records: &Records, kind: ReviewKind) -> Vec<Finding> {
    let mut findings = view.weigh(|| match kind {
        ReviewKind::Dispute => findings::disputes(view),
        ReviewKind::Orphan => findings::orphans(view),
        ReviewKind::Confirmation => findings::confirmations(view),
        ReviewKind::Merge => findings::merges(view),
        ReviewKind::Entity => names::proposals(view),
    });
    findings.retain(|finding| records.record(&dismissal(view, &finding.id)).is_none());
    findings
}

/// Each person dismisses for themselves: a shared mark would tell what others have seen.
fn dismissal(view: &View, item: &str) -> String {
    format!("consolidation/dismissed/{}/{item}", view.reader().map_or(0, |reader| reader.actor().index()))
}
