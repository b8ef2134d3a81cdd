//! Receipts: who was shown which nodes. They are kept on disk only, so reading never makes the store's memory or its
//! start-up grow. A manifest is a receipt too.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::{Duration, Instant};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::ledger::{Ledger, ReceiptScan};
use crate::{Error, IdKind, NodeId, PrincipalId, Reader, Result, Snapshot};

/// How long a receipt that nobody waits for may wait for company.
const LINGER: Duration = Duration::from_millis(100);
/// Receipts in memory at most. Past it, reads wait for the disk.
const BACKLOG: usize = 16_384;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum ReceiptKind {
    Read,
    Manifest,
    /// The nodes were posted to the room.
    Post,
    /// An auditor or admin looked past the readers.
    Audit,
}

/// Holds ids alone, and never a query or other text.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Receipt {
    /// 0 until it is stored.
    #[serde(skip)]
    pub number: u64,
    pub kind: ReceiptKind,
    /// The operation that was called, such as `recall`.
    pub operation: String,
    pub at: DateTime<Utc>,
    /// The revision that was read.
    pub revision: u64,
    /// The id of the key that made the call.
    pub key: String,
    pub asker: Option<PrincipalId>,
    pub agent: Option<PrincipalId>,
    /// The room as it was named.
    pub room: Vec<PrincipalId>,
    /// Everyone who was shown it, groups expanded, in ascending order.
    pub parties: Vec<PrincipalId>,
    pub run: Option<String>,
    pub nodes: Vec<NodeId>,
    /// What a manifest needs besides its nodes to be rendered again, as JSON.
    pub layout: String,
}

impl Receipt {
    pub fn new(kind: ReceiptKind, operation: &str, key: &str, snapshot: &Snapshot, reader: Option<&Reader>) -> Self {
        Self {
            number: 0,
            kind,
            operation: operation.into(),
            at: Utc::now(),
            revision: snapshot.revision(),
            key: key.into(),
            asker: reader.map(Reader::asker),
            agent: reader.and_then(Reader::agent),
            room: reader.map(|reader| reader.room().to_vec()).unwrap_or_default(),
            parties: reader.map(Reader::present).unwrap_or_default(),
            run: None,
            nodes: Vec::new(),
            layout: String::new(),
        }
    }

    pub fn id(&self, snapshot: &Snapshot) -> String {
        snapshot.mint(if self.kind == ReceiptKind::Manifest { IdKind::Manifest } else { IdKind::Receipt }, self.number)
    }

    /// Whether it was served to this reader's asker.
    pub fn is_open_to(&self, reader: &Reader) -> bool {
        self.parties.binary_search(&reader.asker()).is_ok()
    }

    /// A revocation reports the manifests and runs that it touches, so theirs can be found by node.
    pub fn indexed_nodes(&self) -> &[NodeId] {
        if self.kind == ReceiptKind::Manifest || self.run.is_some() { &self.nodes } else { &[] }
    }

    pub fn encode(&self) -> Result<Vec<u8>> {
        postcard::to_stdvec(self).map_err(|error| Error::Storage(error.to_string()))
    }

    pub fn decode(number: u64, bytes: &[u8]) -> Result<Self> {
        let receipt =
            postcard::from_bytes(bytes).map_err(|_| Error::Storage(format!("receipt {number} is damaged")))?;
        Ok(Self { number, ..receipt })
    }
}

/// A receipt or a bare flush, and whoever waits for it to be durable.
type Request = (Option<Receipt>, Option<SyncSender<Result<u64>>>);

/// Writes receipts in groups, on a thread of its own.
pub struct Receipts {
    ledger: Arc<dyn Ledger>,
    queue: Option<SyncSender<Request>>,
    writer: Option<std::thread::JoinHandle<()>>,
}

impl Receipts {
    pub(crate) fn start(ledger: Arc<dyn Ledger>) -> Result<Self> {
        let (queue, requests) = sync_channel(BACKLOG);
        let target = ledger.clone();
        let writer = std::thread::Builder::new().name("receipts".into()).spawn(move || write(&*target, &requests))?;
        Ok(Self { ledger, queue: Some(queue), writer: Some(writer) })
    }

    /// Returns the receipt's number once it is durable.
    pub fn record(&self, receipt: Receipt) -> Result<u64> {
        self.wait_for(Some(receipt))
    }

    pub fn record_soon(&self, receipt: Receipt) -> Result<()> {
        self.send((Some(receipt), None))
    }

    /// Returns once every earlier receipt is durable.
    pub fn flush(&self) -> Result<()> {
        self.wait_for(None).map(drop)
    }

    pub fn get(&self, number: u64) -> Result<Option<Receipt>> {
        Ok(self.scan(ReceiptScan::All, number.saturating_sub(1), 1)?.pop().filter(|receipt| receipt.number == number))
    }

    /// The manifest with this id, if it is open to `reader`. Auditors and connectors pass `None`.
    pub fn manifest(&self, snapshot: &Snapshot, id: &str, reader: Option<&Reader>) -> Result<Receipt> {
        let found = snapshot.number(IdKind::Manifest, id).map(|number| self.get(number)).transpose()?.flatten();
        let open = found.filter(|manifest| reader.is_none_or(|reader| manifest.is_open_to(reader)));
        open.ok_or_else(|| Error::not_found("manifest", id))
    }

    /// Up to `limit` durable receipts with numbers above `after`.
    pub fn scan(&self, scan: ReceiptScan<'_>, after: u64, limit: usize) -> Result<Vec<Receipt>> {
        self.ledger.receipts(scan, after, limit)
    }

    fn wait_for(&self, receipt: Option<Receipt>) -> Result<u64> {
        let (reply, answer) = sync_channel(1);
        self.send((receipt, Some(reply)))?;
        answer.recv().map_err(|_| stopped())?
    }

    fn send(&self, request: Request) -> Result<()> {
        self.queue.as_ref().and_then(|queue| queue.send(request).ok()).ok_or_else(stopped)
    }
}

impl Drop for Receipts {
    fn drop(&mut self) {
        self.queue = None;
        if self.writer.take().is_some_and(|writer| writer.join().is_err()) {
            tracing::error!("the writer of receipts failed");
        }
    }
}

fn stopped() -> Error {
    Error::Unavailable("receipts can no longer be written".into())
}

fn write(ledger: &dyn Ledger, requests: &Receiver<Request>) {
    // The receipts of reads that were already answered stay here until the ledger takes them.
    let mut owed: Vec<Receipt> = Vec::new();
    while let Ok(first) = requests.recv() {
        let deadline = Instant::now() + LINGER;
        let (mut awaited, mut replies) = (Vec::new(), Vec::new());
        let mut next = Some(first);
        while let Some((receipt, reply)) = next {
            match reply {
                Some(reply) => {
                    replies.push((reply, receipt.is_some().then_some(awaited.len())));
                    awaited.extend(receipt);
                }
                None => owed.extend(receipt),
            }
            let patience = if replies.is_empty() { deadline.duration_since(Instant::now()) } else { Duration::ZERO };
            next = (owed.len() + awaited.len() < BACKLOG).then(|| requests.recv_timeout(patience).ok()).flatten();
        }
        let first_awaited = owed.len();
        owed.append(&mut awaited);
        let stored = if owed.is_empty() { Ok(Vec::new()) } else { ledger.add_receipts(&owed) };
        if let Err(error) = &stored {
            let kept = first_awaited.min(BACKLOG / 2);
            tracing::error!(%error, lost = first_awaited - kept, "receipts could not be written");
            owed.truncate(kept);
        } else {
            owed.clear();
        }
        for (reply, place) in replies {
            let number = |numbers: &Vec<u64>| place.and_then(|place| numbers.get(first_awaited + place).copied());
            // Whoever asked may have gone.
            reply.send(stored.as_ref().map(|numbers| number(numbers).unwrap_or(0)).map_err(Error::clone)).ok();
        }
    }
}
