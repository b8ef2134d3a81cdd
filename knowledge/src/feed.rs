//! The change feed: what differs between the values that a reader had and those that it has.
//!
//! Nothing is stored for it. New facts are replayed through the reader's present view, so a hidden one raises no
//! event. For older facts that were hidden or revealed, a follower compares its last view with the new one; a cursor
//! carries a digest of what was visible, and so can at least tell that something was.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use stemma_graph::fact::Origin;
use stemma_graph::{
    EntityId, Error, IdKind, Node, NodeId, NodeKind, NodeSet, Reader, Result, Snapshot, Status, System, View,
};
use utoipa::ToSchema;

use crate::AsOfView;
use crate::index::NodeIndexed;
use crate::prelude::*;

/// When more fields than this are hidden or revealed at once, reading afresh is cheaper than hearing of each.
const MOST_REVISED_FIELDS: usize = 10_000;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum FeedEvent {
    /// A field has another value for this reader.
    Value {
        entity: EntityId,
        field: String,
        /// Null if it has none any more.
        value: Json,
        fact: Option<String>,
        status: Option<Status>,
        sources: Vec<String>,
    },
    /// An entity now goes by another's id or, with null, by its own again.
    Merge { entity: EntityId, into: Option<EntityId> },
    /// Memories that the run was given may no longer be shown to its reader.
    Withdrawn { run: String, memories: Vec<String>, manifests: Vec<String> },
    /// Values from before the cursor have been hidden or revealed. Read the entities afresh.
    Reset,
}

/// How far a follower has got.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Position {
    /// The first node that it has not been told about.
    horizon: NodeId,
    as_of: DateTime<Utc>,
    /// Of the visible facts below the horizon.
    digest: u64,
}

/// Follows one reader's values from snapshot to snapshot.
pub struct Follower {
    position: Position,
    /// As the client has it. It differs only until a reset that is due has been told.
    told: Position,
    snapshot: Arc<Snapshot>,
    system: System,
    reader: Reader,
    /// Facts below the horizon whose time has not come.
    pending: BTreeSet<NodeId>,
}

/// What a fact can change: one field of an entity, or with `None` which entity it is.
type Subject = (EntityId, Option<Arc<str>>);

/// Chooses the entities to be told about.
type Wanted<'a> = &'a dyn Fn(&EntityId) -> bool;

impl Follower {
    /// The cursor from which every change is told.
    pub const BEGINNING: &str = "start";

    /// Starts at a cursor, or else at present.
    pub fn new(system: &System, snapshot: Arc<Snapshot>, reader: Reader, cursor: Option<&str>) -> Result<Self> {
        let view = snapshot.view(system, &reader);
        let present = Position { horizon: snapshot.next_node(), as_of: view.now().as_of, digest: 0 };
        let given = match cursor {
            None => None,
            Some(Self::BEGINNING) => Some(Position { horizon: NodeId(0), ..present }),
            Some(cursor) => {
                Some(Position::parse(&snapshot, cursor).filter(|at| at.horizon <= present.horizon).ok_or_else(
                    || Error::Invalid(format!("cursor: pass one from an earlier event, or `{}`", Self::BEGINNING)),
                )?)
            }
        };
        let (mut position, mut pending) = (Position { digest: 0, ..given.unwrap_or(present) }, BTreeSet::new());
        let (seen, salt) = (view.visible().ones().take_while(|node| *node < position.horizon.index()), salt(&snapshot));
        for node in seen.filter_map(|node| view.node(NodeId(node as u32))).filter(|node| bears_on(*node).is_some()) {
            position.digest ^= mark(node, salt);
            pending.extend((node.occurred_at() > position.as_of).then_some(node.id()));
        }
        drop(view);
        let resumed = given.unwrap_or(position);
        Ok(Self { position, told: resumed, snapshot, system: system.clone(), reader, pending })
    }

    pub fn cursor(&self) -> String {
        self.told.cursor(&self.snapshot)
    }

    /// Moves on to `view`, which must be a reader's view of `snapshot`. Returns events with the cursor from which to
    /// resume after each, and stops once it has about `limit`.
    pub fn advance(
        &mut self,
        snapshot: &Arc<Snapshot>,
        view: &View<'_>,
        limit: usize,
        wanted: Wanted<'_>,
    ) -> Vec<(FeedEvent, String)> {
        let (mut events, salt) = (Vec::new(), salt(snapshot));
        let mut start = self.told;
        let mut tell = |told: Vec<FeedEvent>, end: Position| {
            // A follower that is cut off among the events of one step gets that whole step again.
            let last = told.len();
            events.extend(
                (1..).zip(told).map(|(n, event)| (event, if n == last { end } else { start }.cursor(snapshot))),
            );
            start = end;
            events.len()
        };
        let revised = self.revise(view, salt, wanted);
        let mut count = tell(revised, self.position);

        let now = AsOfView { as_of: self.position.as_of, ..view.now() };
        while self.position.horizon < now.horizon && count < limit {
            let before = AsOfView { horizon: self.position.horizon, ..now };
            self.position.horizon.0 += 1;
            let Some((node, subject)) = view.node(before.horizon).and_then(|node| Some((node, subject(node)?))) else {
                continue;
            };
            self.position.digest ^= mark(node, salt);
            self.pending.extend((node.occurred_at() > now.as_of).then_some(node.id()));
            count = tell(
                differences(before, AsOfView { horizon: self.position.horizon, ..now }, [subject], wanted),
                self.position,
            );
        }
        (self.snapshot, self.told) = (snapshot.clone(), self.position);
        if let Some(reader) = view.reader() {
            self.reader = reader.clone();
        }
        events
    }

    /// What has become of the facts below the horizon: hidden, revealed, redated, or come into their time.
    fn revise(&mut self, view: &View<'_>, salt: u64, wanted: Wanted<'_>) -> Vec<FeedEvent> {
        let (old, horizon) = (self.snapshot.view(&self.system, &self.reader), self.position.horizon);
        let before = AsOfView { as_of: self.position.as_of, horizon, ..old.now() };
        let after = AsOfView { as_of: view.now().as_of.max(before.as_of), horizon, ..view.now() };
        let touched = view.snapshot().changed_since(self.snapshot.revision());
        let must_reset = touched.is_none() || self.told != self.position;
        let sources = touched
            .into_iter()
            .flatten()
            .filter_map(|node| view.node(node))
            .filter(|node| node.kind() == NodeKind::Source);
        let mut nodes: BTreeSet<NodeId> = sources.flat_map(Node::dependents).map(|(node, _)| node.id()).collect();
        if !Arc::ptr_eq(old.visible(), view.visible()) {
            let mut flipped = NodeSet::clone(view.visible());
            flipped.symmetric_difference_with(old.visible());
            nodes.extend(flipped.ones().take_while(|node| *node < horizon.index()).map(|node| NodeId(node as u32)));
        }
        nodes.extend(
            self.pending.iter().filter(|node| after.known(**node).is_none_or(|node| node.occurred_at() <= after.as_of)),
        );

        let mut subjects = BTreeSet::new();
        for id in nodes {
            self.pending.remove(&id);
            self.pending.extend(
                after
                    .known(id)
                    .filter(|node| bears_on(*node).is_some() && node.occurred_at() > after.as_of)
                    .map(Node::id),
            );
            for (node, subject) in
                [before, after].into_iter().filter_map(|at| Some((at.known(id)?, subject(at.known(id)?)?)))
            {
                self.position.digest ^= mark(node, salt);
                subjects.insert(subject);
            }
        }
        self.position.as_of = after.as_of;
        if must_reset || subjects.len() > MOST_REVISED_FIELDS {
            return vec![FeedEvent::Reset];
        }
        differences(before, after, subjects, wanted)
    }
}

impl Position {
    fn cursor(self, snapshot: &Snapshot) -> String {
        let horizon = snapshot.mint(IdKind::Cursor, self.horizon.0.into());
        format!("{horizon}-{:x}-{:016x}", self.as_of.timestamp_micros(), self.digest)
    }

    fn parse(snapshot: &Snapshot, cursor: &str) -> Option<Self> {
        let [horizon, as_of, digest] = cursor.split('-').collect::<Vec<_>>()[..] else { return None };
        Some(Self {
            horizon: NodeId(snapshot.number(IdKind::Cursor, horizon)?.try_into().ok()?),
            as_of: DateTime::from_timestamp_micros(i64::from_str_radix(as_of, 16).ok()?)?
                .min(Utc::now().max(snapshot.time())),
            digest: u64::from_str_radix(digest, 16).ok()?,
        })
    }
}

/// The field value or merge that a node is, or is a verdict on.
fn bears_on(node: Node<'_>) -> Option<&Origin> {
    let fact = node.indexed_fact().or_else(|| node.indexed_verdict().and(node.inputs().next())?.0.indexed_fact())?;
    Some(&fact.origin).filter(|origin| matches!(origin, Origin::Field(_) | Origin::Merge(_)))
}

fn subject(node: Node<'_>) -> Option<Subject> {
    match bears_on(node)? {
        Origin::Field(value) => Some((value.entity.clone(), Some(value.field.clone()))),
        Origin::Merge(merge) => Some((merge.entity.clone(), None)),
        Origin::Extracted { .. } | Origin::Written { .. } => None,
    }
}

/// Keeps a digest from telling how many nodes there are.
fn salt(snapshot: &Snapshot) -> u64 {
    snapshot.fingerprint(b"change feed").first_chunk().copied().map_or(0, u64::from_le_bytes)
}

/// A node's share in a digest: all that can change about a visible fact. The mixing is SplitMix64's, which unlike the
/// standard hashers is the same in every build.
fn mark(node: Node<'_>, salt: u64) -> u64 {
    let mix = |x: u64| {
        let x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        x ^ (x >> 31)
    };
    let source = node.indexed_fact().and_then(|fact| node.view().node(fact.field_value()?.source)?.source());
    let identity = u64::from(node.id().0) << 1 | u64::from(source.is_some_and(|source| source.authoritative));
    mix(mix(identity ^ salt) ^ node.occurred_at().timestamp_micros().cast_unsigned())
}

fn differences(
    before: AsOfView<'_>,
    after: AsOfView<'_>,
    subjects: impl IntoIterator<Item = Subject>,
    wanted: Wanted<'_>,
) -> Vec<FeedEvent> {
    let (mut moved, mut fields) = (BTreeMap::new(), BTreeSet::<(EntityId, Arc<str>)>::new());
    for (entity, field) in subjects {
        if let Some(field) = field {
            fields.insert((after.canonical(&entity), field));
            continue;
        }
        let names = after.view.entity_type(entity.type_name()).into_iter().flat_map(|it| it.fields.keys());
        for member in before.members(&entity).into_iter().chain(after.members(&entity)) {
            let is = after.canonical(&member);
            fields.extend(names.clone().map(|name| (is.clone(), name.as_str().into())));
            if before.canonical(&member) != is && wanted(&member) {
                moved.insert(member, is);
            }
        }
    }
    let merge = |(entity, is): (EntityId, EntityId)| {
        after.latest_merge(&entity).and_then(Node::fact);
        FeedEvent::Merge { into: (is != entity).then_some(is), entity }
    };
    let mut events: Vec<FeedEvent> = moved.into_iter().map(merge).collect();
    let changed = fields.into_iter().filter(|(entity, _)| wanted(entity)).filter(|(entity, field)| {
        after.view.weigh(|| {
            // An entity that was merged away had no values of its own.
            let had = if before.canonical(entity) == *entity { before.values(entity, field) } else { Vec::new() };
            had != after.values(entity, field)
        })
    });
    events.extend(changed.map(|(entity, field)| {
        let (value, fact, status, sources) = match after.state(&entity, &field) {
            Some(state) => (state.value, Some(state.fact), Some(state.status), state.sources),
            None => (Json::Null, None, None, Vec::new()),
        };
        FeedEvent::Value { entity, field: field.to_string(), value, fact, status, sources }
    }));
    events
}
