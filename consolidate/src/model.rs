//! The optional language model. It rereads passages that the built-in extractor has read, and may improve on its
//! facts. Whatever goes wrong with it, those facts stand.

mod endpoint;
mod policy;
mod reading;

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use stemma_graph::{Error, Node, NodeId, NodeKind, Records, Result, Snapshot};
use stemma_outbound::CallError;
use utoipa::ToSchema;

use self::endpoint::{Failure, Prompt};
use self::policy::Spend;
use crate::job::{Follower, LeasedWriter};

pub use self::endpoint::Endpoint;
pub use self::policy::ModelPolicy;

const NODES_A_BATCH: usize = 16_384;

/// The wait after a failure doubles from the first to the longest.
const FIRST_BACKOFF: Duration = Duration::from_millis(500);
const LONGEST_BACKOFF: Duration = Duration::from_secs(300);

/// A drain sits out short waits. After a longer one it answers, and the work goes on in the background.
const LONGEST_DRAIN_WAIT: Duration = Duration::from_secs(3);

/// How far the language model has got.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ModelProgress {
    pub name: String,
    /// Passages that it has yet to read.
    pub waiting: usize,
    /// Tokens spent since midnight UTC.
    pub tokens_today: u64,
    /// Why it is not reading, if it is not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub paused: Option<String>,
}

pub(crate) struct ModelExtractor {
    endpoint: Endpoint,
    /// Held during a request, so that no passage is paid for twice.
    queue: Mutex<Queue>,
    shown: Mutex<(usize, Option<String>)>,
}

#[derive(Default)]
struct Queue {
    policy: ModelPolicy,
    follower: Follower,
    passages: VecDeque<NodeId>,
    failures: u32,
    not_before: Option<Instant>,
    paused: Option<String>,
}

impl ModelExtractor {
    pub fn new(endpoint: Endpoint) -> Self {
        Self { endpoint, queue: Mutex::default(), shown: Mutex::default() }
    }

    pub fn progress(&self, records: &Records) -> Result<ModelProgress> {
        let (waiting, paused) = self.shown.lock().clone();
        Ok(ModelProgress {
            name: self.endpoint.model.clone(),
            waiting,
            tokens_today: Spend::today(records)?.tokens,
            paused,
        })
    }

    pub fn drain(&self, writer: &LeasedWriter, settled: u64) -> Result<()> {
        let mut failing_since = None;
        loop {
            while self.step(writer, settled)? {}
            let Some(retry) = self.queue.lock().not_before else { return Ok(()) };
            if retry > *failing_since.get_or_insert_with(Instant::now) + LONGEST_DRAIN_WAIT {
                return Ok(());
            }
            std::thread::sleep(retry.saturating_duration_since(Instant::now()));
        }
    }

    /// One question about one source, under the same policy and cap. The answer is not checked.
    pub fn ask(
        &self,
        writer: &LeasedWriter,
        source: Node,
        instructions: &'static str,
        schema: Value,
    ) -> Result<String> {
        if !ModelPolicy::of(source.view().snapshot().records(&writer.system))?.may_send(source) {
            return Err(Error::Forbidden("no admin has allowed this source to be sent to the language model".into()));
        }
        let prompt = Prompt { instructions, material: source.text().into_owned(), schema };
        self.pay_for(writer, &prompt)?.map_err(|failure| Error::Unavailable(failure.to_string()))
    }

    /// The most that a request can cost is set aside first, so neither a crash nor a second request can pass the cap.
    fn pay_for(&self, writer: &LeasedWriter, prompt: &Prompt) -> Result<Result<String, Failure>> {
        let most = prompt.most_tokens();
        let _span = tracing::debug_span!("ask_model", most_tokens = most).entered();
        let reserved = match writer.store.write(|draft| Spend::reserve(draft, most))? {
            Ok(day) => day,
            Err(cap) => return Ok(Err(Failure::OverCap(cap))),
        };
        let answer = self.endpoint.complete(prompt);
        let spent = match &answer {
            Ok(answer) => answer.tokens.unwrap_or(most),
            // The other side may have finished, and charged for, a request that we gave up on.
            Err(Failure::Call(CallError::TimedOut | CallError::Garbled)) => most,
            Err(_) => 0,
        };
        writer.store.write(|draft| Spend::settle(draft, reserved, most, spent))?;
        Ok(answer.map(|answer| answer.content))
    }

    /// Does one piece of work on what was written up to the revision `settled`. Returns whether there was any.
    pub fn step(&self, writer: &LeasedWriter, settled: u64) -> Result<bool> {
        let mut queue = self.queue.lock();
        let snapshot = writer.store.snapshot()?;
        let worked = queue.gather(writer, &snapshot)? || self.read_next(writer, &snapshot, &mut queue, settled)?;
        *self.shown.lock() = (queue.passages.len(), queue.paused.clone());
        Ok(worked)
    }

    fn read_next(&self, writer: &LeasedWriter, snapshot: &Snapshot, queue: &mut Queue, settled: u64) -> Result<bool> {
        if queue.not_before.is_some_and(|retry| Instant::now() < retry) {
            return Ok(false);
        }
        (queue.not_before, queue.paused) = (None, None);
        let view = snapshot.unfiltered(&writer.system);
        let Some(&id) = queue.passages.front().filter(|&&id| id < snapshot.first_node_after(settled)) else {
            return Ok(false);
        };
        // Checked again at the last moment: what has been withdrawn since it was queued must not leave.
        let Some(passage) = view.node(id).filter(|&passage| queue.awaits(view.records(), passage)) else {
            return Ok(queue.passages.pop_front().is_some());
        };
        if !writer.may_write(self.endpoint.timeout)? {
            queue.not_before = Some(Instant::now() + FIRST_BACKOFF);
            queue.paused = Some("another node is asking it".into());
            return Ok(false);
        }
        let answer = self.pay_for(writer, &reading::prompt(passage))?;
        if let Err(cap @ Failure::OverCap(_)) = answer {
            queue.paused = Some(cap.to_string());
            return Ok(false);
        }
        queue.passages.pop_front();
        let revision = answer.as_ref().ok().and_then(|answer| reading::revision(passage, answer, &self.endpoint.model));
        let read_marker = answer.is_ok().then(|| read_marker(passage));
        let stored = writer.write(|draft| {
            let stands = revision.as_ref().map_or(Ok(true), |revision| revision.commit(draft, &writer.system))?;
            read_marker.iter().filter(|_| stands).try_for_each(|key| draft.put_record(key, &())).map(|()| stands)
        });
        match answer {
            Ok(_) => queue.failures = 0,
            Err(ref failure) => queue.back_off(failure),
        }
        // Last in line, so that one passage which always fails holds up no other.
        if !matches!((&answer, &stored), (Ok(_), Ok(Some(true))) | (Err(Failure::Rejected(_)), _)) {
            queue.passages.push_back(id);
        }
        stored.map(|_| true)
    }
}

impl Queue {
    /// Queues a batch of the passages that are new or changed. Returns whether there are more to look at.
    fn gather(&mut self, writer: &LeasedWriter, snapshot: &Snapshot) -> Result<bool> {
        let policy = ModelPolicy::of(snapshot.records(&writer.system))?;
        if policy != self.policy {
            *self = Self { policy, ..Self::default() };
        }
        if self.policy.collections.is_empty() {
            return Ok(false);
        }
        self.follower.advance(snapshot);
        let (view, (nodes, _)) = (snapshot.unfiltered(&writer.system), self.follower.peek(NODES_A_BATCH));
        let wanted: Vec<NodeId> = nodes
            .iter()
            .copied()
            .filter(|&id| view.node(id).is_some_and(|node| self.awaits(view.records(), node)))
            .collect();
        self.passages.extend(wanted);
        self.follower.pass(nodes.len());
        Ok(!self.follower.is_done())
    }

    fn awaits(&self, records: &Records, node: Node) -> bool {
        let unread = || records.record(&read_marker(node)).is_none();
        node.kind() == NodeKind::Passage
            && node.is_live()
            && self.policy.may_send(node)
            && unread()
            && reading::is_worthwhile(node)
    }

    fn back_off(&mut self, failure: &Failure) {
        let doubled = FIRST_BACKOFF.saturating_mul(2_u32.saturating_pow(self.failures)).min(LONGEST_BACKOFF);
        self.failures += 1;
        self.not_before = Some(Instant::now() + doubled.max(failure.retry_after()));
        self.paused = Some(failure.to_string());
        tracing::warn!(%failure, "the language model gave no answer");
    }
}

/// The record which says that a passage has been read, with all that its prompt held.
fn read_marker(passage: Node) -> String {
    let described =
        passage.source().map(|source| (source.author.map(|author| author.index()), source.occurred_at.to_rfc3339()));
    let (author, at) = described.unwrap_or_default();
    let mark = passage.view().snapshot().fingerprint(format!("{}/{at}", author.unwrap_or(0)).as_bytes());
    format!("consolidation/read/{}/{:02x}{:02x}{:02x}{:02x}", passage.id().0, mark[0], mark[1], mark[2], mark[3])
}
