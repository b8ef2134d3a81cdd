//! The change feed.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use stemma_graph::ledger::ReceiptScan;
use stemma_graph::receipt::ReceiptKind;
use stemma_graph::{EntityId, Error, IdKind, NodeId, Reader, Result, Scope, View};
use stemma_knowledge::prelude::*;
use stemma_knowledge::{FeedEvent, Follower};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use utoipa::{IntoParams, ToSchema};

use super::{Call, Operation, Paging, Parts, Service};

/// Each holds a snapshot for as long as its client is slow to read.
const MOST_STREAMS: usize = 1_024;
const OPERATION: Operation = Operation { name: "changes", writes: false };

pub(crate) struct State {
    streams: Arc<Semaphore>,
}

impl State {
    pub fn start(_parts: &Parts) -> Result<Self> {
        Ok(Self { streams: Arc::new(Semaphore::new(MOST_STREAMS)) })
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ChangeQuery {
    /// Go on after the event or page that gave this cursor, or with `start` from the beginning. From now, if omitted.
    pub cursor: Option<String>,
    /// Only entities of this type.
    #[serde(rename = "type")]
    pub type_name: Option<String>,
    /// Only this entity.
    pub entity: Option<String>,
    /// A page ends with the write that brings it to this many events: 100 by default, 10,000 at most.
    pub limit: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ChangeEvent {
    #[serde(flatten)]
    pub event: FeedEvent,
    /// From where to go on after this event.
    pub cursor: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ChangePage {
    pub events: Vec<ChangeEvent>,
    /// From where to go on.
    pub cursor: String,
    /// The page was full, so there may be more already.
    pub more: bool,
}

/// One reader's place in the feed.
pub struct Subscription {
    call: Call,
    query: ChangeQuery,
    limit: usize,
    follower: Follower,
    given: Given,
    _permit: OwnedSemaphorePermit,
}

/// What a run has been given in front of the asker.
#[derive(Default)]
struct Given {
    /// Each node, with the manifests that held it.
    nodes: BTreeMap<NodeId, Vec<u64>>,
    last_receipt: u64,
    /// Stands for the withdrawals that have been told, and is the second half of a cursor.
    told: String,
}

impl Service {
    pub fn subscribe(&self, call: &Call, query: ChangeQuery) -> Result<Subscription> {
        call.caller.require(Scope::Read)?;
        let busy = |_| Error::Unavailable(format!("{MOST_STREAMS} change feeds are open already"));
        let _permit = self.changes.streams.clone().try_acquire_owned().map_err(busy)?;
        let snapshot = self.store.snapshot()?;
        let reader = self.admit(&snapshot, call, OPERATION)?.reader;
        if let Some(name) = &query.type_name {
            self.read_as(call, OPERATION.name, &snapshot, &reader, |view| view.known_type(name).map(drop))?;
        }
        let limit = Paging::new(&snapshot, None, query.limit)?.limit;
        let halves = query.cursor.as_deref().map(|cursor| cursor.split_once('.').unwrap_or((cursor, "")));
        let given = Given { told: halves.unwrap_or_default().1.into(), ..Given::default() };
        let follower = Follower::new(self.system_for_rules(), snapshot, reader, halves.map(|(position, _)| position))?;
        Ok(Subscription { call: call.clone(), query, limit, follower, given, _permit })
    }

    /// What has changed since the last call. The key and the reader are checked anew each time.
    pub fn next_changes(&self, subscription: &mut Subscription) -> Result<ChangePage> {
        let Subscription { call, query, limit, follower, given, .. } = subscription;
        let snapshot = self.store.snapshot()?;
        let admitted = self.admit(&snapshot, call, OPERATION)?;
        self.read_as(call, OPERATION.name, &snapshot, &admitted.reader, |view| {
            let mut events = Vec::new();
            let joined =
                |position: String, told: &str| if told.is_empty() { position } else { format!("{position}.{told}") };
            if let Some(run) = &admitted.run
                && let Some(event) = self.withdrawals(view, &admitted.reader, &run.id, given)?
            {
                events.push(ChangeEvent { event, cursor: joined(follower.cursor(), &given.told) });
            }
            let only = query.entity.as_deref().map(EntityId::from);
            let is_wanted = |entity: &EntityId| {
                query.type_name.as_deref().is_none_or(|name| name == entity.type_name())
                    && only.as_ref().is_none_or(|only| view.now().members(only).contains(entity))
            };
            let changes = follower.advance(&snapshot, view, *limit, &is_wanted).into_iter();
            events
                .extend(changes.map(|(event, position)| ChangeEvent { event, cursor: joined(position, &given.told) }));
            Ok(ChangePage { more: events.len() >= *limit, events, cursor: joined(follower.cursor(), &given.told) })
        })
    }

    /// All that the run was given and may no longer have, whenever that differs from what was last told.
    fn withdrawals(&self, view: &View, reader: &Reader, run: &str, given: &mut Given) -> Result<Option<FeedEvent>> {
        for receipt in self.store.receipts().scan(ReceiptScan::OfRun(run), given.last_receipt, usize::MAX)? {
            given.last_receipt = receipt.number;
            let manifest = (receipt.kind == ReceiptKind::Manifest).then_some(receipt.number);
            let was_given = reader.was_served(&receipt) && receipt.kind != ReceiptKind::Audit;
            for node in receipt.nodes.into_iter().filter(|_| was_given) {
                given.nodes.entry(node).or_default().extend(manifest);
            }
        }
        let snapshot = view.snapshot();
        let gone = || given.nodes.range(..snapshot.next_node()).filter(|(node, _)| view.reach(**node).is_none());
        let memories: BTreeSet<String> = gone().map(|(node, _)| snapshot.mint(IdKind::Node, node.0.into())).collect();
        let manifests =
            gone().flat_map(|(_, manifests)| manifests).map(|number| snapshot.mint(IdKind::Manifest, *number));
        let (memories, manifests) = (Vec::from_iter(memories), Vec::from_iter(BTreeSet::from_iter(manifests)));
        let digest = hex::encode(&blake3::hash(memories.concat().as_bytes()).as_bytes()[..8]);
        let told = if memories.is_empty() { String::new() } else { digest };
        let is_news = std::mem::replace(&mut given.told, told) != given.told && !memories.is_empty();
        Ok(is_news.then(|| FeedEvent::Withdrawn { run: run.into(), memories, manifests }))
    }
}
